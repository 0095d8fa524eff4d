"""What the results of every runner share."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

FORMAT_VERSION = 1

Json = dict[str, Any]
Status = Literal["pass", "fail", "error"]


class Problem(NamedTuple):
    code: str
    message: str


class Gate(NamedTuple):
    """A condition that decides the exit code."""

    name: str
    passed: bool
    message: str


def outcome_of(gates: Iterable[Gate], errors: int) -> Status:
    if errors:
        return "error"
    return "pass" if all(gate.passed for gate in gates) else "fail"


def run_json(kind: str, outcome: Status, gates: Iterable[Gate], warnings: Iterable[str], **rest: object) -> Json:
    return {
        "formatVersion": FORMAT_VERSION,
        "kind": kind,
        "status": outcome,
        "gates": [gate._asdict() for gate in gates],
        "warnings": list(warnings),
        **rest,
    }
