"""From a Report to text. A format is a module here with a `render`, and a row below. None asks which command ran."""

from importlib import import_module
from typing import TYPE_CHECKING

from riverceval.model.record import Record

if TYPE_CHECKING:
    from riverceval.reports.report import Report


class Format(Record):
    for_people: bool = False
    """On stdout it may share the stream with annotations."""
    needs_reviews: bool = False


FORMATS = {
    "text": Format(for_people=True),
    "json": Format(),
    "miucr": Format(needs_reviews=True),
    "junit": Format(),
    "markdown": Format(),
    "github": Format(for_people=True),
    "html": Format(),
    "sarif": Format(),
}


def render(name: str, report: "Report") -> str:
    # Imported on use, because Jinja and ElementTree are slow to load.
    return str(import_module(f"{__name__}.{name}").render(report))
