"""Each reviewer's figures over the runs of a suite, and whether it has got better than chance would make it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from riverceval.errors import InputError
from riverceval.history.rows import Row, main_metric
from riverceval.model.comparison import NOT_COMPARED, Significance
from riverceval.model.record import Json, Record
from riverceval.model.run import PlannerRun, SuiteRun
from riverceval.scoring.comparison import compare

MOST_SUITES = 12
MOST_REVIEWERS = 24
_MOST_STARTS_TRIED = 6

LoadRun = Callable[[Row], SuiteRun]


class Point(Record):
    """One reviewer in one run."""

    position: int
    """Among the runs of its suite, from the oldest."""
    row: Row
    figures: Json


class Movement(Record):
    """From an earlier run to a reviewer's newest, over the cases that are the same in both."""

    since: Row
    verdict: Significance
    metric: str
    before: float | None
    after: float | None
    p_value: float
    cases: int
    left_out: int
    """How many cases were compared, and how many could not be."""
    changed: int
    """How many of the cases came out otherwise."""


class Series(Record):
    """One reviewer over the runs of a suite."""

    name: str
    points: list[Point]
    overall: Movement | None
    """Since the oldest run that can be compared."""
    last_step: Movement | None
    """Since the run before, unless that is the oldest."""


class Trend(Record):
    """The runs of one suite."""

    rows: list[Row]
    """Oldest first."""
    metric: str
    series: list[Series]
    changes: dict[int, list[str]]
    """For the position of a run, which of `cases` and `judge` differ from the run before."""
    runs_left_out: int
    reviewers_left_out: int


class Trends(Record):
    suites: list[Trend]
    """That of the newest run first."""
    suites_left_out: int


def trends_of(newest_first: Sequence[Row], load: LoadRun) -> Trends:
    by_suite = defaultdict(list)
    for row in newest_first:
        if row.command != "review":  # one change has no score
            by_suite[row.project, row.command, row.subject].append(row)
    load = lru_cache(maxsize=4)(load)  # the reviewers of a suite mostly share their first and last runs
    suites = [_trend(rows[::-1], load) for rows in list(by_suite.values())[:MOST_SUITES]]
    return Trends(suites, len(by_suite) - len(suites))


def _trend(every_row: list[Row], load: LoadRun) -> Trend:
    rows = [row for row in every_row if not row.partial] or every_row
    points = defaultdict(list)
    for position, row in enumerate(rows):
        for figures in row.figures():
            points[figures["name"]].append(Point(position, row, figures))
    names = sorted(points, key=lambda name: -points[name][-1].position)[:MOST_REVIEWERS]
    metric = main_metric(rows[-1].command, [points[name][-1].figures for name in names])
    names.sort(key=lambda name: (-points[name][-1].position, -(points[name][-1].figures[metric] or 0)))
    changes = {
        position: changed
        for position, row in enumerate(rows[1:], 1)
        if (changed := [what for what in ("cases", "judge") if getattr(row, what) != getattr(rows[position - 1], what)])
    }
    series = [_series(name, points[name], load) for name in names]
    return Trend(rows, metric, series, changes, len(every_row) - len(rows), len(points) - len(names))


def _series(name: str, points: list[Point], load: LoadRun) -> Series:
    newest = points[-1].row
    earlier = [point for point in points[:-1] if point.row.judge == newest.judge]
    earlier = [point for point in earlier if not point.figures["errors"]] or earlier
    overall = None
    for start in _starting_runs(earlier, points[-1]):
        overall = _movement(name, start, newest, load) or overall
        if overall and 2 * overall.cases >= points[-1].figures["cases"]:
            break
    if overall and overall.since is not earlier[-1].row:
        return Series(name, points, overall, _movement(name, earlier[-1].row, newest, load))
    return Series(name, points, overall, None)


def _starting_runs(points: list[Point], newest: Point) -> Iterator[Row]:
    """The runs that could share half of today's cases, oldest first. Of those with the same cases, one is enough."""
    first_by_cases: dict[str, Row] = {}
    for point in points:
        if 2 * point.figures["cases"] >= newest.figures["cases"]:
            first_by_cases.setdefault(point.row.cases, point.row)
    rows = list(first_by_cases.values())
    spread = rows[:: len(rows) // _MOST_STARTS_TRIED + 1]
    yield from dict.fromkeys([*spread, *rows[-1:], *(point.row for point in points[-1:])])


def _movement(name: str, since: Row, newest: Row, load: LoadRun) -> Movement | None:
    before, after = _only_reviewer(load(since), name), _only_reviewer(load(newest), name)
    try:
        comparison = compare(before, after, since.id)
    except InputError:  # they have no case in common
        return None
    if not comparison.paired:
        return None
    delta = comparison.metrics[comparison.judged_on]
    return Movement(
        since=since,
        verdict=comparison.verdict,
        metric=comparison.judged_on,
        before=delta.before,
        after=delta.after,
        p_value=comparison.p_value,
        cases=comparison.paired,
        left_out=sum(len(comparison.names(field)) for field in NOT_COMPARED),
        changed=len(comparison.regressed) + len(comparison.improved),
    )


def _only_reviewer(run: SuiteRun, name: str) -> SuiteRun:
    if isinstance(run, PlannerRun):
        return run
    return run.replace(reviewers=tuple(reviewer for reviewer in run.reviewers if reviewer.name == name))
