"""How two judges differ on the same reviews."""

from collections.abc import Iterator

from riverceval.model.comparison import Agreement, Comparison
from riverceval.reports.report import Section
from riverceval.text import clip, plural


def agreement_in_words(agreement: Agreement) -> str:
    judges = "the judges {} and {}".format(*agreement.judges)
    if not agreement.decisions:
        return f"{judges} saw no review in common, so nothing was compared"
    kappa = "n/a" if agreement.kappa is None else f"{agreement.kappa:.2f}"
    agreed = f"{agreement.decisions - len(agreement.disputed):,} of {plural(agreement.decisions, 'decision')}"
    left_out = (
        f"; left out for other findings: {plural(agreement.other_reviews, 'review')}" if agreement.other_reviews else ""
    )
    return f"{judges} agree on {agreed} (kappa {kappa}){left_out}"


def disputes(comparison: Comparison, agreement: Agreement, show_held_out: bool) -> Iterator[Section]:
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
