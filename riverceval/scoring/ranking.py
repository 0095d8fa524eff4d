"""Sorts the reviewers of one run, and tests the leader against each of the others."""

from collections.abc import Mapping

from riverceval.model.metrics import Ratio
from riverceval.model.ranking import Ranking, Rival
from riverceval.model.saved_run import CaseScore, SavedRun
from riverceval.scoring.statistics import difference
from riverceval.scoring.verdicts import metric_for, values, weigh


def rank(run: SavedRun) -> Ranking:
    metric = metric_for([[record for cases in run.reviewers.values() for record in cases.values()]])
    scores = {
        name: Ratio.sum(record.ratios[metric] for record in cases.values()).value
        for name, cases in run.reviewers.items()
    }
    errors = {name: sum(record.error for record in cases.values()) for name, cases in run.reviewers.items()}
    leader, *others = sorted(scores, key=lambda name: (scores[name] is None, -(scores[name] or 0), errors[name]))

    def rival(name: str) -> Rival:
        records = _finished_by_both(run.reviewers[name], run.reviewers[leader])
        lead, paired_lead = difference(scores[name], scores[leader]), difference(*values(records, metric))
        return Rival(name, lead, len(records), weigh(records, metric), paired_lead)

    rivals = map(rival, others)
    return Ranking(metric, leader, scores[leader], tuple(rivals))


def _finished_by_both(
    one: Mapping[str, CaseScore], other: Mapping[str, CaseScore]
) -> list[tuple[CaseScore, CaseScore]]:
    """A crash lowers a score, but is no evidence of how well anyone reviews."""
    pairs = ((record, other[name]) for name, record in one.items() if name in other)
    return [pair for pair in pairs if not any(record.error or record.skipped for record in pair)]
