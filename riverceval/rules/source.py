"""A change's files as rules read them: the new side of each hunk."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from riverceval.model.diff import FileDiff, Hunk
from riverceval.rules.languages import language_of
from riverceval.rules.remarks import DIRECTIVE
from riverceval.rules.scanner import ScannedLines
from riverceval.rules.syntax import may_hold_a_comment, may_span_lines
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
