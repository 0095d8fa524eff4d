"""The views of `fixtures`, `eval` and `review`."""

from collections.abc import Iterator, Mapping, Sequence, Set

from msgspec import UNSET

from riverceval.model.diff import Diff
from riverceval.model.finding import Finding, reaches
from riverceval.model.metrics import Counts, percent
from riverceval.model.reply import stat_totals
from riverceval.model.results import CaseResult, by_case, worst_repeat
from riverceval.model.run import Ablated, ReviewerResult, ReviewRun
from riverceval.reports.entries import Entry, repeats_passed
from riverceval.reports.report import Cell, Report, Section, Table
from riverceval.reports.usage import review_spending, usage_tables
from riverceval.reports.views.answers import (
    blind_comes_close,
    how_many_errors,
    how_many_failed,
    lead_of,
    score_of,
    scorecard_caveats,
    who_never_ran,
)
from riverceval.reports.views.held_out import ViewInput, held_out_line
from riverceval.reports.views.scorecard import best_first, breakdowns, plot_points, scorecard
from riverceval.text import plural

_WHY_SKIPPED = {"only-a-rubric": "it has only a rubric", "no-rules": "its skill has no rules to run"}


def fixtures_view(run: ReviewRun, shown: ViewInput) -> Report:
    reviewers = run.reviewers
    summaries = [
        (f"{each.name}: " if len(reviewers) > 1 else "") + ", ".join([_passes(each), *_other_counts([each])])
        for each in reviewers
    ]
    report = _suite_view(run, shown, reviewers, summaries)
    return report.replace(answer=how_many_failed(report.entries))


def eval_view(run: ReviewRun, shown: ViewInput) -> Report:
    never_ran = who_never_ran(run)
    if run.ranking:
        answer = never_ran or lead_of(run.ranking)
        summaries = [", ".join(_other_counts(run.reviewers))]
    else:
        guessing = f", but {blind_comes_close(floor.name)}" if (floor := run.close_floor) else ""
        answer = never_ran or score_of(run.reviewers[0]) + guessing
        summaries = [", ".join([_score(run.reviewers[0]), *_other_counts(run.reviewers)])]
    report = _suite_view(run, shown, best_first(run), summaries)
    sentences = [f"{answer}.", *scorecard_caveats(run)]
    if run.comparison and run.status == "error" and not never_ran:
        sentences.insert(0, how_many_errors(report.entries))  # the comparison says what holds apart from that
    return report.replace(
        summary_start=answer if run.ranking else "",
        answer=sentences[0],
        caveats=sentences[1:],
        scorecard=scorecard(run),
        examples_of="failed",
        points=plot_points(run),
        tables=[*breakdowns(run), *report.tables],
    )


def review_view(run: ReviewRun, shown: ViewInput) -> Report:
    """The run has one case, which is the change, and the findings are the result."""
    results = {reviewer.name: reviewer.cases[0] for reviewer in run.reviewers}
    findings = [finding for result in results.values() for finding in result.findings]
    skills = {id for result in results.values() for id in result.skills}
    files = plural(run.meta.changed_files or 0, "changed file")
    entries = []
    for name, result in results.items():
        entry = _entry(name, [result], shown.diffs.get(result.name))
        notes = [*entry.notes, ("skills", ", ".join(result.skills) or "none")]
        entries.append(entry.replace(source=None, notes=notes))
    found = f"{plural(len(findings), 'finding')} in {files}, from {plural(len(skills), 'skill')}"
    prompts = ["only rules were run, and no prompt"] if _ran_only_rules(run) else []
    gates = [gate.message for gate in run.gates if findings and (run.status == "pass" or not gate.passed)]
    folder = run.meta.findings_folder or "."
    return Report(
        run=run,
        title="riverceval review",
        subject=entries[0].name,
        summary="; ".join([", ".join([found, *_other_counts(run.reviewers)]), *prompts, *gates]),
        answer="The review did not finish." if run.status == "error" else _what_was_found(findings, files),
        spending=review_spending(run),
        tables=usage_tables(run, run.reviewers),
        entries=entries,
        findings=findings,
        findings_folder="" if folder == "." else folder + "/",
        warnings=run.warnings,
    )


def _what_was_found(findings: Sequence[Finding], files: str) -> str:
    if not findings:
        return f"Nothing was found in {files}."
    severe = sum(reaches(finding.severity, "high") for finding in findings)
    of_them = f", {severe:,} of them high or critical" if severe else ""
    return f"{plural(len(findings), 'finding')} in {files}{of_them}."


