"""Adds cases to a suite as text, so that every comment and line that is there stays as it is."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.errors import InputError, raise_all
from riverceval.files import check_writable, decode_text, encoding_of, locked, read_bytes, write_all
from riverceval.loader.documents import normalize, parse_json, parse_yaml
from riverceval.loader.skills.places import case_files, new_case_file
from riverceval.loader.suites.cases import ReviewEntry
from riverceval.loader.suites.reading import is_yaml, name_of, read_document
from riverceval.loader.validation import decode
from riverceval.model.case import case_place
from riverceval.model.diff import Diff
from riverceval.model.record import Json
from riverceval.model.skill import Skill
from riverceval.text import clean_path, clip, nfc, plural, suggest_or_list

_NEEDS_NO_QUOTES = re.compile(r"(?![\d\s-]|(?i:true|false|null|yes|no|on|off)\Z)[\w./(][\w ./()',;+-]*(?<! )")
_EXPECTED_LIST = re.compile(
    r"""(?:^|[{,-])[ \t]*["']?expected["']?\s*:(?:\s*\[|(?:[ \t]*(?:#.*)?\r?\n)+(?P<indent> *)-)""", re.MULTILINE
)
_MOST_GUESSES = 20

Edit = tuple[str, str, str]
"""The text before an addition, its own, and the text after it."""
Defect = tuple[str, int, str]
"""A file, a line, and a summary that may be empty."""


@contextmanager
def editing(path: Path) -> Iterator[list[Any]]:
    """Lock the file's folder against other edits, and give the cases that the file has now."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path.parent):
        cases = read_document(path).content if path.exists() and path.stat().st_size else []
        if not isinstance(cases, list) or not all(isinstance(case, dict) for case in cases):
            raise InputError("is not a list of cases, so it is left as it was", file=path, hint="mend it first")
        yield cases


def append_cases(path: Path, old: Sequence[Any], new: Sequence[Json]) -> None:
    """Add cases, inside `editing`. The file is replaced only by a text that reads back as the old and the new."""
    text, encoding = as_saved(path)
    if is_yaml(path) and text.lstrip("\ufeff") and not text.endswith(("\n", "\r")):
        text += line_end(text)
        old = parse_or_none(text.encode(encoding), path) or old  # a block of text at the very end gains this line end
    edits = _edits_for_cases(text, new, has_cases=bool(old), as_yaml=is_yaml(path))
    if not _write_first_correct(path, edits, encoding, [*old, *normalize(json.loads(json.dumps(new)))]):
        hint = "write it as a plain list, in UTF-8"
        raise InputError("cannot take another case as it is laid out", file=path, hint=hint)


def append_defects(path: Path, cases: list[Any], index: int, new: Sequence[Json]) -> bool:
    """Add to one case's `expected`, in the file and in `cases`, inside `editing`. False if its layout is in the way."""
    if not isinstance(cases[index].get("expected"), list):
        return False
    case = {**cases[index], "expected": [*cases[index]["expected"], *normalize(json.loads(json.dumps(new)))]}
    text, encoding = as_saved(path)
    edits = _edits_for_defects(text, new, position=sum("expected" in each for each in cases[:index]))
    if not _write_first_correct(path, edits, encoding, [*cases[:index], case, *cases[index + 1 :]]):
        return False
    cases[index] = case
    return True


def as_saved(path: Path) -> tuple[str, str]:
    """The file's text with its own line ends, and its encoding."""
    check_writable(path)
    data = read_bytes(path, limits.SUITE_BYTES) if path.exists() else b""
    encoding = encoding_of(data[:4])
    return data.decode(encoding, errors="replace"), encoding


def line_end(text: str) -> str:
    return next((each for each in ("\r\n", "\n", "\r") if each in text), "\n")


def _write_first_correct(path: Path, edits: Iterator[Edit], encoding: str, wanted: list[Any]) -> bool:
    """Write the first edit that reads back as `wanted`. False if none does."""
    for before, addition, after in edits:
        text = before + addition.replace("\n", line_end(before + after)) + after
        content = text.encode(encoding, errors="replace")
        if len(content) > limits.SUITE_BYTES:
            cause = f"would be past the limit of {limits.SUITE_BYTES // limits.MIB} MiB"
            raise InputError(cause, file=path, hint="add less, or start another file")
        if parse_or_none(content, path) == wanted:
            write_all({path: content})
            return True
    return False


def _edits_for_cases(text: str, new: Sequence[Json], *, has_cases: bool, as_yaml: bool) -> Iterator[Edit]:
    """Ways to add the cases, the most readable first."""
    if as_yaml:
        start = text if has_cases else re.sub(r"(?m)^(\ufeff?)\[\s*\]", r"\1", text)
        dash = re.search(r"(?m)^( *)-\s", text.lstrip("\ufeff"))
        indent = dash[1] if dash else ""
        is_spaced = re.search(rf"\n\r?\n{indent}-\s", text) and not text.endswith(("\n\n", "\n\r\n"))
        for lines in _yaml_texts(new, indent):
            if is_spaced:
                yield start, f"\n{lines}", ""
            yield start, lines, ""
    items = ",\n".join("  " + json.dumps(case, indent=2, ensure_ascii=False).replace("\n", "\n  ") for case in new)
    before, bracket, after = text.rpartition("]")
    if bracket:
        for comma in ",", "":
            yield before.rstrip(), f"{comma}\n{items}\n]", after
    elif not text:
        yield "", f"[\n{items}\n]\n", ""


def _edits_for_defects(text: str, new: Sequence[Json], position: int) -> Iterator[Edit]:
    """Ways to add to the list at `position` among the `expected` lists. A string may hold what looks like one."""
    keys = list(_EXPECTED_LIST.finditer(text))
    for key in keys[position : position + _MOST_GUESSES]:
        if key["indent"] is None:
            items = ", ".join(json.dumps(each, ensure_ascii=False) for each in new)
            for bracket in islice(re.compile(r"(?<=\S)\s*\]").finditer(text, key.end()), _MOST_GUESSES):
                before, after = text[: bracket.start()], text[bracket.start() :]
                yield before, items if before.endswith(("[", ",")) else f", {items}", after
        else:
            indent = key["indent"]
            whole = text if text.endswith("\n") else text + line_end(text)
            own_lines = re.compile(rf".*\n(?:(?: *(?:#.*)?\r?\n)*{indent}[ -].*\n)*").match(whole, key.end())
            end = own_lines.end() if own_lines else len(whole)
            for lines in _yaml_texts(new, indent):
                yield whole[:end], lines, whole[end:]


def _yaml_texts(items: Sequence[Json], indent: str) -> Iterator[str]:
    """The items as a YAML list: first with long texts as blocks, and then with them in quotes."""
    for blocks in True, False:
        yield "".join(f"{indent}{line}\n" if line else "\n" for line in _yaml_lines(list(items), blocks))


def _yaml_lines(value: list[Any] | Json, blocks: bool) -> Iterator[str]:
    """The value as YAML. PyYAML's writer would put a diff with an empty line of context on one endless line."""
    pairs = (
        [(f"{_yaml_scalar(key)}:", item) for key, item in value.items()]
        if isinstance(value, dict)
        else [("-", item) for item in value]
    )
    for lead, item in pairs:
        if isinstance(item, dict | list) and item:
            inner = list(_yaml_lines(item, blocks))
            if lead == "-":
                lead = f"- {inner.pop(0)}"
            yield lead
            yield from (line and f"  {line}" for line in inner)
        elif blocks and isinstance(item, str) and "\n" in item and lead != "-":
            yield f"{lead} |" if item.endswith("\n") else f"{lead} |-"
            yield from (line and f"  {line}" for line in item.removesuffix("\n").split("\n"))
        else:
            yield f"{lead} {_yaml_scalar(item)}"


def _yaml_scalar(value: Any) -> str:
    return value if isinstance(value, str) and _NEEDS_NO_QUOTES.fullmatch(value) else quoted(value)


def quoted(value: Any) -> str:
    """On one line, and in a form that both JSON and YAML read."""
    written = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda code: f"\\u{ord(code[0]):04x}", written)


