"""Sums up each reviewer's results, gates them, and adds what a score needs beside it to mean something."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec import UNSET
from msgspec.structs import asdict

from riverceval.calls.responders import INSTANT
from riverceval.judges.judge import Judge
from riverceval.judges.stock_remarks import StockRemarks
from riverceval.model.case import NO_CHANGE, ReviewCase
from riverceval.model.metrics import NEED_EVERY_LABEL, Counts, Interval, Scores
from riverceval.model.reply import Usage
from riverceval.model.results import KNOWN_FAILURE_PASSES, CaseResult, Gate, Problem, by_case
from riverceval.model.run import CategoryRecall, Floor, ReviewerResult, ReviewRun, Summary
from riverceval.options.groups import GateOptions
from riverceval.reviewers.built_in import guess
from riverceval.reviewers.variants import Variant
from riverceval.scoring.cases import case_scores
from riverceval.scoring.checks import Check, Strictness
from riverceval.scoring.comparison import beside_the_floor, rank, rivals_of_the_first
from riverceval.scoring.gates import estimate_gate, every_case_gate, severity_gate, threshold_gate
from riverceval.scoring.matching import DEFAULT_SPAN
from riverceval.scoring.sampling import estimate_precision
from riverceval.scoring.statistics import share_intervals
from riverceval.text import plural

_FLOOR_GUESSES = ("middle-line", "every-line", "every-hunk", "quoted-lines")


def reviewer_results(
    results: Mapping[str, Sequence[CaseResult]], variants: Sequence[Variant], sample_sizes: Collection[int]
) -> tuple[ReviewerResult, ...]:
    healed = _healed_known_failures(results)
    reviewers = []
    for variant in variants:
        if cases := tuple(_as_healed(each) if each.name in healed else each for each in results.get(variant.name, ())):
            summary = _summary(cases, paid_elsewhere=variant.responder.kind in INSTANT)
            summary = summary.replace(precision_estimate=estimate_precision(cases, sample_sizes))
            reviewers.append(ReviewerResult(name=variant.name, summary=summary, cases=cases))
    return tuple(reviewers)


def review_gates(reviewers: Sequence[ReviewerResult], options: GateOptions) -> Iterator[Gate]:
    """Each gate holds for each reviewer, and names it where there are several."""
    marked = (each for reviewer in reviewers for each in reviewer.cases if each.known_failure)
    if healed := {each.name for each in marked if each.status == "fail"}:
        yield Gate("knownFailure", False, f"{plural(len(healed), 'known failure')} passed")
    for reviewer in reviewers:
        who, summary = reviewer.name if len(reviewers) > 1 else "", reviewer.summary
        if options.every_case_must_pass:
            yield every_case_gate(reviewer.counts_by_case(), who)
        for flag, metric, bound in (
            ("--min-recall", "recall", options.min_recall),
            ("--min-precision", "precision", options.min_precision),
            ("--min-f1", "f1", options.min_f1),
            ("--max-false-positive-rate", "falsePositiveRate", options.max_false_positive_rate),
        ):
            if bound is None:
                continue
            if metric == "precision" and summary.pending and summary.precision_estimate:
                yield estimate_gate(flag, summary.precision_estimate, bound, who)
            else:
                ratio = summary.ratios()[metric]
                yield threshold_gate(flag, metric, ratio, bound, who, obstacle=_obstacle(reviewer, metric))
        if options.severity:
            yield severity_gate((each for result in reviewer.cases for each in result.findings), options.severity, who)


def _obstacle(reviewer: ReviewerResult, metric: str) -> str:
    """Why a metric may lack a value though the suite could measure it."""
    if metric in NEED_EVERY_LABEL and reviewer.summary.pending:
        return f"of {plural(reviewer.summary.pending, 'unlabelled finding')}"
    errors = [each for each in reviewer.cases if each.status == "error"]
    if any(each.judge for each in errors):
        return "the judge failed"
    return "the reviewer failed" if errors and metric != "recall" else ""  # its defects then count as missed


def with_scorecard(run: ReviewRun, cases: Sequence[ReviewCase], judge: Judge, max_span: int | None) -> ReviewRun:
    """Add each score's interval, the blind floor, and how the reviewers stand to each other."""
    if not run.reviewers[0].summary.labelled:
        run = run.with_warnings(['no case has "expected", so there is no precision or recall to measure'])
    if len(run.reviewers) > 1:
        scores = case_scores(run)
        run = run.replace(between=rivals_of_the_first(scores), ranking=rank(scores))
    reviewers = (each.replace(summary=each.summary.replace(intervals=_intervals(each))) for each in run.reviewers)
    run = run.replace(reviewers=tuple(reviewers), floor=_floor(run, cases, judge, max_span) or UNSET)
    return run.replace(ranking=run.ranking and beside_the_floor(run.ranking, run.close_floor))


def blind_guesses(names: Sequence[str], judge: Judge) -> list[str]:
    """By place, quoting each line is the same as flagging it."""
    return [name for name in names if judge.reads_summaries or name != "quoted-lines"]


