import pytest

from riverceval.commands.dispatch import perform
from riverceval.options.assembly import options_from

from support import SKILL, codes


def test_every_metric(project):
    project.write("skills/all.md", "---\naliases: [old]\n---\n")
    project.plans(
        {"expectedAny": ["no-sleep", "gone"], "expectedTop1": ["old"]}, {"expectedAny": ["old"]}, {"expectedAny": []}
    )
    summary = project.json("planner", "plans", code=1)["summary"]
    assert summary == pytest.approx(
        {"cases": 3, "errors": 0, "coverage": 2.5 / 3, "top1Match": 1, "top1MatchCases": 1}
        | {"strictTop1": 0.5, "meanReciprocalRank": 0.75, "meanSelected": 2}
    )


def test_the_top1_gate_is_skipped_only_when_it_is_the_default(project):
    project.plans({})
    project.run("planner", "plans")
    assert "no case has expectedTop1" in project.run("planner", "plans", "--min-top1", "0.9", code=1).stdout


@pytest.mark.parametrize("unwanted", ["no-sleep", "no-slep"])
def test_expected_none_fails_on_a_selection_and_on_a_typo(project, unwanted):
    project.plans({"expectedAny": [], "expectedNone": [unwanted]})
    assert codes(project.json("planner", "plans", code=1)["cases"][0]) == ["unwanted-skill"]


def test_a_command_gets_the_question_and_its_order_is_scored(project):
    project.write("skills/second.md", "---\nphase: upstream\n---\n")
    project.write("skills/hidden.md", SKILL.replace("id: no-sleep", "tags: [sample]"))
    project.plans({"expectedTop1": ["second"]})
    _, tool = project.tool("""
question = json.load(sys.stdin)
assert question["changedFiles"] == ["src/job.py"] and "+sleep(5)" in question["diff"] and "expectedAny" not in question
print(json.dumps([skill["id"] for skill in reversed(question["skills"])]))
""")
    command = tool.partition("=")[2].replace("$RIVERCEVAL_PROJECT", ".")
    assert project.json("planner", "plans", "--planner-command", command)["cases"][0]["selectedIds"] == [
        "second",
        "no-sleep",
    ]


@pytest.mark.parametrize("command", ["echo []; exit 1", "true", "echo {}", """echo '["invented"]'""", "sleep 100"])
def test_a_failing_command_is_an_error_even_when_nothing_is_expected(project, command):
    project.plans({"expectedAny": []})
    run = project.json("planner", "plans", "--planner-command", command, "--timeout", "1s", code=3)
    assert (run["cases"][0]["status"], run["summary"]["coverage"]) == ("error", 0)


def test_an_entry_says_why_each_skill_was_left_out_and_that_none_was_selected(project, monkeypatch):
    project.write("skills/docs.md", "---\napplyTo: ['docs/**']\n---\n")
    project.plans({"phase": "upstream", "expectedAny": []})
    monkeypatch.chdir(project.root)
    (entry,) = perform(options_from("planner", {"dataset": "plans"})).report.entries
    assert ("selected", "no skill") in entry.notes
    assert entry.left_out() == [
        ("docs", "no changed file matches applyTo: docs/**"),
        ("no-sleep", "the phase is upstream, and the skill is for: midstream"),
    ]


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ('I would use: ["no-sleep"]', 0),
        ({"type": "result", "result": '```json\n["no-sleep",]\n```'}, 0),
        ('First: []. Then: ["no-sleep"]', 3),
        ("I cannot read items[] here.", 3),
    ],
)
def test_a_ranking_may_be_wrapped_as_a_review_may(project, reply, code):
    project.plans({})
    project.write("reply.txt", reply)
    project.run("planner", "--dataset", "plans", "--planner-command", "cat reply.txt", code=code)
