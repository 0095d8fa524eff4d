"""Stored replies: a cache, a way to resume, and a CI gate that needs no key. Users commit them.

A recording belongs to the suite that made it. Another that uses it takes a copy, so that each prunes only its own.
"""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

import msgspec
from msgspec import UNSET

from riverceval import limits
from riverceval.errors import InputError, ReviewerError
from riverceval.files import check_writable, read_text, write_all, write_new
from riverceval.loader.documents import normalize, parse_json
from riverceval.model.record import Record, Unset
from riverceval.model.reply import Reply, Stats
from riverceval.text import digest, nfc, relative, slug

RECORDING_VERSION = 1
_FILE_PATTERN = f"*.{'[0-9a-f]' * 16}*.json"
STAGED = "what is staged of"
"""Begins the name of an input that only refines another, such as the names of files whose contents count already."""

InputDigests = Mapping[str, str]
"""A digest of each thing that a reply depends on, by its name."""


class Key(Record):
    """All that a recording is found by."""

    who: str
    case: str
    repeat: int
    suite: str
    owner: str
    """Which runs may prune it."""
    committed: Path | None = None
    """A copy of the recordings at a git ref, which is looked at first."""
    against: str = ""
    """The git ref, if only `--against` makes this call, or the mark of the search, if only `improve` does."""
    inputs: InputDigests = msgspec.field(default_factory=dict)

    def with_inputs(self, texts: Mapping[str, str]) -> Self:
        return self.replace(inputs={name: digest(text) for name, text in sorted(texts.items())})

    def without_refinements(self) -> Self:
        return self.replace(inputs={name: each for name, each in self.inputs.items() if not name.startswith(STAGED)})


class StoredReply(Record):
    lines: tuple[str, ...]
    """Its text, in a form that reads well in a pull request."""
    folders: tuple[str, ...]
    exit_code: int
    stats: Stats
    duration_ms: int
    ending: str | Unset = UNSET
    warnings: tuple[str, ...] | Unset = UNSET


class Recording(Record, kw_only=True):
    """One file."""

    format_version: int = RECORDING_VERSION
    kind: Literal["recording"] = "recording"
    suite: str = ""
    owner: str | Unset = UNSET
    """Without one, it belongs to its suite, as named from the current folder."""
    case: str = ""
    against: tuple[str, ...] | Unset = UNSET
    """The git refs of `--against`, and the searches of `improve`, that needed it. Pruning checks if they still do."""
    inputs: InputDigests
    outputs: tuple[str, ...] | Unset = UNSET
    """The files that the command wrote, which are left out of the inputs."""
    reply: StoredReply
    checksum: str = ""

    def replay(self) -> Reply:
        stored = self.reply
        return Reply(
            text="\n".join(stored.lines),
            folders=stored.folders,
            exit_code=stored.exit_code,
            ending=stored.ending or "",
            stats=stored.stats,
            duration_ms=stored.duration_ms,
            replayed=True,
            warnings=stored.warnings or (),
        )

    @property
    def is_a_verdict(self) -> bool:
        return "the rubric" in self.inputs

    def belongs_to(self, key: Key) -> bool:
        return self.owner == key.owner if self.owner else self.suite == key.suite


def owner_of(folder: Path, suite: str, skills: Sequence[str | Path], phase: str | None, home: Path | None) -> str:
    """Paths start at the recordings' `folder`, so that it is the same from any current folder and in any checkout.

    `home` is what else sets two users of one suite apart: a model's prompt, or the folder of a command's files.
    """

    def portable(path: str | Path) -> str:
        if path == "builtin":
            return "builtin"
        return nfc(Path(os.path.relpath(os.path.realpath(path), folder.resolve())).as_posix())

    owner = f"{portable(suite)} with the skills {', '.join(sorted(map(portable, skills)))}"
    return owner + (f" in the phase {phase}" if phase else "") + (f" from {portable(home)}" if home else "")


def repeat_of(path: Path) -> int:
    number = path.name.split(".")[1]
    return int(number) if number.isdecimal() else 0


