import hashlib
import hmac
import json
import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest
from github_server import TOKEN

from riverceval import limits
from riverceval.options.values import PullRequest
from riverceval.servers.review_queue import ReviewQueue

from support import added, is_running, wait_until

SECRET = "dummy-secret-0001"
ENV = {"RIVERCEVAL_WEBHOOK_SECRET": SECRET}
SERVE = ("serve", "--allow", "octo/app", "--port", "0")
GATED = """\
with open("started", "a") as log:
    print(os.getpid(), os.environ.get("RIVERCEVAL_WEBHOOK_SECRET"), sys.stdin.read().split()[-1], file=log)
while not os.path.exists("go"):
    time.sleep(0.02)
print("NO_ISSUES")"""


def payload(action="opened", repository="Octo/App", **pull):
    return json.dumps(
        {"action": action, "repository": {"full_name": repository}, "pull_request": {"number": 12, **pull}}
    )


class Server:
    def __init__(self, project, process):
        self.process, self.log = process, lambda: project.read("log")
        wait_until(lambda: "listening" in self.log() or process.poll() is not None)
        self.port = int(re.search(r"http://127.0.0.1:(\d+)/webhook", self.log())[1])

    def ask(self, method, path, body=None, headers=()):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, body, dict(headers))
            return connection.getresponse().status

    def deliver(self, body, event="pull_request", signature=None):
        signed = "sha256=" + hmac.new(SECRET.encode(), body.encode(), hashlib.sha256).hexdigest()
        headers = {"X-GitHub-Event": event, "X-Hub-Signature-256": signed if signature is None else signature}
        return self.ask("POST", "/webhook", body.encode(), headers)

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)


@contextmanager
def serving(project, *arguments):
    with (project.root / "log").open("w") as log:
        process = project.start(*SERVE, *arguments, env={**os.environ, **ENV}, stderr=log)
    try:
        yield Server(project, process)
    finally:
        process.terminate()
        process.wait(60)
    assert not re.search(f"Traceback|{SECRET}|{TOKEN}", project.read("log"))


def started(project):
    path = project.root / "started"
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


def test_only_a_signed_delivery_of_new_code_starts_a_review(hub, project):
    project.write("riverceval.toml", '[review]\ngate = "low"\nstaged = true')
    with serving(project) as server:
        assert server.ask("GET", "/healthz") == 200
        assert {server.deliver("not JSON", signature=each) for each in ("", "sha256=0", "é")} == {401}
        assert server.deliver(payload(repository="octo/other")) == 403
        assert {server.deliver(each) for each in ("{", "[]", "[" * 9999, payload(number="../1"), "{}")} == {400}
        assert server.deliver(" " * (limits.DELIVERY_BYTES + 1)) == 413
        assert server.ask("POST", "/webhook", (b" " * limits.MIB for _ in range(30))) == 413
        assert server.deliver('{"zen": "Be brief."}', "ping") == server.deliver(payload(), "push") == 200
        assert {server.deliver(each) for each in (payload(draft=True), payload("closed"), payload("edited"))} == {200}
        assert hub.requests == []
        assert server.deliver(urlencode({"payload": payload()})) == 202
        wait_until(lambda: "FAIL 1 finding" in server.log())
        writes = list(hub.writes)
        assert server.deliver(payload()) == 202
        wait_until(lambda: "already reviewed" in server.log())
        hub.on("GET /pulls/13", (404, {"message": "Not Found"}))
        server.deliver(payload(number=13))
        wait_until(lambda: "octo/app#13: error: GitHub answered 404" in server.log())
    assert (len(hub.inline), hub.writes) == (1, writes)


def test_a_burst_for_one_pull_request_is_one_more_review_of_its_newest_head(hub, project):
    with serving(project, *project.tool(GATED)) as server:
        server.deliver(payload())
        wait_until(lambda: started(project))
        hub.push(added("src/job.py", "newest"))
        with ThreadPoolExecutor(200) as pool:
            assert set(pool.map(server.deliver, [payload("synchronize")] * 200)) == {202}
        assert len(started(project)) == 1
        project.write("go", "")
        wait_until(lambda: "posted on octo/app#12:" in server.log())
    assert [each[1:] for each in started(project)] == [["None", "+stop()"], ["None", "+newest"]]
    assert hub.head[:7] in hub.summary and len(hub.writes) == 1


def test_sigterm_ends_the_reviewers_and_logs_what_is_left(hub, project):
    with serving(project, "--jobs", "1", *project.tool(GATED)) as server:
        for each in payload(number=1), payload(number=2), payload(number=3), payload("closed", number=3):
            server.deliver(each)
        wait_until(lambda: started(project))
        assert server.stop() == 130
    assert re.findall(r"#(\d): not finished", server.log()) == ["1", "2"]
    assert not is_running(started(project)[0][0]) and hub.writes == []


def test_an_idle_server_stops_with_success(hub, project):
    with serving(project) as server:
        assert server.stop() == 0


def test_the_queue_is_bounded_and_a_waiting_pull_request_needs_no_room():
    queue = ReviewQueue()
    added = [queue.add(PullRequest("octo/app", number)) for number in range(limits.WAITING_REVIEWS + 1)]
    assert (added[-2:], queue.add(PullRequest("octo/app", 0))) == ([True, False], True)


def test_it_says_all_that_it_needs_to_start(hub, project):
    said = project.error("serve", env={"GITHUB_TOKEN": ""})
    assert all(name in said for name in ("--allow", "RIVERCEVAL_WEBHOOK_SECRET", "GITHUB_TOKEN"))
    assert "no such folder" in project.error(*SERVE, "--skills", "nowhere", env=ENV)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --host or --port" in project.error(*SERVE[:-1], taken.getsockname()[1], env=ENV)
    project.write("absent/uvicorn.py", "raise ModuleNotFoundError")
    path = os.pathsep.join(["absent", os.environ.get("PYTHONPATH", "")])
    assert '".[serve]"' in project.error(*SERVE, env={**ENV, "PYTHONPATH": path})


@pytest.mark.parametrize("arguments", [("fixtures", "--cases", "cases.json"), ("review", "--diff", "waits.diff")])
def test_a_local_run_loads_nothing_for_github(project, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "riverceval", *arguments]
    loaded = subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True).stderr
    assert not re.search(r"httpx2|starlette|uvicorn|riverceval\.github|riverceval\.integrations", loaded)
