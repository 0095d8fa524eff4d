"""Reviewers that never read the code. What they score, a suite gives away."""

from collections.abc import Callable, Iterable

from riverceval.model.diff import Diff
from riverceval.model.finding import Finding
from riverceval.model.reply import Reply
from riverceval.model.request import Request
from riverceval.reviewers.base import Reviewer

_MESSAGE = "Finding: Something is off. Evidence: See above. Fix: Look again. Severity: critical Confidence: high"
_PAST_ANY_END = 1_000_000

Added = list[tuple[int, str]]

# From a file's added lines to the ranges to flag, each with its message.
GUESSES: dict[str, Callable[[Added], Iterable[tuple[int, int, str]]]] = {
    "silent": lambda added: (),
    "middle-line": lambda added: ((line, line, _MESSAGE) for line, _ in added[len(added) // 2 :][:1]),
    "every-line": lambda added: ((line, line, _MESSAGE) for line, _ in added),
    "whole-file": lambda added: [(1, _PAST_ANY_END, _MESSAGE)],
    "quoted-lines": lambda added: ((line, line, code.strip()) for line, code in added),
}
FLOOR = ("middle-line", "every-line", "quoted-lines")


def guesses_for(names: Iterable[str], *, by_meaning: bool) -> list[str]:
    """By place, quoting each line is the same as flagging it."""
    return [name for name in names if by_meaning or name != "quoted-lines"]


class Blind(Reviewer):
    def __init__(self, name: str) -> None:
        self.name = name

    def review(self, request: Request) -> Reply:
        assert request.diff
        return Reply(findings=guess(self.name, request.diff))


def guess(name: str, diff: Diff) -> tuple[Finding, ...]:
    return tuple(
        Finding(file.path, first, last, "critical", "high", message)
        for file in diff.files
        for first, last, message in GUESSES[name](list(file.added()))
    )
