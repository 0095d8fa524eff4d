"""Runs that earlier versions stored. `1-varied.sql` and `2.sql` hold the same runs."""

import json
import re
import subprocess

import pytest

from riverceval import run_eval
from riverceval.commands.history import show_run
from riverceval.errors import InputError
from riverceval.history.contents import unpack
from riverceval.options import Options
from riverceval.options.groups import OutputOptions
from riverceval.reports.formats import FORMATS, render

from support import EVAL, FIXTURES


@pytest.fixture
def load(store, sql):
    """Puts a sample in the place of the history, and gives its rows."""

    def load(name):
        store.path.unlink(missing_ok=True)
        sql((FIXTURES / "history" / name).read_text())
        return store.rows(None)

    return load


def reports_of(rows):
    reports = {}
    for row in rows:
        for shows_all in (False, True):
            options = Options(command="history", output=OutputOptions(verbose=shows_all, show_held_out=shows_all))
            report = show_run(row, options).report
            for name, format in FORMATS.items():
                if name != "json" and not (format.needs_reviews and row.command == "planner"):
                    reports[row.label, shows_all, name] = re.sub("req_[0-9a-f]+", "", render(name, report))
    return reports


def test_a_history_of_version_1_still_opens(project, load):
    load("1.sql")
    runs = project.json("history", "--all", "-o", "html=trend.html")["runs"]
    assert [run["command"] for run in runs] == ["planner", "review", "fixtures", "eval", "eval"]
    assert "fell from 100% to 0%" in project.read("trend.html")
    for run in runs:
        document = json.loads(project.run("history", "show", run["id"], "--json", "-o", "html=run.html").stdout)
        assert document["status"] == run["status"] and "sleep(5)" in project.read("run.html")
    assert project.json("compare", runs[-1]["id"], runs[-2]["id"], code=3)["regressed"] == ["c0"]


def test_the_same_runs_give_the_same_reports_from_both_versions(here, load):
    old, new = reports_of(load("1-varied.sql")), reports_of(load("2.sql"))
    assert old.keys() == new.keys()
    for key, report in new.items():
        assert old[key] == report, key


def test_both_versions_sum_a_run_up_alike(load):
    old, new = ([row.to_json() for row in load(name)] for name in ("1-varied.sql", "2.sql"))
    assert old == new


@pytest.mark.parametrize("sample", ["1-varied.sql", "2.sql"])
def test_a_run_opens_with_all_that_its_json_once_lacked(store, load, sample):
    runs = {row.label: unpack(row.id, store.contents(row.id)) for row in load(sample)}
    by_rules, _, by_command = runs["reviewers"].run.reviewers
    partial, rubric = by_rules.cases[2:4]
    assert (partial.unlabelled, partial.silent_on[0].reason) == ((0,), "It only starts.")
    assert (rubric.skipped_for, rubric.skipped_rubrics, by_command.cases[0].exit_code) == ("only-a-rubric", 1, 7)
    assert "+sleep(5)" in runs["reviewers"].attachments.diffs["found"].files[0].hunks[0].body
    assert runs["beside skills"].run.reviewers[0].cases[0].skipped_for == "no-rules"
    assert (runs["against"].run.side.label, len(runs["against"].run.side.errors["mine"])) == ("at main", 4)
    assert runs["baseline"].attachments.baseline.reviewers[0].cases[0].status == "pass"
    assert runs["another judge"].attachments.baseline.judge_id == "place"
    assert [id for id, _ in runs["planner"].attachments.left_out("selected")] == ["docs"]
    assert runs["change"].run.meta.findings_folder == ".."


def test_opening_an_old_run_writes_nothing(here, store, load):
    rows = load("1-varied.sql")
    before = store.path.read_bytes()
    for path, mode in (store.path, 0o400), (store.path.parent, 0o500):
        path.chmod(mode)
    try:
        assert reports_of(rows[:1])
    finally:
        store.path.parent.chmod(0o700)
    assert store.path.read_bytes() == before


def test_old_runs_open_while_others_are_saved_beside_them(project, store, load):
    oldest = load("1-varied.sql")[-1]
    before = store.contents(oldest.id)
    commands = [("history", "show", oldest.id), (*EVAL, "--reviewer", "heuristic")] * 2
    started = [project.start(*command, stderr=subprocess.DEVNULL) for command in commands]
    assert [each.wait() for each in started] == [0] * 4
    assert len(store.rows(str(project.root))) == 2 and store.contents(oldest.id) == before


def test_pruning_runs_of_one_version_leaves_those_of_the_other_whole(here, store, load):
    old = load("1-varied.sql")
    before = reports_of(old[:1])
    run_eval("cases.json", reviewers="heuristic", save=True)
    store.delete([row.id for row in old[1:]])
    assert reports_of(old[:1]) == before and reports_of(store.rows(str(here.root)))


@pytest.mark.parametrize("sample", ["1-varied.sql", "2.sql"])
def test_a_damaged_run_keeps_its_json_and_harms_no_other(project, load, sql, sample):
    newest, *others = load(sample)
    sql("DELETE FROM uses WHERE run = (SELECT max(number) FROM runs)")
    with pytest.raises(InputError, match=f"the run {newest.id} is damaged"):
        reports_of([newest])
    assert project.json("history", "show", newest.id)["status"] == newest.status
    assert reports_of(others[:1])


def test_a_run_of_a_later_version_is_refused(store, load):
    row = load("2.sql")[0]
    contents = store.contents(row.id)
    with pytest.raises(InputError, match="saved by a newer riverceval"):
        unpack(row.id, contents.replace(attachments=contents.attachments.replace(b'"version":2', b'"version":3')))
