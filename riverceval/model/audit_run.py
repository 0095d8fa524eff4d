"""The result of an audit, and its JSON."""

from riverceval.model.case import Source
from riverceval.model.metrics import Counts, Ratio
from riverceval.model.record import Json, Record
from riverceval.model.run import Gate, Origin, Status, outcome_of, run_json


class MutantResult(Record):
    skill: str
    rule: str | None
    """None for a mutant of the skill's selection."""
    change: str
    killed_by: str | None
    remedy: str
    """The case that would kill it, in words."""
    source: Source

    def to_json(self) -> Json:
        return {
            "skill": self.skill,
            "rule": self.rule,
            "change": self.change,
            "killed": self.killed_by is not None,
            "killedBy": self.killed_by,
            "remedy": None if self.killed_by else self.remedy,
        }


class BlindResult(Record):
    name: str
    counts: Counts
    passes: list[str]
    undeserved: list[str]
    """The cases among `passes` that expect a finding."""
    remedy: str

    def to_json(self) -> Json:
        return {"name": self.name, **self.counts.summary(), "passes": self.passes, "remedy": self.remedy}


class AuditRun(Record, kw_only=True):
    """The result of `audit`."""

    suites: tuple[str, ...]
    origin: Origin
    mutants: tuple[MutantResult, ...]
    blind: tuple[BlindResult, ...]
    warnings: tuple[str, ...]
    gates: tuple[Gate, ...] = ()
    left_out: tuple[tuple[str, str | None], ...] = ()
    """Each built-in skill and rule that has nothing to do with the suites. The rule is None for a skill's selection."""
    prompt_only: tuple[str, ...] = ()
    """The skills that have no rule to mutate."""

    @property
    def score(self) -> Ratio:
        return Ratio(sum(mutant.killed_by is not None for mutant in self.mutants), len(self.mutants))

    @property
    def status(self) -> Status:
        return outcome_of(self.gates, 0)

    def to_json(self) -> Json:
        return run_json(
            "audit",
            self.status,
            self.gates,
            self.warnings,
            meta={"suites": list(self.suites), **self.origin.to_json()},
            score=self.score.value,
            mutants=[mutant.to_json() for mutant in self.mutants],
            blindReviewers=[blind.to_json() for blind in self.blind],
            leftOut=[{"skill": skill, "rule": rule} for skill, rule in self.left_out],
            promptOnly=list(self.prompt_only),
        )
