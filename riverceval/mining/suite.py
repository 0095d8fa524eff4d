"""Writes mined defects into a suite as cases, and keeps all that the user did to that suite."""

import os
import re
import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import check_writable, decode_text, read_text, write_all
from riverceval.loader.suites.editing import append_cases, append_defects, editing
from riverceval.loader.suites.labels import cases_with_accepted_findings
from riverceval.loader.suites.reading import is_yaml
from riverceval.loader.suites.revising import Position, revise
from riverceval.mining.messages import summary_of, title_of
from riverceval.mining.tracing import TOLERANCE, Defect, Harvest
from riverceval.mining.vetting import Question, Verdict
from riverceval.model.record import Json, Record

_SEEN_HEADING = (
    "# Each fix that `riverceval mine` has added, its commit, and a vetter's verdict with the text that it removed.\n"
    "# What you delete from the suite stays out.\n"
)
_SEEN_ENTRY = r"(?m)^(\w+) (\w+)(?:$| (.*(?:\n+  .*)*))"

_ONE_HELD_OUT_IN = 5


class _Seen(Record):
    """What is remembered of a fix."""

    commit: str
    verdict: str = ""
    """Empty until it is vetted. Then "fair", or "unfair: " with the reason, above the text that was removed."""

    @property
    def is_unfair(self) -> bool:
        return self.verdict.startswith("unfair")


class Additions(Record):
    """What one run of `mine` did to the suite."""

    new_cases: int
    new_defects: int
    """In cases that were there."""
    left_out: int
    """Fixes that the user had deleted, or whose case they had."""
    unfair: int
    """Fixes that a vetter dropped in an earlier run."""
    warnings: list[str]


def check_suite(path: Path) -> None:
    """Raise before the search what would stop the writing after it."""
    if not is_yaml(path) and path.suffix.lower() != ".json":
        raise InputError("is neither JSON nor YAML by its name", file=path, hint="end it in .yaml, .yml or .json")
    check_writable(path)
    check_writable(seen_file(path))
    if path.exists():
        with editing(path) as cases:
            if not all("name" in case for case in cases):
                raise InputError("is not a suite in our own format", file=path, hint="name another file with --out")


def add_to_suite(path: Path, repository: Path, harvest: Harvest, *, restores_deleted: bool) -> Additions:
    """Add the defects that the suite lacks. Those that the user deleted stay out, unless `restores_deleted`."""
    with editing(path) as cases:
        # A suite that was deleted whole starts afresh, but what was unfair still is.
        seen = {fix: each for fix, each in _read_seen(path).items() if each.is_unfair or path.exists()}
        unfair = {fix for fix, each in seen.items() if each.is_unfair}
        fixes_there = tuple(fix for case in cases for fix, _ in _mined_defects(case))
        missing = [each for each in harvest.defects if not each.fix.id.startswith(fixes_there)]
        positions = _positions(harvest.defects, cases)
        # A case that a vetter dropped may come back with another defect. One that the user deleted does not.
        deleted_cases = {each.commit for each in seen.values() if not each.is_unfair} - positions.keys()
        never_added = [each for each in missing if each.fix.id not in seen and each.faulty.id not in deleted_cases]
        wanted = missing if restores_deleted else never_added
        new_cases, new_defects, refused = _append(path, cases, wanted, repository, harvest.authors)
        # After the suite, so that an interruption cannot make a case look deleted.
        # A fix that the suite has under another commit says nothing of this one.
        noted = [*missing, *(each for each in harvest.defects if each.faulty.id in positions)]
        found = {each.fix.id: _Seen(each.faulty.id) for each in noted if each not in refused}
        unvetted = {each.fix.id for each in wanted} - unfair
        write_all({seen_file(path): _seen_text(found | {fix: seen[fix] for fix in seen.keys() - unvetted})})
    warnings = [
        f'{path}: the case of {each.faulty.id[:7]} has no plain "expected" list to add the fix {each.fix.id[:7]} to'
        for each in refused
    ]
    still_unfair = 0 if restores_deleted else sum(each.fix.id in unfair for each in missing)
    deleted = len(missing) - len(wanted) - still_unfair
    return Additions(new_cases, new_defects, deleted, still_unfair, warnings)


def _append(
    path: Path, cases: list[Any], defects: Sequence[Defect], repository: Path, authors: Collection[str]
) -> tuple[int, int, list[Defect]]:
    """Returns how many cases are new, how many defects joined earlier cases, and the defects that could not."""
    repo = Path(os.path.relpath(repository, path.parent.resolve())).as_posix()
    names = {str(case.get("name")) for case in cases}
    new_cases: list[Json] = []
    new_defects, refused = 0, []
    positions = _positions(defects, cases)
    for commit, own in _by_commit(defects).items():
        index = positions.get(commit)
        if index is None:
            new_cases.append(_case_of(own, repo, authors, names))
            names.add(new_cases[-1]["name"])
        elif append_defects(path, cases, index, [_expected_of(each, authors) for each in own]):
            new_defects += len(own)
        else:
            refused += own
    if new_cases:
        append_cases(path, cases, new_cases)
    return len(new_cases), new_defects, refused


