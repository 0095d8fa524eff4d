"""A green run means something, under seeded combinations of options and edits."""

import itertools
import json
import random
from contextlib import chdir, suppress

import pytest
from team import Team, obeys_the_checklist

from riverceval import InputError, run_eval, run_fixtures

from support import LABELLED, SKILL, SPOT, Project, commit_all

SEEDS = range(25)
KINDS = [
    {"expected": [SPOT]},
    {"expected": [SPOT, {**SPOT, "line": 4}], "heldOut": True},
    {"expected": []},
    {"expectNoFindings": True},
    {"mustInclude": ["sleep"], "maxFindings": 2},
    {"expected": [SPOT], "silentOn": [{**SPOT, "line": 30}]},
]


def some_of(chance, choices):
    return {name: chance.choice(values) for name, values in choices.items() if chance.random() < 0.4}


def review(lines):
    return {"findings": [{**SPOT, "line": line, "message": LABELLED} for line in lines]}


def worse(chance, case, lines):
    """A reply that is broken, or has lost a right finding, or has gained a wrong one."""
    right = [each["line"] for each in case.get("expected", ()) if each["line"] in lines]
    replies = ["", "I cannot", json.dumps(review([*lines, 9]))[:-9], {"findings": [], "error": "quota"}]
    if right:
        replies += [review(line for line in lines if line != right[0])] * 4
    if "mustInclude" not in case:
        replies += [review([*lines, 30])] * 4
    return chance.choice(replies)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_worse_reply_or_an_error_never_turns_a_red_run_green(here, seed):
    chance = random.Random(seed)
    cases = chance.choices(KINDS, k=5)
    here.cases(*cases)

    def draw_replies():
        replies = [chance.sample([2, 4, 5], chance.randint(0, 2)) for _ in cases]
        here.saved({f"c{number}": review(lines) for number, lines in enumerate(replies)})
        return replies

    draw_replies()
    run_eval(".", reviewers="saved:saved", out="base.json")
    replies = draw_replies()
    choices = {"repeat": [2], "limit": [2, 4], "recordings": ["tapes"], "max_span": [1], "compare": ["base.json"]}
    options = some_of(chance, choices)
    gates = {name: [0.3, 0.7] for name in ("min_recall", "min_precision", "min_f1", "max_false_positive_rate")}
    runner, options = (run_eval, options | some_of(chance, gates)) if seed % 4 else (run_fixtures, options)
    if "compare" in options:
        options |= some_of(chance, {"out": ["base.json"]})
    greens = [runner(".", reviewers="saved:saved", **options).status == "pass"]
    for number in chance.sample(range(len(cases)), 3):
        here.saved({f"c{number}": worse(chance, cases[number], replies[number])})
        greens.append(runner(".", reviewers="saved:saved", **options).status == "pass")
    assert greens == sorted(greens, reverse=True), options


def status_after_edits(root, seed, *, is_harmful):
    """What `--against main` makes of random edits to a green project, and what they were."""
    chance = random.Random(seed)
    team = Team(root, chance, ("heuristic", "model", "handed", "agent")[seed % 4])
    options = team.options | some_of(chance, {"recordings": ["tapes"], "repeat": [2]})
    with chdir(team.project):
        if "recordings" in options:
            assert run_fixtures(**options).status == "pass"
            commit_all(root)
        target, other, _ = chance.sample(team.skills, 3)
        edits = [team.harm(target)] if is_harmful else []
        edits += [team.tidy(chance.choice([target, target, other])) for _ in range(chance.randint(1, 4))]
        team.write()
        if chance.random() < 0.3:
            team.commit_on_a_branch_while_main_moves_on()
        # `eval` has no gate of its own, so the comparison alone decides.
        run = run_eval(team.place, against="main", **options) if seed % 3 else run_fixtures(against="main", **options)
    return run.status, [team.reviewer, options, *edits, *(gate.message for gate in run.gates)]


@pytest.mark.parametrize("seed", range(40))
def test_no_other_edit_hides_one_that_breaks_a_skill(tmp_path, served, seed):
    served.answer = obeys_the_checklist
    status, story = status_after_edits(tmp_path, seed, is_harmful=True)
    assert status == "fail", story


@pytest.mark.parametrize("seed", range(40))
def test_harmless_edits_stay_green(tmp_path, served, seed):
    served.answer = obeys_the_checklist
    status, story = status_after_edits(tmp_path, seed, is_harmful=False)
    assert status == "pass", story


@pytest.mark.parametrize("seed", SEEDS)
def test_no_run_changes_a_file_that_it_reads(here, seed):
    chance = random.Random(seed)
    here.cases({"expected": [SPOT]}, {"diffFile": "waits.diff", "expected": []})
    here.saved({"c0": review([2]), "c1": review([])})
    here.write("lint.sh", "echo NO_ISSUES")
    here.write("riverceval.toml", '[reviewers]\nsaved = "saved:saved"\n[tools]\nlint = "sh lint.sh"')
    run_eval(".", recordings="tapes", settings=True)
    before = {path: path.read_bytes() for path in sorted(here.root.rglob("*")) if path.is_file()}
    for target in chance.sample(list(before), 5):
        choices = {"k": ["c0"], "reviewers": ["saved", "lint", "heuristic"], "replay": [True], "repeat": [2]}
        outputs = {chance.choice(["json", "text", "junit"]): target}
        with suppress(InputError):
            run_eval(".", recordings="tapes", settings=True, format=outputs, **some_of(chance, choices))
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("seed", SEEDS)
def test_after_any_order_of_recording_and_pruning_each_suite_still_replays(tmp_path, seed):
    """Two packages with the same relative paths, the same case names and often the same cases share one folder."""
    chance = random.Random(seed)
    packages = [Project(tmp_path / name) for name in "pq"]
    users = list(itertools.product(packages, ["cases.json", "other.json"], [None, "upstream"]))
    recorded = set()

    def run(user, **options):
        package, suite, phase = user
        with chdir(package.root):
            return run_eval(suite, phase=phase, reviewers="heuristic", recordings="../tapes", **options).status

    def edit(package, suite):
        diffs = chance.choices(["sleeps.diff", "waits.diff"], k=chance.randint(1, 2))
        package.write(
            suite, [{"name": f"c{n}", "diffFile": diff, "planSkills": ["no-sleep"]} for n, diff in enumerate(diffs)]
        )

    for package, suite, _ in users:
        edit(package, suite)
    for user in chance.choices(users, k=10):
        if chance.random() < 0.3:
            edit(*user[:2])
            recorded -= {other for other in users if other[:2] == user[:2]}
        elif chance.random() < 0.15:
            user[0].write("skills/no-sleep/SKILL.md", SKILL + chance.choice("ab"))
            recorded -= {other for other in users if other[0] is user[0]}
        run(user, **some_of(chance, {"refresh": [True]}), prune=chance.random() < 0.7)
        recorded.add(user)
    assert {run(user, replay=True) for user in recorded} == {"pass"}
