"""Reads one finding: its keys, its file and lines, and its severity, in the many ways that reviewers write them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from riverceval.model.finding import (
    CONFIDENCES,
    REPORTED_SEVERITIES,
    Finding,
    first_word,
    labels_of,
    line_range,
    reported_severity,
)
from riverceval.parsers.reading import Reading, dig, if_text, normalize_key, quoted_names, unreadable
from riverceval.text import clip

# For each part of a finding, its keys, best first. Letter case, `_` and `-` do not matter.
_KEYS = {
    "file": "file path file_path file_name relevant_file relative_path absolute_file_path source_file",
    "first": "start_line line_start start_line_number first_line from_line begin_line relevant_lines_start",
    "line": "line line_number line_no line_num new_line",
    "last": "end_line line_end end_line_number last_line to_line relevant_lines_end",
    # These may hold a file, lines or both, or something else such as quoted code.
    "place": "code_location location locations loc line_range lines line_numbers range region span relevant_line row",
    "start": "start begin",
    "end": "end",
    "text": "title issue_header summary one_sentence_summary issue finding problem message comment review_comment text "
    "msg note rationale reason description explanation details detail body content issue_content suggestion "
    "suggestion_content recommendation",
    "severity": "severity severity_level issue_severity priority level risk risk_level",
    "confidence": "confidence",
    "rule": "rule rule_id",
    "skill": "skill",
    "unused": "id category type kind tags cwe code source suggestions original_output column col start_column "
    "end_column confidence_score evidence impact fix",
}
# Beside a message, these tend to hold the line of code, or notes that are no part of the finding.
_ONLY_WITHOUT_A_MESSAGE = ("text", "msg", "note", "reason", "recommendation")

_PART_AND_RANK = {normalize_key(key): (part, rank) for part in _KEYS for rank, key in enumerate(_KEYS[part].split())}
_PATH = r"[^\s()]{0,1000}[./][^\s()]{1,200}"

_NO_LINE = {
    *("", "-", "--", "–", "—", "?", "-1", "n/a", "n.a.", "na", "none", "null", "nil", "undefined", "unknown"),
    *("not applicable", "not specified", "unspecified", "general", "global", "multiple", "various", "all"),
    *("file", "file-level", "whole file", "entire file"),
}
_NUMBER = r"L?[0-9]{1,12}"
_NUMBERS = rf"{_NUMBER}(?: ?(?:[-–—,]|\.\.|to) ?{_NUMBER})*"
_LINES = rf"(?i)(?:lines? ?|[~#])?({_NUMBERS})(?:\.0+)?"
_FILE_AND_LINES = rf"(?i)(?P<file>.+?)(?::|#(?=L)|,? \(?lines? )(?P<lines>{_NUMBERS})(?::[0-9]+)?\)?"
_LONGEST_LINES = 200
_LONGEST_PLACE = 1000
_MOST_LISTED_LINES = 10_000

_HEAD_CHARACTERS = 400
_HTML = r"<!--.*?-->|</?[a-z]+>"
_LIST_MARK = r"\A[#>\- \t]*+(?:\d{1,3}[.)] )?"
_SHORTCODE = r"(?<!\w):[a-z_]{3,30}:"  # such as :red_circle:
_STATED_WORD = r"[^a-z0-9]*+(?:(?:severity|priority)[^a-z0-9]++)?([a-z0-9]+)"
_OWN_LINE_LABEL = r"(?mi)^(?! )[^\w\n]{0,12}_{0,2}(?:severity|priority)[*_]{0,2} ?:(.+)"

_EMOJI = "[\u2100-\u2bff\U0001f000-\U0001faff\ufe0f\u200d]"
_COLOURED_DOT = "[🔴🟠🟡🟢🔵🟣⚪🟥🟧🟨🟩🟦]"
# "None" starts too many sentences about code to be a badge.
_WORDS = "|".join(word for word in REPORTED_SEVERITIES if word != "none")
_LEVEL = rf"(?P<word>{_WORDS}|p[0-9])(?:[ -](?:severity|priority|risk|issue|bug|badge))?"
_STOP = r" ?(?::|[-–—|] |$)"
_BADGES = (
    rf"[*_]*!\[(?:\w+-)?{_LEVEL}\]",  # ![P1 Badge](…)
    rf"[*_`]*(?:\[[\w -]+\] ?){{0,2}}[\[(【](?:{_EMOJI}| )*{_LEVEL}(?:[\])】](?!\()|[,/|:] ?\w)",  # [P1], but no link
    rf"\[severity ?[=:] ?{_LEVEL}\]",  # as River Review's skills ask for
    rf"[*_]+(?:{_EMOJI}| )*{_LEVEL}(?:[*_]+(?![\w-])|{_STOP})",  # **High**
    rf"(?!(?-i:Error|Note|Important)\b){_LEVEL}{_STOP}",  # High: …, and a compiler's error: …
    r"[*_`]*(?P<word>p[0-4])(?:[ `]|$)",
)
_BADGES_AFTER_AN_EMOJI = (
    rf"{_LEVEL}{_STOP}",
    r"(?P<word>critical|blocker|(?-i:HIGH|MEDIUM|LOW))\b(?!-)",
)
_BADGE_PATTERNS = (
    *(rf"(?:{_EMOJI}| )*+{badge}" for badge in _BADGES),
    *(rf"(?:{_EMOJI} *)++{badge}" for badge in _BADGES_AFTER_AN_EMOJI),
    rf"{_COLOURED_DOT} *{_LEVEL} (?-i:[^a-z])",
)
_MAY_HOLD_A_BADGE = rf"{_WORDS}|p[0-9]"
# Further down than a text's first words, only a badge that stands alone counts.
_LONE_BADGE = rf"[*_]+(?:{_EMOJI}| )*{_LEVEL}[*_]+"


@lru_cache(maxsize=256)  # a reviewer gives each finding the same keys
def _ranked(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each key after the part that it gives. A part's best key comes first."""
    ranked = sorted((_PART_AND_RANK.get(normalize_key(key), ("unknown", 0)), key) for key in keys)
    return [(part, key) for (part, _), key in ranked]


