"""The HTML format: one page that needs nothing from outside. Its templates are in `page/`."""

import json
from functools import cache
from pathlib import Path

import msgspec
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from riverceval.fences import prose_and_code
from riverceval.reports.escaping import markup_without_commands, printable
from riverceval.reports.formats.html.case_list import case_list, tally_of, tally_of_all, usage_of
from riverceval.reports.formats.html.listing import in_lines, listing_of
from riverceval.reports.formats.html.plot import plot_of
from riverceval.reports.report import Cell, Report
from riverceval.text import clip, plural

_TEMPLATES = Path(__file__).parent.with_name("page")


def render(report: Report) -> str:
    # Several parts of the page ask for each entry's marks.
    report = report.replace(entries=[each.replace(marks=cache(each.marks)) for each in report.entries])
    return render_template(
        "report.html",
        report=report,
        cases=case_list(report),
        plot=plot_of(report.points),
        listing_of=listing_of,
        tally_of=tally_of,
        tally_of_all=tally_of_all,
        usage_of=usage_of,
        in_lines=in_lines,
        prose_and_code=prose_and_code,
    )


def render_template(name: str, **values: object) -> str:
    """Fill a template of `page/`. Every value is escaped, and its control codes are made visible."""
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    )
    environment.tests["share"] = lambda cell: isinstance(cell, Cell) and cell.value is not None
    environment.filters.update(printable=printable, json=lambda value: json.dumps(msgspec.to_builtins(value)))
    environment.globals.update(clip=clip, plural=plural, grade_of=_grade_of)
    return markup_without_commands(environment.get_template(name).render(values)) + "\n"


def _grade_of(cell: Cell) -> str:
    """Which third of its scale a share lies in, for the colour of its bar."""
    if cell.best is None or cell.value is None:
        return ""
    merit = cell.value if cell.best == "high" else 1 - cell.value
    return "good" if merit >= 2 / 3 else "fair" if merit >= 1 / 3 else "poor"
