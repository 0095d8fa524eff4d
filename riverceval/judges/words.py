"""The `words` judge: the cosine between the words of a summary and those of a finding."""

from collections import Counter
from collections.abc import Sequence, Set

from riverceval.model.case import Expected
from riverceval.model.finding import Finding
from riverceval.scoring.matching import Verdict
from riverceval.terms import THRESHOLD, cosine, readings_of, terms_of

_TOPIC_WEIGHT = 0.7
"""A word in several of a case's summaries names what the change is about, and says less about any one defect."""
_MOST_WORDS_SHOWN = 8


def words_verdict(defects: Sequence[Expected], findings: Sequence[Finding]) -> Verdict:
    summaries = {index: terms_of(each.summary) for index, each in enumerate(defects) if each.summary}
    uses = Counter(term for terms in set(summaries.values()) for term in terms)
    topic = {term for term, count in uses.items() if count > 1}
    texts = [(index, terms) for index, finding in enumerate(findings) for terms in readings_of(finding.message)]

    def closeness(summary: Set[str]) -> dict[int, float]:
        own, common = summary - topic, summary & topic
        close: dict[int, float] = {}
        for index, terms in texts:
            weight = len(own & terms) + _TOPIC_WEIGHT * len(common & terms)
            if weight and (score := cosine(weight, summary, terms)) >= THRESHOLD:
                close[index] = max(score, close.get(index, 0))
        return close

    return Verdict(
        {index: closeness(terms) for index, terms in summaries.items()},
        lambda defect, finding: _shared_words(summaries[defect], findings[finding].message),
    )


def _shared_words(summary: Set[str], message: str) -> str:
    words = dict.fromkeys(word.strip(".,:;!?`'\"()*") for word in message.split())
    shared = [word for word in words if terms_of(word) & summary]
    return f"shared words: {', '.join(word[:40] for word in shared[:_MOST_WORDS_SHOWN])}"
