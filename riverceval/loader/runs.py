"""Reads saved runs: ours, those of earlier releases, and River Review's planner baselines."""

import json
import re
from contextlib import suppress
from pathlib import Path

import msgspec

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.loader.documents import objects_in, parse_json, refuse_other_version
from riverceval.loader.validation import decode
from riverceval.model.case import Expected
from riverceval.model.finding import Finding
from riverceval.model.record import Json
from riverceval.model.run import FORMAT_VERSION, PlannerRun, ReviewRun, SuiteRun

_HOW_TO_SAVE = "save one with --out"

# The messages of the releases that saved no `subject` and no `reason`. These patterns never follow a later rewording.
_RELEASED_MESSAGES = {
    "missing-phrase": ['expected (?:a finding|the reply) to (?:say|match) "(?P<phrases>.*)"'],
    "forbidden-phrase": [
        'expected no finding to say "(?P<subject>.*)", but (?P<reason>.*)',
        'expected the reply not to (?:say|match) "(?P<phrases>.*)"',
    ],
    "rubric": ['expected "(?P<subject>.*?)" to be true, but (?P<reason>.*)'],
    "skill-not-selected": ['"(?P<subject>.*?)" was not selected: (?P<reason>.*)'],
    "unwanted-skill": ['expectedNone names "(?P<subject>.*?)", but .*', '"(?P<subject>.*)" was selected, .*'],
}


def load_run(path: Path) -> SuiteRun:
    return read_run(parse_json(read_text(path, limits.RUN_BYTES), path), str(path))


def read_run(document: object, name: str) -> SuiteRun:
    """The run in a parsed JSON document, which errors call `name`."""
    if not isinstance(document, dict):
        raise InputError("is not a saved run", file=name, hint=_HOW_TO_SAVE)
    refuse_other_version(document, FORMAT_VERSION, name)
    upgrade(document)
    match document.get("kind"):
        case "review":
            return decode(document, ReviewRun, name)
        case "planner":
            return decode(document, PlannerRun, name)
    raise InputError("is not a saved run of fixtures, eval or planner", file=name, hint=_HOW_TO_SAVE)


def good_baseline_kind(path: Path) -> str | None:
    """`suite` or `planner` if the file holds a run without errors, which a report should not replace unasked."""
    if not path.is_file() or str(path).startswith("/dev/"):
        return None
    try:
        document = json.loads(read_text(path, limits.RUN_BYTES))
    except (InputError, ValueError, RecursionError):
        return None
    match document:
        case {"status": "error"} | {"kind": "review", "meta": {"command": "review"}}:
            return None
        case {"kind": "review"}:
            return "suite"
        case {"cases": _, "summary": _} if document.get("kind", "planner") == "planner":
            return "planner"
    return None


def upgrade(document: Json) -> None:
    """Fill in what an older run lacks, so that no other code need know of old versions.

    A current run is left as it is, and so is anything malformed, which decoding then explains.
    """
    if "kind" not in document and {"cases", "summary"} <= document.keys():
        document["kind"] = "planner"
        document.pop("comparison", None)  # River Review's has another shape
    if isinstance(meta := document.get("meta"), dict) and isinstance(meta.get("suite"), str):
        meta.setdefault("suites", [meta["suite"]])
    for plan in objects_in(document.get("cases")):
        plan.setdefault("status", "pass" if plan.get("coverage") == 1 and plan.get("top1Match") != 0 else "fail")
        if "selectedIds" not in plan:  # or every expected skill would seem to be missing
            plan.pop("expectedAny", None)
        _upgrade_problems(plan)
    for reviewer in objects_in(document.get("reviewers")):
        for review in objects_in(reviewer.get("cases")):
            counts = review.get("counts")
            if isinstance(counts, dict) and counts.get("guards") and not counts.get("matched"):
                counts.setdefault("falsePositives", counts.get("found", 0))
            _upgrade_problems(review)


def _upgrade_problems(result: Json) -> None:
    for problem in objects_in(result.get("problems")):
        if "subject" not in problem and "reason" not in problem and isinstance(problem.get("message"), str):
            with suppress(LookupError, TypeError, msgspec.ValidationError):
                problem |= _parts_of_message(problem, result)


def _parts_of_message(problem: Json, result: Json) -> dict[str, str]:
    """The problem's `subject` and `reason`, as far as it has them."""
    message: str = problem["message"]
    if "expected" in problem:
        defect = msgspec.convert(result["expected"][problem["expected"]], Expected)
        return {"reason": message.removeprefix(f"missed {defect.title}: ")}
    if "finding" in problem:
        finding = msgspec.convert(result["findings"][problem["finding"]], Finding)
        return {"reason": message.removeprefix(f"{finding.title} ")}
    for pattern in _RELEASED_MESSAGES.get(problem["code"], ()):
        if found := re.fullmatch(pattern, message, re.DOTALL):
            parts = found.groupdict()
            return {"subject": _one_to_a_line(parts["phrases"])} if "phrases" in parts else parts
    return {}


def _one_to_a_line(listed: str) -> str:
    """The phrases of `"a" or "b"`, given without the outer quotes."""
    phrases = re.split('" (?:or|and) "', listed)
    is_one_phrase = phrases[0].count('"') % 2 and phrases[-1].count('"') % 2  # as in: use "a" or "b"
    return listed if is_one_phrase else "\n".join(phrases)
