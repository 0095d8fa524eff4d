"""Compares runs case by case, and says what the evidence supports."""

from collections.abc import Container, Iterator, Mapping, Sequence

from riverceval.errors import InputError
from riverceval.model.comparison import CHANGES, LEFT_OUT, Comparison, Delta, Pair
from riverceval.model.metrics import NEED_EVERY_LABEL, metric_name
from riverceval.model.run import Gate
from riverceval.model.saved_run import CaseScore, SavedRun
from riverceval.model.usage import USAGE_KEYS
from riverceval.scoring.agreement import agreement
from riverceval.scoring.statistics import difference, interval, resample
from riverceval.scoring.verdicts import Records, metric_for, values, weigh
from riverceval.text import plural

_ROUNDING = 1e-9
_UNKNOWN = Delta(None, None, None, None, None)

Cases = Mapping[str, CaseScore]


def compare_runs(before: SavedRun, after: SavedRun, in_the_suites: Container[str] = ()) -> Comparison:
    """A case that only `before` has was removed, unless it is still `in_the_suites`."""
    if before.kind != after.kind:
        raise InputError(f"is a {after.kind} run, and {before.file} is a {before.kind} run", file=after.file)
    names = paired_reviewers(
        before, {name: [*cases, *_other_names(before, cases)] for name, cases in after.reviewers.items()}
    )
    judges = before.judge, after.judge
    pairs = [_pair(old, new, before.reviewers[old], after.reviewers[new], judges, in_the_suites) for old, new in names]
    gone = tuple(name for name in before.reviewers if name not in dict(names))
    new = tuple(name for name in after.reviewers if name not in dict(names).values())
    warnings = [f'the reviewer "{name}" is in only one of the two runs, and is not compared' for name in (*gone, *new)]
    warnings += (line for pair in pairs for line in _warnings(pair))
    agreed = agreement(pairs, judges) if before.judge != after.judge else None
    return Comparison(before.file, tuple(pairs), tuple(warnings), gone, new, agreed)


def compare_with_ref(before: SavedRun, after: SavedRun) -> Comparison:
    """Both are of the same cases and reviewers. `before` is named for its ref, and lacks the cases of new skills."""
    judges = after.judge, after.judge
    pairs = [
        _pair(name, name, before.reviewers.get(name, {}), own, judges, ()) for name, own in after.reviewers.items()
    ]
    warnings = (line for pair in pairs for line in _overfitting(pair))
    return Comparison(before.file, tuple(pairs), tuple(warnings), ref=before.file)


def compare_reviewers(run: SavedRun) -> Comparison:
    """Each further reviewer of a run against its first."""
    _, *others = run.reviewers
    if not others:
        raise InputError("has only one reviewer", file=run.file, hint="name a second run to compare it with")
    return Comparison(run.file, tuple(against_the_first(run, name) for name in others), (), of_rivals=True)


def against_the_first(run: SavedRun, name: str) -> Pair:
    first = next(iter(run.reviewers))
    return _pair(first, name, run.reviewers[first], run.reviewers[name], (run.judge, run.judge), ())


