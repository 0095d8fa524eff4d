"""The result of `--dry-run`, and its JSON."""

from riverceval.model.record import Json, Record
from riverceval.model.reply import Price
from riverceval.model.run import FORMAT_VERSION


class Tokens(Record):
    """An estimate for all of a reviewer's calls."""

    sent: int
    received: int
    most_received: int


class ReviewerForecast(Record):
    name: str
    reviews: int
    recorded: int
    calls: int
    tokens: Tokens | None = None
    """None for a command, whose prompt is its own affair."""
    price: Price | None = None

    def cost(self, *, at_most: bool = False) -> float | None:
        if not (self.tokens and self.price):
            return None
        return self.price.cost(self.tokens.sent, self.tokens.most_received if at_most else self.tokens.received)

    def to_json(self) -> Json:
        return {
            "name": self.name,
            "reviews": self.reviews,
            "recorded": self.recorded,
            "calls": self.calls,
            "inputTokens": self.tokens.sent if self.tokens else None,
            "outputTokens": self.tokens.received if self.tokens else None,
            "costUsd": self.cost(),
            "maxCostUsd": self.cost(at_most=True),
        }


class Forecast(Record, kw_only=True):
    """What a run would call, cost and prune. Nothing was checked, so it has no status."""

    reviewers: tuple[ReviewerForecast, ...]
    judge: ReviewerForecast | None = None
    """Its calls are the most that it could need."""
    prune: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def to_json(self) -> Json:
        return {
            "formatVersion": FORMAT_VERSION,
            "kind": "dry-run",
            "reviewers": [reviewer.to_json() for reviewer in self.reviewers],
            "judge": self.judge.to_json() if self.judge else None,
            "prune": list(self.prune),
            "warnings": list(self.warnings),
        }


class ShownPrompt(Record):
    """The result of `--show-prompt`."""

    case: str
    text: str

    def to_json(self) -> Json:
        return {"kind": "prompt", "case": self.case, "prompt": self.text}
