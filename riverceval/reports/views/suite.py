"""The reports of `fixtures` and `eval`."""

from collections.abc import Iterator, Sequence

from riverceval.model.case_result import CaseResult, worst_repeat
from riverceval.model.metrics import Counts, percent
from riverceval.model.review_run import ReviewerResult, ReviewRun
from riverceval.reports.report import Report, Section
from riverceval.reports.views.ablation import ablation_table
from riverceval.reports.views.entries import entries_of, how_many_errors, how_many_failed, passes, without_held_out
from riverceval.reports.views.spending import errors_in, ignored_in, spending, usage_tables
from riverceval.text import plural


def fixtures_report(run: ReviewRun, *, show_held_out: bool) -> Report:
    summaries = [_passes(each) + _counted_apart([each]) for each in run.reviewers]
    report = _suite_report(run, list(run.reviewers), _named(run, summaries), show_held_out)
    return _finished(report.replace(answer=how_many_failed(report.entries)), run, show_held_out)


def eval_report(run: ReviewRun, *, show_held_out: bool) -> Report:
    from riverceval.reports.views import answers, scorecard  # they load the types of comparisons, which are slow

    if run.ranking:
        answer = answers.who_never_ran(run) or answers.lead_of(run.ranking)
        summaries = [answer, *filter(None, [_counted_apart(run.reviewers).removeprefix(", ")])]
    else:
        answer = answers.who_never_ran(run) or answers.score_of(run.reviewers[0])
        summaries = [_score(run.reviewers[0]) + _counted_apart(run.reviewers)]
    report = _suite_report(run, scorecard.in_order(run), summaries, show_held_out)
    sentences = [f"{answer}.", *answers.scorecard_caveats(run)]
    if run.comparison and run.status == "error" and not answers.who_never_ran(run):
        sentences.insert(0, how_many_errors(report.entries))  # the comparison says what holds apart from that
    report = report.replace(
        answer=sentences[0],
        caveats=sentences[1:],
        scorecard=scorecard.scorecard(run),
        examples_of="failed",
        points=scorecard.points(run),
        tables=[*scorecard.breakdowns(run), *report.tables],
    )
    return _finished(report, run, show_held_out)


def _suite_report(run: ReviewRun, reviewers: list[ReviewerResult], summaries: list[str], show_held_out: bool) -> Report:
    return Report(
        run=run,
        title=f"riverceval {run.command}",
        subject=run.suite,
        status=run.status,
        summary="; ".join([*summaries, *_skipped(run), *_untested(run), *_side_summary(run)]),
        facts=[("judge", f"{run.judge.name} (because {run.judge.why})")] if run.judge.why else [],
        spending=spending(run),
        gates=run.gates,
        tables=[*([] if run.ablation is None else [ablation_table(run.ablation)]), *usage_tables(run, reviewers)],
        sections=[
            section for lists in (_known, _flaky) for each in reviewers for section in lists(each, show_held_out)
        ],
        entries=[entry for reviewer in reviewers for entry in entries_of(reviewer, run)],
        warnings=run.warnings,
    )


def _finished(report: Report, run: ReviewRun, show_held_out: bool) -> Report:
    if run.comparison:
        from riverceval.reports.views.comparison import with_comparison

        report = with_comparison(report, run.comparison, show_held_out=show_held_out)
    held_out = set() if show_held_out else {each.case.name for each in run.reviewers[0].results if each.case.held_out}
    return report.replace(entries=without_held_out(report.entries, held_out, run.suites[0]))


def _named(run: ReviewRun, summaries: list[str]) -> list[str]:
    if len(summaries) == 1:
        return summaries
    return [f"{each.name}: {summary}" for each, summary in zip(run.reviewers, summaries, strict=True)]


def _passes(reviewer: ReviewerResult) -> str:
    counts = reviewer.counts_by_case()
    if counts.known_failures:  # they are counted apart
        worst = map(worst_repeat, reviewer.by_case().values())
        counts = Counts.sum(each.counts for each in worst if each.status != "known-failure")
    checked = counts.ratios()["passRate"]
    passed = f"{counts.passed:,} of {plural(int(checked.total), 'case')} passed"
    if reviewer.repeats == 1:
        passed += f" ({percent(checked.value)})"
    else:
        reviews = reviewer.counts.passed + reviewer.counts.failed + reviewer.counts.errors
        passed += f" all {reviewer.repeats} repeats ({reviewer.counts.passed:,} of {reviews:,} repeats passed)"
    return f"{passed}, {counts.guards_tripped:,} of {plural(counts.guards, 'guard case')} tripped"


