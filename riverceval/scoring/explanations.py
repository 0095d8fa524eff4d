"""Says why each known defect was missed, and what is wrong with each finding that is left over."""

from collections.abc import Collection, Iterator, Mapping

from riverceval.model.case import Expected, ReviewCase
from riverceval.model.finding import Finding
from riverceval.model.record import Record
from riverceval.model.results import Problem
from riverceval.scoring.matching import Matching, lines_between
from riverceval.text import plural

NEAR_LINES = 5
"""Further than this past the tolerance, only its phrases tie a finding to a defect."""

ShownLines = Mapping[str, list[tuple[int, int]]]


class _Miss(Record):
    """Why a defect was missed. In a near miss, one finding almost matched it."""

    code: str
    reason: str
    hint: str = ""
    finding: int | None = None


def explain(
    case: ReviewCase, matching: Matching, unselected: Mapping[str, str], unlabelled: Collection[int]
) -> Iterator[Problem]:
    """A near miss is one problem, though it counts as a miss and as a false positive."""
    missed = {index: each for index, each in enumerate(matching.defects) if index not in matching.pairs}
    near = _near_misses([index for index, each in missed.items() if each.skill not in unselected], matching)
    for index, defect in missed.items():
        if defect.skill and defect.skill in unselected:
            miss = _Miss("skill-not-selected", f'"{defect.skill}" was not selected: {unselected[defect.skill]}')
        else:
            miss = near.get(index) or _Miss("not-found", _why_not_found(index, matching))
        message = f"missed {defect.title}: {miss.reason}"
        yield Problem(miss.code, message, miss.hint, index, miss.finding, reason=miss.reason)
    if left_over := sorted(matching.unpaired.difference(unlabelled, (miss.finding for miss in near.values()))):
        shown = case.diff.shown_lines() if case.diff else None
        for index in left_over:
            finding = matching.findings[index]
            code, reason = _why_wrong(case, index, matching, shown)
            repeated = matching.duplicates.get(index)
            yield Problem(code, f"{finding.title} {reason}", finding=index, reason=reason, duplicate_of=repeated)


def _near_misses(missed: Collection[int], matching: Matching) -> dict[int, _Miss]:
    """No finding serves two defects, and the findings that are surely about a defect are given out first."""
    free = matching.unpaired - matching.duplicates.keys() - matching.barred
    misses: dict[int, _Miss] = {}
    for look_for in (_finding_that_falls_short, _finding_nearby):
        for index in missed:
            if free and index not in misses and (miss := look_for(index, matching, free)):
                misses[index] = miss
                free.difference_update([miss.finding])
    return misses


def _finding_that_falls_short(index: int, matching: Matching, free: set[int]) -> _Miss | None:
    """One that is about the defect, and lacks a phrase, is rated too low or is too wide."""
    defect, findings = matching.defects[index], matching.findings
    about = free & matching.about[index]
    narrow = matching.narrow_enough(defect, about)
    if severe := narrow & findings.severe_enough(defect):
        near = findings.first(severe)
        lacking = ", ".join(f'"{phrase}"' for phrase in defect.must_include if near not in findings.saying(phrase))
        reason = f"the finding at {findings[near].title} does not say {lacking}"
        return _Miss("missing-phrase", reason, 'have the reviewer say it, or take it out of "mustInclude"', near)
    if narrow:
        near = findings.first(narrow)
        rated = f"is rated {findings[near].severity}" if findings[near].severity else "has no severity"
        reason = f"the finding there {rated}, and must be at least {defect.min_severity}"
        hint = f'have the reviewer rate it {defect.min_severity} or above, or lower "minSeverity"'
        return _Miss("low-severity", reason, hint, near)
    if about:
        near = findings.first(about)
        reason = f"the finding at {findings[near].place} is wider than --max-span, which is {matching.max_span(defect)}"
        return _Miss("wrong-line", reason, "have the reviewer name fewer lines, or raise --max-span", near)
    return None


