"""A comparison inside a report: its answer, its tables, and the cases that moved."""

import os
from collections.abc import Iterator

from msgspec.structs import astuple

from riverceval.model.comparison import FEWEST_CASES, Comparison, Delta, Pair
from riverceval.model.metrics import metric_name, percent
from riverceval.reports.report import Report, Section, Table
from riverceval.reports.views.agreement import agreement_in_words, disputes
from riverceval.reports.views.change_answers import answer_to, caveats_of, is_unchanged
from riverceval.reports.views.changes import WHY_NOT_COMPARED, labelled, what_got_worse
from riverceval.reports.views.usage_words import STAT_NAMES
from riverceval.text import dollars, plural, relative

_NOT_SHARES = ("meanSelected", "meanReciprocalRank")


def with_comparison(report: Report, comparison: Comparison, *, show_held_out: bool) -> Report:
    """The report's own answer becomes a further sentence, unless it tells of errors."""
    if comparison.agreement:
        words = agreement_in_words(comparison.agreement)
        answer = f"{words[0].upper()}{words[1:]}."
    else:
        answer = answer_to(comparison, comparison.ref or os.path.basename(comparison.baseline))
    caveats = [*caveats_of(comparison), *_how_to_allow(report, comparison)]
    if report.answer and report.status == "error":  # what could not be tested comes before what could
        answer, caveats = report.answer, [f"Apart from that: {answer}", *caveats]
    elif report.answer and (report.scorecard or report.failures()):
        caveats.append(report.answer)
    return report.replace(
        answer=answer,
        caveats=[*caveats, *report.caveats],
        tables=[*_tables(comparison), *report.tables],
        sections=[*report.sections, *_sections(comparison, show_held_out=show_held_out)],
        entries=labelled(report.entries, comparison),
    )


def _how_to_allow(report: Report, comparison: Comparison) -> Iterator[str]:
    is_strict = any(gate.name in ("--compare", "--against") for gate in report.failed_gates)
    if is_strict and comparison.names("regressed") and comparison.worst.evidence.verdict == "better":
        yield "Any case that broke or got worse fails the run. With --significant, only a worse verdict does."


def _tables(comparison: Comparison) -> Iterator[Table]:
    for pair in comparison.pairs:
        if is_unchanged(pair):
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
        judged_on, p_value, verdict, _ = astuple(pair.evidence)
        evidence = f"p = {p_value:.2g} on {metric_name(judged_on)}, over {plural(pair.paired, 'paired case')}"
        sides = (pair.before_name, pair.after_name) if comparison.of_rivals else ("before", "after")
        note = f"Verdict: {verdict} ({evidence})."
        if pair.usage and any(len(record.repeats) > 1 for record in pair.after.values()):
            note += " Tokens and cost are for one repeat."
        header = ["metric", *sides, "change", "95% interval"]
        yield Table(title, header, rows, note, detail=pair.paired < FEWEST_CASES)


def _sections(comparison: Comparison, *, show_held_out: bool) -> Iterator[Section]:
    if comparison.agreement:
        yield from disputes(comparison, comparison.agreement, show_held_out)
    for pair in comparison.pairs:
        whose = f" under {pair.after_name}" if len(comparison.pairs) > 1 and not comparison.of_rivals else ""
        for title, names, is_worse in _groups(pair, comparison.of_rivals):
            shown = [
                each for each in names if show_held_out or not (pair.after.get(each) or pair.before[each]).held_out
            ]
            lines = [f"{name}: {what_got_worse(pair, name)}" if is_worse else name for name in shown]
            if len(shown) < len(names):
                lines.append(plural(len(names) - len(shown), "held-out case"))
            if names:
                yield Section(f"{title}{whose} ({len(names):,})", lines, shown if names[0] in pair.after else ())


def _groups(pair: Pair, of_rivals: bool) -> Iterator[tuple[str, list[str], bool]]:
    """The worst come last, where the eye lands on a terminal."""
    for change in ("errored", "changed", "removed", "added"):
        names = [name for name in pair.changes[change] if change != "errored" or not pair.after[name].error]
        yield f"Not compared: {WHY_NOT_COMPARED[change]}", names, False
    improved, regressed, outcomes = pair.changes["improved"], pair.changes["regressed"], pair.outcomes()
    if of_rivals:
        yield f"{pair.after_name} does better than {pair.before_name}", improved, False
        yield f"{pair.after_name} does worse than {pair.before_name}", regressed, True
        return
    yield "Got better", [name for name in improved if outcomes[name] != "fixed"], False
    yield "Fixed", [name for name in outcomes if outcomes[name] == "fixed"], False
    yield "Got worse", [name for name in regressed if outcomes[name] != "broke"], True
    yield "Broke", [name for name in outcomes if outcomes[name] == "broke"], True


def _usage_row(name: str, delta: Delta) -> list[str]:
    before, after, change = (amount or 0 for amount in astuple(delta)[:3])
    shown = dollars if name == "costUsd" else "{:,.0f}".format
    return [STAT_NAMES[name], shown(before), shown(after), "-+"[change >= 0] + shown(abs(change)), ""]


def _value(metric: str, value: float | None) -> str:
    return f"{value:.2f}" if metric in _NOT_SHARES and value is not None else percent(value)


def _movement(metric: str, delta: Delta) -> list[str]:
    if delta.delta is None or delta.low is None or delta.high is None:
        return ["n/a", ""]
    if metric in _NOT_SHARES:
        return [f"{delta.delta:+.2f}", f"{delta.low:+.2f} to {delta.high:+.2f}"]
    return [f"{delta.delta * 100:+.1f} points", f"{delta.low * 100:+.1f} to {delta.high * 100:+.1f}"]
