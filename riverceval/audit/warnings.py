"""Weak spots that show in a suite without running it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from riverceval.model.case import PlannerCase, ReviewCase
from riverceval.model.skill import Catalogue, Skill
from riverceval.runner.plan import Assignment

Cases = Sequence[ReviewCase | PlannerCase]


def failing_already(cases: Cases, passing: Cases) -> Iterator[str]:
    passed = {case.name for case in passing}
    return (f'"{case.name}" fails already, so it can kill no mutant' for case in cases if case.name not in passed)


def about_review_suite(
    cases: Sequence[ReviewCase], assignments: Sequence[Assignment], skills: Sequence[Skill]
) -> Iterator[str]:
    yield from _untested_skills(assignments, skills)
    for case in cases:
        yield from _untouched_lines(case)
    yield from _about_diffs(cases)
    dev, held_out = (
        {each.category for case in cases if case.held_out == wanted for each in case.expected or () if each.category}
        for wanted in (False, True)
    )
    if any(case.held_out for case in cases):
        yield from (f'the held-out slice lacks the category "{category}"' for category in sorted(dev - held_out))


def about_dataset(cases: Sequence[PlannerCase], catalogue: Catalogue) -> Iterator[str]:
    for case in cases:
        about = set(map(catalogue.id_of, case.expected_any))
        if others := [name for name in case.expected_top1 if catalogue.id_of(name) not in about]:
            yield f'"{case.name}": expectedTop1 accepts skills outside expectedAny: {", ".join(others)}'
    yield from _about_diffs(cases)


def _untested_skills(assignments: Sequence[Assignment], skills: Sequence[Skill]) -> Iterator[str]:
    firing = {skill for each in assignments if each.case.min_findings or each.case.expected for skill in each.skills}
    guarded = {skill for each in assignments if each.case.is_guard for skill in each.skills}
    unreached = []
    for skill in skills:
        lacking = [kind for kind, tested in (("firing", firing), ("guard", guarded)) if skill not in tested]
        if len(lacking) == 2 and not skill.rules:
            unreached.append(skill.id)
        elif lacking:
            yield f'the skill "{skill.id}" has no {" case and no ".join(lacking)} case'
    if unreached:
        yield f"these skills have no rules, no firing case and no guard case: {', '.join(unreached)}"


def _untouched_lines(case: ReviewCase) -> Iterator[str]:
    if not case.diff:
        return
    for path in sorted({anchor.file for anchor in case.silent_on}.difference(case.diff.paths)):
        yield f'"{case.name}" has a silence anchor in {path}, which is not in the diff'
    touched: dict[str, set[int]] = {path: set() for path in case.diff.paths}
    for file in case.diff.files:
        for hunk in file.hunks:
            following = hunk.new_start
            for number, line in hunk.numbered():
                if line[0] != " ":  # a removal touches the line that takes its place
                    touched[file.path].add(number or following)
                following += number is not None
    for each in (each for each in case.expected or () if each.file):
        lines = touched.get(each.file)
        if lines is None or (
            each.line and not any(each.line <= line <= (each.end_line or each.line) for line in lines)
        ):
            yield f'"{case.name}" expects {each.place}, which the diff does not touch'


def _about_diffs(cases: Cases) -> Iterator[str]:
    by_text = defaultdict(list)
    for case in cases:
        if case.diff and case.diff.files:  # a planner case may have only a prompt
            by_text[case.diff.text].append(case.name)
            if any(hunk.miscounted for file in case.diff.files for hunk in file.hunks):
                yield f'"{case.name}": its diff has wrong hunk counts, so git and other tools may refuse it'
    for names in by_text.values():
        if len(names) > 1:
            yield "these cases repeat the same diff: " + ", ".join(f'"{name}"' for name in names)
