"""What the history knows of a run without opening it: its project, and enough figures for the list and the trend."""

import json
import os
import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from riverceval.model.metrics import metric_name, percent
from riverceval.model.record import Json, Record
from riverceval.model.reply import Usage
from riverceval.model.results import Result
from riverceval.model.run import PlannerRun, ReviewerResult, SuiteRun
from riverceval.options import Options
from riverceval.secrets import hide_in_log
from riverceval.text import digest, plural


class Project(Record):
    home: str
    """What its runs are filed under. The worktrees of a repository share one."""
    root: Path
    """The top of this checkout."""

    def path_from_root(self, path: str | Path) -> str:
        """A spelling of the path that is the same from every folder and worktree of the project."""
        whole = Path(os.path.abspath(path))
        return _as_unicode((whole.relative_to(self.root) if whole.is_relative_to(self.root) else whole).as_posix())


def current_project() -> Project:
    """The repository, or else the nearest folder with settings, or else the current one. Git is too slow to ask."""
    here = Path.cwd()
    for marker in (".git", "riverceval.toml"):
        for folder in (here, *here.parents):
            if os.path.exists(folder / marker):
                return Project(_as_unicode(str(_main_checkout(folder))), folder)
    return Project(_as_unicode(str(here)), here)


def _main_checkout(folder: Path) -> Path:
    try:
        own = folder / os.fsdecode((folder / ".git").read_bytes()).removeprefix("gitdir:").strip()
        shared = (own / os.fsdecode((own / "commondir").read_bytes()).strip()).resolve()
    except (OSError, ValueError):  # it is no linked worktree
        return folder
    return shared.parent if shared.name == ".git" else shared


class Row(Record):
    """One run in the list. Its fields are columns of the store."""

    id: str
    project: str
    folder: str
    """Where it ran, from the top of the project."""
    started_at: str
    command: str
    status: str
    verdict: str
    """The first word of its summary line."""
    label: str
    subject: str
    """Its suites from the top of the project, or the change that was reviewed."""
    result: str
    """Its main figure, in words."""
    git_commit: str | None
    duration_ms: int
    spent_usd: float | None
    partial: bool
    """It ran only some of the cases."""
    cases: str
    """A digest of their names, diffs and answers."""
    judge: str
    reviewers: str
    """What `figures_of` gave, as JSON."""

    @property
    def local_time(self) -> str:
        """When it started, as in `2026-01-31 14:05`."""
        return datetime.fromisoformat(self.started_at).astimezone().isoformat(" ", "minutes")[:16]

    def figures(self) -> list[Json]:
        figures: list[Json] = json.loads(self.reviewers)
        return figures

    def to_json(self) -> Json:
        """As `history --json` lists it."""
        return {
            "id": self.id,
            "startedAt": self.started_at,
            "command": self.command,
            "status": self.status,
            "label": self.label or None,
            "subject": self.subject,
            "result": self.result,
            "project": self.project,
            "commit": self.git_commit,
            "durationMs": self.duration_ms,
            "spentUsd": self.spent_usd,
            "partial": bool(self.partial),
            "casesDigest": self.cases,
            "judge": self.judge or None,
            "reviewers": self.figures(),
        }


def row_of(run: SuiteRun, options: Options, verdict: str, seconds: float) -> Row:
    project, figures = current_project(), figures_of(run)
    results: Sequence[Result] = run.cases if isinstance(run, PlannerRun) else run.reviewers[0].cases
    suites = ", ".join(sorted(map(project.path_from_root, run.meta.suites)))
    return Row(
        id=options.history.run_id,
        project=project.home,
        folder=project.path_from_root("."),
        started_at=run.meta.started_at,
        command=options.command,
        status=run.status,
        verdict=verdict,
        label=_as_unicode(hide_in_log(options.history.label.strip())),
        subject=_as_unicode(run.meta.suite) if options.command == "review" else suites,
        result=_as_unicode(_result_in_words(options.command, figures)),
        git_commit=run.meta.commit,
        duration_ms=round(seconds * 1000),
        spent_usd=_spent(run),
        partial=options.suite.is_partial,
        # The trend compares this with older rows', so its recipe must stay.
        cases=digest(ascii(sorted({(result.name, result.fingerprint) for result in results}))),
        judge="" if isinstance(run, PlannerRun) else _as_unicode(run.judge_id),
        reviewers=json.dumps(figures),
    )


def figures_of(run: SuiteRun) -> list[Json]:
    """For each reviewer. Cost and time are for all repeats, and a recorded reply counts as when it was made."""
    return [_planner_figures(run)] if isinstance(run, PlannerRun) else list(map(_reviewer_figures, run.reviewers))


def main_metric(command: str, figures: list[Json]) -> str:
    """What a run of this command is first of all measured by. F1 is unknown while a finding is unlabelled."""
    wanted = ("f1", "recall") if command == "eval" else ()
    known = (key for key in wanted if all(each.get(key) is not None for each in figures))
    return next(known, "passRate")


def timestamp(seconds: float) -> str:
    """In the form of `Row.started_at`, which sorts as text."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(max(seconds, 0)))


def _reviewer_figures(reviewer: ReviewerResult) -> Json:
    summary = reviewer.summary
    return {
        "name": reviewer.name,
        "cases": summary.distinct_cases,
        "repeats": summary.repeats,
        "passRate": summary.pass_rate,
        "precision": summary.precision,
        "recall": summary.recall,
        "f1": summary.f1,
        "found": summary.found,
        "errors": reviewer.counts_by_case().errors,
        "costUsd": _if_plausible(summary.cost_usd),
        "durationMs": _if_plausible(summary.duration_ms),
    }


def _planner_figures(run: PlannerRun) -> Json:
    usage = Usage.of([call for plan in run.cases if (call := plan.call)])
    return {
        "name": run.meta.ranker,
        "cases": run.summary.cases,
        "repeats": run.meta.repeats,
        "passRate": sum(plan.status == "pass" for plan in run.cases) / len(run.cases),
        "coverage": run.summary.coverage,
        "top1Match": run.summary.top1_match,
        "errors": len({plan.name for plan in run.cases if plan.status == "error"}),
        "costUsd": _if_plausible(usage.cost_usd),
        "durationMs": _if_plausible(usage.duration_ms),
    }


def _result_in_words(command: str, figures: list[Json]) -> str:
    if command == "review":
        parts = [plural(sum(each["found"] for each in figures), "finding")]
    else:
        metric = main_metric(command, figures)
        best = max(figures, key=lambda each: each[metric] or 0)
        parts = [f"{metric_name(metric)} {percent(best[metric])} {best['name']}"]
        if len(figures) > 1:
            parts.append(f"best of {len(figures)}")
    if errors := sum(each["errors"] for each in figures):
        parts.append(plural(errors, "error"))
    return ", ".join(parts)


def _spent(run: SuiteRun) -> float | None:
    """What this run paid for its reviewers, its judge or its ranker."""
    if isinstance(run, PlannerRun):
        usages = [run.usage]  # which has the side's calls too
    else:
        usages = [*(each.summary.usage for each in run.reviewers), run.judge, *([run.side.usage] if run.side else [])]
    amounts = [usage.spent_usd for usage in usages if usage and usage.spent_usd is not None]
    return _if_plausible(sum(amounts)) if amounts else None


def _if_plausible(amount: float | None) -> float | None:
    """A command may report any number as its cost, even an infinite one."""
    return amount if amount is not None and abs(amount) < 1e15 else None


def _as_unicode(text: str) -> str:
    """SQLite takes only Unicode, and a path or an argument may be any bytes."""
    return text.encode(errors="backslashreplace").decode()
