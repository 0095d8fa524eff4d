"""A comparison in a report: the view of `compare`, and what `--compare` and `--against` add to the other views."""

import os
from collections.abc import Iterator, Sequence, Set

from riverceval.model.case import Expected
from riverceval.model.comparison import (
    CHANGES,
    FEWEST_CASES,
    OUTCOMES,
    Agreement,
    CompareRun,
    Comparison,
    Delta,
    Evidence,
    MetricDelta,
    Pair,
    Ranking,
    Rival,
)
from riverceval.model.metrics import metric_name, percent
from riverceval.model.results import CaseStatus, Problem
from riverceval.reports.entries import UNCOMPARED, Entry, passed_or_failed
from riverceval.reports.report import Line, Report, Section, Table
from riverceval.reports.usage import STAT_NAMES, amount_of
from riverceval.reports.views.answers import (
    cases_needed,
    comparison_caveats,
    how_judges_agree,
    is_unchanged,
    lead_of,
    nothing_changed,
    ranking_caveats,
    what_changed,
)
from riverceval.reports.views.held_out import ViewInput, held_out_line
from riverceval.reports.views.scorecard import ranking_table
from riverceval.scoring.cases import CaseScore, Flaw
from riverceval.scoring.comparison import Sides
from riverceval.scoring.verdicts import counts_for
from riverceval.text import clip, plural

_WHY_NOT_COMPARED = {
    "added": "it is new",
    "removed": "it is gone",
    "changed": "its diff or its answers changed",
    "errored": "the other run has an error in it",
    "not_run": "it was not run this time",
    "skipped": "it was skipped",
    "rejudged": "the runs had different judges",
    "accepted": "it does worse now or cannot run, and --allow-uncompared accepts that",
}
_DRIFTS = {"regressed": "worse", "improved": "better"}
_NOT_SHARES = ("meanSelected", "meanReciprocalRank")
_AMOUNT_NAMES = {
    "missed": "missed",
    "false-positives": "false positives",
    "silence": "silence anchors flagged",
    "too-many-findings": "findings, which are too many",
    "too-few-findings": "shortfall of findings",
    "format": "format problems",
    "gate": "gate problems",
    "coverage": "share of skills not selected",
    "rank": "1 - reciprocal rank",
}
"""The kinds of flaw that are always shown with their amounts. A repeat either has one of the others or does not."""


def with_comparison(report: Report, comparison: Comparison, shown: ViewInput) -> Report:
    """Add a comparison to a report. Its answer takes the place of the report's own, unless that tells of errors."""
    tables, sections = [], list(report.sections)
    if comparison.agreement:
        words = how_judges_agree(comparison.agreement)
        answer = f"{words[0].upper()}{words[1:]}."
        sections += _disputes(comparison.agreement, shown.held_out)
    else:
        answer = what_changed(comparison, _baseline_name(comparison))
    caveats = list(comparison_caveats(comparison))
    is_strict = any(gate.name in ("--compare", "--against") for gate in report.failed_gates)
    if is_strict and comparison.regressed and comparison.verdict == "better":
        caveats.append("Any case that broke or got worse fails the run. With --significant, only a worse verdict does.")
    if report.answer and report.status == "error":
        if any(pair.paired for pair in comparison.pairs):
            answer = f"Apart from that: {answer}"
        answer, caveats = report.answer, [answer, *caveats]
    elif report.answer and (report.scorecard or report.failures()):
        caveats.append(report.answer)
    for pair, sides in zip(comparison.pairs, shown.sides, strict=True):
        tables += [] if is_unchanged(pair) else [_metrics_table(comparison, pair, sides)]
        sections += _moved_cases(comparison, pair, sides, shown.held_out)
    if skills := comparison.untested_skills:
        sections.append(Section(f"Edited, and tested by no compared case ({len(skills):,})", skills))
    entries = _with_former_cases(report.entries, comparison, shown)
    return report.replace(
        answer=answer,
        caveats=[*caveats, *report.caveats],
        tables=[*tables, *report.tables],
        sections=sections,
        entries=list(_with_outcomes(entries, comparison, shown.sides)),
    )


# The view of `compare`


def compare_view(run: CompareRun, shown: ViewInput) -> Report:
    comparison = run.comparison
    code = "worse" if comparison.of_rivals else "regressed"
    pairs = zip(comparison.pairs, shown.sides, strict=True)
    entries = (entry for pair, sides in pairs for entry in _entries(pair, sides, code))
    report = Report(
        run=run,
        title="riverceval compare",
        subject=run.subject,
        summary=_summary(comparison, with_verdict=all(gate.name != "--significant" for gate in run.gates)),
        entries=[entry for entry in entries if entry.problems or not comparison.agreement],
        examples_of="did worse or had an error" if comparison.errored else "did worse",
        warnings=comparison.warnings,
    )
    report = with_comparison(report, comparison, shown)
    return _as_rivals(report, run) if comparison.of_rivals and not comparison.agreement else report


