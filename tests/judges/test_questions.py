import json

import pytest

from riverceval.errors import ReviewerError
from riverceval.judges.questions import Question
from riverceval.model.case import Expected, ReviewCase, Source
from riverceval.model.finding import Finding
from riverceval.model.reply import Reply
from riverceval.model.results import Ruling

CASE = ReviewCase(
    "c", Source("c"), None, expected=(Expected("a.py"), Expected(summary="a leak")), rubric=("It is kind",)
)
QUESTION = Question.about(CASE, [Finding("a.py", 2, message="leaks")], "all of it")
MATCH, RULING = {"expected": 0, "finding": 0, "reason": "both leak"}, {"pass": False, "reason": "curt"}
GOOD = json.dumps({"matches": [MATCH], "rubric": [RULING]})


def test_the_judge_sees_only_the_defects_that_have_a_summary():
    assert QUESTION.content == {
        "expected": [{"summary": "a leak", "file": None, "line": None}],
        "findings": [{"message": "leaks", "file": "a.py", "line": 2}],
        "rubric": ["It is kind"],
        "reply": "all of it",
        "diff": "",
    }


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        f"Here it is: ```json\n{GOOD}\n```\nDone.",
        f'<think>\n{{"matches": []}}\n</think>{GOOD}',
        GOOD[:-1] + ",}",
        f"Both leak. **My verdict:** {GOOD}",
        f"\ufeffIt is `{GOOD}`.",
        f'The form is: {{"matches": [POSITION]}}\n{GOOD}',
        json.dumps({"type": "result", "result": f"Verdict: {GOOD}"}),
        json.dumps({"type": "result", "result": "", "structured_output": json.loads(GOOD)}),
        json.dumps({"response": f"```json\n{GOOD}\n```"}),
        json.dumps({"type": "item.completed", "item": {"type": "agent_message", "text": GOOD}})
        + '\n{"type": "turn.completed"}',
    ],
)
def test_a_verdict_is_read_with_the_cases_own_positions(text):
    _, verdict = QUESTION.parse(Reply(text))
    assert (verdict.closeness, verdict.reason(1, 0), verdict.rubric) == (
        {1: {0: 1}},
        "both leak",
        [Ruling("It is kind", False, "curt")],
    )


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "They match.",
        GOOD[:-5],
        GOOD + "\n" + GOOD.replace("false", "true"),
        f"Draft: {GOOD}. Final: " + GOOD.replace("false", "true"),
        {"type": "result", "is_error": True, "result": GOOD},
        {},
        {"rubric": [RULING]},
        {"matches": [MATCH]},
        {"matches": [], "rubric": [RULING] * 2},
        {"matches": [], "rubric": [{"pass": "no"}]},
        {"matches": [], "rubric": [RULING], "error": "quota"},
        *({"matches": [{**MATCH, "finding": bad}], "rubric": [RULING]} for bad in (1, -1, None, False, 0.5, "first")),
    ],
    ids=lambda answer: str(answer)[-60:],
)
def test_anything_but_a_whole_verdict_is_an_error(answer):
    with pytest.raises(ReviewerError, match="its verdict cannot be read"):
        QUESTION.parse(Reply(answer if isinstance(answer, str) else json.dumps(answer)))


def test_an_agents_cost_is_kept():
    reply, _ = QUESTION.parse(Reply(json.dumps({"type": "result", "result": GOOD, "total_cost_usd": 0.5})))
    assert reply.stats == {"costUsd": 0.5}
