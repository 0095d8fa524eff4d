"""The words of a shell command, and the paths that they could be."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from riverceval.model.record import Record

_PROJECT = re.compile(r"\$\{?(?:PWD|RIVERCEVAL_PROJECT)\b\}?|\$\(pwd\)|`pwd`")


class Mention(Record):
    path: Path
    written: str
    after: str
    """The word or option before it."""


def portable_words(command: str, project: Path) -> list[str]:
    """The command's words, with the project's location taken out."""
    spellings = {str(project)}
    logical = os.environ.get("PWD", "")  # which differs below a symbolic link
    if os.path.isabs(logical) and os.path.realpath(logical) == str(project):
        spellings.add(logical)
    here = re.compile(f"(?:{'|'.join(map(re.escape, sorted(spellings, reverse=True)))})(?![\\w.-])")
    return [here.sub("$PWD", word) for word in _words(_PROJECT.sub("$PWD", command))]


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
