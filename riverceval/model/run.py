"""What the results of every command share."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Literal, Protocol

from msgspec.structs import asdict

from riverceval.digests import digest
from riverceval.model.record import Json, Record
from riverceval.model.skill import Skill, homes_of

FORMAT_VERSION = 1


Status = Literal["pass", "fail", "error"]
CaseStatus = Literal["pass", "fail", "error", "skipped", "known-failure"]
WORST_FIRST: tuple[CaseStatus, ...] = ("error", "fail", "known-failure", "skipped", "pass")


class Result(Protocol):
    def to_json(self) -> Json: ...


class Problem(Record):
    code: str
    message: str
    hint: str = ""
    """What to do about it. For a missing recording, the command that makes it."""
    expected: int | None = None
    finding: int | None = None
    """Which defect and which finding it is about, by position. A near miss has both."""

    @property
    def advice(self) -> str:
        label = "to record it" if self.code.endswith("-recording") else "hint"
        return f"{label}: {self.hint}" if self.hint else ""

    @staticmethod
    def from_json(saved: Json) -> "Problem":
        about = saved.get("expected"), saved.get("finding")
        return Problem(saved["code"], saved["message"], saved.get("hint", ""), *about)

    def to_json(self) -> Json:
        document: Json = {"code": self.code, "message": self.message}
        if self.hint:
            document["hint"] = self.hint
        if self.expected is not None:
            document["expected"] = self.expected
        if self.finding is not None:
            document["finding"] = self.finding
        return document


class Gate(Record):
    """A condition that decides the exit code."""

    name: str
    passed: bool
    message: str


class Origin(Record):
    """When a run was made, and from what."""

    started_at: str = ""
    commit: str | None = None
    skills: Sequence[Skill] = ()

    def to_json(self) -> Json:
        skills = {"skills": digests_of(self.skills), "skillsFrom": homes_of(self.skills)}
        return {"startedAt": self.started_at, "commit": self.commit, **skills}


def digests_of(skills: Iterable[Skill]) -> dict[str, str]:
    return {skill.id: digest("\0".join([skill.text, skill.rules_text, *chain(*skill.references)])) for skill in skills}


def outcome_of(gates: Iterable[Gate], errors: int) -> Status:
    if errors:
        return "error"
    return "pass" if all(gate.passed for gate in gates) else "fail"


def run_json(kind: str, outcome: Status, gates: Iterable[Gate], warnings: Iterable[str], **rest: object) -> Json:
    return {
        "formatVersion": FORMAT_VERSION,
        "kind": kind,
        "status": outcome,
        "gates": [asdict(gate) for gate in gates],
        "warnings": list(warnings),
        **rest,
    }
