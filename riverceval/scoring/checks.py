"""Checks one review against all that its case declares."""

from collections.abc import Iterator, Mapping, Sequence

from riverceval import limits
from riverceval.model.case import Anchor, ReplyCheck, ReviewCase
from riverceval.model.finding import CONFIDENCES, Finding, first_word, labels_of, reported_severity, says
from riverceval.model.metrics import ROUNDING, Counts
from riverceval.model.record import Record
from riverceval.model.results import Match, Problem, Ruling
from riverceval.model.skill import compiled
from riverceval.scoring.explanations import explain
from riverceval.scoring.gates import severity_gate
from riverceval.scoring.labels import outside_the_change, ruled_on
from riverceval.scoring.matching import BY_PLACE, Matching, Verdict
from riverceval.text import clip, plural

SILENCE_LINES = 3
_REQUIRED_LABELS = ("Finding", "Evidence", "Fix", "Severity", "Confidence")


class Strictness(Record):
    """How strictly a run checks, beyond what its cases declare."""

    format_check: bool = False
    max_span: int | None = None
    severity_gate: str | None = None


class Check:
    """One review held against its case."""

    def __init__(
        self,
        case: ReviewCase,
        findings: Sequence[Finding],
        strictness: Strictness,
        verdict: Verdict = BY_PLACE,
        answer: str = "",
    ) -> None:
        """`answer` is the reviewer's whole text."""
        self._case, self._findings, self._answer = case, findings, answer
        self._strictness, self._verdict = strictness, verdict
        self._matching = None
        self._broken_anchors = [anchor for anchor in case.silent_on if _is_flagged(anchor, findings)]
        self.unlabelled: tuple[int, ...] = ()
        """The findings that a partial answer key neither confirms nor refutes."""
        self.outside_change: tuple[int, ...] = ()
        """Those of them in files that the change did not touch."""
        self._in_the_change: set[int] = set()
        if case.expected is not None:
            settled, barred = ruled_on(case.decided, findings)
            self._matching = Matching(
                case.expected, findings, strictness.max_span, verdict, barred, case.sampled_defects
            )
            if case.partial and not case.is_guard:
                unlabelled, outside = self._matching.unpaired - settled, outside_the_change(case.diff, findings)
                self.unlabelled, self.outside_change = tuple(sorted(unlabelled)), tuple(sorted(unlabelled & outside))
                self._in_the_change = self._matching.findings.every - outside

    def problems(self, unselected: Mapping[str, str]) -> Iterator[Problem]:
        """`unselected` has the planner's reason for each skill that a known defect names and that did not run."""
        case, findings, strictness = self._case, self._findings, self._strictness
        yield from _count_problems(case, len(findings))
        of_the_reply: list[Problem] = []
        try:
            yield from _phrase_problems(case, findings)
            if case.reply_checks or self._verdict.rubric:
                of_the_reply = self._reply_problems()
        except TimeoutError:
            yield Problem("pattern-timeout", "a pattern of the case ran past its time limit", "remove nested repeats")
        yield from (problem for problem in of_the_reply if problem.code != "rubric")
        if strictness.format_check if case.format_check is None else case.format_check:
            for finding in findings:
                yield from _format_problems(finding)
        if strictness.severity_gate and not (gate := severity_gate(findings, strictness.severity_gate)).passed:
            yield Problem("gate", gate.message)
        if self._matching:
            yield from explain(case, self._matching, unselected, self.unlabelled)
        for anchor in self._broken_anchors:
            message = f"a finding is within {SILENCE_LINES} lines of {anchor.file}:{anchor.line}, which is fine"
            yield Problem("silence", f"{message}: {anchor.reason}" if anchor.reason else message)
        yield from (problem for problem in of_the_reply if problem.code == "rubric")

    def _reply_problems(self) -> list[Problem]:
        """Those of the checks on the whole reply and of the rubric, unless the case reaches its pass mark."""
        of_checks = [_reply_problem(check, self._findings, self._answer) for check in self._case.reply_checks]
        outcomes = [*of_checks, *map(_rubric_problem, self._verdict.rubric)]
        if mark := self._case.pass_mark:
            weights = [*mark.check_weights, *mark.rubric_weights][: len(outcomes)]  # a rubric may be skipped
            earned = sum(weight for weight, problem in zip(weights, outcomes, strict=True) if not problem)
            if earned >= mark.threshold * sum(weights) * (1 - ROUNDING):
                return []
        return [problem for problem in outcomes if problem]

    def passes(self) -> bool:
        """It stops at the first problem, which spares explaining each line of a blind guess."""
        return not any(self.problems({}))

    def matches(self) -> tuple[Match, ...]:
        if not self._matching:
            return ()
        verdict, pairs = self._verdict, self._matching.pairs
        return tuple(
            Match(defect, finding, verdict.reason(defect, finding) if defect in verdict.closeness else "by place")
            for defect, finding in sorted(pairs.items())
        )

    def triaged(self) -> tuple[int, ...]:
        """The findings that would await a label, if it were not for triage."""
        if not (self._matching and self._case.decided):
            return ()
        written = len(self._case.written_defects)
        known = (finding for defect, finding in self._matching.pairs.items() if defect < written)
        return tuple(sorted(self._in_the_change.difference(known, self.unlabelled)))

    def counts(self, *, passed: bool) -> Counts:
        case, matching, found, is_guard = self._case, self._matching, len(self._findings), self._case.is_guard
        expected, matched = (len(matching.defects), len(matching.pairs)) if matching else (0, 0)
        return Counts(
            cases=1,
            passed=int(passed),
            failed=int(not passed),
            labelled=int(matching is not None),
            expected=expected,
            found=found,
            matched=matched,
            missed=expected - matched,
            false_positives=found - matched - len(self.unlabelled) if matching or is_guard else 0,
            silence_anchors=len(case.silent_on),
            silence_violations=len(self._broken_anchors),
            guards=int(is_guard),
            guards_tripped=int(is_guard and found > 0),
            pinpointed=matching.pinpointed() if matching else 0,
            unlabelled=len(self.unlabelled),
            outside_change=len(self.outside_change),
            sampled_defects=len(sampled := case.sampled_defects),
            sampled_matched=sum(defect in matching.pairs for defect in sampled) if matching else 0,
        )


