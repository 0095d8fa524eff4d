"""The plain sentences of a report, which answer the questions that the reader came with."""

from collections import Counter
from collections.abc import Iterator, Sequence

from riverceval.model.comparison import (
    FEWEST_CASES,
    OUTCOMES,
    SIGNIFICANCE,
    Agreement,
    Comparison,
    Evidence,
    Pair,
    Ranking,
)
from riverceval.model.metrics import ROUNDING, f1_or_recall, metric_name, percent
from riverceval.model.run import ReviewerResult, ReviewRun
from riverceval.reports.entries import Entry
from riverceval.reports.usage import STAT_NAMES, amount_of
from riverceval.text import MOST_LISTED, dollars, listed, plural

_ON_RECALL = "Only recall is compared until the findings are labelled, and it rewards flagging more."
_MOST_CASES_NEEDED = 10_000


def some_or_all(count: int, total: int, noun: str) -> str:
    """Such as "2 of 3 cases", or "all 3 cases"."""
    return f"all {plural(total, noun)}" if count == total > 1 else f"{count:,} of {plural(total, noun)}"


# Did every case pass?


def how_many_failed(entries: Sequence[Entry]) -> str:
    checked = _count_checked(entries)
    errors = {entry.name for entry in entries if entry.status == "error"}
    failed = {entry.name for entry in entries if entry.status == "fail" and not entry.is_healed} - errors
    cases = plural(checked, "case")
    if errors:
        return how_many_errors(entries, f", and {len(failed):,} failed" if failed else "")
    if failed:
        return f"{len(failed):,} of {cases} failed."
    if healed := {entry.name for entry in entries if entry.is_healed}:
        return f'No case failed, but "knownFailure" must be removed from {plural(len(healed), "case")} that passed.'
    if not checked:
        return "No case was checked."
    others = len({entry.name for entry in entries}) - checked
    passed = "The one case passed" if checked == 1 else f"All {cases} passed"
    return f"{passed}, apart from {others:,} skipped or known to fail." if others else f"{passed}."


def how_many_errors(entries: Sequence[Entry], ending: str = "") -> str:
    errors = [entry for entry in entries if entry.status == "error"]
    lack_recordings = all(entry.problems[0].code == "no-recording" for entry in errors)
    what = "lacked a current recording" if lack_recordings else "ended in an error"
    return f"{len({entry.name for entry in errors}):,} of {plural(_count_checked(entries), 'case')} {what}{ending}."


def _count_checked(entries: Sequence[Entry]) -> int:
    return len({entry.name for entry in entries if entry.status not in ("skipped", "known-failure")})


# Who is best, and is the lead real? The first three have no full stop, because the summary line uses them too.


def who_never_ran(run: ReviewRun) -> str:
    """Empty, unless a reviewer that the answer would name had an error in every case."""
    named = run.ranking.order[:2] if run.ranking else [run.reviewers[0].name]
    summaries = {reviewer.name: reviewer.summary for reviewer in run.reviewers}
    failed = [name for name, summary in summaries.items() if summary.errors == summary.cases - summary.skipped]
    if not set(named) & set(failed):
        return ""
    if all(each.judge for name in failed for each in run.results[name] if each.status == "error"):
        return f"The judge failed on every review by {listed(failed)}"
    return f"Every review by {listed(failed)} ended in an error"


def score_of(reviewer: ReviewerResult) -> str:
    summary, repeats = reviewer.summary, reviewer.summary.repeats
    if not summary.expected:
        cases = plural(summary.distinct_cases, "case")
        return f"{reviewer.name} makes {_mean(summary.found, repeats, 'finding')} in {cases}, and no defect is known"
    recall = summary.ratios()["recall"]
    found = f"{recall.hits / repeats:,.1f}".removesuffix(".0")
    finds = f"{reviewer.name} finds {found} of {_mean(int(recall.total), repeats, 'defect')}"
    others = [_mean(summary.false_positives, repeats, "false positive")]
    others += [_mean(summary.pending, repeats, "unlabelled finding")] if summary.pending else []
    if summary.outside_change:
        others.append(f"{_mean(summary.outside_change, repeats, 'finding')} outside the change")
    return f"{finds}, with {listed(others)}" + (f", averaged over {repeats} repeats" if repeats > 1 else "")


def blind_comes_close(name: str) -> str:
    return f"the blind reviewer {name} comes close or does better"


