import json
import shlex
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from riverceval.errors import ReviewerError
from riverceval.model.reply import Reply
from riverceval.parsers.replies import parse_reply

from support import EVAL, LABELLED, SPOT

ONE = {"file": "a b.py", "line": 3, "severity": "High", "message": "m"}
PLAIN = json.dumps({"findings": [ONE]})
FOUND, RANGE = [("a b.py", 3, 3, "high")], [("a b.py", 3, 5, "high")]
PLACE = {"physicalLocation": {"artifactLocation": {"uri": "file:///checkout/a%20b.py"}, "region": {"startLine": 3}}}
RULES = {"driver": {"rules": [{"id": "R", "defaultConfiguration": {"level": "error"}}]}}
RESULT = {"ruleId": "R", "message": {"text": "m"}, "locations": [PLACE]}
DIAGNOSTIC = {"location": {"path": "a b.py", "range": {"start": {"line": 3}, "end": {"line": 5}}}, "message": "m"}
CODEX = {"absolute_file_path": "/checkout/a b.py", "line_range": {"start": 3, "end": 5}}
GATE = json.dumps({"ok": False, "error": {"code": "review.gate_failed"}})


def parse(output):
    return parse_reply(Reply(text=output if isinstance(output, str) else json.dumps(output), folders=("/checkout",)))


READABLE = {
    "plain": (PLAIN, FOUND),
    "reversed range in strings": ([{"path": ".\\a b.py", "start_line": "5", "line_end": "3", "severity": "P1"}], RANGE),
    "miucr and its gate": (json.dumps({"ok": True, "data": {"findings": [ONE]}}) + GATE, FOUND),
    "miucr with a nil list": ({"ok": True, "data": {"findings": None}}, []),
    "river": ({"issues": [{**ONE, "lineEnd": 5}]}, RANGE),
    "river text": ("Review:\n- a b.py:3: **Finding:** x\n**Severity**: error\nThat is all.", FOUND),
    "river text with a quoted array": ("a b.py:3: x Severity: high\n```\n[]\n```", FOUND),
    "river text that quotes JSON": ('a b.py:3: x\nEvidence:\n{"debug": true}\n\nmore\nSeverity: high', FOUND),
    "an empty example, then the answer": (f'```json\n{{"findings": []}}\n```\n{PLAIN}', FOUND),
    "an answer in two fences": (f"```\n{PLAIN}\n```\n```\n{json.dumps([{**ONE, 'line_end': 5}])}\n```", FOUND + RANGE),
    "an empty list beside a full one": ({"diagnostics": [], "findings": [], "issues": [ONE]}, FOUND),
    "after a JSON log line": (f'{{"level": "warn", "file": "x.go", "line": 1, "error": "429"}}\n{PLAIN}', FOUND),
    "after a model's thoughts": (f"<think>\n{PLAIN}\n</think>\n[]", []),
    "after a colon": (f"My review: {PLAIN}", FOUND),
    "no issues": ("NO_ISSUES\n", []),
    "sarif": (
        {"runs": [{"tool": RULES, "results": [RESULT, {**RESULT, "suppressions": [{"kind": "inSource"}]}]}]},
        FOUND,
    ),
    "sarif without a level": ({"runs": [{"results": [RESULT]}]}, [("a b.py", 3, 3, "medium")]),
    "rdjson": ({"severity": "ERROR", "diagnostics": [DIAGNOSTIC]}, RANGE),
    "rdjsonl": (2 * (json.dumps({**DIAGNOSTIC, "severity": "ERROR"}) + "\n"), RANGE * 2),
    "an outdated github comment": (
        [{"path": "a b.py", "line": None, "original_start_line": 3, "original_line": 5, "body": "Severity: high"}],
        RANGE,
    ),
    "github replies only": ([{"path": "a", "line": 1, "body": "ok", "in_reply_to_id": 4}], []),
    "codex": ({"findings": [{"title": "t", "priority": 0, "code_location": CODEX}]}, [("a b.py", 3, 5, "critical")]),
    "open-code-review": ({"comments": [{**ONE, "start_line": 3, "end_line": 5, "content": "c"}]}, RANGE),
    "after log lines": (f"[INFO] start\n\x1b[1m[1/2]\x1b[0m go\n{PLAIN}\ndone", FOUND),
    "among other fences": (
        f'See:\n```json\n{{"name": 1}}\n```\n```json\n{PLAIN}\n```\n```\n{{"findings": []}}\n```',
        FOUND,
    ),
    "a fence inside a message": (f"```json\n{json.dumps([{**ONE, 'message': '```py x```'}])}\n```", FOUND),
    "claude events": (
        '{"type": "system"}\n' + json.dumps({"type": "result", "result": f"Done.\n```\n{PLAIN}\n```"}),
        FOUND,
    ),
    "claude structured": ({"type": "result", "result": "", "structured_output": {"findings": [ONE]}}, FOUND),
}


