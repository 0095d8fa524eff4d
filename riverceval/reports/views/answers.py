"""The plain sentences that answer "who is best, and is the lead real?"."""

from collections.abc import Iterator, Sequence

from msgspec.structs import astuple

from riverceval.model.comparison import FEWEST_CASES, SIGNIFICANCE, Evidence
from riverceval.model.metrics import metric_name, percent
from riverceval.model.ranking import Ranking
from riverceval.model.review_run import ReviewerResult, ReviewRun
from riverceval.text import dollars, plural

ON_RECALL = "Recall alone counts while findings are unlabelled, and it rewards flagging more."
_MOST_CASES_NAMED = 10_000
_MOST_NAMED = 4


def lead_of(ranking: Ranking) -> str:
    """Without a full stop, since the closing line has it too."""
    leader, (runner_up, lead, paired, evidence, paired_lead) = ranking.leader, astuple(ranking.rivals[0])
    metric = metric_name(ranking.metric)
    if lead is None or not paired:
        why = f"{metric} is n/a" if paired else "they finished no case in common"
        return f"{leader} and {runner_up} cannot be ranked, because {why}"
    if abs(lead) < 1e-9:
        tied = [leader, *(rival.name for rival in ranking.rivals if rival.lead is not None and rival.lead < 1e-9)]
        return f"{listed(tied)} tie at {percent(ranking.score)} {metric}"
    leads = f"{leader} leads {runner_up} by {points(lead)} of {metric}"
    if paired_lead is not None and abs(paired_lead - lead) > 1e-9:
        on_those = f"on the {plural(paired, 'case')} that both finished"
        if abs(paired_lead) < 1e-9:
            return f"{leads}, but they tie {on_those}"
        leads += f", and {'leads' if paired_lead > 0 else 'is behind'} by {points(paired_lead)} {on_those}"
    if evidence.p_value <= SIGNIFICANCE and (
        evidence.verdict == "inconclusive" or evidence.judged_on != ranking.metric
    ):
        return f"{leads}, but its pass rate is lower, by more than chance"
    return f"{leads}, {chance_of(evidence)}"


def who_never_ran(run: ReviewRun) -> str:
    """Says so if a reviewer that the answer would name has failed on every case."""
    named = run.ranking.order[:2] if run.ranking else [run.reviewers[0].name]
    failed = [each.name for each in run.reviewers if each.counts.errors == each.counts.cases - each.counts.skipped]
    return f"Every review by {listed(failed)} ended in an error" if set(named) & set(failed) else ""


def ranking_caveats(ranking: Ranking) -> Iterator[str]:
    runner_up, *others = ranking.rivals
    yield from filter(None, [what_it_would_take(runner_up.evidence, runner_up.paired)])
    close = [rival.name for rival in ranking.rivals if rival.paired and rival.evidence.verdict != "better"]
    behind = [rival.name for rival in ranking.rivals if rival.evidence.verdict == "better"]
    if others and behind:
        who = listed(behind) if len(behind) <= _MOST_NAMED else f"The other {len(behind)}"
        clearly = f"{who} {'is' if len(behind) == 1 else 'are'} behind by more than chance."
        yield f"{listed(close)} could be as good as {ranking.leader}. {clearly}" if close else clearly
    if ranking.metric == "recall":
        yield ON_RECALL


def score_of(reviewer: ReviewerResult) -> str:
    counts, repeats = reviewer.counts, reviewer.repeats
    if not counts.expected:
        cases = plural(reviewer.case_count, "case")
        return f"{reviewer.name} makes {_mean(counts.found, repeats, 'finding')} in {cases}, and no defect is known"
    found = f"{counts.matched / repeats:,.1f}".removesuffix(".0")
    finds = f"{reviewer.name} finds {found} of {_mean(counts.expected, repeats, 'defect')}"
    others = [_mean(counts.false_positives, repeats, "false positive")]
    others += [_mean(counts.unlabelled, repeats, "unlabelled finding")] if counts.unlabelled else []
    return f"{finds}, with {' and '.join(others)}" + (f", averaged over {repeats} repeats" if repeats > 1 else "")


def scorecard_caveats(run: ReviewRun) -> Iterator[str]:
    by_name = {reviewer.name: reviewer for reviewer in run.reviewers}
    best = by_name[run.ranking.leader] if run.ranking else run.reviewers[0]
    if run.ranking:
        yield from ranking_caveats(run.ranking)
        second = by_name[run.ranking.rivals[0].name]
        if (own := best.cost_per_defect()) and (theirs := second.cost_per_defect()):
            yield f"Each defect found costs {dollars(own)} with {best.name}, and {dollars(theirs)} with {second.name}."
    elif (cases := best.case_count) < FEWEST_CASES and best.counts.expected and not run.comparison:
        yield f"{_too_few(cases)}: a comparison needs at least {FEWEST_CASES}, and about 100 to see a 10-point gain."
    errors = ((each.name, each.counts_by_case().errors) for each in run.reviewers)
    if failed := [f"{name} in {plural(count, 'case')}" for name, count in errors if count]:
        yield f"Errors lower the scores: {listed(failed)}."
    if run.floor:
        name, blind = run.floor
        metric = "recall" if best.counts.unlabelled or blind.unlabelled else "f1"
        own, guessed = best.counts.ratios()[metric].value, blind.ratios()[metric].value
        if own is not None and guessed and guessed >= own:
            yield f"On {metric_name(metric)}, {best.name} does no better than {name}, which never reads the code."


def chance_of(evidence: Evidence) -> str:
    if evidence.p_value > SIGNIFICANCE:
        return "which could be chance"
    return f"which is unlikely to be chance (p = {evidence.p_value:.2g})"


def what_it_would_take(evidence: Evidence, paired: int) -> str:
    needed = evidence.cases_needed
    about = needed and (f"about {needed:,}" if needed <= _MOST_CASES_NAMED else f"over {_MOST_CASES_NAMED:,}")
    if 0 < paired < FEWEST_CASES:
        if not about:
            return f"{_too_few(paired)}, which takes at least {FEWEST_CASES}."
        return f"{_too_few(paired)}: it would take {about} cases to confirm a difference of this size."
    return f"It would take {about} cases, not {paired:,}, to confirm a difference of this size." if about else ""


def points(difference: float) -> str:
    size = abs(difference) * 100
    return f"{size:.1f} points" if size >= 0.05 else "less than 0.1 points"


def listed(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _too_few(cases: int) -> str:
    subject = "One case is" if cases == 1 else f"{cases} cases are"
    return f"{subject} too few for any verdict"


def _mean(total: int, repeats: int, noun: str) -> str:
    return plural(total // repeats, noun) if total % repeats == 0 else f"{total / repeats:,.1f} {noun}s"