def lead_of(ranking: Ranking) -> str:
    if blind := ranking.close_blind_reviewer:
        scores = f"{ranking.leader} comes first with {percent(ranking.score)} {metric_name(ranking.metric)}"
        return f"{scores}, but {blind_comes_close(blind)}, so no lead is real"
    leader, second, metric = ranking.leader, ranking.leads[0], metric_name(ranking.metric)
    if second.lead is None or not second.paired:
        why = f"{metric} is n/a" if second.paired else "they finished no case in common"
        return f"{leader} and {second.name} cannot be ranked, because {why}"
    if abs(second.lead) < ROUNDING:
        tied = [leader, *(rival.name for rival in ranking.leads if rival.lead is not None and rival.lead < ROUNDING)]
        return f"{listed(tied)} tie at {percent(ranking.score)} {metric}"
    leads = f"{leader} leads {second.name} by {_points(second.lead)} of {metric}"
    if (paired_lead := second.paired_lead) is not None and abs(paired_lead - second.lead) > ROUNDING:
        on_those = f"on the {plural(second.paired, 'case')} that both finished"
        if abs(paired_lead) < ROUNDING:
            return f"{leads}, but they tie {on_those}"
        leads += f", and {'leads' if paired_lead > 0 else 'is behind'} by {_points(paired_lead)} {on_those}"
    if second.p_value <= SIGNIFICANCE and (second.verdict == "inconclusive" or second.judged_on != ranking.metric):
        return f"{leads}, but its pass rate is lower, by more than chance"
    return f"{leads}, {_chance_of(second)}"


def ranking_caveats(ranking: Ranking) -> Iterator[str]:
    second, *others = ranking.leads
    yield from cases_needed(second)
    close = [rival.name for rival in ranking.leads if rival.paired and rival.verdict != "better"]
    behind = [rival.name for rival in ranking.leads if rival.verdict == "better"]
    if others and behind:
        who = listed(behind) if len(behind) <= MOST_LISTED else f"The other {len(behind)}"
        clearly = f"{who} {'is' if len(behind) == 1 else 'are'} behind by more than chance."
        yield f"{listed(close)} could be as good as {ranking.leader}. {clearly}" if close else clearly
    if ranking.metric == "recall":
        yield _ON_RECALL


def scorecard_caveats(run: ReviewRun) -> Iterator[str]:
    summaries = {reviewer.name: reviewer.summary for reviewer in run.reviewers}
    leader = run.ranking.leader if run.ranking else run.reviewers[0].name
    best = summaries[leader]
    if run.ranking:
        yield from ranking_caveats(run.ranking)
        second = run.ranking.runner_up
        if (own := best.cost_per_defect_usd) and (theirs := summaries[second].cost_per_defect_usd):
            yield f"Each defect found costs {dollars(own)} with {leader}, and {dollars(theirs)} with {second}."
    elif (cases := best.distinct_cases) < FEWEST_CASES and best.expected and not run.comparison:
        yield f"{_too_few(cases)}: a comparison needs at least {FEWEST_CASES}, and about 100 to see a 10-point gain."
    errors = ((each.name, each.counts_by_case().errors) for each in run.reviewers)
    if failed := [f"{name} in {plural(count, 'case')}" for name, count in errors if count]:
        yield f"Errors lower the scores: {listed(failed)}."
    if floor := run.close_floor:
        metric = f1_or_recall([best, floor.summary])
        own, guessed = (each.ratios()[metric].value or 0 for each in (best, floor.summary))
        how = "no better" if guessed >= own else "little better"
        yield f"On {metric_name(metric)}, {leader} does {how} than {floor.name}, which never reads the code."


def cases_needed(evidence: Evidence) -> Iterator[str]:
    """At most one sentence, on how many cases it would take to confirm a difference."""
    needed, paired = evidence.cases_needed, evidence.paired
    about = needed and (f"about {needed:,}" if needed <= _MOST_CASES_NEEDED else f"over {_MOST_CASES_NEEDED:,}")
    has_too_few = 0 < paired < FEWEST_CASES
    if has_too_few and about:
        yield f"{_too_few(paired)}: it would take {about} cases to confirm a difference of this size."
    elif has_too_few:
        yield f"{_too_few(paired)}, which takes at least {FEWEST_CASES}."
    elif about:
        yield f"It would take {about} cases, not {paired:,}, to confirm a difference of this size."


def _chance_of(evidence: Evidence) -> str:
    if evidence.p_value > SIGNIFICANCE:
        return "which could be chance"
    return f"which is unlikely to be chance (p = {evidence.p_value:.2g})"


def _points(difference: float) -> str:
    size = abs(difference) * 100
    return f"{size:.1f} points" if size >= 0.05 else "less than 0.1 points"


def _too_few(cases: int) -> str:
    subject = "One case is" if cases == 1 else f"{cases} cases are"
    return f"{subject} too few for any verdict"


