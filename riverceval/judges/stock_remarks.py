"""What a reviewer says all over the code. Such a remark lands on some defects by luck, and shows no understanding.

Only partial cases count. In the others each stray remark is a false positive, and lowers the score already.
"""

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from functools import cached_property, lru_cache
from itertools import pairwise

from riverceval.model.case import ReviewCase
from riverceval.model.finding import Finding
from riverceval.scoring.labels import outside_the_change
from riverceval.scoring.matching import Findings
from riverceval.terms import terms_in_order, terms_of

_FLOOD_PER_CASE = 10
_MOST_PER_CASE_IF_THOROUGH = 30
"""With more findings than this, even words in a random order are often right by luck."""
_FEWEST_STRAY_USES = 5
_STRAY_USES_PER_CASE = 0.2
_FRESH_NEEDED, _FRESH_SHARE_NEEDED = 2, 0.25
"""Either makes a finding more than a stock remark."""

Phrase = str | tuple[str, str]
"""A term, or two that follow each other."""


class StockRemarks:
    """Those of one reviewer, from its findings on each case of a run."""

    def __init__(self, reviews: Iterable[tuple[ReviewCase, Sequence[Finding]]] = ()) -> None:
        self._reviews = [(case, findings) for case, findings in reviews if case.partial]

    def include(self, phrases: Set[Phrase]) -> bool:
        """Whether a finding that has these phrases of its own is one of them. A stock footer does not make it one."""
        fresh = len(phrases - self._phrases)
        return fresh < _FRESH_NEEDED and fresh < _FRESH_SHARE_NEEDED * len(phrases)

    def is_newly_phrased(self, message: str, own_terms: frozenset[str]) -> bool:
        """A thorough reviewer uses all of the trade's words often, but puts them together anew for each finding."""
        pairs = {pair for pair in _pairs_in(message) if own_terms.issuperset(pair)}
        is_thorough = len(self._remarks) <= _MOST_PER_CASE_IF_THOROUGH * len(self._reviews)
        return is_thorough and bool(pairs) and not self.include(pairs)

    @cached_property
    def floods(self) -> bool:
        """Whether it makes so many other remarks that being on a defect's lines, or quoting them, says nothing."""
        others = sum(not self.include(terms_of(message)) for message, is_placed in self._remarks if not is_placed)
        return others > _FLOOD_PER_CASE * len(self._reviews)

    @cached_property
    def _remarks(self) -> list[tuple[str, bool]]:
        """The message of each finding in a changed file, and whether it is on a known defect."""
        remarks = []
        for case, findings in self._reviews:
            places = Findings(findings)
            placed = set().union(*map(places.on_lines_of, case.written_defects))
            in_the_change = places.every - outside_the_change(case.diff, findings)
            remarks += [(findings[at].message, at in placed) for at in in_the_change]
        return remarks

    @cached_property
    def _phrases(self) -> set[Phrase]:
        """Those that it uses often away from the known defects, and more often there than on them."""
        on_defects, stray = Counter[Phrase](), Counter[Phrase]()
        for message, is_placed in self._remarks:
            (on_defects if is_placed else stray).update(terms_of(message) | _pairs_in(message))
        often = max(_FEWEST_STRAY_USES, _STRAY_USES_PER_CASE * len(self._reviews))
        return {phrase for phrase, uses in stray.items() if uses >= often and uses > on_defects[phrase]}


@lru_cache(maxsize=2**12)
def _pairs_in(message: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(terms_in_order(message)))


NO_STOCK_REMARKS = StockRemarks()