def _summary(comparison: Comparison, *, with_verdict: bool) -> str:
    if comparison.agreement:
        return how_judges_agree(comparison.agreement)
    if comparison.of_rivals:
        return comparison.headline
    if all(pair.paired and is_unchanged(pair) for pair in comparison.pairs):
        return nothing_changed(comparison)
    improved = f", {len(comparison.improved):,} improved" if comparison.improved else ""
    verdict = f"; the verdict is {comparison.verdict}" if with_verdict else ""
    return f"{comparison.headline}{improved}{verdict}"


def _entries(pair: Pair, sides: Sides, code: str) -> Iterator[Entry]:
    """Only what got worse fails. What still fails is a known failure, so that no format gives it a green tick."""
    regressed, outcomes = set(pair.regressed), pair.fields_by_case(OUTCOMES)
    for name, new in sides.after.items():
        problems = list(new.worst.problems)
        status: CaseStatus = "pass" if outcomes.get(name) in ("fixed", "still_passing") else "known-failure"
        if new.error:
            status, problems = "error", problems or [Problem("reviewer-failed", "the reviewer failed on this case")]
        elif name in regressed:
            status, problems = "fail", [Problem(code, _what_got_worse(sides.before[name], new)), *problems]
        elif name not in outcomes:
            status = "skipped"
        yield Entry(name, status, pair.after, new.worst.source or None, problems)
    for name in pair.removed:
        yield Entry(name, "skipped", pair.after, sides.before[name].worst.source or None)


def _as_rivals(report: Report, run: CompareRun) -> Report:
    """Reword the report for different reviewers. Neither is the earlier one, so nothing is fixed or broken."""
    first, *others = run.comparison.pairs
    words = {
        "broke": f"only {first.before} passes",
        "fixed": f"only {'the other' if others else first.after} passes",
        "still failing": "both fail",
        "still passing": "both pass",
    }
    if run.ranking and others:
        report = report.replace(
            scorecard=ranking_table(run.ranking),
            tables=[table.replace(detail=True) for table in report.tables],
            sections=[section.replace(detail=True) for section in report.sections],
        )
    answer = lead_of(run.ranking or _ranking_of(first))
    caveats = list(ranking_caveats(run.ranking) if run.ranking else cases_needed(first))
    if run.ranking and run.status == "fail":
        caveats.append(f"The exit code holds every other reviewer against the one named first, {first.before}.")
    return report.replace(answer=f"{answer}.", summary_start=answer, caveats=caveats, words=words)


def _ranking_of(pair: Pair) -> Ranking:
    """For two runs with one reviewer each."""
    metric = pair.metrics[pair.judged_on]
    leader, score, other = pair.before, metric.before, pair.after
    if metric.delta and metric.delta > 0:
        leader, score, other = pair.after, metric.after, pair.before
    evidence = {field: getattr(pair, field) for field in Evidence.__struct_fields__}
    rival = Rival(name=other, lead=None if metric.delta is None else abs(metric.delta), **evidence)
    return Ranking(
        metric=pair.judged_on, order=(leader, other), leader=leader, runner_up=other, score=score, leads=(rival,)
    )


# The table of metrics, and the lists of cases


def _baseline_name(comparison: Comparison) -> str:
    return comparison.against or os.path.basename(comparison.baseline)


def _side_titles(comparison: Comparison, pair: Pair) -> tuple[str, str]:
    return (pair.before, pair.after) if comparison.of_rivals else ("before", "after")


def _metrics_table(comparison: Comparison, pair: Pair, sides: Sides) -> Table:
    rows = [
        *(_metric_row(key, each) for key, each in pair.metrics.items() if (each.before, each.after) != (None, None)),
        *(_usage_row(key, each) for key, each in pair.usage.items()),
    ]
    baseline = ("" if pair.before == pair.after else f"{pair.before} in ") + _baseline_name(comparison)
    evidence = f"p = {pair.p_value:.2g} on {metric_name(pair.judged_on)}, over {plural(pair.paired, 'paired case')}"
    note = f"Verdict: {pair.verdict} ({evidence})."
    if any(not counts_for("passRate", *each) for each in sides.paired(pair)):
        note += " The pass rate leaves out the known failures that have not moved."
    if pair.usage and any(len(case.repeats) > 1 for case in sides.after.values()):
        note += " Tokens and cost are for one repeat."
    header = ["metric", *_side_titles(comparison, pair), "change", "95% interval"]
    return Table(f"{pair.after} against {baseline}", header, rows, note, detail=pair.paired < FEWEST_CASES)


