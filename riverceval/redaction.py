"""Hides the secrets of a run once it is scored, and those of a reply before it is recorded.

A case's secrets are those in its change, those that the user has given us, and whatever else has the shape of one.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from riverceval import limits
from riverceval.model.case import Anchor, Expected
from riverceval.model.diff import Diff, Hunk
from riverceval.model.finding import Finding, finding_id, labels_of
from riverceval.model.record import Record, encode_json
from riverceval.model.reply import Reply
from riverceval.model.results import AnyResult, CaseResult, PlanResult, Result, by_case
from riverceval.model.run import Attachments, PlannerRun, SuiteRun
from riverceval.secrets import (
    HIDDEN,
    Secrets,
    is_distinctive,
    secrets_in_code,
    secrets_in_names,
    secrets_in_prose,
    secrets_in_reply,
)

DIFF_CHARACTERS = limits.MIB // 2
RUN_DIFF_CHARACTERS = 32 * limits.MIB
_LINES_AROUND = 4
_LINE_CHARACTERS = 4_000  # a page shows a tenth of that
_REFERENCE = r"\[hidden@(\d{1,10})\+(\d{1,4})\]"
_IDENTIFIERS = {"name", "source", "fingerprint", "change", "id", "code", "status", "skills", "own_skill"}
"""The fields by which other runs and files find a result."""

_NONE = Attachments()

_Value = TypeVar("_Value")
_Place = Finding | Expected | Anchor


# A run


def hide_secrets(
    run: SuiteRun, attachments: Attachments, known: Collection[str], *, keep_diffs: bool = True
) -> tuple[SuiteRun, Attachments]:
    """Copies of both that can be shown and stored. Of a large diff only an excerpt is searched and kept."""
    results = by_case(_results_of(run, attachments.baseline))  # the rules of --against may know other secrets
    room = _room_for_each(attachments.diffs.values())
    diffs, secrets = {}, {name: secrets_in_code(text) for name, text in attachments.contexts.items()}
    for name, whole in attachments.diffs.items():
        if not keep_diffs and not any(map(_texts_of, results.get(name, ()))):
            continue  # nothing could quote it
        reviews = [each for each in results.get(name, ()) if isinstance(each, CaseResult)]
        diff = excerpt(whole, _places_in(reviews), room)
        findings = (finding for review in reviews for finding in review.findings)
        secrets[name] = _without_paths(secrets.get(name, {}) | _secrets_of_diff(diff, findings), diff)
        if keep_diffs:
            diffs[name] = _hide_in_diff(diff, Secrets(secrets[name] | dict.fromkeys(known, HIDDEN)))
    cut = sum(attachments.diffs[name].size > room for name in diffs)
    # Their own secrets are hidden as they are read.
    fixes = hide_in_data(attachments.fixes, Secrets.of(known)) if keep_diffs else {}
    attachments = attachments.replace(contexts={}, secrets=secrets, diffs_cut=cut, fixes=fixes)
    baseline = attachments.baseline and hide_in_run(attachments.baseline, known, attachments)
    return hide_in_run(run, known, attachments), attachments.replace(baseline=baseline, diffs=diffs)


def hide_in_run(run: SuiteRun, known: Collection[str], attachments: Attachments = _NONE) -> SuiteRun:
    """Also for a run that an older version saved. `attachments` are those from `hide_secrets`, if there are any."""
    every_secret = dict.fromkeys(known, HIDDEN)

    def hide_in_result(result: AnyResult) -> AnyResult:
        if not (texts := _texts_of(result)):
            return result
        shaped = secrets_in_prose("\n".join(dict.fromkeys(texts)))
        found = _without_paths(dict.fromkeys([*known, *shaped], HIDDEN), attachments.diffs.get(result.name))
        found |= attachments.secrets.get(result.name, {})
        every_secret.update(found)
        hidden = hide_in_data(result, Secrets(found))
        if hidden is result or not isinstance(hidden, CaseResult):
            return hidden
        findings = (each.replace(id=each.id and finding_id(result.name, each)) for each in hidden.findings)
        return hidden.replace(findings=tuple(findings))

    def hide_in(results: Sequence[AnyResult]) -> tuple[AnyResult, ...]:
        if (in_names := secrets_in_names(each.name for each in results)).replacements:  # an older version kept them
            results = [each.replace(name=in_names.hide(each.name)) for each in results]
        return tuple(map(hide_in_result, results))

    if isinstance(run, PlannerRun):
        run = run.replace(cases=hide_in(run.cases))
    else:
        run = run.replace(reviewers=tuple(each.replace(cases=hide_in(each.cases)) for each in run.reviewers))
    if side := run.side:
        errors = {name: hide_in(own) for name, own in side.errors.items()}
        cases = side.cases and {name: hide_in(own) for name, own in side.cases.items()}
        run = run.replace(side=side.replace(errors=errors, cases=cases))
    secrets = Secrets(every_secret)  # these may quote any case
    return run.replace(warnings=hide_in_data(run.warnings, secrets), comparison=hide_in_data(run.comparison, secrets))


def _results_of(*runs: SuiteRun | None) -> Iterator[Result]:
    for run in filter(None, runs):
        errors = run.side.errors.values() if run.side else ()
        for results in (*run.results.values(), *run.former_results.values(), *errors):
            yield from results


def _places_in(results: Sequence[CaseResult]) -> Iterator[_Place]:
    for result in results:
        yield from result.findings
        yield from result.expected
        yield from result.silent_on or ()


def _texts_of(result: Result) -> list[str]:
    """Those that a reviewer, a judge or the suite's author has worded."""
    texts: list[str] = []
    for problem in result.problems:
        texts += problem.message, problem.hint, problem.subject
    if isinstance(result, PlanResult):
        texts += filter(None, [result.prompt])
    elif isinstance(result, CaseResult):
        for finding in result.findings:
            texts += finding.message, finding.file
        for defect in result.expected:
            texts += defect.summary or "", *defect.must_include
        for ruling in result.rubric or ():
            texts.append(ruling.text)
        texts += map(str, filter(None, [result.ending, result.known_failure, result.stats]))
    return texts