def _finding_nearby(index: int, matching: Matching, free: set[int]) -> _Miss | None:
    """One that has the right meaning in the wrong place, or the reverse."""
    defect, findings = matching.defects[index], matching.findings
    verdict = matching.verdict
    if index not in verdict.closeness:
        return _finding_on_another_line(defect, matching, free)
    if verdict.needs_place:
        if not (there := free & findings.on_lines_of(defect)):
            return _finding_on_another_line(defect, matching, free)
        near = findings.first(there)
        reason = f"the finding at {findings[near].title} {verdict.reason(index, near)}"
        hint = 'if it means the same, add its words for the fault to the "summary", or use --judge place or a model'
        return _Miss("wrong-meaning", reason, hint, near)
    if elsewhere := verdict.closeness[index].keys() & free:
        near = findings.first(elsewhere)
        reason = f"the finding at {findings[near].place} says it of another file"
        return _Miss("wrong-file", reason, 'if the defect lies there, correct its "file"', near)
    if defect.line and (there := free & findings.on_lines_of(defect)):
        near = findings.first(there)
        reason = f"the judge finds that {findings[near].place} says something else"
        return _Miss("wrong-meaning", reason, 'if it means the same, reword the "summary" or try another --judge', near)
    return None


def _finding_on_another_line(defect: Expected, matching: Matching, free: set[int]) -> _Miss | None:
    if not defect.line:
        return None
    findings = matching.findings
    if defect.must_include:
        candidates = free.intersection(*map(findings.saying, defect.must_include), findings.in_file(defect.file))
    else:
        candidates = free & (findings.on_lines_of(defect, NEAR_LINES) | findings.touching(defect.file, 0, 0))
    gaps = {index: gap for index in candidates if (gap := lines_between(defect, findings[index])) is not None}
    if gaps:
        least = min(gaps.values())
        near = findings.first({index for index, gap in gaps.items() if gap == least})
        reason = f"the finding at {findings[near].place} is {plural(least, 'line')} off"
        return _Miss("wrong-line", reason, 'if it is the same defect, widen its lines or its "tolerance"', near)
    if without_a_line := candidates - gaps.keys():
        reason = "a finding in that file has no line"
        return _Miss("wrong-line", reason, "have the reviewer name the line", findings.first(without_a_line))
    return None


def _why_not_found(index: int, matching: Matching) -> str:
    defect, findings, closeness = matching.defects[index], matching.findings, matching.verdict.closeness
    if not matching.about[index] and matching.barred & set(closeness.get(index, findings.on_lines_of(defect))):
        return "triage has rejected the finding there"
    if index in closeness and not matching.verdict.needs_place:
        return "each finding that says it fits another defect" if closeness[index] else "no finding says it"
    if findings.on_lines_of(defect):
        return "each finding there fits another defect"
    return "nothing was flagged there" if findings.in_file(defect.file) else "nothing was flagged in that file"


def _why_wrong(case: ReviewCase, index: int, matching: Matching, shown: ShownLines | None) -> tuple[str, str]:
    """The code and the reason for a finding that matched nothing."""
    finding = matching.findings[index]
    if index in matching.duplicates:
        return "duplicate", "repeats a defect that another finding has matched"
    if index in matching.barred or (case.partial and case.decided):
        return "rejected", "is like a finding that triage has ruled on"
    if shown is not None and finding.file and not _is_in_the_diff(finding, shown):
        return "off-diff", "is flagged, and is not in the diff"
    return "unexpected", "is flagged, and matches nothing in the answer key"


def _is_in_the_diff(finding: Finding, shown: ShownLines) -> bool:
    if finding.file not in shown or finding.line is None:
        return finding.file in shown
    end_line = finding.end_line or finding.line
    return any(finding.line <= last and end_line >= first for first, last in shown[finding.file])
