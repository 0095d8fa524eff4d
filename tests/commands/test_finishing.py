"""No run may lose a baseline or an input."""

import json

import pytest

from riverceval import InputError, limits, run_audit, run_eval, run_planner, run_review
from riverceval.commands.dispatch import perform
from riverceval.options.assembly import options_from

from support import EVAL, SKILL, SPOT, says

GOOD, SILENT, DOWN = ({"tools": {"t": command}} for command in (says(2), says(), "exit 1"))


@pytest.fixture
def baseline(here):
    here.cases({"expected": [SPOT]}, {"expected": [SPOT]})
    run_eval(".", out="base.json", recordings="tapes", **GOOD)
    return here.write("base.json", here.read("base.json") + " ").read_text()


@pytest.mark.parametrize(
    "options",
    [
        {**SILENT, "compare": "base.json", "prune": True},
        {**SILENT, "compare": "base.json", "significant": True, "prune": True},
        {**GOOD, "compare": "base.json", "k": "c0"},
        {**GOOD, "compare": "base.json", "limit": 1},
        {**DOWN, "compare": "base.json", "prune": True},
        {**DOWN, "prune": True},
    ],
    ids=str,
)
def test_a_worse_partial_or_broken_run_keeps_the_baseline_and_its_recordings(here, baseline, options):
    run_eval(".", out="./base.json", recordings="tapes", **options)
    assert here.read("base.json") == baseline
    assert run_eval(".", compare="base.json", recordings="tapes", replay=True, **GOOD).status == "pass"


def test_out_alone_accepts_the_new_results_as_the_warning_says(here, baseline):
    arguments = (*EVAL, "--tool", f"t={says()}", "--out", "base.json")
    assert "--out alone" in here.run(*arguments, "--compare", "base.json", code=1).stderr
    here.run(*arguments)
    here.run(*arguments, "--compare", "base.json")


def test_a_run_of_fewer_reviewers_does_not_cut_the_baseline_down(here):
    run_eval(".", reviewers=["heuristic", "silent"], out="base.json")
    before = here.read("base.json")
    assert run_eval(".", reviewers="silent", compare="base.json", out="base.json").status == "pass"
    assert here.read("base.json") == before


def test_a_regressed_planner_run_keeps_its_baseline(here):
    here.plans({})
    run_planner("plans", out="base.json")
    here.write("skills/no-sleep/SKILL.md", SKILL.replace("src/", "lib/"))
    statuses = [run_planner("plans", min_coverage=0, compare="base.json", out="base.json").status for _ in range(2)]
    assert statuses == ["fail", "fail"]


@pytest.mark.parametrize(
    "call",
    [
        lambda: run_planner("plans", out="base.json"),
        lambda: run_audit("cases.json", out="base.json"),
        lambda: run_review(diff="sleeps.diff", out="base.json"),
        lambda: run_eval(".", format={"html": "base.json"}, **GOOD),
    ],
)
def test_a_result_of_another_kind_never_replaces_a_baseline(here, baseline, call):
    here.plans({})
    with pytest.raises(InputError, match="holds a baseline"):
        call()


def test_a_run_too_large_to_read_back_is_named_and_replaces_no_baseline(here, baseline, monkeypatch):
    monkeypatch.setattr(limits, "RUN_BYTES", len(baseline) + 100)
    for path in "base.json", "new.json":
        finished = perform(options_from("eval", {"cases": ".", "repeat": 9, "out": path, **GOOD}))
        assert "past the limit" in finished.notes[0][1]
    assert (here.read("base.json"), (here.root / "new.json").exists()) == (baseline, True)


@pytest.mark.parametrize(
    "path",
    [
        "waits.diff",
        "saved/c1.json",
        "prompt.md",
        "idle.md",
        "riverceval.toml",
        "lint.sh",
        "idle.sh",
        "checks/a.txt",
        "skills/no-sleep/rules.yaml",
        "skills/no-sleep/references/a.md",
        "link",
        "a recording",
    ],
)
def test_no_file_that_a_run_of_the_suite_reads_is_written(here, path):
    here.cases({}, {"diffFile": "waits.diff"})
    here.saved({"c0": [], "c1": []})
    for name in "prompt.md", "idle.md", "lint.sh", "idle.sh", "checks/a.txt", "skills/no-sleep/references/a.md":
        here.write(name, "echo NO_ISSUES # {{diff}}")
    (here.root / "link").symlink_to("lint.sh")
    here.write("riverceval.toml", '[tools]\nx = "sh idle.sh"\n[reviewers.y]\nreviewer = "openai:m"\nprompt = "idle.md"')
    options = {"reviewers": "saved:saved", "tools": {"t": "sh lint.sh checks"}, "prompt": "prompt.md", "settings": True}
    run_eval(".", recordings="tapes", **options)
    target = next(here.root.glob("tapes/*/c1*")) if path == "a recording" else path
    with pytest.raises(InputError, match="already an input"):
        run_eval(".", recordings="tapes", k="c0", out=target, **options)


