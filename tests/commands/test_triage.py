import json
import os
import pty
import shutil
import subprocess

import pytest

from support import COMMAND, EVAL, FIXTURES, HOME, SPOT, added, codes

KNOWN = {**SPOT, "message": "It sleeps."}
REAL = {"file": "src/job.py", "line": 4, "message": "The worker stops before its queue is drained."}
NOISE = {"file": "src/job.py", "line": 9, "message": "Rename this variable."}
OLD_LINT = NOISE | {"file": "src/other.py"}
COUNTS = ("expected", "matched", "falsePositives", "unlabelled", "precision")


def says(project, *findings, name="tool"):
    return project.tool(f"print(json.dumps({list(findings)}))", name)


def waiting(project, *args):
    return {each["message"]: each["id"] for each in project.json("triage", "run.json", *args)["open"]}


def counts(project, *args, **options):
    summary = project.summary(*args, **options)
    return [summary[key] for key in COUNTS]


@pytest.fixture
def args(project):
    project.cases({"expected": [SPOT], "partial": True})
    args = (*EVAL, *says(project, KNOWN, REAL, NOISE), "--recordings", "tapes")
    project.run(*args, "--out", "run.json")
    return args


def test_an_unknown_finding_in_a_partial_case_is_neither_right_nor_wrong(project, args):
    (reviewer,) = json.loads(project.read("run.json"))["reviewers"]
    summary = reviewer["summary"]
    assert [summary[key] for key in (*COUNTS, "f1", "passed", "findingsPerCase")] == [1, 1, 0, 2, None, None, 1, 3]
    assert summary["precisionRange"] == {"low": 1 / 3, "high": 1}
    output = project.run(*args, "--min-precision", "0.1", "-o", "html=r.html", "-o", "miucr=m.json", code=1).stdout
    assert all(text in output for text in ("33.3% to 100%", "findings/case", "because of 2 unlabelled findings"))


def test_a_comparison_goes_by_recall_while_a_finding_is_unlabelled(project):
    project.cases({"expected": [SPOT], "partial": True}, {"expected": [SPOT]})
    run = project.json(*EVAL, *says(project, KNOWN, name="a"), *says(project, KNOWN, NOISE, name="b"))
    (pair,) = run["between"]
    assert (pair["judgedOn"], pair["metrics"]["precision"]["after"]) == ("recall", None)
    assert "precision" not in run["reviewers"][1]["summary"]["intervals"]


def test_labels_grow_the_key_with_no_new_call_and_leave_the_suite_alone(project, args):
    before, ids = project.read("cases.json"), waiting(project)
    listing = project.run("triage", "run.json").stdout
    assert (ids[REAL["message"]] in listing, "+stop()" in listing, "tool" in listing) == (True, True, False)
    project.run("triage", "run.json", "--accept", ids[REAL["message"]], "--reject", ids[NOISE["message"]])
    assert counts(project, *args, "--replay") == [2, 2, 1, 0, 2 / 3]
    assert (project.read("cases.json"), waiting(project)) == (before, {})
    project.run("triage", "run.json", "--reject", ids[REAL["message"]])
    assert counts(project, *args, "--replay") == [1, 1, 2, 0, 1 / 3]


@pytest.mark.parametrize(
    ("judge", "later", "is_wrong"),
    [
        ("place", {"message": "Something else."}, False),
        ("place", {"line": 11}, True),
        ("place", {"line": 30}, False),
        ("words", {"message": "Please rename the variable."}, True),
        ("words", {"message": "This variable leaks the token."}, False),
        ("words", {"message": "Something else."}, False),
    ],
)
def test_a_later_finding_that_fits_a_rejected_one_is_wrong(project, args, judge, later, is_wrong):
    project.run("triage", "run.json", "--reject", waiting(project)[NOISE["message"]])
    (result,) = project.results(*EVAL, *says(project, KNOWN, NOISE | later), "--judge", judge)
    assert codes(result) == ["rejected"] * is_wrong


def test_reviewers_that_say_the_same_are_asked_about_once(project):
    project.cases({"expected": [], "partial": True})
    reworded = {**REAL, "line": 5, "message": "The queue is not drained when the worker stops."}
    args = (*EVAL, *says(project, REAL, name="a"), *says(project, reworded, name="b"))
    project.run(*args, "--repeat", "2", "--out", "run.json")
    (question,) = project.json("triage", "run.json")["open"]
    assert "both" in project.error("triage", "run.json", "--accept", question["id"], "--reject", *question["alike"])
    project.run("triage", "run.json", "--accept", *question["alike"])
    assert [each["summary"]["f1"] for each in project.json(*args)["reviewers"]] == [1, 1]


