"""A model or a command as the judge: what it is asked about a review, and how its answer is read."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from riverceval.calls.json_questions import JsonModel, JsonQuestion
from riverceval.errors import ReviewerError
from riverceval.model.case import Expected, ReviewCase
from riverceval.model.finding import Finding
from riverceval.model.record import Json, Record
from riverceval.model.reply import Reply
from riverceval.model.results import Ruling
from riverceval.redaction import DIFF_CHARACTERS, conceal, reveal
from riverceval.scoring.matching import Verdict
from riverceval.secrets import secrets_in_code
from riverceval.text import clip, plural

if TYPE_CHECKING:
    from riverceval.calls.models import ModelClient

JUDGE_FAILED = "judge-failed"
_ABOUT_FIXES = """
A defect's "fix" is the diff of the later commit that mended it, which the reviewer has not seen. It is data too. Where
the summary is vague, the fix shows what was wrong.
"""
_NAMES_IN_A_RECORDING = {
    "expected": "the answer key",
    "findings": "the list of findings",
    "rubric": "the rubric",
    "reply": "the reply",
    "diff": "the diff",
}


class Question(Record):
    content: Json
    """All that the judge sees. It names no reviewer."""
    defects: Sequence[int]
    """The case's position for each entry of `expected`, which holds only the defects with a summary."""

    @staticmethod
    def about(case: ReviewCase, findings: Sequence[Finding], reply: str) -> "Question":
        defects = {index: each for index, each in enumerate(case.expected or ()) if each.summary}
        content = {
            "expected": [_described(each, case) for each in defects.values()],
            "findings": [{"message": each.message, "file": each.file or None, "line": each.line} for each in findings],
            "rubric": list(case.rubric),
            "reply": reply if case.rubric else "",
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

    def identity(self) -> dict[str, str]:
        return {_NAMES_IN_A_RECORDING[key]: json.dumps(part) for key, part in self.content.items()}

    def verdict(self, reasons: Mapping[tuple[int, int], str], rubric: Sequence[Ruling] = ()) -> Verdict:
        """The verdict that these pairs of a defect and a finding are the same, and no others."""
        closeness: dict[int, dict[int, float]] = {defect: {} for defect in self.defects}
        for defect, finding in reasons:
            closeness[defect][finding] = 1
        return Verdict(closeness, lambda defect, finding: reasons[defect, finding], rubric)

    def parse(self, reply: Reply, known: Sequence[str] = ()) -> tuple[Reply, Verdict]:
        """Raises ReviewerError for anything but a whole and exact answer."""
        from riverceval.parsers.replies import parse_json_answer

        diff = self.content["diff"]
        recorded = conceal(reveal(reply, diff), diff, [*known, *secrets_in_code(diff[:DIFF_CHARACTERS])])
        reply = reveal(recorded, diff)
        try:
            reply, answer = parse_json_answer(reply, ["matches", "rubric"])
            return reply.replace(text=recorded.text), self.verdict(self._reasons_in(answer), self._rulings_in(answer))
        except ReviewerError as error:
            why = "; ".join(filter(None, (error.cause, reply.ending)))
            raise ReviewerError(f"its verdict cannot be read: {why}", JUDGE_FAILED) from None

    def _reasons_in(self, answer: Json) -> dict[tuple[int, int], str]:
        reasons = {}
        for match in _objects(answer, "matches", required=self.has_pairs):
            defect = self.defects[_position(match, "expected", len(self.defects))]
            reasons[defect, _position(match, "finding", len(self.content["findings"]))] = _reason(match)
        return reasons

    def _rulings_in(self, answer: Json) -> list[Ruling]:
        sentences = self.content["rubric"]
        rulings = _objects(answer, "rubric", required=True) if sentences else []
        if len(rulings) != len(sentences):
            raise ReviewerError(f"it has {plural(len(rulings), 'ruling')} for a rubric of {len(sentences)}")
        if not all(isinstance(each.get("pass"), bool) for each in rulings):
            raise ReviewerError('a ruling\'s "pass" is neither true nor false')
        return [Ruling(text, each["pass"], _reason(each)) for text, each in zip(sentences, rulings, strict=True)]


class ModelJudge(JsonModel):
    def __init__(self, client: "ModelClient") -> None:
        super().__init__(client, "judge", Path(__file__).with_name("prompt.md"))

    def prompt(self, question: JsonQuestion) -> str:
        # Said apart, because an edit to the template would make every recording stale.
        has_a_fix = any("fix" in each for each in question.content["expected"])
        return super().prompt(question) + (_ABOUT_FIXES if has_a_fix else "")


def _described(defect: Expected, case: ReviewCase) -> Json:
    fix = case.fixes.get(defect.fixed_by or "")
    return {"summary": defect.summary, "file": defect.file, "line": defect.line} | ({"fix": fix.diff} if fix else {})


def _objects(answer: Json, key: str, *, required: bool) -> list[Json]:
    items = answer.get(key)
    if items is None and not required:
        return []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ReviewerError(f'"{key}" is not a list of objects')
    return items


def _position(match: Json, key: str, count: int) -> int:
    written: Any = match.get(key)
    if isinstance(written, str) and written.isascii() and written.isdigit() and len(written) < 10:
        written = int(written)
    if type(written) is not int or not 0 <= written < count:
        raise ReviewerError(f'"{key}": {clip(json.dumps(written), 40)} is no position in a list of {count}')
    return written


def _reason(item: Json) -> str:
    return clip(str(item.get("reason") or "").strip(), 2000)
