"""Reads a shell command and its scripts, without running them, for the local files that they use."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.model.record import Record

_BEFORE_AN_OUTPUT = (
    r"(?i).*>|tee|touch|mkdir|-o|-*(?:\w+[-_])?(?:out|output|logs?|cache|tmp|temp)(?:[-_]?(?:file|dir|path|to))?"
)
_BEFORE_A_PROGRAM = (
    r"(?:(?:\w+=\S*|[.!{]|if|then|else|elif|do|while|exec|env|time|nice|command|xargs|timeout \S+) )*"
    r"|(?:.*[ /])?(?:python[\d.]*|node|tsx|ts-node|bun|deno|(?:ba|da|z)?sh|ruby|perl|php|source|run) (?:-\S+ )*"
)
_BEFORE_SETTINGS = r"(?i)-[\w-]*(?:config|rules?|prompt|template|settings|rcfile|require)[\w-]*"
_SETTINGS_FILE = r".*\.(?:ya?ml|toml|json|ini|cfg|conf|awk|sed|jq)"
_PROMPT_FILE = r"(?i).*(?:prompt|instruction|review|checklist).*\.(?:md|txt)"
_DEFAULT = r"\$\{\w+:?[-=]([^}]*)\}"  # as in ${RULES:-rules}

_SHELL_SUFFIXES = (".sh", ".bash", ".zsh")
_JS_SUFFIXES = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".jsx", ".tsx")
_PYTHON_IMPORT = (
    r"""(?m)(?:^|[;:"']) *\t*(?:from +([\w.]+) +import *(\([^)]*\)|.*)|import +([\w., ]+))"""
    r"""|(?:import_module|__import__|run_module)\(\s*["']([\w.]+)"""
)
_JS_IMPORT = r"""(?:\bfrom|\bimport|\brequire(?:\.resolve)?)\s*\(?\s*["'`](\.\.?(?:/[^"'`\n]*)?)["'`]"""
_STRING = r"""["']([\w./-]+)["']"""
_BESIDE_THE_SCRIPT = r"__file__|__dirname|import\.meta|__dir__|require_relative|\b(?:HERE|SCRIPT_DIR|BASE_DIR)\b"
_READS = r"\bopen\(|read_text|read_bytes|readFile|File\.read"
_RUNS = r"subprocess|run_path|spec_from_file_location|\bexec\w*\(|\bspawn\w*\(|\bsystem\("
_WRITES = r"""["'][wax][bt+]?["']|write|append|touch|mkdir|unlink"""
# In a shell script: $(dirname "$0")/, ${BASH_SOURCE%/*}/, and any variable but those that we set.
_OWN_FOLDER = r"""(?:\$\(.*dirname.*?\)|\$\{(?!MIUCR)[^}]*\}|\$(?!MIUCR|PWD)\w+)(?="?/)"""


class Mention(Record):
    """A word of a command, as the path that it could be."""

    path: Path
    written: str
    after: str
    """The word or option before it."""
    start: str
    """All of its simple command that stands before it, each word with a space behind."""

    @property
    def is_run(self) -> bool:
        return self.after == "-m" or bool(re.fullmatch(_BEFORE_A_PROGRAM, self.start))

    @property
    def is_part_of_the_tool(self) -> bool:
        """Whether it is a script, a setting or a prompt. Anything else may be what is under review."""
        if re.fullmatch(_BEFORE_SETTINGS, self.after) or re.fullmatch(_PROMPT_FILE, self.written):
            return True
        is_setting = self.after in ("-c", "-f") and re.fullmatch(_SETTINGS_FILE, self.written)
        return self.is_run or bool(is_setting)

    @property
    def is_only_looked_for(self) -> bool:
        return bool(re.search(r"(?:^| )(?:test|\[\[?|ls) ", self.start))


def split_words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return list(lexer)
    except ValueError:  # an open quote, which the shell will report
        return command.split()


def read_by(words: Sequence[str], folder: Path) -> list[Mention]:
    """What a command that starts in the folder may read, which is all that it names and does not write."""
    named = [each for each in _mentions([re.sub(_DEFAULT, r"\1", word) for word in words], folder) if each.written]
    outputs = {each.path for each in named if re.fullmatch(_BEFORE_AN_OUTPUT, each.after)}
    return [each for each in named if each.path not in outputs and each.after != "cd"]


def _mentions(words: Sequence[str], project: Path) -> Iterator[Mention]:
    folders, start = [project], ""
    for previous, word in zip(["", *words], words, strict=False):
        is_script = re.fullmatch(r"-\w*c", previous)
        if is_script or "$(" in word:
            inner = split_words(word if is_script else word.replace("$(", " ( "))
            yield from _mentions(inner, project) if len(inner) > 1 else ()  # a command inside the command
        option, _, value = word.partition("=")
        for after, written, before in (previous, word.strip("`@"), start), (option, value, f"{start}{option} "):
            paths = [_join(folder, written.replace("$PWD", str(project))) for folder in folders]
            yield from (Mention(path, written, after, before) for path in paths)
            if after == "cd":
                folders.append(paths[-1])
        start = "" if re.fullmatch(r"[;&|()]+", word) else f"{start}{word} "


class Loads:
    """The local files that a command's scripts load, directly or through one another.

    It errs towards too many, and cannot see a path that is only known when the script runs.
    """

    def __init__(self, words: Sequence[str], project: Path, scripts: Iterable[Path]) -> None:
        self._project = project
        self._roots = [project, project / "src"]  # where Python may look for a module
        self._waiting = list(scripts)
        self.code: set[Path] = set(self._waiting)
        """The scripts, all the code that they load, and files that they find beside themselves."""
        self.data: set[Path] = set()
        """Other files that they read, from the folder where they run. These need not exist yet."""
        self._follow_modules(read_by(words, project))
        for inline in (word for previous, word in pairwise(words) if previous in ("-c", "-e")):
            self._follow_imports(inline, project)
        while self._waiting:
            self._follow(self._waiting.pop())

    def _add(self, paths: Iterable[Path]) -> None:
        new = [path for path in paths if path not in self.code and os.path.isfile(path)]
        self.code.update(new)
        self._waiting += new

    def _follow(self, script: Path) -> None:
        text = text_of(script) or ""
        first_line = text.partition("\n")[0] if text.startswith("#!") else ""
        if not (first_line or script.suffix in ("", ".py", ".rb", *_SHELL_SUFFIXES, *_JS_SUFFIXES)):
            return
        folder = script.resolve().parent if script.is_symlink() else script.parent
        is_shell = re.search(r"sh\b", first_line) if first_line else script.suffix in ("", *_SHELL_SUFFIXES)
        follow_line = self._follow_shell if is_shell else self._follow_strings
        for line in text.replace("\\\n", " ").split("\n"):
            if not line.lstrip().startswith(("#", "//")):
                follow_line(line, folder)
        self._follow_imports(text, folder)

    def _follow_shell(self, line: str, folder: Path) -> None:
        mentions = read_by(split_words(re.sub(_OWN_FOLDER, "$OWN", line)), self._project)
        self._follow_modules(mentions)
        for each in (each for each in mentions if re.search(r"\w[./]\w|^\./", each.written) or each.is_run):
            name = each.written.removeprefix("$OWN/")
            if each.is_part_of_the_tool or name != each.written:
                self._add([each.path, _join(folder, name), _join(self._project, name)])
            elif not (each.is_only_looked_for or re.search(r"(?:^| )(?:echo|printf) ", each.start)):
                self.data.add(each.path)

    def _follow_strings(self, line: str, folder: Path) -> None:
        """Paths in a line of Python, JavaScript or Ruby, also in pieces such as `here / "rules" / "a.json"`."""
        strings = [each for each in re.findall(_STRING, line) if not each.startswith("/")]
        names = [*strings, "/".join(strings)] if strings else []
        # How far up the line goes from the script's folder is not worked out, so each step is tried.
        above = [folder, *(each for each in folder.parents if each.is_relative_to(self._project))]
        if "sys.path" in line:
            self._roots += [_join(each, name) for each in above for name in ("", *names)]
        elif re.search(_WRITES, line):
            return
        elif re.search(_BESIDE_THE_SCRIPT, line):
            self._add(_join(each, name + ending) for each in above for name in names for ending in ("", ".rb"))
        elif re.search(_RUNS, line):
            self._add(_join(self._project, name) for name in names[:2])
        elif re.search(_READS, line):
            paths = {name: _join(self._project, name) for name in names}
            self._add(path for name, path in paths.items() if re.fullmatch(_PROMPT_FILE, name))
            self.data.update(paths.values())

    def _follow_modules(self, mentions: Sequence[Mention]) -> None:
        for each in mentions:
            if each.after == "PYTHONPATH":
                parts = each.written.replace("$PWD", ".").replace("$OWN", ".").split(":")
                self._roots += [_join(self._project, part) for part in parts]
            elif each.after == "-m" and re.fullmatch(r"[\w.]+", each.written):
                self._add(_modules(f"{each.written}.__main__", [each.path.parent, *self._roots]))

    def _follow_imports(self, text: str, folder: Path) -> None:
        if not (folder / "__init__.py").exists() or "__main__" in text:
            self._roots.append(folder)
        roots = list(dict.fromkeys([folder, *self._roots]))
        for package, names, modules, dynamic in re.findall(_PYTHON_IMPORT, text):
            dots = len(package) - len(package.lstrip("."))
            for name in re.findall(r"[\w.]+|\*", names or modules or dynamic):
                where = [_join(folder, "../" * (dots - 1))] if dots else roots
                self._add(_modules(f"{package}.{name}", where))
        for name in re.findall(_JS_IMPORT, text):
            path = _join(folder, name)
            stem = re.sub(r"\.[mc]?js$", "", str(path))  # TypeScript names the file that it compiles to
            endings = (*_JS_SUFFIXES, ".json", *(f"/index{suffix}" for suffix in _JS_SUFFIXES))
            self._add([path, *(Path(stem + ending) for ending in endings)])


def _modules(dotted: str, roots: Iterable[Path]) -> Iterator[Path]:
    """Each file that Python may run to import this name."""
    for path in roots:
        for part in filter(None, dotted.split(".")):
            yield from (path / f"{part}.py", path / part / "__init__.py")
            path /= part


def _join(folder: Path, written: str) -> Path:
    return Path(os.path.normpath(folder / written))


def text_of(path: Path) -> str | None:
    """None for a binary file, or one that cannot be read."""
    try:
        text = read_text(path, limits.SUITE_BYTES, lenient=True)
    except InputError:
        return None
    return None if "\0" in text else text
