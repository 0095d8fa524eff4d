"""Stored replies: a cache, a way to resume, and a CI gate that needs no key."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from riverceval import limits
from riverceval.core.reply import Reply
from riverceval.core.request import Request
from riverceval.core.run import Json
from riverceval.core.text import digest, relative, slug
from riverceval.errors import InputError, ReviewerError
from riverceval.files import check_writable, write_all
from riverceval.loader.documents import parse_json, tidy
from riverceval.loader.text import read_text
from riverceval.reviewers.base import Reviewer

RECORDING_VERSION = 1
_FILE_PATTERN = f"*.{'[0-9a-f]' * 16}.json"


class Slot(NamedTuple):
    """Where the reply to one request belongs."""

    path: Path
    inputs: dict[str, str]
    """A digest of each thing that the reply depends on."""
    request: Request


class Recordings:
    def __init__(self, folder: Path, suite: Path) -> None:
        self.folder, self._suite = folder, relative(suite)
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def check_writable(self) -> None:
        check_writable(self.folder / "recording.json")

    def slot(self, reviewer: Reviewer, request: Request) -> Slot:
        """Recordings that users have committed depend on this recipe: changing it needs a new RECORDING_VERSION."""
        repository = request.repository
        parts = {
            **reviewer.identity(request),
            "the case's name": request.name,
            "the diff": request.diff.text if request.diff else "",
            "the phase": request.phase or "",
            "the repeat": str(request.repeat),
            **{f'the skill "{skill.id}"': skill.text for skill in request.skills},
        }
        if repository and not request.diff:
            parts["the repository"] = repository.url or relative(repository.path)
        inputs = {name: digest(text) for name, text in sorted(parts.items())}
        name = f"{slug(request.name)}.{request.repeat}.{_checksum(inputs)}.json"
        return Slot(self.folder / slug(reviewer.name) / name, inputs, request)

    def load(self, slot: Slot) -> Reply | None:
        """None when nothing is recorded. A recording that cannot be trusted is a ReviewerError."""
        if not slot.path.exists():
            return None
        stored = _read(slot.path)
        if stored.get("inputs") != slot.inputs:
            raise _damaged(slot.path, "it belongs to another request")
        reply = stored["reply"]
        return Reply(
            text="\n".join(reply["lines"]),
            folders=tuple(reply["folders"]),
            exit_code=reply["exitCode"],
            stats=reply["stats"],
            duration_ms=reply["durationMs"],
        )

    def store(self, slot: Slot, reply: Reply) -> None:
        text = reply.text
        if not text and reply.findings is not None:
            text = json.dumps({"findings": [each.to_json() for each in reply.findings]}, indent=1, ensure_ascii=False)
        stored = {
            "lines": text.split("\n"),
            "folders": list(reply.folders),
            "exitCode": reply.exit_code,
            "stats": dict(reply.stats),
            "durationMs": reply.duration_ms,
        }
        tidy(stored)  # as reading will, or the checksum could differ
        document = {
            "formatVersion": RECORDING_VERSION,
            "kind": "recording",
            "suite": self._suite,
            "case": slot.request.name,
            "inputs": slot.inputs,
            "reply": stored,
            "checksum": _checksum([slot.inputs, stored]),
        }
        write_all({slot.path: json.dumps(document, indent=1, ensure_ascii=False) + "\n"})

    def why_missing(self, slot: Slot) -> str:
        """What has changed since the nearest earlier recording of this case."""
        folder = slot.path.parent
        if folder not in self._listings:
            self._listings[folder] = defaultdict(list)
            for path in folder.glob(_FILE_PATTERN):
                self._listings[folder][_case_and_repeat(path)].append(path)
        differences = []
        for path in sorted(self._listings[folder].get(_case_and_repeat(slot.path), ())):
            with suppress(ReviewerError):
                differences.append(list(_differences(_read(path)["inputs"], slot.inputs)))
        if not differences:
            return f'"{slot.request.name}" has no recording'
        fewest = min(differences, key=len)
        return f'the recording of "{slot.request.name}" is stale: {", ".join(fewest)}'

    def unused(self, slots: Iterable[Slot]) -> list[Path]:
        """This suite's recordings, by these reviewers, that none of the slots names."""
        used = {slot.path for slot in slots}
        others = (path for folder in {path.parent for path in used} for path in folder.glob(_FILE_PATTERN))
        return sorted(path for path in others if path not in used and self._is_of_this_suite(path))

    def _is_of_this_suite(self, path: Path) -> bool:
        try:
            return bool(_read(path).get("suite") == self._suite)
        except ReviewerError:
            return False


def _read(path: Path) -> Json:
    try:
        stored = parse_json(read_text(path, limits.RUN_BYTES), path)
    except InputError as error:
        raise _damaged(path, error.cause) from None
    if not isinstance(stored, dict) or not isinstance(stored.get("formatVersion"), int):
        raise _damaged(path, "it is no recording")
    if stored["formatVersion"] > RECORDING_VERSION:
        message = f"{relative(path)} has formatVersion {stored['formatVersion']}; upgrade riverceval to read it"
        raise ReviewerError(message, "newer-recording")
    if stored.get("checksum") != _checksum([stored.get("inputs"), stored.get("reply")]):
        raise _damaged(path, "it does not match its checksum")
    return stored


def _damaged(path: Path, cause: str) -> ReviewerError:
    return ReviewerError(f"the recording {relative(path)} is damaged: {cause}", "damaged-recording")


def _checksum(value: Any) -> str:
    return digest(json.dumps(value, sort_keys=True))


def _case_and_repeat(path: Path) -> str:
    return path.name.rsplit(".", 2)[0]


def _differences(old: dict[str, str], new: dict[str, str]) -> Iterator[str]:
    for name in sorted(old.keys() | new.keys()):
        if old.get(name) != new.get(name):
            yield f"{name} {'is new' if name not in old else 'is gone' if name not in new else 'changed'}"
