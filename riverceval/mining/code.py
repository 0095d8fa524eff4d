"""Tells the edits that change what a program does from those of tests, docs, comments and layout."""

import os
import re
from collections.abc import Iterable

from riverceval.git.edits import Edit, Line

_NOT_CODE = re.compile(
    r"""(?x)
      (^|/)(?i:tests?|__tests__|testsuite|testdata|e2e|__snapshots__|docs?|documentation|man)/
    | ^(spec|\.github|\.circleci|\.changeset|changelog\.d)/
    | (^|/)(test_[^/]*|tests?\.\w+|conftest\.py|\.gitlab-ci\.yml|\.travis\.yml|Jenkinsfile|\.pre-commit-config\.yaml)$
    | (^|/)(README|CHANGELOG|CHANGES|NEWS|AUTHORS|LICENSE|COPYING)[^/]*$
    | (^|/)(\.gitignore|\.mailmap|\.git-blame-ignore-revs|go\.sum|package-lock\.json|pnpm-lock\.yaml)$
    | ([._-](test|spec)|[a-z]Tests?)\.\w+$
    | \.(md|mdx|rst|adoc|[1-9]|[1-9]\.in|lock|snap)$
    """
)
_SLASH_COMMENT = r"//|/\*(?!.*\*/\s*\S)|\*(\s|/|$)"
_COMMENTS = {
    # Here a `#` starts code: a directive, an attribute, a private field or a selector.
    ".c .h .cc .cpp .cxx .hpp .hh .m .mm .cs .rs .swift .js .jsx .mjs .ts .tsx .css .scss .less": _SLASH_COMMENT,
    ".py .pyi .rb .sh .bash .pl .yaml .yml .toml": r"#(?!!)",
    ".sql .lua .hs": rf"--|{_SLASH_COMMENT}",
    ".html .xml .vue .svelte": rf"<!--|{_SLASH_COMMENT}",
}
_COMMENT_BY_SUFFIX = {suffix: re.compile(start) for each, start in _COMMENTS.items() for suffix in each.split()}
_ANY_COMMENT = re.compile(rf"#(\s|$)|{_SLASH_COMMENT}")
_INDENTATION_MATTERS = (".py", ".yaml", ".yml")
_IMPORT = re.compile(r"\s*(#\s*include\b|import\b|from \S+ import\b|use \S+;|using \S+;)")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\w+|\S""")


def is_code_file(path: str) -> bool:
    return not _NOT_CODE.search(path)


def is_code_line(path: str, text: str) -> bool:
    return bool(text.strip()) and not _comment_start(path).match(text.strip())


def is_import(text: str) -> bool:
    return bool(_IMPORT.match(text))


def without_comments(edit: Edit) -> Edit:
    """And without blank lines."""

    def code_in(lines: Iterable[Line]) -> tuple[Line, ...]:
        return tuple(line for line in lines if is_code_line(edit.path, line.text))

    added = tuple(text for text in edit.added if is_code_line(edit.path, text))
    return Edit(edit.path, code_in(edit.removed), added, code_in(edit.above), code_in(edit.below))


def changes_more_than_layout(edit: Edit) -> bool:
    return _tokens(edit.path, [line.text for line in edit.removed]) != _tokens(edit.path, list(edit.added))


def _tokens(path: str, lines: list[str]) -> list[str]:
    tokens = []
    if lines and path.endswith(_INDENTATION_MATTERS):
        tokens.append(lines[0].removesuffix(lines[0].lstrip()))
    for line in lines:
        for token in _TOKEN.finditer(line):
            follows_a_space = line[token.start() - 1].isspace()
            if token[0] in ("#", "/") and follows_a_space and _comment_start(path).match(line, token.start()):
                break
            tokens.append(token[0])
    return tokens


def _comment_start(path: str) -> re.Pattern[str]:
    return _COMMENT_BY_SUFFIX.get(os.path.splitext(path)[1].lower(), _ANY_COMMENT)
