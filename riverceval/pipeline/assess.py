"""Takes trials through collect, parse, judge and score. Those that make no call go in batches, on every core."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from riverceval.calls.caller import Caller
from riverceval.config import Config
from riverceval.core.case_result import CaseResult
from riverceval.core.cores import in_batches, map_on_cores
from riverceval.core.reply import Outcome, Reply
from riverceval.judges.base import Judge
from riverceval.pipeline.collect import collect, collect_here
from riverceval.pipeline.judge import judge, judge_warnings
from riverceval.pipeline.parse import parse
from riverceval.pipeline.plan import Trial
from riverceval.pipeline.score import score, warnings_of
from riverceval.scoring.checks import Strictness

_TRIALS_IN_A_BATCH = 100
_BATCHES_WORTH_A_CORE = 10
_FIRST_NEW_FIELD = CaseResult._fields.index("status")


class Assessed(NamedTuple):
    results: list[CaseResult]
    warnings: list[str]


class _Batch(NamedTuple):
    """For each trial, what another process has to send back."""

    results: list[tuple[Any, ...]]
    """Without the case, the repeat and the skills, which the trial has."""
    oddities: list[tuple[str, ...]]


def assess(trials: Sequence[Trial], who_judges: Judge, caller: Caller, strictness: Strictness) -> Assessed:
    def scored(some: Sequence[Trial], replies: Sequence[Outcome]) -> _Batch:
        reviews = parse(some, replies, caller.config.author)
        results = score(some, reviews, judge(some, reviews, who_judges, caller), strictness)
        oddities = [review.warnings if isinstance(review, Reply) else () for review in reviews]
        return _Batch([result[_FIRST_NEW_FIELD:] for result in results], oddities)

    if _needs_a_caller(trials, caller.config):  # calls and recordings are planned as a whole
        may_be_asked = any(trial.case.needs_a_judge for trial in trials)
        batches = [scored(trials, collect(trials, caller, who_judges.prepare if may_be_asked else None))]
    else:
        parts = in_batches(trials, _TRIALS_IN_A_BATCH)
        batches = map_on_cores(lambda some: scored(some, collect_here(some)), parts, _BATCHES_WORTH_A_CORE)
    results = [
        CaseResult._make((trial.assignment.case, trial.repeat, trial.assignment.skills, *rest))
        for trial, rest in zip(trials, chain(*(batch.results for batch in batches)), strict=True)
    ]
    oddities = [each for batch in batches for each in batch.oddities]
    return Assessed(results, [*warnings_of(trials, oddities), *judge_warnings(trials, results, who_judges)])


def _needs_a_caller(trials: Sequence[Trial], config: Config) -> bool:
    all_answer_here = all(trial.variant.reviewer.instant for trial in trials)
    return bool(config.recordings or config.scheduler or config.judge_makes_calls) or not all_answer_here