class Recordings:
    """A folder of them, with a folder for each responder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._at_first_look: dict[str, dict[str, list[Recording]]] = {}
        self._outputs: dict[tuple[str, str], set[str]] = {}

    def files(self) -> Iterator[Path]:
        return self.folder.glob(f"*/{_FILE_PATTERN}")

    def check_writable(self, who: str) -> None:
        check_writable(self.folder / slug(who) / "recording.json")

    def path_of(self, key: Key) -> Path:
        return self.folder / slug(key.who) / f"{slug(key.case)}.{key.repeat}.{_checksum(self._inputs(key))}.json"

    def has(self, key: Key) -> bool:
        path = self.path_of(key)
        return path.exists() or _copy_for(key, path).exists()

    def load(self, key: Key) -> Reply | None:
        """None when nothing is recorded. A recording that cannot be trusted is a ReviewerError."""
        original = self.path_of(key)
        path = next(filter(Path.exists, (_copy_for(key, original), original)), None)
        if not path:
            return None
        recording = _read(path)
        if recording.inputs != self._inputs(key):
            raise _damaged(path, "it belongs to another request")
        return recording.replay()

    def store(self, key: Key, reply: Reply, generated_files: Collection[str], *, replace: bool) -> bool:
        """False when there is one already, which then stays."""
        self._outputs_of(key).update(generated_files)
        path, inputs = self.path_of(key), self._inputs(key)
        own = _own_path(key, path)
        outputs = {*generated_files, *(key.inputs.keys() - inputs.keys())}
        text = _file_text(key, inputs, reply, outputs, _refs_in(own))
        if not replace:
            return write_new(path, text)
        write_all({own: text})
        return True

    def claim(self, key: Key) -> None:
        """Keep a recording from pruning: copy it if another suite made it, and note the ref that needs it."""
        path = self.path_of(key)
        own = _own_path(key, path)
        if own.exists() and (not key.against or key.against in _refs_in(own)):
            return
        with suppress(ReviewerError):  # only the recordings at a git ref have it
            found = _read(own if own.exists() else path)
            write_all({own: _file_text(key, found.inputs, found.replay(), found.outputs or (), _refs_in(own))})

    def of_responder(self, who: str) -> Iterator[Recording]:
        """Stale ones too."""
        return (recording for recordings in self._by_case(who).values() for recording in recordings)

    def of_editors(self, owners: Collection[str]) -> dict[Path, Recording]:
        folders = sorted(self.folder.glob("editor-*"))
        return {path: each for folder in folders for path, each in _readable(folder) if each.owner in owners}

    def why_missing(self, key: Key) -> str:
        """What has changed since the nearest earlier recording of this case."""
        earlier = self._by_case(key.who).get(f"{slug(key.case)}.{key.repeat}", [])
        differences = [changes for each in earlier if (changes := _differences(each.inputs, self._inputs(key)))]
        if not differences:
            return f'"{key.case}" has no recording'
        # A recording of --ablate lacks a skill, and so would make an edited skill look new.
        fewest = min(differences, key=lambda changes: (len(changes), list(changes.values()).count("is new")))
        return f'the recording of "{key.case}" is stale: {", ".join(f"{name} {how}" for name, how in fewest.items())}'

    def unused(self, keys: Sequence[Key]) -> dict[Path, Recording]:
        """The recordings of these suites and responders that none of the keys names."""
        used: set[Path] = set()
        users: dict[Path, dict[object, Key]] = defaultdict(dict)
        for key in keys:
            path = self.path_of(key)
            used |= {path, _copy_for(key, path)}
            users[path.parent][key.owner, key.inputs.get("the phase")] = key
        return {
            path: recording
            for folder in sorted(users)
            for path, recording in _readable(folder, skipping=used)
            if any(self._may_prune(recording, key) for key in users[folder].values())
        }

    def _may_prune(self, recording: Recording, key: Key) -> bool:
        if recording.owner:
            return recording.belongs_to(key)
        # A suite's name alone does not tell apart the packages that share a folder of recordings.
        is_own_folder = not relative(self.folder.resolve()).startswith("..")
        same_phase = recording.inputs.get("the phase") == key.inputs.get("the phase")
        return is_own_folder and same_phase and recording.belongs_to(key)

    def _inputs(self, key: Key) -> InputDigests:
        outputs = self._outputs_of(key)
        return {name: value for name, value in key.inputs.items() if name not in outputs} if outputs else key.inputs

    def _outputs_of(self, key: Key) -> set[str]:
        """The files that the key's command was seen to write, in this session or in an earlier one."""
        command = key.inputs.get("the command")
        if not command:
            return set()
        if (key.who, command) not in self._outputs:
            same = (each for each in self.of_responder(key.who) if each.inputs.get("the command") == command)
            self._outputs[key.who, command] = {name for each in same for name in each.outputs or ()}
        return self._outputs[key.who, command]

    def _by_case(self, who: str) -> dict[str, list[Recording]]:
        """A responder's recordings as they were at the first look, by `CASE.REPEAT`."""
        if who not in self._at_first_look:
            self._at_first_look[who] = defaultdict(list)
            for path, recording in _readable(self.folder / slug(who)):
                self._at_first_look[who][".".join(path.name.split(".")[:2])].append(recording)
        return self._at_first_look[who]


