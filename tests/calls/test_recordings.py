import json
import os
import shutil

import pytest

from riverceval import InputError, run_eval
from riverceval.text import slug

from support import EVAL, SKILL, SPOT, Project, codes, says, summary_of, wait_until

COUNTING = "open('calls', 'a').write('x'); print(json.dumps([{**SPOT, 'file': os.path.abspath(SPOT['file'])}]))"


@pytest.fixture
def arguments(project):
    project.write("skills/other/SKILL.md", SKILL.replace("no-sleep", "other"))
    project.cases({"expected": [SPOT]}, {"expected": [SPOT], "planSkills": ["other"]})
    recording = (*EVAL, *project.tool(COUNTING), "--recordings", "tapes")
    project.run(*recording)
    return recording


def tapes(project):
    return sorted(project.root.glob("tapes/*/*"))


def test_a_replay_holds_in_another_checkout_with_other_line_ends(project, arguments, tmp_path_factory):
    clone = Project(tmp_path_factory.mktemp("clone"))
    shutil.copytree(project.root, clone.root, dirs_exist_ok=True)
    for path in clone.root.rglob("*.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert clone.summary(*arguments, "--replay")["matched"] == 2
    assert clone.read("calls") == "xx"


@pytest.mark.parametrize(
    ("file", "stale", "cause"),
    [
        ("skills/other/SKILL.md", ["c1"], 'the skill "other" changed'),
        ("skills/no-sleep/rules.yaml", ["c0"], 'beside the skill "no-sleep" changed'),
        ("tool.py", ["c0", "c1"], "the file tool.py changed"),
        ("sleeps.diff", ["c0", "c1"], "the diff changed"),
    ],
)
def test_an_edit_makes_exactly_its_cases_stale(project, arguments, file, stale, cause):
    project.write(file, project.read(file) + "# edited\n")
    errors = [each for each in project.results(*arguments, "--replay", code=3) if each["status"] == "error"]
    assert [each["name"] for each in errors] == stale
    (problem,) = errors[0]["problems"]
    assert cause in problem["message"]
    assert problem["hint"].startswith("riverceval eval --cases cases.json")
    assert "--replay" not in problem["hint"]
    assert project.json(*arguments, "--dry-run")["reviewers"][0]["calls"] == len(stale)
    assert project.read("calls") == "xx"


@pytest.mark.parametrize(
    "damage", [lambda text: text[:50], lambda text: text.replace(": 2}", ": 3}"), lambda text: "[]"]
)
def test_a_damaged_recording_is_named_and_never_trusted(project, arguments, damage):
    tape = tapes(project)[0]
    tape.write_text(damage(tape.read_text()))
    result = project.results(*arguments, "--replay", code=3)[0]
    assert codes(result) == ["damaged-recording"]
    assert tape.name in result["problems"][0]["message"]
    assert tape.name in project.run(*arguments).stderr
    project.run(*arguments, "--replay")


def test_a_recording_from_a_later_version_is_not_overwritten(project, arguments):
    tapes(project)[0].write_text(later := json.dumps({"formatVersion": 2}))
    assert codes(project.results(*arguments, code=3)[0]) == ["newer-recording"]
    assert tapes(project)[0].read_text() == later


def test_pruning_takes_only_this_suites_unused_recordings(project, arguments):
    project.write("second.json", project.read("cases.json").replace('"c', '"second'))
    project.run("eval", "--cases", "second.json", *arguments[len(EVAL) :])
    project.cases({"expected": [SPOT]})
    project.error(*arguments, "--prune", "-k", "c0")
    project.run(*arguments, "--prune", "--dry-run")
    assert len(tapes(project)) == 4
    project.run(*arguments, "--prune")
    assert [path.name.split("-")[0] for path in tapes(project)] == ["c0", "second0", "second1"]


def test_neither_failures_nor_credentials_are_stored_and_names_stay_inside(project):
    project.cases({"name": "../../up", "expected": [SPOT]}, {"expected": []})
    tool = '../t=[ $MIUCR_EVAL_CASE_INDEX = 0 ] && echo "src/job.py:2: $VENDOR_KEY" || echo prose'
    project.run(*EVAL, "--tool", tool, "--recordings", "tapes", env={"VENDOR_KEY": "dummy-value-1"}, code=3)
    (tape,) = tapes(project)
    assert "src/job.py:2: [hidden]" in tape.read_text()


def test_two_runs_share_a_folder(project):
    project.cases(*[{"expected": []}] * 20)
    arguments = (*EVAL, "--tool", "t=echo NO_ISSUES", "--recordings", "tapes")
    assert [run.wait(60) for run in [project.start(*arguments), project.start(*arguments)]] == [0, 0]
    assert project.summary(*arguments, "--replay")["passed"] == len(tapes(project)) == 20


def test_the_heuristic_reviewer_replays_to_the_same_findings(project):
    arguments = (*EVAL, "--reviewer", "heuristic", "--recordings", "tapes")
    assert [{**each, "replayed": True} for each in project.results(*arguments)] == project.results(
        *arguments, "--replay"
    )


def test_hiding_credentials_leaves_paths_alone(project):
    project.cases({"expected": [{"file": "auth-service/a.py"}]})
    tool = "t=echo db://me:dummy0pass@host; echo auth-service/a.py:1: x"
    assert (
        project.summary(*EVAL, "--tool", tool, "--recordings", "tapes", env={"PROJECT_KEY": "auth-service"})["f1"] == 1
    )
    assert "dummy0pass" not in tapes(project)[0].read_text()


def test_of_two_runs_at_once_the_first_reply_stays_and_both_score_it(here):
    here.cases({"expected": [SPOT]})
    wait = 'touch "$SLOW"; while [ -e "$SLOW" ]; do sleep 0.02; done'
    slow = f'if [ -n "$SLOW" ]; then {wait}; {says()}; else {says(2)}; fi'
    arguments = (*EVAL, "--tool", f"t={slow}", "--recordings", "tapes", "--min-recall", "1")
    slower = here.start(*arguments, env={**os.environ, "SLOW": ".waiting"})
    wait_until((here.root / ".waiting").exists)
    here.run(*arguments)
    (here.root / ".waiting").unlink()
    assert slower.wait(60) == 0
    here.run(*arguments, "--replay")


def test_a_reviewers_folder_that_cannot_be_written_is_found_before_any_call(here):
    options = {"tools": {"t": f"touch .paid; {says(2)}"}, "recordings": "tapes"}
    here.write(f"tapes/{slug('t')}", "a file")
    with pytest.raises(InputError, match="cannot be written"):
        run_eval(".", **options)
    assert not (here.root / ".paid").exists()


def test_a_recording_that_fails_to_be_written_does_not_cost_the_results(project):
    tool = f"t=mkdir -p tapes; touch tapes/{slug('t')}; {says(2)}"
    done = project.run(*EVAL, "--tool", tool, "--recordings", "tapes", "--out", "run.json", code=2)
    assert ("cannot be written" in done.stderr, "1 finding in" in done.stdout) == (True, True)
    assert json.loads(project.read("run.json"))["reviewers"][0]["summary"]["found"] == 1


def test_a_recording_without_an_owner_replays_until_an_input_differs_and_is_then_pruned(here):
    options = {"tools": {"t": f"ls checks > /dev/null; {says(2)}"}, "recordings": "tapes"}
    run_eval(".", **options)
    (tape,) = tapes(here)
    here.write(tape, {key: value for key, value in json.loads(tape.read_text()).items() if key != "owner"})
    assert run_eval(".", replay=True, **options).status == "pass"
    here.write("checks/a.txt", "a rule")
    (stale,) = run_eval(".", replay=True, prune=True, **options).reviewers[0].cases
    assert "is stale: the folder checks is new" in stale.problems[0].message
    assert tape.exists()
    assert summary_of(run_eval(".", prune=True, **options))["replayed"] == 0
    assert not tape.exists()


def test_users_of_one_suite_with_their_own_script_or_prompt_do_not_prune_each_other(here, served, monkeypatch):
    def run(package, **options):
        monkeypatch.chdir(here.root / package)
        reviewers = {"reviewers": "openai:m", "tools": {"t": "sh lint.sh"}, "prompt": "prompt.md"}
        return run_eval("..", skills="../skills", recordings="../tapes", **reviewers, **options).status

    for package in "pq":
        here.write(f"{package}/lint.sh", f"{says()} # {package}")
        here.write(f"{package}/prompt.md", package + "{{diff}}")
        run(package, prune=True)
    assert run("p", replay=True) == "pass"