@pytest.mark.parametrize(
    "run", [lambda out: run_audit(".", out=out), lambda out: run_review(diff="waits.diff", out=out)]
)
def test_audit_and_review_leave_the_rules_alone(here, run):
    with pytest.raises(InputError, match="already an input"):
        run("skills/no-sleep/rules.yaml")


def test_a_baseline_beside_the_suite_is_not_hidden_by_a_regressed_run(here):
    here.write("suite/cases.json", [{"name": "a", "diffFile": "../sleeps.diff", "expected": [SPOT]}])
    run_eval("suite", out="suite/base.json", **GOOD)
    assert [run_eval("suite", compare="base.json", out="base.json", **SILENT).status for _ in range(2)] == ["fail"] * 2


def test_a_case_is_still_compared_once_another_suite_shares_its_name(here, baseline):
    here.write("second.json", here.read("cases.json"))
    both = run_eval(["cases.json", "second.json"], compare="base.json", **SILENT)
    assert both.to_json()["comparison"]["regressed"] == ["c0 (cases.json)", "c1 (cases.json)"]
    run_eval(["cases.json", "second.json"], out="base.json", **GOOD)
    before = here.read("base.json")
    assert run_eval("second.json", compare="base.json", **SILENT).status == "fail"
    assert run_eval("second.json", compare="base.json", out="base.json", **GOOD).status == "pass"
    assert here.read("base.json") == before


def test_no_compare_accepts_a_regression_where_the_settings_compare(here, baseline):
    here.write("riverceval.toml", 'compare = "base.json"')
    arguments = (*EVAL, "--tool", f"t={says()}", "--out", "base.json")
    assert "--no-compare" in here.run(*arguments, code=1).stderr
    here.run(*arguments, "--no-compare")
    here.run(*arguments)


@pytest.mark.parametrize("path", ["program", "lint.sh", "prompt.md"])
def test_what_the_settings_name_for_another_command_is_not_written(here, path):
    here.write(path, b"\0")
    settings = '[eval]\nprompt = "prompt.md"\n[reviewers.t]\ncommand = "./program lint.sh"\ninputs = ["skills"]'
    here.write("riverceval.toml", settings)
    with pytest.raises(InputError, match="already an input"):
        run_audit(".", settings=True, out=path)


def test_our_own_reports_are_no_input_of_a_command_that_names_their_folder(here):
    formats = {name: f"review/{name}" for name in ("json", "text", "html", "junit", "markdown", "sarif")}
    here.write("review/notes.txt", "mine")
    runs = [run_eval(".", tools={"t": f": review; {says()}"}, recordings="tapes", format=formats) for _ in range(2)]
    assert runs[1].reviewers[0].summary.replayed == 1


@pytest.mark.parametrize(
    ("narrowed", "left_out"),
    [
        ({"k": "c0"}, "2 of its 3 cases"),
        ({"limit": 2}, "1 of its 3 cases"),
        ({"cases": "cases.json"}, "the cases of more.json"),
        ({"reviewers": "silent"}, "its results of heuristic"),
        ({"repeat": 1}, "1 of its 2 repeats"),
        ({"skip_rubrics": True}, "its rubrics"),
    ],
)
def test_a_narrowed_run_never_replaces_a_fuller_baseline(here, narrowed, left_out):
    here.cases({"expected": [SPOT]}, {"expected": [], "rubric": "It is kind."})
    here.write("more.json", [{"name": "more", "diffFile": "waits.diff", "expected": []}])
    judge = """echo '{"rubric": [{"pass": true, "reason": "So."}]}'"""
    whole = {"cases": ["cases.json", "more.json"], "reviewers": ["heuristic", "silent"], "repeat": 2}
    whole |= {"judge_command": judge, "out": "base.json"}
    assert run_eval(**whole).status == "pass"
    before = here.read("base.json")
    assert f"leaves out {left_out};" in perform(options_from("eval", whole | narrowed)).notes[0][1]
    assert here.read("base.json") == before


def test_a_run_that_is_only_different_replaces_the_baseline(here, baseline):
    def saved(**options):
        run_eval(".", out="base.json", **options)
        reviewer = json.loads(here.read("base.json"))["reviewers"][0]
        return reviewer["name"], *(case["name"] for case in reviewer["cases"])

    assert saved(reviewers="silent", k="c") == ("silent", "c0", "c1")
    here.cases({})
    assert saved(**GOOD) == ("t", "c0")
    here.cases({}, {})
    assert (saved(k="c0", **GOOD), saved(k="c1", **GOOD)) == (("t", "c0"), ("t", "c1"))
