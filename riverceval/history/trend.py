"""Each reviewer's figures over the runs of a suite, and whether it has got better than chance would make it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Literal

from riverceval.errors import InputError
from riverceval.history.rows import Row, main_metric
from riverceval.model.comparison import NOT_COMPARED, SIGNIFICANCE, Comparison
from riverceval.model.metrics import NEED_EVERY_LABEL, Ratio, metric_name, percent
from riverceval.model.record import Json, Record
from riverceval.model.run import PlannerRun, SuiteRun
from riverceval.scoring.cases import case_scores
from riverceval.scoring.comparison import compare, judges_compare, sides_of
from riverceval.scoring.verdicts import counts_for, verdict_on
from riverceval.text import clip, listed, plural

_MOST_RUNS_DRAWN = 60
_MOST_REVIEWERS = 24
_MOST_STARTS_TRIED = 6
_SCORES = {"eval": ("f1", "precision", "recall"), "fixtures": ("f1",), "planner": ("coverage", "top1Match")}
_VERDICTS_IN_WORDS = {
    "better": "{are} getting better",
    "worse": "{are} getting worse",
    "just fell": "got worse in the last run",
    "rose and then fell": "rose and then fell",
    "fell and then rose": "fell and then rose",
}

LoadRun = Callable[[Row], SuiteRun]


class Point(Record, eq=False):
    """One reviewer in one run."""

    position: int
    """Among the runs of its suite, from the oldest."""
    row: Row
    figures: Json

    def per_pass(self, key: str) -> float | None:
        """The figure for one pass over the cases, so that `--repeat` does not look like a rise in cost or time."""
        value: float | None = self.figures.get(key)
        return value / self.figures["repeats"] if value and key in ("costUsd", "durationMs") else value


class Series:
    """One reviewer over the runs of a suite. Its sentences and its line are about the same metric and cases."""

    def __init__(self, name: str, points: list[Point], load: LoadRun) -> None:
        self.name, self.points, self.newest, self._load = name, points, points[-1], load
        earlier = [point for point in points[:-1] if self._has_the_newest_judge(point)]
        earlier = [point for point in earlier if not point.figures["errors"]] or earlier
        self.since, self.overall = self._oldest_comparable(earlier)
        has_runs_between = self.overall and self.since is not earlier[-1]
        self.last_step = self._compare_with(earlier[-1]) if has_runs_between else None
        spread = points[:: len(points) // _MOST_RUNS_DRAWN + 1]
        self.drawn = sorted({*spread, self.since, *points[-2:]}, key=lambda point: point.position)
        self._shared: dict[str, object] = {}
        """The fingerprint of each case that the verdict rests on."""
        self._ratios: dict[Point, list[Ratio]] = {}
        """For each run that has scored all those cases, their shares of the metric."""
        if self.overall:
            (sides,) = sides_of(self.overall, *map(self._run_at, (self.since, self.newest)))
            paired = [pair for pair in sides.paired(self.overall) if counts_for(self.overall.judged_on, *pair)]
            self._shared = {new.worst.name: new.worst.fingerprint for _, new in paired}
            for side, point in enumerate((self.since, self.newest)):
                self._ratios[point] = [pair[side].ratios[self.overall.judged_on] for pair in paired]

    def measure(self, point: Point) -> None:
        """Score one more run on the shared cases, if it has them all unchanged and under the same judge."""
        if not self.overall or point in self._ratios or not self._has_the_newest_judge(point):
            return
        (cases,) = case_scores(self._run_at(point)).values()
        metric = self.overall.judged_on
        same = [
            case
            for name, fingerprint in self._shared.items()
            if (case := cases.get(name)) and case.worst.fingerprint == fingerprint and not (case.error or case.skipped)
        ]
        lacks_labels = metric in NEED_EVERY_LABEL and any(case.has_unlabelled for case in same)
        if len(same) == len(self._shared) and not lacks_labels:
            self._ratios[point] = [case.ratios[metric] for case in same]

    def score(self, point: Point) -> float | None:
        """On the shared cases. None for a run that could not be measured on them."""
        return Ratio.sum(self._ratios.get(point, ())).value

    @cached_property
    def turn(self) -> tuple[Point, Literal["rose", "fell"]] | None:
        """The best or else the worst run between the ends, if it differs from both by more than chance."""
        later = (point for point in self.drawn[:-1] if point.position > self.since.position)
        between = {point: score for point in later if (score := self.score(point)) is not None}

        def stands_out(point: Point, wanted: str) -> bool:
            ends = self._ratios[self.since], self._ratios[self.newest]
            tests = (verdict_on(list(zip(end, self._ratios[point], strict=True))) for end in ends)
            # Among many runs, some run stands out by chance, so each gets only its share of the risk.
            return all(verdict == wanted and p_value * len(between) <= SIGNIFICANCE for p_value, verdict in tests)

        if between and stands_out(best := max(between, key=between.__getitem__), "better"):
            return best, "rose"
        if between and stands_out(worst := min(between, key=between.__getitem__), "worse"):
            return worst, "fell"
        return None

    @property
    def verdict(self) -> str:
        if not self.overall:
            return "not compared"
        if self.overall.verdict == "worse":
            return "worse"
        if self.last_step and self.last_step.verdict == "worse":
            return "just fell"
        if self.turn and self.turn[1] == "rose":
            return "rose and then fell"
        if self.overall.verdict == "better":
            return "better"
        if self.turn:
            return "fell and then rose"
        return "could be chance" if self.overall.regressed or self.overall.improved else "no change"

    def sentences(self) -> Iterator[str]:
        if self.overall:
            yield from self._movement(self.overall)
        elif len(self.points) == 1:
            yield "It has only one run so far."
        elif not any(map(self._has_the_newest_judge, self.points[:-1])):
            yield "Its newest run has another judge than the earlier ones, so their scores do not compare."
        else:
            yield "No case of its newest run was scored unchanged in an earlier one, so their scores do not compare."
        if (step := self.last_step) and step.verdict != "inconclusive":
            delta = step.metrics[step.judged_on].delta or 0
            moved = f"{metric_name(step.judged_on)} {'rose' if delta > 0 else 'fell'} by {abs(delta) * 100:.1f} points"
            yield f"In the last run alone, {moved} on {plural(step.paired, 'case')}, {_chance_of(step)}."
        if errors := self.newest.figures["errors"]:
            yield f"Its newest run has {plural(errors, 'error')}."

    def _movement(self, overall: Comparison) -> Iterator[str]:
        metric, delta = metric_name(overall.judged_on), overall.metrics[overall.judged_on]
        before, after = percent(delta.before), percent(delta.after)
        cases = plural(len(self._shared), "shared case")
        if before == after:
            changed = len(overall.regressed) + len(overall.improved)
            others = f", though {changed:,} came out otherwise" if changed else ""
            moved = f"is {after} now as it was then, on {cases}{others}"
        else:
            way = "rose" if (delta.delta or 0) > 0 else "fell"
            moved = f"{way} from {before} to {after} on {cases}, {_chance_of(overall)}"
        yield f"Since {_run_in_words(self.since.row)}, {metric} {moved}."
        if self.turn:
            point, way = self.turn
            there = f"{percent(self.score(point))} at {_run_in_words(point.row)}"
            back = "fell" if way == "rose" else "rose"
            yield f"In between it {way} to {there}, and then {back}, both by more than chance."
        if left_out := sum(len(overall.names(field)) for field in NOT_COMPARED):
            yield f"The comparison leaves out {plural(left_out, 'case')} added, removed, edited or not scored."

    def _oldest_comparable(self, earlier: list[Point]) -> tuple[Point, Comparison | None]:
        """The oldest run that shares half of today's cases, or else the latest that shares any, and its comparison."""
        since, overall = self.newest, None
        for start in _starting_runs(earlier, self.newest):
            if comparison := self._compare_with(start):
                since, overall = start, comparison
                if 2 * comparison.paired >= self.newest.figures["cases"]:
                    break
        return since, overall

    def _has_the_newest_judge(self, point: Point) -> bool:
        return judges_compare(point.row.judge, self.newest.row.judge)

    def _run_at(self, point: Point) -> SuiteRun:
        run = self._load(point.row)
        if isinstance(run, PlannerRun):
            return run
        return run.replace(reviewers=tuple(reviewer for reviewer in run.reviewers if reviewer.name == self.name))

    def _compare_with(self, earlier: Point) -> Comparison | None:
        """None if no case is the same in both runs."""
        try:
            comparison = compare(self._run_at(earlier), self._run_at(self.newest), earlier.row.id)
        except InputError:
            return None
        return comparison if comparison.paired else None


