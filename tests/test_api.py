import subprocess
import sys

import pytest

import riverceval

from support import CHECK, SPOT, cases_of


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


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: riverceval.run_planner("plans", min_coverage=-1), "min_coverage cannot be"),
        (lambda: riverceval.run_eval(".", reviewers="silent", min_f1=float("nan")), "fraction"),
        (lambda: riverceval.run_eval(".", reviewers="silent", repeat=0), "from 1"),
        (lambda: riverceval.run_eval(".", reviewers="silent", repeat=True), "text or a number"),
        (lambda: riverceval.run_eval(".", reviewers={"a": {"reviewer": "silent", "skils": "x"}}), 'mean "skills"'),
        (lambda: riverceval.run_fixtures(".", replay=True), "`recordings`"),
        (lambda: riverceval.run_review(), "name one change"),
        (lambda: riverceval.compare(7), "neither a run nor"),
    ],
)
def test_keywords_are_checked_as_flags_are(here, call, said):
    with pytest.raises(riverceval.InputError, match=said):
        call()


def test_an_unknown_keyword_is_a_type_error_with_a_suggestion():
    with pytest.raises(TypeError, match='did you mean "min_recall"'):
        riverceval.run_eval(".", minrecall=1)


def test_keywords_take_what_flags_take(here):
    assert (
        riverceval.run_fixtures(here.root / "cases.json", phase=" Midstream", compare="", timeout="1m").status == "pass"
    )
    assert riverceval.run_review(diff="sleeps.diff", gate="Warning").status == "fail"
    assert riverceval.run_review(repo=here.repository(), from_="trunk", to="topic").status == "pass"
    assert riverceval.run_audit("cases.json", min_score=1).status == "pass"


def test_settings_are_read_only_on_request(here):
    here.write("riverceval.toml", "repeat = 3")
    assert [len(cases_of(riverceval.run_fixtures(".", settings=flag))) for flag in (False, True)] == [1, 3]


def test_runs_are_compared_as_they_are_or_from_files(here):
    here.cases({"expected": [SPOT]})
    before = riverceval.run_eval(".", reviewers="heuristic", out="before.json")
    after = riverceval.run_eval(".", reviewers="silent")
    for earlier in before, "before.json":
        result = riverceval.compare(earlier, after)
        assert (result.status, result.to_json()["regressed"]) == ("fail", ["c0"])


def test_a_run_is_no_tuple_and_cannot_be_changed(here):
    run = riverceval.run_fixtures(".")
    with pytest.raises(TypeError):
        run[0]
    with pytest.raises(AttributeError):
        run.gates = ()


def test_the_error_type_is_imported_without_the_rest():
    script = "import sys; from riverceval import InputError; assert 'msgspec' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
