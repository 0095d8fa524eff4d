"""Tells the code of a repository from its tests, docs, docstrings and comments."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from riverceval.git.diffs import read_texts
from riverceval.git.process import exact_text
from riverceval.rules.scanner import Language, indent, language_of, without_comments

_NOT_CODE = r"""(?x)
      (^|/)(?i:tests?|test-d|__tests__|testsuite|testdata|e2e|__snapshots__|docs?|documentation|man)/
    | ^(spec|\.github|\.circleci|\.changeset|changelog\.d)/
    | (^|/)(test_[^/]*|tests?\.\w+|conftest\.py|tox\.ini|noxfile\.py|Jenkinsfile|\.pre-commit-config\.yaml)$
    | (^|/)(\.gitlab-ci|\.travis|\.?appveyor|\.?azure-pipelines|\.readthedocs|mkdocs)\.ya?ml$
    | (^|/)(README|CHANGELOG|ChangeLog|CHANGES|NEWS|AUTHORS|CONTRIBUTING|LICENSE|COPYING)[^/]*$
    | (^|/)(\.gitignore|\.mailmap|\.git-blame-ignore-revs|go\.sum|package-lock\.json|pnpm-lock\.yaml)$
    | ([._-](test|test-d|spec)|[a-z]Tests?)\.\w+$
    | \.(md|mdx|markdown|rst|adoc|asciidoc|pod|rdoc|Rd|texi|[1-9]|[1-9]\.in|lock|snap)$
    """
_IMPORT = r"\s*(#\s*include\b|import\b|from \S+ import\b|use \S+;|using \S+;)"

# The prose that one line does not show to the rules' scanner, by the endings of file names.
_PROSE = {
    "html htm xml vue svelte": r"(?s)<!--.*?(?:-->|\Z)",
    "rb rake": r"(?ms)^=begin\b.*?(?:^=end\b|\Z)",
    "pl pm": r"(?ms)^=[a-z].*?(?:^=cut\b|\Z)",
    "lua": r"(?s)--\[(=*)\[.*?(?:\]\1\]|\Z)",
    "hs elm": r"(?s)\{-(?!#).*?(?:-\}|\Z)",
    "ml mli fs": r"(?s)\(\*(?!\)).*?(?:\*\)|\Z)",
    "ps1 psm1": r"(?s)<#.*?(?:#>|\Z)",
    "jl": r"(?s)#=.*?(?:=#|\Z)",
    "rs": r'(?m)^[ \t]*#!?\[doc *= *".*',
    "r": r"(?m)^[ \t]*#.*",
    "vb": r"(?m)^[ \t]*'.*",
    "erl hrl": r"(?m)^[ \t]*%.*",
    "clj cljs cljc el lisp scm": r"(?m)^[ \t]*;.*",
}
# After a quote, a slash or a name, a /* is more likely in a string, a line comment or a glob.
_BLOCK_COMMENT = r"""(?m)^([^"'`/#\n]*+)(?<![^\s;({])(/\*(?:[^*]++|\*(?!/))*+(?:\*/)?)"""
_HAS_DOCSTRINGS = ("py", "pyi", "pyx", "jl", "ex", "exs")
_STRING_OR_COMMENT = re.compile(
    "|".join(
        rf"{quote * 3}(?:[^{quote}\\]++|\\.|{quote}(?!{quote * 2}))*+{quote * 3}"
        rf"|{quote}(?:[^{quote}\\\n]++|\\.)*+{quote}"
        for quote in "\"'"
    )
    + r"|#[^\n]*",
    re.DOTALL,
)
_BEFORE_A_DOCSTRING = re.compile(r"(?i)[\ufeff \t]*(?:[ru]|@(?:module|type)?doc +(?:~s|raw)?)?")
_END_OF_LINE = re.compile(r"(?m)[ \t\r]*(?:#|$)")


class Source:
    """The code of one file."""

    def __init__(self, path: str, text: str) -> None:
        self._language = language_of(path, default=Language.GENERIC)
        if "/*" in text and self._language not in (Language.PYTHON, Language.SHELL_LIKE):
            text = re.sub(_BLOCK_COMMENT, lambda found: found[1] + _line_breaks(found[2]), text)
        self._lines = _without_prose(PurePosixPath(path).suffix[1:].lower(), text).split("\n")

    def code_at(self, number: int) -> str:
        """The code of one line, or nothing if it has none."""
        return code_of(self._language, self._lines[number - 1]) if number <= len(self._lines) else ""


def code_of(language: Language, line: str) -> str:
    """A line with its indentation, and without the comments that it shows by itself."""
    if line.startswith("#!"):  # it looks like a comment, but chooses the interpreter
        return line
    code = without_comments(language, line)
    return code and line[: indent(line)] + code


def read_sources(folder: Path, files: Collection[tuple[str, str]]) -> dict[tuple[str, str], Source]:
    """Each file, by its commit and path. One that is no text has no code."""
    names = {(commit_id, path): os.fsencode(f"{commit_id}:{path}") for commit_id, path in files}
    texts = dict(read_texts(folder, names.values())) if names else {}
    return {file: Source(file[1], exact_text(texts.get(name, b""))) for file, name in names.items()}


def is_code_file(path: str) -> bool:
    return not re.search(_NOT_CODE, path)


def is_import(text: str) -> bool:
    return bool(re.match(_IMPORT, text))


def _without_prose(ending: str, text: str) -> str:
    """The text, with every line where it was."""
    for endings, pattern in _PROSE.items():
        if ending in endings.split():
            text = re.sub(pattern, lambda prose: _line_breaks(prose[0]), text)
    kept, end = [], 0
    for docstring in _docstrings(text) if ending in _HAS_DOCSTRINGS else ():
        kept += [text[end : docstring.start], _line_breaks(text[docstring])]
        end = docstring.stop
    return "".join(kept) + text[end:]


def _line_breaks(text: str) -> str:
    return "\n" * text.count("\n")


def _docstrings(text: str) -> Iterator[slice]:
    """Each string that is a statement of its own: it has its lines to itself, and no bracket is open around it."""
    depth = end = 0
    uncounted: list[str] = []
    for found in _STRING_OR_COMMENT.finditer(text):
        uncounted.append(text[end : found.start()])
        above, newline, before = uncounted[-1].rpartition("\n")
        starts_a_line, end = newline or not end, found.end()
        if starts_a_line and _BEFORE_A_DOCSTRING.fullmatch(before) and _END_OF_LINE.match(text, end):
            code, uncounted = "".join(uncounted), []
            depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
            if depth <= 0 and not above.rstrip().endswith(("\\", "=")) and not found[0].startswith("#"):
                yield slice(found.start() - len(before), end)
