"""Runs the skills' rules on a diff, and turns their hits into findings."""

from collections.abc import Iterable, Iterator, Sequence, Set
from functools import lru_cache

from riverceval.errors import ReviewerError
from riverceval.globs import GlobIndex, matches
from riverceval.model.diff import Diff
from riverceval.model.finding import Finding
from riverceval.model.record import Record
from riverceval.model.skill import Rule, Skill, Translations
from riverceval.rules.evidence import Span, quote
from riverceval.rules.matching import Hit, RuleSearch, SourceFile

_FindingKey = tuple[str, int, str, str]
"""File, line, rule id and title: what two skills with the same rule have in common."""


class RuleResults(Record):
    findings: tuple[Finding, ...]
    ignored: int
    """How many more findings a `riverceval:ignore` comment silenced."""


class _SkillRule(Record):
    position: int
    """Among all rules. Of two that give the same finding, the first reports it."""
    skill: Skill
    rule: Rule


class _RuleSet:
    """The rules of some skills, arranged once for all the diffs that those skills review."""

    def __init__(self, skills: Sequence[Skill]) -> None:
        pairs = ((skill, rule) for skill in skills for rule in skill.rules)
        self.rules = [_SkillRule(position, skill, rule) for position, (skill, rule) in enumerate(pairs)]
        self.by_path = GlobIndex(self.rules, lambda each: each.rule.files or each.rule.skill_globs)
        self.secret_rules = [each.rule for each in self.rules if each.rule.secret]

    def names_of(self, rule: Rule) -> set[str]:
        """What a directive may call a rule. Skills that share a rule give one finding, so either name silences it."""
        owners = [each.skill for each in self.rules if (each.rule.id, each.rule.finding) == (rule.id, rule.finding)]
        return {rule.id} | {f"{name}/{rule.id}" for skill in owners for name in (skill.id, *skill.aliases)}


_rule_set = lru_cache(maxsize=256)(_RuleSet)


def apply_rules(diff: Diff, skills: Sequence[Skill], language: str) -> RuleResults:
    """The findings of the skills' rules, by file and line, with their messages in `language`."""
    rule_set = _rule_set(tuple(skill for skill in skills if skill.rules))
    findings: dict[_FindingKey, Finding] = {}
    ignored: set[_FindingKey] = set()
    secrets_by_line: dict[tuple[str, int], list[Span]] = {}
    for owned, hits in _search(diff, rule_set):
        rule = owned.rule
        names = rule_set.names_of(rule) if any(hit.ignored_names for hit in hits) else set()
        for hit in _up_to_the_maximum(hits, names, rule.max_findings):
            if rule.secret and not _claim(secrets_by_line.setdefault((hit.file, hit.line), []), hit.span):
                continue
            key = (hit.file, hit.line, rule.id, _in_language(rule.finding, language))
            if names & hit.ignored_names:
                ignored.add(key)
            elif key not in findings:
                findings[key] = _finding(owned, hit, rule_set.secret_rules, language)
    return RuleResults(tuple(sorted(findings.values(), key=lambda each: (each.file, each.line))), len(ignored))


def _search(diff: Diff, rule_set: _RuleSet) -> list[tuple[_SkillRule, list[Hit]]]:
    """The rules that have hits, in order. Only one file's lines are held at a time, however big the diff is."""
    searches: dict[int, RuleSearch | None] = {}
    for file in diff.files:
        if not (covering := rule_set.by_path.matching(file.path)):
            continue
        source = SourceFile(file)
        for owned in covering:
            if owned.rule.may_match(source.lowered) and not matches(owned.rule.exclude_files, file.path):
                if owned.position not in searches:
                    searches[owned.position] = _start_search(owned.rule, diff)
                try:
                    if search := searches[owned.position]:
                        search.read(source)
                except TimeoutError:
                    raise _too_slow(owned) from None
    return [(rule_set.rules[at], search.hits) for at, search in sorted(searches.items()) if search and search.hits]


def _start_search(rule: Rule, diff: Diff) -> RuleSearch | None:
    """None for a rule that its unlessChanged turns off."""
    if rule.unless_changed and any(matches(rule.unless_changed, file.path) for file in diff.files):
        return None
    return RuleSearch(rule, diff.size)


def _up_to_the_maximum(hits: Iterable[Hit], names: Set[str], maximum: int | None) -> Iterator[Hit]:
    """Hits that a directive ignores by one of these names are all kept, and do not count towards the maximum."""
    counted = 0
    for hit in hits:
        if names & hit.ignored_names:
            yield hit
        elif counted != maximum:
            counted += 1
            yield hit


def _claim(claimed: list[Span], span: Span) -> bool:
    """Note a secret's place in its line, and return whether no other rule has reported it."""
    is_new = not any(start < span[1] and span[0] < end for start, end in claimed)
    claimed.append(span)
    return is_new


def _finding(owned: _SkillRule, hit: Hit, secret_rules: Sequence[Rule], language: str) -> Finding:
    rule = owned.rule
    try:
        evidence = quote(hit.file, hit.quoted, hit.span, secret_rules)
    except TimeoutError:
        raise _too_slow(owned) from None
    impact = _in_language(rule.impact, language)
    message = (
        f"Finding: {_in_language(rule.finding, language)} Evidence: {evidence} {impact and f'Impact: {impact} '}"
        f"Fix: {_in_language(rule.fix, language)} Severity: {rule.severity} Confidence: {rule.confidence}"
    )
    return Finding(
        file=hit.file,
        line=hit.line,
        end_line=hit.line,
        severity=rule.severity,
        confidence=rule.confidence,
        message=message,
        skill=owned.skill.id,
        rule=rule.id,
    )


def _in_language(text: Translations, language: str) -> str:
    return text.get(language) or text.get("en") or next(iter(text.values()))


def _too_slow(owned: _SkillRule) -> ReviewerError:
    return ReviewerError(
        f'the rule "{owned.rule.id}" of "{owned.skill.id}" ran past the time limit '
        "for a pattern; look for nested or overlapping repeats, such as (a+)+",
        "pattern-timeout",
    )
