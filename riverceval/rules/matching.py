"""A change's files as rules read them: the new side of each hunk."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from operator import attrgetter

import regex

from riverceval import limits
from riverceval.globs import matches
from riverceval.model.diff import FileDiff, Hunk
from riverceval.model.record import Record
from riverceval.model.skill import SAFE_LENGTH, Rule, compiled
from riverceval.rules.evidence import Span, secret_span
from riverceval.rules.scanner import (
    DIRECTIVE,
    Piece,
    ScannedLines,
    block_after,
    comments_above_statement,
    comments_on_statement,
    ignored_names,
    scan_alone,
)
from riverceval.rules.syntax import Kind, language_of, may_hold_a_comment, may_hold_a_string, may_span_lines
from riverceval.text import searchable

_BODY = attrgetter("body")


class Passage:
    """The new side of one hunk."""

    def __init__(self, path: str, hunk: Hunk, lowered_body: str) -> None:
        self.path, self.first_line = path, hunk.new_start
        if hunk.has_removed_lines:
            self.lines = hunk.new_side()
            self._lowered = searchable("\n".join(self.lines))
        else:
            self.lines, self._lowered = hunk.body.split("\n"), lowered_body
        self._may_have_comments: bool | None = None
        self.may_have_directives = DIRECTIVE in self._lowered
        self._may_span_lines: bool | None = None
        self._scanned: ScannedLines | None = None

    def lines_with(self, keywords: Sequence[str]) -> Iterable[int]:
        """The indexes of the lines that have one of the keywords, or of all lines when there are none."""
        if not keywords:
            return range(len(self.lines))
        text, places = self._lowered, []
        for keyword in keywords:
            at = text.find(keyword)
            while at >= 0:
                places.append(at)
                at = text.find(keyword, text.find("\n", at) + 1 or len(text))
        places.sort()
        found: list[int] = []
        index = counted = 0
        for at in places:
            if (further := text.count("\n", counted, at)) or not found:
                index, counted = index + further, at
                found.append(index)
        return found

    def may_have_comments(self) -> bool:
        if self._may_have_comments is None:
            self._may_have_comments = may_hold_a_comment(self._lowered)
        return self._may_have_comments

    def may_span_lines(self) -> bool:
        if self._may_span_lines is None:  # cached_property takes a lock, which costs more than this test
            self._may_span_lines = may_span_lines(self._lowered)
        return self._may_span_lines

    def scanned(self) -> ScannedLines:
        if self._scanned is None:
            self._scanned = ScannedLines(
                language_of(self.path), self.lines, starts_the_file=self.first_line == 1, may_span=self.may_span_lines()
            )
        return self._scanned


class SourceFile:
    """A changed file, split into lines only if a rule looks at it."""

    def __init__(self, file: FileDiff) -> None:
        self.path, self._hunks = file.path, file.hunks
        self.lowered = searchable(file.hunks[0].body if len(file.hunks) == 1 else "\n".join(map(_BODY, file.hunks)))
        self._passages: list[Passage] = []

    def passages(self) -> list[Passage]:
        if not self._passages:
            for hunk in self._hunks:
                lowered = self.lowered if len(self._hunks) == 1 else searchable(hunk.body)
                self._passages.append(Passage(self.path, hunk, lowered))
        return self._passages

    def lines(self) -> Iterator[str]:
        return (line[1:] for passage in self.passages() for line in passage.lines)


NO_NAMES: Set[str] = frozenset()

_NEAR_LINES = 3
_LONG_FILE = 1_000
"""From this many characters, testing a file's path is quicker than looking for keywords in it."""
_VISIBLE = re.compile(r"\S")

_Search = Callable[..., "regex.Match[str] | None"]
"""`_Searcher.search`. A method is much quicker to call than an object."""


class Hit(Record):
    file: str
    line: int
    quoted: str
    """The line that matched. For a block, that is its opening line, which may lie above `line`."""
    span: Span
    ignored_names: Set[str]
    """The rules that a comment asks to ignore here."""


class _Searcher:
    """Runs a rule's patterns within a limit for each line, and one for the change that grows with its size."""

    def __init__(self, rule: Rule, characters: int) -> None:
        self._safe_length, self._characters = SAFE_LENGTH if rule.built_in else 0, characters
        self._last_look, self._cpu_at_first_look = time.monotonic(), 0.0

    def search(self, pattern: str, text: str, start: int = 0) -> "regex.Match[str] | None":
        if len(text) < self._safe_length:
            return compiled(pattern).search(text, start, None, False)  # too brief to be worth releasing the GIL
        # The CPU clock is the fair one on a busy machine, but takes longer to read than most patterns take to run.
        if (now := time.monotonic()) - self._last_look > 0.1:
            self._last_look, self._cpu_at_first_look = now, self._cpu_at_first_look or time.thread_time()
            if time.thread_time() - self._cpu_at_first_look > limits.pattern_seconds(self._characters):
                raise TimeoutError
        try:
            return compiled(pattern).search(text, start, timeout=limits.pattern_seconds(len(text)))
        except MemoryError:  # the other way in which backtracking runs away
            raise TimeoutError from None


def hits(rule: Rule, files: Sequence[SourceFile], characters: int, most: int | None) -> list[Hit]:
    """It may stop after the `most`. Raises TimeoutError when the patterns take too long for that many characters."""
    found: list[Hit] = []
    search = _Searcher(rule, characters).search
    for file in files:
        if _is_worth_reading(rule, file):
            _add_hits(found, rule, file, search, most)
            if len(found) == most:
                break
    return found


