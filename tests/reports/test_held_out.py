"""A view is never given anything of a held-out case but its figures."""

import pytest

from riverceval.commands.dispatch import perform
from riverceval.model.record import encode_json
from riverceval.options.assembly import options_from
from riverceval.reports.views.held_out import ViewInput, without_held_out
from riverceval.scoring.comparison import sides_of

from support import EVAL, SPOT

DEFECT = {**SPOT, "summary": "SECRET summary", "id": "SECRET-id"}
HIT = [{**SPOT, "message": "SECRET finding"}]


def held_out(name, **more):
    return {"name": name, "heldOut": True, "expected": [DEFECT], **more}


def test_nothing_is_left_in_the_run_its_comparison_its_baseline_or_its_diffs(here):
    def evaluate(replies, **options):
        reviewers = {name: here.saved({"c0": [], **replies}, name)[1] for name in "ab"}
        return perform(options_from("eval", {"cases": "cases.json", "reviewers": reviewers, **options}))

    later = held_out("SECRET-later", knownFailure="SECRET reason", silentOn=[{"file": "SECRET.py", "line": 1}])
    here.cases({"expected": []}, held_out("SECRET-broke"), held_out("SECRET-gone"), later)
    evaluate({"SECRET-broke": HIT, "SECRET-gone": HIT, "SECRET-later": []}, out="before.json")
    here.cases({"expected": []}, held_out("SECRET-broke"), held_out("SECRET-new"), later)
    finished = evaluate({"SECRET-broke": [], "SECRET-new": HIT, "SECRET-later": []}, compare="before.json")
    run, attachments = finished.run, finished.attachments

    shown = without_held_out(ViewInput(run, sides_of(run.comparison, attachments.baseline, run), attachments.diffs))

    compared = [
        {name: case.repeats for name, case in side.items()}
        for each in shown.sides
        for side in (each.before, each.after)
    ]
    assert b"SECRET" not in encode_json([shown.run, compared, shown.held_out])
    assert list(shown.diffs) == ["c0"]
    assert len(shown.held_out) == 4
    assert [each.counts for each in shown.run.reviewers[0].cases] == [each.counts for each in run.reviewers[0].cases]


@pytest.mark.parametrize("format", ["text", "html"])
def test_an_error_names_its_case_but_gives_away_no_other_review_of_it(project, format):
    project.cases({"expected": []}, held_out("to-mend"))
    crashes = project.saved({"c0": [], "to-mend": "no review"}, "a")
    misses = project.saved({"c0": [], "to-mend": [{**HIT[0], "line": 40}]}, "b")
    text = project.run(*EVAL, *crashes, *misses, "-v", "-o", format, code=3).stdout
    assert "to-mend" in text and "it failed; --show-held-out says why" in text
    assert "SECRET" not in text


def test_a_case_that_is_no_longer_held_out_is_named_by_its_run_but_not_by_compare(project):
    project.cases(held_out("released"))
    project.run(*EVAL, *project.saved({"released": HIT}), "--out", "before.json")
    project.cases(held_out("released", heldOut=False))
    arguments = (*EVAL, *project.saved({"released": []}), "--compare", "before.json", "--out", "after.json")
    assert "released" in project.run(*arguments, code=1).stdout
    assert "released" not in project.run("compare", "before.json", "after.json", "-v", code=1).stdout
