"""The rest of a skill: its folder less its cases and answers, and the files that it names."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import copy_of, decode_text, is_cache, is_installed, read_text, respell
from riverceval.loader.skills.places import CASES_FILE, file_identity, walk
from riverceval.loader.suites import is_a_suite, load_suite
from riverceval.loader.suites.reading import CaseFilter
from riverceval.model.skill import PROMPT_FOLDERS, RULES_FILES, SKILL_FILE, FileCopy, Skill, SkillFolder, UnreadFolder
from riverceval.text import nfc

RECORDING_FILE = r".+\.\d+\.[0-9a-f]{16}(?:\.[0-9a-f]{8})?\.json"

_ANSWER_FOLDERS = {"fixtures", "golden", "goldens", "eval", "evals"}
_ANSWER_FILE = rf"(?i){CASES_FILE.pattern}|.+\.labels\.json|promptfoo(?:config)?\.(?:ya?ml|json)|{RECORDING_FILE}"
_OUR_OWN_OUTPUT = (
    r'\A(?:\{\s*"formatVersion": ?\d+,\s*"kind"|(?:## \S+ )?riverceval \w+(?::|  ))'
    r'|<title>\w+ · riverceval|<testsuites name="riverceval|"driver": \{\s*"name": "riverceval"'
)
_DOCUMENT = r"(?i).+\.(?:md|mdc|mdx|markdown|rst|adoc)"
_AMONG_THE_DOCS = r"(?i)(?:.*/)?docs?/.+\.(?:txt|ya?ml|json|toml|csv)"
_CREDENTIALS = (
    r"(?i)\.(?:env|npmrc|netrc|pypirc).*|id_[a-z0-9]+|.*\.(?:env|pem|key)|.*(?:secret|credential)s?(?:\.\w+)?"
)
# A skill that names one of these asks for it to be reviewed, not followed.
_ABOUT_THE_PROJECT = r"(?i)(?:readme|changelog|changes|history|news|license)\.\w+"
_LINK = r"\]\(\s*<?([^()<>#\"\n]+)|^ *\[[^]\n]+\]: *<?([^\s<>#]+)|(?<!\S)@([\w./-]*\w)"
_PATH = r"(?<![\w./-])[\w./-]*\.\w+"

Contents = Mapping[Path, bytes]
"""The bytes to use in place of what is on disk, by each file's real path."""


def with_folder(skill: Skill, home: Path, contents: Contents | None = None) -> Skill:
    """`home` is the folder of skills that it was found in. Nothing is read until a call or a comparison needs it."""
    return skill.replace(unread=UnreadFolder(partial(_read_folder, skill, os.getcwd(), home, contents)))


def read_references(skill: Skill, names: Iterable[str], warnings: list[str]) -> tuple[tuple[str, str], ...]:
    """The path and text of each file in the skill's prompt folders. `names` are those in its own folder."""
    references, there = [], set(map(str.lower, names))
    for folder in filter(os.path.isdir, (skill.path.with_name(name) for name in PROMPT_FOLDERS if name in there)):
        for path in _files_under(folder):
            name = nfc(path.relative_to(skill.path.parent).as_posix())
            if "/." in name or is_installed(path) or holds_answers(path, skill.path.parent):
                continue
            if _may_hold_credentials(path.resolve()):
                warnings.append(f"{path}: no model gets it, because its name suggests credentials; rename it if not")
                continue
            try:
                text = read_text(path, limits.SKILL_BYTES, lenient=True)
            except InputError as error:
                cause = error.cause.replace("no such file", "is missing")
                warnings.append(f"{path}: no model gets it, because it {cause}")
                continue
            if _is_prose(text):
                references.append((name, text))
    return tuple(references)


def _may_hold_credentials(path: Path) -> bool:
    return bool(re.fullmatch(_CREDENTIALS, path.name)) and not re.fullmatch(_DOCUMENT, path.name)


def holds_answers(path: Path, seen_from: Path) -> bool:
    """Whether a file, or the one that it links to, has cases, labels, a recording or a report, in any format."""
    real = Path(os.path.realpath(path))
    if re.fullmatch(_ANSWER_FILE, path.name) or re.fullmatch(_ANSWER_FILE, real.name) or _is_a_case(real.parent):
        return True
    if not _ANSWER_FOLDERS.isdisjoint(Path(os.path.relpath(real.parent, os.path.realpath(seen_from))).parts):
        return True
    with suppress(OSError), real.open("rb") as file:
        return is_our_output(file.read(4000).decode(errors="replace")) or is_a_suite(real)
    return False