def matches_a_line(rule: Rule, files: Sequence[SourceFile], characters: int) -> bool:
    """Whether its bare pattern does, in any file. Raises TimeoutError as `hits` does."""
    search = _Searcher(rule, characters).search
    return any(_is_in_any(rule.pattern, file.lines(), search) for file in files if rule.may_match(file.lowered))


def _is_worth_reading(rule: Rule, file: SourceFile) -> bool:
    if len(file.lowered) > _LONG_FILE:
        return _covers(rule, file.path) and rule.may_match(file.lowered)
    return rule.may_match(file.lowered) and _covers(rule, file.path)


def _covers(rule: Rule, path: str) -> bool:
    return matches(rule.files or rule.skill_globs, path) and not matches(rule.exclude_files, path)


def _add_hits(found: list[Hit], rule: Rule, file: SourceFile, search: _Search, most: int | None) -> None:
    qualifies = not (rule.if_file_has or rule.unless_file_has)  # those read the whole file, so they wait for a hit
    for passage in file.passages():
        for index in passage.lines_with(rule.keywords):
            line = passage.lines[index]
            match = (line[0] == "+" or rule.block) and search(rule.pattern, line[1:])
            if match and (hit := _hit(rule, passage, index, match, search)):
                qualifies = qualifies or _file_qualifies(rule, file, search)
                if not qualifies:
                    return
                found.append(hit)
                if len(found) == most:
                    return


def _file_qualifies(rule: Rule, file: SourceFile, search: _Search) -> bool:
    if rule.if_file_has and not _is_in_any(rule.if_file_has, file.lines(), search):
        return False
    return not (rule.unless_file_has and _is_in_any(rule.unless_file_has, file.lines(), search))


def _is_in_any(pattern: str, texts: Iterable[str], search: _Search) -> bool:
    for text in texts:  # noqa: SIM110  (any() takes as long as a short search)
        if search(pattern, text):
            return True
    return False


def _hit(rule: Rule, passage: Passage, index: int, match: "regex.Match[str]", search: _Search) -> Hit | None:
    """For a line that the pattern matches, if the rule's conditions hold there."""
    text = match.string
    if rule.unless and search(rule.unless, text):
        return None
    if _may_be_skipped(rule, passage, match):
        while skipped := _skipped_piece(rule, passage, index, match):
            end = skipped.start + len(skipped.text)
            if not (end < len(text) and (later := search(rule.pattern, text, end))):
                return None
            match = later
    at = _line_in_block(rule, passage, index, match.end(), search) if rule.block else index
    if at is None or (rule.unless_near and _is_in_any(rule.unless_near, _lines_near(passage, index), search)):
        return None
    if (rule.unless_comment or rule.unless_comment_above) and _is_marked(rule, passage, index, search):
        return None
    span = secret_span(match) if rule.secret else match.span()
    names = _ignored_names(passage, index, at) if passage.may_have_directives else NO_NAMES
    return Hit(passage.path, passage.first_line + at, text, span, names)


def _lines_near(passage: Passage, index: int) -> list[str]:
    return [line[1:] for line in passage.lines[max(index - _NEAR_LINES, 0) : index + _NEAR_LINES + 1]]


def _is_marked(rule: Rule, passage: Passage, index: int, search: _Search) -> bool:
    """Whether a comment meets the rule's unlessComment or unlessCommentAbove."""
    if not passage.may_have_comments():
        return False
    on_it, above = rule.unless_comment, rule.unless_comment_above
    if on_it and _is_in_any(on_it, comments_on_statement(passage.scanned(), index), search):
        return True
    return bool(above) and _is_in_any(above, comments_above_statement(passage.scanned(), index), search)


def _ignored_names(passage: Passage, matched: int, reported: int) -> set[str]:
    return ignored_names(passage.scanned(), matched) | ignored_names(passage.scanned(), reported)


def _may_be_skipped(rule: Rule, passage: Passage, match: "regex.Match[str]") -> bool:
    """A quick test, which saves scanning most lines."""
    if not (rule.skip_comments or rule.skip_strings):
        return False
    so_far = match.string[: _first_column(match) + len("<!--")]  # with the longest opener that could start there
    return may_hold_a_comment(so_far) or (rule.skip_strings and may_hold_a_string(so_far)) or passage.may_span_lines()


def _first_column(match: "regex.Match[str]") -> int:
    """A pattern may begin with the indentation, which is part of no comment or string."""
    visible = _VISIBLE.search(match.string, match.start())
    return visible.start() if visible else len(match.string)


def _skipped_piece(rule: Rule, passage: Passage, index: int, match: "regex.Match[str]") -> Piece | None:
    """The comment or string in which the match starts, if the rule passes over those."""
    text, column = match.string, _first_column(match)
    piece = passage.scanned().piece_at(index, column)
    if rule.skip_strings and piece.kind in (Kind.STRING, Kind.DOCSTRING) and match.groupdict().get("inString") is None:
        return piece
    if rule.skip_comments and piece.kind is Kind.STRING and passage.scanned().starts_in_string(index):
        piece = scan_alone(language_of(passage.path), text).piece_at(0, column)  # a script in a string has comments too
    return piece if rule.skip_comments and piece.kind in (Kind.COMMENT, Kind.DOCSTRING) else None


def _line_in_block(rule: Rule, passage: Passage, opener: int, column: int, search: _Search) -> int | None:
    """Where to report a block that is new in some part and meets the rule."""
    block = block_after(language_of(passage.path), passage.lines, opener, column)
    if block is None:
        return None
    if rule.block_only and not all(search(rule.block_only, code) for _, code in block):
        return None
    if rule.block_unless and any(search(rule.block_unless, code) for _, code in block):
        return None
    return next((at for at, _ in [(opener, ""), *block] if passage.lines[at][0] == "+"), None)
