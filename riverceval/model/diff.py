"""A parsed diff. Hunks keep their text whole and split it on demand, so a huge diff stays cheap."""

from collections.abc import Iterator

from riverceval.model.record import Record


class Hunk(Record):
    old_start: int
    new_start: int
    body: str
    """Lines that each start with `+`, `-` or a space."""
    miscounted: bool = False
    """Whether the counts in its `@@` header disagree with its lines."""

    def new_side(self) -> list[str]:
        """The added and context lines, with their prefix. The first is line `new_start`."""
        return [line for line in self.body.split("\n") if line[0] != "-"]

    @property
    def new_end(self) -> int:
        """The number of its last line in the new file."""
        removed = self.body.count("\n-") + self.body.startswith("-")
        return self.new_start + self.body.count("\n") - removed

    def numbered(self) -> Iterator[tuple[int | None, str]]:
        """Each line with its number in the new file. A removed line has none."""
        number = self.new_start
        for line in self.body.split("\n"):
            if line[0] == "-":
                yield None, line
            else:
                yield number, line
                number += 1


class FileDiff(Record):
    path: str
    """The new path, or the old one of a deleted file."""
    hunks: tuple[Hunk, ...]
    fate: str
    """renamed, deleted, or empty."""
    is_binary: bool = False

    def added(self) -> Iterator[tuple[int, str]]:
        """The number and text of each added line."""
        for hunk in self.hunks:
            for number, line in enumerate(hunk.new_side(), hunk.new_start):
                if line[0] == "+":
                    yield number, line[1:]


class Diff(Record):
    files: tuple[FileDiff, ...]
    origin: str
    """The file or repository that it was read from."""
    head: str = ""
    """The id of the commit that it leads to, when it was read from git."""
    pieces: tuple[str, ...] = ()
    """Its text. That of a big diff stays in pieces, because one emoji makes a string four times as large."""
    texts: tuple[tuple[str, str], ...] = ()
    """The path and new text of each file, where a case has written them out."""

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def size(self) -> int:
        return sum(map(len, self.pieces))

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(file.path for file in self.files))

    @property
    def unread(self) -> list[str]:
        """The paths whose content the diff does not show."""
        return list(dict.fromkeys(file.path for file in self.files if file.is_binary))

    def whole_files(self) -> dict[str, str]:
        """The new text of each file that is known in full, because it was written out or is new."""
        new = (file for file in self.files if [(hunk.old_start, hunk.new_start) for hunk in file.hunks] == [(0, 1)])
        return dict(self.texts) or {file.path: "".join(f"{line}\n" for _, line in file.added()) for file in new}

    def essence(self) -> Iterator[str]:
        """The text to hash for a fingerprint, without what differs between two ways of writing the same change."""
        for file in self.files:
            yield f"\0{file.path}"
            for hunk in file.hunks:
                yield f"\0{hunk.new_start}\0{hunk.body.rstrip()}"

    def shown_lines(self) -> dict[str, list[tuple[int, int]]]:
        """For each file, the first and last new line of each hunk."""
        spans: dict[str, list[tuple[int, int]]] = {}
        for file in self.files:
            spans.setdefault(file.path, []).extend((hunk.new_start, hunk.new_end) for hunk in file.hunks)
        return spans
