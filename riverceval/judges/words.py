"""The `words` judge: the cosine between the words of a summary and those of a finding."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from riverceval.judges.base import Judge
from riverceval.model.case import ReviewCase
from riverceval.model.finding import Finding
from riverceval.model.review_run import JudgeInfo
from riverceval.model.verdict import Verdict
from riverceval.terms import THRESHOLD, UNSEEN_TERMS, lead_of, terms_of

_TOPIC_WEIGHT = 0.7
"""A word in several of a case's summaries names what the change is about, and says less about any one defect."""
_MOST_WORDS_SHOWN = 8

Terms = frozenset[str]


class Words(Judge):
    reads_summaries = True

    def __init__(self, why: str = "") -> None:
        self.info = JudgeInfo("words", why=why)

    def offline_verdict(self, case: ReviewCase, findings: Sequence[Finding]) -> Verdict:
        summaries = {index: terms_of(each.summary) for index, each in enumerate(case.expected or ()) if each.summary}
        uses = Counter(term for terms in set(summaries.values()) for term in terms)
        bit_of = {term: 1 << position for position, term in enumerate(uses)}
        topic = sum(bit_of[term] for term, count in uses.items() if count > 1)

        def packed(terms: Terms) -> tuple[int, float]:
            """Sets are bit masks, so that a thousand findings against a thousand defects stay quick."""
            return sum(bit_of.get(term, 0) for term in terms), 1 / math.sqrt(len(terms) + UNSEEN_TERMS)

        wholes = [terms_of(finding.message) for finding in findings]
        # A long message would drown its own point, so its lead is tried alone too.
        leads = {index: terms_of(lead_of(finding.message)) for index, finding in enumerate(findings)}
        leads = {index: terms for index, terms in leads.items() if terms != wholes[index]}
        packed_wholes, packed_leads = list(map(packed, wholes)), list(map(packed, leads.values()))
        closeness = {}
        for index, terms in summaries.items():
            summary = packed(terms)
            closeness[index] = row = _cosines(summary, packed_wholes, topic)
            for position, cosine in zip(leads, _cosines(summary, packed_leads, topic), strict=True):
                if cosine > row[position]:
                    row[position] = cosine
        return Verdict(closeness, _SharedWords(summaries, findings))


def _cosines(summary: tuple[int, float], texts: Sequence[tuple[int, float]], topic: int) -> list[float]:
    """0 where it is below the threshold."""
    words, scale = summary
    own, common = words & ~topic, words & topic
    cosines = (
        ((own & other).bit_count() + _TOPIC_WEIGHT * (common & other).bit_count()) * scale * other_scale
        for other, other_scale in texts
    )
    return [cosine if cosine >= THRESHOLD else 0 for cosine in cosines]


class _SharedWords(Mapping[tuple[int, int], str]):
    """The reason for each pair, made only for the few that are asked for."""

    def __init__(self, summaries: Mapping[int, Terms], findings: Sequence[Finding]) -> None:
        self._summaries, self._findings = summaries, findings

    def __getitem__(self, pair: tuple[int, int]) -> str:
        wanted = self._summaries[pair[0]]
        words = dict.fromkeys(word.strip(".,:;!?`'\"()*") for word in self._findings[pair[1]].message.split())
        shared = [word for word in words if terms_of(word) & wanted]
        return f"shared words: {', '.join(word[:40] for word in shared[:_MOST_WORDS_SHOWN])}"

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return ((defect, finding) for defect in self._summaries for finding in range(len(self._findings)))

    def __len__(self) -> int:
        return len(self._summaries) * len(self._findings)
