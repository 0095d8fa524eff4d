"""GitHub's REST API: its address and token, requests that send the token nowhere else, and reading a pull request."""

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
from riverceval.calls.processes import TICK_SECONDS
from riverceval.calls.retries import RetryableError, seconds_to_wait, sleep, with_retries
from riverceval.diffs.parser import parse_diff
from riverceval.errors import InputError
from riverceval.files import decode_text
from riverceval.model.case import NO_CHANGE
from riverceval.model.diff import Diff
from riverceval.model.record import Json, Record
from riverceval.options.values import PullRequest
from riverceval.secrets import GITHUB_TOKENS, HIDDEN, hide_in_log
from riverceval.text import clip, plural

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

_WHY_NO_DIFF = {406: "is too large for", 422: "is not available from"}
_READS = 3
_USE_A_CLONE = "review it in a clone, with --from BASE --to HEAD"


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
            self._http = httpx2.Client(headers=headers, trust_env=not _is_local(self._url))  # no proxy for loopback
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


class Revision(Record):
    """What a pull request is at one moment."""

    head: str
    base: str
    base_branch: str
    changed_files: int
    url: str = ""

    def is_same_change(self, other: "Revision") -> bool:
        return (self.head, self.base_branch) == (other.head, other.base_branch)


def path_of(pull: PullRequest) -> str:
    return f"/repos/{pull.repository}/pulls/{pull.number}"


def revision_of(client: Client, pull: PullRequest) -> Revision:
    document = client.get(path_of(pull))
    try:
        head, base = document["head"], document["base"]
        if not re.fullmatch(r"\w{1,64}", head["sha"]):
            raise ValueError
        files, url = int(document.get("changed_files") or 0), str(document.get("html_url") or "")
        return Revision(head["sha"], str(base["sha"]), str(base.get("ref")), files, url)
    except (KeyError, TypeError, ValueError):
        raise unexpected_response(path_of(pull)) from None


def read_change(client: Client, pull: PullRequest) -> tuple[Revision, Diff]:
    """The pull request and its whole diff. A diff does not name its head, so the head is read before and after."""
    check_access(pull)
    after = revision_of(client, pull)
    for _ in range(_READS):
        before, text = after, _diff_text(client, pull, after)
        after = revision_of(client, pull)
        if after.is_same_change(before):
            return after, (parse_diff(text, str(pull)) if text.strip() else NO_CHANGE).replace(head=after.head)
    raise GitHubError(f"the head of {pull} moved each time that its diff was read", hint="try again")


def _diff_text(client: Client, pull: PullRequest, revision: Revision) -> str:
    try:
        return decode_text(client.get_as("application/vnd.github.diff", path_of(pull)), lenient=True)
    except GitHubError as error:
        if error.status not in _WHY_NO_DIFF:
            raise
        no_diff = f"the diff of {pull} {_WHY_NO_DIFF[error.status]} GitHub's API"
    files = client.get_all(f"{path_of(pull)}/files")
    if not files or len(files) < revision.changed_files:
        cause = f"{no_diff}, which lists {len(files):,} of its {plural(revision.changed_files, 'file')}"
        raise GitHubError(cause, hint=_USE_A_CLONE)
    if cut := [str(file.get("filename")) for file in files if not _has_whole_patch(file)]:
        raise GitHubError(f"{no_diff}, which leaves out lines of {clip(', '.join(cut), 300)}", hint=_USE_A_CLONE)
    return "".join(map(_file_diff, files))


def _has_whole_patch(file: Json) -> bool:
    patch = file.get("patch")
    if not (patch and isinstance(patch, str)):
        return not any(map(file.get, ("changes", "additions", "deletions")))
    shown = patch.count("\n+"), patch.count("\n-")
    return shown == (file.get("additions", shown[0]), file.get("deletions", shown[1]))


def _file_diff(file: Json) -> str:
    status, name = file.get("status"), str(file.get("filename"))
    former = str(file.get("previous_filename") or name)
    old, new = _quote_path(f"a/{former}"), _quote_path(f"b/{name}")
    lines = [f"diff --git {old} {new}"]
    if status == "renamed":
        lines += [f"rename from {_quote_path(former)}", f"rename to {_quote_path(name)}"]
    elif status in ("added", "removed"):
        lines.append(f"{'new' if status == 'added' else 'deleted'} file mode 100644")
        old, new = ("/dev/null", new) if status == "added" else (old, "/dev/null")
    if file.get("patch"):
        lines += [f"--- {old}", f"+++ {new}", str(file["patch"]).replace("\r\n", "\n").removesuffix("\n")]
    elif status != "renamed":  # the run then warns that it has not read this file
        lines.append(f"Binary files {old} and {new} differ")
    return "\n".join(lines) + "\n"


def _quote_path(path: str) -> str:
    """As git writes a path, so that no name can pass for a line of the diff."""
    escaped = re.sub(r'[\x00-\x1f"\\\x7f]', lambda sign: f"\\{ord(sign[0]):03o}", path)
    return path if escaped == path else f'"{escaped}"'
