import os
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from riverceval import run_eval
from riverceval.history import store as storing
from riverceval.history.rows import current_project

from support import EVAL, SPOT, commit_all, git

RULES = (*EVAL, "--reviewer", "heuristic")


def test_runs_that_start_a_history_at_once_are_all_kept(project, store):
    project.cases({"expected": [SPOT]})
    runs = [project.start(*RULES, stderr=subprocess.PIPE, text=True) for _ in range(5)]
    told = {each.communicate()[1].split()[-1] for each in runs}
    assert told == {row.id for row in store.rows(None)} and len(told) == 5


def test_only_its_owner_can_read_it(here, store):
    run_eval("cases.json", reviewers="heuristic", save=True)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (store.path, store.path.parent)] == [0o600, 0o700]


def test_looking_creates_nothing(project, store):
    assert "No run is saved" in project.run("history").stdout
    assert project.json("history", "prune", "--keep", "0", "--yes")["runs"] == []
    assert not store.path.parent.exists()


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda store, sql: sql("CREATE TABLE later (x); PRAGMA user_version = 2"), "is a newer history"),
        (lambda store, sql: store.path.write_text("no database" * 100), "is damaged"),
    ],
)
def test_a_store_that_cannot_be_read_is_left_alone_and_fails_no_run(project, store, sql, harm, cause):
    store.path.parent.mkdir()
    harm(store, sql)
    before = store.path.read_bytes()
    assert f"warning: the run is not saved in the history: {store.path}: {cause}" in project.run(*RULES).stderr
    assert f"{store.path}: {cause}" in project.error("history", "prune", "--keep", "0", "--yes")
    assert store.path.read_bytes() == before


def test_no_report_gives_a_command_with_an_id_that_the_history_did_not_take(project, store):
    store.path.parent.mkdir()
    store.path.write_text("no database" * 100)
    project.cases({"partial": True, "expected": []})
    shown = project.run(*RULES, "-o", "html=page.html").stdout
    for text in shown, project.read("page.html"):
        assert "riverceval triage" not in text and "again with --save" in text


@pytest.mark.parametrize("column", ["started_at", "reviewers"])
def test_a_row_that_was_edited_by_hand_is_named(project, store, sql, column):
    project.run(*RULES)
    (row,) = store.rows(None)
    sql(f"UPDATE runs SET {column} = 'yesterday'")
    assert f"is damaged: the run {row.id}" in project.error("history", "-o", "html=trend.html")


def test_a_folder_that_cannot_be_made_is_named(project):
    blocked = {"XDG_STATE_HOME": str(project.write("a-file", ""))}
    assert "set XDG_STATE_HOME" in project.run(*RULES, env=blocked).stderr
    assert "cannot be used: Not a directory" in project.error("history", env=blocked)


def test_python_learns_of_a_locked_store_from_the_warnings(here, store, monkeypatch):
    monkeypatch.setattr(storing, "WAIT_SECONDS", 0.05)
    run_eval("cases.json", reviewers="heuristic", save=True)
    with closing(sqlite3.connect(store.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "is still locked" in run_eval("cases.json", reviewers="heuristic", save=True).warnings[-1]
    assert len(store.rows(None)) == 1


def test_runs_share_a_diff_until_the_last_of_them_is_deleted(here, store):
    here.write("sleeps.diff", "--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1,4000 @@\n" + noise(4000))
    sizes = []
    for _ in range(2):
        run_eval("cases.json", reviewers="heuristic", save=True)
        sizes.append(store.size())
    newer, older = (row.id for row in store.rows(None))
    assert sizes[1] - sizes[0] < 20_000 < 200_000 < sizes[0]
    store.delete([older])
    assert max(map(len, store.contents(newer).parts.values())) > 400_000
    store.delete([newer])
    assert store.size() < 60_000


def noise(lines):
    return "".join(f"+{os.urandom(50).hex()}\n" for _ in range(lines))


def test_subfolders_and_worktrees_belong_to_their_repository(project, monkeypatch):
    repository = project.repository()
    git(repository, "worktree", "add", "-q", "../other", "topic")
    commit_all(project.write("repo/nested/a", "").parent)
    seen = {}
    for folder in ("repo", "repo/src", "other/src", "repo/nested", "skills"):
        monkeypatch.chdir(project.root / folder)
        seen[folder] = os.path.relpath(current_project().home, project.root), current_project().path_from_root("x")
    assert seen["repo/src"] == seen["other/src"] == ("repo", "src/x")
    assert [seen[each][0] for each in ("repo", "repo/nested", "skills")] == ["repo", "repo/nested", "skills"]
