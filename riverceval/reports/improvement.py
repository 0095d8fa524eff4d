"""`improve` in words: each round as it ends, and then the patch, the figures and the verdict."""

from collections.abc import Iterator

from riverceval.model.comparison import FEWEST_CASES
from riverceval.model.improvement import HeldOut, ImproveRun
from riverceval.reports.views.answers import spending
from riverceval.text import clip, listed, plural

_MOST_LISTED = 20
_PATCH_STYLES = {"+": "green", "-": "red", "@": "dim"}

Line = tuple[str, str]
"""A text and its style."""


def progress_lines(run: ImproveRun) -> Iterator[Line]:
    """Of the latest step."""
    if not run.rounds:
        yield f"{run.skill} fails {run.failing:,} of the {plural(run.cases, 'case')} that the editor may see.", ""
        return
    latest = run.rounds[-1]
    what = latest.problem or f"{plural(len(latest.improved), 'case')} improved"
    which = f": {listed(latest.regressed)}" if latest.regressed else ""
    yield f"Round {len(run.rounds)}: {latest.outcome}, {what}{which}", "green" if latest.outcome == "kept" else "yellow"
    if latest.reason:
        yield f"  {clip(latest.reason, 300)}", "dim"


def closing_lines(run: ImproveRun) -> Iterator[Line]:
    """All that stands between the rounds and the verdict."""
    if run.stopped_by in ("rounds", "max-calls"):
        yield f"Stopped by --{run.stopped_by}.", ""
    yield "", ""
    for line in run.patch.replace("\ufeff", "").replace("\r\n", "\n").split("\n") if run.patch else ():
        is_header = line.startswith(("diff ", "--- a/", "+++ b/", '--- "a/', '+++ "b/'))
        yield line.expandtabs(), "bold" if is_header else _PATCH_STYLES.get(line[:1], "")
    for title, names in ("Fixed", run.fixed), ("Improved, but still failing", run.improved):
        if names:
            yield f"{title} ({len(names):,})", "bold"
            yield from ((f"  {name}", "") for name in names[:_MOST_LISTED])
            yield from [(f"  and {len(names) - _MOST_LISTED:,} more", "")] if names[_MOST_LISTED:] else ()
            yield "", ""
    yield from ((f"{label:<9} {fact}", "") for label, fact in _facts(run))


def _facts(run: ImproveRun) -> Iterator[tuple[str, str]]:
    if held_out := run.held_out:
        passed = f"{held_out.passed_before:,} of {held_out.paired:,} passed before, and {held_out.passed_after:,} now"
        yield "held out", f"{passed}; {held_out.regressed:,} regressed"
    if run.patch:
        yield "size", f"about {plural(abs(run.tokens_added), 'token')} {'removed' if run.tokens_added < 0 else 'added'}"
    usage, cost = run.usage, list(spending(run.usage, run.meta))
    if usage.input_tokens is not None:
        cost.insert(0, f"{usage.input_tokens:,} tokens in and {usage.output_tokens or 0:,} out")
    yield "cost", ", ".join([plural(usage.replies, "call"), *cost])
    if run.how_to_apply:
        yield "apply", run.how_to_apply


def verdict(run: ImproveRun) -> str:
    """One sentence."""
    held_out = run.held_out or HeldOut()
    cases = plural(held_out.paired, "held-out case")
    if run.status == "error":
        cause = "A call failed" if run.stopped_by == "error" else "No round gave an edit that could be applied"
        return f"{cause}, so the edit so far is unproven." if run.patch else f"{cause}."
    if not run.patch:
        return "No edit helped." if run.failing else "No case fails, so there is nothing to improve."
    if run.proven:
        return f"The gain is proven: the edit does better on {cases} (p = {held_out.p_value:.2g})."
    if held_out.verdict == "worse":
        return f"The edit is unproven, and does worse on {cases} (p = {held_out.p_value:.2g}), so do not apply it."
    if held_out.gain < 0:
        return f"The edit is unproven, and scores lower on {cases}, though that could be chance."
    if held_out.gain > 0 and held_out.cases_needed:
        more = held_out.cases_needed - held_out.paired
        return f"The edit is unproven: its gain on {cases} could be chance, and about {more:,} more would settle it."
    if held_out.paired < FEWEST_CASES:
        more = FEWEST_CASES - held_out.paired
        return f"The edit is unproven: there are too few held-out cases, and a verdict takes at least {more} more."
    return f"The edit is unproven: {cases} show no gain, so it may only fit the cases that the editor saw."
