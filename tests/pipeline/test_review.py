from support import EVAL, SPOT, git

REVIEW = ("review", "--repo", "repo")


def test_repeats_that_disagree_are_flaky(project):
    project.cases({"expected": [SPOT]}, {"expected": [SPOT]})
    tool = ("--tool", 't=[ $MIUCR_EVAL_CASE_ID$RIVERCEVAL_REPEAT = c11 ] && echo NO_ISSUES || echo "src/job.py:2: x"')
    (result,) = project.json(*EVAL, *tool, "--repeat", "2")["reviewers"]
    assert [(each["name"], each["repeat"]) for each in result["cases"]] == [("c0", 0), ("c0", 1), ("c1", 0), ("c1", 1)]
    assert (result["summary"]["flaky"], result["summary"]["recall"]) == (["c1"], 0.75)


def test_the_floor_is_the_better_blind_guess(project):
    project.cases({"expected": [SPOT]})
    assert project.json(*EVAL, "--reviewer", "heuristic")["floor"]["name"] == "every-line"
    project.cases({"expected": [{**SPOT, "line": 3}]})
    assert "floor: middle-line" in project.run(*EVAL, "--reviewer", "heuristic").stdout


def test_a_change_can_be_named_in_each_way(project):
    repository = project.repository()
    assert "nothing is staged" in project.error(*REVIEW, "--staged")
    git(repository, "config", "diff.noprefix", "true")
    git(repository, "config", "color.ui", "always")
    git(repository, "checkout", "topic", "--", "src")
    for change in ["--staged"], ["--commit", "topic"], ["--from", "trunk", "--to", "topic"], ["--diff", "-"]:
        output = project.run(*REVIEW, *change, input=project.read("sleeps.diff")).stdout
        assert "\nrepo/src/job.py:2: medium [no-sleep/sleep-call]" in output
    assert "0 findings in 1 changed file" in project.run(*REVIEW, "--commit", "trunk^").stdout
    project.error(*REVIEW, "--staged", "--commit", "topic")


def test_review_selects_from_every_phase_and_gates_on_severity(project):
    change = ("review", "--diff", "sleeps.diff", "--gate")
    project.run(*change, "Warning", code=1)
    project.run(*change, "none")
    assert "no skill applies" in project.run(*change, "medium", "--phase", "upstream").stderr


def test_review_refuses_a_catalogue_that_would_check_nothing(project):
    (project.root / "skills/no-sleep/rules.yaml").unlink()
    assert "no skill has rules" in project.error("review", "--diff", "sleeps.diff")
