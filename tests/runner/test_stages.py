"""Each stage as a function, fed by the one before."""

from pathlib import Path

import pytest

from riverceval import InputError
from riverceval.calls.caller import Caller
from riverceval.errors import ReviewerError
from riverceval.loader.skills import load_catalogue
from riverceval.loader.suites import load_suite
from riverceval.model.finding import Finding
from riverceval.model.reply import Failure, Price, Reply
from riverceval.model.run import Problem
from riverceval.model.verdict import BY_PLACE
from riverceval.options import GateOptions, Options
from riverceval.reviewers.base import Reviewer
from riverceval.reviewers.variants import Variant
from riverceval.runner.collect import collect
from riverceval.runner.gate import gate
from riverceval.runner.parse import parse
from riverceval.runner.plan import plan
from riverceval.runner.score import by_variant, score, warnings_of
from riverceval.scoring.checks import Strictness

from support import SPOT

FOUND = Reply(findings=(Finding("src/job.py", 2, 2, "high"),))
CLEAN = Reply(findings=())


class Echo(Reviewer):
    name = "echo"
    needs_skills = True

    def review(self, request):
        if request.name == "down":
            raise ReviewerError("it is down")
        return Reply(text=f"src/job.py:2: {request.name} {request.repeat}")


def planned(*names, price=None, **options):
    catalogue = load_catalogue(["skills"])
    variants = [Variant(name, Echo(), catalogue, price) for name in names]
    return plan(load_suite(Path("cases.json")).cases, variants, Options().with_values(options))


def scored(trials, reviews, strictness):
    return by_variant(trials, score(trials, reviews, [BY_PLACE] * len(trials), strictness))


def test_plan_makes_a_trial_for_each_case_repeat_and_variant(here):
    here.cases({}, {"planSkills": ...})
    trials = planned("a", "b", repeat=2).trials
    assert [f"{each.case.name}.{each.repeat}{each.variant.name}" for each in trials][:5] == [
        "c0.0a",
        "c0.0b",
        "c0.1a",
        "c0.1b",
        "c1.0a",
    ]
    assert [[skill.id for skill in each.assignment.skills] for each in trials] == [["no-sleep"]] * 8


def test_plan_refuses_or_names_a_case_that_no_skill_applies_to(here):
    here.cases({"planSkills": ..., "phase": "upstream", "expectNoFindings": True})
    with pytest.raises(InputError, match='case 1 "c0": no skill applies'):
        planned("a", every_case_must_pass=True)
    assert planned("a").warnings == ['no skill applies to 1 case, such as "c0", so a gets none']


def test_plan_names_cases_without_a_check_and_files_that_are_not_read(here):
    here.write("logo.diff", "diff --git a/logo.png b/logo.png\nBinary files a/logo.png and b/logo.png differ\n")
    here.cases({}, {"minFindings": 0, "diffFile": "logo.diff"})
    assert planned("a", every_case_must_pass=True).warnings == [
        "not read, because the diff shows 1 file as binary: logo.png",
        'any review passes 1 case with no check, such as "c1"',
    ]


def test_collect_gives_raw_replies_in_order_and_a_failure_as_a_value(here):
    here.cases({}, {"name": "down"})
    first, second, *failures = collect(planned("a", repeat=2).trials, Caller(Options(command="any")))
    assert (first.text, first.findings, second.text) == ("src/job.py:2: c0 0", None, "src/job.py:2: c0 1")
    assert [each.problem for each in failures] == [Problem("reviewer-failed", "it is down")] * 2


def test_parse_reads_findings_hides_credentials_and_fails_on_prose(here, monkeypatch):
    monkeypatch.setenv("VENDOR_TOKEN", "dummy-value-1")
    replies = [Reply(text="src/job.py:2: dummy-value-1"), Reply(text="Hello", replayed=True)]
    review, failure = parse(planned("a", repeat=2).trials, replies)
    assert [(each.line, each.message) for each in review.findings] == [(2, "[hidden]")]
    assert (failure.problem.code, failure.replayed) == ("unreadable", True)


def test_score_counts_each_variant_apart_and_prices_a_failed_call_too(here):
    here.cases({"expected": [SPOT]})
    failure = Failure(Problem("cut-off", "x"), {"inputTokens": 10**6, "outputTokens": 0})
    good, broken = scored(planned("a", "b", price=Price(3, 15)).trials, [FOUND, failure], Strictness())
    assert (good.results[0].pairs, good.counts.matched, good.counts.passed) == ({0: 0}, 1, 1)
    assert (broken.counts.errors, broken.counts.missed, broken.results[0].stats["costUsd"]) == (1, 1, 3)


def test_score_takes_a_finding_on_a_guard_case_for_a_false_positive(here):
    here.cases({"expected": [SPOT]}, {"expectNoFindings": True}, {"maxFindings": 0})
    (result,) = scored(planned("a").trials, [FOUND] * 3, Strictness())
    assert result.counts.ratios()["precision"] == (1, 3)


def test_a_warning_about_many_replies_is_given_once(here):
    here.cases({}, {}, {})
    odd = ["it was repaired"]
    assert list(warnings_of(planned("a").trials, [odd, [], odd])) == ["a, on 2 cases: it was repaired"]


def test_gate_names_the_variant_that_failed_and_its_change_fails_too(here):
    results = scored(planned("a", "b").trials, [CLEAN, FOUND], Strictness(severity_gate="high"))
    failed = [
        each.message
        for each in gate(results, Options(command="any", gates=GateOptions(severity="high")))
        if not each.passed
    ]
    assert failed == ["b: 1 finding at or above --gate high"]
    assert [problem.code for problem in results[1].results[0].problems] == ["gate"]
