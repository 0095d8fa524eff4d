"""The local files that a reply depends on. For a command, they are worked out from its words."""

import glob
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_bytes, read_text
from riverceval.globs import expand_braces
from riverceval.loader.snapshot import Snapshot
from riverceval.model.record import Record
from riverceval.text import digest, nfc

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
_PROJECT = re.compile(r"\$\{?(?:PWD|RIVERCEVAL_PROJECT)\b\}?|\$\(pwd\)|`pwd`")


class Mention(Record):
    """A word of a command, as the path that it could be."""

    path: Path
    written: str
    after: str
    """The word or option before it."""


class LocalInputs:
    """The files that a responder reads. No report may replace them."""

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self._files = list(files)

    def files(self) -> Iterable[str | Path]:
        return self._files

    def generated_files(self) -> list[str]:
        """Files that a command wrote, which are left out of the recording key."""
        return []

    def changed_files(self) -> list[str]:
        """Inputs that have changed since the first call."""
        return []


class CommandInputs(LocalInputs):
    """Those that a named reviewer lists, or else those that the command's words name."""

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

    def at(self, command: str, ref: Snapshot) -> tuple[str, "CommandInputs"]:
        """The command and its inputs in a git ref's checkout. A file that the ref lacks is taken from today."""
        named = [*(self._listed or ()), *(each.path for each in self._not_written() if os.path.isfile(each.path))]
        if not all(any(_expanded(ref.same_place(path))) for path in named):
            ref.lend(self.files())
        places = {**dict.fromkeys(_spellings(self._project), ref.project), str(ref.repository): ref.folder}
        there = _any_of(places).sub(lambda found: str(places[found[0]]), command)
        listed = None if self._listed is None else [str(ref.same_place(path)) for path in self._listed]
        return there, CommandInputs(there, ref.project, listed)

    def texts(self, *, runs_in_project: bool) -> dict[str, str]:
        """By a name such as "the file lint.py", and as they were before the first call."""
        if runs_in_project not in self._at_start:
            self._at_start[runs_in_project] = self._read(runs_in_project)
            self._absent += (path for path in self._named(runs_in_project) if not os.path.exists(path))
        return self._at_start[runs_in_project]

    def files(self) -> Iterator[Path]:
        """Its inputs, and any program or other file that it names and does not write, wherever that lies."""
        yield from (file for path in self._named(runs_in_project=True) for file, _ in self._contents(path))
        yield from (each.path for each in self._not_written() if os.path.isfile(each.path))

    def generated_files(self) -> list[str]:
        """What was not there before the command first ran is its output."""
        return [self._name(path) for path in self._absent if os.path.exists(path)]

    def changed_files(self) -> list[str]:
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


def portable_words(command: str, project: Path) -> list[str]:
    """The command's words, with the project's location taken out."""
    here = _any_of(_spellings(project))
    return [here.sub("$PWD", word) for word in _words(_PROJECT.sub("$PWD", command))]


def _spellings(project: Path) -> set[str]:
    logical = os.environ.get("PWD", "")  # which differs below a symbolic link
    return {str(project), *([logical] if os.path.isabs(logical) and os.path.realpath(logical) == str(project) else [])}


def _any_of(folders: Iterable[str]) -> re.Pattern[str]:
    return re.compile(f"(?:{'|'.join(map(re.escape, sorted(folders, reverse=True)))})(?![\\w.-])")


def mentions(words: list[str], project: Path) -> Iterator[Mention]:
    folders = [project]
    for previous, word in zip(["", *words], words, strict=False):
        is_script = re.fullmatch(r"-\w*c", previous)
        if (is_script or "$(" in word) and len(inner := _words(word if is_script else word.replace("$(", " ( "))) > 1:
            yield from mentions(inner, project)  # a command inside the command
        option, _, value = word.partition("=")
        for after, written in (previous, word.strip("`@")), (option, value):
            paths = [Path(os.path.normpath(folder / written.replace("$PWD", str(project)))) for folder in folders]
            yield from (Mention(path, written, after) for path in paths)
            if after == "cd":
                folders.append(paths[-1])


def _words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return list(lexer)
    except ValueError:  # an open quote, which the shell will report
        return command.split()
