"""Pairs a missed defect with the finding that almost matched it, and says what fell short."""

from collections.abc import Mapping

from riverceval.model.case import Expected
from riverceval.model.run import Problem
from riverceval.scoring.matching import FindingSets, Matching, bits
from riverceval.text import plural

NEAR_LINES = 5
"""Further than this past the tolerance, only its phrases tie a finding to a defect."""

_Near = tuple[int, Problem]
"""A finding's bit, and what is wrong with it."""


def near_misses(missed: Mapping[int, Expected], matching: Matching) -> dict[int, Problem]:
    """No finding serves two defects, and the findings that are surely about a defect are given out first."""
    sets, free = matching.sets, matching.unpaired
    if not (missed and free):
        return {}
    free &= ~sum(1 << bit for bit in bits(free) if sets.indexes[bit] in matching.duplicates)
    problems: dict[int, Problem] = {}
    for look_for in (_about_it, _beside_it):
        for index, expected in missed.items():
            if index not in problems and (near := look_for(expected, sets, matching.by_meaning.get(index), free)):
                bit, problem = near
                problems[index] = problem.replace(finding=sets.indexes[bit])
                free &= ~(1 << bit)
    return problems


def _about_it(expected: Expected, sets: FindingSets, same: int | None, free: int) -> _Near | None:
    """`same` has the findings that a judge of meaning took for this defect, and is None under `place`."""
    close = free & (sets.on_its_lines(expected) if same is None else same & sets.in_no_other_file(expected))
    if severe := close & sets.narrow & sets.severe_enough(expected):
        bit = next(bits(severe))
        lacking = ", ".join(f'"{phrase}"' for phrase in expected.must_include if not sets.saying(phrase) >> bit & 1)
        why = f"the finding at {sets.findings[bit].title} does not say {lacking}"
        return bit, Problem("missing-phrase", why, 'have the reviewer say it, or take it out of "mustInclude"')
    if weak := close & sets.narrow:
        bit = next(bits(weak))
        rating = sets.findings[bit].severity
        rated = f"is rated {rating}" if rating else "has no severity"
        why = f"the finding there {rated}, and must be at least {expected.min_severity}"
        hint = f'have the reviewer rate it {expected.min_severity} or above, or lower "minSeverity"'
        return bit, Problem("low-severity", why, hint)
    if close:
        bit = next(bits(close))
        why = f"the finding at {sets.findings[bit].place} is wider than --max-span"
        return bit, Problem("wrong-line", why, "have the reviewer name fewer lines, or raise --max-span")
    return None


def _beside_it(expected: Expected, sets: FindingSets, same: int | None, free: int) -> _Near | None:
    if same is None:
        return _on_another_line(expected, sets, free)
    if elsewhere := same & free:
        bit = next(bits(elsewhere))
        why = f"the finding at {sets.findings[bit].place} says it of another file"
        return bit, Problem("wrong-file", why, 'if the defect lies there, correct its "file"')
    if expected.line and (there := free & sets.on_its_lines(expected)):
        bit = next(bits(there))
        why = f"the judge finds that {sets.findings[bit].place} says something else"
        return bit, Problem("wrong-meaning", why, 'if it means the same, reword the "summary" or try another --judge')
    return None


def _on_another_line(expected: Expected, sets: FindingSets, free: int) -> _Near | None:
    candidates = free & sets.in_file(expected.file)
    for phrase in expected.must_include:
        candidates &= sets.saying(phrase)
    if not (candidates and expected.line):
        return None
    low, high = expected.line, expected.end_line or expected.line
    ranges = ((bit, *sets.ranges[bit]) for bit in bits(candidates))
    gaps = [(first - high if first > high else low - last, bit) for bit, first, last in ranges if first]
    if gaps and (expected.must_include or min(gaps)[0] <= expected.tolerance + NEAR_LINES):
        gap, bit = min(gaps)
        why = f"the finding at {sets.findings[bit].place} is {plural(gap, 'line')} off"
        return bit, Problem("wrong-line", why, 'if it is the same defect, widen its lines or its "tolerance"')
    for bit in bits(candidates):
        if not sets.ranges[bit][0]:
            return bit, Problem("wrong-line", "a finding in that file has no line", "have the reviewer name the line")
    return None
