"""The file of labels beside a suite, which `triage` writes and which joins the suite's answers."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from riverceval import limits
from riverceval.files import locked, read_text, write_all
from riverceval.loader.documents import parse_json, refuse_other_version
from riverceval.loader.suites.reading import Suite
from riverceval.loader.validation import validated
from riverceval.model.case import Expected, ReviewCase
from riverceval.model.finding import Finding, line_range
from riverceval.model.labels import NEAR_LINES, Label, same_finding
from riverceval.model.record import Json
from riverceval.text import clean_path, clip, plural, relative

LABELS_VERSION = 1


def with_labels(suite: Suite[ReviewCase], path: Path, prefix: str) -> Suite[ReviewCase]:
    """`prefix` is what the names of its cases have gained beside a skill."""
    by_case = defaultdict(list)
    for label in read_labels(path):
        by_case[prefix + label.case].append(label)
    stale = [(name, "is gone") for name in by_case.keys() - set(suite.names)]
    cases = []
    for case in suite.cases:
        own = by_case.get(case.name, [])
        current = [label for label in own if label.change == case.change_digest()]
        stale += [(case.name, "has another change now")] * (len(current) < len(own))
        cases.append(_labelled(case, current) if current else case)
    warnings = [
        f'{relative(path)}: some labels are not used, because the case "{clip(name, 100)}" {why}'
        for name, why in sorted(stale)
    ]
    if len(warnings) > 10:
        warnings[10:] = [f"{relative(path)}: and so for {plural(len(warnings) - 10, 'more case')}"]
    lacks_a_file = any(each.is_real and not each.finding.file for name in suite.names for each in by_case.get(name, ()))
    return suite.replace(
        cases=cases,
        files=lambda: [*suite.files(), path],
        warnings=[*suite.warnings, *warnings],
        some_defects_lack_a_file=suite.some_defects_lack_a_file or lacks_a_file,
    )


def read_labels(path: Path) -> list[Label]:
    return list(map(_label, _read_document(path)["labels"]))


def save_label(path: Path, label: Label) -> None:
    """It replaces an earlier decision on the same finding. All else in the file stays, what a person added too."""
    finding = label.finding
    entry = {
        "case": label.case,
        "change": label.change,
        "decision": "accept" if label.is_real else "reject",
        **({"file": finding.file} if finding.file else {}),
        **({"line": finding.line, "endLine": finding.end_line or finding.line} if finding.line else {}),
        "message": finding.message,
    }
    with locked(path.parent):
        empty: Json = {"formatVersion": LABELS_VERSION, "kind": "labels", "labels": []}
        document = _read_document(path) if path.exists() else empty
        entries = document["labels"]
        for old in entries:
            if (old["case"], old["change"]) == (label.case, label.change) and same_finding(
                _label(old).finding, finding
            ):
                old.update(entry)
                break
        else:
            entries.append(entry)
        entries.sort(key=lambda each: each["case"])  # so that two branches seldom add at one place
        write_all({path: json.dumps(document, indent=1, ensure_ascii=False) + "\n"})


def _read_document(path: Path) -> Json:
    document = parse_json(read_text(path, limits.SUITE_BYTES), path)
    refuse_other_version(document, LABELS_VERSION, path)
    checked: Json = validated(document, "labels", path)
    return checked


def _label(entry: Json) -> Label:
    line, end_line = line_range(entry.get("line"), entry.get("endLine"))
    finding = Finding(clean_path(entry.get("file", "")), line, end_line, message=entry["message"])
    return Label(entry["case"], entry["change"], finding, entry["decision"] == "accept")


def _labelled(case: ReviewCase, labels: Sequence[Label]) -> ReviewCase:
    real = [label.finding for label in labels if label.is_real]
    defects = (
        Expected(each.file, line=each.line, end_line=each.end_line, tolerance=NEAR_LINES, summary=each.message)
        for each in real
    )
    return case.replace(
        expected=(*(case.expected or ()), *defects),
        # A case without answers has not gained them all with its first label.
        partial=case.partial or (case.expected is None and not case.is_guard),
        max_findings=None if case.max_findings is None else case.max_findings + len(real),
        decided=tuple(labels),
    )
