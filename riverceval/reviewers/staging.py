"""Stages what a command or an agent sees of a case: the diff, copies of the skills, and a private checkout.

`Stage.identity` describes the same things, so that a reply is recorded under what its call saw.
"""

import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from riverceval.calls.inputs import CommandInputs, expanded
from riverceval.calls.processes import working_folder
from riverceval.calls.recordings import STAGED
from riverceval.calls.scripts import Loads, read_by, split_words, text_of
from riverceval.errors import InputError, ReviewerError
from riverceval.files import copy_of, decode_text, is_cache, is_installed
from riverceval.git.checkouts import (
    build_fixture,
    checkout,
    checkout_uncommitted,
    checkout_without_future,
    fetch,
    hide_changes,
    list_files,
    share_objects,
)
from riverceval.git.commits import has_commit, resolve, top_level
from riverceval.git.process import run_for_text, without_repository_variables
from riverceval.loader.skills.folders import RECORDING_FILE, holds_answers
from riverceval.model.case import Repository
from riverceval.model.record import Record
from riverceval.model.skill import PROMPT_FOLDERS, FileCopy, Skill
from riverceval.reviewers.base import Request
from riverceval.text import digest, nfc, slug

ATTACHMENTS = ".riverceval"
"""The folder of an agent's workspace that has the diff, and whatever else comes with its prompt."""
_OF_AGENTS = (".claude", ".agents", ".codex", ".gemini", ATTACHMENTS)


class Isolation(Record):
    """What a run asks of its private checkouts."""

    home: Path
    """The folder in which the run began. A command may be given another as its project."""
    wanted: bool | None = None
    """`--isolate` or `--no-isolate`, if either was given."""
    answers: frozenset[Path] = frozenset()
    """The real paths of the run's suites, labels and reports. A folder stands for all that is in it."""
    recordings: Path | None = None
    keeps_the_change: bool = False
    """A changed file stays as the change has it, even if it is a skill or the command's own script."""


class Workspace(Record):
    """All that was staged for one call."""

    scratch: Path
    """The temporary folder that holds it."""
    folder: Path
    """Where the command runs."""
    repository: Repository | None
    diff: Path
    context: Path | None
    skills: list[Path]
    environment: dict[str, str]


class _Loan(Record):
    """What a checkout of one repository gets besides its commit, because the command could not run without it."""

    project: Path | None
    """The top of the command's project, if that is a work tree of this repository."""
    work_trees: list[Path]
    """Those of this repository in which the run's answers may lie."""
    files: list[FileCopy]
    installed: list[str]


