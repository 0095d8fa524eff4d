"""Compares runs case by case, and says what the evidence supports."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from riverceval.core.comparison import CHANGES, Comparison, Delta, Pair, Record, SavedRun
from riverceval.core.metrics import Ratio, metric_name
from riverceval.core.run import Gate
from riverceval.core.text import plural
from riverceval.errors import InputError
from riverceval.scoring.statistics import difference, interval, paired_p_value, resample

SIGNIFICANCE = 0.05
_ROUNDING = 1e-9

Records = Sequence[tuple[Record, Record]]


def compare_runs(before: SavedRun, after: SavedRun) -> Comparison:
    if before.kind != after.kind:
        raise InputError(f"is a {after.kind} run, and {before.file} is a {before.kind} run", file=after.file)
    names = paired_reviewers(before, {name: list(cases) for name, cases in after.reviewers.items()})
    pairs = [_pair(old, new, before.reviewers[old], after.reviewers[new]) for old, new in names]
    alone = [
        name
        for side, run in enumerate((before, after))
        for name in run.reviewers
        if all(name != n[side] for n in names)
    ]
    warnings = [f'the reviewer "{name}" is in only one of the two runs, and is not compared' for name in alone]
    return Comparison(before.file, tuple(pairs), (*warnings, *(line for pair in pairs for line in _warnings(pair))))


def compare_reviewers(run: SavedRun) -> Comparison:
    """Each further reviewer of a run against its first."""
    (first, records), *others = run.reviewers.items()
    if not others:
        raise InputError("has only one reviewer", file=run.file, hint="name a second run to compare it with")
    return Comparison(run.file, tuple(_pair(first, name, records, theirs) for name, theirs in others), ())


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
    if significant:
        pair = comparison.worst
        evidence = f"{metric_name(pair.judged_on)}, p = {pair.p_value:.2g}"
        return Gate("--significant", pair.verdict != "worse", f"the verdict is {pair.verdict} ({evidence})")
    return Gate("--compare", not comparison.names("regressed"), comparison.headline)


def _pair(before_name: str, after_name: str, before: Mapping[str, Record], after: Mapping[str, Record]) -> Pair:
    changes: dict[str, list[str]] = {change: [] for change in CHANGES}
    changes["removed"] = [name for name in before if name not in after]
    for name, new in after.items():
        if change := _change(before.get(name), new):
            changes[change].append(name)
    records = _comparable(before, after, changes["changed"])
    labelled = all(any(pair[side].ratios.get("recall", Ratio(0, 0)).total for pair in records) for side in (0, 1))
    judged_on = "f1" if labelled else "passRate"
    metrics = _deltas(records, list(next(iter(after.values())).ratios))
    p_value = paired_p_value([(old.ratios[judged_on], new.ratios[judged_on]) for old, new in records])
    delta = metrics[judged_on].delta
    return Pair(
        before_name=before_name,
        after_name=after_name,
        before=before,
        after=after,
        paired=len(records),
        changes=changes,
        metrics=metrics,
        judged_on=judged_on,
        p_value=p_value,
        verdict="inconclusive" if p_value > SIGNIFICANCE or not delta else "better" if delta > 0 else "worse",
    )


def _change(old: Record | None, new: Record) -> str | None:
    if old is None:
        return "added"
    if old.fingerprint and new.fingerprint and old.fingerprint != new.fingerprint:
        return "changed"
    moves = [difference(value, new.watched[name]) or 0 for name, value in old.watched.items()]
    return "regressed" if min(moves) < -_ROUNDING else "improved" if max(moves) > _ROUNDING else None


def _comparable(before: Mapping[str, Record], after: Mapping[str, Record], changed: Iterable[str]) -> Records:
    left_out = set(changed)
    return [(before[name], new) for name, new in after.items() if name in before and name not in left_out]


def _deltas(records: Records, metrics: Sequence[str]) -> dict[str, Delta]:
    if not records:
        return dict.fromkeys(metrics, Delta(None, None, None, None, None))
    samples = resample([tuple(record.ratios[name] for name in metrics for record in pair) for pair in records])
    deltas = {}
    for name, old_sample, new_sample in zip(metrics, samples[::2], samples[1::2], strict=True):
        old, new = _values(records, name)
        low, high = interval(map(difference, old_sample, new_sample)) or (None, None)
        deltas[name] = Delta(old, new, difference(old, new), low, high)
    return deltas


def _values(records: Records, metric: str) -> tuple[float | None, float | None]:
    old, new = (Ratio.sum(pair[side].ratios[metric] for pair in records).value for side in (0, 1))
    return old, new


def _warnings(pair: Pair) -> Iterator[str]:
    records = _comparable(pair.before, pair.after, pair.changes["changed"])
    if errors := sum(old.error for old, _ in records):
        yield f"the baseline has errors in {plural(errors, 'case')}, which therefore cannot regress: save a new one"
    if not records:
        yield "every case has changed since the baseline, so nothing was compared: save a new baseline"
    dev, held_out = ([each for each in records if each[1].held_out == wanted] for wanted in (False, True))
    dev_gain, held_out_gain = (difference(*_values(part, pair.judged_on)) or 0 for part in (dev, held_out))
    if held_out and dev_gain > _ROUNDING >= held_out_gain:
        yield (
            f"{pair.after_name}: {metric_name(pair.judged_on)} rose on dev cases but not on held-out ones, "
            "so the change may be fitted to the dev cases"
        )
