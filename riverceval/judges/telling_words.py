"""The default judge: a finding is on a defect's lines, and shares a telling word with what is known of that defect.

What is known is its summary, and the lines that its fix changed. A word tells nothing if it could be said of any code.
If it could have been copied from the diff, it tells something only in a finding that also has words of its own.
Less is asked where no fix is named, since a handwritten summary is often a bare label, such as "Resource leak".
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache

from riverceval.diffs.parser import parse_files
from riverceval.judges.stock_remarks import NO_STOCK_REMARKS, StockRemarks
from riverceval.model.case import NO_CHANGE, Expected, Fix, ReviewCase
from riverceval.model.diff import Diff
from riverceval.model.finding import Finding
from riverceval.model.record import Record
from riverceval.scoring.matching import Findings, Verdict
from riverceval.scoring.vocabulary import (
    HOUSEKEEPING,
    KINDS_OF_FAULT,
    OBJECTION,
    REASONING,
    REVIEW_WORDS,
    SIGNS_OF_A_NIT,
    STOCK_FAULTS,
    language_and_roots,
    roots_of,
)
from riverceval.terms import STEM_LETTERS, lead_of, script_of, terms_of, words_of

_LINES_IN_SIGHT = 10
"""A word within this many lines of a finding may have been copied."""
_OWN_WORDS_NEEDED = 3
_MORE_FOR_EACH_SIGN_OF_A_NIT = 2
_FEWEST_SPECIFIC_WORDS = 2
_MOST_WORDS_OF_A_LABEL = 4
_CLOSENESS_BY_PLACE = 0.1
_MOST_WORDS_SHOWN = 8
_IDENTIFIER = r"(?<=`)\w+|\b\w*?(?:_|[a-z][A-Z])\w*"


class _Decision(Record):
    closeness: float
    """0 for a finding that does not fit."""
    reason: str
    by_own_words: bool = False
    """It shares a word that it could not have copied."""
    is_specific: bool = False
    """It says little but what the summary says, as the message of the right rule does. Luck cannot explain that."""
    by_place: bool = False


_STOCK_REMARK = _Decision(0, "is a stock remark, which this reviewer makes all over the code")
_PART_OF_A_FLOOD = _Decision(0, "shares no word of its own with the defect, and this reviewer flags too much for less")


class _FindingWords:
    """The words of a finding, and which of them it could not have copied from the code."""

    def __init__(self, finding: Finding, code: "_Code") -> None:
        self.finding, self._code = finding, code
        self.words, self.script = words_of(finding.message), script_of(finding.message)
        self.language, self.roots = language_and_roots(self.words)

    @cached_property
    def own_roots(self) -> frozenset[str]:
        return self.roots & roots_of(set(self.words) - self._code.copyable_words(self.finding))

    @property
    def own_terms(self) -> frozenset[str]:
        return terms_of(" ".join(word for word in self.words if roots_of([word]) <= self.own_roots))

    @property
    def says_something(self) -> bool:
        """Whether it has a telling word of its own, and is no nit."""
        return bool(self.own_roots - REVIEW_WORDS - STOCK_FAULTS) and not self.own_roots & SIGNS_OF_A_NIT


class _DefectWords:
    """The words of a defect's summary and fix."""

    def __init__(self, defect: Expected, fix: Fix | None) -> None:
        summary = defect.summary or ""
        self.script, self.has_a_fix = script_of(summary), bool(fix)
        self.language, self.summary = language_and_roots(words_of(summary))
        self.is_handwritten = not defect.fixed_by
        is_a_label = self.is_handwritten and len(self.summary) <= _MOST_WORDS_OF_A_LABEL
        self.synonyms = {root for kind in KINDS_OF_FAULT if is_a_label and kind & self.summary for root in kind}
        self.topics = REVIEW_WORDS & roots_of(words_of(lead_of(summary)))
        self.stems = {root[:STEM_LETTERS] for root in (self.summary | _roots_in_fix(fix, defect.file)) - REVIEW_WORDS}


def telling_words_verdict(
    case: ReviewCase, findings: Sequence[Finding], stock: StockRemarks = NO_STOCK_REMARKS
) -> Verdict:
    places, code = Findings(findings), _Code(case.diff or NO_CHANGE)
    said = cache(lambda at: _FindingWords(findings[at], code))
    decisions: dict[int, dict[int, _Decision]] = {}
    for index, defect in enumerate(case.expected or ()):
        if terms_of(defect.summary or ""):
            known = _known(defect, case.fixes.get(defect.fixed_by or ""))
            decisions[index] = {at: _decide(known, said(at)) for at in places.on_lines_of(defect)}
            was_accepted = index >= len(case.written_defects)  # in triage, so even a stock remark is right there
            if case.partial and not was_accepted:
                decisions[index] = {at: _unless_luck(it, said(at), stock) for at, it in decisions[index].items()}
    return Verdict(
        {index: {at: it.closeness for at, it in own.items() if it.closeness} for index, own in decisions.items()},
        lambda defect, finding: decisions[defect][finding].reason,
        needs_place=True,
    )


