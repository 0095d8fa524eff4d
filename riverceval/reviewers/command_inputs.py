"""What a command's reply depends on, as far as its words show. These go into the key of a recording."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from riverceval import limits
from riverceval.core.skill import Skill
from riverceval.core.text import digest, nfc
from riverceval.errors import InputError
from riverceval.loader.text import read_text

_PROJECT = re.compile(r"\$\{?(?:PWD|RIVERCEVAL_PROJECT)\b\}?|\$\(pwd\)|`pwd`")
_BEFORE_AN_OUTPUT = re.compile(r".*>|tee|-o|--out(?:put)?(?:-file)?")


def portable_words(command: str, project: Path) -> list[str]:
    """The command's words, with the project's location taken out."""
    logical = os.environ.get("PWD", "")  # which differs below a symbolic link
    spellings = {str(project), *[logical] * (os.path.isabs(logical) and os.path.realpath(logical) == str(project))}
    here = re.compile(f"(?:{'|'.join(map(re.escape, sorted(spellings, reverse=True)))})(?![\\w.-])")
    return [here.sub("$PWD", word) for word in _words(_PROJECT.sub("$PWD", command))]


def named_files(command: str, project: Path) -> dict[str, str]:
    """The text of each file under the project, outside hidden folders, that the command names and does not write."""
    mentions = list(_mentions(portable_words(command, project), project))
    files = {}
    for path in {path for path, _ in mentions} - {path for path, is_output in mentions if is_output}:
        if path.is_relative_to(project) and os.path.isfile(path):
            inside = path.relative_to(project)
            if not any(part.startswith(".") for part in inside.parts[:-1]) and (text := _text_of(path)) is not None:
                files[nfc(inside.as_posix())] = text
    return files


def files_beside(skill: Skill) -> str:
    """What a command may read along with a SKILL.md."""
    folders = ("references", "prompt", "prompts") if skill.path.name.lower() == "skill.md" else ()
    return skill.rules_text + "".join(folder_digest(skill.path.parent / folder) for folder in folders)


def folder_digest(folder: Path) -> str:
    paths = (path for path in folder.rglob("[!.]*") if path.is_file())
    return "".join(sorted(digest(_text_of(path) or "") for path in paths))


def _mentions(words: list[str], project: Path) -> Iterator[tuple[Path, bool]]:
    """Each path that a word could be, and whether the command writes to it."""
    folders = [project]
    for previous, word in zip(["", *words], words, strict=False):
        is_script = re.fullmatch(r"-\w*c", previous)
        if (is_script or "$(" in word) and len(inner := _words(word if is_script else word.replace("$(", " ( "))) > 1:
            yield from _mentions(inner, project)  # a command inside the command
        option, _, value = word.partition("=")
        for before, written in (previous, word.strip("`@")), (option, value):
            written = written.replace("$PWD", str(project))
            paths = [Path(os.path.normpath(folder / written)) for folder in folders]
            yield from ((path, bool(_BEFORE_AN_OUTPUT.fullmatch(before))) for path in paths)
            folders += paths[-1:] * (before == "cd")


def _words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return list(lexer)
    except ValueError:  # an open quote, which the shell will report
        return command.split()


def _text_of(path: Path) -> str | None:
    try:
        text = read_text(path, limits.SUITE_BYTES, lenient=True)
    except InputError:
        return None
    return None if "\0" in text else text
