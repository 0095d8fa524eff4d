"""GitHub's REST API: pages, redirects, rate limits and retries. The token goes to one host only."""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Self, TypeVar

import httpx2

from riverceval import __version__, limits
from riverceval.calls.processes import TICK_SECONDS, raise_if_over
from riverceval.calls.retries import seconds_to_wait
from riverceval.errors import InputError
from riverceval.github import access
from riverceval.model.record import Json, Record
from riverceval.secrets import HIDDEN, hide_in_log
from riverceval.text import clip

Found = TypeVar("Found")

_JSON = "application/vnd.github+json"
_ATTEMPTS = 3
_MOST_REDIRECTS = 5
_MOST_WAITS = 20
_ANSWER_SECONDS = 60  # GitHub itself gives up on a request after 10
_NO_ANSWER = 0
_UNCERTAIN = (_NO_ANSWER, 408, 500, 502, 503, 504)
_HINTS = {
    _NO_ANSWER: "check the network and GITHUB_API_URL",
    401: "the token in GITHUB_TOKEN or GH_TOKEN is wrong or has expired",
    403: "give the token the permission for pull requests",
    404: "check the name and the number, and that the token can see the repository",
}


class GitHubError(InputError):
    def __init__(self, cause: str, status: int | None = None, *, hint: str = "", is_write: bool = False) -> None:
        """`status` is None where no answer is at fault by itself, as with a rate limit that lasts too long."""
        super().__init__(cause, hint=hint)
        self.status = status
        self.lacks_permission = status == 403 or (status == 404 and is_write)  # GitHub says either


class _Answer(Record):
    status: int
    headers: Mapping[str, str]
    content: bytes
    next_page: str = ""

    @property
    def message(self) -> str:
        with suppress(ValueError, AttributeError, TypeError, RecursionError):
            document = json.loads(self.content)
            details = (each.get("message") if isinstance(each, dict) else each for each in document.get("errors", ()))
            return "; ".join(map(str, filter(None, [document.get("message"), *details])))
        return self.content.decode(errors="replace") if self.status == _NO_ANSWER else ""


