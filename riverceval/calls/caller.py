"""Answers calls from the recordings where it can, and makes the rest."""

from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from riverceval.calls.call import Call, Key, Recordable, attempt
from riverceval.errors import InputError, ReviewerError
from riverceval.model.reply import Failure, Outcome, Reply
from riverceval.model.run import Problem
from riverceval.options import DEFAULT_JOBS, Options

if TYPE_CHECKING:
    from riverceval.calls.recordings import Recordings


Progress = Callable[[int, int], None]
"""Told how many slow calls are done, out of how many."""


def no_progress(done: int, total: int) -> None:
    pass


class Caller:
    def __init__(self, options: Options, progress: Progress = no_progress) -> None:
        self.options, self._progress = options, progress
        self.warnings: list[str] = []
        self.unwritten: list[InputError] = []
        """Recordings that could not be stored. Their replies are still scored."""
        self.keys: list[Key] = []
        """Of every recording that was looked for."""
        self._damaged: set[Path] = set()
        self._store: Recordings | None = None
        self._at_ref: dict[Path, Recordings] = {}
        if options.calls.recordings:
            from riverceval.calls import recordings

            self._store = recordings.Recordings(options.calls.recordings)

    @property
    def recordings(self) -> "Recordings":
        assert self._store
        return self._store

    def answer(self, calls: Sequence[Call], before_paying: Callable[[], None] | None = None) -> list[Outcome]:
        if not self.options.calls.recordings:
            self._prepare(calls, before_paying)
            with closing(self._make(calls)) as made:
                by_position = dict(made)
            return [by_position[position] for position in range(len(calls))]
        outcomes = [self.recorded(call) for call in calls]
        alike: dict[Hashable, list[int]] = defaultdict(list)  # calls with one recording are made once
        for index, (call, outcome) in enumerate(zip(calls, outcomes, strict=True)):
            if outcome is None:
                alike[self.recordings.path_of(call.recordable.key) if call.recordable else index].append(index)
            elif isinstance(outcome, Reply) and call.recordable and not self.options.calls.replay:
                self._claim(call.recordable.key)
        groups = list(alike.values())
        wanted = [calls[group[0]] for group in groups]
        self._prepare(wanted, before_paying)
        with closing(self._make(wanted)) as made:
            for position, outcome in made:
                first, *others = groups[position]
                outcomes[first] = kept = self._kept(calls[first], outcome)
                for index in others:
                    outcomes[index] = self._kept(calls[index], kept).replace(replayed=True)
        return [outcome for outcome in outcomes if outcome]

    def recorded(self, call: Call) -> Outcome | None:
        """What the recordings say of a call. None means that it must be made."""
        if not call.recordable:
            return None
        key, options = call.recordable.key, self.options
        self.keys.append(key)
        try:
            reply = self._committed(key) or self.recordings.load(key)
        except ReviewerError as error:
            if error.code == "newer-recording":
                return Failure.of(error)
            if options.calls.replay:
                return self._unrecorded(error.code, str(error))
            self.warnings.append(f"{error}; it is recorded again")
            self._damaged.add(self.recordings.path_of(key))
            return None
        if options.calls.refresh:
            return None
        reply = reply or self._from_earlier_release(key, instant=call.instant)
        if options.calls.replay and not reply:
            return self._unrecorded("no-recording", self.recordings.why_missing(key))
        return reply

    def _committed(self, key: Key) -> Reply | None:
        """The run's own recordings may still serve where that at the ref is damaged."""
        if key.committed:
            with suppress(ReviewerError):
                return self._at_ref.setdefault(key.committed, type(self.recordings)(key.committed)).load(key)
        return None

    def _from_earlier_release(self, key: Key, *, instant: bool) -> Reply | None:
        """Outside a replay, one that may be stale is made again. An upgrade alone never costs a call."""
        unseen = sorted(key.inputs.keys() - key.earlier_inputs.keys())
        reply = self.recordings.load_earlier(key) if self.options.calls.replay or not (unseen or instant) else None
        if reply and unseen:
            self.warnings.append(
                f"recordings of {key.who} by an earlier riverceval did not see {', '.join(unseen)}, and so miss any "
                f"edit there; to record them again: {self.options.calls.how_to_record}"
            )
        elif reply:
            self.warnings.append(
                f"recordings of {key.who} by an earlier riverceval saw other built-in rules or other files, and may "
                "miss an edit beside a skill; --refresh makes new ones"
            )
        return reply

    def _unrecorded(self, code: str, cause: str) -> Failure:
        return Failure(Problem(code, cause, self.options.calls.how_to_record))

    def _prepare(self, calls: Sequence[Call], before_paying: Callable[[], None] | None) -> None:
        for who in dict.fromkeys(call.recordable.key.who for call in calls if call.recordable):
            self.recordings.check_writable(who)
        if not self.options.calls.scheduler:  # a worker has its own keys and packages
            for prepare in dict.fromkeys(call.prepare for call in calls):
                prepare()
            if before_paying and not all(call.instant for call in calls):
                before_paying()

    def _make(self, calls: Sequence[Call]) -> Generator[tuple[int, Outcome], None, None]:
        options = self.options
        slow = [index for index, call in enumerate(calls) if not call.instant]
        if slow or (calls and options.calls.scheduler):
            from riverceval.calls.execution import execute  # its threads and logging are slow to load

            at_once = options.calls.jobs or (len(slow) if options.calls.scheduler else DEFAULT_JOBS)
            self._progress(0, len(slow))
            with closing(
                execute([calls[index] for index in slow], at_once=at_once, scheduler=options.calls.scheduler)
            ) as made:
                for done, (position, outcome) in enumerate(made, 1):
                    yield slow[position], outcome
                    self._progress(done, len(slow))
        yield from ((index, attempt(call.ask)) for index, call in enumerate(calls) if call.instant)

    def _kept(self, call: Call, outcome: Outcome) -> Outcome:
        """Stores a readable reply at once, so that a run which is stopped can resume."""
        if isinstance(outcome, Failure) or not call.recordable:
            return outcome
        try:
            return self._stored(call.recordable, call.recordable.vet(outcome))
        except ReviewerError as error:
            return Failure.of(error, outcome.duration_ms)
        except InputError as error:
            self.unwritten.append(error)
            return outcome

    def _stored(self, recordable: Recordable, reply: Reply) -> Reply:
        key = recordable.key
        replace = self.options.calls.refresh or self.recordings.path_of(key) in self._damaged
        if self.recordings.store(key, reply, recordable.files_made(), replace=replace):
            return reply
        # Another run was quicker. Its reply stays and is scored here too, so that both runs replay.
        first = self.recordings.load(key) or reply
        self._claim(key)
        return first.replace(replayed=False)

    def _claim(self, key: Key) -> None:
        try:
            self.recordings.claim(key)
        except InputError as error:  # such as a folder that is shared read-only
            self.warnings.append(f"another suite may prune a recording that this one uses: {error.cause}")