def counts_of_reviewer_error(case: ReviewCase) -> Counts:
    """A reviewer that failed has missed everything, and gets no credit for its silence."""
    expected = len(case.expected or ())
    counts = Counts(cases=1, errors=1, labelled=int(case.expected is not None), expected=expected, missed=expected)
    return counts.replace(sampled_defects=len(case.sampled_defects))


def counts_of_judge_error(case: ReviewCase, found: int) -> Counts:
    """A judge that failed says nothing about the reviewer, so the defects are neither found nor missed."""
    return Counts(cases=1, errors=1, labelled=int(case.expected is not None), found=found)


def _is_flagged(anchor: Anchor, findings: Sequence[Finding]) -> bool:
    return any(
        each.line - SILENCE_LINES <= anchor.line <= (each.end_line or each.line) + SILENCE_LINES
        for each in findings
        if each.line and each.file == anchor.file
    )


def _count_problems(case: ReviewCase, count: int) -> Iterator[Problem]:
    if count < case.min_findings:
        yield Problem("too-few-findings", f"expected at least {plural(case.min_findings, 'finding')}, got {count}")
    if case.max_findings == 0 and count:
        yield Problem("guard-tripped", f"expected no findings, got {count}")
    elif case.max_findings is not None and count > case.max_findings:
        yield Problem("too-many-findings", f"expected at most {plural(case.max_findings, 'finding')}, got {count}")


def _phrase_problems(case: ReviewCase, findings: Sequence[Finding]) -> Iterator[Problem]:
    for phrase in case.must_include:
        if not _first_saying(phrase, findings):
            yield Problem("missing-phrase", f'expected a finding to say "{phrase}"', subject=phrase)
    for phrase in case.must_not_include:
        if finding := _first_saying(phrase, findings):
            reason = f"{finding.place} does"
            message = f'expected no finding to say "{phrase}", but {reason}'
            yield Problem("forbidden-phrase", message, subject=phrase, reason=reason)
    if case.must_include_any and not any(_first_saying(phrase, findings) for phrase in case.must_include_any):
        yield _about_phrases("missing-phrase", "expected a finding to say", case.must_include_any, "or")
    for pattern in case.must_match:
        if not any(_matches(pattern, finding.message) for finding in findings):
            yield Problem("missing-phrase", f'expected a finding to match "{pattern}"', subject=pattern)


def _rubric_problem(ruling: Ruling) -> Problem | None:
    if ruling.holds:
        return None
    reason = f"the judge says: {ruling.reason or 'no'}"
    return Problem("rubric", f'expected "{ruling.text}" to be true, but {reason}', subject=ruling.text, reason=reason)


def _reply_problem(check: ReplyCheck, findings: Sequence[Finding], answer: str) -> Problem | None:
    found = (_reply_has(check, value, findings, answer) for value in check.values)
    if (all(found) if check.needs_all else any(found)) != check.negated:
        return None
    code, negation = ("forbidden-phrase", "not ") if check.negated else ("missing-phrase", "")
    verb = {"regex": "match", "equals": "be", "starts-with": "start with"}.get(check.how, "say")
    opening = f"expected the reply {negation}to {verb}"
    return _about_phrases(code, opening, check.values, "and" if check.needs_all else "or")


def _reply_has(check: ReplyCheck, value: str, findings: Sequence[Finding], answer: str) -> bool:
    """The findings are looked at too, because JSON may escape what a message says, and rules write no reply."""
    texts = [answer, "\n".join(f"{finding.place}: {finding.message}" for finding in findings)]
    if check.how == "regex":
        return any(_matches(value, text) for text in texts if text)
    if check.how in ("equals", "starts-with"):
        reply = (answer or texts[1]).strip()
        return reply == value.strip() if check.how == "equals" else reply.startswith(value)
    if check.how == "icontains":
        return any(value.casefold() in text.casefold() for text in texts)
    return any(value in text for text in texts) or _first_saying(value, findings) is not None


def _first_saying(phrase: str, findings: Sequence[Finding]) -> Finding | None:
    for finding in findings:
        if says(finding, phrase):
            return finding
    return None


def _matches(pattern: str, text: str) -> bool:
    return compiled(pattern).search(text, timeout=limits.pattern_seconds(len(text))) is not None


def _about_phrases(code: str, opening: str, phrases: Sequence[str], conjunction: str) -> Problem:
    shown = [clip(phrase, 200) for phrase in phrases]
    listed = f" {conjunction} ".join(f'"{phrase}"' for phrase in shown)
    return Problem(code, f"{opening} {listed}", subject="\n".join(shown))


def _format_problems(finding: Finding) -> Iterator[Problem]:
    labels = labels_of(finding.message)
    if lacking := [f'"{label}:"' for label in _REQUIRED_LABELS if not labels.get(label)]:
        yield Problem("format", f"the finding at {finding.place} has no text for {', '.join(lacking)}")
    if (severity := labels.get("Severity")) and not reported_severity(first_word(severity)):
        yield Problem("format", f'the finding at {finding.place} has the unknown severity "{severity[:30]}"')
    if (confidence := labels.get("Confidence")) and first_word(confidence) not in CONFIDENCES:
        yield Problem("format", f'the finding at {finding.place} has the unknown confidence "{confidence[:30]}"')
