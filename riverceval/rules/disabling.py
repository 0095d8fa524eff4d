"""Takes rules out of catalogues, for `--disable`."""

from collections.abc import Collection, Sequence

from riverceval.errors import InputError, raise_all
from riverceval.model.skill import Catalogue, Rule, Skill
from riverceval.text import suggest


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
