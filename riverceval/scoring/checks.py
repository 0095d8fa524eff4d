"""Checks one review against all that its case declares."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from msgspec.structs import astuple

from riverceval.model.case import Anchor, ReviewCase
from riverceval.model.finding import CONFIDENCES, Finding, first_word, labels_of, severity_of
from riverceval.model.metrics import Counts
from riverceval.model.record import Record
from riverceval.model.run import Problem
from riverceval.model.verdict import BY_PLACE, Verdict
from riverceval.scoring.explanations import explain
from riverceval.scoring.gates import severity_gate
from riverceval.scoring.matching import Matching
from riverceval.scoring.phrases import says
from riverceval.scoring.texts import text_problems
from riverceval.text import plural

SILENCE_LINES = 3
_NONE: frozenset[int] = frozenset()
_REQUIRED_LABELS = ("Finding", "Evidence", "Fix", "Severity", "Confidence")


class Strictness(Record):
    """How strictly a run checks, beyond what its cases declare."""

    format_check: bool = False
    max_span: int | None = None
    severity_gate: str | None = None


class Checked(Record):
    problems: tuple[Problem, ...]
    pairs: Mapping[int, int]
    counts: Counts
    unlabelled: frozenset[int] = _NONE


def check(
    case: ReviewCase,
    findings: Sequence[Finding],
    strictness: Strictness,
    unselected: Mapping[str, str],
    verdict: Verdict = BY_PLACE,
    answer: str = "",
) -> Checked:
    """`unselected` gives the planner's reason for each skill that an expected finding names and that did not run."""
    problems = list(_declared_problems(case, findings, answer))
    if strictness.format_check and case.format_check is not False:
        for finding in findings:
            problems += _format_problems(finding)
    if strictness.severity_gate and not (gate := severity_gate(findings, strictness.severity_gate)).passed:
        problems.append(Problem("gate", gate.message))
    matching, unlabelled = None, _NONE
    if case.expected is not None:
        matching = Matching(case.expected, findings, strictness.max_span, verdict)
        unlabelled = _unlabelled(case, findings, matching, verdict)
        if not len(matching.pairs) == len(findings) == len(case.expected):
            problems += explain(case, findings, matching, unselected, unlabelled)
    broken = broken_anchors(case, findings) if case.silent_on else []
    for file, line, reason in map(astuple, broken):
        message = f"a finding is within {SILENCE_LINES} lines of {file}:{line}, which is fine"
        problems.append(Problem("silence", f"{message}: {reason}" if reason else message))
    for sentence, (holds, why) in zip(case.rubric, map(astuple, verdict.rubric), strict=True) if case.rubric else ():
        if not holds:
            problems.append(Problem("rubric", f'expected "{sentence}" to be true, but the judge says: {why or "no"}'))
    counts = _counts(case, len(findings), matching, len(broken), len(unlabelled), passed=not problems)
    return Checked(tuple(problems), matching.pairs if matching else {}, counts, unlabelled)


def count_matches(
    case: ReviewCase, findings: Sequence[Finding], strictness: Strictness, verdict: Verdict = BY_PLACE
) -> Counts:
    """The counts alone, for a reviewer whose every line would otherwise be explained."""
    matching = Matching(case.expected or (), findings, strictness.max_span, verdict)
    broken = len(broken_anchors(case, findings))
    unlabelled = len(_unlabelled(case, findings, matching, verdict))
    is_exact = case.expected is None or len(matching.pairs) == len(findings) - unlabelled == len(case.expected)
    passed = is_exact and not broken and not any(_declared_problems(case, findings))
    return _counts(case, len(findings), matching, broken, unlabelled, passed=passed)


def check_failure(case: ReviewCase, problem: Problem) -> Checked:
    """A reviewer that failed has missed everything, and gets no credit for its silence."""
    expected = len(case.expected or ())
    counts = Counts(cases=1, errors=1, labelled=int(case.expected is not None), expected=expected, missed=expected)
    return Checked((problem,), {}, counts)