def _suite_view(run: ReviewRun, shown: ViewInput, reviewers: Sequence[ReviewerResult], summaries: list[str]) -> Report:
    """What the reports of `fixtures` and `eval` share."""
    meta = run.meta
    known_failures = (_known_failures(reviewer, shown.held_out) for reviewer in reviewers)
    return Report(
        run=run,
        title=f"riverceval {meta.command}",
        subject=meta.suite,
        summary="; ".join([*filter(None, summaries), *_skipped_rubrics(run), *_untested(run), *_further_calls(run)]),
        facts=[("judge", Cell(meta.judge, aside=f"because {meta.judge_reason}"))] if meta.judge_reason else [],
        spending=review_spending(run),
        tables=[*([] if run.ablation is UNSET else [_ablation_table(run.ablation)]), *usage_tables(run, reviewers)],
        sections=[_flaky_cases(reviewer, shown.held_out) for reviewer in reviewers if reviewer.summary.flaky],
        known_failures=[section for section in known_failures if section.lines],
        entries=[entry for reviewer in reviewers for entry in _entries(reviewer, run, shown.diffs)],
        warnings=run.warnings,
    )


def _entries(reviewer: ReviewerResult, run: ReviewRun, diffs: Mapping[str, Diff]) -> list[Entry]:
    """An entry for each case, and then one for each error in the further calls of `--against` or `--ablate`."""
    entries = [_entry(reviewer.name, repeats, diffs.get(name)) for name, repeats in by_case(reviewer.cases).items()]
    if side := run.side:
        for name, (*_, last) in by_case(side.errors.get(reviewer.name, ())).items():
            entries.append(
                Entry(name, "error", reviewer.name, last.source or None, last.problems, side_label=side.label)
            )
    return entries


def _entry(reviewer: str, repeats: Sequence[CaseResult], diff: Diff | None) -> Entry:
    """A case is shown by its worst repeat."""
    result = worst_repeat(repeats)
    return Entry(
        name=result.name,
        status=result.status,
        reviewer=reviewer,
        source=result.source or None,
        problems=result.problems,
        notes=tuple(_notes(result, repeats)),
        review=result,
        diff=diff,
        unlabelled=result.counts.pending,
        duration_ms=result.duration_ms,
        stats=result.stats,
    )


def _notes(result: CaseResult, repeats: Sequence[CaseResult]) -> Iterator[tuple[str, str]]:
    if len(repeats) > 1:
        yield "repeats", repeats_passed(repeats)
    if result.skills_loaded is not UNSET:
        yield "skills loaded", ", ".join(result.skills_loaded) or "none"
    if result.skipped_for:
        yield "skipped", _WHY_SKIPPED[result.skipped_for]
    if result.status == "known-failure":
        yield "known failure", result.known_failure or ""
    for ruling in result.rubric or ():
        if ruling.holds:
            yield "rubric holds", f"{ruling.text} ({ruling.reason})" if ruling.reason else ruling.text
    if result.ending:
        yield "ended", result.ending


# The parts of the summary line


def _passes(reviewer: ReviewerResult) -> str:
    summary, counts = reviewer.summary, reviewer.counts_by_case()
    if counts.known_failures:  # they are counted apart
        worst = map(worst_repeat, by_case(reviewer.cases).values())
        counts = Counts.sum(each.counts for each in worst if each.status != "known-failure")
    passed = f"{counts.passed:,} of {plural(counts.checked, 'case')} passed"
    if summary.repeats == 1:
        passed += f" ({percent(counts.ratios()['passRate'].value)})"
    else:
        passed += f" all {summary.repeats} repeats ({summary.passed:,} of {summary.checked:,} repeats passed)"
    return f"{passed}, {counts.guards_tripped:,} of {plural(counts.guards, 'guard case')} tripped"


def _score(reviewer: ReviewerResult) -> str:
    summary = reviewer.summary
    cases, repeats, wrong = summary.distinct_cases, summary.repeats, summary.false_positives
    if not summary.labelled:
        found = f"{plural(summary.found, 'finding')} in {plural(cases, 'unlabelled case')}"
        found += f" and {repeats} repeats" if repeats > 1 else ""
        return f"{found}, {wrong:,} of them on guard cases" if wrong else found
    hits, total = summary.ratios()["recall"] if summary.pending else (summary.matched, summary.expected)
    details = f"{hits:,} of {total:,} found, {plural(wrong, 'false positive')}"
    details += f", summed over {repeats} repeats of {plural(cases, 'case')}" if repeats > 1 else ""
    if summary.pending and (estimate := summary.precision_estimate):
        details += f"; precision {percent(estimate.low)} to {percent(estimate.high)} by a sample"
    score = f"recall {percent(summary.recall)}" if summary.pending else f"F1 {percent(summary.f1)}"
    return f"{score} ({details})"


