import pytest

from support import CHECK, EVAL, LABELLED, SKILL, SPOT, codes

SAID = {**SPOT, "message": LABELLED}
MAJOR = "Finding: a Evidence: b Fix: c Severity: major Confidence: low"
BOLD = "**Finding:** a\n**Evidence**: b\n- **Fix:**\n  c\n**Severity:** `Blocker`\n**Confidence:** Low."

CHECKS = [
    ({"mustInclude": ["sleep(5)", "Severity: warning", "Confidence: high"]}, [SAID], []),
    ({"mustInclude": ["Evidence:", "Severity: P0", "Confidence: low"]}, [{**SPOT, "message": BOLD}], []),
    ({}, [], ["too-few-findings"]),
    ({"maxFindings": 1}, [SAID, SAID], ["too-many-findings"]),
    ({"expectNoFindings": True, "maxFindings": 3}, [SAID], ["guard-tripped"]),
    ({"mustInclude": ["Severity: high"]}, [SAID], ["missing-phrase"]),
    ({"mustInclude": ["Severity: major", "Severity: high"]}, [{**SAID, "message": MAJOR}], []),
    ({"mustInclude": ["Severity: warning"]}, [{**SAID, "message": MAJOR}], []),
    ({"mustNotInclude": ["Severity: major"]}, [SAID], ["forbidden-phrase"]),
    ({}, [{**SPOT, "message": LABELLED.replace("sleep(5)", "")}], ["format"]),
    ({}, [{**SPOT, "message": LABELLED.replace("high", "total")}], ["format"]),
    ({}, [{**SPOT, "message": LABELLED.replace("Fix:", "HotFix:")}], ["format"]),
    ({"silentOn": [{**SPOT, "line": 5}, {**SPOT, "line": 6}]}, [SAID], ["silence"]),
    ({"expected": [{**SPOT, "line": 5}]}, [SAID], ["wrong-line"]),
    ({"expected": [{**SPOT, "minSeverity": "high"}]}, [SAID], ["low-severity"]),
    ({"expected": [{**SPOT, "mustInclude": ["poll"]}]}, [SAID], ["missing-phrase"]),
    ({"expected": [SPOT, SPOT]}, [SAID], ["not-found"]),
    ({"expected": [{**SPOT, "skill": "design"}], "planSkills": ...}, [], ["skill-not-selected"]),
    (
        {"expected": [SPOT]},
        [SAID, SAID, {**SAID, "line": 99}, {**SAID, "file": "x"}],
        ["duplicate", "off-diff", "off-diff"],
    ),
    ({"expected": [{"file": "src/job.py", "line": 4, "endLine": 1}]}, [SAID], []),
]


@pytest.mark.parametrize(("case", "findings", "problems"), CHECKS, ids=lambda value: str(value)[:40])
def test_each_check_has_its_code(project, case, findings, problems):
    project.write("skills/design.md", SKILL.replace("no-sleep", "design").replace("midstream", "upstream"))
    project.cases(case)
    assert codes(project.results(*CHECK, *project.saved({"c0": findings}), code=int(bool(problems)))[0]) == problems


def test_a_miss_says_how_far_off_and_max_span_stops_a_blanket(project):
    project.cases({"expected": [{**SPOT, "line": 5}]})
    assert "3 lines off" in project.run(*EVAL, "--reviewer", "heuristic").stdout
    blanket = (*EVAL, "--reviewer", "whole-file")
    assert "wider than --max-span, which is 31" in project.run(*blanket).stdout
    assert project.summary(*blanket, "--max-span", "1000000")["recall"] == 1
    assert project.summary(*blanket, "--judge", "place")["recall"] == 1
    assert project.summary(*blanket, "--judge", "place", "--max-span", "20")["recall"] == 0


def test_the_format_check_can_be_turned_off(project):
    saved = project.saved({"c0": [SPOT]})
    project.run(*CHECK, *saved, code=1)
    project.run(*CHECK, *saved, "--no-format-check")


@pytest.mark.parametrize(
    ("gate", "code"),
    [("--min-recall=0.5", 0), ("--min-recall=0.51", 1), ("--min-f1=0.7", 1), ("--max-false-positive-rate=1", 1)],
)
def test_gates_hold_at_their_bound_and_fail_on_what_was_not_measured(project, gate, code):
    project.cases({"expected": [SPOT, {"file": "other.py"}]})
    assert ("n/a" in project.run(*EVAL, "--reviewer", "heuristic", gate, code=code).stdout) == ("rate" in gate)
