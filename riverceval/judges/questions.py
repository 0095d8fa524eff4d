"""What a model or a command is asked about a review, and how its answer is read."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from riverceval import limits
from riverceval.errors import ReviewerError
from riverceval.model.case import ReviewCase
from riverceval.model.record import Json, Record
from riverceval.model.reply import Reply
from riverceval.model.verdict import Ruling, Verdict
from riverceval.parsers.json_text import json_values, without_fences
from riverceval.parsers.reasoning import strip_reasoning
from riverceval.secrets import hide_in_log
from riverceval.text import clip, plural, strip_colour

JUDGE_FAILED = "judge-failed"


class Question(Record):
    content: Json
    """All that the judge sees. It names no reviewer."""
    defects: Sequence[int]
    """The case's position for each entry of `expected`, which holds only the defects with a summary."""

    @staticmethod
    def about(case: ReviewCase, review: Reply) -> "Question":
        defects = {index: each for index, each in enumerate(case.expected or ()) if each.summary}
        content = {
            "expected": [{"summary": d.summary, "file": d.file or None, "line": d.line} for d in defects.values()],
            "findings": [{"message": f.message, "file": f.file or None, "line": f.line} for f in review.findings or ()],
            "rubric": list(case.rubric),
            "reply": (review.answer or review.whole_text()) if case.rubric else "",
            "diff": case.diff.text if case.diff else "",
        }
        return Question(content, list(defects))

    @property
    def has_pairs(self) -> bool:
        return bool(self.defects and self.content["findings"])

    @property
    def is_open(self) -> bool:
        """Whether there is anything to decide."""
        return self.has_pairs or bool(self.content["rubric"])

    def verdict(self, reasons: Mapping[tuple[int, int], str], rubric: Sequence[Ruling] = ()) -> Verdict:
        """With these pairs fitting, and no others."""
        closeness = {defect: [0.0] * len(self.content["findings"]) for defect in self.defects}
        for defect, finding in reasons:
            closeness[defect][finding] = 1
        return Verdict(closeness, reasons, rubric)

    def read(self, text: str) -> Verdict:
        """Raises ReviewerError for anything but a whole and exact answer."""
        answer = _only_answer(text)
        reasons = {}
        for match in _objects(answer, "matches", required=self.has_pairs):
            defect = self.defects[_position(match, "expected", len(self.defects))]
            reasons[defect, _position(match, "finding", len(self.content["findings"]))] = _reason(match)
        asked = len(self.content["rubric"])
        rulings = _objects(answer, "rubric", required=True) if asked else []
        if len(rulings) != asked:
            raise _unreadable(f"it has {plural(len(rulings), 'ruling')} for a rubric of {asked}")
        if not all(isinstance(each.get("pass"), bool) for each in rulings):
            raise _unreadable('a ruling\'s "pass" is neither true nor false')
        return self.verdict(reasons, [Ruling(each["pass"], _reason(each)) for each in rulings])


def _only_answer(text: str) -> Json:
    try:
        values = json_values(without_fences(strip_reasoning(strip_colour(text))), lambda repair: None)
    except RecursionError:
        raise _unreadable(f"it is past the limit of {limits.NESTING} levels of nesting") from None
    except ReviewerError as error:
        raise _unreadable(str(error).removeprefix("the output cannot be read: ")) from None
    answers = [value for value in values if isinstance(value, dict) and value.keys() & {"matches", "rubric", "error"}]
    if not answers:
        raise _unreadable(
            f'it has no "matches" or "rubric", and starts "{clip(hide_in_log(text.strip()[:2000]), 160)}"'
        )
    if any(answer != answers[0] for answer in answers):
        raise _unreadable("it holds two verdicts that differ")
    if error_text := answers[0].get("error"):
        raise _unreadable(f"it reports an error: {clip(hide_in_log(str(error_text)), 300)}")
    return answers[0]


def _objects(answer: Json, key: str, *, required: bool) -> list[Json]:
    items = answer.get(key)
    if items is None and not required:
        return []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise _unreadable(f'"{key}" is not a list of objects')
    return items


def _position(match: Json, key: str, count: int) -> int:
    written: Any = match.get(key)
    if isinstance(written, str) and written.isascii() and written.isdigit() and len(written) < 10:
        written = int(written)
    if type(written) is not int or not 0 <= written < count:
        raise _unreadable(f'"{key}": {clip(json.dumps(written), 40)} is no position in a list of {count}')
    return written


def _reason(item: Json) -> str:
    return clip(str(item.get("reason") or "").strip(), 2000)


def _unreadable(why: str) -> ReviewerError:
    return ReviewerError(f"its verdict cannot be read: {why}", JUDGE_FAILED)
