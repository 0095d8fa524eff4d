"""The one way to make a call: from its recording where there is one, and else by asking and recording the reply."""

import os
from collections.abc import Callable, Generator, Hashable, Mapping, Sequence
from contextlib import closing, suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, Generic, TypeVar

from riverceval.calls.journal import Journal
from riverceval.calls.recordings import Key, Recording, Recordings
from riverceval.calls.responders import INSTANT, Failure, Outcome, Responder, attempt
from riverceval.errors import InputError, ReviewerError
from riverceval.model.record import Record
from riverceval.model.reply import CallInfo, Reply
from riverceval.model.results import Problem
from riverceval.options.groups import DEFAULT_JOBS, CallOptions

Value = TypeVar("Value")
Progress = Callable[[int, int], None]
"""Told how many slow calls are done, out of how many."""


def no_progress(done: int, total: int) -> None:
    pass


class Call(Record, Generic[Value]):
    responder: Responder[Any]
    question: Any
    parse: Callable[[Reply], tuple[Reply, Value]]
    """Gives the reply without credentials, as it may be stored, and what it says. Raises ReviewerError."""
    key: Key | None = None
    """Where its recording is filed. The caller adds the inputs, from the responder's identity."""


class Answer(CallInfo, Generic[Value]):
    """What came of a call. It has either a value or a problem."""

    value: Value | None = None
    problem: Problem | None = None
    exit_code: int = 0
    ending: str = ""
    warnings: tuple[str, ...] = ()


class Session:
    """What the runs of one test session share: the logins that were denied, and what is known of the recordings."""

    def __init__(self) -> None:
        self.id = os.urandom(8).hex()
        self.recordings_in = cache(Recordings)


