"""Runs a plan, or says what running it would call and cost."""

from collections.abc import Sequence
from typing import Any

from riverceval.calls.caller import Answer, Call, Caller
from riverceval.calls.responders import INSTANT, AsksModel, Responder
from riverceval.errors import InputError
from riverceval.model.reply import Price, Usage
from riverceval.model.results import CaseResult, PlanResult
from riverceval.model.run import Attachments, Forecast, ReviewerForecast, ShownPrompt, Side, SuiteRun
from riverceval.runner.reviews import ReviewTask
from riverceval.runner.sides import ablation_of, results_at_ref
from riverceval.runner.task import AnyTrial, Plan
from riverceval.scoring.comparison import compare_with_ref
from riverceval.scoring.gates import with_comparison
from riverceval.text import CHARACTERS_IN_A_TOKEN, clip, nfc, tokens_in

_USUAL_REPLY_TOKENS = 500
_NOT_ASKED: Answer[Any] = Answer()


def run_plan(plan: Plan, caller: Caller) -> tuple[SuiteRun, Attachments]:
    task, options, trials = plan.task, plan.task.options, [*plan.trials, *plan.side]
    answered = iter(caller.answer([task.call(trial) for trial in trials if trial.is_asked], task.before_paying))
    answers = [next(answered) if trial.is_asked else _NOT_ASKED for trial in trials]
    scored = task.score(trials, answers, caller)
    own, side = scored[: len(plan.trials)], scored[len(plan.trials) :]
    results = _by_variant(plan.trials, own)

    run = task.summarize(results).with_warnings([*task.warnings, *caller.warnings])
    run, attachments = task.conclude(run, side), task.attachments(results)
    if options.comparison.ablate:
        run = _with_side(run, "without a skill", plan.side, side).replace(ablation=ablation_of(plan, own, side))
    if ref := options.comparison.against:
        run = _with_side(run, f"at {ref}", plan.side, side)
        before = task.summarize(_by_variant(*results_at_ref(plan, own, side)))
        run = with_comparison(run, compare_with_ref(before, run, ref), significant=options.comparison.significant)
        attachments = attachments.replace(baseline=before)
    return run, attachments


def forecast(plan: Plan, caller: Caller) -> Forecast:
    """For `--dry-run`."""
    task, trials = plan.task, [trial for trial in (*plan.trials, *plan.side) if trial.is_asked]
    calls = list(map(task.call, trials))
    recorded = list(map(caller.recorded, calls))
    by_variant = _by_variant(trials, list(zip(calls, recorded, strict=True)))
    reviewers = tuple(
        _forecast(each.name, task.recorded_as(each), each.responder, each.price, by_variant.get(each.name, []), caller)
        for each in task.variants
    )
    judge = None
    if isinstance(task, ReviewTask) and task.judge.responder:
        stand_in = "x" * _USUAL_REPLY_TOKENS * CHARACTERS_IN_A_TOKEN
        verdicts = [(call, caller.recorded(call)) for call in task.likely_judge_calls(trials, recorded, stand_in)]
        judge = _forecast(
            task.judge.name, task.judge.recorded_as, task.judge.responder, task.judge.price, verdicts, caller
        )
    unused = caller.unused_recordings() if task.options.calls.prune else []
    return Forecast(
        reviewers=reviewers, judge=judge, prune=tuple(map(str, unused)), warnings=tuple(dict.fromkeys(task.warnings))
    )


def shown_prompt(trials: Sequence[AnyTrial], wanted: str) -> ShownPrompt:
    """For `--show-prompt`. The trials are of the cases that have `wanted` in their names."""
    exact = [each for each in trials if each.case.name in (nfc(wanted), f"{each.case.own_skill}: {nfc(wanted)}")]
    names = list(dict.fromkeys(trial.case.name for trial in exact or trials))
    if len(names) > 1:
        cause = f'{len(names):,} cases have "{wanted}" in their names: {clip("; ".join(names), 400)}'
        raise InputError(cause, hint="give --show-prompt the whole name of one")
    prompts = {each.variant.responder.prompt(each.question) for each in exact or trials}
    if len(prompts) > 1:
        raise InputError("the reviewers of this run get different prompts", hint="name one with --reviewer")
    return ShownPrompt(case=names[0], prompt=prompts.pop() or "")


def _by_variant(trials: Sequence[AnyTrial], items: Sequence[Any]) -> dict[str, list[Any]]:
    """Group what belongs to each trial by the name of its variant."""
    groups: dict[str, list[Any]] = {}
    for trial, item in zip(trials, items, strict=True):
        groups.setdefault(trial.variant.name, []).append(item)
    return groups


def _with_side(
    run: SuiteRun, label: str, trials: Sequence[AnyTrial], results: Sequence[CaseResult | PlanResult]
) -> SuiteRun:
    """An error on the side is an error of the run."""
    errors = {
        name: failed
        for name, own in _by_variant(trials, results).items()
        if (failed := tuple(result for result in own if result.status == "error"))
    }
    calls = [call for result in results if (call := result.call)]
    return run.replace(side=Side(label, errors, Usage.of(calls)), status="error" if errors else run.status)


def _forecast(
    name: str,
    recorded_as: str,
    responder: Responder[Any],
    price: Price | None,
    calls: Sequence[tuple[Call[Any], Answer[Any] | None]],
    caller: Caller,
) -> ReviewerForecast:
    """`calls` has each with its recorded answer. A new reply is taken to be as long as the recorded ones."""
    to_make = [call for call, answer in calls if not answer and responder.kind not in INSTANT]
    counts = ReviewerForecast(name, len(calls), sum(answer is not None for _, answer in calls), len(to_make))
    if to_make and not isinstance(responder, AsksModel):
        return counts
    longest = responder.client.max_tokens if isinstance(responder, AsksModel) else 0
    earlier = caller.recordings.of_responder(recorded_as) if any(call.key for call in to_make) else ()
    lengths = [count for each in earlier if isinstance(count := each.reply.stats.get("outputTokens"), int)]
    usual = min(sum(lengths) / len(lengths) if lengths else _USUAL_REPLY_TOKENS, longest)
    sent = sum(tokens_in(call.responder.prompt(call.question) or "") for call in to_make)
    received = round(usual * len(to_make))
    return counts.replace(
        input_tokens=sent,
        output_tokens=received,
        cost_usd=price and price.cost(sent, received),
        max_cost_usd=price and price.cost(sent, longest * len(to_make)),
    )
