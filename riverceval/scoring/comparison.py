"""Compares runs case by case, ranks the reviewers of one run, and says what the evidence supports."""

import os
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence

from msgspec import UNSET
from msgspec.structs import asdict

from riverceval.errors import InputError
from riverceval.model.comparison import (
    CHANGES,
    NOT_COMPARED,
    OUTCOMES,
    Agreement,
    Comparison,
    Delta,
    Dispute,
    Edits,
    MetricDelta,
    Pair,
    Ranking,
    Rival,
)
from riverceval.model.metrics import NEED_EVERY_LABEL, ROUNDING, Ratio, metric_name
from riverceval.model.record import Record
from riverceval.model.reply import USAGE_KEYS
from riverceval.model.results import CaseResult, Result
from riverceval.model.run import JUDGES_OF_PLACE, Floor, ReviewRun, SuiteRun
from riverceval.scoring.cases import CaseScore, ScoresByReviewer, case_scores
from riverceval.scoring.statistics import difference, interval, kappa, resample
from riverceval.scoring.verdicts import Paired, counts_for, deciding_metric, totals, weigh
from riverceval.text import listed, plural, relative

_VERDICTS_WORST_FIRST = ("worse", "inconclusive", "better")

Cases = Mapping[str, CaseScore]


class Sides(Record):
    """The cases of two reviewers that are compared, with the same case under the same name on both sides."""

    before_name: str
    after_name: str
    before: Cases
    after: Cases

    def paired(self, pair: Pair) -> Paired:
        """The cases that the pair has compared."""
        compared = pair.fields_by_case(OUTCOMES)
        return [(self.before[name], new) for name, new in self.after.items() if name in compared]


def compare(before: SuiteRun, after: SuiteRun, baseline: str, still_in_the_suites: Container[str] = ()) -> Comparison:
    """Compare a run with an earlier one, which `baseline` names.

    A case that only `before` has counts as removed, unless it is `still_in_the_suites`.
    """
    as_given = before.results, after.results
    before, after = _under_one_judge(before, after)
    old, new = case_scores(before), case_scores(after)
    every_side = [_sides(old, new, *names) for names in pair_reviewers(list(old), list(new), baseline)]
    if any(sides.before.keys().isdisjoint(sides.after) for sides in every_side):
        raise no_case_in_common(baseline)
    judges, is_rejudged = (before.judge_id, after.judge_id), before.judge_id != after.judge_id
    pairs = [_pair(sides, still_in_the_suites, is_rejudged=is_rejudged) for sides in every_side]
    gone = tuple(name for name in old if all(name != pair.before for pair in pairs))
    unpaired = (*gone, *(name for name in new if all(name != pair.after for pair in pairs)))
    warnings = [f'the reviewer "{name}" is in only one of the two runs, and is not compared' for name in unpaired]
    if as_given != (before.results, after.results):
        warnings.append("one of the runs was judged by place alone, so both are compared by place: save a new baseline")
    for sides, pair in zip(every_side, pairs, strict=True):
        warnings += [*_baseline_warnings(sides, pair), *_overfitting_warnings(sides, pair)]
    return _combined(pairs, relative(baseline)).replace(
        agreement=_agreement(every_side, pairs, judges) if is_rejudged else UNSET,
        reviewers_not_compared=unpaired,
        reviewers_gone=gone or UNSET,
        warnings=tuple(warnings),
    )


def judges_compare(one: str, other: str) -> bool:
    return one == other or {one, other} == set(JUDGES_OF_PLACE)


def _under_one_judge(before: SuiteRun, after: SuiteRun) -> tuple[SuiteRun, SuiteRun]:
    """Both by place, if one is of `place` and the other of the default judge. Otherwise as they are."""
    if before.judge_id == after.judge_id or not judges_compare(before.judge_id, after.judge_id):
        return before, after
    assert isinstance(before, ReviewRun) and isinstance(after, ReviewRun)
    from riverceval.scoring.place_baselines import keeping_clear_losses

    return before.by_place(), keeping_clear_losses(before, after).by_place()


