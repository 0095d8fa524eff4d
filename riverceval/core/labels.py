"""A person's decision on a finding that matched nothing."""

from typing import NamedTuple

from riverceval.core.digests import digest
from riverceval.core.finding import Finding

NEAR_LINES = 3


class Label(NamedTuple):
    case: str
    """Its name as the suite writes it."""
    change: str
    """A digest of the change that the finding was about."""
    finding: Finding
    is_real: bool


def id_of(case_name: str, finding: Finding) -> str:
    """The same for every reviewer and run that says this of this case. Nothing stored depends on it."""
    return digest(f"({case_name!a}, {finding.place!a}, {finding.message!a})")[:10]


def same_finding(one: Finding, other: Finding) -> bool:
    return (one.place, one.message) == (other.place, other.message)