def unvetted_cases(path: Path) -> list[tuple[Json, list[Json]]]:
    """Each case that has mined defects without a verdict, and those defects."""
    with editing(path) as cases:
        vetted = {fix for fix, each in _read_seen(path).items() if each.verdict}

    def is_vetted(fix: str) -> bool:
        return fix in vetted or (len(fix) < 40 and any(each.startswith(fix) for each in vetted))

    mined = (case for case in cases if case.get("repo") and _id_in(case, "commit"))
    pairs = ((case, [defect for fix, defect in _mined_defects(case) if not is_vetted(fix)]) for case in mined)
    return [(case, defects) for case, defects in pairs if defects]


def save_verdicts(path: Path, verdicts: Mapping[Question, Verdict]) -> list[Question]:
    """Reword and drop defects. Returns the questions whose verdict the file's layout or a later edit kept out."""
    if not verdicts or _save_together(path, verdicts):
        return []
    return [question for question, verdict in verdicts.items() if not _save_together(path, {question: verdict})]


def count_cases(path: Path, *, deletes_empty: bool) -> int:
    """With `deletes_empty`, a suite whose every case was dropped does not stay behind."""
    with editing(path) as cases:
        if deletes_empty and not cases:
            path.unlink(missing_ok=True)
        return len(cases)


def _save_together(path: Path, verdicts: Mapping[Question, Verdict]) -> bool:
    """Save all of these verdicts, or else none."""
    with editing(path) as cases:
        by_name = {str(case.get("name")): index for index, case in enumerate(cases)}
        positions: dict[Question, Position] = {}
        for question in verdicts:
            index = by_name.get(str(question.case["name"]))
            if index is None or question.defect not in (defects := cases[index].get("expected") or []):
                return False
            positions[question] = index, defects.index(question.defect)
        summaries = {positions[each]: said.summary for each, said in verdicts.items() if said.is_fair and said.summary}
        drops = {positions[each] for each, said in verdicts.items() if not said.is_fair}
        spared = {by_name[name] for name in cases_with_accepted_findings(path) if name in by_name}
        if not (revision := revise(path, cases, summaries, drops, spared)):
            return False
        seen = _read_seen(path)
        for question, verdict in verdicts.items():
            text = textwrap.indent(revision.removed.get(positions[question], "").strip(",\r\n"), "  ", lambda _: True)
            note = "fair" if verdict.is_fair else f"unfair: {verdict.reason}\n{text}"
            seen[question.fix_id] = _Seen(question.change.head, note)
        write_all({path: revision.content, seen_file(path): _seen_text(seen)})
        return True


def _by_commit(defects: Sequence[Defect]) -> dict[str, list[Defect]]:
    groups: dict[str, list[Defect]] = {}
    for defect in defects:
        groups.setdefault(defect.faulty.id, []).append(defect)
    return groups


def _mined_defects(case: Json) -> Iterator[tuple[str, Json]]:
    """Each defect that names its fix, after the id of that fix."""
    for defect in case["expected"] if isinstance(case.get("expected"), list) else ():
        if isinstance(defect, dict) and (fix := _id_in(defect, "fixedBy")):
            yield fix, defect


def _positions(defects: Iterable[Defect], cases: Sequence[Any]) -> dict[str, int]:
    """For each faulty commit that has a case, where that is. Names do not count, because the user may change them."""
    written = {_id_in(case, "commit"): index for index, case in reversed(list(enumerate(cases)))}
    lengths = {len(start) for start in written if start}
    commits = (each.faulty.id for each in defects)
    return {commit: written[commit[:length]] for commit in commits for length in lengths if commit[:length] in written}


def _id_in(data: Json, key: str) -> str:
    """The commit id under this key, perhaps shortened, or nothing if it is no id that one could go by."""
    written = str(data.get(key, "")).strip().lower()
    return written if re.fullmatch(r"[0-9a-f]{7,}", written) else ""


def seen_file(suite: Path) -> Path:
    return suite.with_name(f"{suite.name}.seen")


def _read_seen(suite: Path) -> dict[str, _Seen]:
    path = seen_file(suite)
    text = read_text(path, limits.SUITE_BYTES) if path.exists() else ""
    return {fix: _Seen(commit, verdict) for fix, commit, verdict in re.findall(_SEEN_ENTRY, text)}


def _seen_text(seen: Mapping[str, _Seen]) -> str:
    entries = (f"{fix} {seen[fix].commit} {seen[fix].verdict}".rstrip() for fix in sorted(seen))
    return _SEEN_HEADING + "".join(f"{entry}\n" for entry in entries)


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
