"""Comparisons, inside another report or as the report of `compare`."""

from collections.abc import Iterator, Sequence

from riverceval.core.comparison import CHANGES, Agreement, CompareRun, Comparison, Delta, Pair
from riverceval.core.metrics import metric_name, percent
from riverceval.core.run import Problem, Status
from riverceval.core.text import clip, plural, relative
from riverceval.reports.report import Entry, Report, Section, Table, dollars

_NOT_SHARES = ("meanSelected", "meanReciprocalRank")
_ON_RECALL = "Recall alone counts while findings are unlabelled, and it rewards flagging more."
_USAGE = {"inputTokens": "tokens in", "outputTokens": "tokens out", "costUsd": "cost"}
_TITLES = {
    "changed": "Not compared, because the diff or the answers changed",
    "errored": "Not compared, because of an error in one of the runs",
}
_LISTED = tuple(change for change in CHANGES if change not in ("notRun", "skipped", "rejudged"))


def compare_report(run: CompareRun, *, show_held_out: bool) -> Report:
    comparison = run.comparison
    improved = f", {len(names):,} improved" if (names := comparison.names("improved")) else ""
    return Report(
        run=run,
        title="riverceval compare",
        subject=run.subject,
        status=run.status,
        summary=_agreement_in_words(comparison.agreement)
        if comparison.agreement
        else f"{comparison.headline}{improved}; the verdict is {comparison.worst.verdict}",
        gates=run.gates,
        tables=list(tables(comparison)),
        sections=list(sections(comparison, show_held_out=show_held_out, changes=_LISTED[1:])),
        entries=[
            entry
            for pair in comparison.pairs
            for entry in _entries(pair, show_held_out)
            if entry.problems or not comparison.agreement
        ],
        warnings=comparison.warnings,
    )


def tables(comparison: Comparison) -> Iterator[Table]:
    for pair in comparison.pairs:
        if not pair.paired:
            continue
        rows = [
            [metric_name(name), _value(name, delta.before), _value(name, delta.after), *_movement(name, delta)]
            for name, delta in pair.metrics.items()
            if delta.before is not None or delta.after is not None
        ]
        rows += (_usage_row(name, delta) for name, delta in pair.usage.items())
        title = f"{pair.after_name} against {comparison.ref or relative(comparison.baseline)}"
        if pair.before_name != pair.after_name:
            title = f"{pair.after_name} against {pair.before_name} in {relative(comparison.baseline)}"
        evidence = f"p = {pair.p_value:.2g} on {metric_name(pair.judged_on)}, over {plural(pair.paired, 'paired case')}"
        note = f"Verdict: {pair.verdict} ({evidence})."
        if pair.judged_on == "recall":
            note += f" {_ON_RECALL}"
        if pair.verdict == "inconclusive" and (pair.changes["improved"] or pair.changes["regressed"]):
            note += " So few cases could have moved by chance; it takes at least six that move one way."
        yield Table(title, ["metric", "before", "after", "change", "95% interval"], rows, note)


def verdicts(between: Comparison) -> Table:
    metric = next(
        each for each in ("recall", "f1", "passRate") if any(pair.judged_on == each for pair in between.pairs)
    )
    rows = [
        [
            pair.after_name,
            *_movement(metric, pair.metrics[metric]),
            pair.verdict if pair.judged_on == metric else f"{pair.verdict}, on {metric_name(pair.judged_on)}",
            f"{pair.p_value:.2g}",
        ]
        for pair in between.pairs
    ]
    header = ["reviewer", f"change in {metric_name(metric)}", "95% interval", "verdict", "p"]
    return Table(f"Against {between.pairs[0].before_name}", header, rows, _ON_RECALL * (metric == "recall"))


