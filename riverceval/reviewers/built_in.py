"""The reviewers that need no model: the skills' rules, and the blind ones, which show what a suite gives away."""

from collections.abc import Callable, Iterable

from riverceval.calls.responders import Kind
from riverceval.model.diff import Diff
from riverceval.model.finding import Finding
from riverceval.model.reply import NO_STATS, Reply
from riverceval.reviewers.base import Request, Reviewer
from riverceval.rules.engine import apply_rules

_BLIND_MESSAGE = "Finding: Something is off. Evidence: See above. Fix: Look again. Severity: critical Confidence: high"
_PAST_ANY_END = 1_000_000

# From a file's added lines, with their numbers, to the ranges to flag, each with its message.
GUESSES: dict[str, Callable[[list[tuple[int, str]]], Iterable[tuple[int, int, str]]]] = {
    "silent": lambda added: (),
    "middle-line": lambda added: ((line, line, _BLIND_MESSAGE) for line, _ in added[len(added) // 2 :][:1]),
    "every-line": lambda added: ((line, line, _BLIND_MESSAGE) for line, _ in added),
    "whole-file": lambda added: [(1, _PAST_ANY_END, _BLIND_MESSAGE)],
    "quoted-lines": lambda added: ((line, line, code.strip()) for line, code in added),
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
        for first, last, message in GUESSES[name](list(file.added()))
    )
