import os
import signal

import pytest

from riverceval import run_eval

from support import CHECK, EVAL, LABELLED, SPOT, added, cap_memory, cases_of, codes, git, is_running, says, wait_until


def test_case_data_arrives_through_the_environment_only(project):
    project.cases({"expected": []}, {"name": "$(touch oops); 'x'", "phase": "upstream", "expected": []})
    tool = project.tool("""
env = os.environ
assert open(env["RIVERCEVAL_DIFF"]).read() == sys.stdin.read() == open("sleeps.diff").read()
assert os.listdir(os.path.dirname(env["RIVERCEVAL_DIFF"])) == ["change.diff"]
assert "Flag sleeps" in open(env["RIVERCEVAL_SKILLS"]).read()
names = "MIUCR_EVAL_CASE_ID MIUCR_EVAL_CASE_INDEX MIUCR_EVAL_REPO RIVERCEVAL_PHASE RIVERCEVAL_REPEAT".split()
print(json.dumps([{**SPOT, "message": "|".join(env[name] for name in names)}]))
""")
    results = project.results(*EVAL, *tool, "-k", "touch", "--repeat", "2")
    assert [each["findings"][0]["message"] for each in results] == [f"$(touch oops); 'x'|1||upstream|{n}" for n in "01"]
    assert not (project.root / "oops").exists()


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("echo 'src/job.py:2: x'; exit 1", "fail"),
        ("echo NO_ISSUES; exit 1", "error"),
        ("echo 'src/job.py:2: x'; exit 137", "error"),
        ("echo 'src/job.py:2: x'; kill -9 $$", "error"),
        ("no-such-program-here", "error"),
        ("true", "error"),
        ("echo NO_ISSUES; sleep 100 &", "pass"),
    ],
)
def test_how_a_command_ends_decides_whether_it_reviewed(project, command, status):
    project.write("big.diff", added("src/job.py", *["unread"] * 50_000))
    project.cases({"diffFile": "big.diff", "expected": []})
    assert project.results(*EVAL, "--tool", f"t={command}", code=3 * (status == "error"))[0]["status"] == status


def test_empty_output_is_clean_only_on_request(project):
    project.cases({"expectNoFindings": True})
    project.run(*CHECK, "--tool", "t=true", "--allow-empty")
    project.run(*CHECK, "--tool", "t=false", "--allow-empty", code=3)


def test_a_crash_misses_its_case_spares_the_others_and_hides_credentials(project):
    project.cases({"expected": [SPOT], "silentOn": [{**SPOT, "line": 40}]}, {"expected": [SPOT]})
    tool = project.tool("""
if os.environ["MIUCR_EVAL_CASE_INDEX"] == "0":
    sys.exit("denied for " + os.environ["VENDOR_TOKEN"])
print(json.dumps([SPOT]))
""")
    (result,) = project.json(*EVAL, *tool, env={"VENDOR_TOKEN": "dummy-value-1"}, code=3)["reviewers"]
    assert [result["summary"][key] for key in ("errors", "missed", "matched", "falsePositiveRate")] == [1, 1, 1, None]
    assert result["cases"][0]["problems"][0]["message"].endswith("stderr: denied for [hidden]")


