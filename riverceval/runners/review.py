"""The review runner: cases × reviewers × repeats. `fixtures`, `eval` and `review` differ only in their options."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from copy import copy
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from riverceval.calls.attempts import Failure, attempt, failure
from riverceval.core.case import ReviewCase
from riverceval.core.finding import Finding
from riverceval.core.metrics import Counts
from riverceval.core.reply import Reply
from riverceval.core.review_run import CaseResult, ReviewerResult, ReviewRun
from riverceval.core.run import Gate, Problem
from riverceval.core.secrets import hide_in_reply
from riverceval.core.skill import EXCLUDED_TAGS, Catalogue
from riverceval.errors import InputError, ReviewerError
from riverceval.loader.suites.reading import Suite
from riverceval.reviewers.base import Reviewer
from riverceval.reviewers.choices import Choices, make_reviewers
from riverceval.runners.assignments import Assignment, assign
from riverceval.scoring import gates
from riverceval.scoring.checks import Standard, score, score_failure

if TYPE_CHECKING:
    from riverceval.calls.execution import Task
    from riverceval.reviewers.recordings import Recordings, Slot

THRESHOLDS = {
    "--min-recall": "recall",
    "--min-precision": "precision",
    "--min-f1": "f1",
    "--max-false-positive-rate": "falsePositiveRate",
}
Progress = Callable[[int, int], None]
"""Told how many slow calls are done, out of how many."""


class ReviewOptions(NamedTuple):
    command: str
    reviewers: Choices = Choices()
    standard: Standard = Standard()
    phase: str | None = None
    """Overrides that of each case."""
    excluded_tags: Sequence[str] = EXCLUDED_TAGS
    repeat: int = 1
    jobs: int | None = None
    scheduler: str = ""
    recordings: Path | None = None
    replay: bool = False
    how_to_record: str = "run again without --replay"
    thresholds: Mapping[str, float] = MappingProxyType({})
    """By the flags in THRESHOLDS."""
    severity_gate: str | None = None


class _Trial(NamedTuple):
    reviewer: Reviewer
    assignment: Assignment
    repeat: int
    slot: "Slot | None"

    def call(self) -> Reply:
        return self.reviewer.review(self.assignment.request(self.repeat))

    def as_task(self) -> "Task":
        """Holds the request alone, so that the answers never travel to a worker."""
        from riverceval.calls.execution import Task

        request = self.assignment.request(self.repeat)
        return Task(partial(self.reviewer.review, request), self.reviewer.exclusive_use_of(request))


class ReviewJob:
    """A run whose input has been checked, and in which no reviewer has been called yet."""

    def __init__(self, suite: Suite[ReviewCase], catalogue: Catalogue, options: ReviewOptions) -> None:
        if options.replay and not options.recordings:
            raise InputError("--replay needs --recordings DIR")
        if options.phase:
            suite = suite._replace(cases=[case._replace(phase=options.phase) for case in suite.cases])
        self.suite, self.catalogue, self.options, self.warnings = suite, catalogue, options, list(catalogue.warnings)
        self.reviewers = make_reviewers(options.reviewers, suite.cases)
        self.assignments = assign(
            suite, catalogue, options.excluded_tags, self.reviewers, each_needs_a_rule=options.command == "fixtures"
        )
        self._recordings: Recordings | None = None
        if options.recordings:
            from riverceval.reviewers import recordings

            self._recordings = recordings.Recordings(options.recordings, suite.path)
        self._trials = self._trials_of(self.assignments)

    def _trials_of(self, assignments: Sequence[Assignment]) -> list[_Trial]:
        recordings = self._recordings
        return [
            _Trial(reviewer, each, repeat, recordings.slot(reviewer, each.request(repeat)) if recordings else None)
            for each in assignments
            for repeat in range(self.options.repeat)
            for reviewer in self.reviewers
        ]

    def only(self, assignment: Assignment) -> "ReviewJob":
        """The part of this job that is about one case."""
        part = copy(self)
        part._trials = self._trials_of([assignment])
        return part

    def forecast(self) -> dict[str, tuple[int, int]]:
        """For each reviewer: how many reviews the run needs, and how many of them are recorded."""
        recorded = [trial.reviewer for trial in self._trials if isinstance(self._recorded(trial), Reply)]
        return {each.name: (len(self._trials) // len(self.reviewers), recorded.count(each)) for each in self.reviewers}

    def unused_recordings(self) -> list[Path]:
        return self._recordings.unused(trial.slot for trial in self._trials if trial.slot) if self._recordings else []

    def run(self, progress: Progress = lambda done, total: None) -> ReviewRun:
        results: dict[int, CaseResult] = {}
        for index, trial in enumerate(self._trials if self._recordings else ()):
            if recorded := self._recorded(trial):
                results[index] = self._result(trial, recorded)
        calls = [index for index in range(len(self._trials)) if index not in results]
        self._prepare([self._trials[index] for index in calls])
        with closing(self._call(calls, progress)) as outcomes:
            for index, outcome in outcomes:
                results[index] = self._result(self._trials[index], outcome, is_new=True)
        ordered = tuple(results[index] for index in range(len(results)))
        reviewers = tuple(
            ReviewerResult(reviewer.name, own, Counts.sum(result.counts for result in own))
            for first, reviewer in enumerate(self.reviewers)
            for own in [ordered[first :: len(self.reviewers)]]
        )
        run = ReviewRun(
            command=self.options.command,
            suite=str(self.suite.path),
            reviewers=reviewers,
            gates=tuple(gate for reviewer in reviewers for gate in self._gates(reviewer)),
            warnings=tuple(dict.fromkeys(self.warnings)),
        )
        if self.options.command == "eval":
            from riverceval.runners.scorecard import with_context

            return with_context(run, self.options.standard)
        return run

    def _recorded(self, trial: _Trial) -> Reply | Failure | None:
        """What the recordings have to say about a trial. None means that the reviewer must be called."""
        if not (self._recordings and trial.slot):
            return None
        try:
            reply = self._recordings.load(trial.slot)
        except ReviewerError as error:
            if error.code == "newer-recording":
                return failure(error)
            if self.options.replay:
                return self._unrecorded(error.code, str(error))
            self.warnings.append(f"{error}; it is recorded again")
            return None
        if not reply and self.options.replay:
            return self._unrecorded("no-recording", self._recordings.why_missing(trial.slot))
        return reply

    def _unrecorded(self, code: str, cause: str) -> Failure:
        return Failure(Problem(code, f"{cause}\nto record it: {self.options.how_to_record}"))

    def _prepare(self, trials: Sequence[_Trial]) -> None:
        if trials and self._recordings:
            self._recordings.check_writable()
        if not self.options.scheduler:  # a worker has its own keys and packages
            for reviewer in dict.fromkeys(trial.reviewer for trial in trials):
                reviewer.prepare()

    def _call(self, indexes: Sequence[int], progress: Progress) -> Generator[tuple[int, Reply | Failure], None, None]:
        slow = [index for index in indexes if not self._trials[index].reviewer.instant]
        if slow or (indexes and self.options.scheduler):
            from riverceval.calls.execution import execute

            tasks = [self._trials[index].as_task() for index in slow]
            progress(0, len(tasks))
            with closing(execute(tasks, jobs=self.options.jobs, scheduler=self.options.scheduler)) as outcomes:
                for done, (position, outcome) in enumerate(outcomes, 1):
                    yield slow[position], outcome
                    progress(done, len(tasks))
        # Doing like work together is quicker: cases with the same skills in a row, and scoring after.
        alike: dict[tuple[str, ...] | None, list[int]] = defaultdict(list)
        for index in indexes:
            if self._trials[index].reviewer.instant:
                alike[self._trials[index].assignment.case.plan_skills].append(index)
        yield from [(index, attempt(self._trials[index].call)) for group in alike.values() for index in group]

    def _result(self, trial: _Trial, outcome: Reply | Failure, *, is_new: bool = False) -> CaseResult:
        case = trial.assignment.case
        if isinstance(outcome, Reply) and outcome.findings is None:
            outcome = _parsed(outcome, case)
        findings: tuple[Finding, ...] = ()
        if isinstance(outcome, Failure):
            scored = score_failure(case, outcome.problem)
        else:
            findings = outcome.findings or ()
            scored = score(case, findings, self.options.standard, trial.assignment.unselected)
            if is_new and self._recordings and trial.slot:
                self._recordings.store(trial.slot, outcome)
        return CaseResult(
            case=case,
            repeat=trial.repeat,
            status="error" if scored.counts.errors else "fail" if scored.problems else "pass",
            problems=scored.problems,
            findings=findings,
            pairs=scored.pairs,
            counts=scored.counts,
            duration_ms=outcome.duration_ms,
            exit_code=outcome.exit_code,
            stats=trial.reviewer.priced(outcome.stats),
        )

    def _gates(self, reviewer: ReviewerResult) -> Iterator[Gate]:
        who = reviewer.name if len(self.reviewers) > 1 else ""
        if self.options.command == "fixtures":
            yield gates.every_case_gate(reviewer.counts, who)
        for flag, bound in self.options.thresholds.items():
            yield gates.threshold_gate(flag, THRESHOLDS[flag], reviewer.counts.ratios()[THRESHOLDS[flag]], bound, who)
        if self.options.severity_gate:
            findings = (finding for result in reviewer.results for finding in result.findings)
            yield gates.severity_gate(findings, self.options.severity_gate)


def _parsed(reply: Reply, case: ReviewCase) -> Reply | Failure:
    """The reply with its findings. Credentials go first, so that a recording scores as the live reply did."""
    from riverceval.parsers import parse_reply

    try:
        review = parse_reply(reply)
        public = "\n".join([case.diff.text if case.diff else "", *{finding.file for finding in review.findings}])
        if (text := hide_in_reply(reply.text, public)) != reply.text:
            reply = reply._replace(text=text)
            review = parse_reply(reply)
    except ReviewerError as error:
        return failure(error, reply.duration_ms)
    return reply._replace(findings=review.findings, stats=review.stats)
