"""The samples in fixtures/runs were saved by released versions. Never regenerate them."""

import json
import shutil

import pytest

from riverceval.errors import InputError
from riverceval.loader.runs import good_baseline_kind, load_run, read_run, upgrade

from support import FIXTURES

SAMPLES = FIXTURES / "runs"
COMMANDS = {
    "fixtures.json": ("fixtures", "--cases", "cases.json"),
    "planner.json": ("planner", "plans"),
    "assertions.json": (
        *("fixtures", "--cases", "promptfooconfig.yaml"),
        *("--judge-command", 'cat "$RIVERCEVAL_PROJECT/judge.json"'),
    ),
}


@pytest.fixture
def released(project):
    """The project that the samples were made in."""
    shutil.copytree(SAMPLES, project.root, dirs_exist_ok=True)
    return project


def problems_of(run):
    return [problem for results in run.results.values() for result in results for problem in result.problems]


def review_run(**case):
    return {"kind": "review", "reviewers": [{"name": "t", "cases": [{"name": "c", "status": "fail", **case}]}]}


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*-release/*")), ids=lambda path: str(path.relative_to(SAMPLES)))
def test_a_released_baseline_with_failures_compares_as_unchanged(released, path):
    released.run(*COMMANDS[path.name], "--out", "new.json", code=1)
    comparison = released.json("compare", path, "new.json")
    assert comparison["stillFailing"]
    assert not any(comparison[key] for key in ("regressed", "improved", "changed", "added", "removed", "rejudged"))
    assert {metric["delta"] for metric in comparison["metrics"].values()} <= {0, None}


@pytest.mark.parametrize("name", COMMANDS)
def test_released_problems_get_the_subjects_and_reasons_of_new_ones(released, name):
    document = released.json(*COMMANDS[name], code=1)
    old, new = load_run(SAMPLES / "second-release" / name), read_run(json.loads(json.dumps(document)), "new")
    assert [each.replace(message="", hint="") for each in problems_of(old)] == [
        each.replace(message="", hint="") for each in problems_of(new)
    ]
    assert new.to_json() == document


def test_river_reviews_baseline_gets_a_kind_and_statuses():
    cases = [{"name": "a", "coverage": 1}, {"name": "b", "coverage": 0.5}, {"name": "c", "coverage": 1, "top1Match": 0}]
    run = read_run({"meta": {"datasetDir": "plans"}, "summary": {}, "cases": cases}, "base.json")
    assert (run.kind, [case.status for case in run.cases]) == ("planner", ["pass", "fail", "fail"])


def test_a_run_that_another_program_rewrote_still_reads():
    document = review_run(findings=[{"file": None, "line": 12.0, "message": None}], counts={"found": 1.0})
    (result,) = read_run(document, "base.json").reviewers[0].cases
    assert (result.findings[0].line, result.counts.found) == (12, 1)


@pytest.mark.parametrize(
    "problem", [{"expected": 3}, {"finding": "first"}, {"code": ["rubric"]}, {"message": None}, {"finding": 0}]
)
def test_upgrading_leaves_a_malformed_problem_to_the_decoder(problem):
    document = review_run(problems=[{"code": "rubric", "message": "odd", **problem}, 7], findings=[{"line": "x"}])
    before = json.dumps(document)
    upgrade(document)
    assert json.dumps(document) == before
    with pytest.raises(InputError, match='"problems", item'):
        read_run(document, "base.json")


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ({"kind": "review", "meta": {"command": "eval"}}, "suite"),
        ({"cases": [], "summary": {}}, "planner"),
        ({"kind": "review", "status": "error"}, None),
        ({"kind": "review", "meta": {"command": "review"}}, None),
        ({"kind": "audit", "cases": [], "summary": {}}, None),
        ("<html>", None),
    ],
)
def test_only_a_suites_run_without_errors_is_a_good_baseline(project, content, kind):
    assert good_baseline_kind(project.write("base.json", content)) == kind
