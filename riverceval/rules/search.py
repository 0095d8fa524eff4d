"""Finds every rule's hits in a diff. A big diff is searched in parts, which bounds memory and can use every core."""

from collections.abc import Sequence
from functools import partial

from riverceval.errors import ReviewerError
from riverceval.globs import matches
from riverceval.model.diff import Diff, FileDiff
from riverceval.model.record import Record
from riverceval.model.skill import Rule, Skill
from riverceval.rules.matching import Hit, hits
from riverceval.rules.remarks import DIRECTIVE
from riverceval.rules.source import SourceFile

PART_CHARACTERS = 500_000

_SHORT_PART = 10_000
"""Up to this many characters, most rules have no keyword in a whole part, and one look there rules them out."""


class Found(Record):
    skill: Skill
    rule: Rule
    hits: list[Hit]
    """In the order of the diff. There may be more than the rule's `maxFindings`."""


def search(diff: Diff, skills: Sequence[Skill]) -> list[Found]:
    """The rules that have hits, in the order of the skills."""
    if diff.size <= PART_CHARACTERS:
        return _search_part(skills, diff.files)
    merged = {(skill.id, rule.id): Found(skill, rule, []) for skill in skills for rule in skill.rules}
    # A part does not know what else has changed, so that is settled first.
    active = [_without_excused_rules(skill, diff) for skill in skills]
    for by_id in map(partial(_hits_by_id, active), _parts(diff)):
        for ids, own in by_id.items():
            merged[ids].hits.extend(own)
    return [found for found in merged.values() if found.hits]


def _without_excused_rules(skill: Skill, diff: Diff) -> Skill:
    return skill.replace(rules=tuple(rule for rule in skill.rules if not _is_excused(rule, diff.files)))


def _parts(diff: Diff) -> list[list[FileDiff]]:
    parts: list[list[FileDiff]] = []
    size = PART_CHARACTERS
    for file in diff.files:
        if size >= PART_CHARACTERS:
            parts.append([])
            size = 0
        parts[-1].append(file)
        size += sum(len(hunk.body) for hunk in file.hunks)
    return parts


def _hits_by_id(skills: Sequence[Skill], part: Sequence[FileDiff]) -> dict[tuple[str, str], list[Hit]]:
    return {(found.skill.id, found.rule.id): found.hits for found in _search_part(skills, part)}


def _search_part(skills: Sequence[Skill], part: Sequence[FileDiff]) -> list[Found]:
    files = list(map(SourceFile, part))
    lowered = "\n".join([file.lowered for file in files])
    is_long, has_directives = len(lowered) > _SHORT_PART, DIRECTIVE in lowered
    found = []
    for skill in skills:
        for rule in skill.rules:
            if (is_long or rule.may_match(lowered)) and not (rule.unless_changed and _is_excused(rule, part)):
                try:
                    # Ignored hits do not count towards the most, and are all counted.
                    own = hits(rule, files, len(lowered), None if has_directives else rule.max_findings)
                except TimeoutError:
                    raise too_slow(skill, rule) from None
                if own:
                    found.append(Found(skill, rule, own))
    return found


def too_slow(skill: Skill, rule: Rule) -> ReviewerError:
    return ReviewerError(
        f'the rule "{rule.id}" of "{skill.id}" ran past the time limit '
        "for a pattern; look for nested or overlapping repeats, such as (a+)+",
        "pattern-timeout",
    )


def _is_excused(rule: Rule, files: Sequence[FileDiff]) -> bool:
    for file in files if rule.unless_changed else ():  # noqa: SIM110  (any() takes longer than the matching)
        if matches(rule.unless_changed, file.path):
            return True
    return False
