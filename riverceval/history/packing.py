"""A run as the store keeps it: without credentials, within a size, and with each case, diff and skill only once."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

from riverceval import limits
from riverceval.digests import digest
from riverceval.history.credentials import Credentials, without
from riverceval.history.documents import deflated
from riverceval.history.objects import Writer, dumps
from riverceval.history.results import beyond_the_json
from riverceval.history.store import Contents
from riverceval.model.case import PlannerCase, ReviewCase
from riverceval.model.case_result import CaseResult
from riverceval.model.diff import Diff
from riverceval.model.planner_run import PlannerRun, PlanResult
from riverceval.model.record import Json
from riverceval.model.review_run import ReviewRun
from riverceval.model.saved_run import CaseScore
from riverceval.model.skill import Skill

DIFF_CHARACTERS = limits.MIB // 2
RUN_DIFF_CHARACTERS = 32 * limits.MIB
REASONS_FOR_LEAVING_OUT = 20_000


def pack(run: ReviewRun | PlannerRun, outline: Json, findings_folder: str = "") -> Contents:
    packer = _Packer(run)
    written = dumps(packer.writer.write(_with_fewer_reasons(run) if isinstance(run, PlannerRun) else run))
    head = {"shapes": packer.writer.shapes, "findingsFolder": findings_folder, "diffsCut": len(packer.cut)}
    return Contents(deflated(outline, packer.credentials.of_case), f"{dumps(head)}\n{written}", packer.parts)


class _Packer:
    def __init__(self, run: ReviewRun | PlannerRun) -> None:
        self._run = run
        self.parts: dict[str, str] = {}
        self._references: dict[object, Json] = {}
        own = run.reviewers if isinstance(run, ReviewRun) else ()
        self._in_the_document = {id(reviewer.results): number for number, reviewer in enumerate(own)}
        reviews = [each for reviewer in run.everyone for each in reviewer.results] if isinstance(run, ReviewRun) else []
        plans = (*run.results, *run.side) if isinstance(run, PlannerRun) else ()
        cases: dict[str, ReviewCase | PlannerCase] = {each.case.name: each.case for each in reviews}
        cases |= {each.case.name: each.case for each in plans}
        self._diffs, self.cut = _kept_diffs(cases.values(), reviews)
        self.credentials = Credentials([(case, self._diffs.get(name)) for name, case in cases.items()])
        for each in reviews:
            self.credentials.learn_from_rules(each.case, each.findings)
            if each.case.name in self.cut:
                self.credentials.learn_from_words(each.case, each.findings)
        self.writer = Writer(
            {
                CaseResult: self._result,
                PlanResult: self._result,
                ReviewCase: self._case,
                PlannerCase: self._case,
                Diff: lambda diff: self._part(self.credentials.hide_in_diff(diff)),
                Skill: self._skill,
                tuple: self._tuple,
                dict: self._dict,
            }
        )

    def _result(self, result: CaseResult | PlanResult) -> object:
        if secrets := self.credentials.of_case.get(result.case.name):
            shared = {"case": result.case, **({"skills": result.skills} if isinstance(result, CaseResult) else {})}
            own: Any = result
            result = without(own.replace(**dict.fromkeys(shared)), secrets).replace(**shared)
        return self.writer.as_usual(result)

    def _case(self, case: Any) -> Json:
        if id(case) not in self._references:
            safe = without(case.replace(diff=None), self.credentials.of_case.get(case.name, ()))
            self._references[id(case)] = self._part(safe.replace(diff=self._diffs.get(case.name)))
        return self._references[id(case)]

    def _skill(self, skill: Skill) -> Json:
        """No report shows its text."""
        if id(skill) not in self._references:
            self._references[id(skill)] = self._part(skill.replace(text="", prompt="", rules_text="", references=()))
        return self._references[id(skill)]

    def _tuple(self, values: tuple[Any, ...]) -> object:
        if not values:
            return []
        if id(values) in self._in_the_document:
            return {"results": [self._in_the_document[id(values)], self.writer.write(beyond_the_json(values))]}
        if type(values[0]) not in (Skill, ReviewCase):
            return self.writer.as_usual(values)
        key = tuple(map(id, values))  # thousands of results have the same few skills, and reviewers the same cases
        if key not in self._references:
            self._references[key] = self._part(values)
        return self._references[key]

    def _dict(self, values: dict[Any, Any]) -> object:
        """A comparison holds the run's own records, which its document gives again."""
        if type(next(iter(values.values()), None)) is not CaseScore:
            return self.writer.as_usual(values)
        cases = [case for record in values.values() for case in record.repeats]
        if owner := next((name for name, own in self._cases_of.items() if own == cases), None):
            return {"records": [owner]}
        secrets = self.credentials.of_case
        return self.writer.as_usual({name: without(each, secrets.get(name, ())) for name, each in values.items()})

    @cached_property
    def _cases_of(self) -> dict[str, list[Json]]:
        document = self._run.to_json()
        owners = document.get("reviewers") or [{"name": "planner", "cases": document["cases"]}]
        return {each["name"]: each["cases"] for each in owners}

    def _part(self, value: object) -> Json:
        text = dumps(self.writer.as_usual(value))
        self.parts[name := digest(text)] = text
        return {"part": [name]}


def _with_fewer_reasons(run: PlannerRun) -> PlannerRun:
    """Why each skill was left out of each case takes long to work out. Failed cases are the first to keep it."""
    failed_first = sorted((*run.results, *run.side), key=lambda result: result.status == "pass")
    kept = set(map(id, failed_first[: REASONS_FOR_LEAVING_OUT // max(len(run.origin.skills), 1)]))

    def cut(results: Iterable[PlanResult]) -> tuple[PlanResult, ...]:
        return tuple(each if id(each) in kept else each.replace(left_out=tuple) for each in results)

    return run.replace(results=cut(run.results), side=cut(run.side))


def _kept_diffs(
    cases: Collection[ReviewCase | PlannerCase], reviews: Iterable[CaseResult]
) -> tuple[dict[str, Diff], set[str]]:
    """Each case's diff, and the cases whose diff is cut."""
    diffs = {case.name: case.diff for case in cases if case.diff}
    room = DIFF_CHARACTERS
    if sum(min(diff.size, room) for diff in diffs.values()) > RUN_DIFF_CHARACTERS:
        room = RUN_DIFF_CHARACTERS // len(diffs)
    marked: dict[str, set[str]] = {name: set() for name, diff in diffs.items() if diff.size > room}
    for review in reviews:
        if (name := review.case.name) in marked:
            marked[name].update(each.file for each in review.findings)
            marked[name].update(each.file for each in review.case.expected or ())
    diffs |= {name: _cut(diffs[name], files, room) for name, files in marked.items()}
    return {name: diff.replace(text="") for name, diff in diffs.items()}, set(marked)


def _cut(diff: Diff, marked: Collection[str], room: int) -> Diff:
    """Every file stays listed. Those with findings or known defects are the first to keep their lines."""
    hunks = defaultdict(list)
    for index, file in sorted(enumerate(diff.files), key=lambda item: item[1].path not in marked):
        for hunk in file.hunks:
            body = hunk.body if len(hunk.body) <= room else hunk.body[: max(room, 0)].rpartition("\n")[0]
            if body:
                hunks[index].append(hunk.replace(body=body))
                room -= len(body)
    return diff.replace(files=tuple(file.replace(hunks=tuple(hunks[at])) for at, file in enumerate(diff.files)))
