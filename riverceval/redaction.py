"""Finds the secrets in a run's diffs, and hides them there and wherever a reviewer has quoted them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from riverceval.model.diff import Diff, Hunk
from riverceval.model.finding import Finding, labels_of
from riverceval.model.record import Record
from riverceval.model.results import AnyResult
from riverceval.model.run import Attachments, PlannerRun, ReviewRun, SuiteRun
from riverceval.secrets import HIDDEN, hide_in_code, hide_in_reply

_LINE_CHARACTERS = 4_000  # a page shows a tenth of that
_LINES_AT_ONCE = 2_000
_BETWEEN_LINES = "\n\0\n"  # no pattern reaches across it
_PRIVATE_KEY = r"(?s)BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,9}-----(.*?)(?:-----END|\Z)"
_LINE_OF_A_KEY = r"(?<!\n)[A-Za-z0-9+/=]{24,}"  # without the sign that starts a line of the diff

_Value = TypeVar("_Value")
_Secrets = Mapping[str, Collection[str]]
"""By the name of their case."""


def hide_secrets(run: SuiteRun, attachments: Attachments, excerpts: Mapping[str, Diff]) -> tuple[SuiteRun, Attachments]:
    """Copies of both, with `[hidden]` in place of each secret.

    `excerpts` stand in for the diffs that are too large to search whole, by the name of their case.
    """
    diffs = {**attachments.diffs, **excerpts}
    secrets, safe_lines = _find_secrets(run, attachments, excerpts)
    safe_names = {name: _hide(name, secrets[name]) for name in (*diffs, *attachments.contexts)}
    original_names = {safe_name: name for name, safe_name in safe_names.items()}
    return _hide_in_run(run, secrets), attachments.replace(
        diffs={safe_names[name]: _hide_in_diff(diff, safe_lines) for name, diff in diffs.items()},
        contexts={safe_names[name]: _hide(text, secrets[name]) for name, text in attachments.contexts.items()},
        baseline=attachments.baseline and _hide_in_run(attachments.baseline, secrets),
        left_out=lambda safe_name: attachments.left_out(original_names.get(safe_name) or safe_name),
    )


def hidden_by_rules(findings: Iterable[Finding]) -> dict[tuple[str, int | None], str]:
    """The lines in which a rule has hidden a secret, as its evidence quotes them, by file and line number.

    A rule may know a secret that the general patterns do not.
    """
    return {
        (finding.file, finding.line): evidence.replace("\n", " ")
        for finding in findings
        if HIDDEN in finding.message and HIDDEN in (evidence := labels_of(finding.message).get("Evidence", ""))
    }


# Finding secrets


def _find_secrets(
    run: SuiteRun, attachments: Attachments, excerpts: Mapping[str, Diff]
) -> tuple[defaultdict[str, set[str]], dict[str, str]]:
    """The secrets of each case, and for each line that holds one, the same line without it."""
    diffs = {**attachments.diffs, **excerpts}
    lines: defaultdict[str, set[str]] = defaultdict(set)
    for name, diff in diffs.items():
        lines[name].update(text for hunk in _hunks(diff) for _, text in _signed_lines(hunk))
    for name, context in attachments.contexts.items():
        lines[name].update(context.split("\n"))
    # The baseline of `--against` has the same diffs, and its rules may know other secrets.
    findings = _findings_by_case(run, attachments.baseline if run.comparison and run.comparison.against else None)
    for name in excerpts:  # a finding may quote the part that is not searched
        lines[name].update(line for finding in findings[name] for line in finding.message.split("\n"))

    safe_lines = dict(_hidden_by_patterns(list(set().union(*lines.values()))))
    secrets: defaultdict[str, set[str]] = defaultdict(set)
    for name, own_lines in lines.items():
        for line in safe_lines.keys() & own_lines:
            secrets[name].update(_hidden_values(line, safe_lines[line]))
    for name, diff in attachments.diffs.items():
        for place, evidence in hidden_by_rules(findings[name]).items():
            if (line := _line_at(diff, *place)) and safe_lines.setdefault(line, evidence) == evidence:
                secrets[name].update(_hidden_values(" ".join(line.split()), evidence))
        secrets[name].update(key for hunk in _hunks(diffs[name]) for key in _private_keys(hunk))
        secrets[name].difference_update(diff.paths)  # as in secret = "keys/v2.pem"
    return secrets, safe_lines


def _findings_by_case(*runs: SuiteRun | None) -> defaultdict[str, list[Finding]]:
    findings: defaultdict[str, list[Finding]] = defaultdict(list)
    for reviewer in (reviewer for run in runs if isinstance(run, ReviewRun) for reviewer in run.reviewers):
        for result in reviewer.cases:
            findings[result.name] += result.findings
    return findings


def _hunks(diff: Diff) -> Iterator[Hunk]:
    return (hunk for file in diff.files for hunk in file.hunks)


def _signed_lines(hunk: Hunk) -> list[tuple[str, str]]:
    """Each line's `+`, `-` or space, and as much of its text as is searched."""
    return [(line[0], line[1:_LINE_CHARACTERS]) for line in hunk.body.split("\n")]


