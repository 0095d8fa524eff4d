"""Keeps each reply that was paid for until its run has finished, so that a run which was stopped can resume.

A journal is a private folder of recordings. Its run holds a lock on it, which the system lifts however that run ends.
"""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from riverceval.calls.recordings import Key, Recordings
from riverceval.calls.responders import Kind, Responder
from riverceval.errors import InputError, ReviewerError
from riverceval.files import state_folder
from riverceval.model.reply import Reply
from riverceval.options import Options
from riverceval.text import digest

_SECONDS_KEPT = 7 * 24 * 60 * 60


@contextmanager
def journal_for(options: Options, part: str = "") -> Iterator["Journal"]:
    """It is deleted when this context ends, unless by an exception. `part` tells apart the runs of one command."""
    tested = options.command, options.suite, options.skills, options.change, options.reviewers.variants, part
    how = options.judge, options.planner, options.calls.repeat, options.comparison.against, options.comparison.ablate
    with ExitStack() as locks:
        journal = Journal(digest(ascii((Path.cwd(), tested, how))), locks)
        yield journal
        journal.delete()


class Journal:
    """Runs with the same `name` are the same command. Nothing is on disk before the first call that it could save."""

    def __init__(self, name: str, locks: ExitStack) -> None:
        self._name, self._locks = name, locks
        self._held: list[Path] = []
        self._uses = Counter[Path]()
        self._surroundings = cache(lambda responder: responder.inputs.surroundings())
        self._resumed = 0
        self._fault = ""

    def warnings(self) -> Iterator[str]:
        if self._resumed:
            replies = "1 reply comes" if self._resumed == 1 else f"{self._resumed:,} replies come"
            yield f"{replies} from an earlier run of this command that was stopped; the next run asks afresh"
        if self._fault:
            yield f"this run could not have resumed if it had been stopped: {self._fault}"

    def key_for(self, responder: Responder[Any], question: object) -> Key | None:
        """None for a call that is not kept. Calls that ask the very same, as repeats may, are numbered."""
        if responder.kind not in (Kind.MODEL, Kind.COMMAND, Kind.AGENT) or not self._folders:
            return None
        try:
            inputs = {**responder.identity(question), "its surroundings": self._surroundings(responder)}
        except (InputError, OSError):  # the call will fail too, and say why
            return None
        key = Key(responder.kind.name, case="reply", repeat=0, suite="", owner="").with_inputs(inputs)
        path = self._folders[0].path_of(key)
        self._uses[path] += 1
        return key.replace(repeat=self._uses[path])

    def load(self, key: Key) -> Reply | None:
        for folder in self._folders:
            with suppress(ReviewerError):
                if reply := folder.load(key):
                    self._resumed += 1
                    return reply
        return None

    def store(self, key: Key, responder: Responder[Any], reply: Reply) -> None:
        try:
            self._folders[0].store(key, reply, responder.inputs.generated_files(), replace=True)
        except InputError as error:
            self._fault = error.headline

    def keep(self) -> None:
        """Leave it for the next run, as if this one had been stopped."""
        self._held = []

    def delete(self) -> None:
        for folder in self._held:
            _delete(folder)

    @cached_property
    def _folders(self) -> list[Recordings]:
        """Those that stopped runs of this command left, or else a new one. Old ones of any command are deleted."""
        import tempfile  # slow to load, like shutil, and a run of rules keeps no journal

        home = state_folder() / "unfinished"
        try:
            home.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            home.mkdir(mode=0o700, exist_ok=True)
            for folder in sorted(home.iterdir()):
                with suppress(OSError):  # it is in use, or has just gone
                    self._take_over(folder)
            while not self._held:
                with suppress(BlockingIOError):  # another run of this command has taken it
                    self._hold(Path(tempfile.mkdtemp(prefix=self._name, dir=home)))
        except OSError as error:
            self._fault = f"{home}: {error.strerror}"
        return list(map(Recordings, self._held))

    def _take_over(self, folder: Path) -> None:
        if time.time() - folder.stat().st_mtime > _SECONDS_KEPT:
            with _locked(folder):
                _delete(folder)
        elif folder.name.startswith(self._name):
            self._hold(folder)

    def _hold(self, folder: Path) -> None:
        self._locks.enter_context(_locked(folder))
        self._held.append(folder)


def _delete(folder: Path) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Raises OSError if another run has it."""
    with (folder / "lock").open("ab") as file:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.stat(file.name)  # the run that had it may have deleted it meanwhile
        yield
