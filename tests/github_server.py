"""A stand-in for GitHub on loopback. It enforces what GitHub's REST docs say about the routes that riverceval uses."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from queue import Queue
from random import Random
from urllib.parse import parse_qs, urlsplit

from support import added

TOKEN = "dummy-token-0001"
PULL = "octo/app#12"
ACTIONS = "github-actions[bot]"
SLEEPS = added("src/job.py", "start()", "sleep(5)", "stop()")
MOST_CHARACTERS = 65_536
FORBIDDEN = 403, {"message": "Resource not accessible by integration"}
NOT_FOUND = 404, {"message": "Not Found"}
TOO_LARGE = (
    406,
    {"message": "Sorry, the diff exceeded the maximum number of files (300).", "errors": [{"code": "too_large"}]},
)


def unprocessable(why):
    return 422, {"message": "Unprocessable Entity", "errors": [why]}


def account(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


class GitHub(ThreadingHTTPServer):
    """One repository, whose pull requests all have the same change and comments."""

    request_queue_size = 100

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/api/v3"
        self.env = {"GITHUB_API_URL": self.url, "GITHUB_TOKEN": TOKEN}
        self.login, self.may_write, self.page_size = ACTIONS, True, 3
        self.diff, self.head, self.base_branch, self.files, self.changed_files = SLEEPS, "1" * 40, "main", [], 1
        self.comments, self.inline, self.reviews, self.requests = [], [], [], []
        self.reactions = []
        self._hooks, self._ids, self._lock = [], count(1), threading.RLock()
        self._paused = None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def writes(self):
        return [request for request in self.requests if not request.startswith("GET")]

    @property
    def summary(self):
        (own,) = (each["body"] for each in self.comments if each["user"]["login"] == self.login)
        return own

    def push(self, diff):
        self.diff, self.head = diff, f"{next(self._ids):04x}" * 10

    def add(self, items, login, **fields):
        items.append({"id": next(self._ids), "user": account(login), **fields})
        return items[-1]

    def on(self, request, hook, times=1):
        """Answers the next such requests with `hook`, or with `hook(serve)`, where `serve()` does what GitHub would."""
        self._hooks += [(request, hook)] * times

    def interleave(self, seed, *runs):
        """Calls the runs at once, and returns their results. The seed alone decides the order of their requests."""
        random, paused = Random(seed), Queue()
        how_often_to_switch = random.choice([0.1, 0.3, 0.9])
        self._paused, futures, gates = paused, [], []
        with ThreadPoolExecutor(len(runs)) as pool:
            for run in runs:
                futures.append(pool.submit(run))
                futures[-1].add_done_callback(lambda _: paused.put(None))
                gates.append(paused.get(timeout=60))
            while gates := [gate for gate in gates if gate]:
                if random.random() < how_often_to_switch:
                    gates.reverse()
                gates.pop().set()
                gates.append(paused.get(timeout=60))
        self._paused = None
        return [future.result() for future in futures]

    def handle_error(self, request, address):
        pass  # a client that has given up

    def answer(self, method, url, headers, body):
        path = re.sub(r"^/api/v3(/repos/octo/app|/repositories/1)?", "", url.path)
        request = f"{method} {path}" + (" diff" if headers["Accept"].endswith("diff") else "")

        def serve():
            with self._lock:
                return self._serve(request, parse_qs(url.query), body)

        if self._paused:
            gate = threading.Event()
            self._paused.put(gate)
            gate.wait(60)
        with self._lock:
            self.requests.append(request)
            hooked = next((each for each in self._hooks if each[0] == request), None)
            if hooked:
                self._hooks.remove(hooked)
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}
        if not headers["User-Agent"]:
            return 403, {"message": "Please make sure your request has a User-Agent header"}
        return serve() if not hooked else hooked[1](serve) if callable(hooked[1]) else hooked[1]

    def _serve(self, request, query, body):
        method, path = request.split(" ", 1)
        number = int((re.findall(r"\d+", path) or [0])[0])
        route = f"{method} {re.sub('[0-9]+', 'N', path)}"
        lists = {
            "GET /issues/N/comments": self.comments,
            "GET /issues/N/reactions": self.reactions,
            "GET /pulls/N/comments": self.inline,
            "GET /pulls/N/reviews": self.reviews,
            "GET /pulls/N/files": self.files[:3000],
        }
        if route == "GET /user":
            return FORBIDDEN if self.login.endswith("[bot]") else (200, account(self.login))
        if method != "GET" and not self.may_write:
            return FORBIDDEN
        if route in lists:
            return self._page(lists[route], path, query)
        if route == "GET /pulls/N diff":
            return 200, self.diff
        if route == "GET /pulls/N":
            base = {"sha": "0" * 40, "ref": self.base_branch}
            return 200, {
                "head": {"sha": self.head},
                "base": base,
                "html_url": "https://github.com/octo/app/pull/12",
                "changed_files": self.changed_files,
            }
        if any(len(each["body"]) > MOST_CHARACTERS for each in ([body, *body.get("comments", [])] if body else ())):
            return unprocessable("Body is too long (maximum is 65536 characters)")
        if route == "POST /issues/N/comments":
            return 201, self.add(self.comments, self.login, body=body["body"].strip())
        if route == "POST /pulls/N/reviews":
            return self._review(body)
        items = self.inline if path.startswith("/pulls") else self.comments
        comment = next((each for each in items if each["id"] == number), None)
        if comment and route == "PATCH /issues/comments/N":
            comment["body"] = body["body"].strip()
            return 200, comment
        if comment and route in ("DELETE /issues/comments/N", "DELETE /pulls/comments/N"):
            items.remove(comment)
            return 204, ""
        return NOT_FOUND

    def _page(self, items, path, query):
        size, page = min(int(query.get("per_page", [30])[0]), self.page_size), int(query.get("page", [1])[0])
        pages = {"prev": page > 1 and page - 1, "next": page * size < len(items) and page + 1}
        address = f"{self.url}/repositories/1{path}?per_page={size}"
        links = ", ".join(f'<{address}&page={to}>; rel="{name}"' for name, to in pages.items() if to)
        return 200, items[(page - 1) * size : page * size], {"Link": links} if links else {}

    def _review(self, review):
        if review.get("event") != "COMMENT" or not review.get("body"):
            return unprocessable("A review needs an event and a body, or else it stays pending")
        for comment in review["comments"]:
            first, last = comment.get("start_line", comment["line"]), comment["line"]
            if "start_line" in comment and first >= last:
                return unprocessable("Pull request review thread start line must precede the end line.")
            if not any(first in hunk and last in hunk for hunk in self._hunks(comment["path"])):
                return unprocessable("Pull request review thread line must be part of the diff")
        made = self.add(self.reviews, self.login, state="COMMENTED", commit_id=review["commit_id"])
        for comment in review["comments"]:
            self.add(self.inline, self.login, pull_request_review_id=made["id"], **comment)
        return 200, made

    def _hunks(self, path):
        for file in self.diff.split("diff --git ")[1:]:
            for start, length in re.findall(r"(?m)^@@ \S+ \+(\d+),(\d+)", file) if f"+++ b/{path}\n" in file else ():
                yield range(int(start), int(start) + int(length))


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        answer = self.server.answer(self.command, urlsplit(self.path), self.headers, body)
        if not answer:  # the connection drops
            return
        status, content, headers = (*answer, {})[:3]
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), "X-RateLimit-Remaining": 999, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_DELETE = respond

    def log_message(self, *arguments):
        pass
