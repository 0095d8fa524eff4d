"""The project as it was at a git ref: a private checkout, and the skills and cases in it."""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from riverceval.errors import InputError, raise_all
from riverceval.git.checkouts import checkout
from riverceval.git.commits import fork_point, resolve, top_level
from riverceval.git.work_tree import changed_files, ignored_entries, renames_into, submodules
from riverceval.loader.inputs import Inputs
from riverceval.loader.project import OWN_PLACE, from_project, project_folder
from riverceval.loader.skills import load_catalogue, own_folders
from riverceval.loader.skills.places import usual_places
from riverceval.loader.suites.reading import Case
from riverceval.model.skill import Catalogue, SkillFolders
from riverceval.secrets import secrets_in_names
from riverceval.text import relative


@contextmanager
def snapshot(ref: str) -> Iterator["Snapshot"]:
    try:
        repository = top_level(Path())
    except InputError as error:
        raise InputError(f"--against needs a git repository: {error.cause}", hint="run it inside one") from None
    with tempfile.TemporaryDirectory(prefix="riverceval-") as name:
        yield Snapshot(ref, repository, Path(name).resolve())


class Snapshot:
    """It is of the commit at which the work in hand left the ref, so that later commits there are not blamed on it."""

    def __init__(self, ref: str, repository: Path, scratch: Path) -> None:
        self.ref, self.repository = ref, repository
        self.warnings: list[str] = []
        tip = resolve(repository, ref)
        fork = fork_point(repository, tip)
        if not fork:
            self.warnings.append(f"this clone has no commit that HEAD shares with {ref}, so the tip of {ref} is used")
        self._commit = fork or tip
        self.scratch = scratch
        """A path in the checkout is this, followed by today's whole path."""
        self.folder = scratch.joinpath(*repository.parts[1:])
        self._as_today = cache(self._todays_path)
        checkout(repository, self._commit, self.folder)
        self._submodules = submodules(repository, self._commit)
        self._link_what_git_does_not_hold()
        self.project = self.same_folder(project_folder())
        """Where the default places start."""

    def holds(self, path: str | Path) -> bool:
        return path != "builtin" and self._inside(path) is not None

    def locate(self, path: str | Path) -> Path:
        """Where a file or folder of today was at the ref, though it has moved. Outside the repository, it is itself."""
        inside = self._inside(path)
        if inside is None:
            return Path(path)
        if not os.path.exists(self.folder / inside) and os.path.exists(path):
            inside = self._moved_from(inside) or inside
        return self.folder / inside

    def differs_outside(self, known: Iterable[str | Path]) -> bool:
        """Whether any file was added, edited or deleted, apart from those at or under these paths of either side."""
        places = {self._inside(self._as_today(path)) for path in set(known)} - {Path()}
        return any(places.isdisjoint((file, *file.parents)) for file in changed_files(self.repository, self._commit))

    def same_place(self, path: Path) -> Path:
        inside = self._inside(path)
        return path if inside is None else self.folder / inside

    def same_folder(self, folder: Path) -> Path:
        """It is made if the ref lacks it, so that a command can run there."""
        there = self.same_place(folder)
        there.mkdir(parents=True, exist_ok=True)
        return there

    def lend(self, files: Iterable[Path]) -> None:
        """Give the checkout those of today's files that it lacks. One that has only moved comes as it was."""
        for file in files:
            place = self.same_place(file)
            if not os.path.lexists(place) and place.resolve().is_relative_to(self.folder):
                old = self.locate(file)
                place.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(old if old.is_file() else file, place)

    def skill_folders(self, today: Catalogue, named_today: SkillFolders, named_then: SkillFolders) -> SkillFolders:
        """The ref's counterparts of a catalogue's folders, given those that the options name on each side."""
        for folder in filter(None, map(self._inside, filter(self.holds, today.folders))):
            if module := next((each for each in self._submodules if _overlap(each, folder) and folder.parts), None):
                raise InputError(f"{module} is a submodule, whose files git does not hold here", hint="run inside it")
        usual = (self.project / OWN_PLACE, *usual_places(self.project))
        folders: SkillFolders
        if set(map(self._as_today, named_then)) != set(map(self._as_today, named_today)):
            folders = named_then or usual
        else:  # where none is named, a usual one counts though it is none today
            still_usual = set(map(self._as_today, own_folders()))
            gone = (each for each in usual if not (named_today or self._as_today(each) in still_usual))
            folders = *today.folders, *gone
        located = (each if each == "builtin" else self.locate(each) for each in folders)
        return tuple(dict.fromkeys(each for each in located if each == "builtin" or os.path.exists(each)))

    def catalogue(self, today: Catalogue, folders: SkillFolders) -> Catalogue:
        try:
            skills = load_catalogue(folders, may_be_empty=True).skills if folders else []
        except InputError as error:
            raise_all(map(self.renamed, error.errors))
            raise
        return Catalogue(skills, folders=today.folders)  # which is what owns the recordings of both

    def inputs(self, load: Callable[[Sequence[Path]], Inputs[Case]], paths: Sequence[Path]) -> Inputs[Case] | None:
        """The ref's cases, from what `load` makes of the ref's counterparts of today's paths.

        A case that cannot be loaded there did not pass there, so it is left out.
        """
        located = [each for each in map(self.locate, paths) if each.exists()]
        if paths and not located:
            return None
        try:
            inputs = load(located)
        except InputError:
            return None
        if inputs.errors:
            self.warnings.append(f"not compared: {self.renamed(inputs.errors[0]).headline}")
        return inputs.replace(cases=list(map(self._named_as_today, inputs.cases)))

    def renamed(self, error: InputError) -> InputError:
        """With its paths as git writes them, since the checkout will be gone."""
        cause, file = (
            str(text).replace(f"{self.folder}{os.sep}", f"{self.ref}:") for text in (error.cause, error.file)
        )
        return InputError(
            cause, file=file, place=error.place, hint="name a ref whose skills load, or leave out --against"
        )

    def _named_as_today(self, case: Case) -> Case:
        source = case.source.replace(file=self._as_today(case.source.file), suite=self._as_today(case.source.suite))
        shown = secrets_in_names([source.name]).hide(source.name)
        name = shown if case.name == shown else f"{shown} ({from_project(source.suite)})"
        return case.replace(source=source, name=name)

    def _todays_path(self, path: str | Path) -> str:
        whole = Path(os.path.abspath(path))
        is_in_the_checkout = whole.is_relative_to(self.folder)
        return relative(self.repository / whole.relative_to(self.folder)) if is_in_the_checkout else relative(path)

    def _inside(self, path: str | Path) -> Path | None:
        """As it is written if that will do, because a link on the way may have led elsewhere at the ref."""
        for whole in Path(os.path.abspath(path)), Path(os.path.realpath(path)):
            if whole.is_relative_to(self.repository):
                return whole.relative_to(self.repository)
        return None

    def _moved_from(self, path: Path) -> Path | None:
        """For a folder, that which most of its files came from."""
        origins = Counter[Path]()
        for old, new in renames_into(path, self.repository, self.folder):
            depth = len(new.parts) - len(path.parts)
            if depth < len(old.parts):
                origins[Path(*old.parts[: len(old.parts) - depth])] += 1
        return max(origins, key=origins.__getitem__, default=None)

    def _link_what_git_does_not_hold(self) -> None:
        """Both sides have the same ignored files, submodules and neighbours: node_modules, say, or ../tools."""
        for module in self._submodules:
            with suppress(OSError):
                (self.folder / module).rmdir()
        for entry in (*ignored_entries(self.repository), *self._submodules):
            if "__pycache__" not in entry.parts:
                _link(self.folder / entry, self.repository / entry)
        for real, copy in zip(self.repository.parents, self.folder.parents, strict=False):
            with suppress(OSError):
                for name in os.listdir(real):
                    _link(copy / name, real / name)


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _link(path: Path, target: Path) -> None:
    """Unless something is there already, or the system has no links."""
    with suppress(OSError):
        path.symlink_to(target)
