"""Helpers that drive the real command on real files."""

import json
import os
import resource
import shlex
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests/fixtures"
COMMAND = [sys.executable, "-m", "riverceval"]
EVAL = ("eval", "--cases", "cases.json")
CHECK = ("fixtures", "--cases", "cases.json")
SPOT = {"file": "src/job.py", "line": 2}
LABELLED = "Finding: it sleeps Evidence: sleep(5) Fix: wait for the event Severity: medium Confidence: high"
SKILL = (
    "---\nid: no-sleep\ndescription: Jobs wait for events.\nphase: midstream\napplyTo: ['src/**']\n---\nFlag sleeps.\n"
)
HOME = ".claude/skills/no-sleep"
CASES = """\
- name: sleeps
  files: {src/job.py: "start()\\nsleep(5)\\n"}
  expected: [{at: sleep(5)}]
- name: waits
  files: {src/job.py: "done.wait()\\n"}
  expectNoFindings: true
"""
RULE = {
    "id": "sleep-call",
    "pattern": r"\bsleep\(",
    "finding": "A job sleeps.",
    "fix": "Wait for the event.",
    "severity": "medium",
    "confidence": "high",
}


def added(path, *lines):
    header = f"diff --git a/{path} b/{path}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{len(lines)} @@\n"
    return header + "".join(f"+{line}\n" for line in lines)


def git(folder, *arguments):
    who = ("-c", "user.name=Tests", "-c", "user.email=tests@example.invalid")
    return subprocess.run(["git", *who, *arguments], cwd=folder, check=True, capture_output=True).stdout


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True, check=False).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


def commit_all(folder):
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "work")


class Project:
    """A user's folder with one skill, a diff that trips it, and one that does not."""

    def __init__(self, root):
        self.root = root
        self.write("skills/no-sleep/SKILL.md", SKILL)
        self.rules({})
        self.write("sleeps.diff", added("src/job.py", "start()", "sleep(5)", "check()", "stop()", "report()"))
        self.write("waits.diff", added("src/job.py", "start()", "done.wait()"))
        self.cases({})

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1, ensure_ascii=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.root / name).read_text("utf-8")

    def rules(self, *changes):
        self.write("skills/no-sleep/rules.yaml", {"rules": [{**RULE, **change} for change in changes]})

    def cases(self, *changes):
        usual = {"diffFile": "sleeps.diff", "planSkills": ["no-sleep"]}
        cases = [{"name": f"c{number}", **usual, **change} for number, change in enumerate(changes)]
        self.write("cases.json", [{key: value for key, value in case.items() if value is not ...} for case in cases])

    def plans(self, *changes):
        usual = {"phase": "midstream", "diffFile": "../sleeps.diff", "expectedAny": ["no-sleep"]}
        self.write("plans/cases.json", [{"name": f"p{n}", **usual, **change} for n, change in enumerate(changes)])

    def tool(self, source, name="tool"):
        self.write(f"{name}.py", f"import json, os, sys, time\nSPOT = {SPOT}\n{source}\n")
        return "--tool", f'{name}={shlex.quote(sys.executable)} "$RIVERCEVAL_PROJECT/{name}.py"'

    def saved(self, outputs, folder="saved"):
        for name, output in outputs.items():
            self.write(f"{folder}/{name}.json", output)
        return "--reviewer", f"saved:{folder}"

    def repository(self, name="repo"):
        """`topic` adds a sleep, and `trunk` has moved on since."""
        folder = self.write(f"{name}/src/job.py", "start()\n").parent.parent
        git(folder, "init", "-q", "-b", "trunk")
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", "first")
        git(folder, "checkout", "-qb", "topic")
        self.write(f"{name}/src/job.py", "start()\nsleep(5)\n")
        git(folder, "commit", "-qam", "sleep")
        git(folder, "checkout", "-q", "trunk")
        self.write(f"{name}/later.txt", "later\n")
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", "later")
        return folder

    def run(self, *arguments, code=0, env=None, input="", **options):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=self.root,
            env={**os.environ, **(env or {})},
            input=input,
            capture_output=True,
            encoding="utf-8",
            check=False,
            timeout=120,
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stdout[-3000:] + done.stderr[-3000:]
        return done

    def start(self, *arguments, **options):
        return subprocess.Popen([*COMMAND, *map(str, arguments)], cwd=self.root, stdout=subprocess.DEVNULL, **options)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def summary(self, *arguments, **options):
        return self.json(*arguments, **options)["reviewers"][0]["summary"]

    def results(self, *arguments, **options):
        return self.json(*arguments, **options)["reviewers"][0]["cases"]

    def error(self, *arguments, **options):
        return self.run(*arguments, code=2, **options).stderr


def cases_of(run, reviewer=0):
    return run.to_json()["reviewers"][reviewer]["cases"]


def summary_of(run, reviewer=0):
    return run.to_json()["reviewers"][reviewer]["summary"]


def says(*lines):
    """A command that flags these lines of the usual file."""
    return "; ".join(f"echo 'src/job.py:{line}: {LABELLED}'" for line in lines) or "echo NO_ISSUES"


def heeds(marker):
    """A model that finds the sleep only when its prompt has the marker."""
    return lambda prompt: json.dumps([{**SPOT, "message": "It sleeps."}] * (marker in prompt and "sleep(5)" in prompt))


def codes(result):
    return [problem["code"] for problem in result["problems"]]


class ModelServer(ThreadingHTTPServer):
    """Speaks both APIs on loopback. `replies` are given in order, and then `answer(prompt)`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _ModelHandler)
        self.replies, self.requests, self.keys, self.headers = [], [], [], []
        self.answer = lambda prompt: json.dumps({"findings": [{**SPOT, "message": LABELLED}]})
        address = f"http://127.0.0.1:{self.server_port}"
        self.env = {"OPENAI_BASE_URL": f"{address}/v1", "ANTHROPIC_BASE_URL": address, "NO_PROXY": "127.0.0.1"}
        self.env.update(dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), "dummy-key-0001"))
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # a client that has timed out is no news
            super().handle_error(request, address)


class _ModelHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(str(self.headers))
        self.server.keys.append(self.headers["X-Api-Key"] or self.headers["Authorization"].removeprefix("Bearer "))
        reply = self.server.replies.pop(0) if self.server.replies else {}
        time.sleep(reply.get("delay", 0))
        text, stop = reply.get("text") or self.server.answer(request["messages"][0]["content"]), reply.get("stop")
        if self.path.endswith("/messages"):
            stop = {"cut": "max_tokens", "refused": "refusal", None: "end_turn"}[stop]
            usage = {"input_tokens": 100, "output_tokens": 20}
            body = {"content": [{"type": "text", "text": text}], "stop_reason": stop, "usage": usage}
        else:
            message = {"content": None, "refusal": "No."} if stop == "refused" else {"content": text}
            choice = {"message": message, "finish_reason": "length" if stop == "cut" else "stop"}
            body = {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}
        data = reply.get("body", json.dumps(body)).encode()
        self.send_response(reply.get("status", 200))
        headers = {"Content-Type": "application/json", "Content-Length": len(data), "Retry-After": reply.get("wait", 0)}
        for name, value in {**headers, **reply.get("headers", {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