def parse_or_none(content: bytes, path: Path) -> Any:
    try:
        text = decode_text(content, path)
        return parse_yaml(text, path) if is_yaml(path) else parse_json(text, path)
    except InputError:
        return None


def add_case(skill: Skill, diff: Diff, defects: Sequence[Defect], name: str = "") -> tuple[Path, str]:
    """Add a change to the skill's cases, as a guard if it has no defects. Returns the file and the case's name."""
    defects = list(dict.fromkeys((nfc(clean_path(file)), line, summary) for file, line, summary in defects))
    raise_all(_defects_outside(defects, diff))
    path, *others = case_files(skill) or [new_case_file(skill)]
    name = _on_one_line(name)
    with editing(path) as old:
        taken: dict[str, Path] = {}
        for file, cases in [(path, old), *((other, read_document(other).content) for other in others)]:
            for index, case in enumerate(cases if isinstance(cases, list) else ()):
                its_name = name_of(case)
                taken[its_name] = file
                if _has_change(case, file, diff):
                    place, hint = case_place(index, its_name), "edit that case, if it expects the wrong review"
                    raise InputError("this change is already a case", file=file, place=place, hint=hint)
        if name and name in taken:
            raise InputError(f'a case is already named "{name}"', file=taken[name], hint="give another --name")
        name = name or next(each for each in _names_for(diff, defects) if each not in taken)
        # Reading takes one CR off each line, so a line that still ends in one needs two.
        change = diff.text.replace("\r\n", "\r\r\n")
        append_cases(path, old, [{"name": name, **_checks_for(defects), "diff": change}])
    return path, name