def is_our_output(text: str) -> bool:
    """Whether it is a report, a recording or a file of labels."""
    return bool(re.search(_OUR_OWN_OUTPUT, text[:1000]))


def _is_a_case(folder: Path) -> bool:
    """Whether it is one of a CommitBrief corpus."""
    return (folder / "input.diff").exists() and (folder / "expected.json").exists()


def _is_prose(text: str) -> bool:
    return bool(text.strip()) and "\0" not in text and text.count("\ufffd") < len(text) / 10


def _files_under(root: str | Path, own: Path | None = None) -> Iterator[Path]:
    """Less caches, folders of answers, and any skill but that in `own`. An installed folder is listed, not entered."""
    above = set(map(file_identity, Path(os.path.realpath(root)).parents))  # a link may lead back up
    for folder, subfolders, names in walk(root):
        if file_identity(folder) in above or (SKILL_FILE in map(str.lower, names) and Path(folder) != own):
            subfolders.clear()
            continue
        installed = [name for name in subfolders if is_installed(Path(folder, name))]
        skipped = {*installed, *_ANSWER_FOLDERS}
        subfolders[:] = sorted((name for name in subfolders if name not in skipped and not is_cache(name)), key=nfc)
        paths = (Path(folder, name) for name in sorted([*names, *installed], key=nfc) if not is_cache(name))
        yield from (path for path in paths if not (path.is_fifo() or path.is_char_device()))


def _read_folder(skill: Skill, current: str, home: Path, contents: Contents | None) -> SkillFolder:
    folder = Path(os.path.normpath(current / skill.path.parent))
    project = _project_of(folder, Path(current), Path(os.path.normpath(current / home)))
    real = folder.resolve()
    place = real.relative_to(project) if real.is_relative_to(project) else Path(folder.name)
    found = list(_files_under(folder, own=folder)) if skill.has_a_folder else []
    answers = _answers_among([path for path in found if path.is_file()], folder)
    files = {}
    for path in found:
        name = nfc(path.relative_to(folder).as_posix())
        is_left_out = path.name == name == skill.path.name or is_installed(path) or not path.is_file()
        # What a case reads from a prompt folder is still a part of the prompt.
        if not is_left_out and (path.resolve() not in answers or name in dict(skill.references)):
            with suppress(OSError):  # a call could not read it either
                files[name] = copy_of(path, name, contents.get(path.resolve()) if contents else None)
    finder = _NamedFiles(skill, folder, project, files, answers)
    named = tuple(finder.texts())
    installed = tuple((path.relative_to(folder).as_posix(), path) for path in found if is_installed(path))
    return SkillFolder(project, place.as_posix(), tuple(finder.files.values()), named, installed)


def _project_of(folder: Path, current: Path, home: Path) -> Path:
    """The work tree that a skill lies in. Without git, it is the current folder, or else only the folder of skills."""
    work_trees = (
        each for each in (folder.resolve(), *folder.resolve().parents, *folder.parents) if (each / ".git").exists()
    )
    others = (each for each in (current, home) if folder.is_relative_to(each))
    return (next(work_trees, None) or next(others, folder)).resolve()


def _answers_among(paths: list[Path], folder: Path) -> set[Path]:
    """The real paths of those that hold answers, and of all that the folder's cases name."""
    answers: list[str | Path] = [path for path in paths if holds_answers(path, folder)]
    for suite in filter(is_a_suite, [*map(Path, answers), *folder.glob("eval*/*")]):
        with suppress(InputError):  # a run of that suite reports it
            answers += load_suite(suite, CaseFilter(limit=0)).files()
    return {Path(os.path.realpath(respell(path))) for path in answers}


