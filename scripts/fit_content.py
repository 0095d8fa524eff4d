"""Fits the `content` ranker's mix, with the diff in each skill's `fixtures/*.md` as a change that it should lead.

Usage: python scripts/fit_content.py SKILLS [DATASET ITS_SKILLS]...

Each further planner dataset counts towards the fit too. A folder of skills may be `builtin`.
"""

import statistics
import sys
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from riverceval.errors import InputError, raise_all
from riverceval.loader.changes import load_diff
from riverceval.loader.skills import load_catalogue
from riverceval.loader.suites.cases import load_dataset
from riverceval.model.diff import Diff
from riverceval.model.skill import Catalogue, Skill
from riverceval.options import values
from riverceval.planning import ContentRanker, Mix, Ranker, Selector, Situation, impact_tags, make_ranker

GRID = [Mix(*each) for each in product((0, 0.05, 0.1, 0.2, 1 / 3), (0, 0.02, 0.1), (10, 30, 100))]
NAMED = {"text alone": Mix(0, 0, 10), "tags 1/3, glob 0.1, half 10": Mix(1 / 3, 0.1, 10), "content": Mix()}


class Change(NamedTuple):
    diff: Diff
    selected: list[Skill]
    right: set[str]


def own_fixtures(catalogue: Catalogue) -> Iterator[Change]:
    """In the skill's own phase and contexts. No ranker could help a skill that selection drops, so that is left out."""
    selector = Selector(catalogue.skills)
    for skill in catalogue.skills:
        for path in sorted(skill.path.parent.glob("fixtures/*.md")):
            try:
                diff = load_diff(path)
            except InputError as error:
                print(f"left out {skill.id}/{path.name}: {error.cause}", file=sys.stderr)
                continue
            situation = Situation(diff.paths, skill.phases[0], ("diff", *skill.input_context))
            selected = selector.select(situation)
            if skill in selected:
                yield Change(diff, selected, {skill.id})
            else:
                print(f"left out {skill.id}/{path.name}: the skill is not selected for it", file=sys.stderr)


def dataset_cases(path: str, catalogue: Catalogue) -> Iterator[Change]:
    suite = load_dataset(Path(path))
    raise_all(suite.errors)
    selector = Selector(catalogue.skills)
    for case in suite.cases:
        if case.expected_any and not case.prompt:
            situation = Situation(case.diff.paths, case.phase, case.contexts, case.dependencies)
            selected = selector.select(situation)
            yield Change(case.diff, selected, set(map(catalogue.id_of, case.expected_any)))


def hits(ranker: Ranker, changes: Sequence[Change]) -> list[bool]:
    rankings = (ranker(each.selected, each.diff, impact_tags(each.diff), "").skills for each in changes)
    return [bool(ranked) and ranked[0].id in each.right for ranked, each in zip(rankings, changes, strict=True)]


def hits_by_mix(catalogue: Catalogue, changes: Sequence[Change]) -> dict[Mix, list[bool]]:
    ranker, found = ContentRanker(catalogue.skills), {}
    for mix in dict.fromkeys([*GRID, *NAMED.values()]):
        ranker.mix = mix
        found[mix] = hits(ranker, changes)
    return found


def best_mixes(tables: Sequence[dict[Mix, list[bool]]], without: Sequence[int] = ()) -> list[Mix]:
    """Those that lead with the right skill most often, not counting some fixtures of the first table."""
    totals = {mix: sum(sum(table[mix]) for table in tables) - sum(tables[0][mix][at] for at in without) for mix in GRID}
    return [mix for mix in GRID if totals[mix] == max(totals.values())]


def held_out(tables: Sequence[dict[Mix, list[bool]]], fixtures: Sequence[Change]) -> float:
    """Each skill's fixtures under the mix that is fitted without them. Mixes that tie share the credit."""
    total = 0.0
    for right in {frozenset(each.right) for each in fixtures}:
        own = [at for at, each in enumerate(fixtures) if each.right == right]
        total += statistics.fmean(sum(tables[0][mix][at] for at in own) for mix in best_mixes(tables, own))
    return total


def main(skills: str, *others: str) -> None:
    catalogue = load_catalogue([values.skills(skills)])
    fixtures = list(own_fixtures(catalogue))
    if not fixtures:
        raise InputError("no skill has a fixtures/*.md with a diff that selects it", file=skills)
    sets = [(catalogue, fixtures)]
    for dataset, folder in zip(others[::2], others[1::2], strict=True):
        catalogue = load_catalogue([values.skills(folder)])
        sets.append((catalogue, list(dataset_cases(dataset, catalogue))))
    tables = [hits_by_mix(*each) for each in sets]
    rows = {
        "cases": [len(changes) for _, changes in sets],
        "tags": [sum(hits(make_ranker("tags", own.skills, "balanced"), changes)) for own, changes in sets],
        **{name: [sum(table[mix]) for table in tables] for name, mix in NAMED.items()},
    }
    for name, counts in rows.items():
        print(f"{name:<28}", *(f"{count:>4}" for count in counts))
    print(f"{'held out by skill':<28} {held_out(tables, fixtures):>4.1f}")
    print(f"{len({id for each in fixtures for id in each.right})} skills; best:", *best_mixes(tables))


if __name__ == "__main__":
    if len(sys.argv) % 2:
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except InputError as error:
        sys.exit(str(error))
