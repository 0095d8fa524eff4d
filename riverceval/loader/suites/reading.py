"""What the suite formats share: finding the file, choosing cases, and gathering every error."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from riverceval.core.case import PlannerCase, ReviewCase, Source, case_place
from riverceval.core.text import nfc, relative
from riverceval.errors import InputError
from riverceval.loader.documents import case_lines
from riverceval.loader.suites.checks import lacks_a_file

Case = TypeVar("Case", ReviewCase, PlannerCase)


class CaseFilter(NamedTuple):
    """`-k` and `--limit`."""

    keyword: str = ""
    limit: int | None = None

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
    files_of: Callable[[dict[str, Any]], Iterable[str | Path]] = lambda data: (),
) -> Suite[Case]:
    """Check every item, but build only the wanted ones, because building reads diffs and may clone."""
    names = [str(item.get(name_key, "")).strip() if isinstance(item, dict) else "" for item in items]
    chosen = case_filter.choose(names, path)
    errors: list[tuple[int, InputError]] = []
    first_use: dict[str, int] = {}
    checked: dict[int, dict[str, Any]] = {}
    for index, (item, name) in enumerate(zip(items, names, strict=True)):
        place = case_place(index, name)
        if name and first_use.setdefault(name, index) != index:
            cause = f"case {first_use[name] + 1} has the same {name_key}"
            errors.append((index, InputError(cause, file=path, place=place, hint="rename one of them")))
        try:
            checked[index] = check(item, place)
        except InputError as error:
            errors.append((index, error))
    cases, file, lines = [], relative(path), case_lines(text, name_key, len(items))
    for index in sorted(chosen.intersection(checked)):
        try:
            cases.append(build(checked[index], Source(file, lines[index], index, file, names[index])))
        except InputError as error:
            errors.append((index, error.within(path, case_place(index, names[index]))))
    in_order = [error for _, error in sorted(errors, key=lambda each: each[0])]
    return Suite(
        path,
        names,
        cases,
        in_order,
        lambda: [path, *(each for data in checked.values() for each in files_of(data))],
        some_defects_lack_a_file=any(lacks_a_file(data) for data in checked.values() if "expected" in data),
    )


def cases_file(path: Path) -> Path:
    return path / "cases.json" if path.is_dir() else path


def json_files_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.json"), key=lambda file: nfc(file.name))
