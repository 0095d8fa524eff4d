"""Makes the Report of a run. Each command has a view, and none of them sees what is held out."""

from riverceval.model.comparison import CompareRun
from riverceval.model.run import Attachments, AuditRun, PlannerRun, ReviewRun, SuiteRun
from riverceval.reports.report import Report
from riverceval.reports.views.audit import audit_view
from riverceval.reports.views.comparison import compare_view
from riverceval.reports.views.held_out import ViewInput, with_held_out_totals, without_held_out
from riverceval.reports.views.planner import planner_view
from riverceval.reports.views.reviews import eval_view, fixtures_view, review_view
from riverceval.scoring.comparison import sides_of


def report_of(run: ReviewRun | PlannerRun | AuditRun, attachments: Attachments, *, show_held_out: bool) -> Report:
    """The report of a run, whether it is live or comes from the history."""
    if isinstance(run, AuditRun):
        report = audit_view(run)
    else:
        sides = sides_of(run.comparison, attachments.baseline, run) if run.comparison and attachments.baseline else ()
        if isinstance(run, PlannerRun):
            report = planner_view(ViewInput(run, sides, attachments.diffs), attachments.left_out)
        elif run.meta.command == "review":
            report = review_view(run, attachments.diffs)
        else:
            report = _suite_report(ViewInput(run, sides, attachments.diffs), show_held_out)
    return report.replace(run=run, skills_from=_skills_from(run))


def compare_report(run: CompareRun, before: SuiteRun, after: SuiteRun, *, show_held_out: bool) -> Report:
    """The report of `compare`. When the reviewers of one run are compared, that run is both `before` and `after`."""
    given = ViewInput(after.replace(comparison=run.comparison), sides_of(run.comparison, before, after))
    shown = given if show_held_out else without_held_out(given, in_either_run=True)
    report = compare_view(run.replace(comparison=shown.run.comparison), shown.sides, shown.held_out)
    return with_held_out_totals(report, shown.held_out, run.subject).replace(run=run)


def _suite_report(given: ViewInput[ReviewRun], show_held_out: bool) -> Report:
    shown = given if show_held_out else without_held_out(given)
    report = eval_view(shown) if given.run.meta.command == "eval" else fixtures_view(shown)
    return with_held_out_totals(report, shown.held_out, next(iter(given.run.meta.suites), ""))


def _skills_from(run: ReviewRun | PlannerRun | AuditRun) -> str:
    setups = run.meta.reviewers.values() if isinstance(run, ReviewRun) else ()
    of_reviewers = dict.fromkeys(folder for setup in setups for folder in setup.skills_from)
    return ", ".join(of_reviewers or run.meta.skills_from)
