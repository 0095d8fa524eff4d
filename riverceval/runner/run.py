"""Plans a task's trials, and runs them or says what they would call and cost."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec import UNSET

from riverceval.calls.caller import Answer, Call, Caller
from riverceval.calls.responders import INSTANT, USES_SKILLS, AsksModel, Kind, Responder
from riverceval.errors import InputError
from riverceval.model.comparison import Edits
from riverceval.model.reply import Price, Usage
from riverceval.model.results import CaseResult, PlanResult
from riverceval.model.run import Attachments, Forecast, ReviewerForecast, ShownPrompt, Side, SuiteRun
from riverceval.parsers.reading import Review
from riverceval.redaction import hide_secrets
from riverceval.runner.task import AnyTask, AnyTrial, Plan, RefPlan, plan_trials
from riverceval.scoring.comparison import compare_with_ref
from riverceval.scoring.gates import gates_on_edits, with_comparison
from riverceval.text import CHARACTERS_IN_A_TOKEN, clip, nfc, tokens_in

_USUAL_REPLY_TOKENS = 500
_NOT_ASKED: Answer[Any] = Answer()


@contextmanager
def planned(task: AnyTask) -> Iterator[Plan]:
    """The trials with those of `--against` or `--ablate`. The files of a ref last as long as this context does."""
    plan, asked = plan_trials(task), task.options.comparison
    if (asked.against or asked.ablate) and not any(each.responder.kind in USES_SKILLS for each in task.variants):
        flag = "--against" if asked.against else "--ablate"
        cause = f"{flag} changes the skills, and {task.variants[0].name} does not use them"
        raise InputError(cause, hint="use heuristic, a model, an agent or a command as the reviewer")
    if asked.against:
        from riverceval.loader.snapshot import snapshot
        from riverceval.runner.against import plan_against

        with snapshot(asked.against) as ref:
            yield plan_against(plan, ref)
    elif asked.ablate:
        from riverceval.runner.ablation import plan_ablation

        yield plan_ablation(plan)
    else:
        yield plan


def run_plan(plan: Plan, caller: Caller) -> tuple[SuiteRun, Attachments]:
    task, options, trials = plan.task, plan.task.options, [*plan.trials, *plan.side]
    answered = iter(caller.answer([task.call(trial) for trial in trials if trial.is_asked], task.before_paying))
    answers = [next(answered) if trial.is_asked else _NOT_ASKED for trial in trials]
    scored = task.score(trials, answers, caller)
    own, side = scored[: len(plan.trials)], scored[len(plan.trials) :]
    results = _by_variant(plan.trials, own)

    run = task.summarize(results).with_warnings([*task.warnings, *caller.warnings, *caller.journal.warnings()])
    cases = {each.case.name: each.case for each in (*(plan.at_ref.before if plan.at_ref else ()), *plan.trials)}
    run, attachments = task.conclude(run, side), task.attachments(list(cases.values()), results)
    attachments = attachments.replace(answers=dict(_whole_answers(plan.trials, answers)))
    if options.comparison.ablate:
        from riverceval.runner.ablation import ablation_of

        run = _with_side(run, "without a skill", plan.side, side).replace(ablation=ablation_of(plan, own, side))
    if plan.at_ref:
        run, baseline = _compared_with_ref(run, plan, plan.at_ref, scored)
        attachments = attachments.replace(baseline=baseline)
    needs_diffs = "html" in options.output.formats or options.history.run_id or options.comparison.baseline
    return hide_secrets(run, attachments, task.secrets, keep_diffs=bool(needs_diffs))


def _whole_answers(trials: Sequence[AnyTrial], answers: Sequence[Answer[Any]]) -> Iterator[tuple[tuple[str, int], str]]:
    for trial, answer in zip(trials, answers, strict=False):
        if isinstance(answer.value, Review) and answer.value.answer:
            yield (trial.case.name, trial.repeat), answer.value.answer


def _compared_with_ref(
    run: SuiteRun, plan: Plan, at_ref: RefPlan, scored: Sequence[CaseResult | PlanResult]
) -> tuple[SuiteRun, SuiteRun]:
    """The run with its comparison, and the ref's run."""
    task, asked = plan.task, plan.task.options.comparison
    results = dict(zip(map(id, (*plan.trials, *plan.side)), scored, strict=True))
    edits, untested = at_ref.edits, at_ref.untested_skills(results)
    before, former = (
        _by_variant(trials, [results[id(trial)] for trial in trials]) for trials in (at_ref.before, at_ref.former)
    )
    side = [_acceptable(trial, results[id(trial)], edits) for trial in plan.side]
    run = _with_side(run, f"at {asked.against}", plan.side, side, former).with_warnings(task.warnings)
    baseline = task.summarize(before)
    comparison = compare_with_ref(baseline, run, asked.against, edits).replace(untested_skills=untested or UNSET)
    run = with_comparison(run, comparison, significant=asked.significant).with_gates(gates_on_edits(comparison, edits))
    return run, baseline


