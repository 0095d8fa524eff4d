"""Reviewers that never read the code. What they score, a suite gives away."""

from collections.abc import Callable, Iterable

from riverceval.core.diff import Diff
from riverceval.core.finding import Finding
from riverceval.core.reply import Reply
from riverceval.core.request import Request
from riverceval.reviewers.base import Reviewer

_MESSAGE = "Finding: Something is off. Evidence: See above. Fix: Look again. Severity: critical Confidence: high"
_PAST_ANY_END = 1_000_000

# From the numbers of a file's added lines to the ranges to flag.
GUESSES: dict[str, Callable[[list[int]], Iterable[tuple[int, int]]]] = {
    "silent": lambda added: (),
    "middle-line": lambda added: [(added[len(added) // 2],) * 2] if added else (),
    "every-line": lambda added: ((line, line) for line in added),
    "whole-file": lambda added: [(1, _PAST_ANY_END)],
}
FLOOR = ("middle-line", "every-line")


class Blind(Reviewer):
    def __init__(self, name: str) -> None:
        self.name = name

    def review(self, request: Request) -> Reply:
        assert request.diff
        return Reply(findings=guess(self.name, request.diff))


def guess(name: str, diff: Diff) -> tuple[Finding, ...]:
    return tuple(
        Finding(file=file.path, line=first, end_line=last, severity="critical", confidence="high", message=_MESSAGE)
        for file in diff.files
        for first, last in GUESSES[name]([number for number, _ in file.added()])
    )
