"""Turns a run that was stored in version 1 into version 2.

This happens each time the run is opened, and the store is never rewritten. So an interruption, a second process, a
read-only file or a damaged run can lose nothing.

Version 1 has the run's JSON too. Beside it is a dump of Python objects, which is read here as plain data: the classes
are gone, and the names in snake_case are the fields that they had.
"""

import json
from functools import cache
from pathlib import PurePath
from typing import Any

from riverceval.history.store import Contents
from riverceval.model.record import Json, encode_json
from riverceval.model.reply import CallInfo, Usage
from riverceval.text import relative


def is_version_1(contents: Contents) -> bool:
    return contents.attachments.startswith(b'{"shapes":')


def migrate(contents: Contents) -> Contents:
    first_line, _, dump = contents.attachments.partition(b"\n")
    head, document = json.loads(first_line), json.loads(contents.document)
    run = _read_dump(dump, head["shapes"], contents)
    if run["has_recordings"]:
        document["meta"]["hasRecordings"] = True
    skills = list(run["origin"]["skills"])
    if document["kind"] == "planner":
        _complete_planner_run(document, run)
        cases = [result["case"] for result in run["results"]]
        left_out = {result["case"]["name"]: result["left_out"] for result in run["results"] if result["left_out"]}
    else:
        _complete_review_run(document, run, head["findingsFolder"])
        cases = [result["case"] for result in run["reviewers"][0]["results"]]
        left_out = {}
        skills += (skill for reviewer in run["reviewers"] for skill in reviewer["skills"])

    diffs = {case["name"]: case["diff"] for case in cases if case["diff"]}
    # These parts are never stored, so any name serves in place of a digest.
    parts = {str(number): encode_json(_diff(diff)) for number, diff in enumerate(diffs.values())}
    if run["comparison"]:
        _complete_comparison(document["comparison"], run["comparison"])
        if baseline := _baseline(document, run["comparison"]):
            parts["baseline"] = encode_json(baseline)
    attachments = {
        "version": 2,
        "diffs": {name: str(number) for number, name in enumerate(diffs)},
        "diffsCut": head["diffsCut"],
        "baseline": "baseline" if "baseline" in parts else None,
        "leftOut": left_out,
        "skillFiles": [
            str(file) for skill in skills for file in (skill["path"], PurePath(skill["path"]).with_name("rules.yaml"))
        ],
    }
    return Contents(encode_json(document), encode_json(attachments), parts)


def _read_dump(dump: bytes, shapes: dict[str, list[str]], contents: Contents) -> Json:
    """Each object in a dump is `{kind: values}`. `shapes` gives the field names of the kinds that were classes."""

    @cache
    def read_part(digest: str) -> Any:
        return json.loads(contents.parts[digest], object_hook=read_object)

    def read_object(written: Json) -> Any:
        ((kind, values),) = written.items()
        match kind:
            case "part":
                return read_part(values[0])
            case "map":
                return dict(zip(values[::2], values[1::2], strict=True))
            case "list" | "set":
                return values
            case "path" | "on demand":
                return values[0]
            case "results":  # a column for each field that the JSON lacks
                fields = "case", "skills", "exit_code", "unlabelled"
                return [dict(zip(fields, row, strict=True)) for row in zip(*values[1], strict=True)]
            case "records":  # the name of the reviewer whose cases in the JSON are meant
                return values[0]
        return dict(zip(shapes[kind], values, strict=True))

    run: Json = json.loads(dump, object_hook=read_object)
    return run


def _complete_review_run(document: Json, run: Json, findings_folder: str) -> None:
    meta = document["meta"]
    if run["judge"]["why"]:
        meta["judgeReason"] = run["judge"]["why"]
    if run["command"] == "review":
        diff = run["reviewers"][0]["results"][0]["case"]["diff"]
        meta["changedFiles"] = len({file["path"] for file in diff["files"]})
        meta["findingsFolder"] = findings_folder.removesuffix("/") or "."
    if run["ranking"]:
        document["ranking"]["score"] = run["ranking"]["score"]
    for saved, reviewer in zip(document["reviewers"], run["reviewers"], strict=True):
        folders = dict.fromkeys(skill["home"] for skill in reviewer["skills"])
        meta["reviewers"][saved["name"]]["skillsFrom"] = list(folders)
        for saved_result, result in zip(saved["cases"], reviewer["results"], strict=True):
            _complete_result(saved_result, result)
    if run["side_label"]:
        usages = (_review_usage(reviewer) for reviewer in run["side"])
        errors = {
            reviewer["name"]: [_review_error(result) for result in reviewer["results"] if result["status"] == "error"]
            for reviewer in run["side"]
        }
        document["side"] = {"label": run["side_label"], "errors": errors, "usage": sum(usages, Usage())}


