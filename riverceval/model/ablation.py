"""What one skill adds, as `--ablate` measures it."""

from riverceval.model.record import Json, Record


class Ablated(Record):
    skill: str
    reviewer: str
    cases: int
    changed: int
    """How many of them come out otherwise without it."""
    with_it: float | None
    without_it: float | None
    """Pass rates."""
    verdict: str
    """On having the skill."""
    p_value: float
    tokens: int
    """What it adds to each prompt, estimated."""

    def to_json(self) -> Json:
        return {
            "skill": self.skill,
            "reviewer": self.reviewer,
            "cases": self.cases,
            "changed": self.changed,
            "with": self.with_it,
            "without": self.without_it,
            "verdict": self.verdict,
            "pValue": self.p_value,
            "tokens": self.tokens,
        }
