"""The words and terms of a message, by which texts are compared without a model."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Set
from functools import lru_cache

from riverceval.model.finding import LABEL

THRESHOLD = 0.23
"""The cosine between two sets of terms at which they are about the same defect."""
_UNSEEN_TERMS = 2
"""Added to the size of each set, so that one term in common does not make two short texts alike."""

STEM_LETTERS = 5
_ENDINGS = (("ies", "y"), ("ied", "y"), ("ing", ""), ("ed", ""), ("es", ""), ("s", ""), ("ly", ""))
# English function words. None is there for its part in any benchmark.
_FUNCTION_WORDS = """
    a about above after again against all also am an and any are as at be because been before being below between both
    but by can could did do does doing down during each either else for from further had has have having he her here his
    how i if in into is it its itself just may me might more most must my no nor not of off on once only or other our
    out over own same shall she should so some such than that the their them then there these they this those through to
    too under until up very was we were what when where whether which while who whom why will with within without would
    you your
"""
_COMMON = frozenset(_FUNCTION_WORDS.split())
_RATING = r"(?:Severity|Confidence)[*_]{0,2}:[\W_]{0,12}\w*"
_UNSPACED = r"[\u30a1-\u30fa\u30fc]+|[\u3400-\u9fff]+|[\uac00-\ud7a3]+"  # hiragana is mostly grammar, and is left out
_WORD = rf"[A-Z]+(?![a-zß-ɏ])|[A-ZÀ-Þ]?[a-zß-ɏ]+|\d+|{_UNSPACED}|[^\W\d_A-Za-z\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]+"
_END_OF_THE_LEAD = rf"(?<=[.!?])\s|[。\n]|{LABEL.pattern}"


@lru_cache(maxsize=2**12)  # the blind guesses say the same on many lines
def terms_of(text: str) -> frozenset[str]:
    return frozenset(terms_in_order(text))


def terms_in_order(text: str) -> list[str]:
    """The stems of its words, without function words."""
    return [stem[:STEM_LETTERS] for word in words_of(text) for stem in stems_in(word)]


def readings_of(message: str) -> set[frozenset[str]]:
    """The terms of the whole message, and those of its lead alone, since a long message drowns its own point."""
    return {terms_of(message), terms_of(lead_of(message))}


def cosine(shared: float, one: Set[str], other: Set[str]) -> float:
    """How close two sets of terms are, given the weight of the terms that they share."""
    return shared / math.sqrt((len(one) + _UNSEEN_TERMS) * (len(other) + _UNSEEN_TERMS))


def words_of(text: str) -> list[str]:
    """Its words in lower case, without labels such as `Fix:`. camelCase and snake_case are split."""
    text = LABEL.sub(" ", re.sub(_RATING, " ", unicodedata.normalize("NFKC", text)))
    return [word.lower() for word in re.findall(_WORD, text)]


@lru_cache(maxsize=2**12)
def lead_of(message: str) -> str:
    """The title, the text under `Finding:`, or the first sentence."""
    pieces = re.split(_END_OF_THE_LEAD, message, maxsplit=3)[::2]
    return next((piece for piece in pieces if re.search(r"[^\W_]", piece)), "")


def script_of(text: str) -> str:
    """The name of its writing system. Code is in Latin letters in any language, so a tenth of another decides."""
    if text.isascii():
        return "Latin"
    letters = [letter for letter in text[:2000] if letter.isalpha()]
    names = Counter(unicodedata.name(letter, "LATIN").split()[0].title() for letter in letters)
    for kana in "Hiragana", "Katakana", "Katakana-Hiragana":
        names["Cjk"] += names.pop(kana, 0)
    del names["Latin"]
    script, count = names.most_common(1)[0]
    return script.replace("Cjk", "Chinese or Japanese") if count * 10 > len(letters) else "Latin"


@lru_cache(maxsize=2**16)
def stems_in(word: str) -> tuple[str, ...]:
    """The stems of a word in lower case. A function word has none."""
    if re.match(_UNSPACED, word):  # pairs of characters stand in for words
        return tuple(word[at : at + 2] for at in range(max(len(word) - 1, 1)))
    return () if len(word) < 2 or word in _COMMON else (_stem(word),)


def _stem(word: str) -> str:
    for ending, replacement in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            word = word.removesuffix(ending) + replacement
            break
    if len(word) > 3:
        word = word.removesuffix("e")
    if len(word) > 3 and word[-1] == word[-2]:  # "logged" and "log"
        word = word[:-1]
    return word
