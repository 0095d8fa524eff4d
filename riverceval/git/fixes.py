"""Reads the commits that fixed known defects, for those who judge a review or vet a case."""

import re
from collections.abc import Sequence
from pathlib import Path

from riverceval import limits
from riverceval.git.commits import Commit, read_commits
from riverceval.git.diffs import DIFF_OPTIONS, DIFF_SETTINGS
from riverceval.git.process import stream
from riverceval.model.case import Fix
from riverceval.secrets import HIDDEN, Secrets, secrets_in_code, secrets_in_prose

_LINE_BYTES = 1_000
_TO_THE_LAST_CHANGE = rb"(?ms).*^(?!\+\+\+ |--- )[+-][^\n]*\n"


def read_fixes(folder: Path, refs: Sequence[str]) -> dict[str, Fix]:
    """The fix that each ref names, without its secrets, in three git calls however many there are.

    A ref is left out if the repository lacks its commit, or that commit's parent.
    """
    commits = {ref: commit for ref, commit in read_commits(folder, refs).items() if commit.parents}
    if not commits:
        return {}
    diffs = _diffs(folder, list(dict.fromkeys(commits.values())))
    return {ref: _without_secrets(commit.message, diffs[commit.id]) for ref, commit in commits.items()}


def _diffs(folder: Path, commits: Sequence[Commit]) -> dict[str, str]:
    """The start of each commit's diff against its first parent."""
    requests = "".join(f"{commit.id} {commit.parents[0]}\n" for commit in commits).encode()
    diffs = {f"{commit.id}\n".encode(): bytearray() for commit in commits}
    with stream(folder, *DIFF_SETTINGS, "diff-tree", "--stdin", *DIFF_OPTIONS, stdin=requests) as output:
        diff = bytearray()
        for line in output:
            if line in diffs:  # no line of a diff is a bare id
                diff = diffs[line]
            elif len(diff) < limits.FIX_BYTES:
                # A long line is cut at a space, since half a secret would not be recognised.
                diff += line if len(line) <= _LINE_BYTES else line[: max(line.rfind(b" ", 0, _LINE_BYTES), 1)] + b"\n"
    return {heading.decode().strip(): _as_text(diff) for heading, diff in diffs.items()}


def _as_text(diff: bytearray) -> str:
    """A diff that was cut ends on a changed line, since a header with nothing after it cannot be parsed."""
    if len(diff) >= limits.FIX_BYTES:
        diff = diff[: kept.end() if (kept := re.match(_TO_THE_LAST_CHANGE, diff)) else 0]
    return diff.decode(errors="replace")


def _without_secrets(message: str, diff: str) -> Fix:
    """A fix is often what takes a secret out of the code."""
    secrets = Secrets(dict.fromkeys(secrets_in_prose(message), HIDDEN) | secrets_in_code(diff))
    return Fix(secrets.hide(message), secrets.hide(diff))
