"""A run and its attachments as the store keeps them: within a size, and with each diff only once."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from riverceval import limits
from riverceval.errors import InputError
from riverceval.history import version1
from riverceval.history.store import Contents
from riverceval.loader.runs import read_run
from riverceval.model.case import Fix
from riverceval.model.diff import Diff
from riverceval.model.record import Record, encode_json
from riverceval.model.run import Attachments, PlannerRun, ReviewRun, SuiteRun
from riverceval.text import digest

REASONS_FOR_LEAVING_OUT = 20_000


class StoredRun(Record):
    run: SuiteRun
    attachments: Attachments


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
    fixes: Mapping[str, str] = {}
    """For each fix, the digest of the part that holds it."""


def pack(run: SuiteRun, attachments: Attachments) -> Contents:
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
        fixes={ref: add_part(fix) for ref, fix in attachments.fixes.items()},
        diffs_cut=attachments.diffs_cut,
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
        fixes = {ref: msgspec.convert(json.loads(contents.parts[part]), Fix) for ref, part in stored.fixes.items()}
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"the run {id} is damaged, or was saved by a newer riverceval ({type(error).__name__}: {error})"
        raise InputError(cause, hint=f"`riverceval history show {id} --json` may still give it") from None
    if run.comparison and not baseline:  # every case was new
        baseline = run.replace(cases=()) if isinstance(run, PlannerRun) else run.replace(reviewers=())
    attachments = Attachments(
        diffs=diffs,
        fixes=fixes,
        diffs_cut=stored.diffs_cut,
        baseline=baseline,
        left_out=lambda name: stored.left_out.get(name, ()),
        skill_files=list(map(Path, stored.skill_files)),
    )
    return StoredRun(run, attachments)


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
