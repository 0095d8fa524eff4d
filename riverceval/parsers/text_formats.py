"""The text formats of a review. Each reader returns None for text that is not in its format."""

import re

from riverceval.model.finding import LABEL, reported_severity
from riverceval.parsers.findings import make_finding, split_place
from riverceval.parsers.reading import Reading, Review, check_count, unreadable
from riverceval.text import clip

_BULLET = r"[ \t]{0,8}(?:[-*] |\d{1,4}\. )?"
_LEVEL = r"(?:[^\x00-\x7f\w]{1,2} )?(?P<level>[*\[(]{0,3}\w{2,10}[*\]):]{0,4} )"
_FILE_AND_LINES = (
    r"[`*]{0,3}(?P<file>(?:[A-Za-z]:[\\/])?[^\s:`*\"{][^:`*\"]{0,1000}+)"
    r":(?P<first>[0-9]{1,9})(?:-(?P<last>[0-9]{1,9}))?(?::[0-9]+)?[`*]{0,3}:[`*]{0,3}(?:\s|$|(?=[A-Za-z]))"
)
_PLACE = _BULLET + _FILE_AND_LINES
_RATED_PLACE = _BULLET + _LEVEL + _FILE_AND_LINES
_LABEL = r"[\s*_-]{0,12}" + LABEL.pattern

_CODEX_LIST_START = r"(?m)^(?:(?:Full review comments|Review comment):\s*+^(?=- )|(?=- \[P[0-9]\] ))"
_CODEX_ITEM = r"(?m)^- (?P<head>.*+)(?P<body>(?:\n++[ \t].*+)*+)"

_LONGEST_CLEAN_PROSE = 1500
_KIND = (
    "(?:discrete|actionable|significant|major|obvious|new|blocking|clear|concrete|introduced|real|notable"
    "|correctness|security|review)"
)
_PROBLEM = "(?:issues?|problems?|findings?|bugs?|defects?|regressions?|concerns?)"
_PROBLEMS = f"(?:{_KIND},? (?:or |and )?)*{_PROBLEM}(?: or {_PROBLEM})?"
_CHANGE = (
    "(?:(?:this|the|these|your) (?:provided |reviewed |changed )?(?:diff|changes?|patch|code|commit|pr|pull request))"
)
_SCOPE = f"(?: to report)?(?: (?:in|with|introduced by) (?:{_CHANGE}|[1-9][0-9]* (?:source )?files?))?"
_VERDICT = (
    f"(?:(?:there (?:are|were) )?no {_PROBLEMS}(?:(?: were| was| have been)? (?:found|detected|identified))?"
    f"|(?:i |we )?(?:have )?(?:found|see|identified) no {_PROBLEMS}"
    f"|(?:i |we )?(?:did|do|could)(?: not|n't) (?:find|see|identify|spot) (?:any|an?) {_PROBLEMS}"
    f"|nothing to report){_SCOPE}"
)
_PLEASANTRY = f"lgtm|success|(?:code )?review(?: completed?)?|(?:{_CHANGE} )?looks? (?:good|fine|correct)(?: to me)?"

# Codex has no fixed words for a clean review. It sums up the change, and adds a verdict in words such as these.
_CODEX_VERDICT = (
    "(?:i did not (?:find|identify) (?:any|an?)|i found no|no) (?:clear,? )?(?:discrete|actionable|introduced),? "
    rf"(?:[\w-]+,? ){{0,7}}{_PROBLEM}\b.*"
)
_SUMMARY = r"(?:the|this|these) (?:\w+ )?(?:changes?|patch) .*"
_HARMLESS_DENIAL = r"\b(?:not|without) (?:find|identify|(?:appear to )?(?:introduc|affect|alter|chang|break)\w*)"
_RESERVATION = (
    r"n't|:[0-9]|\[p[0-9]\]|\?|\b(?:not|cannot|never|but|however|(?:al)?though|yet|except|apart|aside|besides|other"
    r"|else|further|because|since|until|unless|so far|too|only (?:\w+ed|read|saw|part|the first)|un\w+ble|fail\w*"
    r"|errored|denied|missing|empty|partial\w*|incomplete|truncated|skipped|interrupted|aborted|cancell?ed|timed out"
    r"|quota|limit|ran out|no (?:access|diff|files?)|should|must|needs?|breaks|broken|wrong|incorrect|leaks|crashes"
    r"|injection|vulnerab\w*|insecure|unsafe|race|deadlock|overflow)\b"
)


def read_text(text: str, reading: Reading) -> Review | None:
    return _read_codex_text(text, reading) or _read_finding_lines(text, reading) or _read_clean_prose(text, reading)


def has_text_findings(text: str) -> bool:
    first_line = text.lstrip().partition("\n")[0]
    return _leading_place(first_line) is not None or _codex_list_start(text) is not None


