"""One recording on disk. Users commit these, so every version must stay readable."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.calls.call import Key
from riverceval.digests import digest
from riverceval.errors import InputError, ReviewerError
from riverceval.files import read_text
from riverceval.loader.documents import normalize, parse_json
from riverceval.model.record import Json
from riverceval.model.reply import Reply
from riverceval.text import relative

RECORDING_VERSION = 1


def recording_text(key: Key, inputs: Mapping[str, str], reply: Reply, files_made: Sequence[str]) -> str:
    stored = {
        "lines": reply.whole_text().split("\n"),
        "folders": list(reply.folders),
        "exitCode": reply.exit_code,
        "stats": dict(reply.stats),
        "durationMs": reply.duration_ms,
    }
    if reply.exit_code:
        stored["ending"] = reply.ending
    if reply.warnings:
        stored["warnings"] = list(reply.warnings)
    normalize(stored)  # as reading will, or the checksum could differ
    document = {
        "formatVersion": RECORDING_VERSION,
        "kind": "recording",
        "suite": key.suite,
        "owner": key.owner,
        "case": key.case,
        "inputs": inputs,
        **({"outputs": sorted(files_made)} if files_made else {}),
        "reply": stored,
        "checksum": checksum([inputs, stored]),
    }
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def reply_in(recording: Json) -> Reply:
    reply = recording["reply"]
    return Reply(
        text="\n".join(reply["lines"]),
        folders=tuple(reply["folders"]),
        exit_code=reply["exitCode"],
        ending=reply.get("ending", ""),
        stats=reply["stats"],
        duration_ms=reply["durationMs"],
        replayed=True,
        warnings=tuple(reply.get("warnings", ())),
    )


def read_recording(path: Path) -> Json:
    try:
        stored = parse_json(read_text(path, limits.RUN_BYTES), path)
    except InputError as error:
        raise damaged(path, error.cause) from None
    if not isinstance(stored, dict) or not isinstance(stored.get("formatVersion"), int):
        raise damaged(path, "it is no recording")
    if stored["formatVersion"] > RECORDING_VERSION:
        message = f"{relative(path)} has formatVersion {stored['formatVersion']}; upgrade riverceval to read it"
        raise ReviewerError(message, "newer-recording")
    if stored.get("checksum") != checksum([stored.get("inputs"), stored.get("reply")]):
        raise damaged(path, "it does not match its checksum")
    return stored


def damaged(path: Path, cause: str) -> ReviewerError:
    return ReviewerError(f"the recording {relative(path)} is damaged: {cause}", "damaged-recording")


def checksum(value: Any) -> str:
    return digest(json.dumps(value, sort_keys=True))
