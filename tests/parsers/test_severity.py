import pytest

from riverceval.model.reply import Reply
from riverceval.parsers.replies import parse_reply


def rated(parse, **keys):
    review = parse({"findings": [{"file": "a.py", "line": 1, "message": "m", **keys}]})
    return review.findings[0].severity, review.warnings


@pytest.mark.parametrize(
    "written",
    ["[P1]", "**High**", "🟠 High", "ℹ️ HIGH", ":warning: high", "High (security)", "SEVERITY_HIGH", "<b>P1</b>"],
)
def test_decoration_is_ignored_in_a_field_and_in_a_label(parse, written):
    assert rated(parse, severity=written) == ("high", ())
    assert rated(parse, message=f"Finding: x Severity: {written} Confidence: low") == ("high", ())


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ("[P1] Guard the value", "high"),
        ("P0 Guard the value", "critical"),
        ("[Bug] [low] x", "low"),
        ("**High** the lock is dropped", "high"),
        ("### **🔴 Critical:** x", "critical"),
        ("🔴 Critical bug in the parser", "critical"),
        ("🟠 High Null is returned", "high"),
        ("⚠️ Medium - x", "medium"),
        ("High severity: x", "high"),
        ("nit: rename it", "low"),
        ("error: Name is not defined", "high"),
        ("**<sub><sub>![P2 Badge](https://example.test/P2)</sub></sub>  Title**", "medium"),
        ("![high](https://example.test/high.svg)\n\nx", "high"),
        ("_⚠️ Potential issue_ | _🟡 Minor_\n\n**Title**", "low"),
        ("_⚠️ Potential issue_ | _🟠 Major_\n\n**Title**", "high"),
        ("_🧹 Nitpick_ | _🔵 Trivial_\n\n**Title**", "low"),
        ("🔴 **Important** x", "high"),
        ("[severity=major] x", "high"),
        ("### Title\n\n**High Severity**\n\nx", "high"),
        ("Title\nseverity: critical", "critical"),
        ("Title\n- **Priority**: P3", "low"),
    ],
)
def test_a_leading_badge_rates_a_title_a_body_and_a_line_of_text(parse, text, level):
    assert rated(parse, title=text) == (level, ())
    assert parse([{"path": "a.py", "line": 1, "side": "RIGHT", "body": text}]).findings[0].severity == level
    assert parse(f"a.py:1: {text.replace(chr(10) * 2, chr(10))}").findings[0].severity == level


@pytest.mark.parametrize(
    "text",
    [
        "High memory use in the loop",
        "⚠️ High memory use",
        "**High memory use** in the loop",
        "High-level API is bypassed",
        "Low priority tasks starve",
        "Critical section is not locked",
        "Error: ENOENT is swallowed",
        "Important: keep the order",
        "`error` is ignored",
        "**None** of the callers check it",
        "[note](https://example.test) says otherwise",
        "P99 latency doubles",
        "It logs this:\n[ERROR] lost",
        "The rule reads:\n```\nseverity: critical\n```",
    ],
)
def test_prose_is_no_badge(parse, text):
    assert rated(parse, message=text) == (None, ())


def test_a_field_outranks_a_label_which_outranks_a_badge(parse):
    assert rated(parse, severity="low", message="[P0] x Severity: high")[0] == "low"
    assert rated(parse, message="[P0] x Severity: high")[0] == "high"


@pytest.mark.parametrize("keys", [{"severity": "severe"}, {"level": "severe"}, {"message": "x Severity: severe"}])
def test_an_unknown_word_is_named_in_a_warning(parse, keys):
    level, (warning,) = rated(parse, **keys)
    assert level is None
    assert 'the severity "severe" is unknown' in warning


@pytest.mark.parametrize(
    "text",
    [
        *(f"{level} a.py:2: x" for level in ("[P1]", "- **High**", "HIGH:", "1. (high)", "🔴 High")),
        '[{"file": "a.py", "message": "1. [P1] x"}]',
        '[{"file": "a.py", "message": "x", "issue_severity": "HIGH"}]',
    ],
)
def test_a_severity_may_stand_before_the_path_or_after_a_number(text):
    (finding,) = parse_reply(Reply(text=text)).findings
    assert (finding.file, finding.severity) == ("a.py", "high")


@pytest.mark.parametrize(
    ("score", "level"),
    [("9.8", "critical"), (7, "high"), ("6.9", "medium"), ("0.1", "low"), ("0.0", "medium"), ("nan", "medium")],
)
def test_a_security_score_outranks_sarifs_level(parse, score, level):
    tool = {"driver": {"rules": [{"id": "R", "properties": {"security-severity": score}}]}}
    result = {"ruleId": "R", "level": "warning", "message": {"text": "m"}}
    assert parse({"runs": [{"tool": tool, "results": [result]}]}).findings[0].severity == level