class Client:
    def __init__(self, timeout: float) -> None:
        """`timeout` is for each request, with its waits and retries."""
        self.api, self._token, self._timeout = access.api(), access.token(), timeout
        headers = {
            "Authorization": f"Bearer {self._token}",
            "User-Agent": f"riverceval/{__version__}",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        try:
            self._base = httpx2.URL(self.api.url)
            self._http = httpx2.Client(headers=headers, trust_env=not self.api.is_local)  # no proxy for loopback
        except (httpx2.InvalidURL, ValueError, ImportError) as error:
            hint = "check GITHUB_API_URL and the proxy variables"
            raise InputError(f"GitHub cannot be called: {hide_in_log(str(error))}", hint=hint) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self._http.close()

    def get(self, path: str) -> Json:
        return self._object(self._ask("GET", self.api.url + path), path)

    def get_as(self, media_type: str, path: str) -> bytes:
        return self._ask("GET", self.api.url + path, accept=media_type).content

    def get_all(self, path: str) -> list[Json]:
        items: list[Json] = []
        url, seen = f"{self.api.url}{path}?per_page=100", set[str]()
        while url:
            if url in seen or len(seen) == limits.GITHUB_PAGES:
                raise GitHubError(f"the pages of {path} do not end")
            seen.add(url)
            answer = self._ask("GET", url)
            page = _parsed(answer)
            if not isinstance(page, list) or not all(isinstance(item, dict) for item in page):
                raise unexpected(path)
            items += page
            url = answer.next_page and self._own(url, answer.next_page)
        return items

    def patch(self, path: str, body: Json, is_done: Callable[[], bool]) -> None:
        self._write("PATCH", path, body, lambda: is_done() or None)

    def post(self, path: str, body: Json, look: Callable[[], Json | None]) -> Json:
        """`look` finds what the request would have made. It is asked before the request is sent again."""
        made = self._write("POST", path, body, look)
        return self._object(made, path) if isinstance(made, _Answer) else made

    def delete(self, path: str) -> None:
        try:
            self._ask("DELETE", self.api.url + path, attempts=1)
        except GitHubError as error:
            if error.status != 404:  # another run was quicker
                raise

    def _write(self, method: str, path: str, body: Json, look: Callable[[], Found | None]) -> _Answer | Found:
        attempt = 0
        while True:
            attempt += 1
            try:
                return self._ask(method, self.api.url + path, body, attempts=1)
            except GitHubError as error:
                if error.status not in _UNCERTAIN:
                    raise
                _sleep(seconds_to_wait(attempt, {}))  # GitHub may still be at work on it
                if (found := look()) is not None:
                    return found
                if attempt == _ATTEMPTS:
                    raise

    def _ask(
        self, method: str, url: str, body: Json | None = None, *, accept: str = _JSON, attempts: int = _ATTEMPTS
    ) -> _Answer:
        deadline = time.monotonic() + self._timeout
        redirects = waits = faults = 0
        while True:
            answer = self._send(method, url, body, accept, deadline)
            if 200 <= answer.status < 300:
                return answer
            if 300 <= answer.status < 400 and "location" in answer.headers and redirects < _MOST_REDIRECTS:
                url, redirects = self._own(url, answer.headers["location"]), redirects + 1
            elif (seconds := _rate_limit_wait(answer, waits)) is not None:
                if time.monotonic() + seconds > deadline or waits == _MOST_WAITS:
                    cause = f"GitHub's rate limit holds for {seconds:,.0f} s more, and the time to wait is up"
                    raise GitHubError(cause, hint=f"try again later, or raise --timeout from {self._timeout:g} s")
                _sleep(seconds)
                waits += 1
            else:
                faults += 1
                seconds = seconds_to_wait(faults, answer.headers)
                if answer.status not in _UNCERTAIN or faults == attempts or time.monotonic() + seconds > deadline:
                    raise self._refusal(method, url, answer)
                _sleep(seconds)

    def _send(self, method: str, url: str, body: Json | None, accept: str, deadline: float) -> _Answer:
        seconds = min(max(deadline - time.monotonic(), TICK_SECONDS), _ANSWER_SECONDS)
        headers = {"Accept": accept, **({"Content-Type": "application/json"} if body else {})}
        sent, content = json.dumps(body).encode() if body else None, bytearray()
        try:
            with self._http.stream(method, url, content=sent, headers=headers, timeout=seconds) as response:
                for piece in response.iter_bytes():
                    content += piece
                    if len(content) > limits.DIFF_BYTES:
                        raise GitHubError(f"GitHub's answer is past the limit of {limits.DIFF_BYTES // limits.MIB} MiB")
                    if time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("timed out")
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            return _Answer(_NO_ANSWER, {}, (str(error) or type(error).__name__).encode())
        next_page = response.links.get("next", {}).get("url", "")
        return _Answer(response.status_code, response.headers, bytes(content), next_page)

    def _own(self, url: str, link: str) -> str:
        """Where a link or a redirect leads, if the token may go there."""
        with suppress(httpx2.InvalidURL, ValueError):
            target, base = httpx2.URL(url).join(link), self._base
            if (target.scheme, target.host, target.port, target.userinfo) == (base.scheme, base.host, base.port, b""):
                return str(target)
        cause = f"{self.api.url} points to another host, and the token is not sent there"
        raise GitHubError(cause, hint="set GITHUB_API_URL to the address that the server goes by")

    def _refusal(self, method: str, url: str, answer: _Answer) -> GitHubError:
        request = f"{method} {url.removeprefix(self.api.url).partition('?')[0]}"
        what = f"GitHub answered {answer.status} to" if answer.status else f"{self.api.url} did not answer"
        cause = hide_in_log(": ".join(filter(None, (f"{what} {request}", answer.message))).replace(self._token, HIDDEN))
        hint = _HINTS.get(answer.status, "try again later" if answer.status in _UNCERTAIN else "")
        return GitHubError(clip(cause, 600), answer.status, hint=hint, is_write=method != "GET")

    def _object(self, answer: _Answer, path: str) -> Json:
        if not isinstance(document := _parsed(answer), dict):
            raise unexpected(path)
        return document


def unexpected(path: str) -> GitHubError:
    return GitHubError(f"the answer to {path} is not what GitHub's API gives", hint="check GITHUB_API_URL")


def _parsed(answer: _Answer) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(answer.content)
    return None


def _rate_limit_wait(answer: _Answer, earlier_waits: int) -> float | None:
    """None when it is no rate limit. A 403 for a missing permission has none of these signs."""
    if answer.status not in (403, 429):
        return None
    if "retry-after" in answer.headers:
        return seconds_to_wait(earlier_waits + 1, answer.headers)
    is_used_up = answer.headers.get("x-ratelimit-remaining") == "0"
    if is_used_up and (reset := answer.headers.get("x-ratelimit-reset", "")).isdecimal():
        return max(float(reset) - time.time(), 0) + 1  # the reset is rounded to a second
    if is_used_up or answer.status == 429 or any(sign in answer.message.lower() for sign in ("rate limit", "abuse")):
        return 60 * 2.0**earlier_waits
    return None


def _sleep(seconds: float) -> None:
    """In steps, so that an interrupted run does not wait for a reviewer's thread."""
    started = time.monotonic()
    while (left := started + seconds - time.monotonic()) > 0:
        raise_if_over(started, float("inf"))
        time.sleep(min(left, TICK_SECONDS))
