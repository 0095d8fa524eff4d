"""What became of one reviewer on one case, and its JSON."""

from collections.abc import Mapping, Sequence

from msgspec.structs import astuple

from riverceval.model.case import ReviewCase
from riverceval.model.finding import Finding
from riverceval.model.labels import id_of
from riverceval.model.metrics import COUNT_KEYS, Counts
from riverceval.model.record import Json, Record
from riverceval.model.reply import Stats
from riverceval.model.run import WORST_FIRST, CaseStatus, Problem
from riverceval.model.skill import Skill
from riverceval.model.verdict import JudgeCall, Ruling


class CaseResult(Record):
    """One reviewer on one case, once."""

    case: ReviewCase
    repeat: int
    skills: tuple[Skill, ...]
    status: CaseStatus
    problems: tuple[Problem, ...]
    findings: tuple[Finding, ...]
    pairs: Mapping[int, int]
    """For each matched expected finding, the index of its finding."""
    unlabelled: frozenset[int]
    counts: Counts
    duration_ms: int
    exit_code: int
    ending: str
    """How a command ended that gave findings and an exit code other than 0."""
    stats: Stats
    replayed: bool
    reasons: Mapping[int, str]
    """The judge's, for each matched expected finding."""
    rulings: Sequence[Ruling]
    judge_call: JudgeCall | None

    @property
    def meets_its_checks(self) -> bool:
        """Also a known failure that now passes, though that fails the run."""
        return self.status == "pass" or (self.status == "fail" and bool(self.case.known_failure))

    @property
    def has_unmatched_findings(self) -> bool:
        return len(self.pairs) < len(self.findings)

    def to_json(self, fingerprint: str = "", change: str = "") -> Json:
        """The case's two digests may be given, to save working them out."""
        case = self.case
        document = {
            "name": case.name,
            "repeat": self.repeat,
            "status": self.status,
            "source": {"file": case.source.file, "line": case.source.line},
            "fingerprint": fingerprint or case.fingerprint(),
            "heldOut": case.held_out,
            "labels": dict(case.labels),
            "skills": [skill.id for skill in self.skills],
            "replayed": self.replayed,
            "durationMs": self.duration_ms,
            "stats": dict(self.stats),
            "counts": {key: count for key, count in zip(COUNT_KEYS, astuple(self.counts), strict=True) if count},
            "problems": [problem.to_json() for problem in self.problems],
            "expected": [expected.to_json() for expected in case.expected or ()],
            "findings": [{**finding.to_json(), "id": id_of(case.name, finding)} for finding in self.findings],
            "matches": [
                {"expected": index, "finding": self.pairs[index], "reason": self.reasons.get(index, "")}
                for index in sorted(self.pairs)
            ],
        }
        if self.has_unmatched_findings:  # for triage
            document["change"] = change or case.change_digest()
        if case.known_failure:
            document["knownFailure"] = case.known_failure
        if self.ending:
            document["ending"] = self.ending
        if self.rulings:
            rulings = zip(case.rubric, map(astuple, self.rulings), strict=True)
            document["rubric"] = [{"text": text, "pass": holds, "reason": why} for text, (holds, why) in rulings]
        if call := self.judge_call:
            document["judge"] = {"replayed": call.replayed, "durationMs": call.duration_ms, "stats": dict(call.stats)}
        return document


class UnwrittenCase(Record):
    """A case in a run's outline."""

    name: str
    result: CaseResult
    fingerprint: str
    change: str

    def to_json(self) -> Json:
        return self.result.to_json(self.fingerprint, self.change)


def worst_repeat(repeats: Sequence[CaseResult]) -> CaseResult:
    if len(repeats) == 1:
        return repeats[0]
    return min(repeats, key=lambda each: (WORST_FIRST.index(each.status), -len(each.problems)))
