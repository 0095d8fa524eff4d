"""Runs the skills' rules on a diff, turns their hits into findings, and takes rules out of skills."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from riverceval.errors import InputError, ReviewerError, raise_all
from riverceval.globs import GlobIndex, matches
from riverceval.model.diff import Diff, FileDiff
from riverceval.model.finding import Finding, labels_of
from riverceval.model.record import Record
from riverceval.model.skill import Catalogue, Rule, Skill, Translations, compiled
from riverceval.rules.matching import Hit, Passage, RuleSearch, Span, lines_of, passages_of, secret_span
from riverceval.rules.structure import DIRECTIVE
from riverceval.secrets import HIDDEN, hide_in_code
from riverceval.text import clip, searchable, suggest

_EVIDENCE_LENGTH = 160
_SEARCHED = 2_000
"""Secrets are looked for this far around the match, so that none is cut in half and missed."""

_FindingKey = tuple[str, int, str, str]
"""File, line, rule id and title: what two skills with the same rule have in common."""


class RuleResults(Record):
    findings: tuple[Finding, ...]
    ignored: int
    """How many more findings a `riverceval:ignore` comment silenced."""


class _SkillRule(Record):
    skill: Skill
    rule: Rule
    names: set[str]
    """What a directive may call it. Skills that share a rule give one finding, so either's name silences it."""


class _RuleSet:
    """The rules of some skills, arranged once for all the diffs that those skills review."""

    def __init__(self, skills: Sequence[Skill]) -> None:
        self.rules: list[_SkillRule] = []
        shared_names: dict[object, set[str]] = defaultdict(set)
        for skill in skills:
            for rule in skill.rules:
                names = shared_names[rule.id, frozenset(rule.finding.items())]
                names.update([rule.id], (f"{name}/{rule.id}" for name in (skill.id, *skill.aliases)))
                self.rules.append(_SkillRule(skill, rule, names))
        self.by_path = GlobIndex(each.rule.files or each.rule.skill_globs for each in self.rules)
        self.secret_rules = [each.rule for each in self.rules if each.rule.secret]


_rule_set = lru_cache(maxsize=256)(_RuleSet)


def apply_rules(diff: Diff, skills: Sequence[Skill], language: str) -> RuleResults:
    """The findings of the skills' rules, by file and line. Of two rules with the same finding, the first gives it."""
    rule_set = _rule_set(tuple(skill for skill in skills if skill.rules))
    findings: dict[_FindingKey, Finding] = {}
    ignored: set[_FindingKey] = set()
    secrets_by_line: dict[tuple[str, int], list[Span]] = {}
    for owned, hit in _search(diff, rule_set):
        if owned.rule.secret and not _claim(secrets_by_line.setdefault((hit.file, hit.line), []), hit.span):
            continue
        key = (hit.file, hit.line, owned.rule.id, _in_language(owned.rule.finding, language))
        if hit.is_ignored:
            ignored.add(key)
        elif key not in findings:
            findings[key] = _finding(owned, hit, rule_set.secret_rules, language)
    return RuleResults(tuple(sorted(findings.values(), key=lambda each: (each.file, each.line))), len(ignored))


def _search(diff: Diff, rule_set: _RuleSet) -> list[tuple[_SkillRule, Hit]]:
    """The hits, in the order of the rules. Only one file's lines are held at a time, however big the diff is."""
    searches: dict[int, RuleSearch | None] = {}
    for file in diff.files:
        if not (covering := rule_set.by_path.matching(file.path)):
            continue
        lowered = _searchable_text(file)
        passages: list[Passage] = []  # most files have no keyword, and are never split into lines
        for position in covering:
            owned = rule_set.rules[position]
            if not owned.rule.may_match(lowered) or matches(owned.rule.exclude_files, file.path):
                continue
            if position not in searches:
                searches[position] = _start_search(owned, diff)
            if search := searches[position]:
                passages = passages or passages_of(file)
                try:
                    search.read(file.path, passages)
                except TimeoutError:
                    raise _too_slow(owned) from None
    return [(rule_set.rules[at], hit) for at, search in sorted(searches.items()) if search for hit in search.hits]


