"""Words that a reviewer can write of any code without reading it, and the usual words for the commonest faults."""

import re
from collections.abc import Collection, Iterable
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
    behind forgotten left leftover stray
"""
_KINDS_OF_FAULT = """
    injection parameterized concatenate interpolate sanitize unsanitized
    xss scripting escape unescaped sanitize unsanitized
    null nil none undefined npe dereference
    leak close unclosed release dispose
    race concurrent thread lock atomic synchronize
    secret credential password token hardcoded
    swallow ignore discard suppress silently
    typo misspelled spelling
    print debug logging
"""
_FUNCTION_WORDS = {
    "English": "and are be can for from it not of that the this to when which with",
    "French": "ce cette dans de des du en est et il la le les ne pas peut pour que qui se sur un une",
    "German": "auf bei das dem den der die ein eine es für ist kann mit nicht nie sind und von wenn werden wird zu",
    "Spanish": "al con de del el en es esta este la las lo los no para por puede que se sin un una",
}
_STOCK_FAULTS = "bounds crash deadlock injection leak memory null overflow pointer race slow thread unsafe"

HOUSEKEEPING = roots_of(_TOPICS_OF_NITS.split())
"""They tell only of a defect whose summary starts with that topic."""
REVIEW_WORDS = HOUSEKEEPING | roots_of(f"{_ADVICE} {_NOUNS} {_QUALIFIERS}".split())
"""They tell nothing about a defect."""
STOCK_FAULTS = roots_of(_STOCK_FAULTS.split())
"""They tell which defect is meant if it is of that kind, but are no sign that a finding understands the code."""
KINDS_OF_FAULT = [roots_of(line.split()) for line in _KINDS_OF_FAULT.strip().splitlines()]
"""The words of each say the same of a defect."""
SIGNS_OF_A_NIT = HOUSEKEEPING.difference(*KINDS_OF_FAULT)
OBJECTION = r"(?i)\b(avoid|delete|detected|disallowed|do not|don.t|forbidden|found|instead|never|remove|unexpected)\b"
"""With these a text says that the code which it names should not be there, as a linter does."""
REASONING = r"(?i)\b(because|but|hence|if|instead|otherwise|so(?! that)|unless|when|whenever|which|without)\b"
"""With these a text gives a condition, a contrast or a consequence, as the account of a defect does."""


def language_and_roots(words: Collection[str]) -> tuple[str, frozenset[str]]:
    """The language of a text, or "" if it has too few function words to tell, and the roots of its other words."""
    used = {language: set(own.split()).intersection(words) for language, own in _FUNCTION_WORDS.items()}
    language = max(used, key=lambda each: len(used[each]))
    if len(used[language]) < (1 if language == "English" else 2):
        return "", roots_of(words)
    return language, roots_of(set(words) - used[language])
