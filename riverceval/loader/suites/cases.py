"""What a case expects of a review. Every format's keys are respelt as River's, and then read here."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from riverceval.errors import InputError, raise_all
from riverceval.loader.skills.rules import fault_in_pattern
from riverceval.model.case import DEFAULT_PHASE, Anchor, Expected, Repository, ReviewCase, Source
from riverceval.model.diff import Diff
from riverceval.model.finding import CONFIDENCES, SEVERITY_WORDS, line_range, severity_of
from riverceval.text import clean_path, suggest_or_list

_RIVERS_KEYS = {
    "name",
    "phase",
    "diffFile",
    "planSkills",
    "mustInclude",
    "expectNoFindings",
    "minFindings",
    "maxFindings",
}
has_only_rivers_keys = _RIVERS_KEYS.issuperset


def review_case(
    data: dict[str, Any],
    source: Source,
    diff: Diff | None,
    repository: Repository | None = None,
    fixture: Path | None = None,
    **rest: Any,
) -> ReviewCase:
    least, most = _bounds(data)
    if not has_only_rivers_keys(data):
        rest |= _rarer_fields(data)
    phase, phrases = data.get("phase", DEFAULT_PHASE), tuple(data.get("mustInclude", ()))
    skills = tuple(map(str.strip, data["planSkills"])) if "planSkills" in data else None
    not_phrases = tuple(data.get("mustNotInclude", ()))
    return ReviewCase(  # by position, which takes half the time
        source.name, source, diff, repository, fixture, phase, skills, phrases, not_phrases, least, most, **rest
    )


def _rarer_fields(data: dict[str, Any]) -> dict[str, Any]:
    """Apart, because River's cases have none of them, and reading them all takes a fiftieth of a long run."""
    is_labelled = "expected" in data or data.get("partial")
    return {
        "expected": tuple(map(_expected, data.get("expected", ()))) if is_labelled else None,
        "partial": data.get("partial", False),
        "silent_on": tuple(map(_anchor, data.get("silentOn", ()))),
        "held_out": data.get("heldOut", False),
        "context": data.get("context", "").strip(),
        "must_include_any": tuple(data.get("mustIncludeAny", ())),
        "must_match": tuple(pattern.rstrip("\n") for pattern in data.get("mustMatch", ())),
        "format_check": data.get("formatCheck"),
        "known_failure": data.get("knownFailure", "").strip(),
        "rubric": tuple(data.get("rubric", ())),
    }


def refuse_contradictions(data: dict[str, Any], file: Path, place: str = "") -> None:
    if faults := list(_contradictions(data)):
        raise_all(InputError(cause, file=file, place=place, hint=hint) for cause, hint in faults)


def _anchor(data: dict[str, Any]) -> Anchor:
    return Anchor(clean_path(data["file"]), int(data["line"]), data.get("reason", ""))


def _expected(data: dict[str, Any]) -> Expected:
    line, end_line = line_range(data.get("line"), data.get("endLine"))
    return Expected(
        file=clean_path(data.get("file", "")),
        id=data.get("id", ""),
        line=line,
        end_line=end_line,
        tolerance=int(data.get("tolerance", 0)),
        min_severity=severity_of(data.get("minSeverity", "")),
        category=data.get("category", "").strip(),
        must_include=tuple(data.get("mustInclude", ())),
        skill=data.get("skill", "").strip(),
        summary=_summary_of(data),
        severity_label=data.get("severity", ""),
    )


def _summary_of(defect: dict[str, Any]) -> str:
    return str(defect.get("summary") or defect.get("description", "")).strip()


def lacks_a_file(data: dict[str, Any]) -> bool:
    return not all(each.get("file") or "at" in each for each in data.get("expected", ()))


def _bounds(data: dict[str, Any]) -> tuple[int, int | None]:
    most = 0 if data.get("expectNoFindings") else data.get("maxFindings")
    least = data.get("minFindings", 0 if most == 0 or "expected" in data or "rubric" in data else 1)
    return int(least), None if most is None else int(most)


def _contradictions(data: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """What makes a case impossible to pass, or a check impossible to fail."""
    if not has_only_rivers_keys(data):
        yield from _incomplete_checks(data)
    least, most = _bounds(data)
    if most is not None:
        need_more = ["minFindings"] if least > most else []
        if not most:
            need_more += filter(data.get, ("mustInclude", "mustIncludeAny", "mustMatch"))
        if len(data.get("expected", ())) > most:
            need_more.append("expected")
        for key in need_more:
            cap = '"expectNoFindings"' if data.get("expectNoFindings") else f'"maxFindings": {most}'
            yield f'"{key}" contradicts {cap}', "no review could pass; change one of them"
    if "expected" in data and not data.get("partial") and least > len(data["expected"]):
        yield '"minFindings" contradicts "expected"', "a finding beyond the expected ones is a false positive"
    for phrase in data.get("mustNotInclude", ()):
        if phrase in data.get("mustInclude", ()):
            yield f'"{phrase}" is in both "mustInclude" and "mustNotInclude"', "remove it from one"
        label, _, word = (part.strip().lower() for part in phrase.partition(":"))
        levels = {"severity": tuple(SEVERITY_WORDS), "confidence": CONFIDENCES}.get(label)
        if levels and word.isalnum() and word not in levels:
            yield f'"mustNotInclude" has the unknown {label} "{word}"', suggest_or_list(word, levels)


def _incomplete_checks(data: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for number, defect in enumerate(data.get("expected", ()), 1):
        if "at" in defect:
            continue
        if not defect.get("file") and not str(defect.get("summary", "")).strip():
            yield (
                f'missing key "file" in expected finding {number}',
                'give it a "file" or an "at", a "summary", or both',
            )
        elif not defect.get("file") and defect.get("line"):
            yield f'expected finding {number} has a line but no "file"', "add the file, or remove the line"
    for number, anchor in enumerate(data.get("silentOn", ()), 1):
        if "at" not in anchor and (missing := [key for key in ("file", "line") if key not in anchor]):
            yield f'missing key "{missing[0]}" in "silentOn", item {number}', 'give it "file" and "line", or "at"'
    for pattern in data.get("mustMatch", ()):
        if fault := fault_in_pattern(pattern):
            yield f'"mustMatch" {fault[0]}', fault[1]
