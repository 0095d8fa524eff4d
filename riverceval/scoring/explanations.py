"""Says why each expected finding was missed, and what is wrong with each finding left over."""

from collections.abc import Iterator, Mapping, Sequence

from riverceval.core.case import Expected, ReviewCase
from riverceval.core.finding import Finding
from riverceval.core.run import Problem
from riverceval.core.text import clean_path, clip, plural
from riverceval.scoring.matching import FileFindings, Matching, bits


def misses(case: ReviewCase, matching: Matching, unselected: Mapping[str, str]) -> Iterator[Problem]:
    for index, expected in enumerate(case.expected or ()):
        if index not in matching.pairs:
            file = clean_path(expected.file)
            if expected.skill in unselected:
                code, why = "skill-not-selected", f'"{expected.skill}" was not selected: {unselected[expected.skill]}'
            else:
                code, why = _nearest_attempt(expected, matching.files[file], matching.unpaired[file])
            about = expected.summary or expected.id or expected.category
            yield Problem(code, f"missed {expected.place}{about and f' ({clip(about, 160)})'}: {why}")


def false_positives(case: ReviewCase, findings: Sequence[Finding], matching: Matching) -> Iterator[Problem]:
    paired = set(matching.pairs.values())
    shown = case.diff.shown_lines() if case.diff else None
    for index, finding in enumerate(findings):
        if index in paired:
            continue
        if index in matching.duplicates:
            yield Problem("duplicate", f"{finding.place} repeats a defect that another finding has matched")
        elif shown is not None and not _is_shown(finding, shown):
            yield Problem("off-diff", f"{finding.place} is flagged, and is not in the diff")
        else:
            yield Problem("unexpected", f"{finding.place} is flagged, and matches nothing in the answer key")


def _nearest_attempt(expected: Expected, here: FileFindings, unpaired: int) -> tuple[str, str]:
    close = unpaired & here.on_its_lines(expected)
    if severe := close & here.narrow & here.severe_enough(expected):
        bit = next(bits(severe))
        lacking = ", ".join(f'"{phrase}"' for phrase in expected.must_include if not here.saying(phrase) >> bit & 1)
        return "missing-phrase", f"the finding at {here.findings[bit].place} does not say {lacking}"
    if weak := close & here.narrow:
        finding = here.findings[next(bits(weak))]
        return "low-severity", f"the finding there is {finding.severity or 'unrated'}, below {expected.min_severity}"
    if close:
        return "wrong-line", f"the finding at {here.findings[next(bits(close))].place} is wider than --max-span"
    if unpaired and expected.line:
        low, high = expected.line, expected.end_line or expected.line
        free = f"{unpaired:b}"[::-1]
        gaps = [
            (first - high if first > high else low - last, bit)
            for bit, ((first, last), digit) in enumerate(zip(here.ranges, free, strict=False))
            if digit == "1" and first
        ]
        if not gaps:
            return "wrong-line", "a finding in that file has no line"
        gap, bit = min(gaps)
        return "wrong-line", f"the finding at {here.findings[bit].place} is {plural(gap, 'line')} off"
    return (
        "not-found",
        "no finding is left to match it" if here.findings else "nothing was flagged in that file",
    )


def _is_shown(finding: Finding, shown: Mapping[str, list[tuple[int, int]]]) -> bool:
    if finding.file not in shown or finding.line is None:
        return finding.file in shown
    return any(
        finding.line <= last and (finding.end_line or finding.line) >= first for first, last in shown[finding.file]
    )
