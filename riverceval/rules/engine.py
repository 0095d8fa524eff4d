"""Runs the skills' rules on a diff."""

from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from riverceval.core.diff import Diff
from riverceval.core.finding import Finding
from riverceval.core.globs import matches
from riverceval.core.skill import Rule, Skill, Translations
from riverceval.errors import ReviewerError
from riverceval.rules.evidence import Span, quote
from riverceval.rules.matching import Hit, hits
from riverceval.rules.remarks import DIRECTIVE
from riverceval.rules.source import SourceFile

_Key = tuple[str, int, str, str]
"""File, line, rule id and finding: what two skills with the same rule have in common."""
_NO_NAMES: Set[str] = frozenset()
_PLACE = attrgetter("file", "line")


class RuleResults(NamedTuple):
    findings: tuple[Finding, ...]
    ignored: int
    """How many more findings a `riverceval:ignore` comment silenced."""


def apply_rules(diff: Diff, skills: Sequence[Skill], language: str) -> RuleResults:
    files = list(map(SourceFile, diff.files))
    lowered_diff = "\n".join([file.lowered for file in files])
    rules = [(skill, rule) for skill in skills for rule in skill.rules if rule.may_match(lowered_diff)]
    findings: dict[_Key, Finding] = {}
    ignored: set[_Key] = set()
    reported_secrets: dict[tuple[str, int], list[Span]] = {}
    has_directives = DIRECTIVE in lowered_diff
    for skill, rule in rules:
        found = hits(rule, files, len(lowered_diff))
        names = _names_of(rule, rules) if has_directives else _NO_NAMES
        try:
            for hit in _up_to_the_most(found, names, rule.max_findings) if names else islice(found, rule.max_findings):
                if rule.secret and not _claim(reported_secrets.setdefault((hit.file, hit.line), []), hit.span):
                    continue
                key = (hit.file, hit.line, rule.id, _in_language(rule.finding, language))
                if not names.isdisjoint(hit.ignored_names):
                    ignored.add(key)
                elif key not in findings:
                    findings[key] = _finding(skill, rule, hit, _secret_rules(rules, hit.file), language)
        except TimeoutError:
            raise ReviewerError(
                f'the rule "{rule.id}" of "{skill.id}" ran past the time limit '
                "for a pattern; look for nested or overlapping repeats, such as (a+)+",
                "pattern-timeout",
            ) from None
    return RuleResults(tuple(sorted(findings.values(), key=_PLACE)), len(ignored))


def _names_of(rule: Rule, rules: Sequence[tuple[Skill, Rule]]) -> set[str]:
    """What a directive may call the rule. Skills that share a rule give one finding, so either name silences it."""
    owners = [skill for skill, other in rules if (other.id, other.finding) == (rule.id, rule.finding)]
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


def _secret_rules(rules: Sequence[tuple[Skill, Rule]], path: str) -> list[Rule]:
    return [rule for _, rule in rules if rule.secret and matches(rule.files or rule.skill_globs, path)]


def _finding(skill: Skill, rule: Rule, hit: Hit, secret_rules: Sequence[Rule], language: str) -> Finding:
    impact, evidence = _in_language(rule.impact, language), quote(hit.quoted, hit.span, secret_rules)
    message = (
        f"Finding: {_in_language(rule.finding, language)} Evidence: {evidence} {impact and f'Impact: {impact} '}"
        f"Fix: {_in_language(rule.fix, language)} Severity: {rule.severity} Confidence: {rule.confidence}"
    )
    return Finding(hit.file, hit.line, hit.line, rule.severity, rule.confidence, message, skill.id, rule.id)


def _in_language(text: Translations, language: str) -> str:
    return text.get(language) or text.get("en") or next(iter(text.values()))


def _claim(claimed: list[Span], span: Span) -> bool:
    is_new = not any(start < span[1] and span[0] < end for start, end in claimed)
    claimed.append(span)
    return is_new
