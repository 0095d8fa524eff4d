"""Runs the skills' rules on a diff."""

from collections.abc import Iterable, Iterator, Sequence, Set
from operator import attrgetter

from msgspec.structs import astuple

from riverceval.model.diff import Diff
from riverceval.model.finding import Finding
from riverceval.model.record import Record
from riverceval.model.skill import Rule, Skill, Translations
from riverceval.rules.evidence import Span, quote
from riverceval.rules.matching import NO_NAMES, Hit
from riverceval.rules.search import search, too_slow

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
    for skill, rule, hits in map(astuple, searched):
        names = _names_of(rule, skills) if any(map(_IGNORED_NAMES, hits)) else NO_NAMES
        title = _in_language(rule.finding, language)
        for hit in _up_to_the_most(hits, names, rule.max_findings) if names else hits[: rule.max_findings]:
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
