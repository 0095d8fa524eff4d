"""What a reviewer says all over the code. Such a remark lands on some defects by luck, and shows no understanding.

Only partial cases count. In the others each stray remark is a false positive, and lowers the score already.
"""

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from functools import cached_property

from riverceval.model.case import ReviewCase
from riverceval.model.finding import Finding
from riverceval.scoring.matching import Findings
from riverceval.terms import terms_of

_FEWEST_STRAY_USES = 5
_STRAY_USES_PER_CASE = 0.2
_FRESH_TERMS_NEEDED, _FRESH_SHARE_NEEDED = 2, 0.25
"""Either makes a finding more than a stock remark."""


class StockRemarks:
    """Those of one reviewer, from its findings on each case of a run."""

    def __init__(self, reviews: Iterable[tuple[ReviewCase, Sequence[Finding]]] = ()) -> None:
        self._reviews = [(case, findings) for case, findings in reviews if case.partial]

    def include(self, terms: Set[str]) -> bool:
        """Whether a finding that has these terms of its own is one of them. A stock footer does not make it one."""
        fresh = len(terms - self._terms)
        return fresh < _FRESH_TERMS_NEEDED and fresh < _FRESH_SHARE_NEEDED * len(terms)

    @cached_property
    def _terms(self) -> set[str]:
        """Those that it uses often away from the known defects, and more often there than on them."""
        on_defects, stray = Counter[str](), Counter[str]()
        for case, findings in self._reviews:
            placed = set().union(*map(Findings(findings).on_lines_of, case.written_defects))
            for at, finding in enumerate(findings):
                (on_defects if at in placed else stray).update(terms_of(finding.message))
        often = max(_FEWEST_STRAY_USES, _STRAY_USES_PER_CASE * len(self._reviews))
        return {term for term, uses in stray.items() if uses >= often and uses > on_defects[term]}


NO_STOCK_REMARKS = StockRemarks()
