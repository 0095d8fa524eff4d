"""Measures time and peak memory on generated input. Run it with the project's Python; it takes about 8 minutes."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests/fixtures"
RUNS = 3

Workload = Callable[[Path], list[str]]
"""Writes its input into a folder, and returns the arguments to time."""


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


def fixtures(count: int, folder: Path) -> list[str]:
    own_suite_repeated("review-eval", count, folder)
    return ["fixtures", "--cases", "."]


def planner(count: int, folder: Path) -> list[str]:
    own_suite_repeated("planner-dataset", count, folder)
    return ["planner", ".", "--min-top1", "0"]


def many_skills(count: int, folder: Path) -> list[str]:
    for number in range(count):
        skill = folder / f"skills/skill-{number}/SKILL.md"
        skill.parent.mkdir(parents=True)
        skill.write_text(f"---\napplyTo: ['src/**/*.{{py,x{number}}}']\ntags: [tag{number}]\n---\nReview it.\n")
    for number in range(100):
        (folder / f"{number}.diff").write_text(new_file(f"src/module{number}.py", ["x = 1"]))
    case = {"phase": "midstream", "expectedAny": ["skill-0"]}
    write_cases(folder, [{**case, "name": str(number), "diffFile": f"{number}.diff"} for number in range(100)])
    return ["planner", "."]


def big_diff(megabytes: int, folder: Path) -> list[str]:
    lines = (ROOT / "riverceval/diffs/parser.py").read_text("utf-8").splitlines()
    files = megabytes * 10**6 // len(new_file("src/module0.py", lines))
    with (folder / "big.diff").open("w", encoding="utf-8") as diff:
        diff.writelines(new_file(f"src/module{number}.py", lines) for number in range(files))
    return ["review", "--diff", "big.diff"]


def minified_line(folder: Path) -> list[str]:
    piece = 'function f(e,t){try{return e.token=t.key||"select"}catch(n){log(n)}if(e)eval.x=1};'
    (folder / "line.diff").write_text(new_file("src/bundle.js", [piece * (10**6 // len(piece))]))
    return ["review", "--diff", "line.diff"]


def sleeping_reviewer(folder: Path) -> list[str]:
    (folder / "a.diff").write_text(new_file("a.py", ["x = 1"]))
    write_cases(folder, [{"name": str(number), "diffFile": "a.diff", "expected": []} for number in range(200)])
    return ["eval", "--cases", ".", "--tool", "sleeper=sleep 0.2; echo NO_ISSUES", "--jobs", "8"]


def instant_agent(in_a_repository: bool, folder: Path) -> list[str]:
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
    change = {"repo": history(folder), "commit": "HEAD"} if in_a_repository else {"files": {"a.py": "x = 1"}}
    case = {**change, "planSkills": ["correctness"], "expected": []}
    write_cases(folder, [{**case, "name": str(number)} for number in range(50)])
    return ["eval", "--cases", ".", "--reviewer", "claude-code", "--jobs", "1"]


def crowded_matching(folder: Path) -> list[str]:
    """Every range overlaps hundreds of others, so that pairing needs long augmenting paths."""
    (folder / "a.diff").write_text(new_file("a.py", ["x = 1"]))
    expected = [{"file": "a.py", "line": 1, "endLine": 1000 - number} for number in range(1000)]
    write_cases(folder, [{"name": "crowd", "diffFile": "a.diff", "expected": expected}])
    (folder / "saved").mkdir()
    (folder / "saved/crowd.json").write_text(json.dumps([{"file": "a.py", "line": line} for line in range(1, 1001)]))
    return ["eval", "--cases", ".", "--reviewer", "saved:saved", "--min-f1", "1"]


def crowded_words(folder: Path) -> list[str]:
    """Every summary and finding shares enough words with every other to fit it, and each has one best partner."""
    chance = random.Random(0)
    words = ["".join(chance.choices("bcdfgklmnprtvz", k=5)) for _ in range(3000)]
    texts = [" ".join([*words[:8], *chance.sample(words, 8)]) for _ in range(1000)]
    (folder / "a.diff").write_text(new_file("a.py", ["x = 1"]))
    places = [{"file": "a.py", "line": line} for line in range(1, 1001)]
    expected = [{**place, "summary": text} for place, text in zip(places, texts, strict=True)]
    write_cases(folder, [{"name": "crowd", "diffFile": "a.diff", "expected": expected}])
    (folder / "saved").mkdir()
    findings = [{**place, "message": text} for place, text in zip(places, reversed(texts), strict=True)]
    (folder / "saved/crowd.json").write_text(json.dumps(findings))
    return ["eval", "--cases", ".", "--reviewer", "saved:saved", "--judge", "words", "--min-f1", "1"]


def many_reviewers(options: str, folder: Path, count: int = 5_000) -> list[str]:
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
    return [
        "eval",
        "--cases",
        ".",
        *(f"--reviewer=saved:reviewer-{reviewer}" for reviewer in range(10)),
        *options.split(),
    ]


def audit(folder: Path) -> list[str]:
    return ["audit", "--cases", str(FIXTURES / "review-eval"), "--dataset", str(FIXTURES / "planner-dataset")]


def audited_skills(count: int, folder: Path) -> list[str]:
    """Every skill applies to every case, and no rule has keywords."""
    for number in range(count):
        skill = folder / f"skills/skill-{number}"
        skill.mkdir(parents=True)
        (skill / "SKILL.md").write_text("---\napplyTo: ['**/*.py']\n---\nReview it.\n")
        rule = {"id": "call", "pattern": rf"bad{number}\(", "unless": "# ok", "finding": "Bad.", "fix": "Mend it."}
        (skill / "rules.yaml").write_text(json.dumps({"rules": [{**rule, "severity": "low", "confidence": "high"}]}))
    for number in range(60):
        (folder / f"{number}.diff").write_text(new_file("a.py", [f"bad{number}()", *["x = 1"] * 19]))
    case = {"expected": [{"file": "a.py", "line": 1}]}
    write_cases(folder, [{**case, "name": str(number), "diffFile": f"{number}.diff"} for number in range(60)])
    return ["audit", "--cases", "."]


def kept_runs(options: str, folder: Path) -> list[str]:
    """One real run of 20 cases and 10 reviewers, and copies of it an hour apart."""
    from riverceval.history.rows import timestamp
    from riverceval.history.store import Store

    measure(many_reviewers("", folder, count=20), folder)
    store = Store(folder / "state/riverceval/history.sqlite")
    (row,) = store.rows(None)
    contents = store.contents(row.id)
    for number in range(1, 5_000):
        store.add(row.replace(id=f"{number:08x}", started_at=timestamp(time.time() - 3600 * number)), contents)
    return ["history", *options.split()]


def history(folder: Path) -> str:
    """The repository that BENCHMARK_REPO names, or else one made of 300 faulty commits, each followed by its fix."""
    if named := os.environ.get("BENCHMARK_REPO"):
        return os.path.abspath(named)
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
    return "repo"


def mine(folder: Path) -> list[str]:
    return ["mine", "--repo", history(folder), "--out", "mined.json"]


def mined_cases(reviewer: str, folder: Path) -> list[str]:
    """Every review is there already, as saved output or as a recording."""
    measure(mine(folder), folder)
    write_cases(folder, [{**case, "name": case["commit"]} for case in json.loads((folder / "mined.json").read_bytes())])
    if reviewer == "replay":
        arguments = ["eval", "--cases", ".", "--tool", "silent=echo NO_ISSUES", "--recordings", "recordings"]
        measure(arguments, folder)
        return [*arguments, "--replay"]
    (folder / "saved").mkdir()
    for case in json.loads((folder / "cases.json").read_bytes()):
        (folder / f"saved/{case['name']}.json").write_text("[]")
    return ["eval", "--cases", ".", "--reviewer", "saved:saved"]


WORKLOADS: dict[str, Workload] = {
    **{f"fixtures, {count:,} cases": partial(fixtures, count) for count in (10, 10_000, 100_000)},
    **{f"planner, {count:,} cases": partial(planner, count) for count in (40, 1_000)},
    **{f"planner, 100 cases and {count:,} skills": partial(many_skills, count) for count in (100, 1_000)},
    **{f"review, a {size} MB diff": partial(big_diff, size) for size in (5, 50)},
    "review, one minified line of 1 MB": minified_line,
    "eval, 200 calls of 0.2 s with --jobs 8": sleeping_reviewer,
    "eval, 50 calls of an agent that takes no time, in turn": partial(instant_agent, False),
    "eval, the same agent in a repository of 300 files": partial(instant_agent, True),
    "eval, 1,000 findings against 1,000 expected": crowded_matching,
    "eval, the same by words, where all fit all": crowded_words,
    "eval, 5,000 cases and 10 saved reviewers": partial(many_reviewers, ""),
    "eval, the same 5,000 with --json": partial(many_reviewers, "--json"),
    "eval, the same 5,000 with --no-save": partial(many_reviewers, "--no-save"),
    "audit of the project's own suites": audit,
    **{f"audit, 60 cases and {count} skills with rules": partial(audited_skills, count) for count in (100, 400)},
    "history, a list of 5,000 runs": partial(kept_runs, ""),
    "history, a trend page of 5,000 runs": partial(kept_runs, "-o html=trend.html"),
    "mine, 200 cases": mine,
    **{f"eval, 200 mined cases, {reviewer}": partial(mined_cases, reviewer) for reviewer in ("saved", "replay")},
}


def measure(arguments: list[str], folder: Path) -> tuple[float, float, float]:
    """Seconds by the clock, CPU seconds and peak MiB of one whole process, with its children."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "riverceval", *arguments]
    variables = {**os.environ, "XDG_STATE_HOME": str(folder / "state")}  # so that the user's history stays as it is
    variables["PATH"] = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
    process = subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"riverceval {' '.join(arguments)} exited with {process.returncode}")
    mebibytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, mebibytes


def main() -> None:
    print("| Workload | Seconds | CPU seconds | Peak MiB |\n|---|---|---|---|")
    for name, workload in WORKLOADS.items():
        if all(word in name for word in sys.argv[1:]):
            # Input is written in another process, because a child's peak starts from its parent's size.
            with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as writer:
                arguments = writer.submit(workload, Path(folder)).result()
                seconds, cpu, mebibytes = zip(*(measure(arguments, Path(folder)) for _ in range(RUNS)), strict=True)
            print(f"| {name} | {median(seconds):.2f} | {median(cpu):.2f} | {max(mebibytes):.0f} |", flush=True)


if __name__ == "__main__":
    main()
