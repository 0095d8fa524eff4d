"""Whatever features meet in a run, every format can show it, and the page counts what the JSON does."""

import random
from collections import Counter

import pytest

from riverceval.commands.dispatch import perform
from riverceval.model.results import WORST_FIRST
from riverceval.options.assembly import options_from
from riverceval.reports.formats import FORMATS, render
from riverceval.reports.formats.html import states_of

from support import SPOT

KINDS = [
    {"expected": [SPOT]},
    {"expected": [{**SPOT, "minSeverity": "high", "category": "leak"}, {**SPOT, "line": 5}]},
    {"expected": [SPOT], "partial": True},
    {"expected": [SPOT], "knownFailure": "later"},
    {"expectNoFindings": True},
    {"mustInclude": ["sleeps"], "silentOn": [SPOT]},
    {"rubric": "It is kind"},
]


def report_of(command, *runs, **options):
    return perform(options_from(command, options).replace(operands=runs)).report


def replies(chance, names):
    def finding():
        return {**SPOT, "line": chance.choice([2, 2, 3, 5, 40, None]), "severity": "low", "message": "it sleeps"}

    return {
        name: "no review" if chance.random() < 0.1 else [finding() for _ in range(chance.randrange(3))]
        for name in names
    }


@pytest.mark.parametrize("seed", range(12))
def test_every_report_renders_hides_held_out_cases_and_counts_each_case_once(here, seed):
    chance = random.Random(seed)
    cases = [{"name": "plain", **KINDS[0]}]
    for number in range(chance.randrange(1, 9)):
        held_out = chance.random() < 0.3
        cases.append(
            {"name": f"{'secret' if held_out else 'open'}{number}", "heldOut": held_out, **chance.choice(KINDS)}
        )
    here.cases(*cases)
    command = chance.choice(["eval", "fixtures"])
    who, reports = "abcde"[: chance.choice([1, 2, 5])], []
    for earlier in None, "0.json":
        names = [case["name"] for case in cases]
        reviewers = {name: here.saved(replies(chance, names), name)[1] for name in who}
        options = {"repeat": chance.choice([1, 2]), "skip_rubrics": True, "compare": earlier}
        reports.append(
            report_of(command, cases="cases.json", reviewers=reviewers, out=f"{len(reports)}.json", **options)
        )
    runs = [report.run for report in reports]
    reports += [report_of("compare", *runs)]
    reports += [report_of("compare", runs[0])] if len(who) > 1 else []

    results = [case for run in runs for reviewer in run.to_json()["reviewers"] for case in reviewer["cases"]]
    hidden = {case["name"] for case in results if case["heldOut"]} - {
        c["name"] for c in results if c["status"] == "error"
    }
    for report in reports:
        assert sum(count for _, _, count, _ in states_of(report)) == len(cases)
        for name in FORMATS.keys() - {"json", "miucr"}:
            text = render(name, report.replace(verbose=bool(seed % 2)))
            assert [each for each in hidden if each in text] == []
    worst = {}
    for case in (case for reviewer in runs[0].to_json()["reviewers"] for case in reviewer["cases"]):
        worst[case["name"]] = min(case["status"], worst.get(case["name"], "pass"), key=WORST_FIRST.index)
    healed = (case for case in runs[0].reviewers[0].cases if case.status == "fail" and case.known_failure)
    worst |= {case.name: "now passes" for case in healed}
    assert {state: count for state, _, count, _ in states_of(reports[0]) if count} == Counter(worst.values())