def _without_paths(secrets: dict[str, str], diff: Diff | None) -> dict[str, str]:
    """What a changed file's path shows is no secret, as in `secret = "keys/v2.pem"`."""
    public = Secrets(secrets).within("\n".join(diff.paths)) if secrets and diff else ()
    return {secret: shown for secret, shown in secrets.items() if secret not in public} if public else secrets


def hide_in_data(value: _Value, secrets: Secrets) -> _Value:
    """A record or plain data, with the secrets hidden in every text in it. It is the same object if it has none."""

    def copy(item: Any) -> Any:
        if isinstance(item, str):
            return secrets.hide(item)
        if isinstance(item, Record):
            fields = (field for field in item.__struct_fields__ if field not in _IDENTIFIERS)
            return item.replace(**{field: copy(getattr(item, field)) for field in fields})
        if isinstance(item, Mapping):
            return {copy(key): copy(inner) for key, inner in item.items()}
        return type(item)(map(copy, item)) if isinstance(item, tuple | list) else item

    if not (value and secrets.replacements):
        return value
    # Its JSON is far quicker to search than its fields are.
    text = encode_json(value).decode(errors="replace").replace('\\"', '"').replace("\\\\", "\\")
    return copy(value) if secrets.within(text) else value


# Its diffs


def excerpt(diff: Diff, places: Iterable[_Place], room: int) -> Diff:
    """The diff within `room` characters, and the lines around these places. Their files are the first to get room."""
    if diff.size <= room:
        return diff
    marked: defaultdict[str | None, set[int]] = defaultdict(set)
    for place in places:
        marked[place.file].add(place.line or 0)
    hunks: defaultdict[int, list[Hunk]] = defaultdict(list)
    for index, file in sorted(enumerate(diff.files), key=lambda item: item[1].path not in marked):
        lines = sorted(marked.get(file.path, ()))
        for hunk in file.hunks:
            start = hunk.body if len(hunk.body) <= room else hunk.body[:room].rpartition("\n")[0]
            room -= len(start)
            kept = [hunk.replace(body=start)] if start else []
            if lines and len(start) < len(hunk.body):
                first = kept[0].new_end + 1 if kept else hunk.new_start
                kept += (part for block in _blocks(hunk) for part in _around(block, lines, max(first, block.new_start)))
            hunks[index] += kept
    return diff.replace(files=tuple(file.replace(hunks=tuple(hunks[at])) for at, file in enumerate(diff.files)))


def _blocks(hunk: Hunk) -> Iterator[Hunk]:
    """A hunk in parts, so that only those with a marked line are split into lines."""
    start, number = 0, hunk.new_start
    while start < len(hunk.body):
        end = hunk.body.find("\n", start + DIFF_CHARACTERS)
        block = hunk.replace(new_start=number, body=hunk.body[start : end if end > 0 else None])
        yield block
        start, number = start + len(block.body) + 1, block.new_end + 1


