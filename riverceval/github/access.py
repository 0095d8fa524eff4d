"""Where GitHub is, the token for it, and the pull request of a workflow's event. All come from the environment."""

import json
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from riverceval.errors import InputError
from riverceval.model.record import Record
from riverceval.options import values
from riverceval.options.values import PullRequest
from riverceval.secrets import GITHUB_TOKENS

_PUBLIC_API = "https://api.github.com"
_HOW_TO_GET_A_TOKEN = (
    'set GITHUB_TOKEN or GH_TOKEN, as in export GH_TOKEN="$(gh auth token)"; '
    "in a workflow, add GITHUB_TOKEN: ${{ github.token }} under env"
)


class Api(Record):
    url: str

    @property
    def is_local(self) -> bool:
        return urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")

    def check_serves(self, pull: PullRequest) -> None:
        """Another server may have a repository of the same name."""
        own = urlsplit(self.url).netloc.lower()
        site = os.environ.get("GITHUB_SERVER_URL", "").lower().partition("://")[2].rstrip("/")
        if pull.host not in ("", own, own.removeprefix("api."), site, "github.com" if self.is_local else ""):
            url = _PUBLIC_API if pull.host == "github.com" else f"https://{pull.host}/api/v3"
            hint = f"if that is a GitHub server, set GITHUB_API_URL to its API, such as {url}"
            raise InputError(f"{pull} is on {pull.host}, but the API in use is {self.url}", hint=hint)


def api() -> Api:
    url = os.environ.get("GITHUB_API_URL", "").strip().rstrip("/") or _PUBLIC_API
    if not re.fullmatch(r"(?ai)https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?(?:/[\w./~-]*)?", url):
        # It is not quoted, because it may hold a password.
        raise InputError("GITHUB_API_URL is not an address", hint="write it as https://HOST/api/v3, or unset it")
    return Api(url)


def token() -> str:
    for name in GITHUB_TOKENS:
        if value := os.environ.get(name, "").strip():
            if not re.fullmatch(r"[!-~]+", value):
                raise InputError(f"{name} has a space or another character that no token has", hint="copy it again")
            return value
    raise InputError("there is no token for GitHub", hint=_HOW_TO_GET_A_TOKEN)


def pull_of_the_event() -> PullRequest | None:
    """None outside GitHub Actions, and for an event that is about no pull request, such as a push."""
    path = os.environ.get("GITHUB_EVENT_PATH")
    if not path:
        return None
    try:
        event = json.loads(Path(path).read_bytes())
        issue = event.get("issue") or {}
        pull = event.get("pull_request") or (issue if "pull_request" in issue else None)
        if not pull:
            return None
        repository = (event.get("repository") or {}).get("full_name") or os.environ["GITHUB_REPOSITORY"]
        return values.pull_request(f"{repository}#{pull.get('number') or event['number']}")
    except (OSError, ValueError, AttributeError, KeyError, TypeError, InputError):
        hint = "name the pull request, as in --comment octo/app#12"
        raise InputError("is not an event of GitHub Actions (GITHUB_EVENT_PATH)", file=path, hint=hint) from None
