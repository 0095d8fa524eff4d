"""Turns a Report into text. A format is a function and a row of FORMATS, and never asks which command ran."""

from collections.abc import Callable

from riverceval.model.record import Record
from riverceval.reports.formats import ci, json, markdown, text
from riverceval.reports.report import Report


class Format(Record):
    render: Callable[[Report], str]
    for_people: bool = False
    """On stdout it may share the stream with annotations."""
    needs_reviews: bool = False


def _render_html(report: Report) -> str:
    from riverceval.reports.formats import html  # Jinja is slow to load

    return html.render(report)


FORMATS = {
    "text": Format(text.render, for_people=True),
    "json": Format(json.render),
    "miucr": Format(json.render_miucr, needs_reviews=True),
    "junit": Format(ci.render_junit),
    "markdown": Format(markdown.render),
    "github": Format(ci.render_github, for_people=True),
    "html": Format(_render_html),
    "sarif": Format(ci.render_sarif),
}


def render(name: str, report: Report) -> str:
    return FORMATS[name].render(report)
