"""All that can be wrong with one case of a saved run, as numbers. A case is worse when any of them rises."""

from riverceval.model.finding import place_of
from riverceval.model.record import Json
from riverceval.text import clip

RECOVERED = "known-failure-passes"


def mean(repeats: list[dict[str, float]]) -> dict[str, float]:
    if len(repeats) == 1:
        return repeats[0]
    names = dict.fromkeys(name for each in repeats for name in each)
    return {name: sum(each.get(name, 0) for each in repeats) / len(repeats) for name in names}


def of_review(case: Json) -> dict[str, float]:
    counts = case.get("counts", {})
    found = counts.get("found", 0)
    flaws: dict[str, float] = {
        "share of failures": case["status"] != "pass" and not has_recovered(case),
        "missed": counts.get("missed", 0),
        "false positives": found if counts.get("guards") else counts.get("falsePositives", 0),
        "silence anchors flagged": counts.get("silenceViolations", 0),
    }
    for problem in case.get("problems", ()):
        code, message = problem["code"], problem["message"]
        if code == "too-many-findings":
            flaws["findings, which are too many"] = found
        elif code == "too-few-findings":
            flaws["shortfall of findings"] = 1 / (found + 1)
        elif code in ("missing-phrase", "forbidden-phrase") and message.startswith("expected "):
            flaws["unmet: " + message.partition('", but ')[0].removesuffix('"') + '"'] = 1
        elif code == "rubric":
            flaws["unmet: " + message.partition(" to be true, but")[0]] = 1
        elif code in ("format", "gate"):
            flaws[f"{code} problems"] = flaws.get(f"{code} problems", 0) + 1
    return {name: amount for name, amount in flaws.items() if amount}


def has_recovered(case: Json) -> bool:
    """It fails only because it is still marked as a known failure."""
    return any(problem["code"] == RECOVERED for problem in case.get("problems", ()))


def of_matches(case: Json) -> dict[str, float]:
    """Finding one defect does not make up for losing another."""
    matched = {match["expected"] for match in case.get("matches", ())}
    flaws: dict[str, float] = {}
    for index, defect in enumerate(case.get("expected", ())):
        if index not in matched:
            name = f"missed {name_of_defect(defect)}"
            flaws[name] = flaws.get(name, 0) + 1
    return flaws


def name_of_defect(defect: Json) -> str:
    if defect.get("file"):
        line = defect.get("line")  # another program may have saved 12 as 12.0
        return place_of(defect["file"], None if line is None else int(line), None)
    return f'"{clip(defect.get("summary") or "", 120)}"'


def of_plan(case: Json) -> dict[str, float]:
    unwanted = (problem["message"] for problem in case.get("problems", ()) if problem["code"] == "unwanted-skill")
    return {
        "share of skills not selected": 1 - case["coverage"],
        "wrong top 1": case.get("top1Match") == 0,
        **dict.fromkeys(unwanted, 1),
    }


def of_selection(case: Json) -> dict[str, float]:
    selected, expected = case["selectedIds"], case["expectedAny"]
    flaws: dict[str, float] = {f'"{id}" not selected': 1 for id in expected if id not in selected}
    if ranks := [selected.index(id) + 1 for id in expected if id in selected]:
        flaws["1 - reciprocal rank"] = 1 - 1 / min(ranks)
    elif expected:
        flaws["1 - reciprocal rank"] = 1
    return flaws
