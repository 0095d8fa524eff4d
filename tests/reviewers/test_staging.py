"""A command sees what was staged for it, and is recorded under the digest of that."""

import json
import os

import pytest

from riverceval import run_eval
from riverceval.calls.recordings import STAGED
from riverceval.reviewers.staging import Stage

from support import CASES, EVAL, SKILL, SPOT, commit_all, git, says, summary_of

FOLDER = "skills/no-sleep"
LINT = f"grep -q sleep src/job.py && {says(2)} || echo NO_ISSUES"


@pytest.fixture
def past(here):
    """The suite's case is an earlier commit of the project itself, whose defect is gone by now."""
    here.write("src/job.py", "start()\n")
    here.write("tools/lint.sh", "echo NO_ISSUES")
    here.write("tapes/t-1/a.0.0123456789abcdef.json", "{}")
    here.write(".gitignore", ".venv\nnode_modules\nlocal.sh\n")
    commit_all(here.root)
    here.write("src/job.py", "start()\nsleep(5)\n")
    commit_all(here.root)
    git(here.root, "tag", "faulty")
    here.write("src/job.py", "start()\nwait()\n")
    here.write("later.txt", "later")
    here.cases({"diffFile": ..., "repo": ".", "commit": "faulty", "expected": [SPOT]})
    commit_all(here.root)
    return here


def summary(command, **options):
    return summary_of(run_eval("cases.json", tools={"t": command}, **options))


def finds(command, **options):
    result = summary(command, **options)
    assert not result["errors"]
    return result["matched"] == 1


def test_a_skill_is_a_copy_with_its_scripts_and_links_and_without_its_cases(here):
    here.cases({"expected": [SPOT]})
    here.write(f"{FOLDER}/SKILL.md", SKILL + "See ../common/list.txt")
    here.write(f"{FOLDER}/cases.yaml", CASES)
    here.write(f"{FOLDER}/node_modules/a/index.js", "")
    here.write(f"{FOLDER}/run", f"#!/bin/sh\n{says(2)}").chmod(0o755)
    here.write("skills/common/list.txt", "text")
    checks = "test ! -e cases.yaml -a -f ../common/list.txt -a -f rules.yaml -a -f node_modules/a/index.js"
    assert finds(f'cd "$(dirname "$RIVERCEVAL_SKILLS")" && {checks} && ./run && rm -r ./*')
    assert (here.root / FOLDER / "node_modules/a/index.js").exists()


def test_a_case_runs_in_its_commit_without_the_answers_unless_that_is_declined(past):
    absent = "test ! -e cases.json -a ! -e later.txt -a ! -e tapes/t-1/a.0.0123456789abcdef.json"
    command = f'{absent} && test -z "$(git status --porcelain)" && {LINT}; echo spoilt > src/job.py'
    assert finds(command, recordings="tapes", repeat=1)
    assert past.read("src/job.py") == "start()\nwait()\n"
    assert not finds(LINT, isolate=False)


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("sh tools/lint.sh", {"tools/lint.sh": '. "$(dirname "$0")/lib.sh"', "tools/lib.sh": LINT}),
        ("sh local.sh", {"local.sh": LINT}),
        ("sh ../beside.sh", {"../beside.sh": LINT}),
        ("sh .venv/bin/lint", {".venv/bin/lint": LINT}),
        ("sh -c '. node_modules/a/lint'", {"node_modules/a/lint": LINT}),
        ("python3 -m checks.run", {"checks/run.py": "from . import a", "checks/a.py": "print('src/job.py:2: x')"}),
        (f"f() {{ grep -q NEW $2 && {LINT}; }}; f --config waits.diff", {"waits.diff": "NEW"}),
        (f"grep -rq NEW skills && {LINT}", {f"{FOLDER}/list.md": "NEW"}),
    ],
)
def test_the_tool_and_the_skills_are_todays_and_the_code_is_the_commits(past, command, files):
    for name, text in files.items():
        past.write(name, text)
    assert finds(command)


def test_a_review_sees_the_changes_own_version_of_a_script(past):
    past.write("tools/lint.sh", "if")
    git(past.root, "add", "tools")
    past.write("tools/lint.sh", "true")
    past.run("review", "--staged", "--tool", "t=sh -n tools/lint.sh && echo NO_ISSUES", code=3)


