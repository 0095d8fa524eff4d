"""Measures time and peak memory on generated input, and prints the manual's table. It takes under 3 minutes.

Run it with the project's Python, after scripts/test. Words after its name pick the rows that have them.
"""

import hmac
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests/fixtures"
RUNS = 3
RIVERCEVAL = ("-m", "riverceval")
SECRET = "for the benchmark"

sys.path.append(str(ROOT / "tests"))  # for the stand-ins for a model and for GitHub


class Job(NamedTuple):
    """The process to measure."""

    arguments: Sequence[str]
    variables: Mapping[str, str] = {}
    door: Sequence[str] = RIVERCEVAL
    """What Python gets before the arguments."""
    client: Callable[[subprocess.Popen[str]], None] | None = None
    """For a server: sends it the requests, and then ends it."""


def new_file(path: str, lines: list[str]) -> str:
    header = f"diff --git a/{path} b/{path}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{len(lines)} @@\n"
    return header + "".join(f"+{line}\n" for line in lines)


def write_cases(folder: Path, cases: list[dict[str, object]]) -> None:
    (folder / "cases.json").write_text(json.dumps(cases), "utf-8")


def own_suite_repeated(suite: str, count: int, folder: Path) -> None:
    """Each copy gets a diff file and a path of its own, so that no cache can stand in for the work."""
    originals = json.loads((FIXTURES / suite / "cases.json").read_bytes())
    diffs = [(FIXTURES / suite / case["diffFile"]).read_text("utf-8") for case in originals]
    cases = []
    for number in range(count):
        index = number % len(originals)
        (folder / f"{number}.diff").write_text(diffs[index] + new_file(f"notes/{number}.txt", ["text"]), "utf-8")
        case = {key: value for key, value in originals[index].items() if key != "expectedNone"}  # the extra file is new
        cases.append({**case, "name": f"case {number}", "diffFile": f"{number}.diff"})
    write_cases(folder, cases)


def fixtures(count: int, folder: Path) -> Job:
    own_suite_repeated("review-eval", count, folder)
    return Job(["fixtures", "--cases", "."])


def planner(count: int, folder: Path) -> Job:
    own_suite_repeated("planner-dataset", count, folder)
    return Job(["planner", ".", "--min-top1", "0"])


def model_calls(count: int, folder: Path) -> Job:
    own_suite_repeated("review-eval", count, folder)
    model = import_module("support").ModelServer()
    return Job(["eval", "--cases", ".", "--reviewer", "openai:instant"], model.env)


def replayed_calls(count: int, folder: Path) -> Job:
    calls = model_calls(count, folder)
    arguments = [*calls.arguments, "--recordings", "recordings"]
    measure(Job(arguments, calls.variables), folder)
    return Job([*arguments, "--replay"])


def big_diff(megabytes: int, folder: Path) -> Job:
    lines = (ROOT / "riverceval/diffs/parser.py").read_text("utf-8").splitlines()
    files = megabytes * 10**6 // len(new_file("src/module0.py", lines))
    with (folder / "big.diff").open("w", encoding="utf-8") as diff:
        diff.writelines(new_file(f"src/module{number}.py", lines) for number in range(files))
    return Job(["review", "--diff", "big.diff"])


def many_reviewers(count: int, folder: Path) -> Job:
    """Ten reviewers' saved output. Each case has three defects, and each review has two to six findings."""
    chance = random.Random(0)
    cases: list[dict[str, object]] = []
    for reviewer in range(10):
        (folder / f"reviewer-{reviewer}").mkdir()
    for number in range(count):
        path = f"src/module{number}.py"
        (folder / f"{number}.diff").write_text(new_file(path, [f"value_{line} = read({line})" for line in range(40)]))
        defects = chance.sample(range(1, 41), 3)
        expected = [{"file": path, "line": line, "category": chance.choice(["bug", "security"])} for line in defects]
        cases.append({"name": f"case-{number}", "diffFile": f"{number}.diff", "expected": expected})
        for reviewer in range(10):
            lines = chance.sample(defects, chance.randint(1, 3)) + chance.sample(range(1, 41), chance.randint(1, 3))
            message = "The result of read() is used before it is checked, so a failed read of {} goes unnoticed."
            findings = [
                {"file": path, "line": line, "severity": "medium", "message": message.format(chance.random())}
                for line in lines
            ]
            (folder / f"reviewer-{reviewer}/case-{number}.json").write_text(json.dumps({"findings": findings}))
    write_cases(folder, cases)
    return Job(["eval", "--cases", ".", *(f"--reviewer=saved:reviewer-{reviewer}" for reviewer in range(10))])