@pytest.mark.parametrize("name", READABLE)
def test_known_formats(name):
    output, expected = READABLE[name]
    assert [(each.file, each.line, each.end_line, each.severity) for each in parse(output).findings] == expected


@pytest.mark.parametrize(
    "output",
    [
        "Looks good to me.",
        "2026-01-02 10:30:00: connection lost",
        "http://localhost:8080: refused",
        PLAIN[:-2],
        '{"findings": [\n[]\n',
        f"```json\n{PLAIN[:-2]}\n```\nNO_ISSUES",
        '{"findings": [1], "findings": []}',
        GATE,
        "dial tcp api.example.com:443: i/o timeout",
        "NO_ISSUES\na.py:2 is wrong",
        "a.py:1: x\n" * 100_001,
        {"ok": "false", "findings": []},
        {"data": {"ok": False, "findings": []}},
        {"findings": [], "errors": ["quota"]},
        "[" * 100_000,
        {},
        {"findings": None},
        {"findings": [{}]},
        {"findings": [{**ONE, "line": "soon"}]},
        {"findings": [], "error": "quota"},
        {"status": "Failed", "comments": []},
        {"content": "prose", "findings": []},
        {"type": "result", "is_error": True, "result": "NO_ISSUES"},
        [{"type": "system"}],
        [{"message": "Bad credentials"}],
        {"runs": []},
        {"runs": [{}]},
        {"runs": [{"results": [], "invocations": [{"executionSuccessful": False}]}]},
    ],
    ids=lambda output: str(output)[:40],
)
def test_a_failure_never_reads_as_a_clean_review(output):
    with pytest.raises(ReviewerError):
        parse(output)


def test_stats_and_cost_are_kept():
    assert parse({"ok": True, "data": {"findings": [], "stats": {"context_ms": 4}}}).stats == {"context_ms": 4}
    wrapped = {"type": "result", "result": PLAIN, "total_cost_usd": 0.5, "usage": {"input_tokens": 7}}
    assert parse(wrapped).stats == {"costUsd": 0.5, "inputTokens": 7}


@pytest.mark.parametrize(
    "linter",
    [
        *(f"ruff check --isolated --select F821 --output-format {name}" for name in ("sarif", "rdjson", "concise")),
        "mypy src",
    ],
)
def test_real_linters_need_no_wrapper(project, linter):
    project.write("fixtures/f/base/src/job.py", "x = 1\n")
    project.write("fixtures/f/head/src/job.py", "x = 1\ny = undefined\n")
    project.write("cases.json", {"cases": [{"id": "f", "fixture": "f", "expected": [SPOT]}]})
    assert project.summary(*EVAL, "--tool", f"lint={shlex.quote(sys.executable)} -m {linter}")["f1"] == 1


def shuffled(value, draw):
    """The value with some of its parts replaced by things of the wrong type."""
    if draw(st.integers(0, 7)) == 0:
        return draw(st.sampled_from([None, True, -1, 1e300, "", "x", [], [None], {}, {"id": []}, [[]], 10**30]))
    if isinstance(value, dict):
        return {key: shuffled(item, draw) for key, item in value.items()}
    return [shuffled(item, draw) for item in value] if isinstance(value, list) else value


def assert_result_or_our_error(output):
    try:
        findings = parse(output).findings
    except ReviewerError as error:
        assert str(error)
    else:
        assert all(isinstance(each.file, str) and (each.line or 0) <= (each.end_line or 0) for each in findings)


@pytest.mark.parametrize("name", [name for name, (output, _) in READABLE.items() if not isinstance(output, str)])
@given(data=st.data())
def test_json_of_the_wrong_shape_never_crashes(name, data):
    assert_result_or_our_error(json.dumps(shuffled(READABLE[name][0], data.draw)))


@given(
    st.lists(st.sampled_from([PLAIN, GATE, LABELLED, "```", "json", "\n", "a.py:1: ", "[", "]", "{", '"']) | st.text())
)
def test_any_text_gives_findings_or_a_reviewer_error(pieces):
    assert_result_or_our_error("".join(pieces))
