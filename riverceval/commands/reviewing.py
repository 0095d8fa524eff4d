"""What `fixtures`, `eval` and `review` share: from a plan to a run, through the stages."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import astuple

from riverceval.calls.caller import Caller
from riverceval.errors import InputError
from riverceval.judges.base import Judge
from riverceval.model.case import ReviewCase
from riverceval.model.review_run import ReviewRun
from riverceval.model.run import Origin, Result
from riverceval.reviewers.variants import make_reviewers
from riverceval.runner.assess import assess
from riverceval.runner.gate import gate
from riverceval.runner.plan import Plan
from riverceval.runner.score import by_variant
from riverceval.scoring.checks import Strictness


def run_plan(planned: Plan, who_judges: Judge, caller: Caller, suites: tuple[str, ...], origin: Origin) -> ReviewRun:
    options, trials, own = caller.options, [*planned.trials, *planned.side], len(planned.trials)
    strictness = Strictness(not options.gates.no_format_check, options.gates.max_span, options.gates.severity)
    results, of_replies = astuple(assess(trials, who_judges, caller, strictness))
    reviewers = by_variant(planned.trials, results[:own])
    warnings = [*planned.warnings, *caller.warnings, *of_replies]
    if options.calls.recordings and not options.calls.replay:
        warnings += (line for variant in planned.variants for line in variant.reviewer.warnings())
    run = ReviewRun(
        command=options.command,
        suites=suites,
        origin=origin,
        reviewers=reviewers,
        side=by_variant(planned.side, results[own:]),
        has_recordings=bool(options.calls.recordings),
        judge=who_judges.info,
        gates=gate(reviewers, options),
        warnings=tuple(dict.fromkeys(warnings)),
    )
    if options.output.scorecard:
        from riverceval.runner.scorecard import with_context

        return with_context(run, strictness, who_judges)
    return run


def dry_run(planned: Plan, who_judges: Judge, caller: Caller) -> Result:
    from riverceval.runner.forecast import forecast

    result = forecast([*planned.trials, *planned.side], who_judges, caller)
    unused = caller.recordings.unused(caller.keys) if caller.options.calls.prune else []
    return result.replace(prune=tuple(map(str, unused)), warnings=tuple(planned.warnings))


def files_read_by(planned: Plan, cases: Sequence[ReviewCase], names: Collection[str], caller: Caller) -> Iterator[Path]:
    """Those of the idle variants too, because another run of this suite reads them."""
    options = caller.options
    yield from filter(None, [options.reviewers.prompt])
    for variant in planned.variants:
        yield from variant.reviewer.files_read()
    for idle in options.reviewers.idle_variants:
        yield from (Path(folder) for folder in idle.skills if folder != "builtin")
        if idle.reviewer.startswith("saved:"):
            with suppress(InputError):
                yield from (path for each in make_reviewers(idle, options, cases, names) for path in each.files_read())
    if options.calls.recordings:
        yield from caller.recordings.files()
