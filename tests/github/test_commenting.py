import os
import subprocess
import sys

import pytest
import yaml
from github_server import ACTIONS, PULL, TOKEN

from riverceval import InputError, compare, run_eval, run_fixtures, run_planner

from support import CHECK, ROOT, SPOT, commit_all, git

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture
def event(here, monkeypatch):
    path = here.write("event.json", {"pull_request": {"number": 12}, "repository": {"full_name": "octo/app"}})
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(path))
    return path


def test_the_comment_follows_the_latest_run(hub, here):
    run_fixtures("cases.json", comment=PULL)
    assert "PASS" in hub.summary
    here.cases({"mustInclude": ["@someone " + TOKEN]})
    run_fixtures("./cases.json", comment=PULL)
    assert "FAIL" in hub.summary and " @someone" not in hub.summary and TOKEN not in hub.summary


def test_each_suite_command_label_and_part_keeps_its_own(hub, here):
    here.cases({"expected": [SPOT]})
    here.write("other.json", here.read("cases.json"))
    here.plans({})
    for _ in range(2):
        run_fixtures("cases.json", comment=PULL)
        run_fixtures("other.json", comment=PULL)
        run_fixtures("cases.json", comment=PULL, k="c0")
        run_fixtures("cases.json", comment=PULL, label="rules", save=False)
        run_eval("cases.json", comment=PULL, reviewers=["heuristic"])
        run_planner("plans", comment=PULL)
        assert len(hub.comments) == 6


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("login", [ACTIONS, "our-app[bot]"])
def test_two_runs_at_once_leave_one_comment(hub, login, seed):
    hub.login = login
    hub.interleave(seed, *[lambda: run_fixtures("cases.json", comment=PULL)] * 2)
    assert len(hub.comments) == 1


def test_compare_takes_the_pull_request_from_the_event(hub, here, event):
    run_fixtures("cases.json", out="run.json")
    here.run("compare", "--comment", "run.json", "run.json")
    compare("run.json", run_fixtures("cases.json"), comment=True)  # another run of that suite
    assert "riverceval compare" in hub.summary


def test_a_push_or_a_dry_run_posts_nothing_and_needs_no_token(hub, here, event, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    run_fixtures("cases.json", comment=True, dry_run=True)
    with pytest.raises(InputError, match="GITHUB_TOKEN"):
        run_fixtures("cases.json", comment=True, tools={"t": "touch called"})
    event.write_text('{"ref": "refs/heads/main"}')
    assert run_fixtures("cases.json", comment=True).status == "pass"
    assert hub.requests == [] and not (here.root / "called").exists()


def test_outside_actions_the_flag_warns_and_the_setting_is_quiet(hub, here):
    assert "--comment OWNER/NAME#N" in run_fixtures("cases.json", comment=True).to_json()["warnings"][-1]
    here.write("riverceval.toml", "comment = true")
    assert "comment" not in str(run_fixtures("cases.json", settings=True).to_json()["warnings"])


def test_a_damaged_event_is_an_error(hub, event):
    event.write_text("[")
    with pytest.raises(InputError, match="GITHUB_EVENT_PATH"):
        run_fixtures("cases.json", comment=True)


def test_a_missing_permission_keeps_the_exit_code_and_another_failure_does_not(hub, here):
    hub.may_write = False
    assert run_fixtures("cases.json", comment=PULL).status == "pass"
    done = here.run(*CHECK, "--comment", "octo/typo#12", "--out", "run.json", code=2)
    assert "PASS" in done.stdout and "cannot be posted on octo/typo#12" in done.stderr and here.read("run.json")


def test_the_action_comments_and_hands_out_its_token_only_for_that(hub, here, event, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    here.cases({"expectNoFindings": True})
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    script = "\n".join(line for line in script.split("\n") if "pip install" not in line)
    (here.root / "temp").mkdir()
    (here.root / "temp/riverceval").symlink_to(sys.prefix)
    arguments = "fixtures --cases cases.json --tool 't=env >seen; echo NO_ISSUES'"
    env = {
        **os.environ,
        "RUNNER_TEMP": str(here.root / "temp"),
        "RIVERCEVAL_PYTHON": sys.executable,
        "RIVERCEVAL_ARGS": arguments,
        "RIVERCEVAL_TOKEN": TOKEN,
    }
    subprocess.run(["bash", "-ec", script], env={**env, "RIVERCEVAL_COMMENT": "false"}, check=True)
    assert TOKEN not in here.read("seen") and hub.requests == []
    subprocess.run(["bash", "-ec", script], env={**env, "RIVERCEVAL_COMMENT": "true"}, check=True)
    assert "PASS" in hub.summary


def test_a_job_of_an_older_push_leaves_the_newer_report(hub, here, event):
    older = {"pull_request": {"number": 12, "head": {"sha": hub.head}}, "repository": {"full_name": "Octo/App"}}
    hub.push(hub.diff)
    run_fixtures("cases.json", comment=PULL)
    here.write("event.json", older)
    writes = list(hub.writes)
    assert "its head moved" in run_fixtures("cases.json", comment=PULL).to_json()["warnings"][-1]
    assert hub.writes == writes


def test_a_push_during_the_run_is_noticed_without_an_event(hub):
    hub.on("GET /user", lambda serve: hub.push(hub.diff) or serve())
    assert run_fixtures("cases.json", comment=PULL).status == "pass"
    assert hub.writes == []


def test_a_job_that_pushed_what_it_tests_comments(hub, here, event):
    pull = {"number": 12, "head": {"sha": hub.head}}
    here.write("event.json", {"pull_request": pull, "repository": {"full_name": "octo/app"}})
    commit_all(here.root)
    hub.head = git(here.root, "rev-parse", "HEAD").decode().strip()
    run_fixtures("cases.json", comment=True)
    assert "PASS" in hub.summary
