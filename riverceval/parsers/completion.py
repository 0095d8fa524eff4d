"""Signs that a review failed or did not finish, which can stand beside an innocent list of findings."""

import json
import re
from collections.abc import Iterator
from typing import Any

from riverceval.crashes import has_crash_report
from riverceval.fences import prose_and_code
from riverceval.parsers.reading import (
    FINDING_LISTS,
    Reading,
    dig,
    failure,
    first_of,
    has_finding_list,
    normalize_key,
    unfinished,
)
from riverceval.text import clip

# Keys and their values are matched as `normalize_key` spells them.
_REVIEW = "(?:codereview|review|analysis|scan|audit)"
_SUBJECT = f"(?:is|was|has)?(?:{_REVIEW}|run|execution|output|response|results?|findings|diff|input)?(?:is|was|has)?"
_CUT_SHORT = (
    "incomplete|unfinished|partial(?:ly)?|truncated|time(?:d)?out|cancell?ed|aborted|interrupted|skipped|terminated"
    "|killed|crashed|stopped|expired|ratelimit(?:ed)?|quotaexceeded|not(?:completed?|finished|reviewed|run|started)"
)
_DONE_KEY = f"{_SUBJECT}(?:completed?|finished|done|reviewed|performed)(?:successfully|{_REVIEW})?"
_CUT_SHORT_KEY = f"{_SUBJECT}(?:{_CUT_SHORT})(?:results?|output|{_REVIEW})?"
_SUCCESS_KEY = f"{_SUBJECT}(?:ok|success(?:ful)?|succeeded)"
_STATUS_KEY = f"{_SUBJECT}(?:completion)?(?:status|state|outcome|conclusion|result|verdict)"
_ERROR_KEY = f"{_SUBJECT}(?:errors?(?:message|msg|code|details?)?|exception|traceback|failed|errored)"
_REFUSED_STATUS = "[45][0-9][0-9]|unauthori[sz]ed|forbidden|denied|unavailable|overloaded|refused"
_STOP_REASON_KEY = "(?:finish|stop|done)reason"
_FILE_COUNT_KEY = (
    "(?:num|total)?(?:files(?:reviewed|analy[sz]ed|scanned|checked)|(?:reviewed|analy[sz]ed|scanned)files?)(?:count)?"
)
_CUT_SHORT_STATUS = f"{_REVIEW}?(?:{_CUT_SHORT})"
_RUNNING = ("pending", "queued", "running", "inprogress", "started")
_STOPPED_EARLY = ("length", "maxtokens", "maxoutputtokens", "contentfilter", "refusal", "safety")

# A bare "status" is the review's in objects such as these. In "cache" or "tests" it is something else's.
_ABOUT_THE_REVIEW = (
    f"{_REVIEW}?(?:{_REVIEW}|data|meta(?:data)?|summary|stat(?:s|istics|us|e)|results?|report|run|execution|info"
    "|details|output|response|diff|progress|completion)"
)
_GAVE_UP = (
    r"(?:could not|couldn['\u2019]t|cannot|can['\u2019]t|unable to|n(?:o|['\u2019])t able to|failed to|did not"
    r"|didn['\u2019]t) (?:"
    r"(?:complete|finish|perform) (?:the|this|my) (?:code )?review"
    r"|review (?:this|it)\b"
    r"|(?:review|read|access) (?:the|this|these) (?:diff|patch|changes?|pull request)\b"
    r"|(?:get|fetch|obtain|retrieve|load|open|find|see|run) (?:the |an?y? )?`?(?:git |pr )?diff\b"
    r"|(?:get|fetch|obtain|retrieve) the (?:patch|changes?|pull request)\b"
    r"|(?:load|use|invoke|activate) the (?:\S+ )?skill\b)"
    r"|\bno (?:diff|changes) to review|\bno diff (?:was |is )?(?:provided|given|found|available)|the diff is empty"
    r"|(?m:^unknown (?:slash )?(?:command|skill): \S{1,80})"
    r"|review (?:was |is )?(?:interrupted|incomplete|aborted|timed out|did not (?:finish|complete))"
    r"|too (?:large|big|long) (?:to|for(?: a)?) (?:review|analy[sz])"
    r"|(?m:^(?:api )?(?:error|fatal): \S[^\n]{0,80})"
)
_NO_REVIEW = (
    r"(?im): (?:command )?not found$|: (?:no such file or directory|permission denied)$|can't open file"
    r"|\A(?:I['\u2019]m sorry|I am sorry|Sorry|I apologi[sz]e)?[, ]*(?:but )?"
    r"I (?:can['\u2019]t|cannot|won['\u2019]t|am unable to) (?:help|assist|comply|do that)"
    # What an agent prints in place of asking its model
    r"|\A\W*(?:(?:unknown|unrecognized) (?:slash )?(?:command|skill|option)\W+(?:/|[\w:-]+\W*$)"
    r"|(?:not logged in|invalid api key|credit balance is too low|prompt is too long|execution error"
    r"|request timed out|no (?:messages|response)(?: returned| requested)?|\(?no content)\s*(?:[^\w\s]|$)"
    r"|you['\u2019]ve (?:hit|reached) your [\w -]*limit|[\w -]{0,20}(?:usage|hour|weekly|session) limit reached"
    r"|/[\w:-]+ (?:is not|isn['\u2019]t) available|I need (?:your )?(?:permission|approval) to)"
    r"|please run /login"
)
_LONGEST_REFUSAL = 400