class Stage:
    def __init__(self, inputs: CommandInputs, isolation: Isolation) -> None:
        self._words, self._project, self._listed = split_words(inputs.command), inputs.project, inputs.listed or ()
        self.isolation = isolation
        self._loans: dict[Path, _Loan] = {}
        self._digests: dict[Repository, str] = {}

    def shared_folder(self, request: Request) -> Path | None:
        """The case's repository, if the command runs right there and not in a checkout of its own."""
        repository = request.repository
        is_shared = repository and self.isolation.wanted is False and not repository.holds_the_fix
        return repository.path if repository and is_shared else None

    def is_isolated(self, request: Request) -> bool:
        """What `--isolate` comes to. It is in every key, so the default leaves it false where it changes nothing."""
        if self.isolation.wanted is None:
            return bool(request.repository and not request.repository.holds_the_fix)
        return self.isolation.wanted

    def identity(self, request: Request) -> dict[str, str]:
        parts = {name: text for skill in request.skills for name, text in _identity_of(skill)}
        if request.fixture:
            files = _copies_under(request.fixture / "head")
            parts |= {"the fixture": _contents(files), f"{STAGED} the fixture": _listing(files)}
        elif request.repository and not self.shared_folder(request):
            lent = (file for file in self._loan(request.repository.path).files if b"\0" not in (file.data or b"\0"))
            parts[f"{STAGED} the repository"] = self._digest_of(request.repository) + _listing(lent)
        if request.repository and request.repository.holds_the_fix:
            parts["the checkout"] = "without later commits"
        return parts

    @contextmanager
    def set_up(self, request: Request) -> Iterator[Workspace]:
        """Raises ReviewerError if it cannot be done."""
        with tempfile.TemporaryDirectory(prefix="riverceval-") as name:
            scratch = Path(name).resolve()
            environment = without_repository_variables() if request.repository or request.fixture else {**os.environ}
            try:
                repository = self._set_up_repository(request, scratch, environment)
            except (InputError, OSError) as error:
                cause = error.headline if isinstance(error, InputError) else error
                hint = "" if request.fixture else "--no-isolate runs the command in the repository itself"
                raise ReviewerError(f"its repository could not be set up: {cause}", hint=hint) from None
            diff, context = scratch / "case/change.diff", scratch / "case/context.md"
            diff.parent.mkdir()
            diff.write_bytes(request.diff.text.encode() if request.diff else b"")
            if request.context:
                context.write_bytes(request.context.encode())
            skills = [_copy_skill(skill, scratch / "skills" / slug(skill.id)) for skill in request.skills]
            folder = repository.path if repository else working_folder(self._project)
            yield Workspace(
                scratch, folder, repository, diff, context if request.context else None, skills, environment
            )

    @contextmanager
    def set_up_for_an_agent(
        self, request: Request, skills: Mapping[str, Skill], attachments: Mapping[str, str]
    ) -> Iterator[Workspace]:
        """A folder with the case's code, and with no skill but these. Both mappings go by paths in that folder."""
        with self.set_up(request.replace(skills=())) as staged:
            top = staged.folder if staged.repository else staged.scratch / "repository"
            code = request.diff.whole_files() if request.diff and not staged.repository else {}
            try:
                top.mkdir(exist_ok=True)
                _write_texts(code, top)
                gone = _remove_what_agents_find(top, request)
                _write_texts(attachments, top)
                files = [file for place, skill in skills.items() for file in _as_installed(skill, place)]
                written = self._install(files, top, request)
                for place, skill in skills.items():
                    _link_installed(skill.folder.installed, top / place)
                if staged.repository:
                    tracked = (name for name in list_files(top, "--cached") if f"{name}/".startswith(gone))
                    hide_changes(top, [*tracked, *written, *_OF_AGENTS])
            except (InputError, OSError) as error:
                raise ReviewerError(f"its workspace could not be set up: {error}") from None
            yield staged.replace(folder=top)

    def _install(self, files: Iterable[FileCopy], top: Path, request: Request) -> list[str]:
        """Returns the names written. The code's own file stays, unless it is another version of a skill's document."""
        is_the_project = request.repository and self._loan(request.repository.path).project
        changed = request.diff.paths if request.diff else ()
        written = []
        for file in files:
            path = top / file.name
            goes_first = is_the_project and file.name.endswith(".md") and file.name not in changed
            if path.parent.resolve().is_relative_to(top) and (goes_first or not os.path.lexists(path)):
                _write(file, top)
                written.append(file.name)
        return written

    def _set_up_repository(self, request: Request, scratch: Path, environment: dict[str, str]) -> Repository | None:
        if request.fixture:
            if not request.fixture.is_dir():
                raise InputError("no such folder", file=request.fixture)
            return build_fixture(request.fixture, scratch / "repository")
        repository = request.repository
        if repository and repository.url and not repository.path.exists():  # a worker clones into its own cache
            repository = repository.replace(path=fetch(repository))
        if not repository or self.shared_folder(request):
            return repository
        loan = self._loan(repository.path)
        depth = max((file.name.count("../") for file in loan.files), default=0)  # room for a script in ../tools
        private = _private_checkout(repository, scratch.joinpath(*["work"] * depth, "repository"))
        self._adjust(private.path, request, repository, scratch)
        if not repository.holds_the_fix:  # a package that is installed from the work tree has the fix
            _link_installed([(name, repository.path / name) for name in loan.installed], private.path)
            if any((private.path / name / "pyvenv.cfg").exists() for name in loan.installed):
                environment.setdefault("UV_NO_SYNC", "1")  # or `uv run` would point the user's packages at the copy
        return private

    def _adjust(self, private: Path, request: Request, source: Repository, scratch: Path) -> None:
        """Take out the answers, and put in today's skills and scripts, which are what is being tested."""
        loan = self._loan(source.path)
        is_kept = self.isolation.keeps_the_change or source.holds_the_fix
        kept = set(request.diff.paths if request.diff and is_kept else ())
        # An agent finds these by itself. One that is the whole repository cannot be told from the code under review.
        skills = [each for each in request.skills if each.folder.project == loan.project and each.folder.place != "."]
        skill_folders = tuple(f"{each.folder.place}/" for each in skills if each.has_a_folder)
        gone = [
            name
            for name in list_files(private, "--cached")
            if any(self._is_an_answer(top / name) for top in loan.work_trees)
            or (name.startswith(skill_folders) and nfc(name) not in kept)
        ]
        for name in gone:
            if not (private / name).is_dir() or (private / name).is_symlink():
                (private / name).unlink(missing_ok=True)
        of_skills = (
            file
            for skill in skills
            for file in _files_of(skill)
            if file.name.startswith(f"{skill.folder.place}/") or file.name.endswith(".md")
        )
        copies = [file for file in (*of_skills, *loan.files) if file.name not in kept]
        for file in copies:
            if (private / file.name).parent.resolve().is_relative_to(scratch):  # never through a link that leads out
                _write(file, private)
        hide_changes(private, [*gone, *(file.name for file in copies), *loan.installed])

    def _is_an_answer(self, path: Path) -> bool:
        answers, recordings = self.isolation.answers, self.isolation.recordings
        is_a_recording = path.parent.parent == recordings and re.fullmatch(RECORDING_FILE, path.name)
        return bool(is_a_recording or (answers and not answers.isdisjoint((path, *path.parents))))

    def _loan(self, source: Path) -> _Loan:
        if source not in self._loans:
            project, home = (_work_tree(folder, source) for folder in (self._project, self.isolation.home))
            installed = []
            with suppress(InputError):  # the source has no work tree
                others = (name.rstrip("/") for name in list_files(source, "--others", "--directory"))
                installed = [name for name in others if is_installed(source / name)]
            # What git does not track is in no commit, so a command that names it can only mean the local file.
            tracked = {each for name in list_files(source, "--cached") for each in (Path(name), *Path(name).parents)}
            tool, others_named = self._named_in(source)
            local = [path for path in (*tool, *others_named) if Path(os.path.relpath(path, source)) not in tracked]
            files = self._copies(local, source) | (self._copies(self._named_in(project)[0], project) if project else {})
            self._loans[source] = _Loan(project, [*{source, home or source}], list(files.values()), installed)
        return self._loans[source]

    def _named_in(self, top: Path) -> tuple[set[Path], set[Path]]:
        """What the command would find by relative paths from there: the parts of the tool, and its other operands."""
        mentions = [each for each in read_by(self._words, top) if not os.path.isabs(each.written)]
        parts = {each.path for each in mentions if each.is_part_of_the_tool}
        parts.update(file for pattern in self._listed for file in expanded(pattern) if file.is_relative_to(top))
        loads = Loads(self._words, top, filter(os.path.isfile, parts))
        operands = {each.path for each in mentions if not each.is_only_looked_for}
        return parts | loads.code, {path for path in operands | loads.data if path.is_relative_to(top)}

    def _copies(self, paths: Iterable[Path], top: Path) -> dict[str, FileCopy]:
        copies = {}
        paths = (path for path in paths if os.path.exists(path) and not top.is_relative_to(path))
        for file in (file for path in paths for file in expanded(path)):
            name = os.path.relpath(file, top)
            steps = [Path(name), *Path(name).parents]
            is_source = not any(is_cache(step.name) or is_installed(top / step) for step in steps)
            is_near = file.is_relative_to(top.parent.parent)
            if is_source and is_near and not (self._is_an_answer(file) or holds_answers(file, file.parent)):
                with suppress(OSError):
                    copies[name] = copy_of(file, name)
        return copies

    def _digest_of(self, repository: Repository) -> str:
        """Of the files that its checkout starts with. A staged change is known by its diff from HEAD."""
        if repository not in self._digests:
            source, ref = repository.path, repository.commit or repository.head
            if ref or repository.staged:
                head = resolve(source, ref or "HEAD") if ref or has_commit(source, "HEAD") else ""
                self._digests[repository] = head and run_for_text(source, "rev-parse", f"{head}^{{tree}}")
            else:
                names = list_files(source, "--cached", "--others", "--exclude-standard")
                self._digests[repository] = _listing(self._copies(map(source.joinpath, names), source).values())
        return self._digests[repository]