def _line_at(diff: Diff, path: str, number: int | None) -> str:
    for hunk in (hunk for file in diff.files if file.path == path for hunk in file.hunks):
        if number and hunk.new_start <= number <= hunk.new_end:
            return hunk.new_side()[number - hunk.new_start][1:_LINE_CHARACTERS]
    return ""


def _hidden_by_patterns(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Each line that holds a secret, and the same line without it."""
    for start in range(0, len(lines), _LINES_AT_ONCE):  # in batches, because each call reads the environment
        batch = lines[start : start + _LINES_AT_ONCE]
        text = _BETWEEN_LINES.join([hide_in_code(line).replace("\0", " ") for line in batch])
        for line, safe_line in zip(batch, hide_in_reply(text, public="").split(_BETWEEN_LINES), strict=True):
            if HIDDEN in safe_line and safe_line != line:
                yield line, safe_line


def _hidden_values(line: str, safe_line: str) -> Iterator[str]:
    """What stood where `safe_line` has `[hidden]`. A plain word is left out, since a message may well use it."""
    first, *rest = safe_line.split(HIDDEN)
    start = len(first)
    for between in rest if line.startswith(first) else ():
        end = line.find(between, start + 1) if between else len(line)
        value = line[start : max(end, start)]
        if len(value) >= (6 if re.search(r"\d", value) and not value.isdigit() else 16):
            yield value
        start = end + len(between)


def _private_keys(hunk: Hunk) -> list[str]:
    """Their lines, none of which looks like a secret by itself."""
    return [line for key in re.findall(_PRIVATE_KEY, hunk.body) for line in re.findall(_LINE_OF_A_KEY, key)]


# Hiding them


def _hide_in_diff(diff: Diff, safe_lines: Mapping[str, str]) -> Diff:
    def hide_in_hunk(hunk: Hunk) -> Hunk:
        body = "\n".join([sign + safe_lines.get(text, text) for sign, text in _signed_lines(hunk)])
        return hunk.replace(body=_hide(body, _private_keys(hunk)))

    files = tuple(file.replace(hunks=tuple(map(hide_in_hunk, file.hunks))) for file in diff.files)
    return Diff(files, diff.origin)  # without its raw text


def _hide_in_run(run: SuiteRun, secrets: _Secrets) -> SuiteRun:
    def hide_in(results: Iterable[AnyResult]) -> tuple[AnyResult, ...]:
        return tuple(_hide(result, secrets.get(result.name, ())) for result in results)

    if isinstance(run, PlannerRun):
        run = run.replace(cases=hide_in(run.cases))
    else:
        run = run.replace(reviewers=tuple(each.replace(cases=hide_in(each.cases)) for each in run.reviewers))
    every_secret = set().union(*secrets.values())  # these two may quote any case
    return run.replace(side=_hide(run.side, every_secret), comparison=_hide(run.comparison, every_secret))


def _hide(value: _Value, secrets: Collection[str]) -> _Value:
    """A copy of a text, a record or plain data, with the secrets hidden in every text in it."""

    def copy(item: Any) -> Any:
        if isinstance(item, str):
            for secret in sorted((each for each in secrets if each in item), key=len, reverse=True):
                item = item.replace(secret, HIDDEN)
        elif isinstance(item, Record):
            return item.replace(**{field: copy(getattr(item, field)) for field in item.__struct_fields__})
        elif isinstance(item, Mapping):
            return {copy(key): copy(inner) for key, inner in item.items()}
        elif isinstance(item, tuple | list):
            return type(item)(map(copy, item))
        return item

    return copy(value) if secrets else value
