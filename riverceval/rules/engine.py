"""Runs the skills' rules on a diff."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import regex

from riverceval import limits
from riverceval.core.diff import Diff
from riverceval.core.finding import Finding
from riverceval.core.globs import matches
from riverceval.core.skill import Rule, Skill, Translations, compiled
from riverceval.errors import ReviewerError
from riverceval.rules.blocks import block_after
from riverceval.rules.evidence import Span, quote, secret_span
from riverceval.rules.scanner import Piece, indent, scan_alone
from riverceval.rules.source import Passage, SourceFile
from riverceval.rules.syntax import Kind

_NEAR_LINES = 3


class _Hit(NamedTuple):
    file: str
    line: int
    quoted: str
    """The line that matched. For a block, that is its opening line, which may lie above `line`."""
    span: Span


def apply_rules(diff: Diff, skills: Sequence[Skill], language: str) -> tuple[Finding, ...]:
    files = list(map(SourceFile, diff.files))
    lowered_diff = "\n".join([file.lowered for file in files])
    findings: dict[tuple[str, int, str, str], Finding] = {}
    reported_secrets: dict[tuple[str, int], list[Span]] = defaultdict(list)
    rules = [(skill, rule) for skill in skills for rule in skill.rules if rule.may_match(lowered_diff)]
    secret_rules = [rule for _, rule in rules if rule.secret]
    for skill, rule in rules:
        try:
            for hit in islice(_hits(rule, files, _Searcher(rule, len(lowered_diff))), rule.max_findings):
                if rule.secret and not _claim(reported_secrets[hit.file, hit.line], hit.span):
                    continue
                key = (hit.file, hit.line, rule.id, _in_language(rule.finding, language))
                if key not in findings:
                    findings[key] = _finding(skill, rule, hit, secret_rules, language)
        except TimeoutError:
            raise ReviewerError(
                f'the rule "{rule.id}" of "{skill.id}" ran past the time limit '
                "for a pattern; look for nested or overlapping repeats, such as (a+)+",
                "pattern-timeout",
            ) from None
    return tuple(sorted(findings.values(), key=lambda finding: (finding.file, finding.line)))


def _finding(skill: Skill, rule: Rule, hit: _Hit, secret_rules: Sequence[Rule], language: str) -> Finding:
    hiding = secret_rules and [each for each in secret_rules if matches(each.files or each.skill_globs, hit.file)]
    impact, evidence = _in_language(rule.impact, language), quote(hit.quoted, hit.span, hiding)
    message = (
        f"Finding: {_in_language(rule.finding, language)} Evidence: {evidence} {impact and f'Impact: {impact} '}"
        f"Fix: {_in_language(rule.fix, language)} Severity: {rule.severity} Confidence: {rule.confidence}"
    )
    return Finding(hit.file, hit.line, hit.line, rule.severity, rule.confidence, message, skill.id, rule.id)


def _in_language(text: Translations, language: str) -> str:
    return text.get(language) or text.get("en") or next(iter(text.values()))


class _Searcher:
    """Runs a rule's patterns within a limit for each line, and one for the change that grows with its size."""

    def __init__(self, rule: Rule, characters: int) -> None:
        self._rule, self._allowed = rule, limits.pattern_seconds(characters)
        self._last_look, self._cpu_at_first_look = time.monotonic(), 0.0

    def __call__(self, pattern: str, text: str, start: int = 0) -> "regex.Match[str] | None":
        timeout = self._rule.timeout_for(text)
        if timeout is None:
            return compiled(pattern).search(text, start)
        # The CPU clock is the fair one on a busy machine, but takes longer to read than most patterns take to run.
        if (now := time.monotonic()) - self._last_look > 0.1:
            self._last_look, self._cpu_at_first_look = now, self._cpu_at_first_look or time.thread_time()
            if time.thread_time() - self._cpu_at_first_look > self._allowed:
                raise TimeoutError
        try:
            return compiled(pattern).search(text, start, timeout=timeout)
        except MemoryError:  # the other way in which backtracking runs away
            raise TimeoutError from None


def _hits(rule: Rule, files: Sequence[SourceFile], search: _Searcher) -> Iterator[_Hit]:
    if rule.unless_changed and any(matches(rule.unless_changed, file.path) for file in files):
        return
    for file in files:
        if not (rule.may_match(file.lowered) and _file_qualifies(rule, file, search)):
            continue
        for passage in file.passages():
            for index in passage.lines_with(rule.keywords):
                if (rule.block or passage.lines[index][0] == "+") and (hit := _hit(rule, passage, index, search)):
                    yield hit


def _file_qualifies(rule: Rule, file: SourceFile, search: _Searcher) -> bool:
    if not matches(rule.files or rule.skill_globs, file.path) or matches(rule.exclude_files, file.path):
        return False
    if rule.if_file_has and not any(search(rule.if_file_has, line) for line in file.lines()):
        return False
    return not (rule.unless_file_has and any(search(rule.unless_file_has, line) for line in file.lines()))


def _hit(rule: Rule, passage: Passage, index: int, search: _Searcher) -> _Hit | None:
    text = passage.lines[index][1:]
    match = search(rule.pattern, text)
    if not match or (rule.unless and search(rule.unless, text)):
        return None
    while skipped := _skipped_piece(rule, passage, index, match):
        end = skipped.start + len(skipped.text)
        match = search(rule.pattern, text, end) if end < len(text) else None
        if not match:
            return None
    at = _line_in_block(rule, passage, index, match.end(), search) if rule.block else index
    nearby = passage.lines[max(index - _NEAR_LINES, 0) : index + _NEAR_LINES + 1]
    if at is None or (rule.unless_near and any(search(rule.unless_near, line[1:]) for line in nearby)):
        return None
    return _Hit(passage.path, passage.first_line + at, text, secret_span(match) if rule.secret else match.span())


def _skipped_piece(rule: Rule, passage: Passage, index: int, match: "regex.Match[str]") -> Piece | None:
    """The comment or string in which the match starts, if the rule passes over those."""
    if not (rule.skip_comments or rule.skip_strings):
        return None
    text = match.string
    column = match.start() + indent(text[match.start() :])  # a pattern may begin with the indentation
    piece = passage.scanned.piece_at(index, column)
    if rule.skip_strings and piece.kind in (Kind.STRING, Kind.DOCSTRING) and match.groupdict().get("inString") is None:
        return piece
    if rule.skip_comments and piece.kind is Kind.STRING and passage.scanned.starts_in_string(index):
        piece = scan_alone(passage.language, text).piece_at(0, column)  # a script in a string has comments too
    return piece if rule.skip_comments and piece.kind in (Kind.COMMENT, Kind.DOCSTRING) else None


def _line_in_block(rule: Rule, passage: Passage, opener: int, column: int, search: _Searcher) -> int | None:
    """Where to report a block that is new in some part and meets the rule."""
    block = block_after(passage.language, passage.lines, opener, column)
    if block is None:
        return None
    if rule.block_only and not all(search(rule.block_only, code) for _, code in block):
        return None
    if rule.block_unless and any(search(rule.block_unless, code) for _, code in block):
        return None
    return next((at for at, _ in [(opener, ""), *block] if passage.lines[at][0] == "+"), None)


def _claim(claimed: list[Span], span: Span) -> bool:
    is_new = not any(start < span[1] and span[0] < end for start, end in claimed)
    claimed.append(span)
    return is_new
