"""A saved run, reduced to what a comparison needs."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from riverceval.model.case import Source
from riverceval.model.metrics import Counts, Ratio
from riverceval.model.record import Json, Record
from riverceval.model.run import Problem


class CaseScore(Record):
    """One case of a saved run, averaged over its repeats."""

    ratios: Mapping[str, Ratio]
    flaws: Mapping[str, float]
    """The case has regressed when one of these rises. One that is not listed is 0."""
    details: Mapping[str, float] | None
    """Further flaws, which count only when both runs have saved them."""
    fingerprint: str | None
    """Of the case's diff and answers. River Review's files have none."""
    held_out: bool
    error: bool
    source: Source | None
    problems: tuple[Problem, ...]
    repeats: Sequence[Json] = ()
    """As they were saved."""

    @property
    def skipped(self) -> bool:
        return "skipped" in [each.get("status") for each in self.repeats]

    @property
    def passes(self) -> bool:
        """In every repeat."""
        return self.ratios["passRate"].value == 1

    @property
    def has_unlabelled(self) -> bool:
        return any(each.get("counts", {}).get("unlabelled") for each in self.repeats)

    @property
    def summaries(self) -> list[str]:
        return sorted(defect.get("summary") or "" for each in self.repeats[:1] for defect in each.get("expected", ()))

    def used(self, key: str) -> float | None:
        """Tokens or dollars, averaged over the repeats."""
        stats = [each["stats"] for each in self.repeats if isinstance(each.get("stats"), dict)]
        amounts = [each[key] for each in stats if isinstance(each.get(key), int | float)]
        return sum(amounts) / len(amounts) if amounts else None

    def moves_since(self, old: "CaseScore") -> dict[str, tuple[float, float]]:
        """Each flaw that differs, before and after."""
        before, after = dict(old.flaws), dict(self.flaws)
        if old.details is not None and self.details is not None:
            before, after = {**before, **old.details}, {**after, **self.details}
        moves = {name: (before.get(name, 0), after.get(name, 0)) for name in {**before, **after}}
        return {name: move for name, move in moves.items() if abs(move[0] - move[1]) > 1e-9}


@lru_cache(maxsize=2**12)  # most cases come to the same few small numbers
def mean_ratios(total: Counts, repeats: int, passed: int) -> Mapping[str, Ratio]:
    """A case's ratios, averaged so that runs with different numbers of repeats weigh their cases alike."""
    total = total.replace(cases=repeats, passed=passed)
    if total.guards:  # the first release did not count these
        total = total.replace(false_positives=total.found)
    return {name: Ratio(hits / repeats, out_of / repeats) for name, (hits, out_of) in total.ratios().items()}


class SavedRun(Record):
    file: str
    kind: str
    reviewers: Mapping[str, Mapping[str, CaseScore]]
    """Records by reviewer and case. A planner run has one "reviewer"."""
    suites: Sequence[str] = ()
    judge: str = "place"
    """With its digest, where the name alone does not tell."""
    command: str = ""