def paired_reviewers(baseline: SavedRun, cases: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
    """Reviewers pair by name, or with each other when each run has one. `cases` has the case names of each reviewer."""
    pairs = [(name, name) for name in cases if name in baseline.reviewers]
    if len(cases) == len(baseline.reviewers) == 1:
        pairs = list(zip(baseline.reviewers, cases, strict=True))
    if not pairs:
        hint = f"it has: {', '.join(baseline.reviewers)}"
        raise InputError(f"has none of the reviewers {', '.join(cases)}", file=baseline.file, hint=hint)
    if any(baseline.reviewers[old].keys().isdisjoint(cases[new]) for old, new in pairs):
        raise InputError("has no case in common with the other run", file=baseline.file, hint="is it of another suite?")
    return pairs


def comparison_gate(comparison: Comparison, *, significant: bool) -> Gate:
    flag = "--significant" if significant else "--against" if comparison.ref else "--compare"
    if agreed := comparison.agreement:
        # Under another ruler, only reviews that are word for word the same are known to be no worse.
        same = bool(comparison.names("rejudged")) and not agreed.other_reviews
        change = f"the baseline's judge is {agreed.judges[0]}, and this run's is {agreed.judges[1]}"
        return Gate(flag, same, f"{change}; the reviews are the same" if same else f"{change}: save a new baseline")
    if not all(pair.paired for pair in comparison.pairs) and not (comparison.ref and _all_are_new(comparison)):
        whose = " of some reviewers" if any(pair.paired for pair in comparison.pairs) else ""
        return Gate(flag, False, f"no case{whose} could be compared{comparison.left_out}")
    if comparison.reviewers_gone and comparison.reviewers_new:
        gone, new = comparison.reviewers_gone[0], comparison.reviewers_new[0]
        return Gate(flag, False, f'{comparison.headline}, but "{new}" may be "{gone}" renamed: save a new baseline')
    worst = comparison.worst.evidence
    if significant:
        evidence = f"{metric_name(worst.judged_on)}, p = {worst.p_value:.2g}"
        return Gate(flag, worst.verdict != "worse", f"the verdict is {worst.verdict} ({evidence}){comparison.left_out}")
    return Gate(flag, not comparison.names("regressed"), comparison.headline)


def _all_are_new(comparison: Comparison) -> bool:
    """The first pull request of a skill has nothing to be worse than."""
    return not any(comparison.names(change) for change in LEFT_OUT if change not in ("added", "skipped"))


def _pair(
    before_name: str,
    after_name: str,
    before: Cases,
    after: Cases,
    judges: tuple[str, str],
    in_the_suites: Container[str],
) -> Pair:
    before = _named_alike(before, after)
    changes: dict[str, list[str]] = {change: [] for change in CHANGES}
    for name in before:
        if name not in after:
            changes["notRun" if name in in_the_suites else "removed"].append(name)
    for name, new in after.items():
        if change := _change(before.get(name), new, judges):
            changes[change].append(name)
    records = _comparable(before, after, changes)
    metrics = _deltas(records, list(next(iter(after.values())).ratios))
    if any(record.has_unlabelled for pair in records for record in pair):
        metrics |= dict.fromkeys(NEED_EVERY_LABEL, _UNKNOWN)
    return Pair(
        before_name=before_name,
        after_name=after_name,
        before=before,
        after=after,
        paired=len(records),
        changes=changes,
        metrics=metrics,
        usage=_usage(records),
        evidence=weigh(records, metric_for([pair[side] for pair in records] for side in (0, 1))),
    )


def _other_names(before: SavedRun, after: Cases) -> Iterator[str]:
    """The names under which the earlier run has these cases."""
    for earlier in before.reviewers.values():
        yield from (old for old, new in zip(earlier, _named_alike(earlier, after), strict=False) if old != new)


def _named_alike(before: Cases, after: Cases) -> Cases:
    """A name gains its suite's path in a run where another suite has it too, and is still the same case."""

    if before.keys() <= after.keys():
        return before

    def identity(name: str, record: CaseScore) -> tuple[str, str | None]:
        file = record.source.file if record.source else None
        own, _, suite = name.removesuffix(")").rpartition(" (")
        return own if own and file and file.startswith(suite) else name, file

    new_names = {identity(name, record): name for name, record in after.items() if name not in before}
    return {name if name in after else new_names.get(identity(name, old), name): old for name, old in before.items()}


def _change(old: CaseScore | None, new: CaseScore, judges: tuple[str, str]) -> str | None:
    if old is None:
        return "added"
    if old.skipped or new.skipped:
        return "skipped"
    if old.fingerprint and new.fingerprint and old.fingerprint != new.fingerprint:
        return "changed"
    if old.error or new.error:
        return "errored"
    if judges[0] != judges[1]:
        return "rejudged"
    if judges[0] != "place" and old.summaries != new.summaries:
        return "changed"
    moves = new.moves_since(old).values()
    return "regressed" if any(after > before for before, after in moves) else "improved" if moves else None


def _comparable(before: Cases, after: Cases, changes: Mapping[str, list[str]]) -> Records:
    left_out = {name for change in LEFT_OUT for name in changes[change]}
    return [(before[name], new) for name, new in after.items() if name not in left_out]


def _deltas(records: Records, metrics: Sequence[str]) -> dict[str, Delta]:
    if not records:
        return dict.fromkeys(metrics, _UNKNOWN)
    samples = resample([tuple(record.ratios[name] for name in metrics for record in pair) for pair in records])
    deltas = {}
    for name, old_sample, new_sample in zip(metrics, samples[::2], samples[1::2], strict=True):
        old, new = values(records, name)
        low, high = interval(map(difference, old_sample, new_sample)) or (None, None)
        deltas[name] = Delta(old, new, difference(old, new), low, high)
    return deltas


def _usage(records: Records) -> dict[str, Delta]:
    """For one pass over the paired cases. What only one of the runs reports is left out."""
    usage: dict[str, Delta] = {}
    if not any(each.get("stats") for old, _ in records for each in old.repeats):
        return usage
    for key in USAGE_KEYS:
        old, new = ([amount for pair in records if (amount := pair[side].used(key)) is not None] for side in (0, 1))
        if old and new:
            usage[key] = Delta(sum(old), sum(new), sum(new) - sum(old), None, None)
    return usage


def _warnings(pair: Pair) -> Iterator[str]:
    records = _comparable(pair.before, pair.after, pair.changes)
    if errors := sum(pair.before[name].error for name in pair.changes["errored"]):
        yield f"the baseline has errors in {plural(errors, 'case')}, which cannot be compared: save a new one"
    if not records and pair.changes["changed"]:
        yield "the cases have changed since the baseline, so nothing was compared: save a new baseline"
    yield from _overfitting(pair)


def _overfitting(pair: Pair) -> Iterator[str]:
    records = _comparable(pair.before, pair.after, pair.changes)
    dev, held_out = ([each for each in records if each[1].held_out == wanted] for wanted in (False, True))
    metric = pair.evidence.judged_on
    dev_gain, held_out_gain = (difference(*values(part, metric)) or 0 for part in (dev, held_out))
    if held_out and dev_gain > _ROUNDING >= held_out_gain:
        yield (
            f"{pair.after_name}: {metric_name(metric)} rose on dev cases but not on held-out ones, "
            "so the change may be fitted to the dev cases"
        )
