import json

import pytest

from riverceval.errors import ReviewerError
from riverceval.model.reply import Reply
from riverceval.parsers.replies import parse_reply

ANSWER = json.dumps({"findings": [{"file": "a.py", "line": 2, "message": "m"}]})
STARTED = [{"type": "thread.started"}, {"type": "turn.started"}]
COMPLETED = {"type": "turn.completed", "usage": {"input_tokens": 9, "cached_input_tokens": 4, "output_tokens": 3}}
RESULT = {"type": "result", "status": "success", "stats": {"input_tokens": 9, "output_tokens": 3}}
USAGE = {"inputTokens": 9, "outputTokens": 3}


def lines(*events):
    return "\n".join(event if isinstance(event, str) else json.dumps(event) for event in events)


def codex_says(text):
    return {"type": "item.completed", "item": {"type": "agent_message", "text": text}}


def gemini_says(text, role="assistant"):
    return {"type": "message", "role": role, "content": text, "delta": True}


FINISHED = {
    "codex": lines(
        *STARTED,
        codex_says("I will look."),
        {"type": "error", "message": "Reconnecting"},
        {"type": "item.completed", "item": {"type": "command_execution", "status": "failed"}},
        '{"type": "item.completed", "item": {"id": "1", "type": "web_search", "id": "2"}}',
        codex_says(ANSWER),
        COMPLETED,
    ),
    "gemini": {
        "response": f"```json\n{ANSWER}\n```",
        "stats": {
            "models": {
                "small": {"tokens": {"prompt": 4, "candidates": 1}},
                "large": {"tokens": {"prompt": 5, "candidates": 1, "thoughts": 1}},
            }
        },
    },
    "gemini's stream": lines(
        {"type": "init"},
        gemini_says("other.py:1: an example", role="user"),
        gemini_says("I will look."),
        {"type": "tool_use"},
        {"type": "tool_result", "status": "error", "error": {"message": "no such file"}},
        gemini_says(ANSWER[:20]),
        gemini_says(ANSWER[20:]),
        RESULT,
    ),
}


@pytest.mark.parametrize("name", FINISHED)
def test_the_last_answer_and_the_tokens_are_read(parse, name):
    review = parse(FINISHED[name])
    assert ([each.place for each in review.findings], review.stats, review.warnings) == (["a.py:2"], USAGE, ())


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (lines(*STARTED, codex_says(ANSWER)), "turn.completed"),
        (lines(*STARTED, codex_says("[]"), COMPLETED, STARTED[1]), "turn.completed"),
        (lines(*STARTED, codex_says("[]"), {"type": "turn.failed", "error": {"message": "quota"}}), "quota"),
        (lines(*STARTED, codex_says("[]"), COMPLETED, {"type": "error", "message": "quota"}), "quota"),
        (lines(*STARTED, COMPLETED), "empty"),
        ({"response": "[]", "error": {"type": "ApiError", "message": "quota"}}, "quota"),
        ({"response": "", "stats": {}}, "empty"),
        (lines(gemini_says("[]")), "did not finish"),
        (lines(gemini_says("[]"), {**RESULT, "status": "error", "error": {"message": "quota"}}), "quota"),
        (lines(gemini_says("[]"), {"type": "error", "severity": "error", "message": "turns"}, RESULT), "turns"),
        ({"type": "result", "result": "[]", "stop_reason": "max_tokens"}, "max_tokens"),
    ],
)
def test_an_agent_that_failed_or_stopped_is_an_error(parse, output, cause):
    with pytest.raises(ReviewerError, match=cause):
        parse(output)


def test_the_tokens_of_an_unreadable_answer_still_count(parse):
    with pytest.raises(ReviewerError) as raised:
        parse(lines(*STARTED, codex_says("Fine by me."), COMPLETED))
    assert raised.value.stats == USAGE


def test_the_tokens_of_claude_codes_sub_agents_count():
    models = {"main": {"inputTokens": 5, "cacheReadInputTokens": 2, "outputTokens": 1}, "sub": {"inputTokens": 30}}
    result = {"type": "result", "result": "[]", "usage": {"input_tokens": 5}, "modelUsage": models}
    assert parse_reply(Reply(json.dumps(result))).stats == {"inputTokens": 37, "outputTokens": 1}
