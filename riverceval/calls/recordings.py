"""Stored replies: a cache, a way to resume, and a CI gate that needs no key.

A recording belongs to the suite that made it. Another that uses it takes a copy, so that each prunes only its own.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from riverceval.calls.call import Key
from riverceval.calls.recording_files import checksum, damaged, read_recording, recording_text, reply_in
from riverceval.digests import digest, slug
from riverceval.errors import ReviewerError
from riverceval.files import check_writable, write_all, write_new
from riverceval.model.record import Json
from riverceval.model.reply import Reply
from riverceval.text import relative

_FILE_PATTERN = f"*.{'[0-9a-f]' * 16}*.json"


class Recordings:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._read_once: dict[str, dict[str, list[tuple[Path, Json]]]] = {}
        self._outputs: dict[tuple[str, str | None], set[str]] = {}
        self._earlier_in_use: set[Path] = set()

    def files(self) -> Iterator[Path]:
        return self.folder.glob(f"*/{_FILE_PATTERN}")

    def check_writable(self, who: str) -> None:
        check_writable(self.folder / slug(who) / "recording.json")

    def path_of(self, key: Key) -> Path:
        return self._path(key, self._inputs(key))

    def load(self, key: Key) -> Reply | None:
        """None when nothing is recorded. A recording that cannot be trusted is a ReviewerError."""
        path = self.path_of(key)
        copy = _copy_of(path, key)
        recording = _checked(copy if copy.exists() else path, self._inputs(key))
        return reply_in(recording) if recording else None

    def load_earlier(self, key: Key) -> Reply | None:
        """A recording of the first release, which is current by the inputs that it knew and that are the user's."""
        if any(recording.get("owner") == key.owner for _, recording in self._of_case(key)):
            return None  # it has been recorded since, and that recording knows better
        for path, recording in self._of_case(key):
            inputs = recording["inputs"]
            is_alike = inputs.keys() == key.earlier_inputs.keys() and "owner" not in recording
            if is_alike and all(inputs[name] == key.earlier_inputs[name] for name in inputs if name not in key.shipped):
                self._earlier_in_use.add(path)
                return reply_in(recording)
        return None

    def store(self, key: Key, reply: Reply, files_made: Sequence[str], *, replace: bool) -> bool:
        """False when there is one already, which then stays."""
        path, inputs = self.path_of(key), self._inputs(key)
        text = recording_text(key, inputs, reply, [*{*files_made, *(key.inputs.keys() - inputs.keys())}])
        if not replace:
            return write_new(path, text)
        copy = _copy_of(path, key)
        write_all({copy if copy.exists() or _is_of_another(path, key) else path: text})
        return True

    def claim(self, key: Key) -> None:
        """Copies a recording that another suite made."""
        path = self.path_of(key)
        if not _copy_of(path, key).exists() and _is_of_another(path, key):
            recording = read_recording(path)
            text = recording_text(key, recording["inputs"], reply_in(recording), recording.get("outputs", ()))
            write_new(_copy_of(path, key), text)

    def replies_of(self, who: str) -> Iterator[Reply]:
        """Stale ones too."""
        return (reply_in(each) for recordings in self._by_case(who).values() for _, each in recordings)

    def why_missing(self, key: Key) -> str:
        """What has changed since the nearest earlier recording of this case."""
        differences = [
            list(_differences(each["inputs"], self._inputs(key) if "owner" in each else key.earlier_inputs))
            for _, each in self._of_case(key)
        ]
        differences = [each for each in differences if each]
        if not differences:
            return f'"{key.case}" has no recording'
        # The recording of --ablate lacks a skill, and so would make an edited skill look new.
        fewest = min(differences, key=lambda each: (len(each), sum(line.endswith("is new") for line in each)))
        return f'the recording of "{key.case}" is stale: {", ".join(fewest)}'

    def unused(self, keys: Sequence[Key]) -> list[Path]:
        """The recordings of these suites and reviewers that none of the keys names."""
        paths = [(self.path_of(key), key) for key in keys]
        used = {*self._earlier_in_use, *(each for path, key in paths for each in (path, _copy_of(path, key)))}
        users: dict[Path, dict[tuple[str, str | None], Key]] = defaultdict(dict)
        for path, key in paths:
            users[path.parent][key.owner, key.inputs.get("the phase")] = key
        return sorted(
            path
            for folder in users
            for path, recording in _readable(folder, skipping=used)
            if any(self._may_prune(recording, key) for key in users[folder].values())
        )

    def _may_prune(self, recording: Json, key: Key) -> bool:
        if "owner" in recording:
            return bool(recording["owner"] == key.owner)
        # The first release named the suite from the current folder, so a folder that packages share is left alone.
        is_own_folder = not relative(self.folder.resolve()).startswith("..")
        same_phase = recording["inputs"].get("the phase") == key.inputs.get("the phase")
        return is_own_folder and same_phase and recording.get("suite") == key.suite

    def _path(self, key: Key, inputs: Mapping[str, str]) -> Path:
        return self.folder / slug(key.who) / f"{slug(key.case)}.{key.repeat}.{checksum(inputs)}.json"

    def _inputs(self, key: Key) -> Mapping[str, str]:
        """Without the files that this command was seen to make."""
        who, command = key.who, key.inputs.get("the command")
        if command and (who, command) not in self._outputs:
            own = (each for case in self._by_case(who).values() for _, each in case)
            same = (each for each in own if each["inputs"].get("the command") == command)
            self._outputs[who, command] = {name for each in same for name in each.get("outputs", ())}
        outputs = self._outputs.get((who, command), ())
        return {name: value for name, value in key.inputs.items() if name not in outputs}

    def _of_case(self, key: Key) -> list[tuple[Path, Json]]:
        return self._by_case(key.who).get(f"{slug(key.case)}.{key.repeat}", [])

    def _by_case(self, who: str) -> dict[str, list[tuple[Path, Json]]]:
        """A reviewer's recordings as they were at the first look, by `CASE.REPEAT`."""
        if who not in self._read_once:
            self._read_once[who] = defaultdict(list)
            for path, recording in _readable(self.folder / slug(who)):
                self._read_once[who][".".join(path.name.split(".")[:2])].append((path, recording))
        return self._read_once[who]


def _copy_of(path: Path, key: Key) -> Path:
    return path.with_suffix(f".{digest(key.owner)[:8]}.json")


def _checked(path: Path, inputs: Mapping[str, str]) -> Json | None:
    if not path.exists():
        return None
    recording = read_recording(path)
    if recording.get("inputs") != inputs:
        raise damaged(path, "it belongs to another request")
    return recording


def _is_of_another(path: Path, key: Key) -> bool:
    try:
        recording = read_recording(path)
    except ReviewerError:
        return False
    return bool(recording["owner"] != key.owner if "owner" in recording else recording.get("suite") != key.suite)


def _readable(folder: Path, skipping: set[Path] | None = None) -> Iterator[tuple[Path, Json]]:
    for path in sorted(set(folder.glob(_FILE_PATTERN)) - (skipping or set())):
        with suppress(ReviewerError):
            yield path, read_recording(path)


def _differences(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    for name in sorted(old.keys() | new.keys()):
        if old.get(name) != new.get(name):
            yield f"{name} {'is new' if name not in old else 'is gone' if name not in new else 'changed'}"