def _acceptable(trial: AnyTrial, result: CaseResult | PlanResult, edits: Edits) -> CaseResult | PlanResult:
    """An edit may be what does away with an error: it deletes the case, or mends the ref's command."""
    if result.status != "error" or not (result.name in edits.former or trial.variant.responder.kind is Kind.COMMAND):
        return result
    if edits.are_accepted:
        return result.replace(status="skipped")
    problem = result.problems[0]
    hint = "; ".join(filter(None, [problem.hint, "--allow-uncompared leaves this case out of the comparison"]))
    return result.replace(problems=(problem.replace(hint=hint),))


def forecast(plan: Plan, caller: Caller) -> Forecast:
    """For `--dry-run`."""
    from riverceval.runner.reviews import ReviewTask

    task, asked = plan.task, (trial for trial in (*plan.trials, *plan.side) if trial.is_asked)
    trials = list({id(trial.question): trial for trial in asked}.values())  # those that share a question share its call
    calls = list(map(task.call, trials))
    recorded = list(map(caller.recorded, calls))
    by_variant = _by_variant(trials, list(zip(calls, recorded, strict=True)))
    reviewers = tuple(
        forecast_of(
            each.name, task.recorded_as(each), each.responder, each.price, by_variant.get(each.name, []), caller
        )
        for each in task.variants
    )
    judge = None
    if isinstance(task, ReviewTask) and task.judge.responder:
        stand_in = "x" * _USUAL_REPLY_TOKENS * CHARACTERS_IN_A_TOKEN
        verdicts = [(call, caller.recorded(call)) for call in task.likely_judge_calls(trials, recorded, stand_in)]
        judge = forecast_of(
            task.judge.name, task.judge.recorded_as, task.judge.responder, task.judge.price, verdicts, caller
        )
    warnings = list(task.warnings)
    stale, unchecked = to_prune(task, caller) if task.options.calls.prune else ([], [])
    return Forecast(
        reviewers=reviewers,
        judge=judge,
        prune=tuple(map(str, stale)),
        warnings=tuple(dict.fromkeys(warnings + unchecked)),
    )


def to_prune(task: AnyTask, caller: Caller) -> tuple[list[Path], list[str]]:
    """For `--prune`: the stale recordings, and warnings about those that could not be checked."""
    from riverceval.runner.pruning import stale_recordings

    return stale_recordings(task, caller)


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
    run: SuiteRun,
    label: str,
    trials: Sequence[AnyTrial],
    results: Sequence[CaseResult | PlanResult],
    former: Mapping[str, Sequence[Any]] | None = None,
) -> SuiteRun:
    """An error on the side is an error of the run."""
    errors = {
        name: failed
        for name, own in _by_variant(trials, results).items()
        if (failed := tuple(each for each in own if each.status == "error"))
    }
    usage = Usage.of([call for result in results if (call := result.call)])
    side = Side(label, errors, usage, {name: tuple(own) for name, own in former.items()} if former else UNSET)
    return run.replace(side=side, status="error" if errors else run.status)


def forecast_of(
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