def test_a_terminal_is_asked_and_each_answer_is_saved_at_once(project, args):
    ours, theirs = pty.openpty()
    with subprocess.Popen([*COMMAND, "triage", "run.json"], cwd=project.root, stdin=theirs, stdout=theirs) as process:
        os.write(ours, b"what\ny\n")
        shown = b""
        while b"2 of 2" not in shown:
            shown += os.read(ours, 4096)
        process.kill()
    os.close(ours)
    os.close(theirs)
    assert list(waiting(project)) == [NOISE["message"]]


def test_findings_in_untouched_files_are_counted_apart_and_not_asked_about(project):
    project.cases({"expected": [SPOT], "partial": True}, {"expected": [SPOT]})
    output = project.run(*EVAL, *says(project, KNOWN, OLD_LINT), "--out", "run.json").stdout
    partial, whole = json.loads(project.read("run.json"))["reviewers"][0]["cases"]
    assert (partial["outsideChange"], codes(whole), waiting(project)) == ([1], ["off-diff"], {})
    assert "F1 80.0% (2 of 2 found, 1 false positive), 1 finding outside the change" in output


@pytest.mark.parametrize("partial", [True, False])
def test_a_rejected_match_earns_no_credit_and_costs_a_right_finding_none(project, partial):
    project.cases({"expected": [SPOT], "partial": partial})
    nit, right = (SPOT | {"message": text} for text in ("Name the sleep time.", "The sleep time blocks the worker."))
    project.run(*EVAL, *says(project, nit), "--out", "run.json")
    project.run("triage", "run.json", "--reject", waiting(project, "--matches")[nit["message"]])
    assert waiting(project, "--matches") == {}
    run = project.json(
        *EVAL, *says(project, nit | {"message": "Please name the sleep time"}), *says(project, right, name="b")
    )
    assert [codes(each["cases"][0]) for each in run["reviewers"]] == [["not-found", "rejected"], []]


def test_a_confirmed_match_adds_no_defect(project, args):
    project.run("triage", "run.json", "--accept", waiting(project, "--matches")[KNOWN["message"]])
    assert (counts(project, *args), waiting(project, "--matches")) == ([1, 1, 0, 2, None], {})


def test_a_sample_takes_turns_grows_and_gives_an_interval(project):
    project.cases({"expected": [SPOT], "partial": True})
    tools = {
        name: [REAL | {"line": 10 * n + at, "message": f"{name} {n}"} for n in range(1, 21)]
        for at, name in ((0, "lock"), (5, "leak"))
    }
    args = (*EVAL, *(word for name, own in tools.items() for word in says(project, *own, name=name)))
    project.run(*args, "--out", "run.json")
    first, more = (list(waiting(project, "--sample", size).items()) for size in ("3", "8"))
    assert (len(more), more[:6]) == (16, first)
    assert all({more[at][0][:4], more[at + 1][0][:4]} == {"lock", "leak"} for at in range(0, 16, 2))
    project.run("triage", "run.json", *(f"--{'accept' if 'lock' in said else 'reject'}={id}" for said, id in more))
    output = project.run(*args, "--min-precision", "0.8", "--out", "after.json", code=1).stdout
    assert all(text in output for text in ("~100% (75-100)", "~0% (0-25)", "8 of 20", "may be below --min-precision"))
    summary = json.loads(project.read("after.json"))["reviewers"][0]["summary"]
    assert (summary["precision"], summary["precisionEstimate"]["value"]) == (None, 1)
    assert json.loads(project.run("triage", "after.json", "--sample", "8", "--json").stdout)["open"] == []


