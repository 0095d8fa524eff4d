import json

import pytest

from riverceval import redaction, run_eval, run_planner, run_review
from riverceval.commands.dispatch import perform
from riverceval.commands.history import show_run
from riverceval.history import contents
from riverceval.options import Options
from riverceval.options.assembly import options_from
from riverceval.options.groups import OutputOptions
from riverceval.reports.formats import FORMATS, render

from support import SPOT, added, commit_all, says

TOOLS = {"right": says(2), "wrong": says(2, 5), "broken": "exit 7"}
RUNS = {
    "reviewers with errors": ("eval", {"cases": "cases.json", "tools": TOOLS, "repeat": 2, "max_span": 9}),
    "a baseline": ("eval", {"cases": "cases.json", "reviewers": "silent", "compare": "base.json", "k": "c"}),
    "a ref": ("fixtures", {"cases": "cases.json", "against": "HEAD"}),
    "ablation": ("fixtures", {"cases": "cases.json", "ablate": True}),
    "a model": ("fixtures", {"cases": "cases.json", "reviewers": "openai:m", "price": "m=1,2", "recordings": "r"}),
    "a change": ("review", {"diff": "sleeps.diff"}),
    "a planner": ("planner", {"dataset": "plans", "against": "HEAD"}),
}


@pytest.mark.parametrize("name", RUNS)
def test_a_saved_run_gives_the_same_report_in_every_format(here, served, store, name):
    here.cases({"expected": [SPOT]}, {"expected": [SPOT], "heldOut": True}, {"expected": [], "partial": True})
    here.plans({}, {"phase": "upstream"})
    commit_all(here.root)
    perform(options_from("eval", {"cases": "cases.json", "reviewers": "heuristic", "out": "base.json"}))
    here.rules({"pattern": "check"})
    command, keywords = RUNS[name]
    live = perform(options_from(command, {**keywords, "save": True})).report
    again = show_run(store.rows(None)[0], Options(command="history")).report
    for format in FORMATS.keys() - {"miucr"}:  # which has a random id
        assert render(format, again) == render(format, live), format
    if command != "planner":
        assert json.loads(render("miucr", again))["data"] == json.loads(render("miucr", live))["data"]


def test_a_run_comes_back_whole(here, store):
    here.cases({"expected": [SPOT]}, {"expected": [SPOT], "partial": True}, {"expected": [], "rubric": ["It is kind."]})
    judge = """echo '{"matches": [], "rubric": [{"index": 0, "pass": true, "reason": "It is."}]}'"""
    live = run_eval("cases.json", tools={**TOOLS, "ends badly": says(2) + "; exit 1"}, judge_command=judge, save=True)
    (row,) = store.rows(None)
    assert store.document(row.id) == live.to_json()
    assert any(each.rubric for each in live.reviewers[0].cases) and any(
        each.unlabelled for each in live.reviewers[1].cases
    )
    assert contents.unpack(row.id, store.contents(row.id)).run == live


def everything_in(store):
    (row,) = store.rows(None)
    stored = store.contents(row.id)
    return ascii(row) + b"".join([stored.document, stored.attachments, *stored.parts.values()]).decode()


def test_no_credential_is_stored_though_a_reviewer_quotes_it(here, store, monkeypatch):
    secrets = [f"made-up-value-{number}" for number in range(6)] + ["bm90IGEga2V5" * 4]
    monkeypatch.setenv("SOME_TOKEN", secrets[0])
    lines = [
        f"use({secrets[0]})",
        f'password = "{secrets[1]}"',
        f"API_KEY={secrets[2]}",
        f"open('https://me:{secrets[3]}@example.invalid')",
        f"unlock({secrets[4]})",
        "-----BEGIN " + "PRIVATE KEY-----",
        secrets[6],
        "harmless()",
    ]
    here.write("sleeps.diff", added("src/job.py", *lines))
    here.rules({"pattern": r"unlock\((?P<secret>.*)\)", "secret": True})
    here.write("said.json", [{**SPOT, "message": "Remove " + " and ".join(secrets[:5] + secrets[6:])}])
    tools = {"quotes": 'cat "$RIVERCEVAL_PROJECT/said.json"'}
    run = run_review(diff="sleeps.diff", reviewers="heuristic", tools=tools, label=f"token={secrets[5]}")
    stored = everything_in(store) + json.dumps(run.to_json())
    assert [secret for secret in secrets if secret in stored] == []
    assert "harmless()" in stored and "Remove [hidden] and [hidden]" in stored


def test_a_large_diff_keeps_the_files_with_findings(here, store, monkeypatch):
    monkeypatch.setattr(redaction, "DIFF_CHARACTERS", 300)
    here.write("big.diff", added("src/a.py", *["filler()"] * 500) + added("src/job.py", "sleep(5)") + added("z", "z"))
    run_review(diff="big.diff", save=True)
    finished = show_run(store.rows(None)[0], Options(command="history", output=OutputOptions(stdout="html")))
    assert "sleep(5)</code>" in render("html", finished.report) and everything_in(store).count("filler") < 40
    assert "3 changed files" in render("text", finished.report)
    assert finished.notes == [("note", "the history kept only a part of 1 large diff")]


def test_a_large_planner_run_keeps_the_reasons_of_its_failed_cases(here, store, monkeypatch):
    monkeypatch.setattr(contents, "REASONS_FOR_LEAVING_OUT", 1)
    here.plans({"phase": "upstream", "expectedAny": []}, {"phase": "upstream"})
    run_planner("plans", save=True)
    shown = show_run(store.rows(None)[0], Options(command="history"))
    kept = [(plan.status, len(shown.attachments.left_out(plan.name))) for plan in shown.run.cases]
    assert kept == [("pass", 0), ("fail", 1)]


def test_no_credential_is_stored_from_a_baseline_or_from_a_line_that_was_cut(here, store, monkeypatch):
    monkeypatch.setattr(redaction, "DIFF_CHARACTERS", 50)
    secrets = ["made-up-value-1", "made-up-value-2"]
    lines = [*["filler()"] * 20, f"unlock({secrets[0]})", f'password = "{secrets[1]}"']
    here.write("sleeps.diff", added("src/job.py", *lines))
    here.rules({"pattern": r"unlock\((?P<secret>.*)\)", "secret": True})
    saved = here.saved({"c0": [{**SPOT, "message": f"Remove {secrets[0]} and {lines[-1]}"}]})[1]
    run_eval("cases.json", reviewers=["heuristic", saved], out="base.json")
    run_eval("cases.json", reviewers=["heuristic", saved], compare="base.json", save=True)
    assert [secret for secret in secrets if secret in everything_in(store) + here.read("base.json")] == []


def test_a_file_name_that_is_not_unicode_comes_back_as_it_was(here, store):
    here.cases({"expected": [SPOT]})
    finished = perform(options_from("eval", {"cases": "cases.json", "reviewers": "heuristic", "save": True}))
    name = "caf\udce9.diff"
    run = finished.run.replace(meta=finished.run.meta.replace(suite=name))
    attachments = finished.attachments.replace(
        diffs={"c0": finished.attachments.diffs["c0"].replace(origin=name)}, skill_files=[name]
    )
    stored = contents.unpack("id", contents.pack(run, attachments))
    assert stored.run.meta.suite == stored.attachments.diffs["c0"].origin == name
    assert list(map(str, stored.attachments.skill_files)) == [name]
