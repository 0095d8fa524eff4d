"""Tells which rules could have no say on a diff, whatever their conditions."""

from collections.abc import Iterable, Sequence

from riverceval.model.diff import Diff
from riverceval.model.skill import Rule, Skill
from riverceval.rules.evidence import SHOWN
from riverceval.rules.matching import matches_a_line
from riverceval.rules.remarks import DIRECTIVE
from riverceval.rules.source import SourceFile
from riverceval.text import searchable


def without_idle_rules(diff: Diff, skills: Iterable[Skill]) -> tuple[Skill, ...]:
    """Skills that give the same findings on this diff, with fewer rules."""
    files = list(map(SourceFile, diff.files))
    lowered = "\n".join(file.lowered for file in files)
    kept = ((skill, tuple(rule for rule in skill.rules if _has_a_say(rule, skill, files, lowered))) for skill in skills)
    return tuple(skill.replace(rules=rules) for skill, rules in kept if rules)


def _has_a_say(rule: Rule, skill: Skill, files: Sequence[SourceFile], lowered: str) -> bool:
    # A secret rule is also tried on the part of a long line that another rule quotes, where an anchor may match.
    if rule.secret and rule.may_match(lowered) and any(len(line) > SHOWN for file in files for line in file.lines()):
        return True
    # A directive that names it also silences the same rule of another skill.
    if DIRECTIVE in lowered and any(searchable(f"{name}/{rule.id}") in lowered for name in (skill.id, *skill.aliases)):
        return True
    try:
        return rule.may_match(lowered) and matches_a_line(rule, files, len(lowered))
    except TimeoutError:
        return True
