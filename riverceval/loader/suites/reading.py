"""What the suite formats share: finding and parsing their files, choosing cases, and gathering every error."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from msgspec import field

from riverceval import limits
from riverceval.errors import InputError, raise_all
from riverceval.files import read_text
from riverceval.loader.documents import ItemLines, json_item_lines, parse_json, parse_yaml_with_lines
from riverceval.model.case import PlannerCase, ReviewCase, Source, case_place
from riverceval.model.record import Json, Record
from riverceval.text import nfc, relative

Case = TypeVar("Case", ReviewCase, PlannerCase)
_Entry = TypeVar("_Entry")

CASES_FILES = ("cases.json", "cases.yaml", "cases.yml")
_LOOKS_LIKE_A_CHECK = r"(?i)assert|checks?$|expect|forbid|must|rubric|should"


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


class Document(Record):
    """A parsed suite file."""

    path: Path
    text: str
    content: Any
    item_lines: ItemLines = field(default_factory=dict)
    """Of YAML only."""


def read_document(path: Path) -> Document:
    text = read_text(path, limits.SUITE_BYTES)
    if not is_yaml(path):
        return Document(path, text, parse_json(text, path))
    content, item_lines = parse_yaml_with_lines(text, path)
    return Document(path, text, content or [], item_lines)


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

    def after(self, earlier: Iterable["Suite[Any]"]) -> "CaseFilter":
        """The filter for the suite that follows these."""
        if self.limit is None:
            return self
        return self.replace(limit=self.limit - sum(len(suite.cases) for suite in earlier))

    def choose(self, names: Sequence[str], file: Path) -> list[int]:
        """The indexes of the names that pass."""
        if not names:
            raise InputError("the suite has no cases", file=file, hint="add one: an empty suite would prove nothing")
        keyword = nfc(self.keyword)
        return [index for index, name in enumerate(names) if keyword in name][: self.limit]


EVERY_CASE = CaseFilter()


class Suite(Record, Generic[Case]):
    """The cases of one file or folder, in any format."""

    path: Path
    names: list[str]
    """The names of all its cases, chosen or not."""
    cases: list[Case]
    """The cases that were chosen, and could be read."""
    errors: list[InputError]
    files: Callable[[], Iterable[str | Path]]
    """Lists the files and folders of all its cases."""
    warnings: Sequence[str] = ()
    some_defects_lack_a_file: bool = False
    """In any of its cases, so that the default judge is the same whichever are chosen."""
    sample_sizes: Sequence[int] = ()
    """Of the samples that triage has drawn."""


class CaseList(Generic[_Entry]):
    """Reads a file that lists cases, in two steps, and keeps each error with its case.

    Every item is checked at once. Only the chosen ones are then built, because that reads diffs and may clone.
    """

    def __init__(
        self,
        document: Document,
        case_filter: CaseFilter,
        name_key: str,
        check_item: Callable[[Any], _Entry],
        list_key: str = "cases",
    ) -> None:
        self.path, self.text = document.path, document.text
        self.items = document.content if isinstance(document.content, list) else document.content[list_key]
        self.written_names = [name_of(item, name_key) for item in self.items]
        self.names = [case_filter.prefix + name for name in self.written_names]
        chosen = case_filter.choose(self.names, self.path)
        self.lines = document.item_lines.get(id(self.items)) or json_item_lines(self.text, name_key, list_key)
        self.errors_name_a_line = is_yaml(self.path) or bool(case_filter.prefix)
        self.errors = list(_repeated_names(self.written_names, name_key))
        self.valid: dict[int, _Entry] = {}
        for index, item in enumerate(self.items):
            try:
                self.valid[index] = check_item(item)
            except InputError as error:
                self.errors.append((index, error))
        self.chosen = {index: self.valid[index] for index in chosen if index in self.valid}

    def build(
        self,
        build_case: Callable[[_Entry, Source], Case],
        files_of: Callable[[Json], Iterable[str | Path]] = lambda item: (),
        lacks_a_file: Callable[[_Entry], bool] = lambda entry: False,
    ) -> Suite[Case]:
        """`files_of` gets each item as it is written, valid or not. `lacks_a_file` asks about an entry's defects."""
        cases, file = [], relative(self.path)
        for index, entry in self.chosen.items():
            source = Source(file=file, line=self.lines[index], position=index, suite=file, name=self.names[index])
            try:
                cases.append(build_case(entry, source))
            except InputError as error:
                self.errors.append((index, error))

        def files() -> list[str | Path]:
            return [self.path, *(each for item in self.items if isinstance(item, dict) for each in files_of(item))]

        errors, lack_a_file = list(self._placed_errors()), any(map(lacks_a_file, self.valid.values()))
        return Suite(self.path, self.names, cases, errors, files, some_defects_lack_a_file=lack_a_file)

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


def labels_in(item: Json, known: Container[str]) -> Json:
    """The keys of the user's own, in a format that keeps them as labels. One that reads like a check is no label."""
    labels = {key: value for key, value in item.items() if key not in known}
    hint = "riverceval would not check it; remove it, or start its name with x- to keep it as a label"
    raise_all(
        InputError(f'unknown key "{key}"', hint=hint)
        for key, value in labels.items()
        if value and not isinstance(value, int | float) and re.match(_LOOKS_LIKE_A_CHECK, key)
    )
    return labels


def name_of(item: object, name_key: str = "name") -> str:
    """The name of a case that may not be valid."""
    return str(item.get(name_key, "")).strip() if isinstance(item, dict) else ""


def _repeated_names(names: Sequence[str], name_key: str) -> Iterator[tuple[int, InputError]]:
    first_use: dict[str, int] = {}
    for index, name in enumerate(names):
        if name and first_use.setdefault(name, index) != index:
            yield index, InputError(f"case {first_use[name] + 1} has the same {name_key}", hint="rename one of them")
