"""One question to a model, a command or a built-in reviewer."""

import json
import os
import time
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVarTuple

from riverceval.digests import digest
from riverceval.errors import ReviewerError
from riverceval.model.record import Record
from riverceval.model.reply import Failure, Outcome, Reply
from riverceval.text import nfc

_Given = TypeVarTuple("_Given")


class Key(Record):
    """All that a recording of the reply is found by."""

    who: str
    case: str
    repeat: int
    suite: str
    owner: str
    """Which runs may prune it."""
    inputs: Mapping[str, str]
    """A digest of each thing that the reply depends on, by a name that reads well in "… changed"."""
    earlier_inputs: Mapping[str, str]
    """The same as the first release worked them out, which saw fewer files."""
    shipped: Collection[str] = ()
    """The inputs that come with riverceval, and that an upgrade may therefore have changed."""
    committed: Path | None = None
    """A copy of the recordings at a git ref, which is looked at first."""


class Recordable(Record):
    key: Key
    vet: Callable[[Reply], Reply]
    """The reply as it may be stored. Raises ReviewerError for one that cannot be read."""
    files_made: Callable[[], Sequence[str]] = tuple
    """The inputs that turn out to be outputs."""


class Call(Record):
    ask: Callable[[], Reply]
    """Raises ReviewerError. It may travel to a worker, so it holds no more than the one who is asked may see."""
    prepare: Callable[[], None]
    """Raises InputError if it could not be asked from here."""
    instant: bool = False
    """It answers in this process at once, so it needs no thread, worker or time-out."""
    exclusive_use_of: Hashable | None = None
    """Two calls that name the same thing never run at once."""
    recordable: Recordable | None = None


def digests(parts: Mapping[str, str]) -> dict[str, str]:
    return {name: digest(text) for name, text in sorted(parts.items())}


def owner_of(
    folder: Path, suite: str, skill_folders: Iterable[str | Path], phase: str | None, home: Path | None
) -> str:
    """Paths start at the recordings, so that it is the same from any current folder and in any checkout.

    `home` is what else sets two users of one suite apart: a model's prompt, or the folder of a command's files.
    """
    suite, at, *skills = (
        path if path == "builtin" else nfc(Path(os.path.relpath(os.path.realpath(path), folder.resolve())).as_posix())
        for path in (suite, home or suite, *skill_folders)
    )
    parts = [
        f"{suite} with the skills {', '.join(sorted(skills))}",
        phase and f"in the phase {phase}",
        home and f"from {at}",
    ]
    return " ".join(part for part in parts if part)


def with_question(template: str, question: Mapping[str, object]) -> str:
    """JSON keeps each text on its own line, and the escaped slash keeps it from closing the tag around it."""
    return template.replace("{{question}}", json.dumps(question, indent=1, ensure_ascii=False).replace("</", "<\\/"))


def attempt(ask: Callable[[*_Given], Reply], *given: *_Given) -> Outcome:
    """One timed call, whose failure is a value."""
    started = time.perf_counter()
    try:
        reply = ask(*given)
    except ReviewerError as error:
        return Failure.of(error, _ms_since(started))
    return reply.replace(duration_ms=elapsed) if (elapsed := _ms_since(started)) else reply


def _ms_since(started: float) -> int:
    return int((time.perf_counter() - started) * 1000)