def _complete_result(saved: Json, result: Json) -> None:
    case = result["case"]
    further = {
        "unlabelled": result["unlabelled"],
        "exitCode": result["exit_code"],
        "silentOn": case["silent_on"],
        "ownSkill": case["own_skill"],
        "skippedRubrics": case["skipped_rubrics"],
        "skippedFor": saved["status"] == "skipped" and _why_skipped(case),
    }
    saved |= {key: value for key, value in further.items() if value}


def _why_skipped(case: Json) -> str:
    checks = ("min_findings", "must_include", "must_not_include", "must_include_any", "must_match", "silent_on")
    checks_findings = any(case[name] for name in checks) or (case["expected"], case["max_findings"]) != (None, None)
    return "only-a-rubric" if case["skipped_rubrics"] and not (checks_findings or case["reply_checks"]) else "no-rules"


def _review_usage(reviewer: Json) -> Usage:
    calls = [_call(result) for result in reviewer["results"] if result["status"] != "skipped"]
    return Usage.of(calls, paid_elsewhere=not reviewer["makes_calls"])


def _complete_planner_run(document: Json, run: Json) -> None:
    for saved, result in zip(document["cases"], run["results"], strict=True):
        if result["why"]:
            saved["rankReasons"] = result["why"]
    if run["side"]:
        document["side"] = {
            "label": f"at {run['comparison']['ref']}",
            "errors": {run["ranker"]: [_plan_error(result) for result in run["side"] if result["status"] == "error"]},
            "usage": Usage.of([_call(result["call"]) for result in run["side"] if result["call"]]),
        }


def _call(outcome: Json) -> CallInfo:
    return CallInfo(outcome["replayed"], outcome["duration_ms"], outcome["stats"])


def _review_error(result: Json) -> Json:
    return _error(result) | {"heldOut": result["case"]["held_out"]}


def _plan_error(result: Json) -> Json:
    call = _call(result["call"]).to_json() if result["call"] else {}
    return _error(result) | call | {"coverage": 0, "prompt": result["case"]["prompt"] or None}


def _error(result: Json) -> Json:
    """A side's results are not in the JSON. This is as much of one as a report shows."""
    return {
        "name": result["case"]["name"],
        "repeat": result["repeat"],
        "status": "error",
        "source": result["case"]["source"],
        "problems": [{key: each[key] for key in ("code", "message", "hint")} for each in result["problems"]],
    }


def _complete_comparison(saved: Json, comparison: Json) -> None:
    saved["baseline"] = comparison["ref"] or relative(comparison["baseline"])
    if comparison["reviewers_gone"]:
        saved["reviewersGone"] = comparison["reviewers_gone"]


def _baseline(document: Json, comparison: Json) -> Json | None:
    """The JSON of the run that it was compared with, as far as its cases were compared. None if none was."""
    reviewers = document.get("reviewers") or [{"name": "planner", "cases": document["cases"]}]
    own_cases = {reviewer["name"]: reviewer["cases"] for reviewer in reviewers}
    cases = {}
    for pair in comparison["pairs"]:
        if isinstance(pair["before"], str):
            cases[pair["before_name"]] = own_cases[pair["before"]]
        elif pair["before"]:
            cases[pair["before_name"]] = [case for record in pair["before"].values() for case in record["repeats"]]
    if not cases:
        return None
    if document["kind"] == "planner":
        return {"kind": "planner", "cases": cases["planner"]}
    meta = {"judge": comparison["agreement"]["judges"][0]} if comparison["agreement"] else document["meta"]
    return {"kind": "review", "meta": meta, "reviewers": [{"name": name, "cases": cases[name]} for name in cases]}


def _diff(diff: Json) -> Json:
    files = [
        {
            "path": file["path"],
            "fate": file["fate"],
            "isBinary": file["is_binary"],
            "hunks": [
                {"oldStart": hunk["old_start"], "newStart": hunk["new_start"], "body": hunk["body"]}
                for hunk in file["hunks"]
            ],
        }
        for file in diff["files"]
    ]
    return {"files": files, "origin": diff["origin"]}
