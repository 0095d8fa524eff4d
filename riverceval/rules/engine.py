"""Runs the skills' rules on a diff."""

from collections.abc import Iterable, Iterator, Sequence, Set
from functools import partial
from operator import attrgetter

from msgspec.structs import astuple

from riverceval.errors import ReviewerError
from riverceval.globs import matches
from riverceval.model.diff import Diff, FileDiff
from riverceval.model.finding import Finding
from riverceval.model.record import Record
from riverceval.model.skill import Rule, Skill, Translations
from riverceval.rules.evidence import Span, quote
from riverceval.rules.matching import NO_NAMES, Hit, SourceFile, hits
from riverceval.rules.scanner import DIRECTIVE

_Key = tuple[str, int, str, str]
"""File, line, rule id and finding: what two skills with the same rule have in common."""
_IGNORED_NAMES = attrgetter("ignored_names")
_PLACE = attrgetter("file", "line")


class RuleResults(Record):
    findings: tuple[Finding, ...]
    ignored: int
    """How many more findings a `riverceval:ignore` comment silenced."""


_NOTHING = RuleResults((), 0)


def apply_rules(diff: Diff, skills: Sequence[Skill], language: str) -> RuleResults:
    if not (searched := search(diff, skills)):
        return _NOTHING
    findings: dict[_Key, Finding] = {}
    ignored: set[_Key] = set()
    reported_secrets: dict[tuple[str, int], list[Span]] = {}
    secret_rules = [rule for skill in skills for rule in skill.rules if rule.secret]
    for skill, rule, own in map(astuple, searched):
        names = _names_of(rule, skills) if any(map(_IGNORED_NAMES, own)) else NO_NAMES
        title = _in_language(rule.finding, language)
        for hit in _up_to_the_most(own, names, rule.max_findings) if names else own[: rule.max_findings]:
            if rule.secret and not _claim(reported_secrets.setdefault((hit.file, hit.line), []), hit.span):
                continue
            key = (hit.file, hit.line, rule.id, title)
            if not names.isdisjoint(hit.ignored_names):
                ignored.add(key)
            elif key not in findings:
                findings[key] = _finding(skill, rule, title, hit, secret_rules, language)
    return RuleResults(tuple(sorted(findings.values(), key=_PLACE)), len(ignored))


def _names_of(rule: Rule, skills: Sequence[Skill]) -> set[str]:
    """What a directive may call the rule. Skills that share a rule give one finding, so either name silences it."""
    owners = [
        skill for skill in skills for other in skill.rules if (other.id, other.finding) == (rule.id, rule.finding)
    ]
    return {rule.id} | {f"{name}/{rule.id}" for skill in owners for name in (skill.id, *skill.aliases)}


def _up_to_the_most(found: Iterable[Hit], names: Set[str], most: int | None) -> Iterator[Hit]:
    """Ignored hits are all given, and do not count towards the most."""
    counted = 0
    for hit in found:
        if not names.isdisjoint(hit.ignored_names):
            yield hit
        elif counted != most:
            counted += 1
            yield hit


def _finding(skill: Skill, rule: Rule, title: str, hit: Hit, secret_rules: Sequence[Rule], language: str) -> Finding:
    try:
        evidence = quote(hit.file, hit.quoted, hit.span, secret_rules)
    except TimeoutError:
        raise too_slow(skill, rule) from None
    impact = _in_language(rule.impact, language)
    message = (
        f"Finding: {title} Evidence: {evidence} {impact and f'Impact: {impact} '}"
        f"Fix: {_in_language(rule.fix, language)} Severity: {rule.severity} Confidence: {rule.confidence}"
    )
    return Finding(hit.file, hit.line, hit.line, rule.severity, rule.confidence, message, skill.id, rule.id)


def _in_language(text: Translations, language: str) -> str:
    return text.get(language) or text.get("en") or next(iter(text.values()))


def _claim(claimed: list[Span], span: Span) -> bool:
    is_new = not any(start < span[1] and span[0] < end for start, end in claimed)
    claimed.append(span)
    return is_new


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
