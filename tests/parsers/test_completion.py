import json

import pytest
from msgspec.structs import astuple

from riverceval.errors import ReviewerError
from riverceval.model.reply import Reply
from riverceval.parsers.replies import parse_reply

FINDING = {"file": "a.py", "line": 2, "message": "m"}
UNFINISHED = [
    {"review_completed": False},
    {"reviewComplete": "false"},
    {"analysis_summary": {"review_completed": False}},
    {"passes": [{"inner": {"Review Finished": "no"}}]},
    {"meta": {"is_complete": False}},
    {"data": {"stats": {"truncated": True}}},
    {"timedOut": True},
    {"partial_results": True},
    {"finish_reason": "length"},
    {"review": {"state": "TIMED_OUT"}},
    *({"status": word} for word in ("incomplete", "timeout", "Canceled", "skipped: too large", "partial", "running")),
]
TROUBLE = [
    {"errors": ["b.py: quota"]},
    {"failed": True},
    {"has_errors": True},
    {"error_message": "boom"},
    {"exception": "boom"},
    {"status": "unauthorized"},
    {"summary": "Diff too large to review"},
    {"summary": {"files_reviewed": 0}},
    {"reviewedFiles": []},
    {"status": "completed_with_errors"},
    {"meta": {"success": False}},
    {"summary": "I was unable to access the diff."},
]


@pytest.mark.parametrize("findings", [[], [FINDING]])
@pytest.mark.parametrize("sign", UNFINISHED, ids=str)
def test_an_unfinished_review_is_an_error_even_with_findings(parse, sign, findings):
    with pytest.raises(ReviewerError, match="did not finish"):
        parse({"findings": findings, **sign})


@pytest.mark.parametrize("sign", TROUBLE, ids=str)
def test_trouble_is_an_error_without_findings_and_a_warning_with_them(parse, sign):
    with pytest.raises(ReviewerError, match="reported no findings, and"):
        parse({"findings": [], **sign})
    review = parse({"findings": [FINDING], **sign})
    assert len(review.findings) == 1
    assert review.warnings[0].startswith("findings may be missing")


@pytest.mark.parametrize(
    "harmless",
    [
        {"review_completed": True, "truncated": False, "files_reviewed": 3, "status": "completed", "errors": []},
        {"tests": {"status": "skipped"}, "cache": {"complete": False}},
        {"summary": {"skipped": 2, "errors": 0}},
        {"summary": "Skipped tests are now run.", "verdict": "partially correct"},
    ],
    ids=str,
)
def test_words_about_other_things_leave_a_review_clean(parse, harmless):
    assert astuple(parse({"findings": [], **harmless}))[:3] == ((), {}, ())


def test_a_findings_own_status_and_a_tally_of_findings_are_no_trouble(parse):
    review = parse({"findings": [{**FINDING, "status": "pending"}], "summary": {"errors": 1, "status": "fail"}})
    assert (len(review.findings), review.warnings) == (1, ())


def test_progress_may_come_before_a_review_but_not_after_it(parse):
    progress, clean = json.dumps({"status": "running"}), json.dumps({"findings": []})
    assert parse(f"{progress}\n{clean}").findings == ()
    with pytest.raises(ReviewerError, match='"status": "running"'):
        parse(f"{clean}\n{progress}")


@pytest.mark.parametrize("answer", ["NO_ISSUES", '```json\n{"findings": []}\n```'])
def test_an_admission_in_prose_spoils_a_clean_answer(parse, answer):
    with pytest.raises(ReviewerError, match="could not complete the review"):
        parse(f"I could not complete the review.\n{answer}")


@pytest.mark.parametrize("text", ["NO_ISSUES\nError: 429 Too Many Requests", '{"findings": [], "status": 429}'])
def test_an_error_beside_a_clean_answer_is_not_clean(text):
    with pytest.raises(ReviewerError, match="429"):
        parse_reply(Reply(text=text))
