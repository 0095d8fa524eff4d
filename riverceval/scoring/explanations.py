"""Says why each expected finding was missed, and what is wrong with each finding left over."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from riverceval.core.case import Expected, ReviewCase
from riverceval.core.finding import Finding
from riverceval.core.run import Problem
from riverceval.core.text import clip, plural
from riverceval.scoring.matching import FindingSets, Matching, bits


def misses(case: ReviewCase, matching: Matching, unselected: Mapping[str, str]) -> Iterator[Problem]:
    for index, expected in enumerate(case.expected or ()):
        if index in matching.pairs:
            continue
        if expected.skill in unselected:
            code, why = "skill-not-selected", f'"{expected.skill}" was not selected: {unselected[expected.skill]}'
        elif index in matching.by_meaning:
            code, why = _nearest_in_meaning(expected, matching.sets, matching.by_meaning[index], matching.unpaired)
        else:
            code, why = _nearest_in_place(
                expected, matching.sets, matching.unpaired & matching.sets.in_file(expected.file)
            )
        about = clip(expected.summary.partition("\n\n")[0] or expected.id or expected.category, 160)
        what = f'"{about}"' if not expected.file else f"{expected.place} ({about})" if about else expected.place
        yield Problem(code, f"missed {what}: {why}")


def false_positives(
    case: ReviewCase, findings: Sequence[Finding], matching: Matching, unlabelled: Collection[int]
) -> Iterator[Problem]:
    paired = {*matching.pairs.values(), *unlabelled}
    shown = case.diff.shown_lines() if case.diff else None
    for index, finding in enumerate(findings):
        if index in paired:
            continue
        if index in matching.duplicates:
            yield Problem("duplicate", f"{finding.title} repeats a defect that another finding has matched")
        elif case.partial and case.decided:
            yield Problem("rejected", f"{finding.title} is like a finding that triage has ruled on")
        elif shown is not None and finding.file and not _is_shown(finding, shown):
            yield Problem("off-diff", f"{finding.title} is flagged, and is not in the diff")
        else:
            yield Problem("unexpected", f"{finding.title} is flagged, and matches nothing in the answer key")


def _nearest_in_meaning(expected: Expected, sets: FindingSets, same: int, unpaired: int) -> tuple[str, str]:
    if close := same & unpaired & sets.in_no_other_file(expected):
        return _shortcoming(expected, sets, close)
    if elsewhere := same & unpaired:
        return "wrong-file", f"the finding at {sets.findings[next(bits(elsewhere))].place} says it of another file"
    if expected.line and (there := unpaired & sets.on_its_lines(expected)):
        return "wrong-meaning", f"the judge finds that {sets.findings[next(bits(there))].place} says something else"
    return "not-found", "each finding that says it has matched another defect" if same else "no finding says it"


def _nearest_in_place(expected: Expected, sets: FindingSets, unpaired: int) -> tuple[str, str]:
    if close := unpaired & sets.on_its_lines(expected):
        return _shortcoming(expected, sets, close)
    if unpaired and expected.line:
        low, high = expected.line, expected.end_line or expected.line
        lined = ((bit, *sets.ranges[bit]) for bit in bits(unpaired))
        gaps = [(first - high if first > high else low - last, bit) for bit, first, last in lined if first]
        if not gaps:
            return "wrong-line", "a finding in that file has no line"
        gap, bit = min(gaps)
        return "wrong-line", f"the finding at {sets.findings[bit].place} is {plural(gap, 'line')} off"
    is_flagged = sets.in_file(expected.file)
    return "not-found", "no finding is left to match it" if is_flagged else "nothing was flagged in that file"


def _shortcoming(expected: Expected, sets: FindingSets, close: int) -> tuple[str, str]:
    """Why none of the findings that are about the defect will do."""
    if severe := close & sets.narrow & sets.severe_enough(expected):
        bit = next(bits(severe))
        lacking = ", ".join(f'"{phrase}"' for phrase in expected.must_include if not sets.saying(phrase) >> bit & 1)
        return "missing-phrase", f"the finding at {sets.findings[bit].title} does not say {lacking}"
    if weak := close & sets.narrow:
        finding = sets.findings[next(bits(weak))]
        return "low-severity", f"the finding there is {finding.severity or 'unrated'}, below {expected.min_severity}"
    return "wrong-line", f"the finding at {sets.findings[next(bits(close))].place} is wider than --max-span"


def _is_shown(finding: Finding, shown: Mapping[str, list[tuple[int, int]]]) -> bool:
    if finding.file not in shown or finding.line is None:
        return finding.file in shown
    return any(
        finding.line <= last and (finding.end_line or finding.line) >= first for first, last in shown[finding.file]
    )
