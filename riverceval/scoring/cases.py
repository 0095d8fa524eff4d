"""One case over its repeats, as the numbers by which it is compared."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Literal

from riverceval.model.case import Expected
from riverceval.model.metrics import ROUNDING, Counts, Ratio
from riverceval.model.record import Record
from riverceval.model.results import CaseResult, PlanResult, by_case, worst_repeat
from riverceval.model.run import SuiteRun, planner_ratios
from riverceval.secrets import HIDDEN, could_be_same

FlawKind = Literal[
    # Of a review
    "failures",
    "missed",
    "missed-defect",
    "false-positives",
    "silence",
    "too-many-findings",
    "too-few-findings",
    "missing-phrase",
    "forbidden-phrase",
    "rubric",
    "format",
    "gate",
    # Of a plan
    "coverage",
    "wrong-top1",
    "unwanted-skill",
    "skill-not-selected",
    "rank",
]


class Flaw(Record):
    """One way in which a case can fall short. A case has regressed when the amount of any of its flaws rises."""

    kind: FlawKind
    subject: str | Expected = ""
    """The defect, or the subject of the problem whose code is `kind`."""

    @property
    def texts(self) -> tuple[str, ...]:
        subject = self.subject
        return (subject,) if isinstance(subject, str) else (subject.summary or "", *subject.must_include)

    @property
    def hides_a_secret(self) -> bool:
        return any(HIDDEN in text for text in self.texts)

    def could_be(self, other: "Flaw") -> bool:
        """Whether the two differ only by a secret that one run has hidden, and the other has not."""
        places = (each.subject.place if isinstance(each.subject, Expected) else "" for each in (self, other))
        has_the_words = all(any(could_be_same(text, its) for its in other.texts) for text in self.texts)
        return self.kind == other.kind and len(set(places)) == 1 and has_the_words


_BY_NAME = ("missed-defect", "skill-not-selected", "rank")
"""By these, finding one defect or skill does not make up for losing another."""
_Amounts = Iterator[tuple[Flaw, float]]


class CaseScore:
    """The repeats of one case by one reviewer. Figures are means, so `--repeat` does not change its weight."""

    def __init__(self, repeats: Sequence[CaseResult | PlanResult], *, by_meaning: bool) -> None:
        self.repeats, self.worst = repeats, worst_repeat(repeats)
        self.reviews = [each for each in repeats if isinstance(each, CaseResult)]
        """The repeats, unless they are a planner's."""
        self._plans = [each for each in repeats if isinstance(each, PlanResult)]
        self.by_meaning = by_meaning
        """Whether its judge read the summaries of the defects."""
        self.passed = sum(each.meets_its_checks for each in repeats)
        """How many of the repeats passed."""

    @property
    def passes(self) -> bool:
        """Whether it passed every repeat."""
        return self.passed == len(self.repeats)

    @property
    def error(self) -> bool:
        return self.worst.status == "error"

    @property
    def skipped(self) -> bool:
        return self.worst.status == "skipped"

    @property
    def has_unlabelled(self) -> bool:
        return any(review.counts.pending for review in self.reviews)

    @cached_property
    def ratios(self) -> dict[str, Ratio]:
        """Its share of each metric."""
        count = len(self.repeats)
        if self._plans:
            return _means(planner_ratios(self._plans) | {"passRate": Ratio(self.passed, count)}, count)
        total = Counts.sum(each.counts for each in self.reviews)
        # A known failure counts as failing here, so that mending one is a gain and marking one is none.
        return _review_ratios(total.replace(cases=count, passed=self.passed, known_failures=0))

    def mean_stat(self, key: str) -> float | None:
        """Tokens or dollars, over the repeats that report them."""
        amounts = [each.stats.get(key) for each in self.repeats if each.stats]
        known = [amount for amount in amounts if isinstance(amount, int | float)]
        return sum(known) / len(known) if known else None

    def moves_since(self, old: "CaseScore") -> dict[Flaw, tuple[float, float]]:
        """Each flaw whose amount differs, before and after."""
        before, after = old._flaws, self._flaws
        if not (old._names_its_misses and self._names_its_misses):
            before, after = ({flaw: own[flaw] for flaw in own if flaw.kind not in _BY_NAME} for own in (before, after))
        if before.keys() != after.keys() and (hidden := [flaw for flaw in before | after if flaw.hides_a_secret]):
            before, after = _filed_under(hidden, before), _filed_under(hidden, after)
        moves = {flaw: (before.get(flaw, 0), after.get(flaw, 0)) for flaw in before | after}
        return {flaw: move for flaw, move in moves.items() if abs(move[0] - move[1]) > ROUNDING}

    def missed_defect(self, defect: Expected) -> Flaw:
        """The flaw of missing this defect. It goes by all that matching reads, and not by the defect's position."""
        identity = Expected(
            file=defect.file,
            line=defect.line,
            end_line=defect.end_line,
            tolerance=defect.tolerance,
            summary=defect.summary if self.by_meaning else None,
            min_severity=defect.min_severity,
            must_include=tuple(sorted(defect.must_include)),
        )
        return Flaw("missed-defect", identity)

    @property
    def _names_its_misses(self) -> bool:
        """A saved run may have only the number of missed defects, or only the coverage."""
        return self.reviews[0].matches is not None if self.reviews else bool(self._plans[0].expected_any)

    @cached_property
    def _flaws(self) -> dict[Flaw, float]:
        amounts = [
            *map(_review_flaws, self.reviews),
            *map(self._missed_defects, self.reviews),
            *map(_plan_flaws, self._plans),
        ]
        means: dict[Flaw, float] = {}
        for repeat in amounts:
            for flaw, amount in repeat:
                if amount:
                    means[flaw] = means.get(flaw, 0) + amount / len(self.repeats)
        return means

    def _missed_defects(self, review: CaseResult) -> _Amounts:
        return ((self.missed_defect(review.expected[index]), 1) for index in review.not_found)


