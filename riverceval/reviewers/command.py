"""Any shell command as a reviewer."""

import copy
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from riverceval.calls import processes
from riverceval.calls.inputs import CommandInputs
from riverceval.calls.responders import Kind
from riverceval.errors import ReviewerError
from riverceval.files import decode_text
from riverceval.loader.snapshot import Snapshot
from riverceval.loader.suites.reading import Suite
from riverceval.model.case import ReviewCase
from riverceval.model.reply import Reply
from riverceval.model.run import ReviewerSetup
from riverceval.model.skill import Catalogue
from riverceval.options import Options
from riverceval.options.groups import ReviewerOptions, VariantOptions
from riverceval.parsers.agents import raise_if_agent_failed
from riverceval.reviewers.base import Request, Reviewer
from riverceval.reviewers.staging import Isolation, Stage
from riverceval.secrets import hide_in_log


class Command(Reviewer):
    kind = Kind.COMMAND
    inputs: CommandInputs
    _scratch = ""
    """The start of each path in a git ref's checkout, which will be gone when its output is read."""

    def __init__(self, variant: VariantOptions, options: ReviewerOptions, timeout: float, isolation: Isolation) -> None:
        self.name, self.command, self.timeout = variant.name, variant.command, timeout
        self.allow_empty, self.api_key_env = options.allow_empty, variant.api_key_env
        self.project = variant.folder.resolve()
        self.inputs = CommandInputs(variant.command, self.project, variant.inputs)
        self.stage = Stage(self.inputs, isolation)

    def at(self, ref: Snapshot, wanted: VariantOptions, options: ReviewerOptions) -> Self:
        """In a git ref's checkout, with the words that it had there."""
        other = copy.copy(self)
        other.project, other._scratch = ref.same_folder(self.project), str(ref.scratch)
        other.command, other.inputs = self.inputs.at(wanted.command or self.command, ref)
        other.stage = Stage(other.inputs, self.stage.isolation)
        return other

    def setup(self, catalogue: Catalogue) -> ReviewerSetup:
        return super().setup(catalogue).replace(reviewer="command", skills=catalogue.whole_digests)

    def home(self) -> Path | None:
        return self.project if self.inputs.texts(runs_in_project=True) else None

    def prepare(self) -> None:
        processes.require_process_groups()

    def lock(self, request: Request) -> Path | None:
        """The repository, unless each call has a checkout of its own."""
        return self.stage.shared_folder(request)

    def identity(self, request: Request) -> dict[str, str]:
        in_project = not request.fixture and (not request.repository or self.lock(request) == self.project)
        parts = {
            "the command": ascii(self.inputs.words),
            "--isolate or --allow-empty": f"{self.stage.is_isolated(request)} {self.allow_empty}",
            **self.inputs.texts(runs_in_project=in_project),
        }
        return super().identity(request) | parts | self.stage.identity(request)

    def seems_to_read_skills(self) -> bool:
        texts = (self.command, *self.inputs.texts(runs_in_project=True).values())
        return any("RIVERCEVAL_SKILLS" in text for text in texts)

    def ask(self, request: Request) -> Reply:
        project = processes.working_folder(self.project)
        with self.stage.set_up(request) as staged:
            folder, repository, diff = staged.folder, staged.repository, staged.diff
            variables = {
                "MIUCR_EVAL_CASE_ID": request.name,
                "MIUCR_EVAL_CASE_INDEX": str(request.position),
                "MIUCR_EVAL_REPO": str(repository.path) if repository else "",
                "MIUCR_EVAL_FROM": repository.base if repository else "",
                "MIUCR_EVAL_TO": repository.head if repository else "",
                "MIUCR_EVAL_COMMIT": repository.commit if repository else "",
                "RIVERCEVAL_DIFF": str(diff),
                "RIVERCEVAL_SKILLS": "\n".join(map(str, staged.skills)),
                "RIVERCEVAL_CONTEXT": str(staged.context or ""),
                "RIVERCEVAL_PROMPT": request.prompt.replace("\0", ""),
                "RIVERCEVAL_PHASE": request.phase or "",
                "RIVERCEVAL_REPEAT": str(request.repeat),
                "RIVERCEVAL_PROJECT": str(project),
            }
            environment = {**staged.environment, **variables, "PWD": str(folder)}
            if request.repository and request.repository.holds_the_fix:
                environment = self._hide_source_repository(environment, request.repository.path, project)
            done = processes.run_shell(
                self.command,
                stdin=diff,
                cwd=folder,
                env=environment,
                timeout=self.timeout,
                key_variable=self.api_key_env,
            )
            hint = self._hint_on_scripts(folder, project)
        return self._reply(done.without(self._scratch), Path(str(folder).removeprefix(self._scratch)), hint)

    def _reply(self, done: processes.Completed, folder: Path, hint: str) -> Reply:
        """Raises ReviewerError if the command crashed, or printed nothing that could be a review."""
        text = decode_text(done.stdout, lenient=True)
        if done.crashed or (done.exit_code and not text.strip()):
            try:
                raise_if_agent_failed(text)
            except ReviewerError as error:
                cause = f"{hide_in_log(str(error))}; {done.ending}"
                raise ReviewerError(cause, exit_code=done.exit_code, hint=error.hint) from None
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


def isolation_for(options: Options, cases: Sequence[ReviewCase], suites: Sequence[Suite[ReviewCase]]) -> Isolation:
    answers: list[str | Path] = []
    if any(case.repository or case.pull_request for case in cases):
        answers += (file for suite in suites for file in suite.files())
        answers += (file.path for file in options.output.files if suites)
        answers += filter(None, [options.comparison.baseline])
    return Isolation(
        home=Path.cwd(),
        wanted=options.reviewers.isolate,
        answers=frozenset(Path(os.path.realpath(each)) for each in answers),
        recordings=options.calls.recordings and options.calls.recordings.resolve(),
        keeps_the_change=not suites,  # with no suite, it is the change that is tested and not the reviewer
    )