def _file_text(key: Key, inputs: InputDigests, reply: Reply, outputs: Collection[str], refs: Collection[str]) -> str:
    stored = StoredReply(
        lines=tuple(reply.as_text().split("\n")),
        folders=reply.folders,
        exit_code=reply.exit_code,
        stats=reply.stats,
        duration_ms=reply.duration_ms,
        ending=reply.ending if reply.exit_code else UNSET,
        warnings=reply.warnings or UNSET,
    )
    document = Recording(
        suite=key.suite,
        owner=key.owner,
        case=key.case,
        against=tuple(sorted({*refs, key.against} - {""})) or UNSET,
        inputs=inputs,
        outputs=tuple(sorted(outputs)) or UNSET,
        reply=stored,
    ).to_json()
    normalize(document["reply"])  # as reading will, or the checksum could differ
    document["checksum"] = _checksum([document["inputs"], document["reply"]])
    text = json.dumps(document, indent=1, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace").decode()  # an input's file name need not be Unicode


def _read(path: Path) -> Recording:
    if not path.exists():  # reading it would search the folder for a similar name
        raise _damaged(path, "it is gone")
    try:
        document = parse_json(read_text(path, limits.RUN_BYTES), path)
    except InputError as error:
        raise _damaged(path, error.cause) from None
    if not isinstance(document, dict) or not isinstance(document.get("formatVersion"), int):
        raise _damaged(path, "it is no recording")
    if document["formatVersion"] > RECORDING_VERSION:
        message = f"{relative(path)} has formatVersion {document['formatVersion']}; upgrade riverceval to read it"
        raise ReviewerError(message, "newer-recording")
    if document.get("checksum") != _checksum([document.get("inputs"), document.get("reply")]):
        raise _damaged(path, "it does not match its checksum")
    try:
        return msgspec.convert(document, Recording)
    except msgspec.ValidationError as error:
        raise _damaged(path, str(error)) from None


def _readable(folder: Path, skipping: Collection[Path] = ()) -> Iterator[tuple[Path, Recording]]:
    for path in sorted(folder.glob(_FILE_PATTERN)):
        if path not in skipping:
            with suppress(ReviewerError):
                yield path, _read(path)


def _damaged(path: Path, cause: str) -> ReviewerError:
    return ReviewerError(f"the recording {relative(path)} is damaged: {cause}", "damaged-recording")


def _checksum(value: object) -> str:
    return digest(json.dumps(value, sort_keys=True))


def _copy_for(key: Key, path: Path) -> Path:
    """Where the key's owner keeps its own copy of a recording."""
    return path.with_suffix(f".{digest(key.owner)[:8]}.json")


def _own_path(key: Key, path: Path) -> Path:
    """The file that the key's owner may write: `path`, unless that is another's."""
    copy = _copy_for(key, path)
    try:
        return copy if copy.exists() or not _read(path).belongs_to(key) else path
    except ReviewerError:
        return path


def _refs_in(path: Path) -> tuple[str, ...]:
    try:
        return _read(path).against or ()
    except ReviewerError:
        return ()


def _differences(old: InputDigests, new: InputDigests) -> dict[str, str]:
    """What became of each input that differs."""
    names = old.keys() | {name for name in new if not name.startswith(STAGED)}  # an old one may lack refinements
    changed = (name for name in sorted(names) if old.get(name) != new.get(name))
    return {name: "is new" if name not in old else "is gone" if name not in new else "changed" for name in changed}
