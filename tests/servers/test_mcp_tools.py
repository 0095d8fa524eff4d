import json
import os

import pytest

from riverceval import InputError, run_review
from riverceval.calls.caller import no_progress
from riverceval.servers.mcp_tools import answer, answer_or_error

from support import SPOT, added, commit_all, git, says


def test_a_change_is_reviewed_however_it_is_named(here):
    commit_all(here.root)
    here.write("src/job.py", "start()\nsleep(5)\n")
    git(here.root, "add", "-A")
    results = [answer("review_run", {"staged": True, "commit": "", "to": None})]
    commit_all(here.root)
    for arguments in ({"commit": "HEAD"}, {"from": "HEAD~", "to": "HEAD"}, {"diff": "sleeps.diff", "gate": "low"}):
        results.append(answer("review_run", arguments))
    assert [each["findings"][0]["line"] for each in results] == [2] * 4
    assert [each["status"] for each in results] == ["pass", "pass", "pass", "fail"]
    assert answer("review_get", {"id": results[-1]["id"]}) == results[-1]


def test_an_edit_that_breaks_a_case_is_named_unless_the_case_is_held_out(here):
    here.cases({"expected": [SPOT]}, {"name": "held back", "expected": [SPOT], "heldOut": True})
    here.write("riverceval.toml", 'cases = "cases.json"\nout = "base.json"\nshow-held-out = true\n')
    commit_all(here.root)
    before = answer("eval_run", {"reviewers": ["heuristic"]})
    assert before["stats"]["heuristic"]["f1"] == 1
    here.rules({"pattern": "never"})
    for after in (
        answer("fixtures_run", {"against": "HEAD"}),
        answer("eval_run", {"reviewers": ["heuristic"], "compare": before["id"]}),
    ):
        assert (after["status"], after["regressed"], after["failures"][0]["case"]) == ("fail", ["c0"], "c0")
        assert "held back" not in json.dumps([after, answer("review_get", {"id": after["id"]})])
    assert not (here.root / "base.json").exists()


def test_the_planner_says_which_skill_was_missing(here):
    here.plans({}, {"phase": "upstream"})
    result = answer("planner_run", {"dataset": "plans"})
    assert result["stats"]["tags"]["coverage"] == 0.5 and "no-sleep" in result["failures"][0]["why"][0]
    assert answer("planner_run", {"dataset": "plans", "k": "p0", "limit": 1.0})["failures"] == []


def test_a_limit_of_0_is_none(here):
    assert answer("fixtures_run", {"cases": "cases.json", "limit": 0})["status"] == "pass"


@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        ("review_run", {}, "use `staged`, `commit` REF"),
        ("review_run", {"diff": "sleeps.diff", "gate": "low"}, "above `gate` low"),
        ("fixtures_run", {"cases": "cases.json", "k": "none"}, "check the text given to `k`"),
        ("review_run", {"commit": "--diff"}, '"--diff" is not a git ref'),
        ("eval_run", {"cases": "cases.json"}, "the setting `tool`"),
    ],
)
def test_messages_name_arguments_and_settings(here, name, arguments, said):
    result = answer_or_error(name, arguments, no_progress)
    assert said in (result if isinstance(result, str) else result["summary"])


def test_a_long_result_comes_in_pages_with_the_worst_first(here):
    here.rules({}, {"id": "worst", "pattern": "halt", "severity": "critical"})
    here.write("long.diff", added("src/job.py", *(f"sleep({n})" for n in range(30)), "halt()"))
    first = answer("review_run", {"diff": "long.diff"})
    assert first["findings"][0]["line"] == 31 and first["more"].startswith("6 more; review_get with offset 25")
    rest = answer("review_get", {"id": first["id"], "offset": 25})
    assert len({each["line"] for each in first["findings"] + rest["findings"]}) == 31 and "more" not in rest


def test_the_settings_name_the_reviewers_and_may_turn_the_history_off(here):
    here.write("riverceval.toml", f'save = false\n[tools]\nmine = "{says(4)}"\n')
    result = answer("review_run", {"diff": "sleeps.diff", "reviewers": ["mine"]})
    assert (result["id"], result["findings"][0]["line"]) == (None, 4)


def test_the_runs_of_another_project_are_out_of_reach(here, monkeypatch):
    id = answer("review_run", {"diff": "sleeps.diff"})["id"]
    monkeypatch.chdir(here.write("other/riverceval.toml", "").parent)
    run_review(diff="../sleeps.diff", save=True)
    for name, key in (("review_get", "id"), ("fixtures_run", "compare")):
        with pytest.raises(InputError, match="no saved run has the id"):
            answer(name, {key: id})


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("review_run", {}, "name one change to review"),
        ("review_run", {"diff": "../waits.diff"}, "diff: .* is outside the project"),
        ("review_run", {"diff": "link.diff"}, "is outside the project"),
        ("review_run", {"diff": "..\\waits.diff"}, "there is no file"),
        ("review_run", {"diff": "~/waits.diff"}, "there is no file"),
        ("review_run", {"diff": "pipe"}, "there is no file"),
        ("review_run", {"diff": "./-"}, "stdin cannot be read"),
        ("review_run", {"diff": "a\0b"}, "NUL"),
        ("review_run", {"commit": "--output=x"}, "is not a git ref"),
        ("review_run", {"staged": "yes"}, "staged: 'yes' is not of type 'boolean'"),
        ("review_run", {"staged": True, "tool": "x=touch ran"}, 'review_run takes no "tool"'),
        ("review_get", {}, "'id' is a required property"),
        ("eval_run", {"cases": "../cases.json"}, "is outside the project"),
        ("eval_run", {"reviewers": ["openai:m"]}, 'define no reviewer "openai:m"'),
        ("fixtures_run", {"reviewers": ["saved:.."]}, "define no reviewer"),
        ("fixtures_run", {"compare": "../cases.json"}, "is outside the project"),
        ("planner_run", {"dataset": ".."}, "is outside the project"),
    ],
)
def test_bad_arguments_are_refused_with_a_hint(project, monkeypatch, name, arguments, message):
    monkeypatch.setenv("HOME", str(project.root))
    monkeypatch.chdir(project.write("inner/-", "").parent)
    os.symlink("../waits.diff", "link.diff")
    os.mkfifo("pipe")
    with pytest.raises(InputError, match=message) as raised:
        answer(name, arguments)
    assert raised.value.hint


def test_a_hint_names_the_setting_and_a_gate_says_which_flag_is_the_users(here):
    here.write("riverceval.toml", "max-span = 1\n[tools]\nwide = \"echo 'src/job.py:1-5: It sleeps.'\"\n")
    here.cases({"expected": [{"file": "src/job.py", "line": 2}]})
    (failure,) = answer("fixtures_run", {"cases": "cases.json", "reviewers": ["wide"]})["failures"]
    assert "raise the setting `max-span`" in " ".join(failure["why"])
    commit_all(here.root)
    here.rules({"pattern": "halt"})
    here.cases({"expectNoFindings": True})
    result = answer("fixtures_run", {"cases": "cases.json", "reviewers": ["heuristic"], "against": "main"})
    assert "`--allow-uncompared` on the command line" in result["summary"]
