"""Signs that a review failed or did not finish, which can stand beside an innocent list of findings."""

import json
import re
from collections.abc import Iterator
from typing import Any

from riverceval.parsers.crashes import has_crash_report
from riverceval.parsers.fields import FINDING_LISTS, dig, failure, first_of, has_finding_list, plain_word, unfinished
from riverceval.parsers.reading import Reading
from riverceval.text import clip

# Keys and their values are matched as `plain_word` spells them.
_REVIEW = "(?:codereview|review|analysis|scan|audit)"
_SUBJECT = f"(?:is|was|has)?(?:{_REVIEW}|run|execution|output|response|results?|findings|diff|input)?(?:is|was|has)?"
_CUT_SHORT = (
    "incomplete|unfinished|partial(?:ly)?|truncated|time(?:d)?out|cancell?ed|aborted|interrupted|skipped|terminated"
    "|killed|crashed|stopped|expired|ratelimit(?:ed)?|quotaexceeded|not(?:completed?|finished|reviewed|run|started)"
)
_DONE_KEY = re.compile(f"{_SUBJECT}(?:completed?|finished|done|reviewed|performed)(?:successfully|{_REVIEW})?")
_CUT_SHORT_KEY = re.compile(f"{_SUBJECT}(?:{_CUT_SHORT})(?:results?|output|{_REVIEW})?")
_SUCCESS_KEY = re.compile(f"{_SUBJECT}(?:ok|success(?:ful)?|succeeded)")
_STATUS_KEY = re.compile(f"{_SUBJECT}(?:completion)?(?:status|state|outcome|conclusion|result|verdict)")
_ERROR_KEY = re.compile(f"{_SUBJECT}(?:errors?(?:message|msg|code|details?)?|exception|traceback|failed|errored)")
_REFUSED_STATUS = re.compile("[45][0-9][0-9]|unauthori[sz]ed|forbidden|denied|unavailable|overloaded|refused")
_STOP_REASON_KEY = re.compile("(?:finish|stop|done)reason")
_FILE_COUNT_KEY = re.compile(
    "(?:num|total)?(?:files(?:reviewed|analy[sz]ed|scanned|checked)|(?:reviewed|analy[sz]ed|scanned)files?)(?:count)?"
)
_CUT_SHORT_STATUS = re.compile(f"{_REVIEW}?(?:{_CUT_SHORT})")
_RUNNING = ("pending", "queued", "running", "inprogress", "started")
_STOPPED_EARLY = ("length", "maxtokens", "maxoutputtokens", "contentfilter", "refusal", "safety")

_NAMES_THE_REVIEW = re.compile(_REVIEW)
# A bare "status" is the review's in objects such as these. In "cache" or "tests" it is something else's.
_ABOUT_THE_REVIEW = re.compile(
    f"{_REVIEW}?(?:{_REVIEW}|data|meta(?:data)?|summary|stat(?:s|istics|us|e)|results?|report|run|execution|info"
    "|details|output|response|diff|progress|completion)"
)
_GAVE_UP = re.compile(
    r"(?:could not|couldn't|cannot|can't|unable to|not able to|failed to|did not|didn't) (?:"
    r"(?:complete|finish|perform) (?:the|this|my) (?:code )?review"
    r"|review (?:this|it)\b"
    r"|(?:review|read|access) (?:the|this|these) (?:diff|patch|changes?|pull request)\b)"
    r"|review (?:was |is )?(?:interrupted|incomplete|aborted|timed out|did not (?:finish|complete))"
    r"|too (?:large|big|long) (?:to|for(?: a)?) (?:review|analy[sz])"
    r"|(?m:^(?:api )?(?:error|fatal): \S[^\n]{0,80})"
)
_NO_REVIEW = re.compile(
    r"(?im): (?:command )?not found$|: (?:no such file or directory|permission denied)$|can't open file"
    r"|\A(?:I['\u2019]m sorry|I am sorry|Sorry|I apologi[sz]e)?[, ]*(?:but )?"
    r"I (?:can['\u2019]t|cannot|won['\u2019]t|am unable to) (?:help|assist|comply|do that)"
)
_LONGEST_REFUSAL = 400


def is_gate_failure(value: Any) -> bool:
    """miucr prints this after its result."""
    return "review.gate_failed" in (dig(value, "error", "code"), dig(value, "kind"))


