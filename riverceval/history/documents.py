"""A run's JSON as the store keeps it. That of a big run is made and compressed a little at a time."""

from collections.abc import Collection, Mapping, Sequence

from riverceval import limits
from riverceval.errors import InputError
from riverceval.history.credentials import without
from riverceval.history.store import deflate
from riverceval.model.case_result import UnwrittenCase
from riverceval.model.json_text import around_the_cases, json_text
from riverceval.model.planner_run import PlannerRun
from riverceval.model.record import Json
from riverceval.model.review_run import ReviewRun

Secrets = Mapping[str, Collection[str]]
"""By the name of their case."""


def outline_of(run: ReviewRun | PlannerRun) -> Json:
    """Its JSON, in which each case of a review run is still to be written."""
    return run.outline() if isinstance(run, ReviewRun) else run.to_json()


def deflated(outline: Json, secrets: Secrets) -> bytes:
    if outline["kind"] == "planner":
        cases = [without(case, secrets.get(case["name"], ())) for case in outline["cases"]]
        pieces = [_sized(json_text({**outline, "cases": cases}))]
    else:
        pieces = _pieces(outline, secrets)
    if sum(size for size, _ in pieces) > limits.RUN_BYTES:
        raise InputError(f"it is past the limit of {limits.RUN_BYTES // limits.MIB} MiB", hint="split the suite")
    return b"".join(data for _, data in pieces)


def _pieces(outline: Json, secrets: Secrets) -> list[tuple[int, bytes]]:
    if "comparison" in outline:  # it may quote the findings of any case
        outline = {**outline, "comparison": without(outline["comparison"], set().union(*secrets.values()))}
    *befores, end = around_the_cases(outline)
    batches = [
        ("," if index else before, cases)
        for before, reviewer in zip(befores, outline["reviewers"], strict=True)
        for index, cases in enumerate([reviewer["cases"]])
    ]

    def write(batch: tuple[str, Sequence[UnwrittenCase]]) -> tuple[int, bytes]:
        before, cases = batch
        safe = [without(case.to_json(), secrets.get(case.name, ())) for case in cases]
        return _sized(before + json_text(safe)[1:-1])

    return [*map(write, batches), _sized(end)]


def _sized(text: str) -> tuple[int, bytes]:
    return len(text), deflate(text)
