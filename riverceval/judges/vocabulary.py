"""English words that a reviewer can write of any code, without reading it."""

import re
from collections.abc import Iterable
from functools import lru_cache

from riverceval.terms import stems_in


def roots_of(words: Iterable[str]) -> frozenset[str]:
    """Whole stems, so that "config" is not taken for "confirm". A "logger" has the root of "logging"."""
    return frozenset(stem for word in words for stem in _roots_in(word))


@lru_cache(maxsize=2**16)
def _roots_in(word: str) -> tuple[str, ...]:
    return stems_in(re.sub(r"(?<=\w{3})ers?$", "ed", word))


_TOPICS_OF_NITS = """
    annotate annotation changelog clarify clarity cleanup comment cosmetic coverage descriptive doc docstring document
    documentation lint logging magic maintain maintainability maintainable meaningful nit nitpick
    readability refactor rename simplify style test todo typo
"""
_ADVICE = """
    add address adjust avoid change check clean confirm consider cover double drop ensure explain extract fix follow
    get give go handle help improve introduce investigate keep let look make mention merge move need note please prefer
    recommend reduce remove replace reuse review revisit see seem split suggest take think try understand update use
    validate verify want work
"""
_NOUNS = """
    approach argument behave behavior behaviour block bug call case class code commit complexity concern consistency
    constant convention data defect description diff duplicate duplication edge error example exception explanation fail
    failure file function happen hint implementation improvement input intent issue line logic method mistake module
    name nesting number parameter path pattern performance place practice problem purpose quality read reason rest
    result return risk safety security smell something suggestion thing type unit user utility validation value
    variable way
"""
_QUALIFIERS = """
    always another appropriate around bad best better brief careful clear complex confusing consistent correct easier
    easy even every existing expected future good hard improper inconsistent incorrect large like likely long maybe
    minor missing near never new nice now odd perhaps possible possibly potential probably proper readable really
    right robust safe short simple small still sure suspicious unclear unexpected unnecessary well worth wrong
    aren cannot didn doesn don isn shouldn wasn won
"""
_STOCK_FAULTS = "bounds crash deadlock injection leak memory null overflow pointer race slow thread unsafe"

HOUSEKEEPING = roots_of(_TOPICS_OF_NITS.split())
"""They tell only of a defect whose summary starts with that topic."""
REVIEW_WORDS = HOUSEKEEPING | roots_of(f"{_ADVICE} {_NOUNS} {_QUALIFIERS}".split())
"""They tell nothing about a defect."""
STOCK_FAULTS = roots_of(_STOCK_FAULTS.split())
"""They tell which defect is meant if it is of that kind, but are no sign that a finding understands the code."""
REASONING = r"(?i)\b(because|but|hence|if|instead|otherwise|so(?! that)|unless|when|whenever|which|without)\b"
"""With these a text gives a condition, a contrast or a consequence, as the account of a defect does."""