def _mean(total: int, repeats: int, noun: str) -> str:
    return plural(total // repeats, noun) if total % repeats == 0 else f"{total / repeats:,.1f} {noun}s"


# What did my edit fix and break?


def is_unchanged(pair: Pair) -> bool:
    moved = pair.regressed or pair.improved
    return not moved and all(abs(each.delta or 0) < ROUNDING for each in pair.metrics.values())


def what_changed(comparison: Comparison, baseline: str) -> str:
    if not any(pair.paired for pair in comparison.pairs):
        return f"No case could be compared with {baseline}."
    if all(map(is_unchanged, comparison.pairs)):
        return f"Against {baseline}, {nothing_changed(comparison)}."
    changes = listed(_changes(_tally(comparison)))
    if comparison.verdict == "inconclusive":
        return f"Against {baseline}, {changes}."
    return f"{comparison.verdict.capitalize()} than {baseline}: {changes}."


def nothing_changed(comparison: Comparison) -> str:
    tally = _tally(comparison)
    failing = f" and {tally['still_failing']:,} still failing" if tally["still_failing"] else ""
    return f"no result changed: {plural(tally['still_passing'], 'case')} still passing{failing}"


def comparison_caveats(comparison: Comparison) -> Iterator[str]:
    for pair in comparison.pairs:
        sentences = [] if is_unchanged(pair) else list(_how_the_score_moved(pair))
        if text := " ".join([*sentences, *_how_usage_moved(pair)]):
            yield f"{pair.after}: {text}" if len(comparison.pairs) > 1 else text


def _tally(comparison: Comparison) -> Counter[str]:
    """How many cases had each outcome. One that several reviewers saw counts once, by its worst."""
    worst_first = ("broke", "worse", "fixed", "better", "still_failing", "still_passing")
    worst: dict[str, str] = {}
    for pair in comparison.pairs:
        drifts = dict.fromkeys(pair.regressed, "worse") | dict.fromkeys(pair.improved, "better")
        for name, outcome in pair.fields_by_case(OUTCOMES).items():
            label = outcome if outcome in ("broke", "fixed") else drifts.get(name, outcome)
            worst[name] = min(label, worst.get(name, label), key=worst_first.index)
    return Counter(worst.values())


def _changes(tally: Counter[str]) -> list[str]:
    fixed = "is fixed" if tally["fixed"] == 1 else "are fixed"
    parts: list[str] = []
    for label, words in {"fixed": fixed, "broke": "broke", "worse": "got worse", "better": "got better"}.items():
        if count := tally[label]:
            parts.append(f"{count:,} {words}" if parts else f"{plural(count, 'case')} {words}")
    if not tally["broke"]:
        return [*parts, "none broke"] if parts else ["no case is fixed", "none broke"]
    return parts if len(parts) > 1 else [*parts, "none is fixed"]


def score_movement(evidence: Evidence, delta: float) -> str:
    """One sentence, on how far the deciding metric moved, and whether that could be chance."""
    metric = metric_name(evidence.judged_on)
    subject = f"The {metric}" if " " in metric else metric.capitalize()
    moved = f"{subject} {'rose' if delta > 0 else 'fell'} by {_points(delta)}"
    if abs(delta) < ROUNDING:
        return f"{subject} is the same."
    if evidence.verdict == "inconclusive" and evidence.p_value <= SIGNIFICANCE:
        return f"{moved}, but the pass rate fell, by more than chance."
    return f"{moved}." if evidence.paired < FEWEST_CASES else f"{moved}, {_chance_of(evidence)}."


def _how_the_score_moved(pair: Pair) -> Iterator[str]:
    yield score_movement(pair, pair.metrics[pair.judged_on].delta or 0)
    yield from cases_needed(pair)
    if pair.judged_on == "recall":
        yield _ON_RECALL


def _how_usage_moved(pair: Pair) -> Iterator[str]:
    parts: list[str] = []
    for key, usage in pair.usage.items():
        before, after = usage.before or 0, usage.after or 0
        if abs(after - before) > ROUNDING:
            share = f" ({after / before - 1:+.0%})" if before and abs(after / before - 1) >= 0.005 else ""
            move = f"from {amount_of(key, before)} to {amount_of(key, after)}{share}"
            parts.append(f"{STAT_NAMES[key]} {move}" if parts else f"{STAT_NAMES[key]} went {move}")
    if parts:
        yield listed(parts).capitalize() + "."


# Do two judges agree?


def how_judges_agree(agreement: Agreement) -> str:
    judges = "the judges {} and {}".format(*agreement.judges)
    if not agreement.decisions:
        return f"{judges} saw no review in common, so nothing was compared"
    kappa = "n/a" if agreement.kappa is None else f"{agreement.kappa:.2f}"
    agreed = f"{agreement.decisions - len(agreement.disputed):,} of {plural(agreement.decisions, 'decision')}"
    left_out = f"; left out for other findings: {plural(agreement.other_reviews, 'review')}"
    return f"{judges} agree on {agreed} (kappa {kappa}){left_out if agreement.other_reviews else ''}"
