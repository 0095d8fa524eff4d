"""What every ranker gives."""

from collections.abc import Callable, Sequence

from riverceval.model.diff import Diff
from riverceval.model.record import Record
from riverceval.model.skill import Skill

EXPLAINED = 3


class Ranking(Record):
    skills: list[Skill]
    why: list[str]
    """For each of the first few."""
    yardsticks: Sequence[Skill] = ()
    """The skills that the others' scores are measured against. No other skill's coming or going changes the order."""


Ranker = Callable[[Sequence[Skill], Diff, Sequence[str], str], Ranking]
"""Takes the selected skills, the change, its impact tags and the user's request."""
