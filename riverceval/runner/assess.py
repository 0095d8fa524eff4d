"""Takes trials through collect, parse, judge and score."""

from collections.abc import Sequence

from riverceval.calls.caller import Caller
from riverceval.judges.base import Judge
from riverceval.model.case_result import CaseResult
from riverceval.model.record import Record
from riverceval.model.reply import Reply
from riverceval.runner.collect import collect
from riverceval.runner.judge import judge, judge_warnings
from riverceval.runner.parse import parse
from riverceval.runner.plan import Trial
from riverceval.runner.score import score, warnings_of
from riverceval.scoring.checks import Strictness


class Assessed(Record):
    results: list[CaseResult]
    warnings: list[str]


def assess(trials: Sequence[Trial], who_judges: Judge, caller: Caller, strictness: Strictness) -> Assessed:
    may_be_asked = any(trial.case.needs_a_judge for trial in trials)
    reviews = parse(
        trials, collect(trials, caller, who_judges.prepare if may_be_asked else None), caller.options.reviewers.author
    )
    results = score(trials, reviews, judge(trials, reviews, who_judges, caller), strictness)
    oddities = [review.warnings if isinstance(review, Reply) else () for review in reviews]
    return Assessed(results, [*warnings_of(trials, oddities), *judge_warnings(trials, results, who_judges)])
