"""The reviewers that need no model: the skills' rules, and the blind ones, which show what a suite gives away."""

from collections.abc import Callable, Iterable, Iterator

from riverceval.calls.responders import Kind
from riverceval.model.diff import Diff, FileDiff
from riverceval.model.finding import Finding
from riverceval.model.reply import NO_STATS, Reply
from riverceval.reviewers.base import Request, Reviewer
from riverceval.rules.engine import apply_rules

_SUSPICION = "may be null, leak memory, overflow or crash."
"""The commonest faults, which a judge of words takes for some defects."""
_BLIND_MESSAGE = f"Finding: It {_SUSPICION} Evidence: See above. Fix: Look again. Severity: critical Confidence: high"
_PAST_ANY_END = 1_000_000


def _stock_remarks(file: FileDiff) -> Iterator[tuple[int, int, str]]:
    """On the middle added line of each hunk: its code, and the commonest faults."""
    for hunk in file.hunks:
        for line, code in _middle(file.replace(hunks=(hunk,)).added()):
            yield line, line, f"`{code.strip()}` {_SUSPICION}"


def _middle(lines: Iterable[tuple[int, str]]) -> list[tuple[int, str]]:
    listed = list(lines)
    return listed[len(listed) // 2 :][:1]


# From a file's diff to the ranges to flag, each with its message.
GUESSES: dict[str, Callable[[FileDiff], Iterable[tuple[int, int, str]]]] = {
    "silent": lambda file: (),
    "middle-line": lambda file: ((line, line, _BLIND_MESSAGE) for line, _ in _middle(file.added())),
    "every-line": lambda file: ((line, line, _BLIND_MESSAGE) for line, _ in file.added()),
    "every-hunk": _stock_remarks,
    "whole-file": lambda file: [(1, _PAST_ANY_END, _BLIND_MESSAGE)],
    "quoted-lines": lambda file: ((line, line, code.strip()) for line, code in file.added()),
}


class Heuristic(Reviewer):
    """Runs the skills' rules."""

    name, kind = "heuristic", Kind.BUILT_IN

    def __init__(self, language: str = "en") -> None:
        self._language = language

    def identity(self, request: Request) -> dict[str, str]:
        rules = {f'the rules of "{skill.id}"': skill.rules_text for skill in request.skills}
        return {**super().identity(request), "--lang": self._language, **rules}

    def ask(self, request: Request) -> Reply:
        assert request.diff
        results = apply_rules(request.diff, request.skills, self._language)
        return Reply(findings=results.findings, stats={"ignored": results.ignored} if results.ignored else NO_STATS)


class Blind(Reviewer):
    """Flags lines without reading them, by one of GUESSES."""

    kind = Kind.BLIND

    def __init__(self, name: str) -> None:
        self.name = name

    def ask(self, request: Request) -> Reply:
        assert request.diff
        return Reply(findings=guess(self.name, request.diff))


def guess(name: str, diff: Diff) -> tuple[Finding, ...]:
    return tuple(
        Finding(file.path, first, last, "critical", "high", message)
        for file in diff.files
        for first, last, message in GUESSES[name](file)
    )
