"""Reads saved runs, ours and River Review's, for comparison."""

from collections import defaultdict
from itertools import repeat
from pathlib import Path

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.loader.documents import parse_json, refuse_other_version
from riverceval.loader.validation import validated
from riverceval.model import flaws
from riverceval.model.case import Source
from riverceval.model.metrics import COUNT_KEYS, Counts, Ratio
from riverceval.model.planner_run import plan_ratios
from riverceval.model.record import Json
from riverceval.model.run import FORMAT_VERSION, WORST_FIRST, Problem
from riverceval.model.saved_run import CaseScore, SavedRun, mean_ratios

_HOW_TO_SAVE = "save one with --out"


def load_run(path: Path) -> SavedRun:
    return read_run(parse_json(read_text(path, limits.RUN_BYTES), path), str(path))


def read_run(document: object, path: str) -> SavedRun:
    if not isinstance(document, dict):
        raise InputError("is not a saved run", file=path, hint=_HOW_TO_SAVE)
    refuse_other_version(document, FORMAT_VERSION, path)
    # River Review's planner writes no kind.
    kind = document.setdefault("kind", "planner" if "cases" in document and "summary" in document else None)
    if kind not in ("planner", "review"):
        raise InputError("is not a saved run of fixtures, eval or planner", file=path, hint=_HOW_TO_SAVE)
    return reduce_run(validated(document, f"{kind}-run", path), path)


def reduce_run(document: Json, file: str) -> SavedRun:
    meta = document["meta"] if isinstance(document.get("meta"), dict) else {}
    written = meta.get("suites") or [meta.get("suite")]
    suites = [each for each in written if isinstance(each, str)] if isinstance(written, list) else []
    if document["kind"] == "planner":
        records = {name: _plan(cases) for name, cases in _by_name(document["cases"]).items()}
        return SavedRun(file, "planner", {"planner": records}, suites)
    reviewers = {}
    for reviewer in document["reviewers"]:
        reviewers[reviewer["name"]] = {name: _review(cases) for name, cases in _by_name(reviewer["cases"]).items()}
    judge = f"{meta.get('judge', 'place')} {str(meta.get('judgeDigest', ''))[:8]}".strip()
    return SavedRun(file, "review", reviewers, suites, judge, str(meta.get("command", "")))


def _by_name(cases: list[Json]) -> dict[str, list[Json]]:
    repeats = defaultdict(list)
    for case in cases:
        repeats[case["name"]].append(case)
    return repeats


def _review(repeats: list[Json]) -> CaseScore:
    total = Counts.sum(Counts(*map(case.get("counts", {}).get, COUNT_KEYS, repeat(0))) for case in repeats)
    passed = sum(case["status"] == "pass" or flaws.has_recovered(case) for case in repeats)
    first = repeats[0]
    return CaseScore(
        ratios=mean_ratios(total, len(repeats), passed),
        flaws=flaws.mean([flaws.of_review(case) for case in repeats]),
        details=flaws.mean([flaws.of_matches(case) for case in repeats]) if "matches" in first else None,
        fingerprint=first.get("fingerprint"),
        held_out=first.get("heldOut", False),
        error=any(case["status"] == "error" for case in repeats),
        source=_source(first),
        problems=_problems(min(repeats, key=lambda case: WORST_FIRST.index(case["status"]))),
        repeats=repeats,
    )


def _plan(repeats: list[Json]) -> CaseScore:
    each = list(map(_plan_ratios, repeats))
    totals = {name: Ratio.sum(ratios[name] for ratios in each) for name in each[0]}
    has_selection = all({"selectedIds", "expectedAny"} <= case.keys() for case in repeats)
    worst = min(repeats, key=lambda case: WORST_FIRST.index(case.get("status", "pass")))
    return CaseScore(
        ratios={name: Ratio(hits / len(repeats), out_of / len(repeats)) for name, (hits, out_of) in totals.items()},
        flaws=flaws.mean(list(map(flaws.of_plan, repeats))),
        details=flaws.mean(list(map(flaws.of_selection, repeats))) if has_selection else None,
        fingerprint=worst.get("fingerprint"),
        held_out=False,
        error=worst.get("status") == "error",
        source=_source(worst),
        problems=_problems(worst),
        repeats=repeats,
    )


def _plan_ratios(case: Json) -> dict[str, Ratio]:
    top1 = case.get("top1Match")
    passed = case["status"] == "pass" if "status" in case else case["coverage"] == 1 and top1 != 0
    return {
        **plan_ratios(case.get("selectedIds", []), case.get("expectedAny", []), []),
        "coverage": Ratio(case["coverage"], 1),
        "top1Match": Ratio(top1 or 0, int(top1 is not None)),
        "passRate": Ratio(int(passed), 1),
    }


def _source(case: Json) -> Source | None:
    return Source(case["source"]["file"], case["source"]["line"]) if "source" in case else None


def _problems(case: Json) -> tuple[Problem, ...]:
    return tuple(map(Problem.from_json, case.get("problems", ())))
