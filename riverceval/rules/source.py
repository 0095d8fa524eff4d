"""A change's files as rules read them: the new side of each hunk."""

from collections.abc import Iterable, Iterator, Sequence

from riverceval.core.diff import FileDiff, Hunk
from riverceval.core.text import searchable
from riverceval.rules.languages import language_of
from riverceval.rules.remarks import DIRECTIVE
from riverceval.rules.scanner import ScannedLines
from riverceval.rules.syntax import may_hold_a_comment, may_span_lines


class Passage:
    """The new side of one hunk."""

    def __init__(self, path: str, hunk: Hunk) -> None:
        self.path, self.first_line = path, hunk.new_start
        self.lines = hunk.new_side()
        self._lowered = "\n".join(self.lines if hunk.body.isascii() else map(searchable, self.lines)).lower() + "\n"
        self.may_have_comments = may_hold_a_comment(self._lowered)
        self.may_have_directives = DIRECTIVE in self._lowered
        self._may_span_lines: bool | None = None
        self._scanned: ScannedLines | None = None

    def lines_with(self, keywords: Sequence[str]) -> Iterable[int]:
        """The indexes of the lines that have one of the keywords, or of all lines when there are none."""
        if not keywords:
            return range(len(self.lines))
        text, found = self._lowered, set()
        for keyword in keywords:
            if keyword not in text:  # most are not, and this is quicker than find()
                continue
            index = start = 0
            while (at := text.find(keyword, start)) >= 0:
                index += text.count("\n", start, at)
                found.add(index)
                index, start = index + 1, text.index("\n", at) + 1
        return sorted(found)

    def may_span_lines(self) -> bool:
        if self._may_span_lines is None:  # cached_property takes a lock, which costs more than this test
            self._may_span_lines = may_span_lines(self._lowered)
        return self._may_span_lines

    def scanned(self) -> ScannedLines:
        if self._scanned is None:
            self._scanned = ScannedLines(language_of(self.path), self.lines, starts_the_file=self.first_line == 1)
        return self._scanned


class SourceFile:
    """A changed file, split into lines only if a rule looks at it."""

    def __init__(self, file: FileDiff) -> None:
        self.path, self._hunks = file.path, file.hunks
        self.lowered = "\n".join([searchable(hunk.body) for hunk in file.hunks])
        self._passages: list[Passage] = []

    def passages(self) -> list[Passage]:
        self._passages = self._passages or [Passage(self.path, hunk) for hunk in self._hunks]
        return self._passages

    def lines(self) -> Iterator[str]:
        return (line[1:] for passage in self.passages() for line in passage.lines)
