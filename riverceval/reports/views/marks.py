"""Says what became of each defect and each finding of one review."""

from collections.abc import Iterator, Mapping, Sequence

from riverceval.model.case import Expected
from riverceval.model.case_result import CaseResult
from riverceval.model.finding import Finding
from riverceval.model.labels import id_of
from riverceval.model.record import Json
from riverceval.model.run import Problem
from riverceval.reports.marks import Defect, Marks, Remark, RemarkKind

_SURELY_THE_DEFECT = ("low-severity", "missing-phrase")
"""Accepting such a near miss would put its defect into the answer key twice."""


def marks_of(result: CaseResult) -> Marks:
    case = result.case
    was_judged = bool(result.counts.expected or result.counts.false_positives or result.unlabelled)
    matches = {finding: (defect, result.reasons.get(defect, "")) for defect, finding in result.pairs.items()}
    remarks = list(_remarks(result.findings, matches, result.problems, "wrong" if was_judged else "unjudged"))
    codes = {problem.finding: problem.code for problem in result.problems}
    for index, remark in enumerate(remarks):
        if remark.kind == "near" and case.expected and remark.defect is not None:
            remark = remark.replace(why=_why(remark.why, case.expected[remark.defect]))
        elif index in result.unlabelled:
            remark = remark.replace(kind="unlabelled")
        is_open = index in result.unlabelled or codes.get(index) in ("unexpected", "off-diff")
        if is_open and codes.get(index) not in _SURELY_THE_DEFECT:
            remark = remark.replace(triage_id=id_of(case.name, remark.finding))
        remarks[index] = remark
    return Marks(list(_defects(result)), remarks, case.silent_on)


def saved_remarks(case: Json) -> list[Remark]:
    """From a saved run, which may be too old to say which findings matched."""
    findings = [
        Finding(
            file=each.get("file") or "",
            line=int(each.get("line") or 0) or None,
            end_line=int(each.get("endLine") or 0) or None,
            severity=each.get("severity"),
            message=each.get("message") or "",
            skill=each.get("skill"),
            rule=each.get("rule"),
        )
        for each in case.get("findings", ())
    ]
    matches = {each.get("finding"): (each["expected"], each.get("reason", "")) for each in case.get("matches", ())}
    counts = case.get("counts", {})
    otherwise: RemarkKind = "unjudged"
    if "matches" in case and (counts.get("unlabelled") or counts.get("falsePositives")):
        otherwise = "unlabelled" if counts.get("unlabelled") else "wrong"
    remarks = _remarks(findings, matches, list(map(Problem.from_json, case.get("problems", ()))), otherwise)
    return [each.replace(why="", advice="") if each.kind == "near" else each for each in remarks]


def _remarks(
    findings: Sequence[Finding],
    matches: Mapping[int, tuple[int, str]],
    problems: Sequence[Problem],
    otherwise: RemarkKind,
) -> Iterator[Remark]:
    problem_with = {problem.finding: problem for problem in problems}
    for index, finding in enumerate(findings):
        problem = problem_with.get(index)
        if index in matches:
            defect, reason = matches[index]
            yield Remark(finding, "matched", defect, reason)
        elif problem is None:
            yield Remark(finding, otherwise)
        elif problem.expected is not None:
            yield Remark(finding, "near", problem.expected, problem.message, problem.hint)
        else:
            why = "" if problem.code == "unexpected" else problem.message.replace(finding.title, "it", 1)
            yield Remark(finding, "duplicate" if problem.code == "duplicate" else "wrong", why=why)


def _defects(result: CaseResult) -> Iterator[Defect]:
    problem_with = {problem.expected: problem for problem in result.problems}
    for index, expected in enumerate(result.case.expected or ()):
        problem = problem_with.get(index)
        if index in result.pairs:
            yield Defect(expected, "found")
        elif problem and problem.finding is not None:
            yield Defect(expected, "near")
        elif result.counts.missed:
            yield Defect(expected, "missed", _why(problem.message, expected) if problem else "the reviewer failed")
        else:
            yield Defect(expected, "unjudged")


def _why(message: str, expected: Expected) -> str:
    return message.removeprefix(f"missed {expected.title}: ")
