"""What the suite formats share: finding and parsing their files, choosing cases, and gathering every error."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.loader.documents import json_item_lines, parse_json, parse_yaml, yaml_item_lines
from riverceval.model.case import PlannerCase, ReviewCase, Source, case_place
from riverceval.model.record import Json, Record
from riverceval.text import nfc, relative

Case = TypeVar("Case", ReviewCase, PlannerCase)
_Entry = TypeVar("_Entry")

CASES_FILES = ("cases.json", "cases.yaml", "cases.yml")


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def read_document(path: Path) -> tuple[Any, str]:
    """A suite file's parsed content, and its text."""
    text = read_text(path, limits.SUITE_BYTES)
    return (parse_yaml(text, path) or [] if is_yaml(path) else parse_json(text, path)), text


def cases_file(path: Path) -> Path:
    """The file that a path stands for. That of a folder may not exist."""
    if not path.is_dir():
        return path
    there = [name for name in CASES_FILES if (path / name).exists()]
    if len(there) > 1:
        raise InputError(f"holds both {there[0]} and {there[1]}", file=path, hint="name the file, or keep one of them")
    return path / (there or CASES_FILES)[0]


def json_files_in(folder: Path) -> list[Path]:
    files = (file for file in folder.glob("[!.]*.json") if not f".{file.name}".endswith(".labels.json"))
    return sorted(files, key=lambda file: nfc(file.name))


def labels_file(suite: Path) -> Path:
    return suite / "labels.json" if suite.is_dir() else suite.with_name(f"{suite.stem}.labels.json")


class CaseFilter(Record):
    """`-k` and `--limit`."""

    keyword: str = ""
    limit: int | None = None
    prefix: str = ""
    """What goes before each name of the suite: the id of the skill that it lies beside."""
    may_clone: bool = True
    """False leaves a pull request on its server, for a run in which nobody reads the change."""

    def after(self, chosen: int) -> "CaseFilter":
        """The filter for the next suite, once so many cases have been chosen."""
        return self if self.limit is None else self.replace(limit=self.limit - chosen)

    def choose(self, names: Sequence[str], file: Path) -> set[int]:
        """The indexes of the names that pass."""
        if not names:
            raise InputError("the suite has no cases", file=file, hint="add one: an empty suite would prove nothing")
        return set([index for index, name in enumerate(names) if nfc(self.keyword) in name][: self.limit])


EVERY_CASE = CaseFilter()


class Suite(Record, Generic[Case]):
    """The cases of one file or folder, in any format."""

    path: Path
    names: Sequence[str]
    """The names of all its cases, chosen or not."""
    cases: list[Case]
    """The cases that were chosen, and could be read."""
    errors: list[InputError]
    files: Callable[[], Iterable[str | Path]]
    """Lists the files and folders of all its cases."""
    warnings: Sequence[str] = ()
    some_defects_lack_a_file: bool = False
    """In any of its cases, so that the default judge is the same whichever are chosen."""


class CaseList:
    """Reads a file that lists cases, in two steps, and keeps each error with its case.

    Every item is checked, but only the chosen ones are built, because that reads diffs and may clone.
    """

    def __init__(self, items: list[Any], text: str, path: Path, case_filter: CaseFilter, name_key: str) -> None:
        self.items, self.text, self.path = items, text, path
        self.written_names = [str(item.get(name_key, "")).strip() if isinstance(item, dict) else "" for item in items]
        self.names = [case_filter.prefix + name for name in self.written_names]
        self.chosen = case_filter.choose(self.names, path)
        self.lines = yaml_item_lines(text) if is_yaml(path) else json_item_lines(text, name_key)
        self.errors_name_a_line = is_yaml(path) or bool(case_filter.prefix)
        self.errors = list(_repeated_names(self.written_names, name_key))

    def check(self, check_item: Callable[[Any], _Entry]) -> dict[int, _Entry]:
        """The valid entries, by their index."""
        entries = {}
        for index, item in enumerate(self.items):
            try:
                entries[index] = check_item(item)
            except InputError as error:
                self.errors.append((index, error))
        return entries

    def build(
        self,
        entries: dict[int, _Entry],
        build_case: Callable[[_Entry, Source], Case],
        files_of: Callable[[Json], Iterable[str | Path]] = lambda item: (),
    ) -> Suite[Case]:
        """`files_of` gets each item as it is written, valid or not."""
        cases, file = [], relative(self.path)
        for index in sorted(self.chosen.intersection(entries)):
            source = Source(file=file, line=self.lines[index], position=index, suite=file, name=self.names[index])
            try:
                cases.append(build_case(entries[index], source))
            except InputError as error:
                self.errors.append((index, error))

        def files() -> list[str | Path]:
            return [self.path, *(each for item in self.items if isinstance(item, dict) for each in files_of(item))]

        return Suite(self.path, self.names, cases, list(self._placed_errors()), files)

    def _placed_errors(self) -> Iterator[InputError]:
        text_lines = self.text.split("\n") if self.errors else []
        for index, errors in sorted(self.errors, key=lambda pair: pair[0]):
            for error in errors.errors:
                place = case_place(index, self.written_names[index])
                if self.errors_name_a_line:
                    place = f"line {self._line_of(error, index, text_lines)}, {place}"
                yield error.within(self.path, place)

    def _line_of(self, error: InputError, index: int, text_lines: list[str]) -> int:
        """The line of the case that has all that the error quotes, or the first key, or else the case's first line."""
        start, end = self.lines[index], self.lines[index + 1] - 1 if index + 1 < len(self.lines) else None
        own = list(enumerate(text_lines[start - 1 : end], start))
        quoted = re.findall(r'"([^"]+)"', error.headline)
        with_all = (number for number, line in own if quoted and all(word in line for word in quoted))
        with_key = (number for number, line in own for key in quoted[:1] if re.search(rf'\b{re.escape(key)}"?:', line))
        return next(with_all, None) or next(with_key, start)


def _repeated_names(names: Sequence[str], name_key: str) -> Iterator[tuple[int, InputError]]:
    first_use: dict[str, int] = {}
    for index, name in enumerate(names):
        if name and first_use.setdefault(name, index) != index:
            yield index, InputError(f"case {first_use[name] + 1} has the same {name_key}", hint="rename one of them")
