import pytest

from support import SPOT


def names(run):
    return [reviewer["name"] for reviewer in run["reviewers"]]


@pytest.mark.parametrize(("file", "prefix"), [("riverceval.toml", ""), ("pyproject.toml", "tool.riverceval.")])
def test_a_flag_beats_a_table_which_beats_the_top(project, file, prefix):
    top = f"[{prefix[:-1]}]\n" if prefix else ""
    project.write(file, f"{top}cases = '.\\cases.json'\nrepeat = 2\n[{prefix}eval]\nrepeat = '3'\n".encode("utf-16"))
    assert project.summary("fixtures")["cases"] == 2
    assert project.summary("eval", "--reviewer", "silent")["cases"] == 3
    assert project.summary("eval", "--reviewer", "silent", "--repeat", "4")["cases"] == 4


def test_named_tools_run_under_eval_and_can_be_picked(project):
    project.cases({"expected": [SPOT]})
    project.write("riverceval.toml", 'cases = "cases.json"\n[tools]\na = "echo NO_ISSUES"\nb = "echo []"\n')
    assert names(project.json("eval")) == ["a", "b"]
    assert names(project.json("eval", "--tool", "b", "--reviewer", "heuristic")) == ["b", "heuristic"]
    assert names(project.json("fixtures")) == ["heuristic"]


def test_a_switch_can_be_turned_off_and_report_files_are_still_written(project):
    project.write(
        "riverceval.toml", '[fixtures]\ncases = "."\nreplay = true\nrecordings = "t"\nformat = ["html", "junit=j.xml"]'
    )
    assert "fixtures --json --no-replay" in project.run("fixtures", "--json", code=3).stderr
    assert project.summary("fixtures", "--no-replay")["passed"] == 1
    assert 'errors="0"' in project.read("j.xml")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("min_recall = 1", 'did you mean "min-recall"'),
        ("[fixture]\ncases = 'x'", 'did you mean "fixtures"'),
        ("[planner]\nisolate = true", '[planner]: unknown key "isolate"'),
        ("[eval]\nmin-f1 = 90", "fraction"),
        ("verbose = 3", "true or false"),
        ("prompt = ['a', 'b']", "one value"),
        ("jobs = 1\njobs = 2", 'line 2: invalid TOML: the key "jobs" is repeated'),
        ("a = " + "[" * 5000, "nesting"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_anywhere_in_the_settings_is_an_error(project, text, said):
    project.write("riverceval.toml", text)
    assert said in project.error("fixtures", "--cases", "cases.json")
