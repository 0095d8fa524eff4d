"""Prose that says there is nothing to report. Whatever is in doubt stays unreadable."""

import re

from riverceval.parsers.fields import Review
from riverceval.parsers.reading import Reading

_LONGEST = 1500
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


def read(text: str, reading: Reading) -> Review | None:
    if len(text) > _LONGEST:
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
