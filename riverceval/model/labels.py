"""A person's decision on a finding that matched nothing."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from riverceval.model.finding import Finding
from riverceval.model.record import Record

if TYPE_CHECKING:
    from hashlib import blake2b

NEAR_LINES = 3


class Label(Record):
    case: str
    """Its name as the suite writes it."""
    change: str
    """A digest of the change that the finding was about."""
    finding: Finding
    is_real: bool


def id_of(case_name: str, finding: Finding) -> str:
    """The same for every reviewer and run that says this of this case. Nothing stored depends on it."""
    said = f"{case_name}\0{finding.place}\0{finding.message}"
    return _hasher()(said.encode("utf-8", "surrogatepass")).hexdigest()[:10]


@cache  # hashlib is slow to load, and an import for each finding would double the time
def _hasher() -> Callable[[bytes], "blake2b"]:
    from hashlib import blake2b

    return blake2b


def same_finding(one: Finding, other: Finding) -> bool:
    return (one.place, one.message) == (other.place, other.message)
