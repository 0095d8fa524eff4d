"""The skills, prompt templates and recordings as they are at a git ref."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from riverceval.errors import InputError, raise_all
from riverceval.git.checkouts import export
from riverceval.git.commits import resolve, top_level
from riverceval.loader.skills import load_catalogue
from riverceval.loader.skills.places import OWN_PLACE, USUAL_PLACES
from riverceval.model.record import Record
from riverceval.model.skill import Catalogue

_DEFAULT_PLACES = (OWN_PLACE, *USUAL_PLACES)


class Snapshot(Record):
    ref: str
    repository: Path
    folder: Path

    def holds(self, path: str | Path) -> bool:
        return path != "builtin" and _in(self.repository, path) is not None

    def locate(self, path: str | Path) -> Path:
        """What lies outside the repository has no other version."""
        inside = _in(self.repository, path)
        return Path(path) if inside is None else self.folder / inside

    def catalogue(self, today: Catalogue) -> Catalogue:
        folders = [each if each == "builtin" else self.locate(each) for each in today.folders]
        if all(str(each) in _DEFAULT_PLACES for each in today.folders) and not any(map(os.path.exists, folders)):
            folders = list(map(self.locate, _DEFAULT_PLACES))  # they may have moved since
        try:
            there = [each for each in folders if each == "builtin" or os.path.exists(each)]
            skills = load_catalogue(there, may_be_empty=True).skills if there else []
        except InputError as error:
            raise_all(map(self.renamed, error.errors))
            raise
        return Catalogue(skills, folders=today.folders)  # which is what owns the recordings of both

    def renamed(self, error: InputError) -> InputError:
        """With its paths as git writes them, since the copies will be gone."""
        cause, file = (
            str(text).replace(f"{self.folder}{os.sep}", f"{self.ref}:") for text in (error.cause, error.file)
        )
        return InputError(
            cause, file=file, place=error.place, hint="name a ref whose skills load, or leave out --against"
        )


@contextmanager
def snapshot(ref: str, paths: Iterable[str | Path]) -> Iterator[Snapshot]:
    try:
        repository = top_level(Path())
    except InputError as error:
        raise InputError(f"--against needs a git repository: {error.cause}", hint="run it inside one") from None
    commit = resolve(repository, ref)
    inside = (_in(repository, path) for path in (*paths, *_DEFAULT_PLACES) if path != "builtin")
    with tempfile.TemporaryDirectory(prefix="riverceval-") as name:
        folder = Path(name).resolve()
        export(repository, commit, {path.as_posix() for path in inside if path}, folder)
        yield Snapshot(ref, repository, folder)


def _in(repository: Path, path: str | Path) -> Path | None:
    """As it is written if that will do, because a link on the way may have led elsewhere at the ref."""
    for whole in Path(os.path.abspath(path)), Path(os.path.realpath(path)):
        if whole.is_relative_to(repository):
            return whole.relative_to(repository)
    return None
