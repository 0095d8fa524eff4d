"""Adds the side trials of `--against` or `--ablate` to a plan."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from msgspec.structs import astuple

from riverceval.commands import against
from riverceval.errors import InputError
from riverceval.model.review_run import ReviewRun
from riverceval.model.skill import Catalogue
from riverceval.options import Options
from riverceval.runner.ablation import ablation_of, trials_without
from riverceval.runner.plan import Plan


@contextmanager
def with_side(
    planned: Plan, catalogues: Iterable[Catalogue], options: Options
) -> Iterator[tuple[Plan, Callable[[ReviewRun], ReviewRun]]]:
    """The plan, and what to make of its run. The files of a ref last as long as this does."""
    planned = _checked(planned, "--against" if options.comparison.against else "--ablate")
    if options.comparison.against:
        prompts = list(filter(None, map(against.prompt_of, planned.variants)))
        with against.at_ref(options, catalogues, prompts) as old:
            planned, added = astuple(against.plan_old_side(planned, old, options))
            yield planned, lambda run: against.with_old_side(run, added, options)
    elif side := list(trials_without(planned.trials)):
        yield (
            planned.replace(side=side),
            lambda run: run.replace(ablation=ablation_of(run), side_label="without a skill"),
        )
    else:
        raise InputError("--ablate has nothing to leave out, because no skill applies to any case")


def _checked(planned: Plan, flag: str) -> Plan:
    if not any(variant.reviewer.uses_skills for variant in planned.variants):
        cause = f"{flag} changes the skills, and {planned.variants[0].name} does not use them"
        raise InputError(cause, hint="use heuristic, a model or a command as the reviewer")
    warnings = [
        f"{variant.name} does not seem to read $RIVERCEVAL_SKILLS, which is all that {flag} changes for a command"
        for variant in planned.variants
        if variant.reviewer.may_overlook_skills
    ]
    return planned.replace(warnings=[*planned.warnings, *warnings])
