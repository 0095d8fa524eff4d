"""Measures the `words` judge against a model's published decisions on Martian's Code Review Bench.

Usage: python scripts/martian.py GOLDEN_COMMENTS_FOLDER CANDIDATES.json EVALUATIONS.json
"""

import json
import statistics
import sys
from pathlib import Path

import riverceval
from riverceval.model.record import Json
from riverceval.scoring.statistics import kappa


def measure(suite: Path, candidates: str, published: Json) -> str:
    decisions, our_f1, their_f1 = [], [], []
    for tool in riverceval.run_eval(suite, reviewers=f"saved:{candidates}").to_json()["reviewers"]:
        counts = {"tp": 0, "fp": 0, "fn": 0}
        for case in tool["cases"]:
            theirs = published[case["name"]][tool["name"]]
            found = {each["golden_comment"].strip() for each in theirs["true_positives"]}
            matched = {match["expected"] for match in case["matches"]}
            decisions += [(index in matched, each["summary"] in found) for index, each in enumerate(case["expected"])]
            counts = {key: count + theirs[key] for key, count in counts.items()}
        our_f1.append(tool["summary"]["f1"])
        their_f1.append(2 * counts["tp"] / (2 * counts["tp"] + counts["fp"] + counts["fn"]))
    spearman = statistics.correlation(ranks(our_f1), ranks(their_f1))
    return f"| {suite.stem} | {len(decisions):,} | {kappa(decisions):.2f} | {spearman:.2f} |"


def ranks(values: list[float]) -> list[float]:
    """Ties share the mean of their ranks."""
    return [sum(other < value for other in values) + values.count(value) / 2 for value in values]


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    folder, published = Path(sys.argv[1]), json.loads(Path(sys.argv[3]).read_bytes())
    print("| Suite | Decisions | Cohen's kappa | Spearman |\n|---|---|---|---|")
    for suite in [*sorted(folder.glob("*.json")), folder]:
        print(measure(suite, sys.argv[2], published))


if __name__ == "__main__":
    main()
