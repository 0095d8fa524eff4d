"""JSON that is safe to print in a CI log or on a terminal."""

import re
from collections.abc import Iterator, Sequence

from riverceval.core.cores import in_batches, map_on_cores
from riverceval.core.json_text import around_the_cases, json_text
from riverceval.core.run import Result
from riverceval.reports.report import Report

_CASES_IN_A_BATCH = 100
_BATCHES_WORTH_A_CORE = 10
_MARGIN_OF_THE_LIST = "\n" + "  " * 3


def render(report: Report) -> str:
    return "".join(pieces(report))


def pieces(report: Report) -> Iterator[str]:
    """The text of `render`, a little at a time, so that a big run is never held twice."""
    from riverceval.core.review_run import ReviewRun  # the planner does not need it

    if type(report.run) is not ReviewRun:  # nor a subclass: a run from the history has its own `to_json`
        yield dump(report.run.to_json())
        return
    outline = report.run.outline()
    *befores, end = map(_safe, around_the_cases(outline, indent=True))
    for before, reviewer in zip(befores, outline["reviewers"], strict=True):
        texts = map_on_cores(_as_items, in_batches(reviewer["cases"], _CASES_IN_A_BATCH), _BATCHES_WORTH_A_CORE)
        for index, text in enumerate(texts):
            yield ("," if index else before) + text
    yield end + "\n"


def dump(document: object) -> str:
    return _safe(json_text(document, indent=True)) + "\n"


def _as_items(cases: Sequence[Result]) -> str:
    """Without the brackets of their list, and indented as they are in the run. No text holds a bare line break."""
    items = json_text([case.to_json() for case in cases], indent=True)[len("[") : -len("\n]")]
    return _safe(items.replace("\n", _MARGIN_OF_THE_LIST))


def _safe(text: str) -> str:
    if not text.isascii() or "\x7f" in text:
        text = re.sub("[\x7f-\x9f\u2028\u2029]", lambda code: f"\\u{ord(code[0]):04x}", text)
    return text.replace("##[", "#\\u0023[") if "#" in text else text
