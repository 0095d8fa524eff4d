"""Each reviewer's figures over the runs of a suite, and whether it has got better than chance would make it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from riverceval.errors import InputError
from riverceval.history.rows import Row, main_metric
from riverceval.model.comparison import NOT_COMPARED, Comparison
from riverceval.model.metrics import metric_name, percent
from riverceval.model.record import Json, Record
from riverceval.model.run import PlannerRun, SuiteRun
from riverceval.scoring.comparison import compare, judges_compare
from riverceval.text import clip, listed, plural

_MOST_REVIEWERS = 24
_MOST_STARTS_TRIED = 6
_SCORES = {"eval": ("f1", "precision", "recall"), "fixtures": ("f1",), "planner": ("coverage", "top1Match")}

LoadRun = Callable[[Row], SuiteRun]


class Point(Record):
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
    """One reviewer over the runs of a suite."""

    def __init__(self, name: str, points: list[Point], load: LoadRun) -> None:
        self.name, self.points, self.newest, self._load = name, points, points[-1], load
        earlier = [point for point in points[:-1] if judges_compare(point.row.judge, self.newest.row.judge)]
        earlier = [point for point in earlier if not point.figures["errors"]] or earlier
        self.overall: Comparison | None = None
        """The newest run against `since`, which is the oldest that can be compared."""
        self.since = self.newest.row
        for start in _starting_runs(earlier, self.newest):
            if comparison := self._compare_with(start):
                self.overall, self.since = comparison, start
                if 2 * comparison.paired >= self.newest.figures["cases"]:
                    break
        has_runs_between = self.overall and self.since is not earlier[-1].row
        self.last_step = self._compare_with(earlier[-1].row) if has_runs_between else None

    @property
    def verdict(self) -> str:
        if not self.overall:
            return "not compared"
        if self.overall.verdict != "worse" and self.last_step and self.last_step.verdict == "worse":
            return "just fell"
        if self.overall.verdict != "inconclusive":
            return self.overall.verdict
        return "could be chance" if self.overall.regressed or self.overall.improved else "no change"

    def sentences(self) -> Iterator[str]:
        if self.overall:
            yield f"Since run {self.since.id} of {self.since.local_time[:10]}, {_movement_in_words(self.overall)}."
            if left_out := sum(len(self.overall.names(field)) for field in NOT_COMPARED):
                yield f"That leaves out {plural(left_out, 'case')} added, removed, edited or not scored."
        elif len(self.points) == 1:
            yield "It has only one run so far."
        elif not any(judges_compare(point.row.judge, self.newest.row.judge) for point in self.points[:-1]):
            yield "Its newest run has another judge than the earlier ones, so their scores do not compare."
        else:
            yield "No case of its newest run was scored unchanged in an earlier one, so their scores do not compare."
        if self.last_step and self.last_step.verdict != "inconclusive":
            yield f"In the last run alone, {_movement_in_words(self.last_step)}."
        if errors := self.newest.figures["errors"]:
            yield f"Its newest run has {plural(errors, 'error')}."

    def _compare_with(self, earlier: Row) -> Comparison | None:
        """None if no case is the same in both runs."""
        before, after = (_only_reviewer(self._load(row), self.name) for row in (earlier, self.newest.row))
        try:
            comparison = compare(before, after, earlier.id)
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
            names[series.verdict].append(series.name)
        parts = [
            f"{_short_list(names[verdict])} {'is' if len(names[verdict]) == 1 else 'are'} getting {verdict}"
            for verdict in ("better", "worse")
            if names[verdict]
        ]
        if names["just fell"]:
            parts.append(f"{_short_list(names['just fell'])} got worse in the last run")
        if parts:
            return "; ".join(parts) + "."
        if names["could be chance"]:
            return "There is no clear change: what has moved could be chance."
        if names["no change"]:
            return "The newest results are the same as in the oldest run that can be compared."
        if all(len(series.points) == 1 for series in self.series):
            return "It is too early to say: each reviewer has only one run."
        return "It cannot be said: the newest run has no earlier one to compare with."

    def explanation(self) -> Iterator[str]:
        """The sentences that follow the answer."""
        if len(self.series) == 1:
            yield from self.series[0].sentences()
            return
        yield "Each reviewer's newest run is compared with its oldest under the same judge, on unchanged cases."
        if failed := [series.name for series in self.series if series.newest.figures["errors"]]:
            yield f"The newest run of {_short_list(failed)} has errors, and those cases are left out."

    def notes(self) -> Iterator[str]:
        if self._runs_left_out:
            yield f"Left out: {plural(self._runs_left_out, 'run')} of only some cases."
        if self._reviewers_left_out:
            yield f"Left out: {plural(self._reviewers_left_out, 'reviewer')} that ran longer ago."
        if (compared := sum(bool(series.overall) for series in self.series)) > 4:
            yield f"Each of these {compared} tests calls mere chance a change up to one time in twenty."


def _starting_runs(points: list[Point], newest: Point) -> Iterator[Row]:
    """The runs that could share half of today's cases, oldest first. Of those with the same cases, one is enough."""
    first_by_cases: dict[str, Row] = {}
    for point in points:
        if 2 * point.figures["cases"] >= newest.figures["cases"]:
            first_by_cases.setdefault(point.row.cases, point.row)
    rows = list(first_by_cases.values())
    spread = rows[:: len(rows) // _MOST_STARTS_TRIED + 1]
    yield from dict.fromkeys([*spread, *rows[-1:], *(point.row for point in points[-1:])])


def _only_reviewer(run: SuiteRun, name: str) -> SuiteRun:
    if isinstance(run, PlannerRun):
        return run
    return run.replace(reviewers=tuple(reviewer for reviewer in run.reviewers if reviewer.name == name))


def _movement_in_words(comparison: Comparison) -> str:
    name, cases = metric_name(comparison.judged_on), plural(comparison.paired, "shared case")
    metric = comparison.metrics[comparison.judged_on]
    before, after = percent(metric.before), percent(metric.after)
    if before == after:
        changed = len(comparison.regressed) + len(comparison.improved)
        others = f", though {changed:,} came out otherwise" if changed else ""
        return f"{name} has stayed at {after} on {cases}{others}"
    way = "rose" if (metric.after or 0) > (metric.before or 0) else "fell"
    chance = "which could be chance" if comparison.verdict == "inconclusive" else "which is unlikely to be chance"
    p_value = "p < 0.001" if comparison.p_value < 0.001 else f"p = {comparison.p_value:.2g}"
    return f"{name} {way} from {before} to {after} on {cases}, {chance} ({p_value})"


def _short_list(names: list[str]) -> str:
    return listed([clip(name, 60) for name in names])
