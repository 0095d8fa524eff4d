"""What a score needs beside it to mean something: its interval, the blind floor, and the other reviewers."""

from riverceval.judges.base import Judge
from riverceval.model.case import ReviewCase
from riverceval.model.metrics import Counts
from riverceval.model.review_run import ReviewerResult, ReviewRun
from riverceval.reviewers.blind import FLOOR, guess, guesses_for
from riverceval.scoring.checks import Strictness, count_matches
from riverceval.scoring.comparison import against_the_first
from riverceval.scoring.ranking import rank
from riverceval.scoring.records import rivals_of
from riverceval.scoring.statistics import share_intervals


def with_context(run: ReviewRun, strictness: Strictness, judge: Judge) -> ReviewRun:
    warnings = list(run.warnings)
    if not run.reviewers[0].counts.labelled:
        warnings.append('no case has "expected", so there is no precision or recall to measure')
    intervals = map(_intervals, run.reviewers)
    if len(run.reviewers) > 1:
        rivals, others = rivals_of(run), [each.name for each in run.reviewers[1:]]
        between = [against_the_first(rivals, name).to_json() for name in others]
        run = run.replace(between=tuple(between), ranking=rank(rivals))
    return run.replace(
        reviewers=tuple(each.replace(intervals=own) for each, own in zip(run.reviewers, intervals, strict=True)),
        floor=_floor(run, strictness, judge),
        warnings=tuple(warnings),
    )


def _intervals(reviewer: ReviewerResult) -> dict[str, tuple[float, float]]:
    by_case = [Counts.sum([result.counts for result in repeats]) for repeats in reviewer.by_case().values()]
    rows = {counts: tuple(counts.ratios().values()) for counts in set(by_case)}
    ratios = reviewer.counts.ratios()
    intervals = zip(ratios, share_intervals([rows[counts] for counts in by_case]), strict=True)
    return {name: span for name, span in intervals if span and ratios[name].total}


def _floor(run: ReviewRun, strictness: Strictness, judge: Judge) -> tuple[str, Counts] | None:
    cases = [repeats[0].case for repeats in run.reviewers[0].by_case().values()]
    scored = [case for case in cases if case.diff and (case.expected is not None or case.is_guard)]
    if not any(case.expected for case in scored):
        return None

    names = guesses_for(FLOOR, by_meaning=judge.reads_summaries)

    def score(case: ReviewCase) -> list[Counts]:
        assert case.diff
        guesses = [guess(name, case.diff) for name in names]
        return [count_matches(case, each, strictness, judge.offline_verdict(case, each)) for each in guesses]

    by_guess = zip(*map(score, scored), strict=True)
    totals = dict(zip(names, map(Counts.sum, by_guess), strict=True))
    metric = "recall" if any(counts.unlabelled for counts in totals.values()) else "f1"
    if metric == "recall":  # flagging every line would win, so a guess may say no more than the wordiest reviewer
        amounts = {name: counts.findings_per_case or 0 for name, counts in totals.items()}
        most = max(min(amounts.values()), *(each.counts.findings_per_case or 0 for each in run.reviewers))
        totals = {name: counts for name, counts in totals.items() if amounts[name] <= most}
    return max(totals.items(), key=lambda total: total[1].ratios()[metric].value or 0)
