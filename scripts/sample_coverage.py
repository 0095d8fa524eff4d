"""How often the interval of `triage --sample` holds the precision that labelling every finding gives.

Made-up findings are scored, drawn, labelled and estimated by riverceval's own code. Usage: sample_coverage.py [TRIALS]
"""

import random
import sys
from itertools import product
from statistics import mean
from typing import Literal, get_args

from riverceval.loader.suites.labels import with_decisions
from riverceval.model.case import Expected, Label, ReviewCase, Source
from riverceval.model.finding import Finding
from riverceval.model.metrics import PrecisionEstimate
from riverceval.model.results import CaseResult
from riverceval.scoring.checks import Check, Strictness
from riverceval.scoring.sampling import draw, estimate_precision

Habit = Literal["answers the sample", "first accepts half of the right ones", "skips a third of the wrong ones"]
PRECISIONS = (0.05, 0.3, 0.6, 0.9)
SIZES = ((40, 10), (40, 30), (200, 30), (200, 100))
"""Each a number of findings, and the size of the sample."""


def review(case: ReviewCase, findings: list[Finding]) -> CaseResult:
    check = Check(case, findings, Strictness())
    return CaseResult(
        name=case.name,
        status="pass",
        findings=tuple(findings),
        counts=check.counts(passed=True),
        matches=check.matches(),
        unlabelled=check.unlabelled,
        triaged=check.triaged(),
    )


def trial(chance: random.Random, precision: float, count: int, size: int, habit: Habit) -> PrecisionEstimate | None:
    findings = [Finding("a.py", line, line, message="A remark") for line in chance.sample(range(1, 10**6, 50), count)]
    right = findings[: round(precision * count)]
    known = (Expected("a.py", right[0].line),)
    case = ReviewCase(f"case {chance.random()}", Source("suite.json"), None, expected=known, partial=True)
    answered = [each.finding for each in draw([review(case, findings)])[:size]]
    if habit == "first accepts half of the right ones":
        answered += right[1::2]
    elif habit == "skips a third of the wrong ones":
        answered = [each for each in answered if each in right or chance.random() > 1 / 3]
    labels = [Label(case.name, "", each, each in right) for each in dict.fromkeys(answered)]
    return estimate_precision([review(with_decisions(case, labels), findings)], [size])


def main(trials: int) -> None:
    chance = random.Random(0)
    print("findings  sample  precision  coverage  mean error  a person who")
    for habit, (count, size), precision in product(get_args(Habit), SIZES, PRECISIONS):
        estimates = [trial(chance, precision, count, size, habit) for _ in range(trials)]
        # Without an estimate, the scorecard shows the range that the labels prove.
        coverage = mean(not each or each.low <= precision <= each.high for each in estimates)
        errors = [each.value - precision for each in estimates if each and each.value is not None]
        error = f"{mean(errors):+.3f}" if len(errors) == trials else "n/a"
        print(f"{count:8}  {size:6}  {precision:9.0%}  {coverage:8.1%}  {error:>10}  {habit}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
