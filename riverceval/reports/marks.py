"""What a review said and what it should have said, each with how it was judged."""

from collections.abc import Sequence
from typing import Literal

from riverceval.model.case import Anchor, Expected
from riverceval.model.finding import Finding
from riverceval.model.record import Record

RemarkKind = Literal["matched", "near", "duplicate", "wrong", "unlabelled", "unjudged"]


class Defect(Record):
    expected: Expected
    outcome: Literal["found", "near", "missed", "unjudged"]
    why: str = ""


class Remark(Record):
    finding: Finding
    kind: RemarkKind
    defect: int | None = None
    """The one that it matched, or nearly did."""
    why: str = ""
    advice: str = ""
    triage_id: str = ""
    """Set when a label could settle it."""
    differs: bool = False
    """The other side of a comparison has no such finding."""


class Marks(Record):
    defects: Sequence[Defect] = ()
    remarks: Sequence[Remark] = ()
    anchors: Sequence[Anchor] = ()


class Side(Record):
    """A case in one of two compared runs."""

    title: str
    result: str
    usage: str
    remarks: Sequence[Remark] = ()
    skills: Sequence[str] | None = None
    """What a planner selected."""
