"""Workflow commands, which GitHub shows as annotations."""

from riverceval.reports.escaping import one_line, printable
from riverceval.reports.formats.annotations import Annotation, annotations
from riverceval.reports.report import Report
from riverceval.text import clip

SUMMARY_BYTES = 2**20
_MESSAGE_CHARACTERS = 4_000
_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = {**_DATA, **str.maketrans({":": "%3A", ",": "%2C"})}


def render(report: Report) -> str:
    return "".join(_command(each) + "\n" for each in annotations(report))


def _command(annotation: Annotation) -> str:
    properties = {
        "file": annotation.file,
        "line": annotation.line,
        "endLine": annotation.end_line if annotation.end_line != annotation.line else None,
        "title": one_line(annotation.title),
    }
    written = ",".join(
        f"{key}={printable(str(value)).translate(_PROPERTY)}" for key, value in properties.items() if value
    )
    message = printable(clip(annotation.message, _MESSAGE_CHARACTERS)).translate(_DATA)
    return f"::{annotation.level.replace('note', 'notice')} {written}::{message}".replace("##[", "## [")
