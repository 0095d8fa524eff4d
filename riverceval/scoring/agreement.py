"""How far two judges agree on the same reviews."""

from collections import Counter
from collections.abc import Sequence

from riverceval.model.comparison import Agreement, Dispute, Pair
from riverceval.model.flaws import name_of_defect
from riverceval.model.record import Json


def agreement(pairs: Sequence[Pair], judges: tuple[str, str]) -> Agreement:
    decisions: list[tuple[bool, bool]] = []
    disputed, other_reviews = [], set()
    for pair in pairs:
        for name in pair.changes["rejudged"]:
            for old, new in zip(pair.before[name].repeats, pair.after[name].repeats, strict=False):
                if "matches" not in old or "matches" not in new or _seen(old) != _seen(new):
                    other_reviews.add((pair.after_name, name))
                    continue
                found = [{match["expected"] for match in each["matches"]} for each in (old, new)]
                for index, defect in enumerate(new.get("expected", ())):
                    before, after = index in found[0], index in found[1]
                    decisions.append((before, after))
                    if before != after:
                        summary = defect.get("summary") or name_of_defect(defect)
                        disputed.append(Dispute(pair.after_name, name, index, summary, before, after))
    return Agreement(judges, len(decisions), kappa(decisions), tuple(disputed), len(other_reviews))


def kappa(decisions: Sequence[tuple[bool, bool]]) -> float | None:
    """Cohen's: 1 is full agreement and 0 is chance. None when both always say the same one thing."""
    if not decisions:
        return None
    first, second = (sum(column) / len(decisions) for column in zip(*decisions, strict=True))
    observed = sum(one == other for one, other in decisions) / len(decisions)
    by_chance = first * second + (1 - first) * (1 - second)
    return (observed - by_chance) / (1 - by_chance) if by_chance < 1 else None


def _seen(case: Json) -> tuple[Counter[str], list[str]]:
    """What a judge was given. The order of the findings does not matter."""
    findings = Counter(
        ascii([each.get(key) for key in ("file", "line", "endLine", "severity", "message")])
        for each in case.get("findings", ())
    )
    return findings, [name_of_defect(each) + (each.get("summary") or "") for each in case.get("expected", ())]
