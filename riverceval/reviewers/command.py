"""Any shell command as a reviewer."""

import os
import re
import tempfile
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from riverceval import git
from riverceval.calls import processes
from riverceval.core.case import Repository
from riverceval.core.reply import Reply
from riverceval.core.request import Request
from riverceval.core.skill import Skill
from riverceval.core.text import slug
from riverceval.errors import InputError, ReviewerError
from riverceval.loader.skills import read_skill_text
from riverceval.loader.text import decode
from riverceval.reviewers.base import Reviewer
from riverceval.reviewers.command_inputs import files_beside, folder_digest, named_files, portable_words

_NOT_THE_TOOLS_OWN_CODE = 126  # the shell could not run it, or it died


class Command(Reviewer):
    instant = False
    needs_diff = False

    def __init__(self, name: str, command: str, *, timeout: float, isolate: bool, allow_empty: bool) -> None:
        self.name, self.command = name, command
        self.timeout, self.isolate, self.allow_empty = timeout, isolate, allow_empty
        self.project = Path.cwd()

    def prepare(self) -> None:
        processes.require_process_groups()

    def exclusive_use_of(self, request: Request) -> Hashable | None:
        return request.repository.path if request.repository and not self.isolate else None

    def identity(self, request: Request) -> dict[str, str]:
        parts = {f'the files beside the skill "{skill.id}"': files_beside(skill) for skill in request.skills}
        if request.fixture:
            parts["the fixture"] = folder_digest(request.fixture / "head")
        return {**self._own_identity, **parts}

    @cached_property
    def _own_identity(self) -> dict[str, str]:
        return {
            "the command": ascii(portable_words(self.command, self.project)),
            "--isolate or --allow-empty": f"{self.isolate} {self.allow_empty}",
            **{f"the file {name}": text for name, text in named_files(self.command, self.project).items()},
        }

    def review(self, request: Request) -> Reply:
        # On a cluster worker the caller's folder may not exist.
        project = self.project if self.project.is_dir() else Path.cwd()
        with tempfile.TemporaryDirectory(prefix="riverceval-") as name:
            scratch = Path(name).resolve()
            try:
                repository = self._workplace(request, scratch / "repository")
            except InputError as error:
                raise ReviewerError(f"its repository could not be set up: {error.headline}") from None
            diff = scratch / "change.diff"
            diff.write_bytes(request.diff.text.encode() if request.diff else b"")
            variables = {
                "MIUCR_EVAL_CASE_ID": request.name,
                "MIUCR_EVAL_CASE_INDEX": str(request.position),
                "MIUCR_EVAL_REPO": str(repository.path) if repository else "",
                "MIUCR_EVAL_FROM": repository.base if repository else "",
                "MIUCR_EVAL_TO": repository.head if repository else "",
                "MIUCR_EVAL_COMMIT": repository.commit if repository else "",
                "RIVERCEVAL_DIFF": str(diff),
                "RIVERCEVAL_SKILLS": "\n".join(str(_file_of(skill, project, scratch)) for skill in request.skills),
                "RIVERCEVAL_PHASE": request.phase or "",
                "RIVERCEVAL_REPEAT": str(request.repeat),
                "RIVERCEVAL_PROJECT": str(project),
            }
            folder = repository.path if repository else project
            environment = {**(git.environment() if repository else os.environ), **variables, "PWD": str(folder)}
            done = processes.run_shell(self.command, stdin=diff, cwd=folder, env=environment, timeout=self.timeout)
        text = decode(done.stdout, lenient=True)
        if not 0 <= done.exit_code < _NOT_THE_TOOLS_OWN_CODE or (done.exit_code and not text.strip()):
            raise ReviewerError(done.ending, exit_code=done.exit_code)
        if not text.strip() and not self.allow_empty:
            cause = f"the command printed nothing (use --allow-empty if that means clean){done.stderr_end}"
            raise ReviewerError(cause, "unreadable", exit_code=0)
        return Reply(
            text=text if text.strip() else "NO_ISSUES",
            folders=(str(folder),),
            exit_code=done.exit_code,
            ending=done.ending if done.exit_code or done.stderr_end else "",
        )

    def _workplace(self, request: Request, private: Path) -> Repository | None:
        if request.fixture:
            if not request.fixture.is_dir():
                raise InputError("no such folder", file=request.fixture)
            return git.build_fixture(request.fixture, private)
        repository = request.repository
        if repository and repository.url and not repository.path.exists():  # a worker clones into its own cache
            repository = repository._replace(path=git.fetch(repository))
        if not repository or not self.isolate:
            return repository
        source = repository.path
        git.checkout(source, repository.commit or repository.head or "HEAD", private)
        # HEAD is another commit in the private checkout, so refs that lean on it are given as ids.
        base, head, commit = (
            git.resolve(source, ref) if re.match(r"\w*HEAD|@|.*@\{", ref) else ref
            for ref in (repository.base, repository.head, repository.commit)
        )
        return repository._replace(path=private, base=base, head=head, commit=commit)


def _file_of(skill: Skill, project: Path, scratch: Path) -> Path:
    """The skill's own file, or a copy on a worker that lacks it or has another version."""
    path = project / skill.path
    with suppress(InputError):
        if read_skill_text(path) == skill.text:
            return path
    copy = scratch / slug(skill.id) / path.name
    copy.parent.mkdir()
    copy.write_bytes(skill.text.encode())
    if skill.rules_text:
        copy.with_name("rules.yaml").write_bytes(skill.rules_text.encode())
    return copy
