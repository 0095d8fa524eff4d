"""The list of saved runs. It is laid out by hand, because tabulate takes seconds for thousands of rows."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from riverceval.reports.escaping import one_line, without_commands
from riverceval.text import clip, dollars

if TYPE_CHECKING:
    from riverceval.history.rows import Row

_COLOURS = {"PASS": "32", "FAIL": "31", "ERROR": "35"}


def list_as_text(rows: Sequence["Row"], *, with_project: bool = False, colour: bool = False) -> str:
    columns = {
        "id": [row.id for row in rows],
        "started": [local_time(row.started_at) for row in rows],
        "command": [row.command for row in rows],
        "status": [row.verdict for row in rows],
        "result": [_cell(row.result, 56) for row in rows],
        "spent": [dollars(row.spent_usd) if row.spent_usd else "" for row in rows],
        "label": [_cell(row.label, 60) for row in rows],
        "project": [one_line(row.project) if with_project else "" for row in rows],
        "suite or change": [_cell(row.subject, 80) + (" (some cases)" if row.partial else "") for row in rows],
    }
    padded = {name: _padded([name, *cells]) for name, cells in columns.items() if any(cells)}
    if colour and rows:
        padded["status"] = [f"\x1b[{_COLOURS.get(cell.strip(), '0')}m{cell}\x1b[0m" for cell in padded["status"]]
    return without_commands("".join("  ".join(cells).rstrip() + "\n" for cells in zip(*padded.values(), strict=True)))


def list_as_json(rows: Sequence["Row"], more: str = "") -> str:
    """A run to a line. `more` is further members of the object."""
    runs = ",".join(f"\n  {row.to_json_text()}" for row in rows)
    text = f'{{"kind": "history", {more}"runs": [{runs}\n]}}\n'
    return text.replace("##[", "#\\u0023[")


def local_time(started_at: str) -> str:
    return datetime.fromisoformat(started_at).astimezone().isoformat(" ", "minutes")[:16]


def _cell(text: str, most: int) -> str:
    return clip(one_line(text), most)


def _padded(cells: list[str]) -> list[str]:
    widths = list(map(_width, cells))
    widest = max(widths)
    return [cell + " " * (widest - width) for cell, width in zip(cells, widths, strict=True)]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import east_asian_width

    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