ScoresByReviewer = dict[str, dict[str, CaseScore]]
"""By reviewer, and then by case."""


def case_scores(run: SuiteRun, *, with_former: bool = False) -> ScoresByReviewer:
    """`with_former` adds the cases that `--against` ran in the ref's own version."""
    by_meaning = run.judge_id != "place"
    by_reviewer: Mapping[str, Sequence[CaseResult | PlanResult]] = run.results
    if with_former and (former := run.former_results):
        by_reviewer = {name: [*results, *former.get(name, ())] for name, results in by_reviewer.items()}
    return {
        reviewer: {name: CaseScore(repeats, by_meaning=by_meaning) for name, repeats in by_case(results).items()}
        for reviewer, results in by_reviewer.items()
    }


@lru_cache(maxsize=2**12)  # most cases come to the same few counts
def _review_ratios(total: Counts) -> dict[str, Ratio]:
    return _means(total.ratios(), total.cases)


def _means(totals: Mapping[str, Ratio], repeats: int) -> dict[str, Ratio]:
    return {metric: Ratio(hits / repeats, total / repeats) for metric, (hits, total) in totals.items()}


def _filed_under(hidden: Sequence[Flaw], amounts: Mapping[Flaw, float]) -> dict[Flaw, float]:
    filed: dict[Flaw, float] = {}
    for flaw, amount in amounts.items():
        key = next((each for each in hidden if each.could_be(flaw)), flaw)
        filed[key] = filed.get(key, 0) + amount
    return filed


def _review_flaws(review: CaseResult) -> _Amounts:
    counts = review.counts
    yield Flaw("failures"), not review.meets_its_checks
    yield Flaw("missed"), counts.missed
    yield Flaw("false-positives"), counts.false_positives
    yield Flaw("silence"), counts.silence_violations
    for problem in review.problems:
        match problem.code:
            case "too-many-findings":
                yield Flaw("too-many-findings"), counts.found
            case "too-few-findings":
                yield Flaw("too-few-findings"), 1 / (counts.found + 1)
            case "missing-phrase" | "forbidden-phrase" | "rubric" as code if problem.subject:
                yield Flaw(code, problem.subject), 1
            case "format" | "gate" as code:
                yield Flaw(code), 1


def _plan_flaws(plan: PlanResult) -> _Amounts:
    yield Flaw("coverage"), 1 - plan.coverage
    yield Flaw("wrong-top1"), plan.top1_match == 0
    yield from ((Flaw("unwanted-skill", each.subject), 1) for each in plan.problems if each.code == "unwanted-skill")
    yield from ((Flaw("skill-not-selected", id), 1) for id in plan.expected_any if id not in plan.selected_ids)
    yield Flaw("rank"), 1 - 1 / plan.best_rank if plan.best_rank else 1