def what_it_leaves_out(run: SuiteRun, baseline: SuiteRun) -> str:
    """What the baseline has that this run was told to leave out. Cases that were deleted, or other suites, are not."""
    before, after = (next(iter(case_scores(each).values())) for each in (baseline, run))
    old, new = ({name: case.worst for name, case in each.items()} for each in (_named_as_in(after, before), after))
    missing, shared = [case for name, case in old.items() if name not in new], old.keys() & new.keys()
    if run.meta.partial and missing and (not baseline.meta.partial or shared == new.keys()):
        return f"{len(missing):,} of its {plural(len(old), 'case')}"
    if not shared:
        return ""
    if not set(baseline.meta.suites) <= set(run.meta.suites):
        files = {case.source.file for case in missing if case.source}
        files -= {case.source.file for case in new.values() if case.source}
        if still_there := sorted(file for file in files if os.path.exists(file)):
            return f"the cases of {listed(still_there)}"
    if run.results.keys() < baseline.results.keys():
        return f"its results of {listed([name for name in baseline.results if name not in run.results])}"
    if run.results.keys().isdisjoint(baseline.results):
        return ""
    if any(_skipped_rubrics(new[name]) and not _skipped_rubrics(old[name]) for name in shared):
        return "its rubrics"
    repeats_then, repeats_now = map(_repeats, (baseline, run))
    return f"{repeats_then - repeats_now} of its {repeats_then} repeats" if repeats_now < repeats_then else ""


def _repeats(run: SuiteRun) -> int:
    return 1 + max(result.repeat for own in run.results.values() for result in own)


def _skipped_rubrics(result: Result) -> bool:
    return isinstance(result, CaseResult) and bool(result.skipped_rubrics)


def compare_with_ref(before: SuiteRun, after: SuiteRun, ref: str, edits: Edits) -> Comparison:
    """For `--against`. Both runs have the same reviewers, but `before` lacks the cases of new skills."""
    old, new = case_scores(before), case_scores(after, with_former=True)
    every_side = [_sides(old, new, name, name) for name in new]
    pairs = [_pair(sides, edits=edits) for sides in every_side]
    warnings = [line for each in zip(every_side, pairs, strict=True) for line in _overfitting_warnings(*each)]
    return _combined(pairs, ref).replace(against=ref, warnings=tuple(warnings))


def compare_reviewers(scores: ScoresByReviewer, name_of_run: str) -> Comparison:
    """Each further reviewer of a run against its first."""
    if len(scores) < 2:
        raise InputError("has only one reviewer", file=name_of_run, hint="name a second run to compare it with")
    return _combined(rivals_of_the_first(scores), relative(name_of_run)).replace(of_rivals=True)


def rivals_of_the_first(scores: ScoresByReviewer) -> tuple[Pair, ...]:
    first, *others = scores
    return tuple(_pair(_sides(scores, scores, first, name)) for name in others)


def sides_of(comparison: Comparison, before: SuiteRun, after: SuiteRun) -> list[Sides]:
    """The cases behind each of a comparison's pairs, for its report."""
    before, after = _under_one_judge(before, after)
    old, new = case_scores(before), case_scores(after, with_former=bool(comparison.against))
    return [_sides(old, new, pair.before, pair.after) for pair in comparison.pairs]


def pair_reviewers(before: Sequence[str], after: Sequence[str], baseline: str) -> list[tuple[str, str]]:
    """Reviewers pair by name, or with each other when each run has one."""
    if len(before) == len(after) == 1:
        return [(before[0], after[0])]
    if pairs := [(name, name) for name in after if name in before]:
        return pairs
    raise InputError(
        f"has none of the reviewers {', '.join(after)}", file=baseline, hint=f"it has: {', '.join(before)}"
    )


def no_case_in_common(baseline: str) -> InputError:
    return InputError("has no case in common with the other run", file=baseline, hint="is it of another suite?")


