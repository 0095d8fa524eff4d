"""Comparisons, inside another report or as the report of `compare`."""

from collections.abc import Iterator, Sequence

from riverceval.core.comparison import CHANGES, Comparison, Delta, Pair
from riverceval.core.metrics import metric_name, percent
from riverceval.core.run import Gate, Problem, Status, outcome_of
from riverceval.core.text import plural, relative
from riverceval.reports.report import Entry, Report, Section, Table

_NOT_SHARES = ("meanSelected", "meanReciprocalRank")
_TITLES = {"changed": "Not compared, because the diff or the answers changed"}


def compare_report(comparison: Comparison, subject: str, gates: Sequence[Gate], *, show_held_out: bool) -> Report:
    others = (
        f"{len(names):,} {change}" for change in ("improved", "added", "removed") if (names := comparison.names(change))
    )
    counts = ", ".join([comparison.headline, *others])
    return Report(
        title="riverceval compare",
        subject=subject,
        status=outcome_of(gates, 0),
        summary=f"{counts}; the verdict is {comparison.worst.verdict}",
        gates=gates,
        tables=list(tables(comparison)),
        sections=list(sections(comparison, show_held_out=show_held_out, changes=CHANGES[1:])),
        entries=[entry for pair in comparison.pairs for entry in _entries(pair, show_held_out)],
        warnings=comparison.warnings,
    )


def tables(comparison: Comparison) -> Iterator[Table]:
    for pair in comparison.pairs:
        rows = [
            [metric_name(name), _value(name, delta.before), _value(name, delta.after), *_movement(name, delta)]
            for name, delta in pair.metrics.items()
            if delta.before is not None or delta.after is not None
        ]
        title = f"{pair.after_name} against {relative(comparison.baseline)}"
        if pair.before_name != pair.after_name:
            title = f"{pair.after_name} against {pair.before_name} in {relative(comparison.baseline)}"
        evidence = f"p = {pair.p_value:.2g} on {metric_name(pair.judged_on)}, over {plural(pair.paired, 'paired case')}"
        note = f"Verdict: {pair.verdict} ({evidence})."
        yield Table(title, ["metric", "before", "after", "change", "95% interval"], rows, note)


def verdicts(between: Comparison) -> Table:
    metric = between.pairs[0].judged_on
    rows = [
        [pair.after_name, *_movement(metric, pair.metrics[metric]), pair.verdict, f"{pair.p_value:.2g}"]
        for pair in between.pairs
    ]
    header = ["reviewer", f"change in {metric_name(metric)}", "95% interval", "verdict", "p"]
    return Table(f"Against {between.pairs[0].before_name}", header, rows)


def sections(comparison: Comparison, *, show_held_out: bool, changes: Sequence[str] = CHANGES) -> Iterator[Section]:
    for change in reversed(changes):  # regressions last, where the eye lands
        for pair in comparison.pairs:
            if names := pair.changes[change]:
                shown = [
                    name for name in names if show_held_out or not (pair.after.get(name) or pair.before[name]).held_out
                ]
                hidden = [plural(len(names) - len(shown), "held-out case")] if len(shown) < len(names) else []
                title = _TITLES.get(change, change.capitalize()) + f" under {pair.after_name}" * (
                    len(comparison.pairs) > 1
                )
                yield Section(f"{title} ({len(names):,})", shown + hidden)


def _entries(pair: Pair, show_held_out: bool) -> Iterator[Entry]:
    regressed, hidden = set(pair.changes["regressed"]), 0
    for name, new in pair.after.items():
        if new.held_out and not show_held_out and not new.error:
            hidden += name in regressed
            continue
        problems = list(new.problems) if new.error or name in regressed else []
        if name in regressed:
            old = pair.before[name].watched
            moves = (
                f"{key} {old[key]:.3g} -> {now:.3g}"
                for key, now in new.watched.items()
                if None not in (now, old[key]) and now != old[key]
            )
            problems.insert(0, Problem("regressed", ", ".join(moves)))
        if new.error and not problems:
            problems.append(Problem("reviewer-failed", "the reviewer failed on this case"))
        status: Status = "error" if new.error else "fail" if problems else "pass"
        yield Entry(name=name, group=pair.after_name, status=status, source=new.source, problems=problems)
    if hidden:
        problem = Problem("regressed", "--show-held-out names them")
        yield Entry(name=plural(hidden, "held-out case"), group=pair.after_name, status="fail", problems=[problem])


def _value(metric: str, value: float | None) -> str:
    return f"{value:.2f}" if metric in _NOT_SHARES and value is not None else percent(value)


def _movement(metric: str, delta: Delta) -> list[str]:
    if delta.delta is None or delta.low is None or delta.high is None:
        return ["n/a", ""]
    if metric in _NOT_SHARES:
        return [f"{delta.delta:+.2f}", f"{delta.low:+.2f} to {delta.high:+.2f}"]
    return [f"{delta.delta * 100:+.1f} points", f"{delta.low * 100:+.1f} to {delta.high * 100:+.1f}"]
