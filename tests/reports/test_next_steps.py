"""Every format gives one account of what failed, and of what to do next."""

import re

import pytest

from riverceval.commands.dispatch import perform
from riverceval.options.assembly import options_from
from riverceval.reports.formats import render

from support import SPOT, commit_all

KNOWN = {"expected": [SPOT], "knownFailure": "not yet"}
every_format = pytest.mark.parametrize("format", ["text", "markdown", "html"])


def report_of(command, **options):
    return perform(options_from(command, options)).report


def test_known_failures_leave_one_pass_rate_and_stand_after_real_failures(here):
    missed = {"diffFile": "waits.diff", "expected": [SPOT]}
    passing = [{"expected": [SPOT]}] * 3
    here.cases(
        {"name": "hard-one", **KNOWN, **missed}, {"name": "mended", **KNOWN}, {"name": "real-one", **missed}, *passing
    )
    here.rules({"pattern": "nap"})
    commit_all(here.root)
    here.rules({})
    report = report_of("fixtures", cases="cases.json", against="main", verbose=False)
    assert (report.status, "4 of 5 cases passed (80.0%)" in report.summary) == ("fail", True)
    assert report.tables[0].rows[0][:3] == ["pass rate", "0%", "80.0%"]
    assert report.run.reviewers[0].summary.pass_rate == 0.8
    for format in "text", "markdown", "html":
        text = render(format, report)
        assert text.index("real-one") < text.index("give no-sleep a rule") < text.index("hard-one")
    assert re.findall(r"(?m)^([A-Z][A-Z ]+) (?:mended|real-one)", render("text", report)) == ["FAIL", "NOW PASSES"]


def test_among_rivals_every_table_counts_a_known_failure_as_failing_and_says_so(here):
    hard = {"mustInclude": ["deadlock"], "knownFailure": "not yet"}
    here.cases(hard, {**hard, "heldOut": True}, {"minFindings": 1}, {"minFindings": 1, "heldOut": True})
    report = report_of("eval", cases="cases.json", reviewer=["a=heuristic", "b=heuristic"])
    assert str(report.scorecard.rows[0][1]) == "50.0%"
    assert list(map(str, report.tables[0].rows[0])) == ["a", "50.0%", "50.0%"]
    assert "known failure counts as failing" in report.scorecard.note


def test_the_repeats_of_a_known_failure_that_passes_are_said_to_pass(here):
    here.cases(KNOWN)
    (entry,) = report_of("fixtures", cases="cases.json", repeat=2).entries
    assert (entry.is_healed, entry.notes[0]) == (True, ("repeats", "passed 2 of 2 repeats"))


@every_format
def test_no_triage_command_is_given_for_a_run_that_is_saved_nowhere(here, format):
    here.cases({"partial": True, "expected": [SPOT]}, {"expected": [SPOT]})
    reviewer = here.saved({"c0": [{**SPOT, "line": 5, "message": "lost"}], "c1": []})[1]
    report_of("eval", cases="cases.json", reviewer=reviewer, out="run.json")
    text = render(format, report_of("eval", cases="cases.json", reviewer=reviewer, out="run.json", k="c0"))
    assert "riverceval triage" not in text and "again with --save" in text


@pytest.mark.parametrize("anchors", [[], [{**SPOT, "line": 40}]])
def test_the_scorecard_names_silence_anchors_only_where_there_are_any(here, anchors):
    here.cases({"expected": [SPOT], "silentOn": anchors})
    header = report_of("eval", cases="cases.json", reviewer="heuristic").scorecard.header
    assert ("silence anchors flagged" in header) == bool(anchors)


@every_format
def test_the_audit_leads_with_the_rules_that_no_case_tests(here, format):
    here.rules({"unless": "noqa"}, {"id": "nap", "pattern": "nap", "unless": "noqa"})
    here.cases({"expected": [SPOT]})
    text = render(format, report_of("audit", cases="cases.json"))
    assert text.index("1 of 2 rules is tested by no case") < text.index("no-sleep/nap: no case tests this rule")
    assert text.index("no case tests this rule") < text.index("no-sleep/sleep-call: no case tests its unless")
    assert "remove the rule" not in text