_known = lru_cache(maxsize=2**10)(_DefectWords)  # the reviewers take turns on each case


def _decide(known: _DefectWords, said: _FindingWords) -> _Decision:
    if said.words and said.script != known.script:
        return _Decision(_CLOSENESS_BY_PLACE, "by place, since it is in another script than the summary", by_place=True)
    if said.language == "English" and known.language not in ("", "English") and said.says_something:
        return _Decision(_CLOSENESS_BY_PLACE, "by place, since the summary is not in English", by_place=True)
    # Review words tell where the summary itself is about them, as "No test covers it" and "The error is dropped" are.
    topics = said.roots & known.topics
    shared = topics if len(topics) > 1 or known.summary <= REVIEW_WORDS else topics & HOUSEKEEPING
    shared |= {root for root in said.roots - REVIEW_WORDS if root[:STEM_LETTERS] in known.stems}
    shared |= said.roots & known.synonyms
    what_is_known = "the summary or the fix" if known.has_a_fix else "the summary"
    if not shared:
        return _Decision(0, f"shares no telling word with {what_is_known}")
    shown = ", ".join([word for word in dict.fromkeys(said.words) if roots_of([word]) & shared][:_MOST_WORDS_SHOWN])
    own = said.roots if said.roots == known.summary else said.own_roots
    if shared & own or _names_the_code(known, said) or _makes_a_point(said.finding.message, own):
        telling = said.roots - REVIEW_WORDS
        is_specific = len(telling & known.summary) >= max(_FEWEST_SPECIFIC_WORDS, len(telling) / 2)
        closeness = len(shared) / len(said.roots | known.summary)
        return _Decision(closeness, f"shared words: {shown}", bool(shared & own), is_specific)
    return _Decision(0, f"shares only words of the code with {what_is_known} ({shown}), and says little else")


def _names_the_code(known: _DefectWords, said: _FindingWords) -> bool:
    """Where all that is known is "It sleeps", a finding can do no better than "Remove the sleep"."""
    if not known.is_handwritten or not said.own_roots or said.own_roots & SIGNS_OF_A_NIT:
        return False
    telling = known.summary - REVIEW_WORDS
    share_needed = 0.5 if re.search(OBJECTION, said.finding.message) else 1
    return len(telling & said.roots) >= share_needed * len(telling)


def _unless_luck(decision: _Decision, said: _FindingWords, stock: StockRemarks) -> _Decision:
    if not decision.closeness or (decision.is_specific and decision.by_own_words):
        return decision
    terms = said.own_terms
    if stock.include(terms) and (decision.by_place or not stock.is_newly_phrased(said.finding.message, terms)):
        return _STOCK_REMARK
    return _PART_OF_A_FLOOD if stock.floods and not decision.by_own_words else decision


def _makes_a_point(message: str, own: frozenset[str]) -> bool:
    signs_of_a_nit = len(own & HOUSEKEEPING) + (not re.search(REASONING, message))
    needed = _OWN_WORDS_NEEDED + _MORE_FOR_EACH_SIGN_OF_A_NIT * signs_of_a_nit
    return len(own - REVIEW_WORDS - STOCK_FAULTS) >= needed


@lru_cache(maxsize=2**10)
def _roots_in_fix(fix: Fix | None, path: str | None) -> frozenset[str]:
    """Of the lines that it changed in this file, or in any file if this one has moved."""
    files = parse_files(fix.diff, "a fix") if fix else []
    hunks = (hunk for file in [each for each in files if each.path == path] or files for hunk in file.hunks)
    return roots_of(words_of("\n".join(line for hunk in hunks for line in hunk.body.split("\n") if line[0] != " ")))


class _Code:
    """What a reviewer could copy from a diff without understanding it."""

    def __init__(self, diff: Diff) -> None:
        self._diff = diff
        self._lines: dict[str, tuple[list[int], list[str]]] = {}

    def copyable_words(self, finding: Finding) -> set[str]:
        """Those of its path and of the lines in sight, and of each identifier that it quotes from further away."""
        numbers, texts = self._lines_of(finding.file)
        first = bisect_left(numbers, (finding.line or 0) - _LINES_IN_SIGHT)
        last = bisect_right(numbers, (finding.end_line or finding.line or 0) + _LINES_IN_SIGHT)
        in_sight = "\n".join([finding.file, *(texts[first:last] if finding.line else texts)])
        names = {name for name in re.findall(_IDENTIFIER, finding.message) if name not in in_sight}
        quoted = (name for name in names if any(name in piece for piece in self._diff.pieces))
        return set(words_of(" ".join([in_sight, *quoted])))

    def _lines_of(self, path: str) -> tuple[list[int], list[str]]:
        """The numbers and the texts of a file's lines. A removed line has the number of the line above it."""
        if path not in self._lines:
            numbers, texts = self._lines[path] = [], []
            for hunk in (hunk for file in self._diff.files if file.path == path for hunk in file.hunks):
                above = hunk.new_start
                for number, text in hunk.numbered():
                    numbers.append(above := number or above)
                    texts.append(text)
        return self._lines[path]
