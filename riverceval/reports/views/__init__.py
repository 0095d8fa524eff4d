"""Makes the Report of a run. Each command has a view, and none of them sees what is held out."""

from riverceval.model.comparison import CompareRun
from riverceval.model.run import Attachments, AuditRun, PlannerRun, ReviewRun, SuiteRun
from riverceval.reports.report import Report
from riverceval.reports.views.held_out import ViewInput, with_held_out_totals, without_held_out
from riverceval.reports.views.reviews import eval_view, fixtures_view, review_view
from riverceval.scoring.comparison import sides_of

_REVIEW_VIEWS = {"fixtures": fixtures_view, "eval": eval_view, "review": review_view}


def report_of(run: SuiteRun | AuditRun, attachments: Attachments, *, show_held_out: bool) -> Report:
    """The report of a run, whether it is live or comes from the history."""
    if isinstance(run, AuditRun):
        from riverceval.reports.views.audit import audit_view

        return audit_view(run).replace(skills_from=_skills_from(run))
    sides = sides_of(run.comparison, attachments.baseline, run) if run.comparison and attachments.baseline else ()
    given = ViewInput(run, sides, attachments.diffs)
    shown = given if show_held_out else without_held_out(given)
    if isinstance(shown.run, PlannerRun):
        from riverceval.reports.views.planner import planner_view

        report = planner_view(shown.run, shown.diffs, attachments.left_out)
    else:
        report = _REVIEW_VIEWS.get(shown.run.meta.command, fixtures_view)(shown.run, shown)
    if shown.run.comparison:
        from riverceval.reports.views.comparison import with_comparison

        report = with_comparison(report, shown.run.comparison, shown)
    report = with_held_out_totals(report, shown.held_out, next(iter(run.meta.suites), ""))
    return report.replace(run=run, skills_from=_skills_from(run), fixes=attachments.fixes)


def compare_report(run: CompareRun, before: SuiteRun, after: SuiteRun, *, show_held_out: bool) -> Report:
    """The report of `compare`. When the reviewers of one run are compared, that run is both `before` and `after`."""
    from riverceval.reports.views.comparison import compare_view

    given = ViewInput(after.replace(comparison=run.comparison), sides_of(run.comparison, before, after))
    shown = given if show_held_out else without_held_out(given, in_either_run=True)
    report = compare_view(run.replace(comparison=shown.run.comparison), shown)
    return with_held_out_totals(report, shown.held_out, run.subject).replace(run=run)


def _skills_from(run: SuiteRun | AuditRun) -> str:
    setups = run.meta.reviewers.values() if isinstance(run, ReviewRun) else ()
    of_reviewers = dict.fromkeys(folder for setup in setups for folder in setup.skills_from)
    return ", ".join(of_reviewers or run.meta.skills_from)
