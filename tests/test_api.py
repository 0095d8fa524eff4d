import pytest

import riverceval

from support import CHECK


def test_the_functions_give_what_the_commands_do(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)
    project.plans({})
    ours, theirs = riverceval.run_planner("plans").to_json(), project.json("planner", "plans")
    assert ours == {**theirs, "meta": {**theirs["meta"], "startedAt": ours["meta"]["startedAt"]}}
    project.run(*CHECK, "--out", "base.json")
    project.rules({"pattern": "never"})
    run = riverceval.run_fixtures("cases.json", compare="base.json")
    assert (run.status, run.to_json()["comparison"]["regressed"]) == ("fail", ["c0"])
    assert riverceval.run_eval("cases.json", tools={"down": "exit 1"}).status == "error"
    assert capsys.readouterr() == ("", "")


def test_a_misspelt_argument_is_an_input_error():
    with pytest.raises(riverceval.InputError, match='did you mean "upstream"'):
        riverceval.run_fixtures(phase="upstrem")