def blind_counts(name: str, cases: Sequence[ReviewCase], judge: Judge, max_span: int | None) -> Iterator[Counts]:
    """What a blind reviewer scores on each case."""
    reviews = [(case, guess(name, case.diff or NO_CHANGE)) for case in cases]
    stock = StockRemarks(reviews)
    for case, findings in reviews:
        check = Check(case, findings, Strictness(max_span=max_span), judge.offline_verdict(case, findings, stock))
        yield check.counts(passed=check.passes())


def _healed_known_failures(results: Mapping[str, Sequence[CaseResult]]) -> set[str]:
    """Those that every reviewer passes, every time. Left marked, they could break again unseen."""
    marked = [result for own in results.values() for result in own if result.known_failure]
    return {each.name for each in marked} - {each.name for each in marked if each.status in ("known-failure", "error")}


def _as_healed(result: CaseResult) -> CaseResult:
    if result.status != "pass":
        return result
    problem = Problem(
        KNOWN_FAILURE_PASSES, "it is marked as a known failure, and now passes", 'remove its "knownFailure"'
    )
    return result.replace(status="fail", problems=(problem,))


def _summary(results: Sequence[CaseResult], *, paid_elsewhere: bool) -> Summary:
    dev = Counts.sum(result.counts for result in results if not result.held_out)
    held_out = Counts.sum(result.counts for result in results if result.held_out)
    counts, repeats = Counts.sum([dev, held_out]), results[-1].repeat + 1
    usage = asdict(Usage.of(results, paid_elsewhere=paid_elsewhere))
    del usage["replies"]
    cost, found = usage["cost_usd"], counts.ratios()["recall"].hits
    return Summary.of(
        counts,
        by_category=_recall_by_category(results),
        dev=Scores.of(dev),
        held_out=Scores.of(held_out),
        flaky=_flaky(results) if repeats > 1 else (),
        cost_per_defect_usd=cost / found if cost is not None and found else None,
        repeats=repeats,
        distinct_cases=len(results) // repeats,
        **usage,
    )


def _flaky(results: Sequence[CaseResult]) -> tuple[str, ...]:
    outcomes = {name: {(each.status, each.counts.matched) for each in own} for name, own in by_case(results).items()}
    return tuple(name for name in outcomes if len(outcomes[name]) > 1)


def _recall_by_category(results: Sequence[CaseResult]) -> dict[str, CategoryRecall]:
    """Categories that differ only in letter case are one, under its first spelling."""
    spellings: dict[str, str] = {}
    expected, matched = Counter[str](), Counter[str]()
    for result in results:
        found = {match.expected for match in result.matches or ()}
        for index, defect in enumerate(result.expected if result.counts.expected else ()):
            if defect.category:
                category = spellings.setdefault(defect.category.lower(), defect.category)
                expected[category] += 1
                matched[category] += index in found
    return {
        name: CategoryRecall(expected[name], matched[name], matched[name] / expected[name]) for name in sorted(expected)
    }


def _intervals(reviewer: ReviewerResult) -> dict[str, Interval]:
    cases = [Counts.sum(each.counts for each in repeats) for repeats in by_case(reviewer.cases).values()]
    rows = {counts: tuple(counts.ratios().values()) for counts in set(cases)}
    ratios = reviewer.summary.ratios()
    intervals = zip(ratios, share_intervals([rows[counts] for counts in cases]), strict=True)
    return {metric: interval for metric, interval in intervals if interval and ratios[metric].total}


def _flags_wide_ranges(reviewer: ReviewerResult) -> bool:
    """Whether it owes most of its matches to findings that are wider than the default judge allows."""
    matched = (result.findings[match.finding or 0] for result in reviewer.cases for match in result.matches or ())
    return 2 * sum(finding.span > DEFAULT_SPAN for finding in matched) > reviewer.summary.matched


def _floor(run: ReviewRun, cases: Sequence[ReviewCase], judge: Judge, max_span: int | None) -> Floor | None:
    scored = [case for case in cases if case.diff and (case.expected is not None or case.is_guard)]
    if not any(case.expected for case in scored):
        return None
    guesses = list(_FLOOR_GUESSES)
    if any(map(_flags_wide_ranges, run.reviewers)):
        guesses.append("whole-file")
    floors = [
        Floor(name, Scores.of(Counts.sum(blind_counts(name, scored, judge, max_span))))
        for name in blind_guesses(guesses, judge)
    ]
    if not any(floor.summary.pending for floor in floors):
        return max(floors, key=lambda floor: floor.summary.f1 or 0)
    # On recall, flagging every line would win, so a guess may say no more than the wordiest reviewer.
    least = min(floor.summary.findings_per_case or 0 for floor in floors)
    most = max(least, *(reviewer.summary.findings_per_case or 0 for reviewer in run.reviewers))
    modest = (floor for floor in floors if (floor.summary.findings_per_case or 0) <= most)
    return max(modest, key=lambda floor: floor.summary.recall or 0)
