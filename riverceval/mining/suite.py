"""Adds what was mined to a suite, and keeps all that the user did to it."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import astuple

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import check_writable, decode, read_text, write_all
from riverceval.git.commits import Commit
from riverceval.loader.suites.editing import append_cases, append_defects, editing
from riverceval.loader.suites.reading import is_yaml
from riverceval.mining.fixes import Defect
from riverceval.mining.tracing import TOLERANCE, Harvest
from riverceval.model.record import Json, Record
from riverceval.text import clip, nfc, strip_colour

_SEEN_HEADING = (
    "# Each fix that `riverceval mine` has added, and its commit. What you delete from the suite stays out.\n"
)


class Additions(Record):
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
                new_cases.append(case_of(defects, repo, harvest.authors, names))
                names.add(new_cases[-1]["name"])
            elif append_defects(path, cases, index, [expected_of(each, harvest.authors) for each in defects]):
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
    lists = (case["expected"] for case in cases if isinstance(case.get("expected"), list))
    written = (_id_in(defect, "fixedBy") for defects in lists for defect in defects if isinstance(defect, dict))
    return tuple(filter(None, written))


def _index_of(commit: str, cases: Sequence[Any]) -> int | None:
    """By its commit, because the user may have renamed it."""
    written = (_id_in(case, "commit") for case in cases)
    return next((index for index, start in enumerate(written) if start and commit.startswith(start)), None)


def _id_in(data: Json, key: str) -> str:
    """It may have been shortened."""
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


_ONE_HELD_OUT_IN = 5


def case_of(defects: Sequence[Defect], repo: str, authors: Collection[str], taken_names: Collection[str]) -> Json:
    """The defects are all of one commit."""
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
    return {**case, "expected": [expected_of(defect, authors) for defect in defects]}


def expected_of(defect: Defect, authors: Collection[str]) -> Json:
    path, line, end_line = astuple(defect.place)
    place: Json = {}
    if path:
        place["file"] = decode(os.fsencode(path), lenient=True)  # as the change's diff will spell it
    if line:
        place.update(line=line, endLine=end_line, tolerance=TOLERANCE)
    return {**place, "basis": defect.basis, "fixedBy": defect.fix.id, "summary": summary_of(defect.fix, authors)}


_MOST_CHARACTERS = 2_000
_ANYONE = "someone"

_TRAILER_KEY = (
    r"[a-z]+(?:-[a-z]+)*-(?:by|to|id|on|url|bug|with)|(?:co-?|signed[ -]off[ -])?(?:author(?:ed|s)?|by)|reviewers?"
    r"|fixes|closes|resolves|refs?|references|related|see-also|link|buglink|bug|issue|ticket|cc|from|thanks|credits?"
)
# With its further lines: those that are indented, or the rest of a quoted subject.
_TRAILER = re.compile(rf"""(?im)^[ \t]*(?:{_TRAILER_KEY}):(?:.*\("[^")\n]*\n.*"\)|.*)(?:\n[ \t]+\S.*)*\n?""")
_CLOSING_TRAILERS = re.compile(r"(?:^[A-Z]\w*(?:-\w+)+: .*\n?)+\s*\Z", re.MULTILINE)
_BOOKKEEPING = re.compile(
    r"(?im)\(cherry[ -]picked from commit \w+\)|\bthis\s+reverts\s+commit\s+[0-9a-f]{7,}\.?"
    r"|^(?:signed-off|acked|reviewed|tested|reported|co-authored)-by .*|^(?:fix|clos|resolv)\w* #\d+\.?$| \(#\d+\)$"
)
_EMAIL = r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*"
_ADDRESS = re.compile(rf"[<(]?(?:\b(?:https?|ftp|ssh|git)://[^\s>)]+|\bwww\.[^\s>)]+|{_EMAIL})[>)]?")
_NAME = r"[A-ZÀ-ÞĀ-Ž][\w'-]*(?: [A-ZÀ-ÞĀ-Ž][\w'-]*){0,3}"
_NAME_WITH_EMAIL = re.compile(rf"\b({_NAME}) *<{_EMAIL}>")
_NAME_IN_TRAILER = re.compile(r"(?im)^[ \t]*(?:[\w-]+-by|cc): *([^<\n]*[^<\s])")
_CREDIT = re.compile(
    r"\b((?i:(?:reported|noticed|suggested|spotted|found|pointed out|reviewed|patch)\s+by|thanks(?:\s+to)?,?|cc:?)\s+)"
    rf"(?:@[\w-]+|{_NAME})"
)
_REPORTER = re.compile(rf"(?:@[\w-]+|\b{_NAME})(?= (?:reported|noticed|suggested|spotted|pointed out)\b)")


def summary_of(fix: Commit, authors: Collection[str]) -> str:
    """`authors` are the names that the history knows."""
    start = fix.message[: 4 * _MOST_CHARACTERS].replace("\r", "")
    subject, _, body = _BOOKKEEPING.sub("", start).partition("\n")
    text = _anonymous(f"{subject}\n{_CLOSING_TRAILERS.sub('', _TRAILER.sub('', body))}", fix, authors)
    return clip(re.sub(r"\n{3,}", "\n\n", text), _MOST_CHARACTERS) or "The fix gives no reason."


def title_of(commit: Commit, authors: Collection[str]) -> str:
    return clip(" ".join(_anonymous(commit.subject[:_MOST_CHARACTERS], commit, authors).split()), 72)


def _anonymous(text: str, commit: Commit, authors: Collection[str]) -> str:
    text = "".join(each for each in nfc(strip_colour(text)).expandtabs(4) if each.isprintable() or each.isspace())
    involved = {nfc(name) for name in (*commit.people, *_NAME_IN_TRAILER.findall(commit.message)) if name.strip()}
    text = _ADDRESS.sub("", _NAME_WITH_EMAIL.sub(_ANYONE, text))
    on_one_line = " ".join(text.split())
    mentioned = {name for name in (*authors, *involved) if name in on_one_line and (" " in name or not name.isascii())}
    for name in sorted(mentioned, key=lambda name: (-len(name), name)):
        text = re.sub(r"\s+".join(map(re.escape, name.split())), _ANYONE, text)
    text = _REPORTER.sub(_ANYONE, _CREDIT.sub(rf"\1{_ANYONE}", text))
    # One word of a name may be a plain word too, as Mark is. Within a sentence, its capital letter tells.
    for word in sorted({word for name in involved for word in name.split() if len(word) > 2 and word.istitle()}):
        text = re.sub(rf"(?<=[\w,] ){re.escape(word)}\b", _ANYONE, text)
    return "\n".join(line.rstrip() for line in text.splitlines()).strip()