def _other_counts(reviewers: Sequence[ReviewerResult]) -> Iterator[str]:
    """What a score leaves out."""
    if known := max(each.counts_by_case().known_failures for each in reviewers):
        yield plural(known, "known failure")
    if unlabelled := sum(each.summary.pending for each in reviewers):
        yield plural(unlabelled, "unlabelled finding")
    if outside := sum(each.summary.outside_change for each in reviewers):
        yield f"{plural(outside, 'finding')} outside the change"
    if ignored := int(sum(stat_totals(each.cases).get("ignored", 0) for each in reviewers)):
        yield f"{ignored:,} ignored by a comment"
    if errors := sum(each.counts_by_case().errors for each in reviewers):
        yield plural(errors, "error")


def _skipped_rubrics(run: ReviewRun) -> Iterator[str]:
    if cases := {result.name: result for result in run.reviewers[0].cases if result.skipped_rubrics}.values():
        rubrics = f"{plural(sum(case.skipped_rubrics or 0 for case in cases), 'rubric')} skipped"
        whole = sum(case.skipped_for == "only-a-rubric" for case in cases)
        yield f"{rubrics}, and with them {plural(whole, 'case')}" if whole else rubrics


def _untested(run: ReviewRun) -> Iterator[str]:
    """What a run of the cases beside skills says nothing about."""
    results = [result for reviewer in run.reviewers for result in reviewer.cases if result.own_skill]
    if names := {result.name for result in results if result.skipped_for == "no-rules"}:
        yield f"{plural(len(names), 'case')} of skills without rules skipped"
    if results and _ran_only_rules(run):
        yield "no prompt was tested"
    if run.skills_without_cases:
        yield f"{plural(len(run.skills_without_cases), 'skill')} without cases"
    if run.cases_left_out:
        yield f"{plural(run.cases_left_out, 'case')} of other tools left out (--cases SKILL runs them)"


def _ran_only_rules(run: ReviewRun) -> bool:
    return all(setup.reviewer == "heuristic" for setup in run.meta.reviewers.values())


def _further_calls(run: ReviewRun) -> Iterator[str]:
    """What came of `--ablate` and `--against`."""
    if run.ablation is not UNSET:
        skills = {each.skill for each in run.ablation}
        idle = skills - {each.skill for each in run.ablation if each.changed or not each.cases}
        yield f"{len(idle):,} of {plural(len(skills), 'skill')} changed nothing"
    if run.side and (errors := sum(len(by_case(own)) for own in run.side.errors.values())):
        yield f"{plural(errors, 'error')} {run.side.label}"


# Tables and lists


def _ablation_table(ablation: Sequence[Ablated]) -> Table:
    has_several_reviewers = len({each.reviewer for each in ablation}) > 1
    rows = [
        [
            f"[{each.reviewer}] {each.skill}" if has_several_reviewers else each.skill,
            f"{each.cases:,}",
            f"{each.changed:,}",
            percent(each.with_it),
            percent(each.without_it),
            "changes nothing" if each.cases and not each.changed else each.verdict,
            f"{each.tokens:,}",
        ]
        for each in ablation
    ]
    header = ["skill", "cases", "changed", "with", "without", "verdict", "tokens"]
    return Table("What each skill adds", header, rows, "Pass rates, and about how many tokens it adds to a prompt.")


def _known_failures(reviewer: ReviewerResult, held_out: Set[str]) -> Section:
    reasons = {each.name: each.known_failure for each in reviewer.cases if each.status == "known-failure"}
    lines = [f"{name}: {reason}" for name, reason in reasons.items() if name not in held_out]
    return Section(f"Known failures under {reviewer.name}", lines)


def _flaky_cases(reviewer: ReviewerResult, held_out: Set[str]) -> Section:
    names, repeats = reviewer.summary.flaky, by_case(reviewer.cases)
    lines = [f"{name}: {_how_it_varies(repeats[name])}" for name in names if name not in held_out]
    return Section(f"Flaky under {reviewer.name}", lines + held_out_line(len(names) - len(lines)))


def _how_it_varies(repeats: Sequence[CaseResult]) -> str:
    found = sorted({result.counts.matched for result in repeats})
    if len({result.status for result in repeats}) > 1 or len(found) == 1:
        return repeats_passed(repeats)
    return f"found {found[0]} to {found[-1]} of {plural(repeats[0].counts.expected, 'defect')}"
