"""Sums a run up for its row, from its JSON or the outline of that."""

from collections.abc import Iterator

from riverceval.digests import digest
from riverceval.model.metrics import metric_name, percent
from riverceval.model.record import Json
from riverceval.text import plural

_OF_A_REVIEWER = ("passRate", "precision", "recall", "f1", "found", "errors", "costUsd", "durationMs")
_OF_A_PLANNER = ("coverage", "top1Match", "errors")


def figures_of(document: Json) -> list[Json]:
    """For each reviewer. Cost and time are for all repeats, and a recorded reply counts as when it was made."""
    if document["kind"] == "review":
        return list(map(_of_reviewer, document["reviewers"]))
    cases = document["cases"]
    costs = [cost for case in cases if isinstance(cost := case.get("stats", {}).get("costUsd"), int | float)]
    numbers = {
        "passRate": sum(case["status"] == "pass" for case in cases) / len(cases),
        **{key: document["summary"][key] for key in _OF_A_PLANNER},
        "costUsd": sum(costs) if costs else None,
        "durationMs": sum(case.get("durationMs", 0) for case in cases),
    }
    return [_figures(document["meta"]["ranker"], [case["name"] for case in cases], numbers)]


def main_metric(command: str, figures: list[Json]) -> str:
    """What a run of this command is first of all measured by. F1 is unknown while a finding is unlabelled."""
    wanted = ("f1", "recall") if command == "eval" else ()
    known = (key for key in wanted if all(each.get(key) is not None for each in figures))
    return next(known, "passRate")


def result_of(command: str, figures: list[Json]) -> str:
    errors = sum(each["errors"] for each in figures)
    return ", ".join([*_scores(command, figures), *([plural(errors, "error")] if errors else [])])


def cases_digest(document: Json) -> str:
    if document["kind"] == "review":
        cases = {(case.name, case.fingerprint) for case in document["reviewers"][0]["cases"]}
    else:
        cases = {(case["name"], case["fingerprint"]) for case in document["cases"]}
    return digest(ascii(sorted(cases)))


def judge_of(document: Json) -> str:
    meta = document["meta"]
    return f"{meta.get('judge', '')} {meta.get('judgeDigest', '')[:8]}".strip()


def spent_on(document: Json) -> float | None:
    """What the reviewers, the judge or the ranker were paid by this run."""
    users = [*(each["summary"] for each in document.get("reviewers", ())), document.get("judge"), document.get("usage")]
    amounts = [each["spentUsd"] for each in users if each and each["spentUsd"] is not None]
    return _finite(sum(amounts)) if amounts else None


def _scores(command: str, figures: list[Json]) -> Iterator[str]:
    if command == "review":
        yield plural(sum(each["found"] for each in figures), "finding")
        return
    metric = main_metric(command, figures)
    best = max(figures, key=lambda each: each[metric] or 0)
    yield f"{metric_name(metric)} {percent(best[metric])} {best['name']}"
    if len(figures) > 1:
        yield f"best of {len(figures)}"


def _of_reviewer(reviewer: Json) -> Json:
    numbers = {key: reviewer["summary"][key] for key in _OF_A_REVIEWER}
    names = [case["name"] if isinstance(case, dict) else case.name for case in reviewer["cases"]]
    return _figures(reviewer["name"], names, numbers)


def _figures(name: str, cases: list[str], numbers: Json) -> Json:
    repeats = len(cases) // len(set(cases))
    known = {key: _finite(value) for key, value in numbers.items()}
    return {"name": name, "cases": len(cases) // repeats, "repeats": repeats, **known}


def _finite(number: float | None) -> float | None:
    """A command may report any number as its cost."""
    return number if number is not None and abs(number) < 1e15 else None
