"""Any shell command as a reviewer."""

import copy
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Self

from riverceval.calls import processes
from riverceval.calls.inputs import CommandInputs, folder_digest
from riverceval.calls.responders import Kind
from riverceval.errors import InputError, ReviewerError
from riverceval.files import decode_text
from riverceval.git.checkouts import build_fixture, checkout, checkout_without_future, fetch
from riverceval.git.commits import resolve
from riverceval.git.process import without_repository_variables
from riverceval.loader.skills import read_skill_text
from riverceval.loader.snapshot import Snapshot
from riverceval.model.case import Repository
from riverceval.model.reply import Reply
from riverceval.model.skill import Skill
from riverceval.options import ReviewerOptions, VariantOptions
from riverceval.reviewers.base import Request, Reviewer
from riverceval.text import slug


class Command(Reviewer):
    kind = Kind.COMMAND
    inputs: CommandInputs

    def __init__(self, variant: VariantOptions, options: ReviewerOptions, timeout: float) -> None:
        self.name, self.command, self.timeout = variant.name, variant.command, timeout
        self.isolate, self.allow_empty = options.isolate, options.allow_empty
        self.project = Path.cwd()
        self.inputs = CommandInputs(variant.command, self.project, variant.inputs)

    def at(self, ref: Snapshot) -> Self:
        """The same command, in a git ref's checkout."""
        other = copy.copy(self)
        other.project, (other.command, other.inputs) = ref.project, self.inputs.at(self.command, ref)
        return other

    def prepare(self) -> None:
        processes.require_process_groups()

    def lock(self, request: Request) -> Path | None:
        """The repository, unless each call has a checkout of its own."""
        repository = request.repository
        return repository.path if repository and not (self.isolate or repository.holds_the_fix) else None

    def identity(self, request: Request) -> dict[str, str]:
        in_project = not request.fixture and (not request.repository or self.lock(request) == self.project)
        parts = {
            "the command": ascii(self.inputs.words),
            "--isolate or --allow-empty": f"{self.isolate} {self.allow_empty}",
            **self.inputs.texts(runs_in_project=in_project),
        }
        for skill in request.skills:
            beside = skill.rules_text + "".join(map(folder_digest, skill.prompt_folders))
            parts[f'the files beside the skill "{skill.id}"'] = beside
        if request.fixture:
            parts["the fixture"] = folder_digest(request.fixture / "head")
        if request.repository and request.repository.holds_the_fix:
            parts["the checkout"] = "without later commits"
        return super().identity(request) | parts

    def seems_to_read_skills(self) -> bool:
        texts = (self.command, *self.inputs.texts(runs_in_project=True).values())
        return any("RIVERCEVAL_SKILLS" in text for text in texts)

    def ask(self, request: Request) -> Reply:
        # On a cluster worker the caller's folder may not exist.
        project = self.project if self.project.is_dir() else Path.cwd()
        with tempfile.TemporaryDirectory(prefix="riverceval-") as name:
            scratch = Path(name).resolve()
            try:
                repository = self._set_up_repository(request, scratch / "repository")
            except InputError as error:
                raise ReviewerError(f"its repository could not be set up: {error.headline}") from None
            diff = scratch / "change.diff"
            diff.write_bytes(request.diff.text.encode() if request.diff else b"")
            context = scratch / "context.md"
            if request.context:
                context.write_bytes(request.context.encode())
            variables = {
                "MIUCR_EVAL_CASE_ID": request.name,
                "MIUCR_EVAL_CASE_INDEX": str(request.position),
                "MIUCR_EVAL_REPO": str(repository.path) if repository else "",
                "MIUCR_EVAL_FROM": repository.base if repository else "",
                "MIUCR_EVAL_TO": repository.head if repository else "",
                "MIUCR_EVAL_COMMIT": repository.commit if repository else "",
                "RIVERCEVAL_DIFF": str(diff),
                "RIVERCEVAL_SKILLS": "\n".join(str(_file_of(skill, project, scratch)) for skill in request.skills),
                "RIVERCEVAL_CONTEXT": str(context) if request.context else "",
                "RIVERCEVAL_PHASE": request.phase or "",
                "RIVERCEVAL_REPEAT": str(request.repeat),
                "RIVERCEVAL_PROJECT": str(project),
            }
            folder = repository.path if repository else project
            inherited = without_repository_variables() if repository else os.environ
            environment = {**inherited, **variables, "PWD": str(folder)}
            if request.repository and request.repository.holds_the_fix:
                environment = self._hide_source_repository(environment, request.repository.path, project)
            done = processes.run_shell(self.command, stdin=diff, cwd=folder, env=environment, timeout=self.timeout)
            hint = self._hint_on_scripts(folder, project)
        return self._reply(done, folder, hint)

    def _reply(self, done: processes.Completed, folder: Path, hint: str) -> Reply:
        """Raises ReviewerError if the command crashed, or printed nothing that could be a review."""
        text = decode_text(done.stdout, lenient=True)
        if done.crashed or (done.exit_code and not text.strip()):
            raise done.error(hint)
        if not text.strip() and (done.logged_an_error or not self.allow_empty):
            hint = hint or ("" if done.logged_an_error else "use --allow-empty if that means clean")
            raise ReviewerError(f"the command printed nothing{done.stderr_end}", "unreadable", exit_code=0, hint=hint)
        return Reply(
            text=text if text.strip() else "NO_ISSUES",
            folders=(str(folder),),
            exit_code=done.exit_code,
            ending=done.ending if done.exit_code or done.stderr_end else "",
            warnings=(f"an error was logged, though {done.ending}",) if done.logged_an_error else (),
        )

    def fault_in(self, request: Request, recorded: Reply) -> str:
        return processes.crash_in(self.command, recorded)

    def _hide_source_repository(self, environment: dict[str, str], source: Path, project: Path) -> dict[str, str]:
        """Drop variables that point to the original repository, which has the fix, such as GITHUB_WORKSPACE."""
        source, project = source.resolve(), project.resolve()
        ways = {source, source / ".git", project if project.is_relative_to(source) else source}

        def is_needless(name: str, value: str) -> bool:
            leads_back = name == "OLDPWD" or (os.path.isabs(value) and Path(os.path.realpath(value)) in ways)
            return leads_back and name not in self.command and name != "HOME" and not name.endswith("PATH")

        return {name: value for name, value in environment.items() if not is_needless(name, value)}

    def _hint_on_scripts(self, folder: Path, project: Path) -> str:
        for word in self.inputs.words:
            if os.path.isfile(project / word) and not os.path.exists(folder / word):
                return f'it runs in the case\'s repository, so write "$RIVERCEVAL_PROJECT/{word.removeprefix("./")}"'
        return ""

    def _set_up_repository(self, request: Request, private: Path) -> Repository | None:
        if request.fixture:
            if not request.fixture.is_dir():
                raise InputError("no such folder", file=request.fixture)
            return build_fixture(request.fixture, private)
        repository = request.repository
        if repository and repository.url and not repository.path.exists():  # a worker clones into its own cache
            repository = repository.replace(path=fetch(repository))
        if repository and repository.holds_the_fix:
            return checkout_without_future(repository, private)
        if not repository or not self.isolate:
            return repository
        source = repository.path
        checkout(source, repository.commit or repository.head or "HEAD", private)
        # HEAD is another commit in the private checkout, so refs that lean on it are given as ids.
        base, head, commit = (
            resolve(source, ref) if re.match(r"\w*HEAD|@|.*@\{", ref) else ref
            for ref in (repository.base, repository.head, repository.commit)
        )
        return repository.replace(path=private, base=base, head=head, commit=commit)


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
    for name, text in skill.references:
        (copy.parent / name).parent.mkdir(parents=True, exist_ok=True)
        (copy.parent / name).write_bytes(text.encode())
    return copy
