"""What the suite formats share: finding the file, choosing cases, and gathering every error."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from riverceval.core.case import PlannerCase, ReviewCase, Source, case_place
from riverceval.core.text import nfc, relative
from riverceval.errors import InputError, raise_all
from riverceval.loader.documents import case_lines

Case = TypeVar("Case", ReviewCase, PlannerCase)


class Wanted(NamedTuple):
    """`-k` and `--limit`."""

    keyword: str = ""
    limit: int | None = None

    def choose(self, names: Sequence[str], file: Path) -> set[int]:
        if not names:
            raise InputError("the suite has no cases", file=file, hint="add one: an empty suite would prove nothing")
        chosen = [index for index, name in enumerate(names) if nfc(self.keyword) in name][: self.limit]
        if not chosen:
            raise InputError(f'no case has "{self.keyword}" in its name', file=file, hint="check the text given to -k")
        return set(chosen)


EVERY_CASE = Wanted()


class Suite(NamedTuple, Generic[Case]):
    """The cases that could be read. The errors wait, so that those which need the skills can join them."""

    path: Path
    cases: list[Case]
    errors: list[InputError]

    def checked(self) -> "Suite[Case]":
        raise_all(self.errors)
        return self


def read_cases(
    items: list[Any],
    text: str,
    path: Path,
    wanted: Wanted,
    *,
    name_key: str,
    check: Callable[[Any, str], dict[str, Any]],
    build: Callable[[dict[str, Any], Source], Case],
) -> Suite[Case]:
    """Check every item, but build only the wanted ones, because building reads diffs and may clone."""
    names = [str(item.get(name_key, "")).strip() if isinstance(item, dict) else "" for item in items]
    chosen = wanted.choose(names, path)
    errors: list[tuple[int, InputError]] = []
    first_use: dict[str, int] = {}
    checked = {}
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
            cases.append(build(checked[index], Source(file, lines[index], index)))
        except InputError as error:
            errors.append((index, error.within(path, case_place(index, names[index]))))
    return Suite(path, cases, [error for _, error in sorted(errors, key=lambda each: each[0])])


def cases_file(path: Path) -> Path:
    return path / "cases.json" if path.is_dir() else path
