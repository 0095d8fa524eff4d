"""Turns a Report into text. A format is a function and a row of FORMATS, and never asks which command ran."""

from importlib import import_module
from typing import TYPE_CHECKING

from riverceval.model.record import Record

if TYPE_CHECKING:
    from riverceval.reports.report import Report


class Format(Record):
    renderer: str
    """As `module:function`, so that a run imports only the formats that it writes."""
    for_people: bool = False
    """On stdout it may share the stream with annotations."""
    needs_reviews: bool = False


FORMATS = {
    "text": Format("text:render", for_people=True),
    "json": Format("json:render"),
    "miucr": Format("json:render_miucr", needs_reviews=True),
    "junit": Format("ci:render_junit"),
    "markdown": Format("markdown:render"),
    "github": Format("ci:render_github", for_people=True),
    "html": Format("html:render"),
    "sarif": Format("ci:render_sarif"),
}


def render(name: str, report: "Report", **options: object) -> str:
    module, function = FORMATS[name].renderer.split(":")
    text: str = getattr(import_module(f"{__name__}.{module}"), function)(report, **options)
    return text