def _read_finding_lines(text: str, reading: Reading) -> Review | None:
    """Lines of `FILE:LINE: MESSAGE`, or `NO_ISSUES`."""
    entries: list[tuple[re.Match[str], list[str]]] = []
    is_clean = expects_more = False
    aside: list[str] = []  # what follows an empty line is a closing remark, unless a label comes after it
    for line in text.split("\n"):
        if place := _leading_place(line):
            entries.append((place, [_badge_of(place) + line[place.end() :]]))
            aside, expects_more = [], _ends_in_a_colon(line[place.end() :])
            check_count(len(entries))
        elif line.strip(" \t`*.") == "NO_ISSUES":
            is_clean = True
        elif entries and line.strip() and (not aside or expects_more or re.match(_LABEL, line)):
            entries[-1][1].extend([*aside, line])
            aside, expects_more = [], _ends_in_a_colon(line)
        elif entries:
            aside.append(line)
    if not entries and re.search(r"\w\.[A-Za-z]\w{0,9}:\d+\s", text):
        return None  # it names a place in some other way, so it is not clean
    findings = (
        make_finding(reading, place["file"], place.group("first", "last"), ["\n".join(lines)])
        for place, lines in entries
    )
    return Review(tuple(findings)) if entries or is_clean else None


def _badge_of(place: re.Match[str]) -> str:
    """A severity that stands before the path moves to the head of the message, where severities are looked for."""
    return f"[{_level_in(place)}] " if "level" in place.groupdict() else ""


def _level_in(place: re.Match[str]) -> str:
    return place["level"].strip("*[](): ")


def _ends_in_a_colon(line: str) -> bool:
    return line.rstrip(" *_").endswith(":")


def _leading_place(line: str) -> re.Match[str] | None:
    if re.match(_LABEL, line):
        return None
    place = re.match(_RATED_PLACE, line)
    if not (place and reported_severity(_level_in(place))):
        place = re.match(_PLACE, line)
    return place if place and _could_be_a_path(place["file"]) else None


def _could_be_a_path(text: str) -> bool:
    """False for a log line's `2026-01-02 10` before `:30:00:`, and for `Error at host` before `:8080:`."""
    if re.match(r"\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d$", text) or not re.search(r"[^\W\d_]", text):
        return False
    if re.search(r"(?:localhost|\.(?:com|net|org|io|ai|dev|local|internal))$", text) and "/" not in text:
        return False
    return " " not in text or bool(re.search(r"\.[A-Za-z]\w{0,9}$", text))


def _read_codex_text(text: str, reading: Reading) -> Review | None:
    """What `codex review` prints: a summary, a heading, then `- [P1] TITLE — FILE:FIRST-LAST` over each body."""
    start = _codex_list_start(text)
    if start is None:
        return None
    findings = []
    for item in re.compile(_CODEX_ITEM).finditer(text, start):
        title, file, lines = _split_codex_head(item["head"])
        if not lines:
            raise unreadable(f'the comment "{clip(item["head"], 80)}" does not end in a file and its lines')
        body = item["body"].replace("\n  ", "\n")
        findings.append(make_finding(reading, file, lines, [title, body]))
        check_count(len(findings))
    return Review(tuple(dict.fromkeys(findings)))  # Codex may print its last message twice


def _codex_list_start(text: str) -> int | None:
    start = re.search(_CODEX_LIST_START, text)
    first = re.compile(_CODEX_ITEM).match(text, start.end()) if start else None
    return first.start() if first and _split_codex_head(first["head"])[2] else None


def _split_codex_head(head: str) -> tuple[str, str, list[int]]:
    title, dash, place = head.rpartition(" — ")
    file, lines = split_place(place.strip())
    return title, file, lines if dash else []


def _read_clean_prose(text: str, reading: Reading) -> Review | None:
    """Prose that says there is nothing to report. Whatever is in doubt stays unreadable."""
    if len(text) > _LONGEST_CLEAN_PROSE:
        return None
    words = text.strip().lower().replace("’", "'")
    if _is_only_a_verdict(words):
        return Review(())
    if _is_a_clean_summary(words):
        reading.warn("a paragraph of prose was read as a clean review")
        return Review(())
    return None


def _is_only_a_verdict(words: str) -> bool:
    parts = re.split(r"[.!:\n]|,(?= (?:lgtm|looks|no) )| [-–—] ", words)
    clauses = [clause for part in parts if (clause := part.strip(" \t*_`#>-✅✔✓👍🎉\ufe0f"))]
    others = [clause for clause in clauses if not re.fullmatch(_VERDICT, clause)]
    is_whole = not words.endswith((":", "..."))
    return is_whole and len(others) < len(clauses) and all(re.fullmatch(_PLEASANTRY, each) for each in others)


def _is_a_clean_summary(words: str) -> bool:
    is_one_paragraph = words.endswith(".") and not re.search(r"\n\s*(?:\n|[-*0-9#])", words)
    words = " ".join(words.split())
    if not is_one_paragraph or re.search(_RESERVATION, re.sub(_HARMLESS_DENIAL, "", words)):
        return False
    sentences = words.removesuffix(".").split(". ")
    if any(re.fullmatch(_CODEX_VERDICT, sentence) for sentence in sentences):
        return True
    *summary, last = sentences
    return bool(re.fullmatch(_VERDICT, last)) and all(re.fullmatch(_SUMMARY, sentence) for sentence in summary)
