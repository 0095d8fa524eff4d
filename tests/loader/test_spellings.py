from pathlib import Path

import pytest

from riverceval.loader.suites import load_suite

from support import SPOT


def miucr(project, case):
    project.write("cases.json", {"cases": [{"id": "a", **case}]})
    return load_suite(Path("cases.json"))


def commitbrief(project, case):
    project.write("corpus/a/input.diff", project.read("sleeps.diff"))
    project.write(
        "corpus/a/expected.json", {("expected_findings" if k == "expected" else k): v for k, v in case.items()}
    )
    return load_suite(Path("corpus"))


@pytest.mark.parametrize("load", [miucr, commitbrief])
@pytest.mark.parametrize(
    "keys",
    [
        ("tolerance", "minSeverity", "endLine", "mustInclude", "heldOut", "silentOn", "maxFindings"),
        ("line_tol", "min_severity", "end_line", "must_include", "held_out", "must_stay_silent_on", "max_findings"),
    ],
)
def test_a_check_of_another_format_is_honoured(here, load, keys):
    defect = dict(zip(keys, (7, "High", 4, "sleep"), strict=False))
    suite = load(here, {"expected": [{**SPOT, **defect}], **dict(zip(keys[4:], (True, [SPOT], "5"), strict=True))})
    (case,), (expected,) = suite.cases, suite.cases[0].expected
    assert (expected.tolerance, expected.min_severity, expected.end_line, expected.must_include) == (
        7,
        "high",
        4,
        ("sleep",),
    )
    assert (case.held_out, len(case.silent_on), case.max_findings, list(suite.warnings)) == (True, 1, 5, [])


@pytest.mark.parametrize("load", [miucr, commitbrief])
def test_a_guard_can_be_written_as_river_does(here, load):
    assert load(here, {"expectNoFindings": True}).cases[0].is_guard


def test_a_tolerance_of_nought_is_kept_in_a_corpus(here):
    suite = commitbrief(here, {"expected": [{**SPOT, "tolerance": 0}, {**SPOT, "line_tol": 0}, SPOT]})
    assert [each.tolerance for each in suite.cases[0].expected] == [0, 3, 3]


def test_a_label_that_only_shares_a_checks_name_still_loads_with_a_warning(here):
    suite = miucr(here, {"phase": "beta", "expected": [{**SPOT, "tolerence": 2}]})
    assert (suite.cases[0].labels, suite.errors) == ({"phase": "beta"}, [])
    assert [warning.split(": ")[1][:50] for warning in suite.warnings] == [
        '"phase" is only a label, because "phase" cannot be',
        '"tolerence" is only a label; did you mean "toleran',
    ]


def test_a_borrowed_check_may_quote_its_line(here):
    suite = commitbrief(here, {"expected": [], "silentOn": [{"at": "sleep("}]})
    assert [(each.file, each.line) for each in suite.cases[0].silent_on] == [(SPOT["file"], SPOT["line"])]
