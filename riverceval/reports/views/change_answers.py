"""The plain sentences that answer "what did my edit fix and break?"."""

from collections import Counter
from collections.abc import Iterator

from riverceval.model.comparison import FEWEST_CASES, SIGNIFICANCE, Comparison, Pair
from riverceval.model.metrics import metric_name
from riverceval.reports.views.answers import ON_RECALL, chance_of, listed, points, what_it_would_take
from riverceval.reports.views.usage_words import STAT_NAMES
from riverceval.text import dollars, plural


def is_unchanged(pair: Pair) -> bool:
    moved = pair.changes["regressed"] or pair.changes["improved"]
    return not moved and all(abs(each.delta or 0) < 1e-9 for each in pair.metrics.values())


def answer_to(comparison: Comparison, baseline: str) -> str:
    if not any(pair.paired for pair in comparison.pairs):
        return f"No case could be compared with {baseline}."
    if all(map(is_unchanged, comparison.pairs)):
        return f"Against {baseline}, {nothing_changed(comparison)}."
    tally = _tally(comparison)
    changes = listed(_changes(tally))
    verdicts = {pair.evidence.verdict for pair in comparison.pairs}
    if "worse" in verdicts or verdicts == {"better"}:
        return f"{comparison.worst.evidence.verdict.capitalize()} than {baseline}: {changes}."
    return f"Against {baseline}, {changes}."


def nothing_changed(comparison: Comparison) -> str:
    tally = _tally(comparison)
    failing = f" and {tally['still failing']:,} still failing" if tally["still failing"] else ""
    return f"no result changed: {plural(tally['still passing'], 'case')} still passing{failing}"


def caveats_of(comparison: Comparison) -> Iterator[str]:
    for pair in comparison.pairs:
        sentences = [] if is_unchanged(pair) else [*_evidence(pair)]
        if text := " ".join(filter(None, [*sentences, _usage(pair)])):
            yield f"{pair.after_name}: {text}" if len(comparison.pairs) > 1 else text


def _changes(tally: Counter[str]) -> list[str]:
    words = {"fixed": "fixed", "broke": "broke", "worse": "got worse", "better": "got better"}
    parts: list[str] = []
    for label in filter(tally.get, words):
        count = tally[label]
        verb = ("is " if count == 1 else "are ") if label == "fixed" else ""
        parts.append(f"{f'{count:,}' if parts else plural(count, 'case')} {verb}{words[label]}")
    if not tally["broke"]:
        return [*parts, "none broke"] if parts else ["no case is fixed", "none broke"]
    return parts if len(parts) > 1 else [*parts, "none is fixed"]


def _tally(comparison: Comparison) -> Counter[str]:
    """A case that several reviewers saw counts once, by the worst that became of it."""
    worst_first = ("broke", "worse", "fixed", "better", "still failing", "still passing")
    labels: dict[str, str] = {}
    for pair in comparison.pairs:
        drifts = dict.fromkeys(pair.changes["regressed"], "worse") | dict.fromkeys(pair.changes["improved"], "better")
        for name, outcome in pair.outcomes().items():
            label = drifts.get(name, outcome) if outcome.startswith("still") else outcome
            labels[name] = min(label, labels.get(name, label), key=worst_first.index)
    return Counter(labels.values())


def _evidence(pair: Pair) -> Iterator[str]:
    evidence = pair.evidence
    metric, delta = metric_name(evidence.judged_on), pair.metrics[evidence.judged_on].delta or 0
    subject = metric if metric == "F1" else f"The {metric}" if " " in metric else metric.capitalize()
    if abs(delta) < 1e-9:
        yield f"{subject} is the same."
    else:
        moved = f"{subject} {'rose' if delta > 0 else 'fell'} by {points(delta)}"
        is_overruled = evidence.verdict == "inconclusive" and evidence.p_value <= SIGNIFICANCE
        if is_overruled:
            yield f"{moved}, but the pass rate fell, by more than chance."
        else:
            yield f"{moved}." if pair.paired < FEWEST_CASES else f"{moved}, {chance_of(evidence)}."
    yield what_it_would_take(evidence, pair.paired)
    if evidence.judged_on == "recall":
        yield ON_RECALL


def _usage(pair: Pair) -> str:
    parts: list[str] = []
    for key, each in pair.usage.items():
        before, after, delta = each.before, each.after, each.delta
        if before is not None and after is not None and abs(delta or 0) > 1e-9:
            shown = dollars if key == "costUsd" else "{:,.0f}".format
            share = f" ({after / before - 1:+.0%})" if before and abs(after / before - 1) >= 0.005 else ""
            parts.append(f"{STAT_NAMES[key]} {'' if parts else 'went '}from {shown(before)} to {shown(after)}{share}")
    return listed(parts).capitalize() + "." if parts else ""