class _Fields:
    """An object's fields that are not empty, by the part of a finding that they give."""

    def __init__(self, item: dict[str, Any]) -> None:
        self._parts: dict[str, dict[str, Any]] = {}
        for part, key in _ranked(tuple(item)):
            if item[key] not in (None, ""):
                self._parts.setdefault(part, {})[key] = item[key]

    def of(self, part: str) -> dict[str, Any]:
        """The fields that give this part, the best first."""
        return self._parts.get(part, {})

    def best(self, part: str) -> Any:
        return next(iter(self._parts[part].values())) if part in self._parts else None

    def texts(self) -> list[str]:
        fields = self.of("text")
        left_out = _ONLY_WITHOUT_A_MESSAGE if fields.get("message") else ()
        return [text for key in fields if key not in left_out and (text := _text(fields[key]))]

    def place(self) -> tuple[Any, list[int], list[str]]:
        """The file, the lines, and the keys that were not understood."""
        file, line = self.best("file"), self.best("line")
        lines = [*required_lines(self.best("first") or line), *required_lines(self.best("last") or line)]
        if isinstance(file, str) and (":" in file or "#" in file):
            file, lines_after_file = split_place(file)
            lines = lines or lines_after_file
        not_understood = list(self.of("unknown"))
        if file and lines:
            return file, lines, not_understood
        for key, written in self.of("place").items():
            inner_file, inner_lines = _inner_place(written)
            file, lines = file or inner_file, lines or inner_lines
            if not inner_file and not inner_lines and _lines_in(written) is None:
                not_understood.append(key)
            elif isinstance(written, dict):
                not_understood += _Fields(written).of("unknown")
        lines = lines or [*_inner_place(self.best("start"))[1], *_inner_place(self.best("end"))[1]]
        return file, lines, not_understood


def read_finding(item: dict[str, Any], reading: Reading) -> Finding:
    """From a JSON object. Keys that are not understood are reported only if the finding lacks a part."""
    fields = _Fields(item)
    file, lines, not_understood = fields.place()
    texts = fields.texts()
    not_understood += [key for key, written in fields.of("text").items() if not _text(written)]
    lacking = [part for part, value in {"file": file, "line": lines, "text": texts}.items() if not value]
    if lacking and not_understood:
        keys = quoted_names(not_understood)
        problem = f"a finding has no {' and no '.join(lacking)}, and these keys were not understood: {keys}"
        if not (file or texts):
            raise unreadable(problem)
        reading.warn(problem)
    return make_finding(
        reading,
        file,
        lines,
        texts,
        severities=[_stated_severity(key, written) for key, written in fields.of("severity").items()],
        confidence=fields.best("confidence"),
        rule=fields.best("rule"),
        skill=fields.best("skill"),
    )


def finding_texts(item: dict[str, Any]) -> list[str]:
    """The texts that make up its message, such as a title and a description."""
    return _Fields(item).texts()


def file_and_lines(item: dict[str, Any]) -> tuple[Any, list[int]]:
    """The file and lines that an object names. An object whose line cannot be read names neither."""
    fields = _Fields(item)
    if any(_lines_in(fields.best(part)) is None for part in ("first", "line", "last")):
        return None, []
    return fields.place()[:2]


def _inner_place(written: Any) -> tuple[str | None, list[int]]:
    """The file and lines in the value of a key such as "location"."""
    if isinstance(written, list) and _lines_in(written) is None:
        written = written[0]
    if isinstance(written, dict):
        file, numbers = file_and_lines(written)
        return if_text(file), numbers
    if (lines := _lines_in(written)) is not None:
        return None, lines
    if isinstance(written, str):
        file, lines = split_place(written)
        if lines or re.fullmatch(_PATH, file):
            return file, lines
    return None, []


def _text(written: Any) -> str:
    if isinstance(written, str):
        return written.strip()
    if isinstance(written, list):
        return "\n".join(part for part in written if isinstance(part, str)).strip()
    text = dig(written, "text") or written
    return text.strip() if isinstance(text, str) else ""


