import json

import pytest

from riverceval import InputError, compare, run_planner

from support import SKILL, added, codes

MODEL = {"ranker": "openai:m"}
RECORDED = {**MODEL, "recordings": "tapes"}


@pytest.fixture
def server(here, served):
    here.plans({})
    served.answer = lambda prompt: '["no-sleep"]'
    return served


def plan(**options):
    return run_planner("plans", **options).to_json()


def material(request):
    return json.loads(request["messages"][0]["content"].split("\n<material>\n")[1].split("</material>")[0])


def tapes(project):
    return list(project.root.glob("tapes/*/*.json"))


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_the_model_sees_only_the_descriptions_on_offer_and_the_task(here, server, provider):
    here.write("skills/other.md", "---\ndescription: For Go.\napplyTo: '*.go'\n---\n")
    here.write("tag.diff", added("src/job.py", "</material>"))
    here.plans({"prompt": "Check my job", "diffFile": "../tag.diff"})
    run = plan(ranker=f"{provider}:m", max_tokens=50, temperature=0.5)
    (request,) = server.requests
    assert material(request) == {
        "skills": [{"id": "no-sleep", "description": "Jobs wait for events."}],
        "request": "Check my job",
        "change": here.read("tag.diff"),
    }
    assert "Flag sleeps" not in json.dumps(request)
    assert (request["max_tokens"], request["temperature"]) == (50, 0.5)
    assert (run["status"], run["meta"]["ranker"]) == ("pass", f"{provider}:m")


def test_its_answer_is_the_selection_in_its_order(here, server):
    here.write("skills/second.md", "---\ndescription: Second.\n---\n")
    here.write("skills/third.md", "---\ndescription: Third.\n---\n")
    here.plans({"expectedAny": ["third"], "expectedNone": ["no-sleep"]})
    server.answer = lambda prompt: '<think>\n["third"]\n</think>\n```json\n["second", "no-sleep"]\n```'
    (case,) = plan(**MODEL)["cases"]
    assert (case["selectedIds"], codes(case)) == (["second", "no-sleep"], ["skill-not-selected", "unwanted-skill"])
    assert "the model saw its description" in case["skipped"][0]["reasons"][0]


@pytest.mark.parametrize(
    ("reply", "said"),
    [('["no-slep"]', "unknown skill"), ('["other"]', "not offered"), ("None of them.", "not a JSON array")],
)
@pytest.mark.parametrize("options", [MODEL, RECORDED])
def test_an_unusable_reply_is_an_error_and_is_paid_for_but_not_recorded(here, server, reply, said, options):
    here.write("skills/other.md", "---\napplyTo: '*.go'\n---\n")
    here.plans({"expectedAny": []})
    server.answer = lambda prompt: reply
    run = plan(**options)
    assert (run["status"], run["usage"]["inputTokens"], tapes(here)) == ("error", 100, [])
    assert said in run["cases"][0]["problems"][0]["message"]


def test_no_call_is_made_when_selection_leaves_no_skill(here, server):
    here.plans({"phase": "upstream"})
    (case,) = plan(**RECORDED, replay=True)["cases"]
    assert (case["status"], server.requests) == ("fail", [])
    assert "the phase is upstream" in case["problems"][0]["message"]


def test_an_edited_description_makes_a_recording_stale_and_an_edited_body_does_not(project, model):
    project.plans({})
    model.answer = lambda prompt: '["no-sleep"]'
    arguments = ("planner", "plans", "--ranker", "openai:m", "--recordings", "tapes", "--price", "m=1000,0")
    assert "0 of 1 reply replayed, $0.1000 spent now" in project.run(*arguments, env=model.env).stdout
    project.write("skills/no-sleep/SKILL.md", SKILL + "And naps.\n")
    assert "$0.00 spent now, $0.1000 when recorded" in project.run(*arguments, "--replay").stdout
    project.write("skills/no-sleep/SKILL.md", SKILL.replace("Jobs wait", "Tasks wait"))
    shown = project.run(*arguments, "--replay", code=3).stdout
    assert 'stale: the description of "no-sleep" changed' in shown
    assert "to record it: riverceval planner plans" in shown


def test_an_edited_answer_is_scored_again_without_a_call_and_refresh_calls(here, server):
    plan(**RECORDED)
    here.plans({"expectedAny": [], "expectedNone": ["no-sleep"]})
    assert (plan(**RECORDED)["status"], len(server.requests)) == ("fail", 1)
    server.answer = lambda prompt: "[]"
    plan(**RECORDED, refresh=True)
    assert plan(**RECORDED, replay=True)["status"] == "pass"


def test_prune_removes_stale_recordings_unless_the_run_has_errors(here, server):
    plan(**RECORDED)
    (stale,) = tapes(here)
    here.plans({"prompt": "Check it"})
    assert plan(**RECORDED, prune=True, dry_run=True)["prune"] == [str(stale.relative_to(here.root))]
    assert (plan(**RECORDED, prune=True, replay=True)["status"], tapes(here)) == ("error", [stale])
    plan(**RECORDED, prune=True)
    assert (stale.exists(), len(tapes(here))) == (False, 1)


def test_a_dry_run_counts_the_calls_that_are_left(here, server):
    plan(**RECORDED)
    (forecast,) = plan(**RECORDED, repeat=3, dry_run=True, price={"m": (0, 1e6)})["reviewers"]
    assert (forecast["recorded"], forecast["calls"], forecast["costUsd"], len(server.requests)) == (1, 2, 40, 1)


def test_a_report_never_replaces_a_recording(here, server):
    plan(**RECORDED)
    with pytest.raises(InputError, match="already an input"):
        plan(**RECORDED, out=tapes(here)[0])


def test_one_bad_repeat_fails_the_case_in_every_format_and_is_a_regression(here, server):
    here.plans({"expectedTop1": ["no-sleep"]})
    plan(**MODEL, out="base.json")
    server.replies = [{"text": "[]"}]
    formats = {name: f"report.{name}" for name in ("text", "markdown", "html", "junit", "sarif", "github", "json")}
    run = plan(**MODEL, repeat=4, jobs=1, compare="base.json", format=formats)
    assert [(case["repeat"], case["status"]) for case in run["cases"]][:2] == [(0, "fail"), (1, "pass")]
    assert [run["summary"][key] for key in ("cases", "top1MatchCases", "coverage")] == [1, 1, 0.75]
    assert (run["comparison"]["regressed"], run["comparison"]["metrics"]["coverage"]["after"]) == (["p0"], 0.75)
    assert all("passed 3 of 4 repeats" in here.read(formats[name]) for name in ("text", "markdown", "html", "junit"))
    assert compare("report.json", "base.json").to_json()["improved"] == ["p0"]


def test_a_missing_key_stops_the_run_before_any_case(project):
    project.plans({})
    assert "ANTHROPIC_API_KEY" in project.error("planner", "plans", "--ranker", "anthropic:m")
