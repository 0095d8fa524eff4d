"""Tests the suites themselves, by mutants and blind reviewers. It calls no command and no model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeVar

from riverceval.calls.caller import Progress
from riverceval.model.case import PlannerCase, ReviewCase
from riverceval.model.record import Record
from riverceval.model.results import Location
from riverceval.model.run import BlindResult, Mutant, MutationTarget

_Step = TypeVar("_Step")
Cases = Sequence[ReviewCase | PlannerCase]


class Audited(Record):
    """What the audit of one kind of suite has found."""

    mutants: Sequence[Mutant]
    left_out: Sequence[MutationTarget]
    warnings: Sequence[str]
    blind_reviewers: Sequence[BlindResult] = ()
    prompt_only: Sequence[str] = ()


def mutant_of(target: MutationTarget, change: str, killer: str | None, remedy: str, source: Location) -> Mutant:
    return Mutant(
        skill=target.skill,
        rule=target.rule,
        change=change,
        killed=killer is not None,
        killed_by=killer,
        remedy=None if killer else remedy,
        source=source,
    )


def target_of(mutant: Mutant) -> MutationTarget:
    return MutationTarget(mutant.skill, mutant.rule)


def with_progress(steps: Sequence[_Step], progress: Progress) -> Iterator[_Step]:
    for done, step in enumerate(steps):
        progress(done, len(steps))
        yield step
    progress(len(steps), len(steps))


def failing_already(cases: Cases, passing: Cases) -> Iterator[str]:
    passed = {case.name for case in passing}
    return (f'"{case.name}" fails already, so it can kill no mutant' for case in cases if case.name not in passed)


def diff_warnings(cases: Cases) -> Iterator[str]:
    by_text = defaultdict(list)
    for case in cases:
        if case.diff and case.diff.files:  # a planner case may have only a prompt
            by_text[case.diff.text].append(case.name)
            if any(hunk.miscounted for file in case.diff.files for hunk in file.hunks):
                yield f'"{case.name}": its diff has wrong hunk counts, so git and other tools may refuse it'
    for names in by_text.values():
        if len(names) > 1:
            yield "these cases repeat the same diff: " + ", ".join(f'"{name}"' for name in names)
