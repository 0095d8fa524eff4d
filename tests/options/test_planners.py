import pytest

from riverceval import InputError
from riverceval.options.assembly import options_from

COMMAND = ("--planner-command", """echo '["no-sleep"]'""")


@pytest.mark.parametrize("planner", [(), ("--ranker", "content"), COMMAND])
def test_settings_for_a_model_leave_other_planners_alone(project, planner):
    project.plans({})
    project.write("riverceval.toml", 'repeat = 3\nrecordings = "tapes"\nreplay = true\nprune = true\n')
    run = project.json("planner", "plans", "-k", "p0", *planner)
    assert (len(run["cases"]), "usage" in run, (project.root / "tapes").exists()) == (1, False, False)


@pytest.mark.parametrize(
    "option", [{"repeat": 2}, {"recordings": "t"}, {"dry_run": True}, {"temperature": 0}, {"price": "m=1,2"}]
)
@pytest.mark.parametrize("planner", [{}, {"planner_command": "true"}])
def test_an_option_for_a_model_is_refused_for_other_planners(option, planner):
    with pytest.raises(InputError, match="is for a model"):
        options_from("planner", {**option, **planner})


@pytest.mark.parametrize(
    ("command", "options", "said"),
    [
        ("planner", {"ranker": "openai:"}, "openai:MODEL"),
        ("planner", {"ranker": "openai:m", "planner_command": "true"}, "two planners"),
        ("planner", {"ranker": "openai:m", "price": "n=1,2"}, "not in this run"),
        ("planner", {"ranker": "openai:m", "replay": True}, "needs --recordings"),
        ("audit", {"ranker": "openai:m"}, "audit calls no model"),
    ],
)
def test_a_model_ranker_that_cannot_run_as_asked_is_refused(command, options, said):
    with pytest.raises(InputError, match=said):
        options_from(command, options)


def test_a_planner_that_is_named_wins_over_the_one_in_the_settings(here):
    here.write("riverceval.toml", '[planner]\nranker = "openai:m"\nrepeat = 2\n')
    options = options_from("planner", {"settings": True, "planner_command": "true"})
    assert (options.planner.ranker_is_a_model, options.calls.repeat) == (False, 1)
    assert options_from("audit", {"settings": True, "ranker": "tags"}).audited[1].planner.ranker == "tags"
    here.write("riverceval.toml", '[planner]\nplanner-command = "true"\n')
    assert not options_from("planner", {"settings": True, "ranker": "openai:m"}).planner.command
