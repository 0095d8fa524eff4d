"""What `riverceval review --json` prints."""

from typing import Any

from riverceval.parsers.fields import Review, dig, failure, objects, unreadable
from riverceval.parsers.finding_keys import read_finding
from riverceval.parsers.reading import Reading


def is_run(value: Any) -> bool:
    return dig(value, "kind") == "review" and "formatVersion" in value and "reviewers" in value


def read(value: Any, reading: Reading) -> Review | None:
    if not is_run(value):
        return None
    reviewers = objects(value["reviewers"], "reviewers")
    cases = [case for reviewer in reviewers for case in objects(reviewer.get("cases"), "cases")]
    for case in cases:
        if case.get("status") == "error":
            raise failure(dig(case, "problems", 0, "message"))
    if value.get("status") not in ("pass", "fail"):
        raise failure(f"the run's status is {value.get('status')}")
    if len({str(case.get("name")) for case in cases}) != 1:
        raise unreadable("it is a riverceval run, but not of one change")
    items = [item for case in cases for item in objects(case.get("findings"), "findings")]
    stats = cases[0].get("stats") if len(cases) == 1 else None
    return Review(tuple(read_finding(item, reading) for item in items), stats if isinstance(stats, dict) else {})