def _score(reviewer: ReviewerResult) -> str:
    counts, cases = reviewer.counts, reviewer.case_count
    repeats = f", summed over {reviewer.repeats} repeats of {plural(cases, 'case')}" if reviewer.repeats > 1 else ""
    if not counts.labelled:
        found = f"{plural(counts.found, 'finding')} in {plural(cases, 'unlabelled case')}"
        found += f" and {reviewer.repeats} repeats" if repeats else ""
        return f"{found}, {counts.false_positives:,} of them on guard cases" if counts.false_positives else found
    details = f"{counts.matched:,} of {counts.expected:,} found, {plural(counts.false_positives, 'false positive')}"
    name, metric = ("recall", "recall") if counts.unlabelled else ("F1", "f1")
    return f"{name} {percent(counts.ratios()[metric].value)} ({details}{repeats})"


def _counted_apart(reviewers: Sequence[ReviewerResult]) -> str:
    counts = Counts.sum(each.counts for each in reviewers)
    known = max(each.counts_by_case().known_failures for each in reviewers)
    parts = {"known failure": known, "unlabelled finding": counts.unlabelled}
    listed = "".join(f", {plural(count, noun)}" for noun, count in parts.items() if count)
    return listed + ignored_in(reviewers) + errors_in(counts)


def _skipped(run: ReviewRun) -> list[str]:
    cases = {
        result.case.name: result.case for result in run.reviewers[0].results if result.case.skipped_rubrics
    }.values()
    whole = sum(case.is_skipped for case in cases)
    rubrics = f"{plural(sum(case.skipped_rubrics for case in cases), 'rubric')} skipped"
    return [f"{rubrics}, and with them {plural(whole, 'case')}" if whole else rubrics] if cases else []


def _untested(run: ReviewRun) -> Iterator[str]:
    results = [result for reviewer in run.reviewers for result in reviewer.results if result.case.own_skill]
    if names := {result.case.name for result in results if result.status == "skipped" and not result.case.is_skipped}:
        yield f"{plural(len(names), 'case')} of skills without rules skipped"
    if results and all(reviewer.setup.get("reviewer") == "heuristic" for reviewer in run.reviewers):
        yield "no prompt was tested"
    if run.skills_without_cases:
        yield f"{plural(len(run.skills_without_cases), 'skill')} without cases"


def _side_summary(run: ReviewRun) -> Iterator[str]:
    if run.ablation is not None:
        idle = {each.skill for each in run.ablation} - {
            each.skill for each in run.ablation if each.changed or not each.cases
        }
        yield f"{len(idle):,} of {plural(len({each.skill for each in run.ablation}), 'skill')} changed nothing"
    if errors := sum(reviewer.counts.errors for reviewer in run.side):
        yield f"{plural(errors, 'error')} {run.side_label}"


def _known(reviewer: ReviewerResult, show_held_out: bool) -> Iterator[Section]:
    cases = (each.case for each in reviewer.results if each.status == "known-failure")
    lines = {f"{case.name}: {case.known_failure}": None for case in cases if show_held_out or not case.held_out}
    if lines:
        yield Section(f"Known failures under {reviewer.name}", list(lines))


def _flaky(reviewer: ReviewerResult, show_held_out: bool) -> Iterator[Section]:
    names = reviewer.flaky() if reviewer.results[-1].repeat else []
    if names:
        by_case = reviewer.by_case()
        shown = [name for name in names if show_held_out or not by_case[name][0].case.held_out]
        lines = [f"{name}: {_how_it_varies(by_case[name])}" for name in shown]
        hidden = [plural(len(names) - len(shown), "held-out case")] if len(shown) < len(names) else []
        yield Section(f"Flaky under {reviewer.name}", lines + hidden)


def _how_it_varies(repeats: Sequence[CaseResult]) -> str:
    found = sorted({result.counts.matched for result in repeats})
    if len({result.status for result in repeats}) > 1 or len(found) == 1:
        return passes(repeats)
    return f"found {found[0]} to {found[-1]} of {plural(repeats[0].counts.expected, 'defect')}"
