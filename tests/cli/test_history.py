import json
import re
import time

import pytest

from riverceval import InputError, run_eval, run_fixtures
from riverceval.cli.arguments import parse
from riverceval.cli.commands import run_command
from riverceval.commands.dispatch import perform
from riverceval.history.rows import timestamp
from riverceval.history.store import Store

from support import CHECK, EVAL, SPOT, commit_all, git, says

RULES = (*EVAL, "--reviewer", "heuristic")
MODEL = (*CHECK, "--reviewer", "openai:m")


def saved():
    return Store().rows(None)


def save(reviewer="heuristic", **keywords):
    run_eval("cases.json", reviewers={"mine": reviewer}, save=True, **keywords)
    return saved()[0].id


def copy(**changes):
    store, row = Store(), saved()[0]
    store.add(row.replace(**changes), store.contents(row.id))


@pytest.fixture
def ids(capsys):
    def listed(*arguments):
        run_command(*parse(["history", *arguments, "--json"]))
        return [run["id"] for run in json.loads(capsys.readouterr().out)["runs"]]

    return listed


@pytest.mark.parametrize(
    ("arguments", "is_kept"),
    [
        (RULES, True),
        (("review", "--diff", "sleeps.diff"), True),
        (MODEL, True),
        ((*CHECK, "--save"), True),
        ((*CHECK, "--label", "mine"), True),
        (CHECK, False),
        ((*RULES, "--no-save", "--label", "mine"), False),
        ((*MODEL, "--recordings", "r", "--replay"), False),
        ((*MODEL, "--dry-run", "--save"), False),
        ((*MODEL, "--show-prompt", "c0", "--save"), False),
    ],
)
def test_which_runs_are_kept(here, served, arguments, is_kept):
    finished = perform(parse(arguments)[0])
    assert [row.id for row in saved()] == ([finished.run_id] if is_kept else [])


def test_python_keeps_a_run_only_when_asked(here):
    run_eval("cases.json", reviewers="heuristic")
    run_fixtures("cases.json", label="asked")
    assert [row.label for row in saved()] == ["asked"]


def test_a_run_that_is_not_kept_creates_no_history(project):
    project.run(*CHECK)
    assert not Store().path.parent.exists()


def test_a_run_is_listed_and_shown_again_after_its_files_are_gone(project):
    project.cases({"expected": [SPOT]}, {"name": "held back", "expected": [SPOT], "heldOut": True})
    commit_all(project.root)
    live = project.run(*EVAL, "--reviewer", "silent", "--min-f1", "1", "--label", "one\n\x1b[2J::two", code=1)
    id = live.stderr.split()[-1]
    (project.root / "sleeps.diff").unlink()
    header, line = project.run("history").stdout.splitlines()
    assert line.split()[0] == id and "FAIL    F1 0% silent  one \\x1b[2J::two  cases.json" in line and "label" in header
    assert project.json("history")["runs"][0]["commit"] == git(project.root, "rev-parse", "HEAD").decode().strip()
    assert project.run("history", "show", id[:3].upper(), "-o", "html=run.html").stdout == live.stdout
    assert "sleep(5)" in project.read("run.html") and "held back" not in project.read("run.html") + live.stdout
    assert "held back" in project.run("history", "show", id, "--show-held-out").stdout


def test_show_gives_the_json_that_the_run_printed(project):
    printed = project.run(*RULES, "--json").stdout
    assert project.run("history", "show", saved()[0].id, "--json").stdout == printed


def test_the_list_is_of_this_project_and_can_be_narrowed(here, ids):
    new = save()
    copy(id="0000aaaa", started_at=timestamp(time.time() - 8 * 86400))
    copy(id="0000bbbb", started_at="2020-01-01T00:00:00Z", project="/elsewhere")
    assert ids() == ids("--since", "2 weeks ago") == [new, "0000aaaa"]
    assert ids("--since", "7d") == ids("--limit", "1") == [new]
    assert ids("--all", "--since", "2019-12-31") == [new, "0000aaaa", "0000bbbb"]


def test_prune_deletes_only_with_yes_and_only_in_this_project(here, ids):
    new = save()
    for id, project in (("0000aaaa", saved()[0].project), ("0000bbbb", "/elsewhere"), ("0000cccc", "/elsewhere")):
        copy(id=id, started_at="2020-01-01T00:00:00Z", project=project)
    assert "would delete 1 run and leave 1" in here.run("history", "prune", "--older-than", "30d").stdout
    assert "Deleted 1 run" in here.run("history", "prune", "--older-than", "30d", "--yes").stdout
    assert ids("prune", "--keep", "1", "--all", "--yes") == ["0000bbbb"]
    assert [row.id for row in saved()] == [new, "0000cccc"]


def test_ids_serve_as_runs_unless_a_file_has_that_name(here):
    here.cases({"expected": [SPOT]})
    good, bad = save(), save("silent", out="bad.json")
    assert here.json("compare", good[:6], bad, code=1)["regressed"] == ["c0"]
    assert run_eval("cases.json", reviewers="silent", compare=good).status == "fail"
    here.write(good, here.read("bad.json"))
    assert here.json("compare", good, bad)["regressed"] == []


def test_triage_takes_an_id_from_another_folder_of_the_project(project):
    project.cases({"expected": [SPOT], "partial": True})
    commit_all(project.root)
    run = project.json(*EVAL, "--tool", f"mine={says(2, 5)}")
    finding = run["reviewers"][0]["cases"][0]["findings"][1]["id"]
    project.root /= "skills"
    project.run("triage", saved()[0].id, "--accept", finding)
    assert json.loads(project.read("../cases.labels.json"))["labels"][0]["line"] == 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("history shw 0000", 'did you mean "show"?'),
        ("history show ffffffff0", 'no saved run has the id "ffffffff0"'),
        ("history show 0000", "give more of it: 0000"),
        ("history show 0000a -o html=cases.json", "is already an input"),
        ("history prune --yes", "either --keep N or --older-than AGE"),
        ("history prune --keep 0 --since 7d --yes", "history prune takes no --since"),
        ("history --keep 1", "it is for `riverceval history prune`"),
        ("history -o junit", "has no junit format"),
        ("compare 0000aaaa 0000cccc", "0000cccc: is neither a file nor the id of a saved run"),
    ],
)
def test_bad_usage_is_explained(here, arguments, message):
    save()
    copy(id="0000aaaa")
    copy(id="0000bbbb")
    options, operands = parse(arguments.split())
    with pytest.raises(InputError, match=re.escape(message)):
        run_command(options, operands)
    assert len(saved()) == 3


def test_the_settings_may_hold_the_options_of_the_list_and_of_prune(here, ids):
    here.write("riverceval.toml", "[history]\nlimit = 1\nkeep = 0\n")
    older, newer = save(), save()
    assert (ids(), ids("prune")) == ([newer], [newer, older])