def make_repository(folder: Path) -> None:
    """`repo` gets 300 faulty commits, each followed by its fix."""
    commands: list[str] = []
    for number in range(300):
        lines = "".join(f"value_{line} = read({number}, {line})\n" for line in range(100))
        for message, text in ("Read the values", lines), ("fix: one was misread", lines.replace("50)", "-50)")):
            commands.append(
                f"commit refs/heads/main\ncommitter A <a@example.invalid> {10**9 + len(commands)} +0000\n"
                f"data {len(message)}\n{message}\nM 644 inline {number}.py\ndata {len(text)}\n{text}\n"
            )
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", "repo"], cwd=folder, check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder / "repo", input="".join(commands).encode(), check=True)


def instant_agent(count: int, folder: Path) -> Job:
    """A script stands in for Claude Code, so that the time is riverceval's own."""
    load = {"type": "tool_use", "id": "1", "name": "Skill", "input": {"skill": "correctness"}}
    events = [
        {"type": "assistant", "message": {"id": "1", "content": [load]}},
        {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "1"}]}},
        {"type": "result", "result": "NO_ISSUES"},
    ]
    (folder / "bin").mkdir()
    (folder / "bin/claude").write_text("#!/bin/sh\n" + "".join(f"echo '{json.dumps(each)}'\n" for each in events))
    (folder / "bin/claude").chmod(0o755)
    make_repository(folder)
    case = {"repo": "repo", "planSkills": ["correctness"], "expected": []}
    write_cases(folder, [{**case, "name": str(number), "commit": f"HEAD~{number}"} for number in range(count)])
    variables = {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    return Job(["eval", "--cases", ".", "--reviewer", "claude-code"], variables)


def audit(folder: Path) -> Job:
    return Job(["audit", "--cases", str(FIXTURES / "review-eval"), "--dataset", str(FIXTURES / "planner-dataset")])


def mine(folder: Path) -> Job:
    make_repository(folder)
    vetter = f"echo '{json.dumps({'fair': True, 'summary': 'The wrong value is read.', 'reason': 'It shows.'})}'"
    return Job(["mine", "--repo", "repo", "--out", "output/mined.json", "--vet-command", vetter])


def triage(count: int, folder: Path) -> Job:
    measure(Job([*many_reviewers(count, folder).arguments, "--out", "run.json"]), folder)
    return Job(["triage", "run.json", "--sample", "30", "--json"])


def improve(count: int, folder: Path) -> Job:
    """The reviewer finds the defect once the skill names it, so the first edit is kept, and then proven."""
    skill = folder / "skills/reads"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: reads\ndescription: Finds bugs.\n---\nFlag bugs.\n")
    cases: list[dict[str, object]] = [
        {"name": str(number), "files": {"a.py": f"read({number})"}, "expected": [{"at": "read("}]}
        for number in range(count)
    ]
    write_cases(skill, [{**case, "heldOut": number % 2 == 0} for number, case in enumerate(cases)])
    model = import_module("support").ModelServer()
    review = json.dumps([{"file": "a.py", "line": 1, "message": "The result of read() is not checked."}])
    model.answer = lambda prompt: review if "unchecked results" in prompt else "NO_ISSUES"
    edit = json.dumps({"edits": [{"file": "SKILL.md", "old": "Flag bugs.", "new": "Flag unchecked results."}]})
    who = ["--reviewer", "openai:instant", "--editor-command", f"echo '{edit}'"]
    return Job(["improve", "reads", *who, "--no-format-check"], model.env)


def trend(count: int, folder: Path) -> Job:
    """One real run of 20 cases and 10 reviewers, and copies of it an hour apart."""
    from riverceval.history.rows import timestamp
    from riverceval.history.store import Store

    measure(many_reviewers(20, folder), folder)
    store = Store(folder / "state/riverceval/history.sqlite")
    (row,) = store.rows(None)
    contents = store.contents(row.id)
    for number in range(1, count):
        store.add(row.replace(id=f"{number:08x}", started_at=timestamp(time.time() - 3600 * number)), contents)
    return Job(["history", "-o", "html=trend.html"])


def python_calls(count: int, folder: Path) -> Job:
    own_suite_repeated("review-eval", 10, folder)
    return Job([f"import riverceval\nfor _ in range({count}): riverceval.run_fixtures('.')"], door=["-c"])


def pytest_cases(count: int, folder: Path) -> Job:
    own_suite_repeated("review-eval", count, folder)
    return Job(["--quiet", "--riverceval", "cases.json"], door=["-m", "pytest"])


def mcp_calls(count: int, folder: Path) -> Job:
    own_suite_repeated("review-eval", 10, folder)
    return Job(["mcp"], client=partial(call_tools, count))


def call_tools(count: int, server: subprocess.Popen[str]) -> None:
    assert server.stdin and server.stdout
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
    call = {"name": "fixtures_run", "arguments": {"cases": "."}}
    messages: list[dict[str, Any]] = [
        {"id": 0, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        *({"id": number, "method": "tools/call", "params": call} for number in range(1, count + 1)),
    ]
    for message in messages:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        if "id" in message:
            assert not json.loads(server.stdout.readline())["result"].get("isError")
    server.stdin.close()


def webhooks(count: int, folder: Path) -> Job:
    """Each pull request gets a summary and 20 inline comments."""
    github = import_module("github_server").GitHub()
    github.diff = "".join(new_file(f"src/job{number}.py", [f"eval(read({number}))"]) for number in range(20))
    github.page_size = 100

    def forget_comments(serve: Callable[[], object]) -> object:
        github.comments, github.inline = [], []
        return serve()

    github.on("GET /user", forget_comments, times=count * RUNS)  # its pull requests all share their comments
    variables = {**github.env, "RIVERCEVAL_WEBHOOK_SECRET": SECRET}
    return Job(["serve", "--allow", "octo/app", "--port", "0"], variables, client=partial(deliver, count))


def deliver(count: int, server: subprocess.Popen[str]) -> None:
    """Announces one pull request after the other, each when the last has been reviewed."""
    assert server.stdout
    address = next(line for line in server.stdout if "listening" in line).partition("//")[2].partition("/")[0]
    verdicts = (line for line in server.stdout if any(word in line for word in (" PASS ", " FAIL ", " error: ")))
    for number in range(1, count + 1):
        event = {"action": "opened", "repository": {"full_name": "octo/app"}, "pull_request": {"number": number}}
        body = json.dumps(event).encode()
        signature = hmac.digest(SECRET.encode(), body, "sha256").hex()
        with closing(HTTPConnection(address)) as connection:
            headers = {"X-GitHub-Event": "pull_request", "X-Hub-Signature-256": f"sha256={signature}"}
            connection.request("POST", "/webhook", body, headers)
            connection.getresponse().read()
        assert "20 findings" in next(verdicts)
    server.terminate()


# Each writes its input into a folder, and starts the stand-ins that it needs.
WORKLOADS: dict[str, Callable[[Path], Job]] = {
    **{f"`fixtures`, {count:,} cases": partial(fixtures, count) for count in (10, 10_000)},
    **{f"`planner`, {count:,} cases": partial(planner, count) for count in (40, 10_000)},
    "`eval`, 500 calls to an instant model": partial(model_calls, 500),
    "`eval`, their replay": partial(replayed_calls, 500),
    "`eval`, 1,000 cases and 10 saved reviewers": partial(many_reviewers, 1_000),
    "`eval`, 50 commits and an instant agent": partial(instant_agent, 50),
    "`review`, a 5 MB diff": partial(big_diff, 5),
    "`audit` of the project's own suites": audit,
    "`mine`, 200 cases with `--vet-command`": mine,
    "`triage --sample`, 1,000 cases and 10 reviewers": partial(triage, 1_000),
    "`improve`, 100 cases and an instant model": partial(improve, 100),
    "`history`, the trend of 1,000 runs": partial(trend, 1_000),
    "Python, 100 runs of 10 cases": partial(python_calls, 100),
    "pytest, 1,000 cases": partial(pytest_cases, 1_000),
    "MCP, 10 runs of 10 cases": partial(mcp_calls, 10),
    "`serve`, 10 pull requests with 20 findings": partial(webhooks, 10),
}


def measure(job: Job, folder: Path) -> tuple[float, float]:
    """CPU seconds and peak MiB of one whole process, with its children."""
    shutil.rmtree(folder / "output", ignore_errors=True)  # or `mine` would find its cases there already
    variables = {**os.environ, **job.variables, "XDG_STATE_HOME": str(folder / "state")}  # not the user's history
    with subprocess.Popen(
        [sys.executable, *job.door, *job.arguments],
        cwd=folder,
        env=variables,
        stdin=subprocess.PIPE if job.client else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        assert process.stdout
        try:
            if job.client:
                job.client(process)
            output = process.stdout.read()
        except BaseException:
            process.terminate()
            raise
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{output[-2000:]}\n{' '.join(job.arguments)} exited with {process.returncode}")
    mebibytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return usage.ru_utime + usage.ru_stime, mebibytes


def main() -> None:
    print("| Workload | CPU seconds | Peak MiB |\n|---|---|---|")
    for name, workload in WORKLOADS.items():
        if all(word in name for word in sys.argv[1:]):
            # Input and stand-ins are in another process, because a child's peak starts from its parent's size.
            with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as writer:
                job = writer.submit(workload, Path(folder)).result()
                cpu, mebibytes = zip(*(measure(job, Path(folder)) for _ in range(RUNS)), strict=True)
            print(f"| {name} | {median(cpu):.2f} | {max(mebibytes):.0f} |", flush=True)


if __name__ == "__main__":
    main()
