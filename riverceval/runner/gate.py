"""The last stage: the conditions that decide the exit code."""

from collections.abc import Iterator, Sequence

from riverceval.model.metrics import NEED_EVERY_LABEL
from riverceval.model.review_run import ReviewerResult
from riverceval.model.run import Gate
from riverceval.options import Options
from riverceval.scoring.gates import every_case_gate, severity_gate, threshold_gate
from riverceval.text import plural


def gate(reviewers: Sequence[ReviewerResult], options: Options) -> tuple[Gate, ...]:
    """Each gate holds for each variant, and names it where there are several."""
    return tuple(
        each
        for reviewer in reviewers
        for each in _gates(reviewer, options, reviewer.name if len(reviewers) > 1 else "")
    )


def _gates(reviewer: ReviewerResult, options: Options, who: str) -> Iterator[Gate]:
    if options.gates.every_case_must_pass:
        yield every_case_gate(reviewer.counts_by_case(), who)
    elif recovered := {
        each.case.name for each in reviewer.results if each.case.known_failure and each.status == "fail"
    }:
        yield Gate("knownFailure", False, f"{plural(len(recovered), 'known failure')} passed")
    for flag, metric, bound in (
        ("--min-recall", "recall", options.gates.min_recall),
        ("--min-precision", "precision", options.gates.min_precision),
        ("--min-f1", "f1", options.gates.min_f1),
        ("--max-false-positive-rate", "falsePositiveRate", options.gates.max_false_positive_rate),
    ):
        if bound is not None:
            waiting = reviewer.counts.unlabelled if metric in NEED_EVERY_LABEL else 0
            yield threshold_gate(flag, metric, reviewer.counts.ratios()[metric], bound, who, unlabelled=waiting)
    if options.gates.severity:
        yield severity_gate(
            (finding for result in reviewer.results for finding in result.findings), options.gates.severity, who
        )
