"""The local files that a command's reply depends on, which are worked out from its words and scripts."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from riverceval import limits
from riverceval.calls.responders import LocalInputs
from riverceval.calls.scripts import Loads, Mention, read_by, split_words, text_of
from riverceval.errors import InputError
from riverceval.files import read_bytes
from riverceval.git.process import run_for_text
from riverceval.globs import expand_braces
from riverceval.loader.skills.folders import is_our_output
from riverceval.text import digest, nfc

if TYPE_CHECKING:
    from riverceval.loader.snapshot import Snapshot

_NOT_SOURCES = {".git", ".venv", "node_modules", "__pycache__"}
_VARIABLE = re.compile(r"\$\{?\w+\}?")
_PROJECT = re.compile(r"\$\{?(?:PWD|RIVERCEVAL_PROJECT)\b\}?|\$\(pwd\)|`pwd`")


class CommandInputs(LocalInputs):
    """Those that a named reviewer lists, or else those that the command's words name, and what its scripts load."""

    def __init__(self, command: str, project: Path, listed: Sequence[str] | None) -> None:
        self.command, self.words, self.project = command, portable_words(command, project), project
        self.listed = None if listed is None else [project / each.strip().replace("\\", "/") for each in listed]
        self._at_start: dict[bool, dict[str, str]] = {}
        self._absent: list[Path] = []
        self._mentions = read_by(self.words, project)
        for pattern in self.listed or ():
            if not any(expanded(pattern)):
                hint = "`inputs` lists the files, folders and globs that the command reads"
                raise InputError(
                    "is among a reviewer's inputs, but no file is there", file=self._shown(pattern), hint=hint
                )

    def __getstate__(self) -> dict[str, Any]:
        return {"words": self.words}  # a cluster worker needs none of the files' texts

    def at(self, command: str, ref: "Snapshot") -> tuple[str, "CommandInputs"]:
        """The command and its inputs in a git ref's checkout. A file that the ref lacks is taken from today."""
        named = [*(self.listed or ()), *(each.path for each in self._mentions if os.path.isfile(each.path))]
        if not all(any(expanded(ref.same_place(path))) for path in named):
            ref.lend(self.files())
        project = ref.same_folder(self.project)
        places = {**dict.fromkeys(_spellings(self.project), project), str(ref.repository): ref.folder}
        there = _any_of(places).sub(lambda found: str(places[found[0]]), command)
        listed = None if self.listed is None else [str(ref.same_place(path)) for path in self.listed]
        return there, CommandInputs(there, project, listed)

    def texts(self, *, runs_in_project: bool) -> dict[str, str]:
        """By a name such as "the file lint.py", and as they were before the first call."""
        if runs_in_project not in self._at_start:
            self._at_start[runs_in_project] = self._read(runs_in_project)
            self._absent += (path for path in self._named(runs_in_project) if not os.path.exists(path))
        return self._at_start[runs_in_project]

    def files(self) -> Iterator[Path]:
        """Its inputs, and any program or other file that it names and does not write, wherever that lies."""
        yield from (file for path in self._named(runs_in_project=True) for file, _ in self._contents(path))
        yield from (each.path for each in self._mentions if os.path.isfile(each.path))

    def generated_files(self) -> list[str]:
        """What was not there before the command first ran is its output."""
        return [self._name(path) for path in self._absent if os.path.exists(path)]

    def changed_files(self) -> list[str]:
        now = {where: self._read(where) for where in self._at_start}
        return sorted(
            {name for where, texts in self._at_start.items() for name in texts if texts[name] != now[where].get(name)}
        )

    def surroundings(self) -> str:
        """Also the variables that the command or its files name, and all that git tracks, which it may read."""
        words = set(re.findall(r"\w\w+", "\n".join([self.command, *self.texts(runs_in_project=True).values()])))
        parts = [super().surroundings(), *(f"{name}={os.environ[name]}" for name in sorted(words & os.environ.keys()))]
        with suppress(InputError):  # there may be no repository
            parts.append(run_for_text(self.project, "rev-parse", "HEAD^{tree}"))
            parts.append(run_for_text(self.project, "diff-index", "--patch", "--full-index", "HEAD", "--"))
        return digest(ascii(parts))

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
        guessed = {path for each in self._mentions if (path := self._guess(each, runs_in_project))}
        named = guessed if self.listed is None else set(self.listed)
        counted = {file for path in named for file in expanded(path)} if self._loaded else set()
        return named | (self._loaded - counted)

    @cached_property
    def _loaded(self) -> set[Path]:
        """Its scripts and what they load. With listed inputs that is only code, since the rest is more of a guess."""
        named = (
            self._guess(each, runs_in_project=False) for each in self._mentions if each.is_run or self.listed is None
        )
        listed = (file for pattern in self.listed or () for file in expanded(pattern))
        scripts = {path for path in (*named, *listed) if path and os.path.isfile(path)}
        loads = Loads(self.words, self.project, scripts)
        homes = (self.project, *(each.parent for each in scripts))  # the system's programs are no inputs
        data = () if self.listed is not None else (path for path in loads.data if not os.path.isdir(path))
        paths = (path for path in (*loads.code, *data) if any(map(path.is_relative_to, homes)))
        return set(filter(self._may_be_an_input, paths))

    def _guess(self, mention: Mention, runs_in_project: bool) -> Path | None:
        path, project = mention.path, self.project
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
        for file in expanded(path):
            text = text_of(file)
            if self.listed is not None:
                yield file, read_bytes(file, limits.RUN_BYTES).hex() if text is None else text
            elif text is not None and self._may_be_an_input(file) and (file == path or not is_our_output(text)):
                yield file, text

    def _may_be_an_input(self, file: Path) -> bool:
        return file.suffix != ".log" and _NOT_SOURCES.isdisjoint(self._shown(file).split("/"))

    def _name(self, path: Path) -> str:
        kind = "file" if os.path.isfile(path) else "folder" if os.path.isdir(path) else "files"
        return f"the {kind} {self._shown(path)}"

    def _shown(self, path: Path) -> str:
        return nfc(Path(os.path.relpath(path, self.project)).as_posix())


def expanded(pattern: Path) -> Iterator[Path]:
    """The files that a path or a glob stands for."""
    if os.path.exists(pattern):
        found = [str(pattern)]
    else:
        top = next(filter(os.path.isdir, pattern.parents))  # which may itself hold a bracket
        globs = expand_braces(os.path.relpath(pattern, top))
        matches = (match for each in globs for match in glob.glob(each, root_dir=top, recursive=True))
        found = [os.path.normpath(top / match) for match in matches]
    for path in found:
        if os.path.isfile(path):
            yield Path(path)
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = [name for name in subfolders if name[0] != "." and name not in _NOT_SOURCES]
            files = (Path(folder, name) for name in names if name[0] != ".")
            yield from filter(Path.is_file, files)


def portable_words(command: str, project: Path) -> list[str]:
    """The command's words, with the project's location taken out."""
    here = _any_of(_spellings(project))
    return [here.sub("$PWD", word) for word in split_words(_PROJECT.sub("$PWD", command))]


def _spellings(project: Path) -> set[str]:
    logical = os.environ.get("PWD", "")  # which differs below a symbolic link
    return {str(project), *([logical] if os.path.isabs(logical) and os.path.realpath(logical) == str(project) else [])}


def _any_of(folders: Iterable[str]) -> re.Pattern[str]:
    return re.compile(f"(?:{'|'.join(map(re.escape, sorted(folders, reverse=True)))})(?![\\w.-])")
