"""The files that a command's reply depends on: those that its variant lists, or else those that its words name."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.digests import digest
from riverceval.errors import InputError
from riverceval.files import read_bytes, read_text
from riverceval.globs import expand_braces
from riverceval.model.skill import Skill
from riverceval.reviewers.command_words import Mention, mentions, portable_words
from riverceval.text import nfc

_EARLIER_BEFORE_AN_OUTPUT = re.compile(r".*>|tee|-o|--out(?:put)?(?:-file)?")
_BEFORE_AN_OUTPUT = re.compile(
    r"(?i).*>|tee|touch|mkdir|-o|-*(?:\w+[-_])?(?:out|output|logs?|cache|tmp|temp)(?:[-_]?(?:file|dir|path|to))?"
)
_NOT_SOURCES = {".git", ".venv", "node_modules", "__pycache__"}
_OUR_OWN_REPORT = re.compile(
    r'\A(?:\{\s*"formatVersion": \d+,\s*"kind"|(?:## \S+ )?riverceval \w+(?::|  ))'
    r'|<title>\w+ · riverceval|<testsuites name="riverceval|"driver": \{\s*"name": "riverceval"'
)
_DEFAULT = re.compile(r"\$\{\w+:?[-=]([^}]*)\}")  # as in ${RULES:-rules}
_VARIABLE = re.compile(r"\$\{?\w+\}?")


class CommandInputs:
    def __init__(self, command: str, project: Path, listed: Sequence[str] | None) -> None:
        self.words, self._project = portable_words(command, project), project
        self._listed = None if listed is None else [project / each.strip().replace("\\", "/") for each in listed]
        self._at_start: dict[bool, dict[str, str]] = {}
        self._absent: list[Path] = []
        for pattern in self._listed or ():
            if not any(_expanded(pattern)):
                hint = "`inputs` lists the files, folders and globs that the command reads"
                raise InputError(
                    "is among a reviewer's inputs, but no file is there", file=self._shown(pattern), hint=hint
                )

    def __getstate__(self) -> dict[str, Any]:
        return {"words": self.words}  # a cluster worker needs none of the files' texts

    def texts(self, *, runs_in_project: bool) -> dict[str, str]:
        """By a name such as "the file lint.py", and as they were before the first call."""
        if runs_in_project not in self._at_start:
            self._at_start[runs_in_project] = self._read(runs_in_project)
            self._absent += (path for path in self._named(runs_in_project) if not os.path.exists(path))
        return self._at_start[runs_in_project]

    @cached_property
    def earlier_texts(self) -> dict[str, str]:
        """The first release saw only plain files, under the project and outside hidden folders."""
        named = list(mentions(self.words, self._project))
        outputs = {each.path for each in named if _EARLIER_BEFORE_AN_OUTPUT.fullmatch(each.after)}
        texts = {}
        for path in {each.path for each in named} - outputs:
            if path.is_relative_to(self._project) and os.path.isfile(path):
                is_hidden = any(part.startswith(".") for part in path.relative_to(self._project).parts[:-1])
                if not is_hidden and (text := _text_of(path)) is not None:
                    texts[self._name(path)] = text
        return texts

    def files(self) -> Iterator[Path]:
        """Its inputs, and any program or other file that it names and does not write, wherever that lies."""
        yield from (file for path in self._named(runs_in_project=True) for file, _ in self._contents(path))
        yield from (each.path for each in self._not_written() if os.path.isfile(each.path))

    def made(self) -> list[str]:
        """What was not there before the command first ran is its output."""
        return [self._name(path) for path in self._absent if os.path.exists(path)]

    def changed(self) -> list[str]:
        now = {where: self._read(where) for where in self._at_start}
        return sorted(
            {name for where, texts in self._at_start.items() for name in texts if texts[name] != now[where].get(name)}
        )

    def _read(self, runs_in_project: bool) -> dict[str, str]:
        texts = {}
        for path in self._named(runs_in_project):
            contents = sorted(self._contents(path))
            if contents and os.path.isfile(path):
                texts[self._name(path)] = contents[0][1]
            elif contents:
                texts[self._name(path)] = ascii(sorted((self._shown(file), digest(text)) for file, text in contents))
        return texts

    def _named(self, runs_in_project: bool) -> set[Path]:
        if self._listed is not None:
            return set(self._listed)
        return {path for each in self._not_written() if (path := self._guess(each, runs_in_project))}

    def _not_written(self) -> list[Mention]:
        named = [
            each for each in mentions([_DEFAULT.sub(r"\1", word) for word in self.words], self._project) if each.written
        ]
        outputs = {each.path for each in named if _BEFORE_AN_OUTPUT.fullmatch(each.after)}
        return [each for each in named if each.path not in outputs and each.after != "cd"]

    def _guess(self, mention: Mention, runs_in_project: bool) -> Path | None:
        path, project = mention.path, self._project
        is_near = path.is_relative_to(project) or mention.written.removeprefix("$PWD/").startswith("../")
        names_something = re.search(r"\w", _VARIABLE.sub("", os.path.relpath(path, project)))
        if not (is_near and names_something) or project.is_relative_to(path):
            return None
        if os.path.isfile(path):
            return path
        if not (runs_in_project or mention.written.startswith("$PWD")):
            return None  # a folder of the case's repository, which the diff stands for
        if mention.after == "-m" and not os.path.exists(path):  # a Python module, or the package that holds it
            package = path.with_name(path.name.partition(".")[0] or path.name)
            return package if os.path.isdir(package) else package.with_name(package.name + ".py")
        return project / _VARIABLE.sub("*", os.path.relpath(path, project))

    def _contents(self, path: Path) -> Iterator[tuple[Path, str]]:
        for file in _expanded(path):
            text = _text_of(file)
            if self._listed is not None:
                yield file, read_bytes(file, limits.RUN_BYTES).hex() if text is None else text
            elif text is not None and self._may_be_an_input(file) and (file == path or not _is_our_report(text)):
                yield file, text

    def _may_be_an_input(self, file: Path) -> bool:
        return file.suffix != ".log" and _NOT_SOURCES.isdisjoint(self._shown(file).split("/"))

    def _name(self, path: Path) -> str:
        kind = "file" if os.path.isfile(path) else "folder" if os.path.isdir(path) else "files"
        return f"the {kind} {self._shown(path)}"

    def _shown(self, path: Path) -> str:
        return nfc(Path(os.path.relpath(path, self._project)).as_posix())


def _is_our_report(text: str) -> bool:
    return bool(_OUR_OWN_REPORT.search(text, 0, 1000))


def files_beside(skill: Skill) -> str:
    """What a command may read along with a SKILL.md."""
    return skill.rules_text + "".join(map(folder_digest, skill.prompt_folders))


def folder_digest(folder: Path) -> str:
    paths = (path for path in folder.rglob("[!.]*") if path.is_file())
    return "".join(sorted(digest(_text_of(path) or "") for path in paths))


def _expanded(pattern: Path) -> Iterator[Path]:
    """The files that a path or a glob stands for."""
    if os.path.exists(pattern):
        found = [str(pattern)]
    else:
        here = Path.cwd()  # which may itself hold a bracket
        globs = expand_braces(os.path.relpath(pattern, here))
        found = [os.path.normpath(here / match) for each in globs for match in glob.glob(each, recursive=True)]
    for path in found:
        if os.path.isfile(path):
            yield Path(path)
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = [name for name in subfolders if name[0] != "." and name not in _NOT_SOURCES]
            files = (Path(folder, name) for name in names if name[0] != ".")
            yield from filter(Path.is_file, files)


def _text_of(path: Path) -> str | None:
    try:
        text = read_text(path, limits.SUITE_BYTES, lenient=True)
    except InputError:
        return None
    return None if "\0" in text else text