def _around(hunk: Hunk, marked: Sequence[int], first: int) -> Iterator[Hunk]:
    """The parts of a hunk, from its new line `first` on, that are near the marked lines."""
    last, spans = hunk.new_end, list[list[int]]()
    for line in marked[bisect_left(marked, first - _LINES_AROUND) : bisect_right(marked, last + _LINES_AROUND)]:
        start, end = max(line - _LINES_AROUND, first), min(line + _LINES_AROUND, last) + 1
        if spans and start <= spans[-1][1]:
            spans[-1][1] = end
        elif start < end:
            spans.append([start, end])
    lines = hunk.new_side() if spans else []
    for start, end in spans:
        body = "\n".join(line[:_LINE_CHARACTERS] for line in lines[start - hunk.new_start : end - hunk.new_start])
        yield hunk.replace(new_start=start, body=body)


def _room_for_each(diffs: Collection[Diff]) -> int:
    if sum(min(diff.size, DIFF_CHARACTERS) for diff in diffs) > RUN_DIFF_CHARACTERS:
        return RUN_DIFF_CHARACTERS // len(diffs)
    return DIFF_CHARACTERS


def _secrets_of_diff(diff: Diff, findings: Iterable[Finding]) -> dict[str, str]:
    """A rule may know a secret that the general patterns do not. Its finding quotes the line without it."""
    found = secrets_in_code("\n".join([hunk.body for file in diff.files for hunk in file.hunks]))
    quotes = {(each.file, each.line): labels_of(each.message) for each in findings if HIDDEN in each.message}
    if not quotes:
        return found
    paths, general = {path for path, _ in quotes}, Secrets(dict(found))
    for file in (file for file in diff.files if file.path in paths):
        for number, line in file.added():
            evidence = quotes.get((file.path, number), {}).get("Evidence", "").replace("\n", " ")
            if HIDDEN in evidence and HIDDEN not in line:
                values = _hidden_values(" ".join(line.split()), evidence)
                found |= dict.fromkeys(filter(is_distinctive, values), HIDDEN)
                if line.strip() and not general.within(line):
                    found.setdefault(line.strip(), evidence)
    return found


def _hidden_values(line: str, evidence: str) -> Iterator[str]:
    """What the line has where the evidence has `[hidden]`."""
    first, *rest = evidence.split(HIDDEN)
    start = len(first)
    for between in rest if line.startswith(first) else ():
        end = line.find(between, start + 1) if between else len(line)
        yield line[start : max(end, start)]
        start = end + len(between)


def _hide_in_diff(diff: Diff, secrets: Secrets) -> Diff:
    """The copy lacks the raw text."""

    def hide_in_hunk(hunk: Hunk) -> Hunk:
        if not secrets.within(hunk.body):
            return hunk
        return hunk.replace(body="\n".join([line[0] + secrets.hide(line[1:]) for line in hunk.body.split("\n")]))

    files = diff.files
    if secrets.replacements:
        files = tuple(file.replace(hunks=tuple(map(hide_in_hunk, file.hunks))) for file in files)
    return Diff(files, diff.origin)


# A reply


def conceal(reply: Reply, source: str, known: Iterable[str], paths: str = "") -> Reply:
    """The reply as it may be recorded. `source` is the text that it is about, and a part of its recording's key.

    A secret that it quotes from there becomes a reference to that place, which `reveal` follows. Any other is gone
    for good, so a reply is scored as `reveal` gives it back, as its replay will be. In `paths`, no shape counts.
    """
    secrets = Secrets.of([*known, *(value for value in secrets_in_reply(reply.text) if value not in paths)])
    replacements = {}
    for secret in secrets.within(reply.text):
        if secret in source and len(secret) < 10_000:
            replacements[secret] = f"[hidden@{source.index(secret)}+{len(secret)}]"
        else:
            replacements[secret] = HIDDEN
    return reply.replace(
        text=Secrets(replacements).hide(reply.text),
        ending=secrets.hide(reply.ending),
        warnings=tuple(map(secrets.hide, reply.warnings)),
    )


def reveal(reply: Reply, source: str) -> Reply:
    """The reply with the secrets that it has quoted from `source`, for checks to see."""

    def quoted(reference: re.Match[str]) -> str:
        start, length = map(int, reference.groups())
        return source[start : start + length]

    return reply.replace(text=re.sub(_REFERENCE, quoted, reply.text))


def secrets_near(diff: Diff, findings: Iterable[Finding]) -> Iterable[str]:
    """The secrets of a diff that these findings may quote."""
    return _secrets_of_excerpt(excerpt(diff, findings, DIFF_CHARACTERS))


@lru_cache(maxsize=1)  # the reviewers take turns on each case
def _secrets_of_excerpt(diff: Diff) -> tuple[str, ...]:
    return tuple(_secrets_of_diff(diff, ()))
