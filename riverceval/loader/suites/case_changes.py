"""The change of a case in our own format: a diff, some files' texts, or commits."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from riverceval.diffs.parser import parse_diff
from riverceval.errors import InputError
from riverceval.files import beside, decode
from riverceval.git.commits import find_commits, first_parents
from riverceval.git.diffs import diff_between
from riverceval.git.process import in_parallel
from riverceval.loader.changes import load_diff, repository_of
from riverceval.model.case import Repository
from riverceval.model.diff import Diff
from riverceval.text import clean_path, nfc, suggest_or_list

CHANGE_KEYS = frozenset(("diffFile", "diff", "files", "before", "repo", "commit", "from", "to"))
_CHANGES = ({"diffFile"}, {"diff"}, {"files"}, {"files", "before"}, {"repo", "commit"}, {"repo", "from", "to"})
_WAYS = ("diffFile", "diff", "files", "repo")
_NAME_ONE = 'give "diffFile", "diff", "files", or "repo" with "commit" or with "from" and "to"'


def fault_in_change(data: dict[str, Any], *, is_optional: bool = False) -> tuple[str, str] | None:
    keys = CHANGE_KEYS.intersection(data)
    if keys in _CHANGES or (is_optional and not keys):
        return None
    ways = [key for key in _WAYS if key in keys]
    if len(ways) > 1:
        return f'it has both "{ways[0]}" and "{ways[1]}"', "keep one of them"
    if not ways:
        return 'it has no change: missing key "diffFile"', _NAME_ONE
    return f"these keys do not make a change: {', '.join(sorted(keys))}", _NAME_ONE


def read_change(data: dict[str, Any], suite: Path) -> tuple[Diff, Repository | None]:
    if "diffFile" in data:
        return load_diff(beside(_folder_of(suite), data["diffFile"])), None
    if "repo" in data:
        from riverceval.loader.changes import diff_of, repository_of  # git is slow to load

        repository = repository_of(data, suite.parent)
        return diff_of(repository), repository
    if "diff" in data:
        return parse_diff(data["diff"].replace("\r\n", "\n"), 'its "diff"'), None
    return diff_of_texts(data["files"], data.get("before", {})), None


def diff_of_texts(new: Mapping[str, str], old: Mapping[str, str]) -> Diff:
    """A path that only `old` has is deleted."""
    new, old = _by_clean_path(new), _by_clean_path(old)
    text = "".join(line for path in {**new, **old} for line in _diff_lines(path, old.get(path), new.get(path)))
    if not text:
        raise InputError('its "files" are the same as "before"', hint="change one of them")
    return parse_diff(text, 'its "files"')


def with_places(data: dict[str, Any], diff: Diff) -> dict[str, Any]:
    """With each `at` turned into a file and a line."""
    for key in "expected", "silentOn":
        if key in data and any("at" in each for each in data[key]):
            data = {**data, key: [_placed(each, diff) if "at" in each else each for each in data[key]]}
    return data


def _by_clean_path(texts: Mapping[str, str]) -> dict[str, str]:
    written: dict[str, str] = {}
    for path in texts:
        if (first := written.setdefault(nfc(clean_path(path)), path)) != path:
            raise InputError(f'"{path}" is the same file as "{first}"', hint="keep one of the two")
    return {clean: texts[path] for clean, path in written.items()}


def _placed(item: dict[str, Any], diff: Diff) -> dict[str, Any]:
    text, wanted = item["at"].strip(), clean_path(item.get("file", ""))
    if "line" in item:
        raise InputError(f'"at": "{text}" has a "line" too', hint="keep one of the two")
    files = [file for file in diff.files if wanted in ("", file.path)]
    if not files:
        raise InputError(f'the change has no file "{wanted}"', hint=suggest_or_list(wanted, diff.paths))
    if "\n" in text:
        raise InputError('"at" has several lines', hint='quote the first, and give "endLine" or "tolerance"')
    places = [(file.path, number) for file in files for number, line in file.added() if text in line]
    if not places:
        raise InputError(
            f'"at": no added line has "{text}"', hint='copy a part of one added line, or give "file" and "line"'
        )
    if len(places) > 1:
        shown = ", ".join(f"{path}:{number}" for path, number in places[:5])
        cause = f'"at": {len(places):,} added lines have "{text}" ({shown})'
        raise InputError(cause, hint='quote more of the line, or give "file" and "line"')
    if item.get("endLine", places[0][1]) < places[0][1]:
        cause = f'"endLine" is {item["endLine"]}, but "at" is on line {places[0][1]}'
        raise InputError(cause, hint="give the number of the last line in the new file")
    return {**item, "file": places[0][0], "line": places[0][1]}


@cache
def _folder_of(suite: Path) -> str:
    return os.path.dirname(suite)


def _diff_lines(path: str, old: str | None, new: str | None) -> Iterator[str]:
    from difflib import unified_diff

    if not path.isprintable() or '"' in path or {"", ".", ".."}.intersection(path.split("/")):
        raise InputError(f"{path!a} cannot be a file's path", hint="write it from the repository's root, as src/app.py")
    if old is not None and new is not None and _lines(old) == _lines(new):
        return
    yield f"diff --git a/{path} b/{path}\n"
    yield f"--- {'/dev/null' if old is None else f'a/{path}'}\n+++ {'/dev/null' if new is None else f'b/{path}'}\n"
    yield from list(unified_diff(_lines(old), _lines(new)))[2:] or ["@@ -0,0 +0,0 @@\n"]


def _lines(text: str | None) -> list[str]:
    return [line + "\n" for line in text.replace("\r\n", "\n").removesuffix("\n").split("\n")] if text else []


def read_commits(items: Iterable[Any], folder: Path) -> dict[tuple[str, str], tuple[Diff, Repository]]:
    """By `repo` and `commit` as written. What is unusual or wrong is left out, to be read and explained on its own."""
    refs_by_repo: dict[str, list[str]] = {}
    for item in items:
        if isinstance(item, dict) and isinstance(item.get("repo"), str) and isinstance(item.get("commit"), str):
            refs_by_repo.setdefault(item["repo"], []).append(item["commit"])
    changes = {}
    for repo, refs in refs_by_repo.items():
        with suppress(InputError):
            repository = repository_of({"repo": repo}, folder)
            for ref, diff in _diffs(repository.path, refs):
                changes[repo, ref] = diff, repository.replace(commit=ref)
    return changes


def _diffs(folder: Path, refs: list[str]) -> Iterator[tuple[str, Diff]]:
    ids = find_commits(folder, refs)
    parents = first_parents(folder, list(ids.values())) if ids else {}

    def read(ref: str) -> tuple[str, Diff]:
        output = diff_between(folder, parents[ids[ref]], ids[ref])
        return ref, parse_diff(decode(output, lenient=True), folder).replace(head=ids[ref])

    return in_parallel(read, [ref for ref in ids if ids[ref] in parents])
