"""Finds the credentials in a run's diffs. A reply may quote them, so they are taken out of its findings too."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import asdict

from riverceval.model.case import PlannerCase, ReviewCase
from riverceval.model.diff import Diff, Hunk
from riverceval.model.finding import Finding, labels_of
from riverceval.model.record import Record
from riverceval.secrets import HIDDEN, hide_in_code, hide_in_reply

_LINE_CHARACTERS = 4_000  # a page shows a tenth of that
_LINES_AT_ONCE = 2_000
_BETWEEN_LINES = "\n\0\n"  # no pattern reaches across it
_KEY_BLOCK = re.compile(r"BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,9}-----(.*?)(?:-----END|\Z)", re.DOTALL)
_KEY_LINE = re.compile(r"(?<!\n)[A-Za-z0-9+/=]{24,}")  # without the sign that starts a line of the diff


class Credentials:
    def __init__(self, cases: Collection[tuple[ReviewCase | PlannerCase, Diff | None]]) -> None:
        """Each case comes with as much of its diff as is kept."""
        lines = {case.name: set(_lines_of(case, diff)) for case, diff in cases}
        self._safe = dict(_changed_by_hiding(list(set().union(*lines.values()))))
        self.of_case: dict[str, set[str]] = defaultdict(set)
        for case, diff in cases:
            for line in filter(self._safe.__contains__, lines[case.name]):
                self.of_case[case.name].update(_hidden_values(line, self._safe[line]))
            for hunk in (hunk for file in diff.files for hunk in file.hunks) if diff else ():
                self.of_case[case.name].update(_private_keys(hunk))
            self.of_case[case.name].difference_update(diff.paths if diff else ())  # as in secret = "keys/v2.pem"

    def learn_from_rules(self, case: ReviewCase, findings: Iterable[Finding]) -> None:
        """A rule may know a secret that the general patterns do not, and its evidence has the line without it."""
        for finding in findings:
            if case.diff and HIDDEN in finding.message and HIDDEN in (safe := _evidence(finding)):
                line = _line_at(case.diff, finding)
                if line and line not in self._safe:
                    self._safe[line] = safe
                    self.of_case[case.name].update(_hidden_values(" ".join(line.split()), safe))

    def learn_from_words(self, case: ReviewCase, findings: Iterable[Finding]) -> None:
        """For a diff that is cut, because a finding may quote the part that was not searched."""
        lines = {line for finding in findings for line in finding.message.split("\n")}
        for line, safe in _changed_by_hiding(list(lines)):
            self.of_case[case.name].update(_hidden_values(line, safe))

    def hide_in_diff(self, diff: Diff) -> Diff:
        files = (file.replace(hunks=tuple(map(self._hide_in_hunk, file.hunks))) for file in diff.files)
        return diff.replace(files=tuple(files))

    def _hide_in_hunk(self, hunk: Hunk) -> Hunk:
        lines = ((line[0], line[1:_LINE_CHARACTERS]) for line in hunk.body.split("\n"))
        body = "\n".join([sign + self._safe.get(text, text) for sign, text in lines])
        return hunk.replace(body=without(body, _private_keys(hunk)))


def without(value: Any, secrets: Collection[str]) -> Any:
    """A copy of JSON or of a named tuple, with these hidden in each of its texts."""
    if not secrets:
        return value
    if isinstance(value, str):
        for secret in sorted((each for each in secrets if each in value), key=len, reverse=True):
            value = value.replace(secret, HIDDEN)
        return value
    if isinstance(value, Mapping):
        return {without(key, secrets): without(item, secrets) for key, item in value.items()}
    if isinstance(value, Record):
        return value.replace(**{name: without(item, secrets) for name, item in asdict(value).items()})
    if isinstance(value, tuple | list):
        return getattr(type(value), "_make", type(value))([without(item, secrets) for item in value])
    return value


def _lines_of(case: ReviewCase | PlannerCase, diff: Diff | None) -> Iterator[str]:
    for file in diff.files if diff else ():
        for hunk in file.hunks:
            yield from [line[1:_LINE_CHARACTERS] for line in hunk.body.split("\n")]
    if isinstance(case, PlannerCase):
        yield from case.prompt.split("\n")
    else:
        yield from (*case.context.split("\n"), case.pull_request, case.repository.url if case.repository else "")


def _changed_by_hiding(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Many lines at once, because each call reads the environment."""
    for start in range(0, len(lines), _LINES_AT_ONCE):
        some = lines[start : start + _LINES_AT_ONCE]
        text = _BETWEEN_LINES.join([hide_in_code(line).replace("\0", " ") for line in some])
        for line, safe in zip(some, hide_in_reply(text, public="").split(_BETWEEN_LINES), strict=True):
            if HIDDEN in safe and safe != line:
                yield line, safe


def _hidden_values(line: str, safe: str) -> Iterator[str]:
    """What stood where `safe` has its marks. A plain word is left out, since a message may well use it."""
    first, *rest = safe.split(HIDDEN)
    start = len(first)
    for between in rest if line.startswith(first) else ():
        end = line.find(between, start + 1) if between else len(line)
        value = line[start : max(end, start)]
        if len(value) >= (6 if re.search(r"\d", value) and not value.isdigit() else 16):
            yield value
        start = end + len(between)


def _private_keys(hunk: Hunk) -> list[str]:
    """Their lines, none of which looks like a credential by itself."""
    blocks = _KEY_BLOCK.findall(hunk.body) if "PRIVATE KEY" in hunk.body else ()
    return [line for block in blocks for line in _KEY_LINE.findall(block)]


def _evidence(finding: Finding) -> str:
    return labels_of(finding.message).get("Evidence", "").replace("\n", " ")


def _line_at(diff: Diff, finding: Finding) -> str:
    for hunk in (hunk for file in diff.files if file.path == finding.file for hunk in file.hunks):
        if hunk.new_start <= (finding.line or -1) <= hunk.new_end:
            return hunk.new_side()[(finding.line or 0) - hunk.new_start][1:_LINE_CHARACTERS]
    return ""