def raise_if_failure(value: Any) -> None:
    if not isinstance(value, dict):
        return
    raise_if_failure(value.get("data"))
    if (
        value.get("error")
        or "false" in (_word(value.get("ok")), _word(value.get("success")))
        or _word(value.get("is_error")) == "true"
        or _word(value.get("status")).startswith(("fail", "error"))
        or value.get("kind") == "error"
        or ("documentation_url" in value and "message" in value)  # GitHub's, which may follow pages that did arrive
    ):
        raise failure(first_of(value, "error", "message", "result") or dig(value, "errors", 0) or value.get("status"))


def check_finished(value: Any, reading: Reading, *, is_last: bool) -> None:
    """A review that says it stopped early is an error even with findings: the worst may be among those it missed."""
    if not isinstance(value, dict):
        return
    is_final = is_last or has_finding_list(value) or has_finding_list(value.get("data"))  # else it reports progress
    has_findings = any(dig(value, key) or dig(value, "data", key) for key in FINDING_LISTS)
    for key, said in _statements(value, is_about_the_review=True):
        name = plain_word(key)
        is_running = _word(said) in _RUNNING and _STATUS_KEY.fullmatch(name)
        if is_final and (is_running or _says_unfinished(name, said)):
            raise unfinished(f"it says {_shown(key, said)}")
        if has_findings and _may_sum_up_findings(said):
            continue
        if _says_unfinished(name, said) or _says_trouble(name, said):
            reading.note_trouble(_shown(key, said))


def check_prose(text: str, reading: Reading) -> None:
    if admission := _GAVE_UP.search(text.lower()):
        reading.note_trouble(f'the words "{admission[0]}"')


def raise_if_no_review(prose: str) -> None:
    """Where any prose is accepted, a crash or a refusal would pass each check for what must not be said."""
    outside_fences = re.sub(r"(?ms)^```.*?^```", "", prose)
    is_short = len(prose.strip()) < _LONGEST_REFUSAL
    if has_crash_report(outside_fences) or (is_short and _NO_REVIEW.search(prose.strip())):
        raise failure(clip(prose.strip().rpartition("\n")[2], 300))


def _statements(value: Any, *, is_about_the_review: bool) -> Iterator[tuple[str, Any]]:
    """Each key that speaks of the review as a whole, with its value."""
    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict):
                yield from _statements(item, is_about_the_review=False)
        return
    for key, said in value.items():
        if key in FINDING_LISTS:
            continue
        name = plain_word(key)
        if is_about_the_review or _NAMES_THE_REVIEW.search(name):
            yield key, said
        if isinstance(said, dict | list):
            is_still_about_it = is_about_the_review and bool(_ABOUT_THE_REVIEW.fullmatch(name))
            yield from _statements(said, is_about_the_review=is_still_about_it)


def _says_unfinished(name: str, said: Any) -> bool:
    word = _word(said)
    if word in ("false", "no", "0"):
        return bool(_DONE_KEY.fullmatch(name))
    if word in ("true", "yes"):
        return bool(_CUT_SHORT_KEY.fullmatch(name))
    if word in _STOPPED_EARLY:
        return bool(_STOP_REASON_KEY.fullmatch(name))
    # A status may go on, as in "skipped: too large". A verdict of "partially correct" is about the code.
    matches = _CUT_SHORT_STATUS.match if name.endswith(("status", "state")) else _CUT_SHORT_STATUS.fullmatch
    return bool(matches(word) and _STATUS_KEY.fullmatch(name))


def _says_trouble(name: str, said: Any) -> bool:
    word = _word(said)
    if _ERROR_KEY.fullmatch(name):
        return bool(said) and word not in ("false", "no", "none", "0")
    if name in ("status", "statuscode", "httpstatus") and _REFUSED_STATUS.fullmatch(word):
        return True
    if word == "false":
        return bool(_SUCCESS_KEY.fullmatch(name))
    if word == "0" or said == []:
        return bool(_FILE_COUNT_KEY.fullmatch(name))
    if _STATUS_KEY.fullmatch(name) and ("fail" in word or "error" in word) and not word.startswith("no"):
        return True
    return isinstance(said, str) and bool(_GAVE_UP.search(said.lower()))


def _may_sum_up_findings(said: Any) -> bool:
    """As in "errors": 2, or "verdict": "fail", beside those findings."""
    return _word(said) == "fail" or (type(said) is int and said > 0)


def _word(said: Any) -> str:
    """A flag, a count or a short status in one spelling. Anything else is empty."""
    if isinstance(said, int) or (isinstance(said, str) and len(said) <= 40):
        return plain_word(str(said).strip())
    return ""


def _shown(key: str, said: Any) -> str:
    return f'"{clip(key, 60)}": {clip(json.dumps(said, ensure_ascii=False), 1000)}'
