"""Finds the lines of a change on which a rule's pattern and all of its conditions hold."""

import math
import re
import time
from collections.abc import Iterable, Iterator, Sequence, Set

import regex

from riverceval import limits
from riverceval.model.diff import FileDiff, Hunk
from riverceval.model.record import Record
from riverceval.model.skill import Rule, compiled
from riverceval.rules.scanner import Kind, Language, Piece, ScannedLines, language_of, scan_alone
from riverceval.rules.structure import (
    DIRECTIVE,
    block_after,
    comments_above_statement,
    comments_on_statement,
    ignored_names,
)
from riverceval.text import lines_with, searchable

_NEAR_LINES = 3
_VISIBLE = re.compile(r"\S")

Span = tuple[int, int]


class Hit(Record):
    """A line that breaks a rule."""

    file: str
    line: int
    quoted: str
    """The line that matched. For a block, that is its opening line, which may lie above `line`."""
    span: Span
    is_ignored: bool
    """Whether a comment asks to ignore the rule here."""


class Passage(ScannedLines):
    """The new side of one hunk."""

    def __init__(self, language: Language, hunk: Hunk) -> None:
        super().__init__(language, hunk.new_side(), starts_the_file=hunk.new_start == 1)
        self.first_line = hunk.new_start
        self._lowered = searchable("\n".join(self.lines))
        self.has_directives = DIRECTIVE in self._lowered

    def lines_with(self, keywords: Sequence[str]) -> Sequence[int]:
        """The indexes of the lines that have one of the keywords, or of all lines when there are none."""
        return lines_with(self._lowered, keywords) if keywords else range(len(self.lines))

    def lines_near(self, index: int) -> list[str]:
        return [line[1:] for line in self.lines[max(index - _NEAR_LINES, 0) : index + _NEAR_LINES + 1]]


def passages_of(file: FileDiff) -> list[Passage]:
    language = language_of(file.path)
    return [Passage(language, hunk) for hunk in file.hunks]


def lines_of(passages: Iterable[Passage]) -> Iterator[str]:
    return (line[1:] for passage in passages for line in passage.lines)


def secret_span(match: "regex.Match[str]") -> Span:
    """The group `secret` if it matched, or else the whole match."""
    return match.span("secret") if match.groupdict().get("secret") else match.span()


class RuleSearch:
    """One rule's search through a change, a file at a time.

    Its methods raise TimeoutError when the rule's patterns take too long, on one line or on the whole change.
    """

    def __init__(self, rule: Rule, change_size: int, names: Set[str] = frozenset()) -> None:
        """`names` are what a directive may call the rule."""
        self.hits: list[Hit] = []
        self._rule, self._names = rule, names
        self._seconds_left = limits.pattern_seconds(change_size)
        self._findings_left = math.inf if rule.max_findings is None else rule.max_findings

    def read(self, path: str, passages: Sequence[Passage]) -> None:
        """Add one file's hits. Those that are ignored do not count towards the rule's maximum, and are all kept."""
        has_passed = False  # the conditions on the file read all of it, so they wait for its first hit
        for passage in filter(self._wants_more_of, passages):
            for index in passage.lines_with(self._rule.keywords):
                if not (hit := self._hit_at(path, passage, index)):
                    continue
                has_passed = has_passed or self._meets_file_conditions(passages)
                if not has_passed:
                    return
                if hit.is_ignored or self._findings_left:
                    self.hits.append(hit)
                    self._findings_left -= not hit.is_ignored
                if not self._wants_more_of(passage):
                    break

    def matches_any(self, pattern: str, texts: Iterable[str]) -> bool:
        return any(self._search(pattern, text) for text in texts)

    def _wants_more_of(self, passage: Passage) -> bool:
        return self._findings_left > 0 or passage.has_directives

    def _meets_file_conditions(self, passages: Sequence[Passage]) -> bool:
        required, forbidden = self._rule.if_file_has, self._rule.unless_file_has
        if required and not self.matches_any(required, lines_of(passages)):
            return False
        return not (forbidden and self.matches_any(forbidden, lines_of(passages)))

    def _hit_at(self, path: str, passage: Passage, index: int) -> Hit | None:
        rule, line = self._rule, passage.lines[index]
        if line[0] != "+" and not rule.block:
            return None
        text = line[1:]
        match = self._search(rule.pattern, text)
        if not match or (rule.unless and self._search(rule.unless, text)):
            return None
        while skipped := self._skipped_piece(passage, index, match):
            if skipped.end >= len(text) or not (match := self._search(rule.pattern, text, skipped.end)):
                return None
        reported = self._line_in_block(passage, index, match.end()) if rule.block else index
        if reported is None or self._is_excused(passage, index):
            return None
        is_ignored = passage.has_directives and any(
            self._names & ignored_names(passage, at) for at in {index, reported}
        )
        span = secret_span(match) if rule.secret else match.span()
        return Hit(path, passage.first_line + reported, text, span, is_ignored)

    def _skipped_piece(self, passage: Passage, index: int, match: "regex.Match[str]") -> Piece | None:
        """The comment or string in which the match starts, if the rule passes over those."""
        rule, text = self._rule, match.string
        if not (rule.skip_comments or rule.skip_strings):
            return None
        # A pattern may begin with the indentation, which is part of no comment or string.
        column = visible.start() if (visible := _VISIBLE.search(text, match.start())) else len(text)
        piece = passage.piece_at(index, column)
        if rule.skip_strings and piece.kind.is_string and match.groupdict().get("inString") is None:
            return piece
        if rule.skip_comments and piece.kind is Kind.STRING and passage.starts_in_string(index):
            piece = scan_alone(passage.language, text).piece_at(0, column)  # a script in a string has comments
        return piece if rule.skip_comments and piece.kind in (Kind.COMMENT, Kind.DOCSTRING) else None

    def _line_in_block(self, passage: Passage, opener: int, column: int) -> int | None:
        """The first added line of the block that opens here, if the block meets the rule."""
        rule, block = self._rule, block_after(passage.language, passage.lines, opener, column)
        if block is None:
            return None
        if rule.block_only and not all(self._search(rule.block_only, code) for code in block.values()):
            return None
        if rule.block_unless and self.matches_any(rule.block_unless, block.values()):
            return None
        return next((index for index in (opener, *block) if passage.lines[index][0] == "+"), None)

    def _is_excused(self, passage: Passage, index: int) -> bool:
        """Whether the rule's unlessNear, unlessComment or unlessCommentAbove holds for a line."""
        near, on_it, above = self._rule.unless_near, self._rule.unless_comment, self._rule.unless_comment_above
        if near and self.matches_any(near, passage.lines_near(index)):
            return True
        if on_it and self.matches_any(on_it, comments_on_statement(passage, index)):
            return True
        return bool(above) and self.matches_any(above, comments_above_statement(passage, index))

    def _search(self, pattern: str, text: str, start: int = 0) -> "regex.Match[str] | None":
        timeout = self._rule.timeout_for(text)
        if timeout is None:
            return compiled(pattern).search(text, start, concurrent=False)  # too brief to release the GIL for
        began = time.thread_time()  # CPU time, so that a busy machine fails no rule
        try:
            match = compiled(pattern).search(text, start, timeout=timeout)
        except MemoryError:  # the other way in which backtracking runs away
            raise TimeoutError from None
        self._seconds_left -= time.thread_time() - began
        if self._seconds_left < 0:
            raise TimeoutError
        return match
