"""Who leads a run of several reviewers, and whether the lead is real."""

from riverceval.model.comparison import Evidence
from riverceval.model.record import Json, Record


class Rival(Record):
    name: str
    lead: float | None
    """The leader's score less its own."""
    paired: int
    """How many cases both finished."""
    evidence: Evidence
    """About the leader: `better` means that its lead is real."""
    paired_lead: float | None = None

    def to_json(self) -> Json:
        tested = {"paired": self.paired, "pairedLead": self.paired_lead, **self.evidence.to_json()}
        return {"name": self.name, "lead": self.lead, **tested}


class Ranking(Record):
    metric: str
    leader: str
    score: float | None
    rivals: tuple[Rival, ...]
    """Best first."""

    @property
    def order(self) -> list[str]:
        return [self.leader, *(rival.name for rival in self.rivals)]

    def to_json(self) -> Json:
        return {
            "metric": self.metric,
            "order": self.order,
            "leader": self.leader,
            "runnerUp": self.rivals[0].name,
            "leads": [rival.to_json() for rival in self.rivals],
        }
