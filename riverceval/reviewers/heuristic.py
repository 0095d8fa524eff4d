"""The dry run: findings from the skills' rules, with no model."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import regex

from riverceval import limits
from riverceval.core.diff import FileDiff
from riverceval.core.finding import Finding, labels_of
from riverceval.core.globs import matches
from riverceval.core.review import Reply, Request
from riverceval.core.secrets import HIDDEN, hide_in_code
from riverceval.core.skill import Rule, Skill, Translations, compiled
from riverceval.core.text import clip
from riverceval.errors import ReviewerError
from riverceval.reviewers.base import Reviewer
from riverceval.reviewers.source import Passage, block_after, in_comment

_NEAR_LINES = 3
_EVIDENCE_CHARACTERS = 160
_SECONDS_PER_CHARACTER = 5e-6  # many times what a sound pattern takes

Span = tuple[int, int]


class _Hit(NamedTuple):
    file: str
    line: int
    quoted: str
    """The line that matched. For a block, that is its opening line, which may lie above `line`."""
    span: Span


class Heuristic(Reviewer):
    name = "heuristic"

    def __init__(self, language: str = "en") -> None:
        self.language = language

    def identity(self, request: Request) -> dict[str, str]:
        return {"--lang": self.language, **{f'the rules of "{skill.id}"': skill.rules_text for skill in request.skills}}

    def review(self, request: Request) -> Reply:
        assert request.diff
        files = [(file, [Passage(hunk) for hunk in file.hunks]) for file in request.diff.files]
        lowered_diff = request.diff.text.lower()
        findings: dict[tuple[str, int, str, str], Finding] = {}
        reported_secrets: dict[tuple[str, int], list[Span]] = defaultdict(list)
        for skill in request.skills:
            for rule in skill.rules:
                if not rule.may_match(lowered_diff):
                    continue
                try:
                    for hit in islice(_hits(rule, files), rule.max_findings):
                        if rule.secret and not _claim(reported_secrets[hit.file, hit.line], hit.span):
                            continue
                        key = (hit.file, hit.line, rule.id, self._say(rule.finding))
                        findings.setdefault(key, self._finding(skill, rule, hit, request.skills))
                except (TimeoutError, MemoryError):
                    raise ReviewerError(
                        f'the rule "{rule.id}" of "{skill.id}" ran past the time limit of {limits.PATTERN_SECONDS:g} s '
                        "for a pattern; look for nested or overlapping repeats, such as (a+)+",
                        "pattern-timeout",
                    ) from None
        return Reply(findings=tuple(sorted(findings.values(), key=lambda finding: (finding.file, finding.line))))

    def _finding(self, skill: Skill, rule: Rule, hit: _Hit, skills: Sequence[Skill]) -> Finding:
        impact = self._say(rule.impact)
        message = (
            f"Finding: {self._say(rule.finding)} Evidence: {_evidence(hit, skills)} {impact and f'Impact: {impact} '}"
            f"Fix: {self._say(rule.fix)} Severity: {rule.severity} Confidence: {rule.confidence}"
        )
        return Finding(
            file=hit.file,
            line=hit.line,
            end_line=hit.line,
            severity=rule.severity,
            confidence=rule.confidence,
            message=message,
            skill=skill.id,
            rule=rule.id,
        )

    def _say(self, text: Translations) -> str:
        return text.get(self.language) or text.get("en") or next(iter(text.values()))


class _Searcher:
    """Runs patterns within a limit for each line, and one for the file that grows with its size."""

    def __init__(self, characters: int) -> None:
        self._deadline = time.thread_time() + limits.PATTERN_SECONDS + characters * _SECONDS_PER_CHARACTER
        self._last_look = time.monotonic()

    def __call__(self, pattern: str, text: str) -> "regex.Match[str] | None":
        # The CPU clock is the fair one on a busy machine, but is too slow to read for each line.
        if (now := time.monotonic()) - self._last_look > 0.1:
            self._last_look = now
            if time.thread_time() > self._deadline:
                raise TimeoutError
        return compiled(pattern).search(text, timeout=limits.PATTERN_SECONDS)


def _hits(rule: Rule, files: Sequence[tuple[FileDiff, list[Passage]]]) -> Iterator[_Hit]:
    if rule.unless_changed and any(matches(rule.unless_changed, file.path) for file, _ in files):
        return
    for file, passages in files:
        if matches(rule.files or rule.skill_globs, file.path) and not matches(rule.exclude_files, file.path):
            search = _Searcher(sum(len(hunk.body) for hunk in file.hunks))
            hits = [hit for passage in passages for hit in _passage_hits(rule, file.path, passage, search)]
            if hits and _file_qualifies(rule, passages, search):
                yield from hits


def _file_qualifies(rule: Rule, passages: Sequence[Passage], search: _Searcher) -> bool:
    def has(pattern: str) -> bool:
        return any(search(pattern, line[1:]) for passage in passages for line in passage.lines)

    return (not rule.if_file_has or has(rule.if_file_has)) and not (rule.unless_file_has and has(rule.unless_file_has))


def _passage_hits(rule: Rule, path: str, passage: Passage, search: _Searcher) -> Iterator[_Hit]:
    for index in passage.lines_with(rule.keywords):
        added, text = passage.lines[index][0] == "+", passage.lines[index][1:]
        match = search(rule.pattern, text) if added or rule.block else None
        if not match or (rule.unless and search(rule.unless, text)):
            continue
        if rule.skip_comments and in_comment(path, text, match.start()):
            continue
        nearby = passage.lines[max(index - _NEAR_LINES, 0) : index + _NEAR_LINES + 1]
        if rule.unless_near and any(search(rule.unless_near, line[1:]) for line in nearby):
            continue
        at = _line_in_block(rule, path, passage, index, match.end(), search) if rule.block else index
        if at is not None:
            yield _Hit(path, passage.first_line + at, text, _secret_span(match) if rule.secret else match.span())


def _line_in_block(rule: Rule, path: str, passage: Passage, opener: int, column: int, search: _Searcher) -> int | None:
    """Where to report a block that is new in some part and meets the rule."""
    block = block_after(path, passage.lines, opener, column)
    if block is None:
        return None
    code = [text for _, text in block if text]
    if rule.block_only and not all(search(rule.block_only, text) for text in code):
        return None
    if rule.block_unless and any(search(rule.block_unless, text) for text in code):
        return None
    return next((at for at in [opener, *(at for at, text in block if text)] if passage.lines[at][0] == "+"), None)


def _secret_span(match: "regex.Match[str]") -> Span:
    return match.span("secret") if match.groupdict().get("secret") else match.span()


def _claim(claimed: list[Span], span: Span) -> bool:
    is_new = not any(start < span[1] and span[0] < end for start, end in claimed)
    claimed.append(span)
    return is_new


def _evidence(hit: _Hit, skills: Sequence[Skill]) -> str:
    """The matched line, cut to a readable length, without any secret that it holds."""
    start = max(hit.span[0] - _EVIDENCE_CHARACTERS // 2, 0) if len(hit.quoted) > _EVIDENCE_CHARACTERS else 0
    # Secrets are looked for in a wider window than is shown, so that none is cut in half and missed.
    before, shown = hit.quoted[max(start - 2_000, 0) : start], hit.quoted[start : max(hit.span[1], start) + 2_000]
    text, lowered = before + shown, (before + shown).lower()
    spans = sorted(
        _secret_span(match)
        for skill in skills
        for rule in skill.rules
        if rule.secret and rule.may_match(lowered)
        for match in compiled(rule.pattern).finditer(text, timeout=limits.PATTERN_SECONDS)
    )
    pieces, at = [], 0
    for first, last in spans:
        if last > at:
            pieces += [text[at:first], HIDDEN * (first >= at)]
            at = last
    safe = hide_in_code("".join(pieces) + text[at:])
    if start:  # hiding has moved the place, so find it again by what stood before it
        safe = "…" + safe[min(len(before), max(len(safe) - len(shown), 0)) :]
    evidence = clip(" ".join(safe.split()), _EVIDENCE_CHARACTERS)
    # Quotes keep an empty line, or one that holds a label of its own, from breaking the message's format.
    return f"`{evidence}`" if not evidence.strip("*_-#> ") or labels_of(evidence) else evidence