def is_gate_failure(value: Any) -> bool:
    """Whether it is the error that miucr prints after a review whose findings fail its gate."""
    return "review.gate_failed" in (dig(value, "error", "code"), dig(value, "kind"))


def raise_if_failure(value: Any) -> None:
    """Raises ReviewerError for a JSON object that reports an error."""
    if not isinstance(value, dict):
        return
    raise_if_failure(value.get("data"))
    if (
        value.get("error")
        or "false" in (_status_word(value.get("ok")), _status_word(value.get("success")))
        or _status_word(value.get("is_error")) == "true"
        or _status_word(value.get("status")).startswith(("fail", "error"))
        or value.get("kind") == "error"
        or ("documentation_url" in value and "message" in value)  # GitHub's, which may follow pages that did arrive
    ):
        raise failure(first_of(value, "error", "message", "result") or dig(value, "errors", 0) or value.get("status"))


def check_finished(value: Any, reading: Reading, *, is_last: bool) -> None:
    """Raises ReviewerError if the JSON says that the review stopped early, and notes lesser errors.

    That is an error even with findings, because the worst defect may be among those that it missed.
    """
    if not isinstance(value, dict):
        return
    is_final = is_last or has_finding_list(value) or has_finding_list(value.get("data"))  # else it reports progress
    has_findings = any(dig(value, key) or dig(value, "data", key) for key in FINDING_LISTS)
    for key, field in _review_fields(value, is_about_the_review=True):
        name = normalize_key(key)
        is_running = _status_word(field) in _RUNNING and re.fullmatch(_STATUS_KEY, name)
        if is_final and (is_running or _says_unfinished(name, field)):
            raise unfinished(f"it says {_shown(key, field)}")
        if has_findings and _may_summarize_findings(field):
            continue
        if _says_unfinished(name, field) or _says_error(name, field):
            reading.note_error(_shown(key, field))


def check_prose(text: str, reading: Reading) -> None:
    """Notes an error if the text admits that the review was not done."""
    if admission := re.search(_GAVE_UP, text.lower()):
        reading.note_error(f'the words "{admission[0]}"')


def raise_if_no_review(prose: str) -> None:
    """Raises ReviewerError for a crash, a refusal or a notice. As prose, it would pass a "must not" check."""
    outside_fences = "\n".join(prose_and_code(prose)[::2])
    is_short = len(prose.strip()) < _LONGEST_REFUSAL
    if has_crash_report(outside_fences) or (is_short and re.search(_NO_REVIEW, prose.strip())):
        raise failure(clip(prose.strip().rpartition("\n")[2], 300))


def _review_fields(value: Any, *, is_about_the_review: bool) -> Iterator[tuple[str, Any]]:
    """Each key that speaks of the review as a whole, with its value."""
    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict):
                yield from _review_fields(item, is_about_the_review=False)
        return
    for key, field in value.items():
        if key in FINDING_LISTS:
            continue
        name = normalize_key(key)
        if is_about_the_review or re.search(_REVIEW, name):
            yield key, field
        if isinstance(field, dict | list):
            is_still_about_it = is_about_the_review and bool(re.fullmatch(_ABOUT_THE_REVIEW, name))
            yield from _review_fields(field, is_about_the_review=is_still_about_it)


def _says_unfinished(name: str, field: Any) -> bool:
    word = _status_word(field)
    if word in ("false", "no", "0"):
        return bool(re.fullmatch(_DONE_KEY, name))
    if word in ("true", "yes"):
        return bool(re.fullmatch(_CUT_SHORT_KEY, name))
    if word in _STOPPED_EARLY:
        return bool(re.fullmatch(_STOP_REASON_KEY, name))
    # A status may go on, as in "skipped: too large". A verdict of "partially correct" is about the code.
    matches = re.match if name.endswith(("status", "state")) else re.fullmatch
    return bool(matches(_CUT_SHORT_STATUS, word) and re.fullmatch(_STATUS_KEY, name))


def _says_error(name: str, field: Any) -> bool:
    word = _status_word(field)
    if re.fullmatch(_ERROR_KEY, name):
        return bool(field) and word not in ("false", "no", "none", "0")
    if name in ("status", "statuscode", "httpstatus") and re.fullmatch(_REFUSED_STATUS, word):
        return True
    if word == "false":
        return bool(re.fullmatch(_SUCCESS_KEY, name))
    if word == "0" or field == []:
        return bool(re.fullmatch(_FILE_COUNT_KEY, name))
    if re.fullmatch(_STATUS_KEY, name) and ("fail" in word or "error" in word) and not word.startswith("no"):
        return True
    return isinstance(field, str) and bool(re.search(_GAVE_UP, field.lower()))


def _may_summarize_findings(field: Any) -> bool:
    """As in "errors": 2, or "verdict": "fail", beside those findings."""
    return _status_word(field) == "fail" or (type(field) is int and field > 0)


def _status_word(field: Any) -> str:
    """A flag, a count or a short status in one spelling. Anything else is empty."""
    if isinstance(field, int) or (isinstance(field, str) and len(field) <= 40):
        return normalize_key(str(field).strip())
    return ""


def _shown(key: str, field: Any) -> str:
    return f'"{clip(key, 60)}": {clip(json.dumps(field, ensure_ascii=False), 1000)}'
