"""A stored run as the objects that it was, so that the views of a live run make its reports."""

import json
from functools import cache
from typing import Any

from msgspec.structs import asdict

from riverceval.errors import InputError
from riverceval.history.objects import read
from riverceval.history.results import rebuilt
from riverceval.history.store import Contents
from riverceval.loader.runs import reduce_run
from riverceval.model.planner_run import PlannerRun
from riverceval.model.record import Json, Record
from riverceval.model.review_run import ReviewRun


class Unpacked(Record):
    run: ReviewRun | PlannerRun
    findings_folder: str
    diffs_cut: int


def unpack(id: str, contents: Contents) -> Unpacked:
    try:
        first_line, _, written = contents.objects.partition("\n")
        head, document = json.loads(first_line), json.loads(contents.document)
        records = cache(lambda: reduce_run(document, id).reviewers)

        @cache
        def part(name: tuple[str]) -> object:
            return read(contents.parts[name[0]], head["shapes"], special)

        special: Json = {
            "part": part,
            "records": lambda name: records()[name[0]],
            "results": lambda values: rebuilt(document["reviewers"][values[0]]["cases"], values[1]),
        }
        run = read(written, head["shapes"], special)
        return Unpacked(_with_document(run, document), head["findingsFolder"], head["diffsCut"])
    except (LookupError, TypeError, ValueError) as error:
        cause = f"the run {id} is damaged, or was saved by a newer riverceval ({type(error).__name__}: {error})"
        raise InputError(cause, hint=f"`riverceval history show {id} --json` may still give it") from None


def _with_document(run: Any, document: Json) -> Any:
    """Its JSON stays as it was. Worked out again, it would have the digests of diffs and skills that were cut."""
    kind = type(run)
    stored = type(kind)(kind.__name__, (kind,), {"to_json": lambda self: document})  # type: ignore[misc]
    return stored(**asdict(run))
