"""A run and its attachments as the store keeps them: without secrets, within a size, and with each diff only once."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from riverceval import limits
from riverceval.errors import InputError
from riverceval.history import version1
from riverceval.history.store import Contents
from riverceval.loader.runs import read_run
from riverceval.model.diff import Diff
from riverceval.model.record import Record, encode_json
from riverceval.model.run import Attachments, PlannerRun, ReviewRun, SuiteRun
from riverceval.redaction import hide_secrets
from riverceval.text import digest

DIFF_CHARACTERS = limits.MIB // 2
RUN_DIFF_CHARACTERS = 32 * limits.MIB
REASONS_FOR_LEAVING_OUT = 20_000


class StoredRun(Record):
    run: SuiteRun
    attachments: Attachments
    diffs_cut: int
    """How many of its diffs were too large to keep whole."""


class _StoredAttachments(Record, kw_only=True):
    """A stored format, and so is the Diff in its parts. A change to either needs a new version."""

    version: Literal[2]
    diffs: Mapping[str, str]
    """For each case, the digest of the part that holds its diff."""
    diffs_cut: int
    baseline: str | None
    """The digest of the part that holds that run's JSON."""
    left_out: Mapping[str, Sequence[tuple[str, str]]]
    skill_files: Sequence[str]


def pack(run: SuiteRun, attachments: Attachments) -> Contents:
    excerpts = _excerpts(run, attachments.diffs)
    run, attachments = hide_secrets(run, attachments, excerpts)
    document = encode_json(run)
    if len(document) > limits.RUN_BYTES:
        raise InputError(f"it is past the limit of {limits.RUN_BYTES // limits.MIB} MiB", hint="split the suite")
    parts = {}

    def add_part(value: Record) -> str:
        data = encode_json(value)
        parts[name := digest(data.decode())] = data
        return name

    baseline = _without_empty_reviewers(attachments.baseline)
    stored = _StoredAttachments(
        version=2,
        diffs={name: add_part(diff) for name, diff in attachments.diffs.items()},
        diffs_cut=len(excerpts),
        baseline=add_part(baseline) if baseline else None,
        left_out={name: attachments.left_out(name) for name in _cases_that_keep_reasons(run)},
        skill_files=list(map(str, attachments.skill_files)),
    )
    return Contents(document, encode_json(stored), parts)


def unpack(id: str, contents: Contents) -> StoredRun:
    try:
        if version1.is_version_1(contents):
            contents = version1.migrate(contents)
        stored = msgspec.convert(json.loads(contents.attachments), _StoredAttachments)
        run = read_run(json.loads(contents.document), id)
        baseline = read_run(json.loads(contents.parts[stored.baseline]), id) if stored.baseline else None
        diffs = {name: msgspec.convert(json.loads(contents.parts[part]), Diff) for name, part in stored.diffs.items()}
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"the run {id} is damaged, or was saved by a newer riverceval ({type(error).__name__}: {error})"
        raise InputError(cause, hint=f"`riverceval history show {id} --json` may still give it") from None
    if run.comparison and not baseline:  # every case was new
        baseline = run.replace(cases=()) if isinstance(run, PlannerRun) else run.replace(reviewers=())
    attachments = Attachments(
        diffs=diffs,
        baseline=baseline,
        left_out=lambda name: stored.left_out.get(name, ()),
        skill_files=list(map(Path, stored.skill_files)),
    )
    return StoredRun(run, attachments, stored.diffs_cut)


def _without_empty_reviewers(baseline: SuiteRun | None) -> SuiteRun | None:
    """Under `--against` a reviewer has no results if every case needs a new skill, and such a run would not decode."""
    if isinstance(baseline, ReviewRun):
        baseline = baseline.replace(reviewers=tuple(each for each in baseline.reviewers if each.cases))
    return baseline if baseline and any(baseline.results.values()) else None


def _cases_that_keep_reasons(run: SuiteRun) -> list[str]:
    """Why each skill was left out of each of a planner's cases takes long to work out. Failed cases come first."""
    if not isinstance(run, PlannerRun):
        return []
    failed_first = dict.fromkeys(plan.name for plan in sorted(run.cases, key=lambda plan: plan.status == "pass"))
    return list(failed_first)[: REASONS_FOR_LEAVING_OUT // max(len(run.meta.skills), 1)]


def _excerpts(run: SuiteRun, diffs: Mapping[str, Diff]) -> dict[str, Diff]:
    """What is kept of each diff that is too large."""
    room = DIFF_CHARACTERS
    if sum(min(diff.size, room) for diff in diffs.values()) > RUN_DIFF_CHARACTERS:
        room = RUN_DIFF_CHARACTERS // len(diffs)
    marked: dict[str, set[str | None]] = {name: set() for name, diff in diffs.items() if diff.size > room}
    for reviewer in run.reviewers if isinstance(run, ReviewRun) else ():
        for result in reviewer.cases:
            if result.name in marked:
                marked[result.name].update(finding.file for finding in result.findings)
                marked[result.name].update(defect.file for defect in result.expected)
    return {name: _cut(diffs[name], paths, room) for name, paths in marked.items()}


def _cut(diff: Diff, marked: Collection[str | None], room: int) -> Diff:
    """Every file stays listed. Those with findings or known defects are the first to keep their lines."""
    hunks = defaultdict(list)
    for index, file in sorted(enumerate(diff.files), key=lambda item: item[1].path not in marked):
        for hunk in file.hunks:
            body = hunk.body if len(hunk.body) <= room else hunk.body[: max(room, 0)].rpartition("\n")[0]
            if body:
                hunks[index].append(hunk.replace(body=body))
                room -= len(body)
    return diff.replace(files=tuple(file.replace(hunks=tuple(hunks[at])) for at, file in enumerate(diff.files)))
