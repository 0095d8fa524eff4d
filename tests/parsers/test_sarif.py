import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple

from riverceval.diffs.parser import parse_diff
from riverceval.errors import ReviewerError
from riverceval.model.finding import Finding
from riverceval.model.run import Run
from riverceval.reports.formats import render
from riverceval.reports.report import Report

DIFF = parse_diff("".join(f"--- a/{p}\n+++ b/{p}\n@@ -0,0 +1 @@\n+x\n" for p in ("src/a.py", "a.py")), "change.diff")
TOOL = {
    "driver": {
        "rules": [{"id": "R", "defaultConfiguration": {"level": "note"}, "messageStrings": {"own": {"text": "{0}!"}}}],
        "globalMessageStrings": {"own": {"text": "hidden"}, "shared": {"text": "{1} {{{0}}}"}},
    },
    "extensions": [
        {"guid": "g", "rules": [{"id": id, "defaultConfiguration": {"level": "error"}} for id in ("R", "X")]}
    ],
}


def log(result, **run):
    return {"runs": [{"tool": TOOL, "results": [{"message": {"text": "m"}, **result}], **run}]}


@pytest.mark.parametrize(
    ("bases", "file"),
    [
        ({"SRC": {"uri": "lib/", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///checkout/"}}, "lib/a.py"),
        ({"SRC": {"uri": "file:///checkout/my%20lib"}}, "my lib/a.py"),
        ({"SRC": {"uri": "lib/", "uriBaseId": "%SRCROOT%"}}, "lib/a.py"),
        ({"SRC": {"uri": "lib/", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///runner/"}}, "lib/a.py"),
        ({"SRC": {"uri": "file:///runner/src/"}}, "src/a.py"),
        ({"SRC": {"description": {"text": "the root"}}}, "a.py"),
        ({"SRC": {"uri": "x/", "uriBaseId": "B"}, "B": {"uri": "y/", "uriBaseId": "SRC"}}, "a.py"),
        ({}, "a.py"),
    ],
    ids=str,
)
def test_a_uri_is_read_against_its_base(places, bases, file):
    artifact = {"uri": "a.py", "uriBaseId": "SRC"}
    for location in (artifact, {"index": 0}):
        result = {"locations": [{"physicalLocation": {"artifactLocation": location}}]}
        assert places(log(result, originalUriBaseIds=bases, artifacts=[{"location": artifact}]), diff=DIFF) == [file]


@pytest.mark.parametrize(
    ("result", "rule", "severity"),
    [
        ({"ruleId": "R"}, "R", "low"),
        ({"ruleId": "R/case"}, "R/case", "low"),
        ({"ruleIndex": 0}, "R", "low"),
        ({"rule": {"id": "R", "toolComponent": {"index": 0}}}, "R", "high"),
        ({"rule": {"index": 1, "toolComponent": {"guid": "g"}}}, "X", "high"),
        ({"ruleId": "X"}, "X", "high"),
        ({"ruleId": "X", "level": "warning"}, "X", "medium"),
        ({"ruleId": "X", "kind": "review"}, "X", "info"),
        ({"ruleId": "X", "kind": "fail"}, "X", "high"),
        ({"ruleId": "unknown", "ruleIndex": -1}, "unknown", "medium"),
    ],
    ids=str,
)
def test_a_result_takes_its_level_from_its_rule(parse, result, rule, severity):
    (finding,) = parse(log(result)).findings
    assert (finding.rule, finding.severity) == (rule, severity)


@pytest.mark.parametrize("descriptor", [{"id": "R"}, {"index": 0}])
def test_an_invocation_overrides_a_level(parse, descriptor):
    strict = {"ruleConfigurationOverrides": [{"descriptor": descriptor, "configuration": {"level": "error"}}]}

    def severity(invocations, **result):
        return parse(log({"ruleId": "R", **result}, invocations=invocations)).findings[0].severity

    assert severity([strict]) == "high"
    assert severity([{}, strict], provenance={"invocationIndex": 1}) == "high"
    assert severity([{}, strict], provenance={"invocationIndex": 0}) == "low"
    assert severity([strict], level="warning") == "medium"


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ({"id": "own", "arguments": ["{1}"]}, "{1}!"),
        ({"id": "shared", "arguments": ["a", "b"]}, "b {a}"),
        ({"text": "{0} and {7}", "arguments": ["a"]}, "a and {7}"),
        ({"text": "use {{}} or {{0}}"}, "use {} or {0}"),
        ({"text": 'got {"a": {"b": 1}} for {0}'}, 'got {"a": {"b": 1}} for {0}'),
        ({"text": "${{ github.ref }} is unsafe"}, "${{ github.ref }} is unsafe"),
        ({"id": "lost"}, "R"),
    ],
    ids=str,
)
def test_a_message_is_looked_up_and_filled_in(parse, message, text):
    assert parse(log({"ruleId": "R", "message": message})).findings[0].message == text


def test_placeholders_cannot_blow_a_small_log_up(parse):
    with pytest.raises(ReviewerError, match="limit"):
        parse(log({"message": {"text": "{0}" * 10_000, "arguments": ["x" * 100_000]}}))


@pytest.mark.parametrize("key", ["toolExecutionNotifications", "toolConfigurationNotifications"])
def test_an_error_notification_is_an_error_without_results_and_a_warning_with_them(parse, key):
    def notified(level):
        return [{"executionSuccessful": True, key: [{"level": level, "message": {"text": "no parser"}}]}]

    with pytest.raises(ReviewerError, match="no parser"):
        parse(log({}, invocations=notified("error"), results=[]))
    assert "no parser" in parse(log({}, invocations=notified("error"))).warnings[0]
    assert astuple(parse(log({}, invocations=notified("warning"), results=[])))[:3] == ((), {}, ())


def written(*findings):
    return render(
        "sarif", Report(run=Run(kind="review"), title="review", subject="change.diff", summary="", findings=findings)
    )


def test_what_we_write_has_no_placeholder_and_no_link():
    run = json.loads(written(Finding("a.py", 1, 1, "low", message="Finding: {0} [a](b)")))["runs"][0]
    assert run["results"][0]["message"]["text"] == r"Finding: {{0}} \[a\](b)"
    assert run["tool"]["driver"]["rules"][0]["help"]["text"] == r"{{0}} \[a\](b)"


@given(st.lists(st.sampled_from([*"{}[]()\\0 ", "](", "{{ "])), st.sampled_from(["a.py", ""]))
def test_what_we_write_reads_back_the_same(parse, pieces, file):
    message = f"<{''.join(pieces)}>"
    (finding,) = parse(written(Finding(file, severity="high", message=message))).findings
    assert (finding.file, finding.severity, finding.message) == (file, "high", message)
