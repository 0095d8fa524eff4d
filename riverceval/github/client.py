"""GitHub's REST API: its address and token, and requests that send the token nowhere else."""

import json
import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Self, TypeVar
from urllib.parse import urlsplit

import httpx2
import msgspec

from riverceval import __version__, limits
from riverceval.calls.certificates import tls_context
from riverceval.calls.processes import TICK_SECONDS
from riverceval.calls.retries import RetryableError, seconds_to_wait, sleep, with_retries
from riverceval.errors import InputError
from riverceval.model.record import Json, Record
from riverceval.options.values import PullRequest
from riverceval.secrets import GITHUB_TOKENS, HIDDEN, hide_in_log
from riverceval.text import clip

T = TypeVar("T")

_PUBLIC_API = "https://api.github.com"
_HOW_TO_GET_A_TOKEN = (
    'set GITHUB_TOKEN or GH_TOKEN, as in export GH_TOKEN="$(gh auth token)"; '
    "in a workflow, add GITHUB_TOKEN: ${{ github.token }} under env"
)
_JSON = "application/vnd.github+json"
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


def api_url() -> str:
    url = os.environ.get("GITHUB_API_URL", "").strip().rstrip("/") or _PUBLIC_API
    if not re.fullmatch(r"(?ai)https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?(?:/[\w./~-]*)?", url):
        # It is not quoted, because it may hold a password.
        raise InputError("GITHUB_API_URL is not an address", hint="write it as https://HOST/api/v3, or unset it")
    return url


def _is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def check_access(pull: PullRequest) -> None:
    """Raises InputError without a token, or if the pull request is on another server than the API in use."""
    url = api_url()
    own = urlsplit(url).netloc.lower()
    site = os.environ.get("GITHUB_SERVER_URL", "").lower().partition("://")[2].rstrip("/")
    if pull.host not in ("", own, own.removeprefix("api."), site, "github.com" if _is_local(url) else ""):
        likely = _PUBLIC_API if pull.host == "github.com" else f"https://{pull.host}/api/v3"
        hint = f"if that is a GitHub server, set GITHUB_API_URL to its API, such as {likely}"
        raise InputError(f"{pull} is on {pull.host}, but the API in use is {url}", hint=hint)
    token()


def token() -> str:
    for name in GITHUB_TOKENS:
        if value := os.environ.get(name, "").strip():
            if not re.fullmatch(r"[!-~]+", value):
                raise InputError(f"{name} has a space or another character that no token has", hint="copy it again")
            return value
    raise InputError("there is no token for GitHub", hint=_HOW_TO_GET_A_TOKEN)


class GitHubError(InputError):
    def __init__(self, cause: str, status: int | None = None, *, hint: str = "", is_write: bool = False) -> None:
        """`status` is None if no single response is at fault, as with a rate limit that lasts too long."""
        super().__init__(cause, hint=hint)
        self.status = status
        self.lacks_permission = status == 403 or (status == 404 and is_write)  # GitHub says either


class _UncertainError(GitHubError, RetryableError):
    """GitHub failed or did not answer, so the request may or may not have taken effect."""