def rank(scores: ScoresByReviewer) -> Ranking:
    """Sort the reviewers of one run, and test the leader against each of the others."""
    metric = deciding_metric([[case for cases in scores.values() for case in cases.values()]])
    value = {name: Ratio.sum(case.ratios[metric] for case in cases.values()).value for name, cases in scores.items()}
    errors = {name: sum(case.error for case in cases.values()) for name, cases in scores.items()}

    def standing(name: str) -> tuple[bool, float, int, int]:
        """Recall does not see noise, so of two that tie on it, the one that says less comes first."""
        findings = sum(review.counts.found for case in scores[name].values() for review in case.reviews)
        return value[name] is None, -(value[name] or 0), errors[name], findings if metric == "recall" else 0

    leader, *others = sorted(scores, key=standing)

    def rival(name: str) -> Rival:
        shared = ((case, scores[leader][each]) for each, case in scores[name].items() if each in scores[leader])
        # A crash lowers a score, but is no evidence of how well anyone reviews.
        finished = [pair for pair in shared if not any(case.error or case.skipped for case in pair)]
        return Rival(
            name=name,
            lead=difference(value[name], value[leader]),
            paired_lead=difference(*totals(finished, metric)),
            **asdict(weigh(finished, metric)),
        )

    return Ranking(
        metric=metric,
        order=(leader, *others),
        leader=leader,
        runner_up=others[0],
        score=value[leader],
        leads=tuple(map(rival, others)),
    )


def beside_the_floor(ranking: Ranking, close_floor: Floor | None) -> Ranking:
    """No lead is real in a suite where guessing comes close to the leader."""
    if not close_floor:
        return ranking
    leads = tuple(each.replace(verdict="inconclusive", cases_needed=None) for each in ranking.leads)
    return ranking.replace(leads=leads, close_blind_reviewer=close_floor.name)


def _sides(before: ScoresByReviewer, after: ScoresByReviewer, before_name: str, after_name: str) -> Sides:
    new = after[after_name]
    return Sides(before_name, after_name, _named_as_in(new, before.get(before_name, {})), new)


def _named_as_in(after: Cases, before: Cases) -> Cases:
    """A case's name gains its suite's path in a run where another suite has it too, and it is still the same case."""
    if before.keys() <= after.keys():
        return before

    def identity(name: str, case: CaseScore) -> tuple[str, str | None]:
        file = case.worst.source.file if case.worst.source else None
        own, _, suite = name.removesuffix(")").rpartition(" (")
        return own if own and file and file.startswith(suite) else name, file

    new_names = {identity(name, case): name for name, case in after.items() if name not in before}
    return {name if name in after else new_names.get(identity(name, old), name): old for name, old in before.items()}


def _pair(
    sides: Sides, still_in_the_suites: Container[str] = (), edits: Edits | None = None, *, is_rejudged: bool = False
) -> Pair:
    names: dict[str, list[str]] = {field: [] for field in (*CHANGES, *OUTCOMES)}
    for name in sides.before:
        if name not in sides.after:
            names["not_run" if name in still_in_the_suites else "removed"].append(name)
    paired = []
    for name, new in sides.after.items():
        change = _change(sides.before.get(name), new, is_rejudged)
        if change := edits.label(name, change) if edits else change:
            names[change].append(name)
        if change not in NOT_COMPARED:
            paired.append((sides.before[name], new))
            names[_outcome(sides.before[name], new)].append(name)
    metric = deciding_metric([[old for old, _ in paired], [new for _, new in paired]])
    return Pair(
        before=sides.before_name,
        after=sides.after_name,
        metrics=_metric_deltas(paired, list(next(iter(sides.after.values())).ratios)),
        usage=_usage_deltas(paired),
        **asdict(weigh(paired, metric)),
    ).replace(**{field: tuple(cases) for field, cases in names.items()})


def _combined(pairs: Sequence[Pair], baseline: str) -> Comparison:
    worst = min(pairs, key=lambda pair: _VERDICTS_WORST_FIRST.index(pair.verdict))
    of_all = {
        field: tuple(dict.fromkeys(name for pair in pairs for name in pair.names(field)))
        for field in (*CHANGES, *OUTCOMES)
    }
    each_apart = tuple(pairs) if len(pairs) > 1 else UNSET
    return Comparison(**asdict(worst), baseline=baseline, reviewers=each_apart).replace(**of_all)


def _change(old: CaseScore | None, new: CaseScore, is_rejudged: bool) -> str | None:
    """Which of CHANGES a case is under. None when it is just as it was."""
    if old is None:
        return "added"
    if old.skipped or new.skipped:
        return "regressed" if old.passes else "skipped"
    if old.worst.fingerprint and new.worst.fingerprint and old.worst.fingerprint != new.worst.fingerprint:
        return "changed"
    if old.error or new.error:
        return "errored"
    if is_rejudged:
        return "rejudged"
    if new.by_meaning and _summaries(old) != _summaries(new):
        return "changed"
    moves = new.moves_since(old).values()
    return "regressed" if any(after > before for before, after in moves) else "improved" if moves else None


