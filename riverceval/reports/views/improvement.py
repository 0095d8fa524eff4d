"""The view of `improve`."""

from collections.abc import Iterator

from riverceval.model.comparison import FEWEST_CASES
from riverceval.model.improvement import HeldOut, ImproveRun
from riverceval.reports.entries import Entry
from riverceval.reports.report import Report, Section
from riverceval.reports.usage import spending
from riverceval.reports.views.answers import score_movement
from riverceval.text import plural


def improve_view(run: ImproveRun) -> Report:
    titled = ("Fixed", run.fixed), ("Improved, but still failing", run.improved)
    return Report(
        run=run,
        title="riverceval improve",
        subject=", ".join(run.meta.suites),
        summary=verdict(run),
        answer=run.patch and f"The edit fixes {len(run.fixed):,} of {plural(run.failing or 0, 'failing case')}.",
        facts=list(_facts(run)),
        sections=[Section(f"{title} ({len(names):,})", names) for title, names in titled if names],
        entries=[Entry(name, "error", problems=[problem]) for name, problem in run.errors.items()],
    )


def verdict(run: ImproveRun) -> str:
    """Whether the gain is proven, and else what would settle it."""
    held_out = run.held_out or HeldOut()
    if run.status == "error":
        cause = "a call failed" if run.errors else "no round gave an edit that could be applied"
        return f"{cause}, so the edit so far is unproven" if run.patch else cause
    if not run.patch:
        return "no edit helped" if run.failing else "the editor sees no case that fails, so there is nothing to improve"
    if run.proven:
        return f"the gain is proven on {plural(held_out.paired, 'held-out case')}"
    if held_out.verdict == "worse":
        return "the edit is unproven, and does worse on the held-out cases, so do not apply it"
    if held_out.gain > 0 and held_out.cases_needed:
        more = plural(held_out.cases_needed - held_out.paired, "more held-out case")
        return f"the edit is unproven, and about {more} would settle it"
    if held_out.gain >= 0 and held_out.paired < FEWEST_CASES:
        more = plural(FEWEST_CASES - held_out.paired, "more held-out case")
        return f"the edit is unproven, and a verdict takes at least {more}"
    return "the edit is unproven, and may only fit the cases that the editor saw"


def _facts(run: ImproveRun) -> Iterator[tuple[str, str]]:
    if run.stopped_by in ("rounds", "max-calls"):
        yield "stopped by", f"--{run.stopped_by}"
    if held_out := run.held_out:
        passed = f"{held_out.passed_before:,} of {held_out.paired:,} passed before, and {held_out.passed_after:,} now"
        yield "held out", f"{passed}; {held_out.regressed:,} regressed"
        yield "score", score_movement(held_out, held_out.gain)
    if run.patch:
        yield "size", f"about {plural(abs(run.tokens_added), 'token')} {'removed' if run.tokens_added < 0 else 'added'}"
    usage, cost = run.usage, list(spending(run.usage, run.meta))
    if usage.input_tokens is not None:
        cost.insert(0, f"{usage.input_tokens:,} tokens in and {usage.output_tokens or 0:,} out")
    yield "cost", ", ".join([plural(usage.replies, "call"), *cost])
    if run.how_to_apply:
        yield "apply", run.how_to_apply