class Caller:
    def __init__(
        self, options: CallOptions, journal: Journal, progress: Progress = no_progress, session: Session | None = None
    ) -> None:
        self._options, self.journal, self._progress = options, journal, progress
        self._session = session or Session()
        self.recordings = self._session.recordings_in(options.recordings or Path())
        self.warnings: list[str] = []
        self.unwritten: list[InputError] = []
        """Recordings that could not be stored. Their replies are still scored."""
        self._wanted: list[Key] = []
        self._damaged: set[Path] = set()

    def answer(
        self, calls: Sequence[Call[Value]], before_paying: Callable[[], None] | None = None
    ) -> list[Answer[Value]]:
        """`before_paying` can stop the run before any model or command is called."""
        calls = list(map(self._with_inputs, calls))
        answers: dict[int, Answer[Value]] = {}
        waiting: dict[Hashable, list[int]] = {}  # calls that share a recording, or their very question, are made once
        for index, call in enumerate(calls):
            if not call.key:
                waiting.setdefault((call.responder, id(call.question)), []).append(index)
            elif recorded := self._look_up(call, call.key):
                answers[index] = self._read(call, recorded)
                if isinstance(recorded, Reply) and not self._options.replay:
                    self._claim(call.key)
            else:
                waiting.setdefault(self.recordings.path_of(call.key), []).append(index)
        groups = list(waiting.values())
        to_make = [calls[group[0]] for group in groups]
        self._prepare(to_make, before_paying)
        journal_keys = list(map(self._journal_key, to_make))
        kept = {
            position: reply for position, key in enumerate(journal_keys) if key and (reply := self.journal.load(key))
        }
        with closing(self._make({at: call for at, call in enumerate(to_make) if at not in kept})) as made:
            for position, outcome in chain(kept.items(), made):
                first, *others = groups[position]
                answers[first] = self._read(calls[first], outcome, record=True, journal_key=journal_keys[position])
                for index in others:
                    answers[index] = self._read(calls[index], outcome, record=True).replace(replayed=True)
        return [answers[index] for index in range(len(calls))]

    def recorded(self, call: Call[Value]) -> Answer[Value] | None:
        """For a forecast or for pruning: the answer from a current recording, if there is one."""
        key = self._with_inputs(call).key
        reply = key and self._look_up(call, key)
        return self._read(call, reply) if isinstance(reply, Reply) else None

    def unused_recordings(self) -> dict[Path, Recording]:
        """Those of this run's suites and responders that none of its calls has looked for."""
        return self.recordings.unused(self._wanted)

    def _with_inputs(self, call: Call[Value]) -> Call[Value]:
        """A recording that was made before keys had refinements still serves, until it is refreshed."""
        if not call.key:
            return call
        key = call.key.with_inputs(call.responder.identity(call.question))
        coarse = key.without_refinements()
        is_older = coarse != key and not self._options.refresh and not self._is_stored(key) and self._is_stored(coarse)
        return call.replace(key=coarse if is_older else key)

    def _journal_key(self, call: Call[Any]) -> Key | None:
        """A call that has a recording resumes from that, except under --refresh."""
        return None if call.key and not self._options.refresh else self.journal.key_for(call.responder, call.question)

    def _is_stored(self, key: Key) -> bool:
        return self.recordings.has(key) or self._is_committed(key)

    def _is_committed(self, key: Key) -> bool:
        return bool(key.committed and self._session.recordings_in(key.committed).has(key))

    def _look_up(self, call: Call[Any], key: Key) -> Outcome | None:
        """What the recordings say of a call. None means that it must be made."""
        options = self._options
        self._wanted.append(key)
        try:
            reply = self._load_committed(key) or self.recordings.load(key)
            if reply and (fault := call.responder.fault_in(call.question, reply)):
                raise ReviewerError(f'the recording of "{key.case}" is of a failed call: {fault}', "damaged-recording")
        except ReviewerError as error:
            if error.code == "newer-recording":
                return Failure.of(error)
            if options.replay:
                return Failure(Problem(error.code, str(error), options.how_to_record))
            self.warnings.append(f"{error}; it is recorded again")
            self._damaged.add(self.recordings.path_of(key))
            return None
        if options.replay and not reply:
            return Failure(Problem("no-recording", self.recordings.why_missing(key), options.how_to_record))
        return None if options.refresh else reply

    def _load_committed(self, key: Key) -> Reply | None:
        """The run's own recordings may still serve where that at the ref is damaged."""
        if key.committed:
            with suppress(ReviewerError):
                return self._session.recordings_in(key.committed).load(key)
        return None

    def _prepare(self, calls: Sequence[Call[Any]], before_paying: Callable[[], None] | None) -> None:
        """Raise now whatever would spoil the calls."""
        for who in dict.fromkeys(call.key.who for call in calls if call.key):
            self.recordings.check_writable(who)
        if self._options.scheduler:  # a worker has its own keys and packages
            return
        responders = dict.fromkeys(call.responder for call in calls)
        for responder in responders:
            responder.prepare()
        if before_paying and any(responder.kind not in INSTANT for responder in responders):
            before_paying()

    def _make(self, calls: Mapping[int, Call[Any]]) -> Generator[tuple[int, Outcome], None, None]:
        """Each call's position and outcome, as it comes in."""
        options = self._options
        slow = [index for index, call in calls.items() if call.responder.kind not in INSTANT]
        if slow or (calls and options.scheduler):
            from riverceval.calls.execution import execute

            at_once = options.jobs or (len(slow) if options.scheduler else DEFAULT_JOBS)
            tasks = [(calls[index].responder, calls[index].question) for index in slow]
            self._progress(0, len(slow))
            made = execute(tasks, session=self._session.id, at_once=at_once, scheduler=options.scheduler)
            with closing(made):
                for done, (position, outcome) in enumerate(made, 1):
                    yield slow[position], outcome
                    self._progress(done, len(slow))
        for index, call in calls.items():
            if call.responder.kind in INSTANT:
                yield index, attempt(call.responder, call.question, self._session.id)

    def _read(
        self, call: Call[Value], outcome: Outcome, *, record: bool = False, journal_key: Key | None = None
    ) -> Answer[Value]:
        """With `record`, a readable reply is stored at once, so that a run which is stopped can resume."""
        if isinstance(outcome, Failure):
            return Answer(
                duration_ms=outcome.duration_ms,
                stats=outcome.stats,
                problem=outcome.problem,
                exit_code=outcome.exit_code,
            )
        try:
            reply, value = call.parse(outcome)
            if journal_key and not reply.replayed:
                self.journal.store(journal_key, call.responder, reply)
            if record and call.key and (earlier := self._record(call.key, call.responder, reply)):
                reply, value = call.parse(earlier)
        except ReviewerError as error:  # its tokens were paid for all the same
            failure = Failure.of(error, outcome.duration_ms).replace(stats={**error.stats, **outcome.stats})
            return self._read(call, failure).replace(replayed=outcome.replayed)
        return Answer(
            replayed=reply.replayed,
            duration_ms=reply.duration_ms,
            stats=reply.stats,
            value=value,
            exit_code=reply.exit_code,
            ending=reply.ending,
            warnings=reply.warnings,
        )

    def _record(self, key: Key, responder: Responder[Any], reply: Reply) -> Reply | None:
        """Store a reply. If another run was quicker, its reply stays and is returned, so that both runs replay."""
        replace = self._options.refresh or self.recordings.path_of(key) in self._damaged
        try:
            if self.recordings.store(key, reply, responder.inputs.generated_files(), replace=replace):
                return None
        except InputError as error:
            self.unwritten.append(error)
            return None
        earlier = self.recordings.load(key)
        self._claim(key)
        return earlier and earlier.replace(replayed=False)

    def _claim(self, key: Key) -> None:
        try:
            self.recordings.claim(key.replace(against="") if self._is_committed(key) else key)
        except InputError as error:  # such as a folder that is shared read-only
            self.warnings.append(f"another suite may prune a recording that this one uses: {error.cause}")
