import pytest

from riverceval import InputError, run_review

from support import EVAL, SPOT, Project, cases_of, git, summary_of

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


def test_a_rule_can_be_disabled_but_not_by_a_typo(here):
    here.rules({}, {"id": "stop-call", "pattern": "stop", "severity": "high"})
    options = {"diff": "sleeps.diff", "recordings": "tapes"}
    assert run_review(**options).status == "fail"
    assert [
        summary_of(run_review(disable=names, **options))["found"]
        for names in ("no-sleep/stop-call", "stop-call,sleep-call")
    ] == [1, 0]
    with pytest.raises(InputError, match='did you mean "stop-call"'):
        run_review(disable="stop-cal", **options)


def test_an_empty_change_passes_only_on_request_and_calls_nobody(here):
    options = {"repo": here.repository(), "staged": True, "tools": {"t": "exit 1"}}
    assert run_review(empty_ok=True, format={"html": "page.html", "sarif": "log.sarif"}, **options).status == "pass"
    with pytest.raises(InputError, match="no unified diff"):
        run_review(diff=here.write("prose.txt", "hello"), empty_ok=True)


def test_a_change_that_fails_its_gate_is_listed_as_failed(here):
    run = run_review(diff="sleeps.diff", gate="low", format={"markdown": "r.md", "junit": "r.xml"})
    assert cases_of(run)[0]["status"] == "fail"
    assert "| fail |" in here.read("r.md")
    assert 'failures="1"' in here.read("r.xml")


def test_annotations_start_at_the_repositorys_root_from_any_folder(project):
    git(project.root, "init", "-q")
    project.cases({"mustInclude": ["absent"]})
    below = Project(project.root / "package")
    done = below.run("fixtures", "--cases", "../cases.json", "-o", "github", "-o", "sarif=log.sarif", code=1)
    assert done.stdout.startswith("::error file=cases.json,")
    assert '"uri": "cases.json"' in below.read("log.sarif")
    done = below.run("review", "--diff", "sleeps.diff", "-o", "github", env={"GITHUB_WORKSPACE": str(project.root)})
    assert done.stdout.startswith("::warning file=src/job.py,")