def _summaries(case: CaseScore) -> list[str]:
    return sorted(defect.summary or "" for defect in case.reviews[0].expected)


def _outcome(old: CaseScore, new: CaseScore) -> str:
    if old.passes == new.passes:
        return "still_passing" if new.passes else "still_failing"
    return "fixed" if new.passes else "broke"


def _metric_deltas(paired: Paired, metrics: Sequence[str]) -> dict[str, MetricDelta]:
    deltas = dict.fromkeys(metrics, MetricDelta())
    if not paired:
        return deltas
    unknown = NEED_EVERY_LABEL if any(case.has_unlabelled for pair in paired for case in pair) else ()
    samples = resample(
        [
            tuple(case.ratios[each] if counts_for(each, *pair) else Ratio(0, 0) for each in metrics for case in pair)
            for pair in paired
        ]
    )
    for metric, old_sample, new_sample in zip(metrics, samples[::2], samples[1::2], strict=True):
        if metric not in unknown:
            old, new = totals([pair for pair in paired if counts_for(metric, *pair)], metric)
            span = interval(map(difference, old_sample, new_sample))
            deltas[metric] = MetricDelta(old, new, difference(old, new), *(span.low, span.high) if span else ())
    return deltas


def _usage_deltas(paired: Paired) -> dict[str, Delta]:
    """For one pass over the paired cases. What only one of the runs reports is left out."""
    deltas = {}
    for key in USAGE_KEYS:
        old, new = ([amount for pair in paired if (amount := pair[side].mean_stat(key)) is not None] for side in (0, 1))
        if old and new:
            deltas[key] = Delta(sum(old), sum(new), sum(new) - sum(old))
    return deltas


def _baseline_warnings(sides: Sides, pair: Pair) -> Iterator[str]:
    if errors := sum(sides.before[name].error for name in pair.errored):
        yield f"the baseline has errors in {plural(errors, 'case')}, which cannot be compared: save a new one"
    if pair.changed and not pair.paired:
        yield "the cases have changed since the baseline, so nothing was compared: save a new baseline"


def _overfitting_warnings(sides: Sides, pair: Pair) -> Iterator[str]:
    paired = sides.paired(pair)
    dev, held_out = ([each for each in paired if bool(each[1].worst.held_out) == side] for side in (False, True))
    dev_gain, held_out_gain = (difference(*totals(part, pair.judged_on)) or 0 for part in (dev, held_out))
    if held_out and dev_gain > ROUNDING >= held_out_gain:
        yield (
            f"{pair.after}: {metric_name(pair.judged_on)} rose on dev cases but not on held-out ones, "
            "so the change may be fitted to the dev cases"
        )


def _agreement(every_side: Sequence[Sides], pairs: Sequence[Pair], judges: tuple[str, str]) -> Agreement:
    """How far two judges agree on the reviews that both have seen."""
    decisions: list[tuple[bool, bool]] = []
    disputed, other_reviews = [], set()
    for sides, pair in zip(every_side, pairs, strict=True):
        for name in pair.rejudged:
            for old, new in zip(sides.before[name].reviews, sides.after[name].reviews, strict=False):
                if old.matches is None or new.matches is None or _shown_to_a_judge(old) != _shown_to_a_judge(new):
                    other_reviews.add((pair.after, name))
                    continue
                missed_before, missed_after = set(old.not_found), set(new.not_found)
                for index, defect in enumerate(new.expected):
                    before, after = index not in missed_before, index not in missed_after
                    decisions.append((before, after))
                    if before != after:
                        summary = defect.summary or defect.short_name
                        disputed.append(Dispute(pair.after, name, index, summary, before, after))
    return Agreement(judges, len(decisions), kappa(decisions), tuple(disputed), len(other_reviews))


def _shown_to_a_judge(review: CaseResult) -> object:
    """The order of the findings does not matter."""
    findings = Counter((each.file, each.line, each.end_line, each.severity, each.message) for each in review.findings)
    return findings, [(each.short_name, each.summary) for each in review.expected]