def sections(comparison: Comparison, *, show_held_out: bool, changes: Sequence[str] = _LISTED) -> Iterator[Section]:
    if comparison.agreement:
        yield from _disputes(comparison, comparison.agreement, show_held_out)
    for change in reversed(changes):  # regressions last, where the eye lands
        for pair in comparison.pairs:
            if names := pair.changes[change]:
                shown = [
                    f"{name}: {_what_got_worse(pair, name)}" if change == "regressed" else name
                    for name in names
                    if show_held_out or not (pair.after.get(name) or pair.before[name]).held_out
                ]
                hidden = [plural(len(names) - len(shown), "held-out case")] if len(shown) < len(names) else []
                whose = f" under {pair.after_name}" if len(comparison.pairs) > 1 else ""
                yield Section(f"{_TITLES.get(change, change.capitalize())}{whose} ({len(names):,})", shown + hidden)


def _agreement_in_words(agreement: Agreement) -> str:
    judges = "the judges {} and {}".format(*agreement.judges)
    if not agreement.decisions:
        return f"{judges} saw no review in common, so nothing was compared"
    kappa = "n/a" if agreement.kappa is None else f"{agreement.kappa:.2f}"
    agreed = f"{agreement.decisions - len(agreement.disputed):,} of {plural(agreement.decisions, 'decision')}"
    left_out = (
        f"; left out for other findings: {plural(agreement.other_reviews, 'review')}" if agreement.other_reviews else ""
    )
    return f"{judges} agree on {agreed} (kappa {kappa}){left_out}"


def _disputes(comparison: Comparison, agreement: Agreement, show_held_out: bool) -> Iterator[Section]:
    held_out = {name for pair in comparison.pairs for name, record in pair.after.items() if record.held_out}
    for judge, side in zip(agreement.judges, (True, False), strict=True):
        own = [each for each in agreement.disputed if each.before == side]
        lines = [
            f"[{each.reviewer}] {each.case}: {clip(each.summary, 160)}"
            for each in own
            if show_held_out or each.case not in held_out
        ]
        if len(lines) < len(own):
            lines.append(f"{len(own) - len(lines):,} in held-out cases")
        if own:
            yield Section(f"Found only according to {judge} ({len(own):,})", lines)


def _entries(pair: Pair, show_held_out: bool) -> Iterator[Entry]:
    regressed, hidden = set(pair.changes["regressed"]), 0
    for name, new in pair.after.items():
        if new.held_out and not show_held_out and not new.error:
            hidden += name in regressed
            continue
        problems = list(new.problems) if new.error or name in regressed else []
        if name in regressed:
            problems.insert(0, Problem("regressed", _what_got_worse(pair, name)))
        if new.error and not problems:
            problems.append(Problem("reviewer-failed", "the reviewer failed on this case"))
        status: Status = "error" if new.error else "fail" if problems else "pass"
        yield Entry(name=name, group=pair.after_name, status=status, source=new.source, problems=problems)
    if hidden:
        problem = Problem("regressed", "--show-held-out names them")
        yield Entry(name=plural(hidden, "held-out case"), group=pair.after_name, status="fail", problems=[problem])


def _what_got_worse(pair: Pair, name: str) -> str:
    moves = pair.after[name].moves_since(pair.before[name]).items()
    return ", ".join(f"{flaw} {before:.3g} -> {after:.3g}" for flaw, (before, after) in moves if after > before)


def _usage_row(name: str, delta: Delta) -> list[str]:
    before, after, change = (amount or 0 for amount in delta[:3])
    shown = dollars if name == "costUsd" else "{:,.0f}".format
    return [_USAGE[name], shown(before), shown(after), "-+"[change >= 0] + shown(abs(change)), ""]


def _value(metric: str, value: float | None) -> str:
    return f"{value:.2f}" if metric in _NOT_SHARES and value is not None else percent(value)


def _movement(metric: str, delta: Delta) -> list[str]:
    if delta.delta is None or delta.low is None or delta.high is None:
        return ["n/a", ""]
    if metric in _NOT_SHARES:
        return [f"{delta.delta:+.2f}", f"{delta.low:+.2f} to {delta.high:+.2f}"]
    return [f"{delta.delta * 100:+.1f} points", f"{delta.low * 100:+.1f} to {delta.high * 100:+.1f}"]
