"""Lines of `FILE:LINE: MESSAGE`, or `NO_ISSUES`."""

import re

from riverceval.reviewers.parsers.fields import Review, make_finding

_PLACE = re.compile(
    r"[ \t]{0,8}(?:[-*] |\d{1,4}\. )?[`*]{0,3}"
    r"(?P<file>(?:[A-Za-z]:[\\/])?[^\s:`*\"{][^:`*\"]{0,1000}):(?P<first>[0-9]{1,9})(?:-(?P<last>[0-9]{1,9}))?(?::[0-9]+)?"
    r"[`*]{0,3}:[`*]{0,3}(?:\s|$|(?=[A-Za-z]))"
)
_LABEL = re.compile(r"[\s*_-]{0,12}(?:Finding|Evidence|Impact|Fix|Severity|Confidence)[*_]{0,2}:")


def parse(text: str) -> Review | None:
    entries: list[tuple[re.Match[str], list[str]]] = []
    is_clean = in_message = False
    for line in text.split("\n"):
        if not _LABEL.match(line) and (place := _PLACE.match(line)) and _could_be_a_path(place["file"]):
            entries.append((place, [line[place.end() :]]))
            in_message = True
        elif line.strip(" \t`*.") == "NO_ISSUES":
            is_clean = True
        elif entries and line.strip():
            # A message goes on with a label, an indented line, or the text that a label has announced.
            lines = entries[-1][1]
            announced = lines[-1].rstrip(" *_").endswith(":") or lines[-1].lstrip().startswith("```")
            in_message = bool(_LABEL.match(line)) or (in_message and (line[0] in " \t`" or announced))
            if in_message:
                lines.append(line)
    findings = (
        make_finding(place["file"], place["first"], place["last"], ["\n".join(lines)]) for place, lines in entries
    )
    return Review(tuple(findings)) if entries or is_clean else None


def _could_be_a_path(text: str) -> bool:
    """False for a log line's `2026-01-02 10` before `:30:00:`, and for `Error at host` before `:8080:`."""
    if re.match(r"\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d$", text) or not re.search(r"[^\W\d_]", text):
        return False
    return " " not in text or bool(re.search(r"\.[A-Za-z]\w{0,9}$", text))