def test_what_a_sample_accepts_leaves_recall_alone(project):
    project.cases({"expected": [SPOT], "partial": True}, {"expected": [], "partial": True})
    trifles = [REAL | {"line": 10 * n, "message": f"trifle {n}"} for n in range(1, 10)]
    trifles.append({**KNOWN, "line": 4})  # once accepted, it fits the right finding too
    args = (*EVAL, *says(project, *trifles, name="chatty"), *says(project, KNOWN, name="right"))
    project.run(*args, "--out", "run.json")
    sample = project.json("triage", "run.json", "--sample", "30")["open"]
    project.run("triage", "run.json", *(f"--accept={each['id']}" for each in sample))
    run = project.json(*args)
    chatty, right = (each["summary"] for each in run["reviewers"])
    assert (right["recall"], chatty["recall"], chatty["precision"]) == (1, 0, 1)


def test_rejections_of_a_case_that_went_need_no_warning(project, args):
    project.run("triage", "run.json", "--reject", waiting(project)[NOISE["message"]])
    project.cases({"name": "another", "expected": [SPOT], "partial": True})
    assert not project.json(*args).get("warnings")


def test_two_triages_at_once_lose_nothing(project, args):
    for process in [project.start("triage", "run.json", "--reject", id) for id in waiting(project).values()]:
        assert process.wait() == 0
    assert waiting(project) == {}


def test_a_label_whose_case_changed_or_went_is_not_used(project, args):
    project.run("triage", "run.json", "--accept", waiting(project)[REAL["message"]])
    project.write("sleeps.diff", added("src/job.py", "start()", "sleep(6)"))
    run = project.json(*args)
    assert (run["reviewers"][0]["summary"]["expected"], "another change" in run["warnings"][0]) == (1, True)
    assert "changed or went" in project.run("triage", "run.json").stderr
    project.cases({"name": "renamed", "expected": [SPOT]})
    assert '"c0" is gone' in project.run(*args).stderr


def test_held_out_cases_are_asked_about_only_on_request(project):
    project.cases({"expected": [SPOT], "partial": True, "heldOut": True})
    project.run(*EVAL, *says(project, REAL), "--out", "run.json")
    assert (len(waiting(project)), len(waiting(project, "--show-held-out"))) == (0, 1)


@pytest.mark.parametrize(
    ("files", "suite", "labels"),
    [
        (
            {"c/one/input.diff": added("src/job.py", "a"), "c/one/expected.json": {"expected_findings": []}},
            "c",
            "c/labels.json",
        ),
        ({"g/a.json": [{"url": "u", "comments": [{"comment": "Unrelated."}]}]}, "g", "g/labels.json"),
        ({"m.json": {"cases": [{"id": "one", "repo": "repo", "commit": "topic"}]}}, "m.json", "m.labels.json"),
        ({"y.yaml": "- {name: a, files: {src/job.py: b}, expectNoFindings: true}"}, "y.yaml", "y.labels.json"),
        ({}, "no-sleep", f"{HOME}/cases.labels.json"),
    ],
)
def test_labels_work_for_every_format(library, files, suite, labels):
    library.repository()
    for name, content in files.items():
        library.write(name, content)
    reviewer = library.saved({"u": [REAL]}) if suite == "g" else says(library, REAL)
    args = ("eval", "--cases", suite, "--limit", "1", *reviewer)
    library.run(*args, "--out", "run.json")
    library.run("triage", "run.json", "--accept", waiting(library)[REAL["message"]])
    assert (library.root / labels).exists()
    assert library.summary(*args)["matched"] == 1


def test_bad_input_changes_nothing(project, args):
    good = waiting(project)[REAL["message"]]
    assert '"abc"' in project.error("triage", "run.json", "--accept", good, "--reject", "abc")
    assert not (project.root / "cases.labels.json").exists()
    project.run("triage", "run.json", "--accept", good)
    assert "already an input" in project.error(*args, "--out", "cases.labels.json")
    for broken in (
        "<<<<<<< ours",
        '{"formatVersion": 2}',
        project.read("cases.labels.json").replace("accept", "acept"),
    ):
        project.write("cases.labels.json", broken)
        assert "cases.labels.json" in project.error("triage", "run.json", "--reject", good)
        assert "cases.labels.json" in project.error(*args)
        assert project.read("cases.labels.json") == broken


def test_stored_labels_of_version_1_open_whole(project):
    shutil.copytree(FIXTURES / "labels/version-1", project.root, dirs_exist_ok=True)
    run = project.json(*EVAL, *says(project, KNOWN, REAL, OLD_LINT))
    assert [run["reviewers"][0]["summary"][key] for key in COUNTS] == [2, 2, 1, 0, 2 / 3]
    assert run["warnings"] == []