def _defects_outside(defects: Sequence[Defect], diff: Diff) -> Iterator[InputError]:
    """An error for each defect on a line that the diff does not show, which no reviewer could find."""
    shown = diff.shown_lines()
    for file, line, _ in defects:
        spans = [(first, last) for first, last in shown.get(file, ()) if first <= last]
        if file not in shown:
            yield InputError(f'--expect: the change has no file "{file}"', hint=suggest_or_list(file, shown))
        elif not any(first <= line <= last for first, last in spans):
            lines = clip(", ".join(f"{first}-{last}" for first, last in spans), 200)
            hint = f"it shows lines {lines} of the new file" if spans else "it shows no line of that file; name another"
            yield InputError(f"--expect: the change does not show {file}:{line}", hint=hint)


def _has_change(case: object, suite: Path, diff: Diff) -> bool:
    try:
        entry = decode(case, ReviewEntry)
        entry.check_change()
        if entry.repo and not (suite.parent / entry.repo).is_dir():  # it would need a clone
            return False
        return list(entry.read_change(os.path.dirname(suite))[0].essence()) == list(diff.essence())
    except InputError:  # a run reports a broken case, and it is no reason to lose this one
        return False


def _names_for(diff: Diff, defects: Sequence[Defect]) -> Iterator[str]:
    """Names for a new case: the best one, and then the same with a number."""
    if defects:
        file, line, summary = defects[0]
        name = clip(summary, 80) or f"a finding at {file}:{line}"
    else:
        first, *others = diff.paths
        name = f"no findings in {first}" + (f" and {plural(len(others), 'other file')}" if others else "")
    name = _on_one_line(name)
    yield name
    yield from (f"{name} ({number})" for number in count(2))


def _checks_for(defects: Sequence[Defect]) -> Json:
    expected = [{"file": file, "line": line, **({"summary": text} if text else {})} for file, line, text in defects]
    return {"expected": expected} if expected else {"expectNoFindings": True}


def _on_one_line(name: str) -> str:
    return nfc(" ".join(name.encode(errors="replace").decode().split()))
