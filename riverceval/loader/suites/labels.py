"""The file of labels beside a suite, which `triage` writes and which joins the suite's answers."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from riverceval.files import locked, write_all
from riverceval.loader.documents import refuse_other_version
from riverceval.loader.suites.reading import CaseFilter, Suite, labels_file, read_document
from riverceval.loader.validation import Format, LineNumber, decode
from riverceval.model.case import LABEL_TOLERANCE, Expected, Label, ReviewCase
from riverceval.model.finding import Finding, line_range, same_finding
from riverceval.model.record import Json
from riverceval.text import clean_path, clip, plural, relative

LABELS_VERSION = 1


class _LabelEntry(Format, forbid_unknown_fields=True, kw_only=True):
    case: str
    change: Annotated[str, Meta(description="a digest of the case's change")]
    decision: Literal["accept", "reject"]
    file: str = ""
    line: LineNumber | None = None
    end_line: LineNumber | None = None
    message: str
    match: Annotated[bool, Meta(description="the decision is on whether it is the known defect that it matched")] = (
        False
    )
    note: Annotated[str, Meta(description="your own words")] = ""

    def to_label(self) -> Label:
        line, end_line = line_range(self.line, self.end_line)
        finding = Finding(file=clean_path(self.file), line=line, end_line=end_line, message=self.message)
        return Label(self.case, self.change, finding, self.decision == "accept", self.match)


class LabelsFile(Format):
    labels: tuple[_LabelEntry, ...]
    sample_sizes: Annotated[
        tuple[Annotated[int, Meta(ge=1)], ...], Meta(description="the sizes of the samples that triage has drawn")
    ] = ()


def with_labels(suite: Suite[ReviewCase], case_filter: CaseFilter) -> Suite[ReviewCase]:
    """The suite with the decisions in its file of labels, if it has one."""
    path = labels_file(suite.path)
    if not path.exists():
        return suite
    stored = decode(_read_labels_file(path), LabelsFile, path)
    by_case = defaultdict(list)
    for label in map(_LabelEntry.to_label, stored.labels):
        by_case[case_filter.prefix + label.case].append(label)
    # Other labels are not missed: if the case was only renamed, their findings await a label again.
    gone = (label for name in by_case.keys() - set(suite.names) for label in by_case[name])
    lost = {case_filter.prefix + label.case for label in gone if label.changes_recall}
    stale = [(name, "is gone") for name in lost]
    is_sampled = bool(stored.sample_sizes) and any(case.expected for case in suite.cases)
    cases = []
    for case in suite.cases:
        own = by_case.get(case.name, [])
        change = case.change_digest() if own else ""
        current = [label for label in own if label.change == change]
        if len(current) < len(own):
            stale.append((case.name, "has another change now"))
        cases.append(with_decisions(case, current).replace(is_sampled=is_sampled) if current else case)
    warnings = [
        f'{relative(path)}: some labels are not used, because the case "{clip(name, 100)}" {why}'
        for name, why in sorted(stale)
    ]
    if len(warnings) > 10:
        warnings[10:] = [f"{relative(path)}: and so for {plural(len(warnings) - 10, 'more case')}"]
    labels = (label for name in suite.names for label in by_case.get(name, ()))
    lacks_a_file = any(each.adds_a_defect and not each.finding.file for each in labels)
    return suite.replace(
        cases=cases,
        files=lambda: [*suite.files(), path],
        warnings=[*suite.warnings, *warnings],
        some_defects_lack_a_file=suite.some_defects_lack_a_file or lacks_a_file,
        sample_sizes=stored.sample_sizes,
    )


def cases_with_accepted_findings(suite: Path) -> set[str]:
    """The names of the cases to which a label adds a known defect."""
    path = labels_file(suite)
    labels = decode(_read_labels_file(path), LabelsFile, path).labels if path.exists() else ()
    return {label.case for label in labels if label.to_label().adds_a_defect}


def save_labels(path: Path, labels: Sequence[Label], sample_size: int | None = None) -> None:
    """Add decisions, or replace earlier ones on the same findings. What a person added to the file stays."""
    with locked(path.parent):
        empty: Json = {"formatVersion": LABELS_VERSION, "kind": "labels", "labels": []}
        document = _read_labels_file(path) if path.exists() else empty
        stored = decode(document, LabelsFile, path)
        earlier: dict[tuple[str, str, str], list[tuple[Finding, Json]]] = defaultdict(list)
        for old, written in zip(map(_LabelEntry.to_label, stored.labels), document["labels"], strict=True):
            earlier[old.case, old.change, old.finding.place].append((old.finding, written))
        for label in labels:
            for finding, written in earlier[label.case, label.change, label.finding.place]:
                if same_finding(finding, label.finding):
                    written.pop("match", None)
                    written.update(_as_written(label))
                    break
            else:
                document["labels"].append(_as_written(label))
        document["labels"].sort(key=lambda each: str(each["case"]))  # so that two branches seldom add at one place
        if sample_size:
            document["sampleSizes"] = sorted({*stored.sample_sizes, sample_size})
        write_all({path: json.dumps(document, indent=1, ensure_ascii=False) + "\n"})


def _as_written(label: Label) -> Any:
    finding = label.finding
    entry = _LabelEntry(
        case=label.case,
        change=label.change,
        decision="accept" if label.is_real else "reject",
        file=finding.file or "",
        line=finding.line or None,
        end_line=(finding.end_line or finding.line) if finding.line else None,
        message=finding.message,
        match=label.on_a_match,
    )
    return msgspec.to_builtins(entry)


def _read_labels_file(path: Path) -> Any:
    document = read_document(path).content
    refuse_other_version(document, LABELS_VERSION, path)
    return document


def with_decisions(case: ReviewCase, labels: Sequence[Label]) -> ReviewCase:
    """The case with each accepted finding as one more known defect."""
    real = [label.finding for label in labels if label.adds_a_defect]
    defects = (
        Expected(each.file or None, each.line, each.end_line, LABEL_TOLERANCE, summary=each.message or None)
        for each in real
    )
    return case.replace(
        expected=(*(case.expected or ()), *defects),
        # A case without answers has not gained them all with its first label.
        partial=case.partial or (case.expected is None and not case.is_guard),
        max_findings=None if case.max_findings is None else case.max_findings + len(real),
        decided=tuple(labels),
    )
