"""What a model or a command gives back."""

import json
from collections.abc import Mapping

from riverceval.errors import ReviewerError
from riverceval.model.finding import Finding
from riverceval.model.record import Record
from riverceval.model.run import Problem

Stats = Mapping[str, object]
NO_STATS: Stats = {}


class Reply(Record):
    """A reviewer's raw answer. Parsing comes after, so that a stored reply can be scored again."""

    text: str = ""
    findings: tuple[Finding, ...] | None = None
    """Once the text is parsed. Built-in reviewers give these and no text."""
    folders: tuple[str, ...] = ()
    """Where the reviewer ran, to make its absolute paths relative."""
    exit_code: int = 0
    """Anything but 0 is an error unless the text has findings."""
    ending: str = ""
    """A command's exit code and last words, for that error."""
    stats: Stats = NO_STATS
    duration_ms: int = 0
    replayed: bool = False
    """It comes from a recording, and cost nothing now."""
    warnings: tuple[str, ...] = ()
    answer: str = ""
    """Once the text is parsed: the text without an agent's wrapping or a model's reasoning."""

    def whole_text(self) -> str:
        """For a built-in reviewer, its findings as JSON."""
        if self.text or self.findings is None:
            return self.text
        return json.dumps({"findings": [each.to_json() for each in self.findings]}, indent=1, ensure_ascii=False)


class Failure(Record):
    """In place of a reply, when there is no usable one."""

    problem: Problem
    stats: Stats = NO_STATS
    duration_ms: int = 0
    exit_code: int = -1
    replayed: bool = False

    @staticmethod
    def of(error: ReviewerError, duration_ms: int = 0) -> "Failure":
        return Failure(Problem(error.code, str(error), error.hint), error.stats, duration_ms, error.exit_code)


Outcome = Reply | Failure


class Price(Record):
    """US dollars for a million tokens."""

    of_input: float
    of_output: float

    def cost(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.of_input + output_tokens * self.of_output) / 1e6


def with_cost(stats: Stats, price: Price | None) -> Stats:
    used_in, used_out = stats.get("inputTokens"), stats.get("outputTokens")
    if price and isinstance(used_in, int) and isinstance(used_out, int):
        return {**stats, "costUsd": price.cost(used_in, used_out)}
    return stats
