"""The result of `improve`: the edits that were tried on a skill, and what the held-out cases say of those kept."""

from collections.abc import Mapping
from typing import Literal

from riverceval.model.comparison import Evidence, Names
from riverceval.model.record import Record
from riverceval.model.reply import Usage
from riverceval.model.results import Problem
from riverceval.model.run import Run, SuiteMeta


class Edit(Record):
    """Replaces the one place in a file that has the text `old`."""

    file: str
    old: str
    new: str


class Round(Record, kw_only=True):
    """One answer of the editor, and what became of it."""

    edits: tuple[Edit, ...]
    reason: str = ""
    outcome: Literal["kept", "rejected", "invalid"] = "invalid"
    """No case has run with an invalid one."""
    problem: str = ""
    """Why it was not kept."""
    improved: Names = ()
    regressed: Names = ()


class HeldOut(Evidence, kw_only=True):
    """The original against the final edit. It names no case, so that nobody can tune a skill on them."""

    passed_before: int = 0
    passed_after: int = 0
    regressed: int = 0
    gain: float = 0.0
    """In the metric that it is judged on."""


class ImproveRun(Run, kw_only=True):
    """The result of `improve`. It passes when the gain is proven, or when there was nothing to fix."""

    kind: Literal["improve"] = "improve"
    meta: SuiteMeta = SuiteMeta()
    skill: str
    proven: bool = False
    cases: int = 0
    """How many the editor may see."""
    failing: int | None = None
    """How many of those the original fails. None until it has run."""
    rounds: tuple[Round, ...] = ()
    stopped_by: Literal["all-pass", "rounds", "max-calls", "error"] = "all-pass"
    fixed: Names = ()
    improved: Names = ()
    """Those that come nearer to passing, and still fail."""
    held_out: HeldOut | None = None
    """None unless they ran."""
    errors: Mapping[str, Problem] = {}
    """By the name of a case, or `the editor`."""
    patch: str = ""
    """With secrets hidden. The file has it exactly."""
    patch_file: str | None = None
    how_to_apply: str | None = None
    tokens_added: int = 0
    usage: Usage = Usage()
    """Of the reviewer, the judge and the editor."""