def _metric_row(key: str, metric: MetricDelta) -> list[str]:
    is_share = key not in _NOT_SHARES
    values = [percent(each) if is_share or each is None else f"{each:.2f}" for each in (metric.before, metric.after)]
    if metric.delta is None or metric.low is None or metric.high is None:
        change = ["n/a", ""]
    elif is_share:
        change = [f"{metric.delta * 100:+.1f} points", f"{metric.low * 100:+.1f} to {metric.high * 100:+.1f}"]
    else:
        change = [f"{metric.delta:+.2f}", f"{metric.low:+.2f} to {metric.high:+.2f}"]
    return [metric_name(key), *values, *change]


def _usage_row(key: str, usage: Delta) -> list[str]:
    before, after, delta = usage.before or 0, usage.after or 0, usage.delta or 0
    change = ("+" if delta >= 0 else "-") + amount_of(key, abs(delta))
    return [STAT_NAMES[key], amount_of(key, before), amount_of(key, after), change, ""]


def _disputes(agreement: Agreement, held_out: Set[str]) -> Iterator[Section]:
    for judge, is_the_first in zip(agreement.judges, (True, False), strict=True):
        disputes = [each for each in agreement.disputed if each.before == is_the_first]
        shown = [each for each in disputes if each.case not in held_out]
        lines = [f"[{each.reviewer}] {each.case}: {clip(each.summary, 160)}" for each in shown]
        if len(shown) < len(disputes):
            lines.append(f"{len(disputes) - len(shown):,} in held-out cases")
        if disputes:
            yield Section(f"Found only according to {judge} ({len(disputes):,})", lines)


def _moved_cases(comparison: Comparison, pair: Pair, sides: Sides, held_out: Set[str]) -> Iterator[Section]:
    whose = f" under {pair.after}" if len(comparison.pairs) > 1 and not comparison.of_rivals else ""
    regressed = {*pair.regressed, *(name for name in pair.accepted if not sides.before[name].error)}
    for title, names in _groups(pair, sides, of_rivals=bool(comparison.of_rivals)):
        if not names:
            continue
        shown = [name for name in names if name not in held_out]
        lines = [
            Line(name, _what_got_worse(sides.before[name], sides.after[name]) if name in regressed else "")
            for name in shown
        ]
        unnamed = held_out_line(len(names) - len(shown))
        yield Section(f"{title}{whose} ({len(names):,})", [*lines, *unnamed], links_cases=names[0] in sides.after)


def _groups(pair: Pair, sides: Sides, *, of_rivals: bool) -> Iterator[tuple[str, Sequence[str]]]:
    """Titles, each with its cases. The worst come last, where the eye lands on a terminal."""
    errored_before = [name for name in pair.errored if not sides.after[name].error]
    yield f"Not compared: {_WHY_NOT_COMPARED['errored']}", errored_before
    for change in ("changed", "removed", "added", "accepted"):
        yield f"Not compared: {_WHY_NOT_COMPARED[change]}", pair.names(change)
    yield "Errors", [name for name in pair.errored if sides.after[name].error]
    if of_rivals:
        yield f"{pair.after} does better than {pair.before}", pair.improved
        yield f"{pair.after} does worse than {pair.before}", pair.regressed
        return
    fixed, broke = set(pair.fixed), set(pair.broke)
    yield "Got better", [name for name in pair.improved if name not in fixed]
    yield "Fixed", pair.fixed
    yield "Got worse", [name for name in pair.regressed if name not in broke]
    yield "Broke", pair.broke


# What got worse in one case


def _what_got_worse(old: CaseScore, new: CaseScore) -> str:
    if new.skipped or new.error:
        return f"it {passed_or_failed(old)}, and now {'is skipped' if new.skipped else 'ends in an error'}"
    rises = {flaw: (before, after) for flaw, (before, after) in new.moves_since(old).items() if after > before}
    kinds = {flaw.kind for flaw in rises}
    near_misses = {flaw: code for flaw, code in _near_misses(new) if flaw in rises}
    left_out = {"failures"}
    # What is lost, by name, says more than how much.
    if "missed-defect" in kinds:
        left_out.add("missed")
    if "skill-not-selected" in kinds:
        left_out.update(("coverage", "rank"))
    wrong_before, wrong_now = rises.get(Flaw("false-positives"), (0, 0))
    if wrong_now - wrong_before <= len(near_misses):  # a near miss is one problem
        left_out.add("false-positives")
    parts = [
        _rise_in_words(flaw, new, *move) + (f" ({near_misses[flaw]})" if flaw in near_misses else "")
        for flaw, move in rises.items()
        if flaw.kind not in left_out
    ]
    if "failures" in kinds and (not parts or len(new.repeats) > 1):
        parts.append(f"it {passed_or_failed(old)}, and now {passed_or_failed(new)}")
    return ", ".join(parts)