def _searchable_text(file: FileDiff) -> str:
    return searchable("\n".join([hunk.body for hunk in file.hunks]))


def _start_search(owned: _SkillRule, diff: Diff) -> RuleSearch | None:
    """None for a rule that its unlessChanged turns off."""
    globs = owned.rule.unless_changed
    if globs and any(matches(globs, file.path) for file in diff.files):
        return None
    return RuleSearch(owned.rule, diff.size, owned.names)


def _claim(claimed: list[Span], span: Span) -> bool:
    """Note a secret's place in its line, and return whether no other rule has reported it."""
    is_new = not any(start < span[1] and span[0] < end for start, end in claimed)
    claimed.append(span)
    return is_new


def _finding(owned: _SkillRule, hit: Hit, secret_rules: Sequence[Rule], language: str) -> Finding:
    rule = owned.rule
    try:
        evidence = _evidence(hit.file, hit.quoted, hit.span, secret_rules)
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


def _evidence(path: str, line: str, match: Span, secret_rules: Sequence[Rule]) -> str:
    """The part of the line around the match, with secrets hidden."""
    start = max(match[0] - _SEARCHED, 0)
    text = hide_in_code(_without_secrets(path, line[start : match[1] + _SEARCHED], secret_rules))
    if len(line) > _EVIDENCE_LENGTH and match[0] > _EVIDENCE_LENGTH // 2:
        # Hiding has moved the match by as much as it shortened the text before it.
        lead = len(hide_in_code(_without_secrets(path, line[start : match[0]], secret_rules)))
        text = "…" + text[max(lead - _EVIDENCE_LENGTH // 2, 0) :]
    evidence = clip(" ".join(text.split()), _EVIDENCE_LENGTH)
    # Quotes keep an empty line, or one that holds a label of its own, from breaking the message's format.
    is_awkward = not evidence.strip("*_-#> ") or (":" in evidence and labels_of(evidence + "."))
    return f"`{evidence}`" if is_awkward else evidence


def _without_secrets(path: str, text: str, rules: Sequence[Rule]) -> str:
    lowered = searchable(text)
    spans: list[Span] = []
    for rule in rules:
        if rule.may_match(lowered) and matches(rule.files or rule.skill_globs, path):
            spans += map(secret_span, compiled(rule.pattern).finditer(text, timeout=rule.timeout_for(text)))
    pieces, at = [], 0
    for first, last in sorted(spans):
        if last > at:
            if first >= at:  # else it overlaps the last secret, and one mark hides both
                pieces += [text[at:first], HIDDEN]
            at = last
    return "".join(pieces) + text[at:]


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
    files = [(_searchable_text(file), passages_of(file)) for file in diff.files]
    lowered = "\n".join(text for text, _ in files)
    has_long_lines = any(len(line) > _EVIDENCE_LENGTH for _, passages in files for line in lines_of(passages))

    def may_matter(skill: Skill, rule: Rule) -> bool:
        """Whether the rule could affect the findings, whatever its conditions are."""
        # A secret rule is also tried on the part of a long line that another rule quotes, where an anchor may match.
        if rule.secret and has_long_lines and rule.may_match(lowered):
            return True
        # A directive that names it also silences the same rule of another skill.
        names = (searchable(f"{name}/{rule.id}") for name in (skill.id, *skill.aliases))
        if DIRECTIVE in lowered and any(name in lowered for name in names):
            return True
        lines = (line for text, passages in files if rule.may_match(text) for line in lines_of(passages))
        try:
            return RuleSearch(rule, len(lowered)).matches_any(rule.pattern, lines)
        except TimeoutError:
            return True

    kept = {skill: tuple(rule for rule in skill.rules if may_matter(skill, rule)) for skill in skills}
    return tuple(skill.replace(rules=rules) for skill, rules in kept.items() if rules)
