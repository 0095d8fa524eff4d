"""The review task on the runner, with a reviewer whose replies the test sets."""

from pathlib import Path

import pytest

from riverceval import InputError
from riverceval.calls.caller import Caller
from riverceval.calls.journal import journal_for
from riverceval.calls.responders import Kind
from riverceval.errors import ReviewerError
from riverceval.judges.judge import Judge
from riverceval.loader.review_inputs import load_review_inputs
from riverceval.model.finding import Finding
from riverceval.model.reply import Price, Reply
from riverceval.model.results import Match, Problem
from riverceval.options import Options
from riverceval.options.groups import GateOptions
from riverceval.reviewers.base import Reviewer
from riverceval.reviewers.variants import Variant
from riverceval.runner.reviews import ReviewTask
from riverceval.runner.run import run_plan
from riverceval.runner.task import plan_trials

from support import SPOT

FOUND = Reply(findings=(Finding("src/job.py", 2, 2, "high"),))
CLEAN = Reply(findings=())


class Scripted(Reviewer):
    kind = Kind.MODEL

    def __init__(self, answer):
        self.answer = answer

    def ask(self, request):
        answer = self.answer(request) if callable(self.answer) else self.answer
        if isinstance(answer, ReviewerError):
            raise answer
        return answer


def planned(answers, price=None, every_case_must_pass=False, **values):
    inputs = load_review_inputs([Path("cases.json")], [()])
    variants = [Variant(name, Scripted(answer), inputs.catalogues[()], price) for name, answer in answers.items()]
    options = Options(gates=GateOptions(every_case_must_pass=every_case_must_pass)).with_values(values)
    return plan_trials(ReviewTask(options, inputs, variants, Judge()))


def run_of(answers, **options):
    plan = planned(answers, **options)
    with journal_for(plan.task.options) as journal:
        return run_plan(plan, Caller(plan.task.options.calls, journal))[0]


def test_there_is_a_trial_for_each_case_repeat_and_variant(here):
    here.cases({}, {"planSkills": ...})
    trials = planned({"a": CLEAN, "b": CLEAN}, repeat=2).trials
    order = [f"{each.case.name}.{each.repeat}{each.variant.name}" for each in trials]
    assert order[:5] == ["c0.0a", "c0.0b", "c0.1a", "c0.1b", "c1.0a"]
    assert [[skill.id for skill in each.question.skills] for each in trials] == [["no-sleep"]] * 8


def test_a_case_that_no_skill_applies_to_is_refused_or_named(here):
    here.cases({"planSkills": ..., "phase": "upstream", "expectNoFindings": True})
    with pytest.raises(InputError, match='case 1 "c0": no skill applies'):
        planned({"a": CLEAN}, every_case_must_pass=True)
    assert planned({"a": CLEAN}).task.warnings == ['no skill applies to 1 case, such as "c0", so a gets none']


def test_cases_without_a_check_and_files_that_are_not_read_are_named(here):
    here.write("logo.diff", "diff --git a/logo.png b/logo.png\nBinary files a/logo.png and b/logo.png differ\n")
    here.cases({}, {"minFindings": 0, "diffFile": "logo.diff"})
    assert planned({"a": CLEAN}, every_case_must_pass=True).task.warnings == [
        "not read, because the diff shows 1 file as binary: logo.png",
        'any review passes 1 case with no check, such as "c1"',
    ]


def test_results_keep_their_order_and_a_failed_call_spoils_only_its_own(here):
    def echo(request):
        return ReviewerError("it is down") if request.name == "down" else Reply(f"src/job.py:2: {request.repeat}")

    here.cases({}, {"name": "down"})
    first, second, *failures = run_of({"a": echo}, repeat=2).reviewers[0].cases
    assert [each.findings[0].message for each in (first, second)] == ["0", "1"]
    assert [each.problems for each in failures] == [(Problem("reviewer-failed", "it is down"),)] * 2


def test_credentials_are_hidden_and_prose_is_an_error(here, monkeypatch):
    monkeypatch.setenv("VENDOR_TOKEN", "dummy-value-1")
    run = run_of({"a": Reply("src/job.py:2: dummy-value-1"), "b": Reply("Hello", replayed=True)})
    (review,), (failure,) = run.results.values()
    assert [(each.line, each.message) for each in review.findings] == [(2, "[hidden]")]
    assert (failure.problems[0].code, failure.replayed) == ("unreadable", True)


def test_each_variant_is_counted_apart_and_a_failed_call_is_priced_too(here):
    here.cases({"expected": [SPOT]})
    cut_off = ReviewerError("x", "cut-off", {"inputTokens": 10**6, "outputTokens": 0})
    good, broken = run_of({"a": FOUND, "b": cut_off}, price=Price(3, 15)).reviewers
    assert (good.cases[0].matches, good.summary.matched, good.summary.passed) == ((Match(0, 0, "by place"),), 1, 1)
    assert (broken.summary.errors, broken.summary.missed, broken.cases[0].stats["costUsd"]) == (1, 1, 3)


def test_a_finding_on_a_guard_case_is_a_false_positive(here):
    here.cases({"expected": [SPOT]}, {"expectNoFindings": True}, {"maxFindings": 0})
    assert run_of({"a": FOUND}).reviewers[0].summary.ratios()["precision"] == (1, 3)


def test_a_warning_about_many_replies_is_given_once(here):
    here.cases({}, {}, {})
    odd = CLEAN.replace(warnings=("it was repaired",))
    run = run_of({"a": lambda request: CLEAN if request.name == "c1" else odd})
    assert run.warnings == ("a, on 2 cases: it was repaired",)


def test_the_gate_names_the_variant_that_failed_and_its_change_fails_too(here):
    run = run_of({"a": CLEAN, "b": FOUND}, gate="high")
    assert [each.message for each in run.gates if not each.passed] == ["b: 1 finding at or above --gate high"]
    assert [problem.code for problem in run.reviewers[1].cases[0].problems] == ["gate"]


@pytest.mark.parametrize("case", [{"knownFailure": "Not yet.", "mustInclude": ["absent"]}, {"minFindings": 0}])
def test_compare_fails_when_no_check_passed_in_the_later_run(project, case):
    project.cases(case)
    project.run("fixtures", "--cases", "cases.json", "--out", "run.json", code=1)
    assert "no check passed" in project.run("compare", "run.json", "run.json", code=1).stdout