class _Response(Record):
    status: int
    headers: Mapping[str, str]
    content: bytes
    next_page: str = ""

    def parsed(self, kind: type[T], path: str) -> T:
        with suppress(ValueError, msgspec.ValidationError, RecursionError):
            return msgspec.convert(json.loads(self.content), kind)
        raise unexpected_response(path)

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
        self._url, self._token, self._timeout = api_url(), token(), timeout
        headers = {
            "Authorization": f"Bearer {self._token}",
            "User-Agent": f"riverceval/{__version__}",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        try:
            self._base = httpx2.URL(self._url)
            trust_env = not _is_local(self._url)  # no proxy for loopback
            self._http = httpx2.Client(headers=headers, trust_env=trust_env, verify=tls_context(trust_env=trust_env))
        except (httpx2.InvalidURL, ValueError, ImportError) as error:
            hint = "check GITHUB_API_URL and the proxy variables"
            raise InputError(f"GitHub cannot be called: {hide_in_log(str(error))}", hint=hint) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self._http.close()

    def get(self, path: str) -> Json:
        return self._get(self._url + path).parsed(Json, path)

    def get_as(self, media_type: str, path: str) -> bytes:
        return self._get(self._url + path, accept=media_type).content

    def get_all(self, path: str) -> list[Json]:
        """The items of all pages."""
        items: list[Json] = []
        url, seen = f"{self._url}{path}?per_page=100", set[str]()
        while url:
            if url in seen or len(seen) == limits.GITHUB_PAGES:
                raise GitHubError(f"the pages of {path} do not end")
            seen.add(url)
            response = self._get(url)
            items += response.parsed(list[Json], path)
            url = response.next_page and self._same_host_url(url, response.next_page)
        return items

    def patch(self, path: str, body: Json, is_done: Callable[[], bool]) -> None:
        """`is_done` says whether a request that failed has taken effect all the same."""
        self._write("PATCH", path, body, lambda: {} if is_done() else None)

    def post(self, path: str, body: Json, find_result: Callable[[], Json | None]) -> Json:
        """`find_result` looks for what a request that failed may have created, before it is sent again."""
        created = self._write("POST", path, body, find_result)
        return created.parsed(Json, path) if isinstance(created, _Response) else created

    def delete(self, path: str) -> None:
        try:
            self._request("DELETE", self._url + path, self._deadline())
        except GitHubError as error:
            if error.status != 404:  # another run was quicker
                raise

    def _deadline(self) -> float:
        return time.monotonic() + self._timeout

    def _get(self, url: str, accept: str = _JSON) -> _Response:
        deadline = self._deadline()
        return with_retries(
            lambda: self._request("GET", url, deadline, accept=accept),
            can_wait=lambda seconds: time.monotonic() + seconds <= deadline,
        )

    def _write(self, method: str, path: str, body: Json, find_result: Callable[[], Json | None]) -> _Response | Json:
        def send() -> _Response | Json:
            return self._request(method, self._url + path, self._deadline(), body)

        return with_retries(send, can_wait=lambda seconds: True, find_result=find_result)

    def _request(
        self, method: str, url: str, deadline: float, body: Json | None = None, *, accept: str = _JSON
    ) -> _Response:
        """One attempt, which follows redirects and waits out rate limits."""
        redirects = waits = 0
        while True:
            response = self._send(method, url, body, accept, deadline)
            if 200 <= response.status < 300:
                return response
            if 300 <= response.status < 400 and "location" in response.headers and redirects < _MOST_REDIRECTS:
                url, redirects = self._same_host_url(url, response.headers["location"]), redirects + 1
            elif (seconds := _rate_limit_wait(response, waits)) is not None:
                if time.monotonic() + seconds > deadline or waits == _MOST_WAITS:
                    cause = f"GitHub's rate limit holds for {seconds:,.0f} s more, and the time to wait is up"
                    raise GitHubError(cause, hint=f"try again later, or raise --timeout from {self._timeout:g} s")
                sleep(seconds)
                waits += 1
            else:
                raise self._error_for(method, url, response)

    def _send(self, method: str, url: str, body: Json | None, accept: str, deadline: float) -> _Response:
        seconds = min(max(deadline - time.monotonic(), TICK_SECONDS), _ANSWER_SECONDS)
        headers = {"Accept": accept, **({"Content-Type": "application/json"} if body else {})}
        sent, content = json.dumps(body).encode() if body else None, bytearray()
        try:
            with self._http.stream(method, url, content=sent, headers=headers, timeout=seconds) as stream:
                for piece in stream.iter_bytes():
                    content += piece
                    if len(content) > limits.DIFF_BYTES:
                        raise GitHubError(f"GitHub's answer is past the limit of {limits.DIFF_BYTES // limits.MIB} MiB")
                    if time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("timed out")
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            return _Response(_NO_ANSWER, {}, (str(error) or type(error).__name__).encode())
        next_page = stream.links.get("next", {}).get("url", "")
        return _Response(stream.status_code, stream.headers, bytes(content), next_page)

    def _same_host_url(self, url: str, link: str) -> str:
        """Where a link or a redirect leads. Raises GitHubError for another host, which must not get the token."""
        with suppress(httpx2.InvalidURL, ValueError):
            target, base = httpx2.URL(url).join(link), self._base
            if (target.scheme, target.host, target.port, target.userinfo) == (base.scheme, base.host, base.port, b""):
                return str(target)
        cause = f"{self._url} points to another host, and the token is not sent there"
        raise GitHubError(cause, hint="set GITHUB_API_URL to the address that the server goes by")

    def _error_for(self, method: str, url: str, response: _Response) -> GitHubError:
        request = f"{method} {url.removeprefix(self._url).partition('?')[0]}"
        what = f"GitHub answered {response.status} to" if response.status else f"{self._url} did not answer"
        cause = ": ".join(filter(None, (f"{what} {request}", response.message))).replace(self._token, HIDDEN)
        hint = _HINTS.get(response.status, "try again later" if response.status in _UNCERTAIN else "")
        kind = _UncertainError if response.status in _UNCERTAIN else GitHubError
        error = kind(clip(hide_in_log(cause), 600), response.status, hint=hint, is_write=method != "GET")
        if isinstance(error, _UncertainError) and method == "GET":  # a write has no deadline to bound a Retry-After
            error.headers = response.headers
        return error


def unexpected_response(path: str) -> GitHubError:
    return GitHubError(f"the answer to {path} is not what GitHub's API gives", hint="check GITHUB_API_URL")


def _rate_limit_wait(response: _Response, earlier_waits: int) -> float | None:
    """None when it is no rate limit. A 403 for a missing permission has none of these signs."""
    if response.status not in (403, 429):
        return None
    if "retry-after" in response.headers:
        return seconds_to_wait(earlier_waits + 1, response.headers)
    is_used_up = response.headers.get("x-ratelimit-remaining") == "0"
    if is_used_up and (reset := response.headers.get("x-ratelimit-reset", "")).isdecimal():
        return max(float(reset) - time.time(), 0) + 1  # the reset is rounded to a second
    if is_used_up or response.status == 429 or re.search("rate limit|abuse", response.message.lower()):
        return 60 * 2.0**earlier_waits
    return None