class Trend:
    """The runs of one suite, oldest first."""

    def __init__(self, every_row: Sequence[Row], load: LoadRun) -> None:
        self.rows = [row for row in every_row if not row.partial] or every_row
        points = defaultdict(list)
        for position, row in enumerate(self.rows):
            for figures in row.figures():
                points[figures["name"]].append(Point(position, row, figures))
        names = sorted(points, key=lambda name: -points[name][-1].position)[:_MOST_REVIEWERS]
        self.series = [Series(name, points[name], load) for name in names]
        self.points = [point for series in self.series for point in series.points]
        drawn = [(point, series) for series in self.series for point in series.drawn]
        for point, series in sorted(drawn, key=lambda each: each[0].position):  # so that each run is opened once
            series.measure(point)
        self._metric = main_metric(self.rows[-1].command, [series.newest.figures for series in self.series])
        self.series.sort(key=lambda series: (-series.newest.position, -(series.newest.figures[self._metric] or 0)))
        self._runs_left_out, self._reviewers_left_out = len(every_row) - len(self.rows), len(points) - len(names)

    def metrics(self) -> list[str]:
        """At most three, starting with the main one."""
        keys = dict.fromkeys((self._metric, *_SCORES[self.rows[-1].command]))
        known = [key for key in keys if any(point.figures.get(key) is not None for point in self.points)]
        return known[:3] or [self._metric]

    def changes_at(self, position: int) -> list[str]:
        """Which of `cases` and `judge` differ from the run before."""
        row, before = self.rows[position], self.rows[max(position - 1, 0)]
        return [what for what in ("cases", "judge") if getattr(row, what) != getattr(before, what)]

    def answer(self) -> str:
        """The trend in one sentence."""
        names = defaultdict(list)
        for series in self.series:
            names[series.verdict].append(clip(series.name, 60))
        parts = [
            f"{listed(names[verdict])} {words.format(are='is' if len(names[verdict]) == 1 else 'are')}"
            for verdict, words in _VERDICTS_IN_WORDS.items()
            if names[verdict]
        ]
        if parts:
            return "; ".join(parts) + "."
        if names["could be chance"]:
            return "There is no clear change: what has moved could be chance."
        if names["no change"]:
            return "The newest results are the same as in the oldest run that can be compared."
        if all(len(series.points) == 1 for series in self.series):
            return "It is too early to say: each reviewer has only one run."
        return "It cannot be said: the newest run has no earlier one to compare with."

    def notes(self) -> Iterator[str]:
        if self._runs_left_out:
            yield f"Left out: {plural(self._runs_left_out, 'run')} of only some cases."
        if any(len(series.drawn) < len(series.points) for series in self.series):
            yield f"Of more than {_MOST_RUNS_DRAWN} runs, an even sample is drawn."
        if self._reviewers_left_out:
            yield f"Left out: {plural(self._reviewers_left_out, 'reviewer')} that ran longer ago."
        if (compared := sum(bool(series.overall) for series in self.series)) > 4:
            yield f"Each of these {compared} tests calls mere chance a change up to one time in twenty."


def _starting_runs(points: list[Point], newest: Point) -> Iterator[Point]:
    """The runs that could share half of today's cases, oldest first. Of those with the same cases, one is enough."""
    first_by_cases: dict[str, Point] = {}
    for point in points:
        if 2 * point.figures["cases"] >= newest.figures["cases"]:
            first_by_cases.setdefault(point.row.cases, point)
    firsts = list(first_by_cases.values())
    spread = firsts[:: len(firsts) // _MOST_STARTS_TRIED + 1]
    yield from dict.fromkeys([*spread, *firsts[-1:], *points[-1:]])


def _run_in_words(row: Row) -> str:
    return f"run {row.id} ({clip(row.label, 60) or row.local_time[:10]})"


def _chance_of(comparison: Comparison) -> str:
    chance = "which could be chance" if comparison.verdict == "inconclusive" else "which is unlikely to be chance"
    return f"{chance} ({'p < 0.001' if comparison.p_value < 0.001 else f'p = {comparison.p_value:.2g}'})"