def check_unjudged(case: ReviewCase, findings: Sequence[Finding], problem: Problem) -> Checked:
    """A judge that failed says nothing about the reviewer, so its defects are neither found nor missed."""
    labelled = int(case.expected is not None)
    return Checked((problem,), {}, Counts(cases=1, errors=1, labelled=labelled, found=len(findings)))


def broken_anchors(case: ReviewCase, findings: Sequence[Finding]) -> list[Anchor]:
    return [
        anchor
        for anchor in case.silent_on
        if any(
            each.line - SILENCE_LINES <= anchor.line <= (each.end_line or each.line) + SILENCE_LINES
            for each in findings
            if each.line and each.file == anchor.file
        )
    ]


def _unlabelled(case: ReviewCase, findings: Sequence[Finding], matching: Matching, verdict: Verdict) -> frozenset[int]:
    if not case.partial or case.is_guard or case.expected is None:
        return _NONE
    return frozenset(range(len(findings))).difference(matching.pairs.values(), verdict.settled)


def _counts(
    case: ReviewCase, found: int, matching: Matching | None, broken: int, unlabelled: int, *, passed: bool
) -> Counts:
    expected = None if case.expected is None else len(case.expected)
    matched, pinpointed = (len(matching.pairs), matching.pinpointed) if matching else (0, 0)
    anchors = len(case.silent_on)
    return _counts_of(expected, case.is_guard, anchors, found, matched, pinpointed, broken, unlabelled, passed)


@lru_cache(maxsize=2**10)  # most cases come to the same few small numbers
def _counts_of(
    defects: int | None,
    guard: bool,
    anchors: int,
    found: int,
    matched: int,
    pinpointed: int,
    broken: int,
    unlabelled: int,
    passed: bool,
) -> Counts:
    labelled, expected = defects is not None, defects or 0
    return Counts(
        cases=1,
        passed=int(passed),
        failed=int(not passed),
        labelled=int(labelled),
        expected=expected,
        found=found,
        matched=matched,
        missed=expected - matched,
        false_positives=found - matched - unlabelled if labelled or guard else 0,
        unlabelled=unlabelled,
        silence_anchors=anchors,
        silence_violations=broken,
        guards=int(guard),
        guards_tripped=int(guard and found > 0),
        pinpointed=pinpointed,
    )


def _declared_problems(case: ReviewCase, findings: Sequence[Finding], answer: str = "") -> Iterator[Problem]:
    count = len(findings)
    if count < case.min_findings:
        yield Problem("too-few-findings", f"expected at least {plural(case.min_findings, 'finding')}, got {count}")
    if case.max_findings == 0 and count:
        yield Problem("guard-tripped", f"expected no findings, got {count}")
    elif case.max_findings is not None and count > case.max_findings:
        yield Problem("too-many-findings", f"expected at most {plural(case.max_findings, 'finding')}, got {count}")
    for phrase in case.must_include:
        if not any(map(says(phrase), findings)):
            yield Problem("missing-phrase", f'expected a finding to say "{phrase}"')
    for phrase in case.must_not_include:
        if finding := next(filter(says(phrase), findings), None):
            yield Problem("forbidden-phrase", f'expected no finding to say "{phrase}", but {finding.place} does')
    if case.must_include_any or case.must_match or case.reply_checks:
        yield from text_problems(case, findings, answer)


def _format_problems(finding: Finding) -> Iterator[Problem]:
    labels = labels_of(finding.message)
    lacking = [f'"{label}:"' for label in _REQUIRED_LABELS if not labels.get(label)]
    if lacking:
        yield Problem("format", f"the finding at {finding.place} has no text for {', '.join(lacking)}")
    if (severity := labels.get("Severity")) and not severity_of(first_word(severity)):
        yield Problem("format", f'the finding at {finding.place} has the unknown severity "{severity[:30]}"')
    if (confidence := labels.get("Confidence")) and first_word(confidence) not in CONFIDENCES:
        yield Problem("format", f'the finding at {finding.place} has the unknown confidence "{confidence[:30]}"')
