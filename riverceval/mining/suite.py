"""Writes mined defects into a suite as cases, and keeps all that the user did to that suite."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import check_writable, decode_text, read_text, write_all
from riverceval.loader.suites.editing import append_cases, append_defects, editing
from riverceval.loader.suites.reading import is_yaml
from riverceval.mining.messages import summary_of, title_of
from riverceval.mining.tracing import TOLERANCE, Defect, Harvest
from riverceval.model.record import Json, Record

_SEEN_HEADING = (
    "# Each fix that `riverceval mine` has added, and its commit. What you delete from the suite stays out.\n"
)

_ONE_HELD_OUT_IN = 5


class Additions(Record):
    """What one run of `mine` did to the suite."""

    new_cases: int
    new_defects: int
    """In cases that were there."""
    left_out: int
    """Fixes that the user had deleted, or whose case they had."""
    cases: int
    """All that the suite has now."""
    warnings: list[str]


def check_suite(path: Path) -> None:
    """Raise before the search what would stop the writing after it."""
    if not is_yaml(path) and path.suffix.lower() != ".json":
        raise InputError("is neither JSON nor YAML by its name", file=path, hint="end it in .yaml, .yml or .json")
    check_writable(path)
    check_writable(_seen_file(path))
    if path.exists():
        with editing(path) as cases:
            if not all("name" in case for case in cases):
                raise InputError("is not a suite in our own format", file=path, hint="name another file with --out")


def add_to_suite(path: Path, repository: Path, harvest: Harvest, *, restores_deleted: bool) -> Additions:
    """Add the defects that the suite lacks. Those that the user deleted stay out, unless `restores_deleted`."""
    with editing(path) as cases:
        seen = _read_seen(path) if path.exists() else {}  # a suite that was deleted whole starts afresh
        fixes_there = _fixes_in(cases)
        missing = [each for each in harvest.defects if not each.fix.id.startswith(fixes_there)]
        wanted = [each for each in missing if restores_deleted or not _was_deleted(each, cases, seen)]
        repo = Path(os.path.relpath(repository, path.parent.resolve())).as_posix()
        names = {str(case.get("name")) for case in cases}
        new_cases: list[Json] = []
        new_defects, refused = 0, []
        for commit, defects in _by_commit(wanted).items():
            index = _index_of(commit, cases)
            if index is None:
                new_cases.append(_case_of(defects, repo, harvest.authors, names))
                names.add(new_cases[-1]["name"])
            elif append_defects(path, cases, index, [_expected_of(each, harvest.authors) for each in defects]):
                new_defects += len(defects)
            else:
                refused += defects
        if new_cases:
            append_cases(path, cases, new_cases)
        # After the suite, so that an interruption cannot make a case look deleted.
        _write_seen(path, seen | {each.fix.id: each.faulty.id for each in harvest.defects if each not in refused})
    warnings = [
        f'{path}: the case of {each.faulty.id[:7]} has no plain "expected" list to add the fix {each.fix.id[:7]} to'
        for each in refused
    ]
    return Additions(len(new_cases), new_defects, len(missing) - len(wanted), len(cases) + len(new_cases), warnings)


def _by_commit(defects: Sequence[Defect]) -> dict[str, list[Defect]]:
    groups: dict[str, list[Defect]] = {}
    for defect in defects:
        groups.setdefault(defect.faulty.id, []).append(defect)
    return groups


def _fixes_in(cases: Sequence[Any]) -> tuple[str, ...]:
    """The ids of the fixes that the suite has already."""
    lists = (case["expected"] for case in cases if isinstance(case.get("expected"), list))
    written = (_id_in(defect, "fixedBy") for defects in lists for defect in defects if isinstance(defect, dict))
    return tuple(filter(None, written))


def _index_of(commit: str, cases: Sequence[Any]) -> int | None:
    """The case of this commit. Names do not count, because the user may have changed them."""
    written = (_id_in(case, "commit") for case in cases)
    return next((index for index, start in enumerate(written) if start and commit.startswith(start)), None)


def _id_in(data: Json, key: str) -> str:
    """The commit id under this key, perhaps shortened, or nothing if it is too short to go by."""
    written = str(data.get(key, "")).strip().lower()
    return written if len(written) >= 7 else ""


def _was_deleted(defect: Defect, cases: Sequence[Any], seen: dict[str, str]) -> bool:
    return defect.fix.id in seen or (defect.faulty.id in seen.values() and _index_of(defect.faulty.id, cases) is None)


def _seen_file(suite: Path) -> Path:
    return suite.with_name(f"{suite.name}.seen")


def _read_seen(suite: Path) -> dict[str, str]:
    path = _seen_file(suite)
    return dict(re.findall(r"(?m)^(\w+) (\w+)$", read_text(path, limits.SUITE_BYTES))) if path.exists() else {}


def _write_seen(suite: Path, seen: dict[str, str]) -> None:
    write_all({_seen_file(suite): _SEEN_HEADING + "".join(f"{fix} {seen[fix]}\n" for fix in sorted(seen))})


def _case_of(defects: Sequence[Defect], repo: str, authors: Collection[str], taken_names: Collection[str]) -> Json:
    """A case of our own format, for the defects of one commit."""
    faulty = defects[0].faulty
    title = title_of(faulty, authors)
    name = f"{faulty.id[:7]} {title}".strip()
    case: Json = {
        "name": f"{faulty.id} {title}".strip() if name in taken_names else name,
        "repo": repo,
        "commit": faulty.id,
        "partial": True,
    }
    if int(faulty.id, 16) % _ONE_HELD_OUT_IN == 0:
        case["heldOut"] = True
    return {**case, "expected": [_expected_of(defect, authors) for defect in defects]}


def _expected_of(defect: Defect, authors: Collection[str]) -> Json:
    place = defect.place
    where: Json = {}
    if place.path:
        where["file"] = decode_text(os.fsencode(place.path), lenient=True)  # as the change's diff will spell it
    if place.line:
        where.update(line=place.line, endLine=place.end_line, tolerance=TOLERANCE)
    return {**where, "basis": defect.basis, "fixedBy": defect.fix.id, "summary": summary_of(defect.fix, authors)}