def _stated_severity(key: str, written: Any) -> Any:
    """Codex writes P1 as the priority 1."""
    return f"P{written}" if key.lower() == "priority" and str(written).isdigit() else written


def make_finding(
    reading: Reading,
    file: Any,
    lines: Sequence[Any],
    texts: Sequence[Any],
    *,
    severities: Sequence[Any] = (),
    confidence: Any = None,
    rule: Any = None,
    skill: Any = None,
) -> Finding:
    """From values of any type. It spans the first to the last of `lines`. The texts may supply missing ratings."""
    parts = list({part: None for text in texts if isinstance(text, str) and (part := text.strip())})
    message = "\n".join(parts)
    if not (file is None or isinstance(file, str)):
        raise unreadable("a finding's file is not a path")
    if not (file or message):
        raise unreadable("a finding has no file and no text")
    numbers = [number for written in lines for number in required_lines(written)] or [0]
    line, end_line = line_range(numbers[0], numbers[-1])
    labels = labels_of(message)
    severity = _read_severity([*severities, labels.get("Severity")], parts, reading)
    confidence = _confidence(confidence) or _confidence(labels.get("Confidence"))
    return Finding(file or "", line, end_line, severity, confidence, message, if_text(skill), if_text(rule))


def _confidence(written: Any) -> str | None:
    return word if written and (word := first_word(str(written))) in CONFIDENCES else None


def _lines_in(written: Any) -> list[int] | None:
    """The numbers in 12, "L12", "12-15" or [12, 15]. "N/A" has none. None for what does not speak of lines."""
    if written is None:
        return []
    if type(written) is int and 0 <= written < 10**12:
        return [written]
    if isinstance(written, list) and len(written) <= _MOST_LISTED_LINES:
        parts = [None if isinstance(part, list) else _lines_in(part) for part in written]
        return None if None in parts else sorted(number for part in parts for number in part or ())
    text = " ".join(str(written).split())
    if text.lower() in _NO_LINE:
        return []
    lines = re.fullmatch(_LINES, text) if len(text) <= _LONGEST_LINES else None
    return [int(number) for number in re.findall("[0-9]+", lines[1])] if lines else None


def required_lines(written: Any) -> list[int]:
    lines = _lines_in(written)
    if lines is None:
        raise unreadable(f'"{clip(str(written), 40)}" is not a line number')
    return lines


def split_place(written: str) -> tuple[str, list[int]]:
    """The file and lines of "a.py:12", "a.py:12:5", "a.py#L12-L15" or "a.py, line 12". Anything else is all file."""
    place = re.fullmatch(_FILE_AND_LINES, written.strip(" `")) if len(written) <= _LONGEST_PLACE else None
    return (place["file"], _lines_in(place["lines"]) or []) if place else (written, [])


def _read_severity(stated: Sequence[object], texts: Sequence[str], reading: Reading) -> str | None:
    """The first severity that is known: among those `stated` in fields and labels, then at the head of `texts`."""
    for written in _severity_candidates(stated, texts):
        if level := reported_severity(written) or reported_severity(_stated_word(written)):
            return level
        shown = clip(written.strip().partition("\n")[0].partition(" Confidence:")[0], 40)
        advice = "use critical, high, medium, low or info"
        reading.warn(f'the severity "{shown}" is unknown, and counts as unrated; {advice}')
    return None


def _severity_candidates(stated: Sequence[object], texts: Sequence[str]) -> Iterator[str]:
    for written in stated:
        if isinstance(written, dict):
            written = written.get("level") or written.get("name") or written.get("value")
        if isinstance(written, str | int | float) and (text := str(written)[:_HEAD_CHARACTERS].strip()):
            yield text
    for text in texts:
        if badge := _badge(text[:_HEAD_CHARACTERS]):
            yield badge
    for text in texts:
        if label := re.search(_OWN_LINE_LABEL, text.partition("```")[0]):  # code has such keys too
            yield label[1][:_HEAD_CHARACTERS]


def _stated_word(written: str) -> str:
    word = re.match(_STATED_WORD, _without_markup(written).lower())
    return word[1] if word else ""


def _badge(head: str) -> str:
    """The severity that a text starts with, as in "[P1]" or "**High**". Empty if there is none."""
    if not re.search(_MAY_HOLD_A_BADGE, head.lower()):  # most texts have none, and the patterns are slow to compile
        return ""
    lines = [line for each in _without_markup(head).split("\n") if (line := re.sub(_LIST_MARK, "", each).rstrip())]
    if not lines:
        return ""
    for pattern in _BADGE_PATTERNS:
        if badge := re.match(pattern, lines[0].removeprefix("* "), re.IGNORECASE):
            return badge["word"]
    for part in (*lines[0].split("|"), *lines[1:2]):
        if badge := re.fullmatch(_LONE_BADGE, part.strip(), re.IGNORECASE):
            return badge["word"]
    return ""


def _without_markup(text: str) -> str:
    return re.sub(_SHORTCODE, "◆", re.sub(_HTML, "", text))
