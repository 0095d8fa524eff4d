"""What the suite formats share: choosing cases, and gathering every error."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from riverceval.core.case import PlannerCase, ReviewCase, Source, case_place
from riverceval.core.cores import map_on_cores
from riverceval.core.text import nfc, relative
from riverceval.errors import InputError
from riverceval.loader.documents import case_lines
from riverceval.loader.suites.checks import lacks_a_file
from riverceval.loader.suites.files import (
    is_yaml,
    yaml_item_lines,
)

Case = TypeVar("Case", ReviewCase, PlannerCase)


_CASES_WORTH_A_CORE = 1_500


class CaseFilter(NamedTuple):
    """`-k` and `--limit`."""

    keyword: str = ""
    limit: int | None = None
    prefix: str = ""
    """What goes before each name of the suite: the id of the skill that it lies beside."""
    may_clone: bool = True
    """False leaves a pull request on its server, for a run in which nobody reads the change."""

    def after(self, chosen: int) -> "CaseFilter":
        """For the next of several suites."""
        return self if self.limit is None else self._replace(limit=self.limit - chosen)

    def choose(self, names: Sequence[str], file: Path) -> set[int]:
        if not names:
            raise InputError("the suite has no cases", file=file, hint="add one: an empty suite would prove nothing")
        return set([index for index, name in enumerate(names) if nfc(self.keyword) in name][: self.limit])


EVERY_CASE = CaseFilter()


class Suite(NamedTuple, Generic[Case]):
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
    build: Callable[[dict[str, Any], Source], Case],
    files_of: Callable[[dict[str, Any]], Iterable[str | Path]] = lambda item: (),
    before_building: Callable[[list[Any]], None] = lambda chosen: None,
    only_reads_files: bool = False,
) -> Suite[Case]:
    """Check every item, but build only the chosen ones, because building reads diffs and may clone.

    `files_of` and `before_building` get the items as they are written. Where building `only_reads_files`, several
    processes can share the work.
    """
    written = [str(item.get(name_key, "")).strip() if isinstance(item, dict) else "" for item in items]
    names = [case_filter.prefix + name for name in written] if case_filter.prefix else written
    chosen, file = case_filter.choose(names, path), relative(path)
    lines = yaml_item_lines(text) if is_yaml(path) else case_lines(text, name_key, len(items))
    before_building([items[index] for index in sorted(chosen)])

    def read(index: int) -> tuple[Case | InputError | None, bool]:
        """What became of an item, and whether it has a defect without a file."""
        place = case_place(index, written[index])
        try:
            data = check(items[index], place)
        except InputError as error:
            return error, False
        outcome: Case | InputError | None
        try:
            outcome = build(data, Source(file, lines[index], index, file, names[index])) if index in chosen else None
        except InputError as error:
            outcome = error.within(path, place)
        return outcome, "expected" in data and lacks_a_file(data)

    indexes = range(len(items))
    each_read = map_on_cores(read, indexes, _CASES_WORTH_A_CORE) if only_reads_files else map(read, indexes)
    outcomes, lack_a_file = zip(*each_read, strict=True)
    errors = list(_repeated_names(written, name_key, path))
    errors += ((at, each) for at, own in enumerate(outcomes) if isinstance(own, InputError) for each in own.errors)
    if is_yaml(path) or case_filter.prefix:
        errors = [(index, _with_line(error, text, lines, index)) for index, error in errors]
    return Suite(
        path,
        names,
        [each for each in outcomes if each and not isinstance(each, InputError)],
        [error for _, error in sorted(errors, key=lambda each: each[0])],
        lambda: [path, *(each for item in items if isinstance(item, dict) for each in files_of(item))],
        some_defects_lack_a_file=any(lack_a_file),
    )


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