def _near_misses(case: CaseScore) -> Iterator[tuple[Flaw, str]]:
    """Each defect that was nearly found, with the code of the problem."""
    defects = dict(enumerate(case.reviews[0].expected)) if case.reviews else {}
    for problem in case.worst.problems:
        if problem.expected in defects and problem.finding is not None:
            yield case.missed_defect(defects[problem.expected]), problem.code


def _rise_in_words(flaw: Flaw, case: CaseScore, before: float, after: float) -> str:
    if flaw.kind == "rank" and after < 1:
        return f"the best expected skill fell from place {1 / (1 - before):.2g} to {1 / (1 - after):.2g}"
    name = _AMOUNT_NAMES.get(flaw.kind) or _flaw_in_words(flaw, case)
    is_new = (before, after) == (0, 1) and flaw.kind not in _AMOUNT_NAMES
    return name if is_new else f"{name} {before:.3g} -> {after:.3g}"


def _flaw_in_words(flaw: Flaw, case: CaseScore) -> str:
    if isinstance(flaw.subject, Expected):
        return f"missed {flaw.subject.short_name}"
    match flaw.kind:
        case "wrong-top1":
            return "wrong top 1"
        case "skill-not-selected":
            return f'"{flaw.subject}" not selected'
        case "rubric":
            return f'unmet: expected "{flaw.subject}"'
    problems = (problem for repeat in case.repeats for problem in repeat.problems)
    problem = next(each for each in problems if (each.code, each.subject) == (flaw.kind, flaw.subject))
    if flaw.kind == "unwanted-skill":
        return problem.message
    # A forbidden phrase has a reason when a finding says it, and its message then names that finding.
    return f'unmet: expected no finding to say "{flaw.subject}"' if problem.reason else f"unmet: {problem.message}"


# The outcome of each entry


def _with_former_cases(entries: Sequence[Entry], comparison: Comparison, shown: ViewInput) -> Sequence[Entry]:
    """Each reviewer's entries are followed by those of the cases that ran in a git ref's own version."""
    if not (comparison.against and shown.run.former_results):
        return entries
    known = {entry.name for entry in entries if not entry.side_label}
    former = [
        entry.replace(
            reviewer=entry.reviewer if entries[0].reviewer else "",
            diff=shown.diffs.get(entry.name),
            problems=sides.after[entry.name].worst.problems or entry.problems,
        )
        for pair, sides in zip(comparison.pairs, shown.sides, strict=True)
        for entry in _entries(pair.replace(removed=()), sides, "regressed")
        if entry.name not in known and entry.status != "error"  # an error has its entry, unless it is accepted
    ]
    order = list(dict.fromkeys(entry.reviewer for entry in entries))
    return sorted([*entries, *former], key=lambda entry: order.index(entry.reviewer))


def _with_outcomes(entries: Sequence[Entry], comparison: Comparison, every_side: Sequence[Sides]) -> Iterator[Entry]:
    by_reviewer = {
        pair.after: (sides, _side_titles(comparison, pair), pair.fields_by_case(OUTCOMES), pair.fields_by_case(CHANGES))
        for pair, sides in zip(comparison.pairs, every_side, strict=True)
    }
    for entry in entries:
        reviewer = entry.reviewer or comparison.after  # a planner's entries have none
        if entry.status == "error" or reviewer not in by_reviewer:
            yield entry if entry.status == "error" else entry.replace(outcome=UNCOMPARED)
            continue
        sides, titles, outcomes, changes = by_reviewer[reviewer]
        change = changes.get(entry.name, "")
        if entry.name in outcomes:
            yield entry.replace(
                outcome=outcomes[entry.name].replace("_", " "),
                drift=_DRIFTS.get(change, ""),
                compared=[(titles[0], sides.before[entry.name]), (titles[1], sides.after[entry.name])],
            )
        elif change == "errored" and comparison.of_rivals:
            cause = "; ".join(problem.message for problem in sides.before[entry.name].worst.problems)
            yield entry.replace(outcome="error", notes=[*entry.notes, (f"{titles[0]} had an error", cause)])
        else:
            why = [(UNCOMPARED, _WHY_NOT_COMPARED[change])] if change else []
            yield entry.replace(outcome=UNCOMPARED, notes=[*entry.notes, *why])