def _work_tree(folder: Path, repository: Path) -> Path | None:
    """The top of the work tree that the folder is in, if that is one of this repository."""
    try:
        return top_level(folder) if share_objects(folder, repository) else None
    except InputError:
        return None


def _private_checkout(repository: Repository, target: Path) -> Repository:
    source = repository.path
    if repository.holds_the_fix:
        return checkout_without_future(repository, target)
    if ref := repository.commit or repository.head:
        checkout(source, ref, target)
    else:
        checkout_uncommitted(source, target, only_staged=repository.staged)
    # HEAD is another commit in the private checkout, so refs that lean on it are given as ids.
    base, head, commit = (
        resolve(source, ref) if re.match(r"\w*HEAD|@|.*@\{", ref) else ref
        for ref in (repository.base, repository.head, repository.commit)
    )
    return repository.replace(path=target, base=base, head=head, commit=commit)


def _files_of(skill: Skill) -> list[FileCopy]:
    """Its own file first. They are named from the top of its project, so that its relative links hold in a copy."""
    own = FileCopy(skill.path.name, skill.path, "", skill.text.encode(), 0o644)
    return _placed([own, *skill.folder.files], skill.folder.place)


def _placed(files: Iterable[FileCopy], place: str) -> list[FileCopy]:
    """A skill's files, named from the top, when its folder is at this place."""
    paths = ((file, file.name[1:] if file.name.startswith("/") else posixpath.join(place, file.name)) for file in files)
    placed = (file.replace(name=posixpath.normpath(path)) for file, path in paths)
    return [file for file in placed if not file.name.startswith("../")]


