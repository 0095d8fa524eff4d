"""Finds a suite's files, and reads them as JSON or YAML."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.loader.documents import case_lines, parse_json, parse_yaml, yaml_item_lines
from riverceval.loader.suites.cases import lacks_a_file
from riverceval.model.case import PlannerCase, ReviewCase, Source, case_place
from riverceval.model.record import Record
from riverceval.text import nfc, relative

CASES_FILES = ("cases.json", "cases.yaml", "cases.yml")


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def read_document(path: Path) -> tuple[Any, str]:
    """A suite file's content, and its text."""
    text = read_text(path, limits.SUITE_BYTES)
    return (parse_yaml(text, path) or [] if is_yaml(path) else parse_json(text, path)), text


def cases_file(path: Path) -> Path:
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


Case = TypeVar("Case", ReviewCase, PlannerCase)
_Result = TypeVar("_Result")


class CaseFilter(Record):
    """`-k` and `--limit`."""

    keyword: str = ""
    limit: int | None = None
    prefix: str = ""
    """What goes before each name of the suite: the id of the skill that it lies beside."""
    may_clone: bool = True
    """False leaves a pull request on its server, for a run in which nobody reads the change."""

    def after(self, chosen: int) -> "CaseFilter":
        """For the next of several suites."""
        return self if self.limit is None else self.replace(limit=self.limit - chosen)

    def choose(self, names: Sequence[str], file: Path) -> set[int]:
        if not names:
            raise InputError("the suite has no cases", file=file, hint="add one: an empty suite would prove nothing")
        return set([index for index, name in enumerate(names) if nfc(self.keyword) in name][: self.limit])


EVERY_CASE = CaseFilter()


class Suite(Record, Generic[Case]):
    path: Path
    names: Sequence[str]
    """Of all its cases."""
    cases: list[Case]
    """Those that were chosen, and could be read."""
    errors: list[InputError]
    files: Callable[[], Iterable[str | Path]]
    """The files and folders of all its cases."""
    warnings: Sequence[str] = ()
    some_defects_lack_a_file: bool = False
    """In any of its cases, so that the default judge is the same whichever are chosen."""


def read_cases(
    items: list[Any],
    text: str,
    path: Path,
    case_filter: CaseFilter,
    *,
    name_key: str,
    check: Callable[[Any, str], dict[str, Any]],
    fetch: Callable[[dict[str, Any]], Any] = lambda data: data,
    build: Callable[[Any, Source], Case],
    files_of: Callable[[dict[str, Any]], Iterable[str | Path]] = lambda item: (),
    before_building: Callable[[list[Any]], None] = lambda chosen: None,
    only_reads_files: bool = False,
) -> Suite[Case]:
    """Check every item, but fetch and build only the chosen ones, because that reads diffs and may clone.

    Each of those three steps gets what the one before it gives. `files_of` and `before_building` get the items as they
    are written. Where the work `only_reads_files`, several processes can share it.
    """
    written = [str(item.get(name_key, "")).strip() if isinstance(item, dict) else "" for item in items]
    names = [case_filter.prefix + name for name in written] if case_filter.prefix else written
    chosen, file = case_filter.choose(names, path), relative(path)
    lines = yaml_item_lines(text) if is_yaml(path) else case_lines(text, name_key, len(items))
    before_building([items[index] for index in sorted(chosen)])

    def read(batch: Sequence[int]) -> tuple[dict[int, Case], dict[int, InputError], bool]:
        """A whole batch takes each step before the next, which suits the processor's caches and saves a quarter."""
        refused: dict[int, InputError] = {}
        unread: dict[int, InputError] = {}
        checked = _each(check, {at: (items[at], case_place(at, written[at])) for at in batch}, refused)
        fetched = _each(fetch, {at: (data,) for at, data in checked.items() if at in chosen}, unread)
        given = {at: (each, Source(file, lines[at], at, file, names[at])) for at, each in fetched.items()}
        cases = _each(build, given, unread)
        refused |= {at: error.within(path, case_place(at, written[at])) for at, error in unread.items()}
        return cases, refused, any(lacks_a_file(data) for data in checked.values() if "expected" in data)

    batches = [range(len(items))]
    each_read = map(read, batches)
    cases, faults, lack_a_file = zip(*each_read, strict=True)
    errors = list(_repeated_names(written, name_key, path))
    errors += ((at, each) for own in faults for at, error in own.items() for each in error.errors)
    if is_yaml(path) or case_filter.prefix:
        errors = [(index, _with_line(error, text, lines, index)) for index, error in errors]
    return Suite(
        path,
        names,
        [case for own in cases for case in own.values()],
        [error for _, error in sorted(errors, key=lambda each: each[0])],
        lambda: [path, *(each for item in items if isinstance(item, dict) for each in files_of(item))],
        some_defects_lack_a_file=any(lack_a_file),
    )


def _each(
    step: Callable[..., _Result], arguments: dict[int, tuple[Any, ...]], errors: dict[int, InputError]
) -> dict[int, _Result]:
    """What the step gives for each index. Where it fails, that goes to `errors`."""
    results = {}
    for index, own in arguments.items():
        try:
            results[index] = step(*own)
        except InputError as error:
            errors[index] = error
    return results


def _repeated_names(names: Sequence[str], name_key: str, path: Path) -> Iterator[tuple[int, InputError]]:
    first_use: dict[str, int] = {}
    for index, name in enumerate(names):
        if name and first_use.setdefault(name, index) != index:
            cause = f"case {first_use[name] + 1} has the same {name_key}"
            yield index, InputError(cause, file=path, place=case_place(index, name), hint="rename one of them")


def _with_line(error: InputError, text: str, starts: Sequence[int], index: int) -> InputError:
    """The line of the case that has all that the error quotes, or the first thing, or else the case's first line."""
    start, end = starts[index], starts[index + 1] - 1 if index + 1 < len(starts) else None
    own = list(enumerate(text.split("\n")[start - 1 : end], start))
    quoted = re.findall(r'"([^"]+)"', error.cause)
    with_all = (number for number, line in own if quoted and all(word in line for word in quoted))
    with_key = (number for number, line in own for word in quoted[:1] if re.search(rf'\b{re.escape(word)}"?:', line))
    place = f"line {next(with_all, None) or next(with_key, start)}, {error.place}"
    return InputError(error.cause, file=error.file, place=place, hint=error.hint)
