"""What a reviewer reports, the severity scale, and the labels inside a message."""

import hashlib
import re
from collections.abc import Mapping
from functools import lru_cache

from msgspec import UNSET

from riverceval.model.record import Record, Unset
from riverceval.secrets import could_be_same
from riverceval.text import clip

SEVERITIES = ("info", "low", "medium", "high", "critical")
CONFIDENCES = ("high", "medium", "low")
SEVERITY_WORDS = {
    word: words[0]
    for words in (
        ("critical", "blocker", "p0"),
        ("high", "error", "p1"),
        ("medium", "major", "warning", "p2"),
        ("low", "minor", "nit", "note", "p3"),
        ("info", "none", "p4"),
    )
    for word in words
}
"""What rules, cases and `--gate` may write. Baselines and fingerprints depend on these meanings."""
REPORTED_SEVERITIES = {**SEVERITY_WORDS, "major": "high", "important": "high", "trivial": "low"}
"""What reviewers mean. Major is just under Critical in CodeRabbit and River Review. Important is Claude's highest."""

# "Fix:", "**Fix:**" and "**Fix**:" are the same label.
LABEL = re.compile(r"(Finding|Evidence|Impact|Fix|Severity|Confidence)[*_]{0,2}:[*_]{0,2}")
_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
_FIRST_WORD = re.compile(r"[\W_]*([A-Za-z0-9]+)")


class Finding(Record):
    file: str = ""
    line: int | None = None
    end_line: int | None = None
    severity: str | None = None
    confidence: str | None = None
    message: str = ""
    skill: str | None = None
    rule: str | None = None
    id: str | Unset = UNSET
    """In a run: what `triage` calls it."""

    @property
    def span(self) -> int:
        """How many lines it has, and 1 if it names none."""
        return (self.end_line or self.line) - self.line + 1 if self.line else 1

    @property
    def place(self) -> str:
        return place_of(self.file, self.line, self.end_line)

    @property
    def title(self) -> str:
        """Its place, or without one, how its message starts."""
        return self.place if self.file or not self.message else f'"{clip(self.message, 60)}"'

    @property
    def in_full(self) -> str:
        return f"{self.place}: {self.message}".removesuffix(": ") if self.file else self.message

    @property
    def origin(self) -> str:
        """skill/rule, as far as they are known."""
        return "/".join(filter(None, (self.skill, self.rule)))


def finding_id(case_name: str, finding: Finding) -> str:
    """The same in every run and for every reviewer that says this of this case. Nothing stored depends on it."""
    text = f"{case_name}\0{finding.place}\0{finding.message}"
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass")).hexdigest()[:10]


def same_finding(one: Finding, other: Finding) -> bool:
    return one.place == other.place and could_be_same(one.message, other.message)


def place_of(file: str | None, line: int | None, end_line: int | None) -> str:
    if line is None or not file:
        return file or "(no file)"
    return f"{file}:{line}" if end_line in (None, line) else f"{file}:{line}-{end_line}"


def line_range(first: int | None, last: int | None) -> tuple[int | None, int | None]:
    """Both ends in order, or neither. Tools write 0 for "no line"."""
    if first and last:
        return (first, last) if first <= last else (last, first)
    only = first or last or None
    return only, only


def severity_of(word: str) -> str | None:
    return SEVERITY_WORDS.get(word.strip().lower())


def reported_severity(word: str) -> str | None:
    return REPORTED_SEVERITIES.get(word.strip().lower())


def weight_of(finding: Finding) -> int:
    """Its place among SEVERITIES. An unrated finding counts as medium."""
    return SEVERITIES.index(finding.severity or "medium")


def reaches(severity: str | None, floor: str) -> bool:
    return severity is not None and SEVERITIES.index(severity) >= SEVERITIES.index(floor)


@lru_cache(maxsize=256)  # several checks ask about the same message
def labels_of(message: str) -> Mapping[str, str]:
    """The text after each label. Quoted code may hold a label too, so the last one with text counts."""
    parts = LABEL.split(message)
    labels: dict[str, str] = {}
    for at in range(1, len(parts), 2):
        if parts[at - 1][-1:] not in _LETTERS and (text := parts[at + 1].strip(" \t\r\n*_-#>")):  # "HotFix:" is none
            labels[parts[at]] = text
    return labels


def split_at_labels(line: str) -> list[str]:
    """The confidence stays with the severity."""
    return re.split(r" (?=(?:Evidence|Impact|Fix|Severity):)", line)


def plain_labels(message: str) -> str:
    """The message without Markdown bold around its labels."""
    return re.sub(r"[*_]{0,2}" + LABEL.pattern, r"\1:", message)


@lru_cache(maxsize=256)  # it is asked about levels, of which there are few
def first_word(text: str) -> str:
    found = _FIRST_WORD.match(text)
    return found[1].lower() if found else ""


def says(finding: Finding, phrase: str) -> bool:
    """Whether its message has the phrase. `Severity: X` and `Confidence: X` go by level, however it spells them."""
    written, _, word = phrase.partition(":")
    label = written.strip().capitalize()
    if label == "Severity" and (levels := _levels_of(word)):
        return not levels.isdisjoint(_levels_of(_stated(finding, label)) or {finding.severity})
    if label == "Confidence" and (confidence := word.strip().lower()) in CONFIDENCES:
        return (_stated(finding, label) or finding.confidence) == confidence
    return phrase in finding.message or phrase in plain_labels(finding.message)


@lru_cache(maxsize=256)
def _levels_of(word: str) -> frozenset[str]:
    """A case may quote a rule or a reviewer, so both meanings count."""
    return frozenset(filter(None, (severity_of(word), reported_severity(word))))


def _stated(finding: Finding, label: str) -> str:
    return first_word(labels_of(finding.message).get(label, ""))
