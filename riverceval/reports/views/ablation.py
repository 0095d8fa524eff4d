"""What each skill adds, as a table."""

from collections.abc import Sequence

from riverceval.model.ablation import Ablated
from riverceval.model.metrics import percent
from riverceval.reports.report import Table


def ablation_table(ablation: Sequence[Ablated]) -> Table:
    names_reviewers = len({each.reviewer for each in ablation}) > 1
    rows = [
        [
            f"[{each.reviewer}] {each.skill}" if names_reviewers else each.skill,
            f"{each.cases:,}",
            f"{each.changed:,}",
            percent(each.with_it),
            percent(each.without_it),
            "changes nothing" if each.cases and not each.changed else each.verdict,
            f"{each.tokens:,}",
        ]
        for each in ablation
    ]
    header = ["skill", "cases", "changed", "with", "without", "verdict", "tokens"]
    return Table("What each skill adds", header, rows, "Pass rates, and about how many tokens it adds to a prompt.")
