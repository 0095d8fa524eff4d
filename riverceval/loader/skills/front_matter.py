"""Splits off a skill's front matter, and reads it as the agents' own tools do, which is not always as YAML."""

import re
from pathlib import Path
from typing import Any

from riverceval.errors import InputError
from riverceval.loader.yaml_documents import parse_yaml

GLOB_KEYS = ("applyTo", "files", "path_patterns", "globs", "paths")

_OPENING = re.compile(r"(\s*)---[ \t]*(?=\n)")
_CLOSING = re.compile(r"\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_KEY = re.compile(r"^([\w-]+):(?=[ \t\n]|\Z)", re.MULTILINE)
_PLAIN_DESCRIPTION = re.compile(r"^description:[ \t]+([^\s\"'|>#].*(?:\n[ \t]+\S.*)*)", re.MULTILINE)
_STRICT_KEYS = ("id", "name", "aliases", "category", "phase", "alwaysApply", "inputContext", "dependencies", "tags")


def split_front_matter(text: str, path: Path) -> tuple[Any, str]:
    """Its data, and the body."""
    opening = _OPENING.match(text)
    closing = _CLOSING.search(text, opening.end()) if opening else None
    if not (opening and closing):
        cause = "its front matter is not closed" if text.lstrip().startswith("---") else "has no front matter"
        raise InputError(cause, file=path, hint="start the file with YAML between two lines of ---")
    matter, first_line = text[opening.end() + 1 : closing.start() + 1], opening[1].count("\n") + 2
    matter = re.sub(r"(?m)^([\w-]+:)[^\S\n]", r"\1 ", matter) if not matter.isascii() else matter  # a no-break space
    try:
        data = parse_yaml(matter, path, first_line)
    except InputError as error:
        data = _key_by_key(matter, path, first_line, error)
    # YAML would cut "PR #12" at the hash.
    if (
        isinstance(data, dict)
        and " #" in matter
        and (plain := _PLAIN_DESCRIPTION.search(matter))
        and re.search(r" #\S", plain[1])
    ):
        data["description"] = " ".join(plain[1].split())
    return {} if data is None else data, text[closing.end() :]


def _key_by_key(matter: str, path: Path, first_line: int, refusal: InputError) -> dict[str, Any]:
    starts = list(_KEY.finditer(matter))
    is_a_mapping = starts and not re.search(r"^\s*[^#\s]", matter[: starts[0].start()], re.MULTILINE)
    if not is_a_mapping or len({start[1] for start in starts}) < len(starts):
        raise refusal
    data = {}
    for start, end in zip(starts, [*(each.start() for each in starts[1:]), len(matter)], strict=True):
        try:
            line = first_line + matter.count("\n", 0, start.start())
            data.update(parse_yaml(matter[start.start() : end], path, line))
        except InputError as error:
            value = _as_written(start[1], matter[start.end() : end]) if error.cause.startswith("invalid YAML") else None
            if value is None:
                raise
            data[start[1]] = value
    return data


def _as_written(key: str, written: str) -> str | None:
    """None for what is broken by any reading, or would hide a key of ours."""
    lines = [line.strip() for line in written.split("\n") if line.strip() and not line.lstrip().startswith("#")]
    if key in GLOB_KEYS:
        return _globs(lines)
    hides_a_key = re.search(rf"\n\s*(?:{'|'.join((*GLOB_KEYS, *_STRICT_KEYS))}):", written)
    text = " ".join(lines)
    is_unclosed = text[:1] in "[{\"'" and text.count(text[:1].translate(str.maketrans("[{", "]}")), 1) == 0
    return None if key in _STRICT_KEYS or hides_a_key or is_unclosed else text


def _globs(lines: list[str]) -> str | None:
    """One to a line, or with commas between them."""
    text = "\n".join(re.sub(r"^- +| +#.*", "", line) for line in lines)
    if ": " in text or any(text.count(pair[0]) != text.count(pair[1]) for pair in ("[]", "{}")) or text.count('"') % 2:
        return None
    return re.sub("[\"']", "", text[1:-1] if text.startswith("[") and text.endswith("]") else text)