@pytest.mark.parametrize("child", ["sleep 100", "timeout 100 sleep 100"])  # the second starts a group of its own
def test_a_timeout_leaves_no_process_and_no_folder(project, child):
    scratch = project.root / "tmp"
    scratch.mkdir()
    tool = ("--tool", f"t={child} & echo $! > pid; wait")
    assert codes(project.results(*CHECK, *tool, "--timeout", "1s", env={"TMPDIR": str(scratch)}, code=3)[0]) == [
        "timeout"
    ]
    wait_until(lambda: not is_running(int(project.read("pid"))))
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("command", ["yes", "yes >&2"])
def test_endless_output_is_cut_off_within_a_gibibyte(project, command):
    assert codes(project.results(*CHECK, "--tool", f"t={command}", code=3, preexec_fn=cap_memory)[0]) == ["limit"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_ends_the_reviewers_and_keeps_what_is_done(project, stop):
    project.cases(*[{"expected": []}] * 3)
    script = 'echo $MIUCR_EVAL_CASE_ID >> calls; [ $MIUCR_EVAL_CASE_ID = "$HANG" ] && echo $$ > pid && exec sleep 100'
    arguments = (*EVAL, "--tool", f"t={script}; echo NO_ISSUES", "--jobs", "1", "--recordings", "tapes")
    process = project.start(
        *arguments, env={**os.environ, "HANG": "c1"}, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_until(lambda: (project.root / "pid").exists() and project.read("pid"))
    process.send_signal(stop)
    assert process.wait(30) == 130
    assert not is_running(int(project.read("pid")))
    project.run(*arguments)
    assert project.read("calls").split() == ["c0", "c1", "c1", "c2"]


def in_one_repository(project):
    case = {"repo": "repo", "from": "HEAD", "to": "topic", "expected": [SPOT]}
    project.write("cases.json", {"cases": [{"id": str(number), **case} for number in range(3)]})
    return project.repository()


def test_two_calls_never_share_a_repository(project):
    in_one_repository(project)
    assert (
        project.summary(*EVAL, "--tool", "t=mkdir ../busy && sleep 0.2 && rmdir ../busy && echo NO_ISSUES")["errors"]
        == 0
    )


def test_isolated_calls_run_at_once_on_the_head_and_leave_the_repository_alone(project):
    repository = in_one_repository(project)
    before = git(repository, "for-each-ref"), git(repository, "worktree", "list")
    tool = project.tool("""
import subprocess
assert "sleep" in open("src/job.py").read()
assert b"+sleep" in subprocess.check_output('git diff "$MIUCR_EVAL_FROM...$MIUCR_EVAL_TO"', shell=True)
subprocess.check_output(["git", "branch", "-D", "trunk"])
home = os.environ["RIVERCEVAL_PROJECT"]
open(f"{home}/arrived{os.environ['MIUCR_EVAL_CASE_ID']}", "w").close()
while sum(name.startswith("arrived") for name in os.listdir(home)) < 3:
    time.sleep(0.02)
print(json.dumps([{"file": os.path.abspath("src/job.py"), "line": 2}]))
""")
    assert project.summary(*EVAL, *tool, "--isolate", "--timeout", "60s")["matched"] == 3
    assert (git(repository, "for-each-ref"), git(repository, "worktree", "list")) == before
    assert not git(repository, "status", "--porcelain")


def test_saved_output_is_found_by_the_cases_name(project):
    project.cases({"name": "v1"}, {"name": "v1.2"}, {"name": "acme/shop"}, {"name": "../sleeps"})
    for name in "v1.txt", "v1.2.txt", "acme/shop.sarif.txt":
        project.write(f"saved/{name}", f"{name}:1: {LABELLED}".encode("utf-16"))
    results = project.results(*CHECK, "--reviewer", "saved:saved", code=3)
    assert [[f["file"] for f in each["findings"]] for each in results] == [
        ["v1.txt"],
        ["v1.2.txt"],
        ["acme/shop.sarif.txt"],
        [],
    ]


@pytest.mark.parametrize(
    "report",
    [
        'reviewing 2/5...Traceback (most recent call last):\n  File "a.py", line 2\nRuntimeError: rate limit',
        "Error: rate limit\n    at main (/app/a.js:3:9)\n\nNode.js v20.1.0",
        "panic: rate limit\n\ngoroutine 1 [running]:",
        "thread 'main' panicked at src/main.rs:2:5:\nrate limit",
        'Exception in thread "main" java.lang.IllegalStateException: rate limit',
    ],
    ids=lambda report: report[:9],
)
def test_a_crash_after_a_finding_is_an_error_and_is_not_recorded(here, report):
    here.write("report.txt", report)
    (case,) = cases_of(run_eval(".", tools={"t": f"{says(2)}; cat report.txt >&2; exit 1"}, recordings="tapes"))
    assert (case["status"], "rate limit" in case["problems"][0]["message"]) == ("error", True)
    assert not list(here.root.glob("tapes/*/*"))


def test_what_a_linter_says_as_it_exits_with_findings_is_kept(here):
    options = {"tools": {"t": f"{says(2)}; echo 'Found 1 error.' >&2; exit 1"}, "recordings": "tapes"}
    for _ in "live", "replayed":
        (case,) = cases_of(run_eval(".", **options))
        assert (case["status"], case["ending"]) == ("pass", "the command exited with 1; stderr: Found 1 error.")


def test_a_script_that_the_repository_lacks_gets_a_hint(here):
    in_one_repository(here)
    here.write("tools/lint.sh", says(2))
    problem = cases_of(run_eval(".", tools={"t": "sh ./tools/lint.sh"}))[0]["problems"][0]
    assert problem["hint"].endswith('write "$RIVERCEVAL_PROJECT/tools/lint.sh"')


def test_the_cause_that_an_agent_printed_outlives_an_odd_exit_code_and_a_long_stack(project):
    result = {"type": "result", "status": "error", "error": {"message": "THE-CAUSE"}}
    stack = "Error: THE-HEADLINE" + "\n    at step (file:///agent.js:1:1)" * 50
    tool = project.tool(f"print(json.dumps({result}))\nprint({stack!r}, file=sys.stderr)\nsys.exit(145)")
    (problem,) = project.results("fixtures", "--cases", "cases.json", *tool, code=3)[0]["problems"]
    assert "THE-CAUSE" in problem["message"]
    assert "THE-HEADLINE" in problem["message"]
