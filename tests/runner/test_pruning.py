"""Pruning deletes what is stale or has lost its case, and nothing else."""

import json

import pytest

from riverceval import run_fixtures

from support import CASES, HOME, SKILL, commit_all, git

TAPED = {"reviewers": "openai:m", "judge": "openai:judge", "recordings": "tapes", "no_format_check": True}
JUDGED = CASES.replace("at: sleep(5)", "at: sleep(5), summary: It sleeps")
MORE = JUDGED.replace("name: ", "name: more ").replace("start()", "begin()").replace("done", "ready")


@pytest.fixture
def tapes(library, served, monkeypatch):
    """The names of the recordings. The reviewer's words differ from call to call, so each needs its own verdict."""

    def answer(prompt):
        if served.requests[-1]["model"] == "judge":
            matches = [{"expected": 0, "finding": 0, "reason": "Same."}] * ("It sleeps" in prompt)
            return json.dumps({"matches": matches, "rubric": [{"pass": True, "reason": "So."}]})
        finding = {"file": "src/job.py", "line": 2, "message": f"Sleep number {len(served.requests)}."}
        return json.dumps([finding] * ("sleep(5)" in prompt))

    served.answer = answer
    library.write(f"{HOME}/cases.yaml", JUDGED)
    monkeypatch.chdir(library.root)
    return lambda: set(library.root.glob("tapes/*/*"))


def passes(**options):
    return run_fixtures(**TAPED, jobs=1, **options).status == "pass"


def test_other_repeats_ablations_and_their_verdicts_stay_until_they_are_stale(library, tapes):
    assert passes(repeat=3, ablate=True)
    recorded = tapes()
    assert not run_fixtures(**TAPED, prune=True, dry_run=True).prune
    assert (passes(prune=True), tapes(), len(recorded)) == (True, recorded, 18)
    library.write(f"{HOME}/SKILL.md", SKILL + "More.")
    assert (passes(prune=True), len(recorded & tapes())) == (True, 9)  # those without the skill
    library.write(f"{HOME}/cases.yaml", JUDGED.replace("name: ", "name: other "))
    assert (passes(prune=True), recorded & tapes()) == (True, set())


def test_what_skipped_rubrics_need_stays(library, tapes):
    with_rubrics = JUDGED.replace("  expected:", "  rubric: It is polite.\n  expected:")
    library.write(f"{HOME}/cases.yaml", with_rubrics + "- {name: polite, files: {src/a.py: b}, rubric: It is kind.}\n")
    assert passes()
    assert passes(skip_rubrics=True, prune=True)
    assert passes(replay=True)


@pytest.mark.parametrize("are_committed", [False, True])
def test_what_a_ref_needs_stays_until_the_ref_has_the_edit(library, tapes, are_committed):
    library.write(".gitignore", "" if are_committed else "tapes")
    assert passes(repeat=2)
    commit_all(library.root)
    library.write(f"{HOME}/SKILL.md", SKILL + "More.")
    library.write(f"{HOME}/cases.yaml", MORE)
    assert passes(against="main", repeat=2)
    assert passes(prune=True)
    assert passes(against="main", prune=True)
    assert passes(against="main", repeat=2, replay=True)
    commit_all(library.root)
    assert (passes(prune=True), len(tapes())) == (True, 6)


def test_what_an_unknown_ref_may_need_stays_with_a_warning(library, tapes):
    commit_all(library.root)
    git(library.root, "branch", "old")
    library.write(f"{HOME}/SKILL.md", SKILL + "More.")
    assert passes(against="old")
    git(library.root, "branch", "-D", "old")
    recorded = tapes()
    done = library.run("fixtures", "--reviewer", "openai:m", "--recordings", "tapes", "--prune")
    assert ("--against old are kept unchecked" in done.stderr, tapes()) == (True, recorded)
