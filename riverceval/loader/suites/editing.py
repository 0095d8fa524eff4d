"""Adds cases to a suite as text, so that every comment and line that is there stays as it is."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.core.run import Json
from riverceval.errors import InputError
from riverceval.files import write_all
from riverceval.loader.documents import parse_json, tidy
from riverceval.loader.suites.reading import is_yaml, read_document
from riverceval.loader.text import read_bytes
from riverceval.loader.yaml_documents import parse_yaml

_PLAIN = re.compile(r"(?![\d\s-]|(?i:true|false|null|yes|no|on|off)\Z)[\w./(][\w ./()',;+-]*(?<! )")


@contextmanager
def editing(path: Path) -> Iterator[list[Any]]:
    """Gives the cases that the file has now, and keeps other edits of its folder waiting."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _locked(path.parent):
        cases = read_document(path)[0] if path.exists() and path.stat().st_size else []
        if not isinstance(cases, list) or not all(isinstance(case, dict) for case in cases):
            raise InputError("is not a list of cases, so it is left as it was", file=path, hint="mend it first")
        yield cases


def append_cases(path: Path, old: Sequence[Any], new: Sequence[Json]) -> None:
    """Inside `editing`. The file is replaced only by a text that reads back as the old cases and the new."""
    data = read_bytes(path, limits.SUITE_BYTES) if path.exists() else b""
    encoding = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(data[:2], "utf-8")
    original = data.decode(encoding, errors="replace")
    text, wanted = original.replace("\r\n", "\n"), [*old, *tidy(json.loads(json.dumps(new)))]
    for edited in _edits(text, new, has_cases=bool(old), as_yaml=is_yaml(path)):
        if _reads_as(edited.lstrip("\ufeff"), path) == wanted:
            content = (edited.replace("\n", "\r\n") if "\r\n" in original else edited).encode(encoding)
            if len(content) > limits.SUITE_BYTES:
                raise InputError(f"would be past the limit of {limits.SUITE_BYTES // limits.MIB} MiB", file=path)
            write_all({path: content})
            return
    raise InputError("cannot take another case as it is laid out", file=path, hint="write it as a plain list")


def _edits(text: str, new: Sequence[Json], *, has_cases: bool, as_yaml: bool) -> Iterator[str]:
    """Ways to add the cases, the most readable first."""
    if as_yaml:
        start = text if has_cases else re.sub(r"(?m)^\[\s*\]", "", text)
        start += "" if start.endswith("\n") or not start else "\n"
        dash = re.search(r"(?m)^( *)-(?: |$)", text.lstrip("\ufeff"))
        indent = dash[1] if dash else ""
        for blocks in True, False:
            yield start + "".join(f"{indent}{line}\n" if line else "\n" for line in _yaml(list(new), blocks))
    items = ",\n".join("  " + json.dumps(case, indent=2, ensure_ascii=False).replace("\n", "\n  ") for case in new)
    before, bracket, after = text.rpartition("]")
    if not bracket:
        yield f"[\n{items}\n]\n"
    for comma in ",", "":
        yield f"{before.rstrip()}{comma}\n{items}\n]{after}"


def _yaml(value: list[Any] | Json, blocks: bool) -> Iterator[str]:
    """PyYAML's writer would quote any diff that has an empty line of context, on one endless line."""
    pairs = (
        [(f"{_scalar(key)}:", item) for key, item in value.items()]
        if isinstance(value, dict)
        else [("-", item) for item in value]
    )
    for lead, item in pairs:
        if isinstance(item, dict | list) and item:
            inner = list(_yaml(item, blocks))
            if lead == "-":
                lead = f"- {inner.pop(0)}"
            yield lead
            yield from (line and f"  {line}" for line in inner)
        elif blocks and isinstance(item, str) and "\n" in item and lead != "-":
            yield f"{lead} |" if item.endswith("\n") else f"{lead} |-"
            yield from (line and f"  {line}" for line in item.removesuffix("\n").split("\n"))
        else:
            yield f"{lead} {_scalar(item)}"


def _scalar(value: Any) -> str:
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    written = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda code: f"\\u{ord(code[0]):04x}", written)


def _reads_as(text: str, path: Path) -> Any:
    try:
        return parse_yaml(text, path) if is_yaml(path) else parse_json(text, path)
    except InputError:
        return None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    if os.name != "posix":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
