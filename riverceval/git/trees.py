"""Copies some files as they were at a commit, without touching the work tree."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from riverceval.errors import InputError
from riverceval.git.blobs import read_texts
from riverceval.git.running import run

_LINK, _SUBMODULE = b"120000", b"160000"


def export(repository: Path, commit: str, paths: Iterable[str], target: Path) -> None:
    """The text files at or under `paths`, and those that links lead to. A link that leaves the repository is kept."""
    tree = dict(_entries(repository, commit))
    link_ids = {blob for mode, blob in tree.values() if mode == _LINK}
    targets = {blob: os.fsdecode(text) for blob, text in read_texts(repository, link_ids)}
    waiting, seen = list(paths), set()
    files: dict[bytes, list[str]] = defaultdict(list)
    links = {}
    while waiting:
        wanted = waiting.pop()
        for path, (mode, blob) in tree.items():
            leads_there = f"{wanted}/".startswith(f"{path}/")
            if path in seen or not (leads_there or wanted == "." or path.startswith(f"{wanted}/")):
                continue
            seen.add(path)
            if mode == _SUBMODULE and wanted != ".":
                raise InputError(f"{path} is a submodule, whose files git does not hold here", hint="run inside it")
            if mode == _LINK:
                links[path] = posixpath.normpath(posixpath.join(posixpath.dirname(path), targets.get(blob, "")))
                waiting.append(links[path])
            elif mode != _SUBMODULE:
                files[blob].append(path)
    for blob, text in read_texts(repository, files):
        for path in files[blob]:
            _with_its_folder(target / path).write_bytes(text)
    for path, destination in links.items():  # last, so that nothing is ever written through one
        is_outside = destination.startswith(("../", "/"))
        _with_its_folder(target / path).symlink_to((repository if is_outside else target) / destination)


def _entries(repository: Path, commit: str) -> Iterator[tuple[str, tuple[bytes, bytes]]]:
    for entry in run(repository, "ls-tree", "-r", "-z", "--full-tree", commit).split(b"\0")[:-1]:
        about, _, path = entry.partition(b"\t")
        mode, _, blob = about.split()
        if b".." not in path.split(b"/"):
            yield os.fsdecode(path), (mode, blob)


def _with_its_folder(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