def _copy_skill(skill: Skill, target: Path) -> Path:
    """Returns the copy of its own file."""
    top, files = target / skill.folder.project.name, _files_of(skill)
    for file in files:
        _write(file, top)
    _link_installed(skill.folder.installed, top / skill.folder.place)
    return top / files[0].name


def _remove_what_agents_find(top: Path, request: Request) -> tuple[str, ...]:
    """Agents' own files, and the repository's copy of each skill that the change is not about. Returns the paths."""
    changed = request.diff.paths if request.diff else ()
    skills = (skill for skill in request.skills if skill.has_a_folder)
    copies = (skill.folder.place for skill in skills if (top / skill.folder.place / skill.path.name).exists())
    places = [place for place in copies if place != "." and not any(path.startswith(f"{place}/") for path in changed)]
    places += (path.relative_to(top).as_posix() for path in top.rglob("GEMINI.md"))  # no setting turns it off
    for path in (top / place for place in (*_OF_AGENTS, *places)):
        if path.parent.resolve().is_relative_to(top):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
    return tuple(f"{place}/" for place in (*_OF_AGENTS, *places))


def _as_installed(skill: Skill, place: str) -> list[FileCopy]:
    """Its files keep their paths from its folder. A path that would lead out of the workspace stops at its top."""
    to_the_top = "../" * len(Path(place).parts)
    own = FileCopy("SKILL.md", skill.path, "", skill.text.encode(), 0o644)
    files = [own, *skill.folder.files]
    for far in (file.name for file in skill.folder.files if file.name.startswith(f"{to_the_top}../")):
        near = to_the_top + posixpath.normpath(posixpath.join(skill.folder.place, far))
        files = [_with_path_changed(file, far, near) for file in files]
    return _placed(files, place)


def _with_path_changed(file: FileCopy, old: str, new: str) -> FileCopy:
    if file.name == old:
        return file.replace(name=new)
    is_inside = not file.name.startswith(("../", "/"))
    return file.replace(data=file.data.replace(old.encode(), new.encode())) if file.data and is_inside else file


def _write_texts(texts: Mapping[str, str], top: Path) -> None:
    """A diff may name any path, but none is written outside the folder or as a part of git."""
    for name, text in texts.items():
        if (top / name).resolve().is_relative_to(top) and ".git" not in name.lower().split("/"):
            _write(FileCopy(name, top, "", text.encode(), 0o644), top)


def _write(file: FileCopy, top: Path) -> None:
    path = top / file.name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # it may be a link
    if file.data is None:
        shutil.copyfile(file.source, path)
    else:
        path.write_bytes(file.data)
    path.chmod(file.mode)


def _link_installed(installed: Iterable[tuple[str, Path]], top: Path) -> None:
    """A folder gets a link for each of its entries, so that a tool which empties it removes only those."""
    for name, source in installed:
        target = top / name
        if os.path.lexists(target) or not target.parent.resolve().is_relative_to(top):
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_file():
            shutil.copy(source, target)
        elif source.is_dir():
            target.mkdir()
            for entry in source.iterdir():
                (target / entry.name).symlink_to(entry)


def _identity_of(skill: Skill) -> Iterator[tuple[str, str]]:
    """Its rules and prompt folders share one part without names, whose recipe stored recordings depend on."""
    by_folder = [[file for file in skill.folder.files if file.name.startswith(f"{each}/")] for each in PROMPT_FOLDERS]
    yield f'the files beside the skill "{skill.id}"', skill.rules_text + "".join(map(_contents, by_folder))
    counted = {file.name: file for files in by_folder for file in files if not file.source.name.startswith(".")}
    if counted:
        yield f'{STAGED} the skill "{skill.id}"', _listing(counted.values())
    for name, file_digest in skill.other_files.items():
        if name not in counted:
            yield f'{name} of the skill "{skill.id}"', file_digest


def _copies_under(folder: Path) -> list[FileCopy]:
    return [copy_of(path, nfc(path.relative_to(folder).as_posix())) for path in folder.rglob("*") if path.is_file()]


def _contents(files: Iterable[FileCopy]) -> str:
    """A digest of the text of each that is not hidden."""
    visible = (file for file in files if not file.source.name.startswith("."))
    texts = (text_of(each.source) if each.data is None else decode_text(each.data, lenient=True) for each in visible)
    return "".join(sorted(digest(text if text and "\0" not in text else "") for text in texts))


def _listing(files: Iterable[FileCopy]) -> str:
    return ascii(sorted((file.name, file.digest) for file in files))
