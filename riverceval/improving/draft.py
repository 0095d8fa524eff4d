"""A skill with edits that exist only in memory: which edits it takes, and the patch that they come to."""

import difflib
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import decode_text, read_bytes
from riverceval.git.commits import top_level
from riverceval.loader.skills import GLOB_KEYS, keys_and_prompt, with_contents
from riverceval.loader.skills.folders import Contents
from riverceval.model.improvement import Edit
from riverceval.model.record import Record
from riverceval.model.skill import Skill
from riverceval.text import clip, listed, nfc

_PROSE = (".md", ".mdc", ".mdx", ".markdown", ".rst", ".adoc", ".txt")
_LINE_END = r"\r\n|\r|\n"
_FREE_KEYS = ("description", "instruction", *GLOB_KEYS)
"""The other keys name a skill, say when it is skipped, or give an agent tools and hooks."""


class InvalidEditError(Exception):
    """Its message is for the editor."""


class Draft(Record):
    skill: Skill
    paths: Mapping[str, Path]
    """The real path of each file that may be edited, by its name in the skill's folder."""
    contents: Contents
    only_the_description: bool

    @staticmethod
    def of(skill: Skill, of_the_cases: Iterable[str | Path], *, only_the_description: bool) -> "Draft":
        """Scripts cannot be edited, because a reviewer would run what the editor wrote."""
        own, folder = skill.path.resolve(), skill.path.parent.resolve()
        if not _is_utf8(data := read_bytes(own, limits.SKILL_BYTES)):
            raise InputError("is not UTF-8, so git takes it for binary", file=skill.path, hint="save it as UTF-8")
        paths, contents = {skill.path.name: own}, {own: data}
        taken = {Path(os.path.realpath(path)) for path in of_the_cases} - {folder, *folder.parents}
        instructions = dict(skill.further_texts) if skill.has_a_folder and not only_the_description else {}
        for file in (file for file in skill.folder.files if file.name in instructions):
            real = file.source.resolve()
            is_own = real.is_relative_to(folder) and taken.isdisjoint((real, *real.parents))
            if is_own and real.suffix.lower() in _PROSE and file.data and _is_utf8(file.data):
                paths[file.name], contents[real] = real, file.data
        return Draft(skill, paths, contents, only_the_description)

    @property
    def texts(self) -> dict[str, str]:
        """As a reviewer gets them, by name."""
        return {name: _as_read(self.contents[path]) for name, path in self.paths.items()}

    def with_edits(self, edits: Sequence[Edit]) -> "Draft":
        """Raises InvalidEditError."""
        contents = dict(self.contents)
        for edit in edits:
            if not (path := self.paths.get(nfc(edit.file).removeprefix("./"))):
                cause = f'"{clip(edit.file, 200)}" is not among the files that may be edited'
                raise InvalidEditError(f"{cause}: {listed(list(self.paths))}")
            contents[path] = _replaced(contents[path], edit)
        if contents == self.contents:
            raise InvalidEditError("it changes nothing")
        try:
            skill = with_contents(self.skill, contents)
        except InputError as error:
            raise InvalidEditError(f"the skill would be invalid: {error.cause}") from None
        if fault := next(self._faults_of(skill), None):
            raise InvalidEditError(fault)
        return self.replace(skill=skill, contents=contents)

    def _faults_of(self, new: Skill) -> Iterator[str]:
        """An edit that keeps a skill from being used could pass a guard, and would be no improvement."""
        old = self.skill
        keys_before, keys_after = (_fixed_keys(keys_and_prompt(each.text, each.path)[0]) for each in (old, new))
        if self.only_the_description and (new.prompt, new.globs, keys_after) != (old.prompt, old.globs, keys_before):
            yield "only the description may change"
        if keys_after != keys_before:
            yield "of the front matter, only the description and the globs may change"
        if old.description and not new.description:
            yield "the skill would have no description"
        if any(glob.startswith("!") or glob in old.globs for glob in set(old.globs) ^ set(new.globs)):
            yield "the skill would apply to fewer files: globs may only be added"
        if {file.name for file in new.folder.files} - {file.name for file in old.folder.files}:
            yield "it names a file outside the skill, which would become a part of it"

    @property
    def top(self) -> Path:
        """Where the paths of a patch start: the skill's work tree, or without one the current folder if it is above."""
        folder = self.skill.path.resolve().parent
        with suppress(InputError):
            return top_level(folder)
        return Path.cwd() if folder.is_relative_to(Path.cwd()) else folder

    def patch_since(self, original: "Draft") -> str:
        top, lines = self.top, []
        for path, data in self.contents.items():
            if data != original.contents[path]:
                old, new = (_quoted(f"{side}/{Path(os.path.relpath(path, top)).as_posix()}") for side in "ab")
                lines.append(f"diff --git {old} {new}\n")
                lines += difflib.unified_diff(_lines(original.contents[path]), _lines(data), old, new)
        return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _is_utf8(data: bytes) -> bool:
    return b"\0" not in data and data.decode(errors="replace").encode() == data


def _as_read(data: bytes) -> str:
    return decode_text(data).replace("\r", "\n")


def _replaced(data: bytes, edit: Edit) -> bytes:
    """The rest of the file keeps its bytes, though the editor saw it with plain line ends and composed accents."""
    text, raw, old = _as_read(data), data.decode(), re.sub(_LINE_END, "\n", nfc(edit.old))
    spellings = (
        _LINE_END if c == "\n" else f"{re.escape(c)}|{re.escape(unicodedata.normalize('NFD', c))}" for c in old
    )
    found = old and old in text and re.search("".join(f"(?:{each})" for each in spellings), raw)
    if not found or text.find(old) != text.rfind(old):
        how_often = "more than once" if found else "nowhere"
        raise InvalidEditError(f'"old" occurs {how_often} in {edit.file}, and must occur exactly once')
    line_end = re.search(_LINE_END, raw[found.start() :]) or re.search(_LINE_END, raw)
    new = (line_end[0] if line_end else "\n").join(re.split(_LINE_END, edit.new))
    edited = (raw[: found.start()] + new + raw[found.end() :]).encode(errors="surrogatepass")
    if not (_is_utf8(edited) and _as_read(edited).strip() and len(edited) <= limits.SKILL_BYTES):
        raise InvalidEditError(f"{edit.file} would be empty, too large, or no longer text")
    return edited


def _fixed_keys(keys: object) -> object:
    """Also those under `metadata` and `trigger`."""
    if not isinstance(keys, dict):
        return keys
    return {key: _fixed_keys(value) for key, value in keys.items() if key not in _FREE_KEYS}


def _lines(data: bytes) -> list[str]:
    """As git splits them, which is only at LF."""
    return re.findall(r"[^\n]*\n|[^\n]+", data.decode())


def _quoted(path: str) -> str:
    """As git writes a path that is not plain."""
    if re.fullmatch(r"[\w./-]+", path):
        return path
    escaped = re.sub(r'[\0-\x1f"\\\udc80-\udcff]', lambda found: f"\\{os.fsencode(found[0])[0]:03o}", path)
    return f'"{escaped}"'
