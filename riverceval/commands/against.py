"""`--against REF`: today's cases once more, with the skills and the prompt template of a git ref."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from riverceval.commands.baselines import Run, with_gate
from riverceval.errors import InputError
from riverceval.loader.runs import reduce_run
from riverceval.loader.skill_cases import suites_beside
from riverceval.loader.snapshot import Snapshot, snapshot
from riverceval.loader.suites.reading import CaseFilter
from riverceval.model.record import Json, Record
from riverceval.model.review_run import ReviewRun
from riverceval.model.skill import Catalogue, Skill
from riverceval.options import Options
from riverceval.reviewers.variants import Variant
from riverceval.runner.plan import Assigner, Plan, Trial, unknown_skills
from riverceval.scoring.comparison import compare_with_ref
from riverceval.text import clip


class OldSide(Record):
    planned: Plan
    """With the trials that differ at the ref as its side."""
    added: set[tuple[str, str]]
    """Each variant and case that needs a skill which the ref lacks."""


@contextmanager
def at_ref(options: Options, catalogues: Iterable[Catalogue], prompts: Sequence[Path] = ()) -> Iterator[Snapshot]:
    sources = [*(folder for catalogue in catalogues for folder in catalogue.folders), *prompts]
    with snapshot(options.comparison.against, [*sources, *filter(None, [options.calls.recordings])]) as old:
        if not any(map(old.holds, sources)):
            cause = f"--against has nothing to compare, because no skill or prompt of this run is in {old.repository}"
            raise InputError(cause, hint="name your own skills with --skills DIR")
        yield old


def committed_recordings(old: Snapshot, options: Options) -> Path | None:
    return (
        old.locate(options.calls.recordings)
        if options.calls.recordings and old.holds(options.calls.recordings)
        else None
    )


def skills_gone(old: Snapshot, then: Catalogue, today: Catalogue) -> list[str]:
    gone = clip(", ".join(skill.id for skill in then.skills if not today.find(skill.id)), 400)
    return [f"these skills of {old.ref} are gone, and any cases beside them too: {gone}"] if gone else []


def prompt_of(variant: Variant) -> Path | None:
    return variant.reviewer.home if variant.reviewer.needs_skills else None


def plan_old_side(planned: Plan, old: Snapshot, options: Options) -> OldSide:
    catalogues = {today: old.catalogue(today) for today in {variant.catalogue for variant in planned.variants}}
    assigners = {then: Assigner(then, options.skills.excluded_tags) for then in catalogues.values()}
    variants = {variant.name: _with_old_prompt(variant, old) for variant in planned.variants}
    committed = committed_recordings(old, options)
    side, added = [], set()
    for trial in planned.trials:
        variant, catalogue = variants[trial.variant.name], catalogues[trial.variant.catalogue]
        if unknown_skills(trial.case, catalogue):
            added.add((variant.name, trial.case.name))
        elif variant.reviewer.uses_skills and not trial.is_skipped:
            then = Trial(variant, assigners[catalogue].assign(trial.case), trial.repeat, committed)
            if _what_it_gets(then) != _what_it_gets(trial):
                side.append(then)
    warnings = [
        *planned.warnings,
        *(line for today, then in catalogues.items() for line in skills_gone(old, then, today)),
    ]
    warnings += (
        line for today, then in catalogues.items() for line in _untested_edits(old, then, today, planned, options)
    )
    if not (side or added):
        warnings.append(f"the skills of these cases are the same as at {old.ref}, so the two sides cannot differ")
    return OldSide(planned.replace(side=side, warnings=warnings), added)


def with_old_side(run: ReviewRun, added: set[tuple[str, str]], options: Options) -> ReviewRun:
    """A case whose skills are the same on both sides has one review, which serves both."""
    differing = {(each.name, result.case.name, result.repeat): result for each in run.side for result in each.results}
    reviewers = [
        each.replace(
            results=tuple(
                differing.get((each.name, result.case.name, result.repeat), result)
                for result in each.results
                if (each.name, result.case.name) not in added
            )
        )
        for each in run.reviewers
    ]
    before = run.replace(reviewers=tuple(each for each in reviewers if each.results)).to_json()
    return compared(before, run.replace(side_label=f"at {options.comparison.against}"), options)


def compared(before: Json, run: Run, options: Options) -> Run:
    comparison = compare_with_ref(reduce_run(before, options.comparison.against), reduce_run(run.to_json(), run.suite))
    return with_gate(run, comparison, options)


def _untested_edits(old: Snapshot, then: Catalogue, today: Catalogue, planned: Plan, options: Options) -> Iterator[str]:
    """An edit looks harmless when the cases that would show its harm are gone."""
    tested = {skill.id for trial in planned.trials if not trial.is_skipped for skill in trial.assignment.skills}
    for skill in today.skills:
        earlier = then.find(skill.id)
        if earlier and earlier.content != skill.content:
            if gone := sorted(_case_names(earlier) - _case_names(skill)):
                yield f'"{skill.id}" was edited, and these cases of {old.ref} are gone: {clip("; ".join(gone), 400)}'
            elif skill.id not in tested and not options.suite.is_partial:
                yield f'"{skill.id}" was edited, and no case of this run tests it'


def _case_names(skill: Skill) -> set[str]:
    return {name for suite in suites_beside(skill, CaseFilter(limit=0), []) for name in suite.names}


def _with_old_prompt(variant: Variant, old: Snapshot) -> Variant:
    """Its catalogue stays today's, so that both sides' recordings have one owner."""
    if not (prompt := prompt_of(variant)):
        return variant
    then = old.locate(prompt)
    try:
        return variant.replace(reviewer=variant.reviewer.with_prompt(then if then.exists() else None))
    except InputError as error:
        raise old.renamed(error) from None


def _what_it_gets(trial: Trial) -> object:
    return trial.variant.reviewer, [skill.content for skill in trial.assignment.skills]
