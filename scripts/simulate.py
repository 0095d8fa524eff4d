"""Seeded simulation of comparisons: how often a verdict is false, and how many cases a real gain needs."""

import random

from riverceval.model.comparison import SIGNIFICANCE
from riverceval.model.metrics import Counts, Ratio
from riverceval.scoring.statistics import paired_p_value

SIMULATIONS = 1_000
LIFT = 0.27
"""The share of misses and false alarms that the better reviewer avoids."""


def review(chance: random.Random, ease: list[float], lift: float, repeats: int) -> Ratio:
    """One case's share of F1. `ease` is the probability of finding each of its defects."""
    matched = sum(chance.random() < each + (1 - each) * lift for each in ease * repeats)
    false_alarms = sum(chance.random() < 0.25 * (1 - lift) for _ in range(2 * repeats))
    return Counts(matched=matched, missed=len(ease) * repeats - matched, false_positives=false_alarms).ratios()["f1"]


def simulate(cases: int, lift: float, repeats: int) -> tuple[float, float, float]:
    """The share of comparisons that reach a verdict, and the mean F1 before and after."""
    chance = random.Random(0)
    verdicts, everything = 0, []
    for _ in range(SIMULATIONS):
        suite = [[chance.betavariate(1.5, 1) for _ in range(chance.randint(1, 3))] for _ in range(cases)]
        pairs = [(review(chance, ease, 0, repeats), review(chance, ease, lift, repeats)) for ease in suite]
        verdicts += paired_p_value(pairs) <= SIGNIFICANCE
        everything += pairs
    before, after = (Ratio.sum(pair[side] for pair in everything).value or 0 for side in (0, 1))
    return verdicts / SIMULATIONS, before, after


def main() -> None:
    print("| Cases | False verdicts | Gain seen | Gain seen, with --repeat 3 |\n|---|---|---|---|")
    for cases in (20, 50, 100, 150, 200):
        same, gain, repeated = simulate(cases, 0, 1), simulate(cases, LIFT, 1), simulate(cases, LIFT, 3)
        print(f"| {cases} | {same[0]:.1%} | {gain[0]:.0%} | {repeated[0]:.0%} |", flush=True)
    print(f"\nThe gain is from an F1 of {gain[1]:.1%} to {gain[2]:.1%}.")


if __name__ == "__main__":
    main()