class _NamedFiles:
    """Finds the text files that a skill names, directly or through one another."""

    def __init__(
        self, skill: Skill, folder: Path, project: Path, inside: dict[str, FileCopy], answers: set[Path]
    ) -> None:
        self._skill, self._folder, self._project, self._answers = skill, folder, project, answers
        self._inside = {name: file for name, file in inside.items() if name.lower() not in RULES_FILES}
        self._names = {file.source.resolve(): name for name, file in inside.items()}
        self._names[(folder / skill.path.name).resolve()] = skill.path.name
        self.files = dict(inside)
        """Those of the folder, and each that was found outside it."""

    def texts(self) -> Iterator[tuple[str, str]]:
        """The name and text of each that a model may get, and does not get from a prompt folder."""
        own_text = self._skill.text
        for glob in self._skill.globs:  # they name what is to be reviewed
            own_text = own_text.replace(glob, "", 1)
        waiting = [(self._skill.path.name, own_text), *self._skill.references]
        seen = {name for name, _ in waiting}
        while waiting:
            by, text = waiting.pop(0)
            for name in [*self._inside_named(by, text), *self._outside_named(by, text)]:
                if name not in seen and (found := self._text_for_a_model(self.files[name])):
                    waiting.append((name, found))
                    yield name, found
                seen.add(name)

    def _inside_named(self, by: str, text: str) -> Iterator[str]:
        """The folder's files whose path is in the text, or whose subfolder is, as in `checks/` or `checks/*.md`."""
        if by != self._skill.path.name and by not in self._inside:
            return
        text = nfc(unquote(text)).replace("\\", "/").lower()
        for name in self._inside:
            paths = {name.lower(), posixpath.relpath(f"/{name}", posixpath.dirname(f"/{by}")).lower()}
            if any(_stands_in(text, path) for path in paths):
                yield name

    def _outside_named(self, by: str, text: str) -> Iterator[str]:
        """Paths from the naming file, and links or documents from the top of the project."""
        if by != self._skill.path.name and not re.fullmatch(_DOCUMENT, by):
            return
        links = [unquote("".join(groups)).strip() for groups in re.findall(_LINK, text, re.MULTILINE)]
        here = posixpath.dirname(by)
        for written in dict.fromkeys([*links, *re.findall(_PATH, text), *re.findall(_PATH, text, re.ASCII)]):
            from_here = written.removeprefix("/") if written.startswith("/../") else written  # after a variable
            places = [] if from_here.startswith("/") else [posixpath.join(here, from_here), from_here]
            is_a_document = re.fullmatch(_DOCUMENT, written) or re.fullmatch(_AMONG_THE_DOCS, written)
            if written in links or (is_a_document and not re.fullmatch(_ABOUT_THE_PROJECT, written)):
                places.append("/" + written.lstrip("/"))
            if name := next(filter(None, map(self._add, places)), None):
                yield name

    def _add(self, place: str) -> str | None:
        """The name of the file that is there, if it may be a part of the skill."""
        path = respell(self._project / place[1:] if place.startswith("/") else self._folder / place)
        if not os.path.isfile(path):
            return None
        real = Path(os.path.realpath(path))
        if real in self._names:
            return self._names[real] if self._names[real] in self._inside else None
        if not real.is_relative_to(self._project) or real in self._answers or holds_answers(real, self._folder):
            return None
        parts = real.relative_to(self._project).parts
        if any(is_cache(part) or is_installed(self._project / part) for part in parts):
            return None
        is_private = any(part.startswith(".") for part in parts) or re.fullmatch(_CREDENTIALS, real.name)
        if (is_private and not re.fullmatch(_DOCUMENT, real.name)) or not os.access(real, os.R_OK):
            return None
        from riverceval.git.commits import is_ignored

        # What git ignores is this machine's alone, and often secret. A skill that is ignored too may have it.
        if is_ignored(self._project, real) and not is_ignored(self._project, self._folder.resolve()):
            return None
        name = self._names[real] = nfc(posixpath.normpath(place))
        self.files[name] = copy_of(real, name)
        return name

    def _text_for_a_model(self, file: FileCopy) -> str:
        real = file.source.resolve()
        is_near = real.is_relative_to(self._project) or real.is_relative_to(self._folder.resolve())
        text = decode_text(file.data or b"", lenient=True)
        return text if is_near and not _may_hold_credentials(real) and _is_prose(text) else ""


def _stands_in(text: str, path: str) -> bool:
    start = r"(?<![a-z0-9_.-])"
    # A name without a dot or a slash could be any word, so it counts only where it is set off.
    whole = start if re.search("[./]", path) else r"(?<=[`(/@])"
    if path in text and re.search(rf"{whole}{re.escape(path)}(?![a-z0-9/-]|[._][a-z0-9])", text):
        return True
    folders = (str(each) for each in Path(path).parents if each.name not in ("", ".."))
    return any(
        each in text
        and re.search(rf"{start}{re.escape(each)}/(?![a-z0-9_-]|\.\w)|\]\((?:\./)?{re.escape(each)}\)", text)
        for each in folders
    )