@pytest.mark.parametrize("has_commits", [True, False])
def test_a_staged_review_sees_the_index(project, has_commits):
    commit_all(project.root) if has_commits else git(project.root, "init", "-q")
    project.write("src/job.py", "start()\nsleep(5)\n")
    git(project.root, "add", "src")
    project.write("src/job.py", "start()\n")
    project.write("intended.txt", "text")
    git(project.root, "add", "-N", "intended.txt")
    tool = f"t=git diff --cached | grep -q +sleep && git diff --quiet && test ! -e intended.txt && {LINT}"
    assert project.results("review", "--staged", "--tool", tool)[0]["findings"]
    assert not project.results("review", "--staged", "--tool", tool, "--no-isolate")[0]["findings"]


def test_a_case_without_refs_runs_in_a_copy_of_the_work_tree(past):
    past.write("cases.json", {"cases": [{"id": "a", "repo": ".", "expected": [SPOT]}]})
    past.write("src/job.py", "start()\nsleep(5)\n")
    command = f"{LINT}; rm later.txt"
    assert finds(command, recordings="tapes")
    assert summary(command, recordings="tapes")["replayed"] == 1
    past.write("new.txt", past.read("later.txt"))
    assert summary(command, recordings="tapes")["replayed"] == 0


def test_the_same_diff_on_other_files_is_another_call(past):
    assert finds(LINT, recordings="tapes")
    git(past.root, "checkout", "-q", "faulty~1")
    past.write("settings.ini", "other")
    git(past.root, "add", "settings.ini")
    git(past.root, "commit", "-qm", "settings")
    git(past.root, "cherry-pick", "faulty")
    git(past.root, "tag", "-f", "faulty")
    git(past.root, "checkout", "-q", "main")
    assert (
        "the repository changed"
        in past.run(*EVAL, "--tool", f"t={LINT}", "--recordings", "tapes", "--replay", code=3).stdout
    )


@pytest.mark.parametrize("name", [f"{FOLDER}/list.md", f"{FOLDER}/references/list.md", "fixtures/a/{base,head}/x.ini"])
def test_a_renamed_file_makes_a_recording_stale(here, name):
    here.write("cases.json", {"cases": [{"id": "a", "fixture": "a", "expected": [SPOT]}]})
    here.write("fixtures/a/head/src/job.py", "start()\nsleep(5)\n")
    here.write("fixtures/a/base/src/job.py", "start()\n")
    paths = [here.write(name.replace("{base,head}", side), "text") for side in ("base", "head")]
    assert [summary(LINT, recordings="tapes")["replayed"] for _ in range(2)] == [0, 1]
    for path in set(paths):
        path.rename(path.with_stem("other"))
    assert summary(LINT, recordings="tapes")["replayed"] == 0


def test_a_recording_from_before_names_counted_replays_until_it_is_refreshed(here, monkeypatch):
    here.cases({"expected": [SPOT]})
    here.write(f"{FOLDER}/references/list.md", "text")
    identity = Stage.identity
    with monkeypatch.context() as patch:
        patch.setattr(Stage, "identity", lambda *a: {k: v for k, v in identity(*a).items() if STAGED not in k})
        summary(says(2), recordings="tapes")
    assert [summary(says(2), recordings="tapes", prune=True)["replayed"] for _ in range(2)] == [1, 1]
    summary(says(2), recordings="tapes", refresh=True, prune=True)
    (recording,) = here.root.glob("tapes/*/*")
    assert STAGED in str(json.loads(recording.read_text())["inputs"])


def test_nothing_is_written_through_a_link_that_leaves_the_checkout(past, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (past.root / "bin").symlink_to(outside)
    commit_all(past.root)
    git(past.root, "tag", "-f", "faulty")
    (past.root / "bin").unlink()
    past.write("bin/lint.sh", says(2))
    summary("sh bin/lint.sh")
    assert not os.listdir(outside)


@pytest.mark.parametrize("edited", ["tools/lib.sh", f"{FOLDER}/list.md"])
def test_each_side_of_a_comparison_gets_its_own_scripts_and_skills_in_the_checkout(past, edited):
    past.write(
        "tools/lint.sh", f". tools/lib.sh; test ! -e cases.json && grep -q sleep {FOLDER}/list.md && f || {says()}"
    )
    past.write("tools/lib.sh", f"f() {{ {LINT}; }}")
    past.write(f"{FOLDER}/list.md", "sleep")
    commit_all(past.root)
    arguments = (*EVAL, "--tool", "t=sh tools/lint.sh", "--against", "main", "--recordings", "tapes")
    past.write(edited, past.read(edited) + "\n# harmless")
    assert past.summary(*arguments)["matched"] == 1
    past.write(edited, "f() { false; }")
    assert past.json(*arguments, code=1)["comparison"]["regressed"] == ["c0"]
