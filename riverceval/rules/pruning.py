"""Takes rules out of skills: those that `--disable` names, and those that cannot affect a diff."""

from collections.abc import Collection, Iterable, Sequence

from riverceval.errors import InputError, raise_all
from riverceval.model.diff import Diff
from riverceval.model.skill import Catalogue, Rule, Skill
from riverceval.rules.evidence import EVIDENCE_LENGTH
from riverceval.rules.matching import RuleSearch, SourceFile
from riverceval.rules.structure import DIRECTIVE
from riverceval.text import searchable, suggest


def refuse_unknown_rules(names: Sequence[str], catalogues: Collection[Catalogue]) -> None:
    skills = (skill for catalogue in catalogues for skill in catalogue.skills)
    known = {name for skill in skills for rule in skill.rules for name in _names_of(skill, rule)}
    raise_all(
        InputError(
            f'--disable names the unknown rule "{name}"',
            hint=suggest(name, known) or "`riverceval skills list --json` shows the ids",
        )
        for name in names
        if name not in known
    )


def without_rules(catalogue: Catalogue, names: Sequence[str]) -> Catalogue:
    """The catalogue without these rules, each named by its id or as `skill/rule`."""
    skills = []
    for skill in catalogue.skills:
        kept = tuple(rule for rule in skill.rules if _names_of(skill, rule).isdisjoint(names))
        if gone := [rule.id for rule in skill.rules if rule not in kept]:
            # The text is what recordings and digests go by.
            skill = skill.replace(rules=kept, rules_text=f"{skill.rules_text}\n# disabled: {', '.join(gone)}\n")
        skills.append(skill)
    return Catalogue(skills, warnings=catalogue.warnings, folders=catalogue.folders)


def _names_of(skill: Skill, rule: Rule) -> set[str]:
    return {rule.id, f"{skill.id}/{rule.id}"}


def without_idle_rules(diff: Diff, skills: Iterable[Skill]) -> tuple[Skill, ...]:
    """Skills that give the same findings on this diff, with fewer rules."""
    files = list(map(SourceFile, diff.files))
    lowered = "\n".join(file.lowered for file in files)
    kept = (
        (skill, tuple(rule for rule in skill.rules if _may_matter(rule, skill, files, lowered))) for skill in skills
    )
    return tuple(skill.replace(rules=rules) for skill, rules in kept if rules)


def _may_matter(rule: Rule, skill: Skill, files: Sequence[SourceFile], lowered: str) -> bool:
    """Whether the rule could affect the findings on these files, whatever its conditions are."""
    # A secret rule is also tried on the part of a long line that another rule quotes, where an anchor may match.
    if (
        rule.secret
        and rule.may_match(lowered)
        and any(len(line) > EVIDENCE_LENGTH for file in files for line in file.lines())
    ):
        return True
    # A directive that names it also silences the same rule of another skill.
    if DIRECTIVE in lowered and any(searchable(f"{name}/{rule.id}") in lowered for name in (skill.id, *skill.aliases)):
        return True
    try:
        return rule.may_match(lowered) and _matches_a_line(rule, files, len(lowered))
    except TimeoutError:
        return True


def _matches_a_line(rule: Rule, files: Sequence[SourceFile], size: int) -> bool:
    """Whether its bare pattern does, in any file."""
    lines = (line for file in files if rule.may_match(file.lowered) for line in file.lines())
    return RuleSearch(rule, size).matches_any(rule.pattern, lines)
