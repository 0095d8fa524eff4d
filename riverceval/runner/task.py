"""What the runner needs from a task, and the trials that it plans for one."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from riverceval.calls.caller import Answer, Call, Caller, Value
from riverceval.calls.recordings import Key, Recordings, owner_of
from riverceval.calls.responders import Responder
from riverceval.loader.inputs import Inputs
from riverceval.model.case import PlannerCase, ReviewCase
from riverceval.model.comparison import Edits
from riverceval.model.record import Record
from riverceval.model.reply import Reply
from riverceval.model.results import AnyResult, CaseResult, PlanResult
from riverceval.model.run import Attachments, Meta, SuiteRun
from riverceval.model.skill import Catalogue, SkillFolders
from riverceval.options import Options
from riverceval.options.groups import VariantOptions
from riverceval.reviewers.variants import Variant, skills_of

if TYPE_CHECKING:
    from riverceval.loader.snapshot import Snapshot

Case = TypeVar("Case", ReviewCase, PlannerCase)
Question = TypeVar("Question")


class Trial(Record, Generic[Case, Question]):
    """One variant on one case, once."""

    variant: Variant
    case: Case
    repeat: int
    question: Question
    """All that the variant gets, which has none of the case's answers."""
    is_asked: bool = True
    owner: str = ""
    """Of its recording, in a run that has recordings."""
    committed: Path | None = None
    """Recordings from a git ref, which are looked at before the run's own."""
    against: str = ""
    """The git ref, if only `--against` needs this trial, or the mark of the search, if only `improve` does."""


AnyTrial = Trial[Any, Any]


class Task(ABC, Generic[Case, Question, Value, AnyResult]):
    """What is tested: how a case becomes a question, a reply a `Value`, and that a result."""

    def __init__(self, options: Options, inputs: Inputs[Case], variants: Sequence[Variant]) -> None:
        self.options, self.variants = options, variants
        self.inputs: Inputs[Case] = inputs
        self.catalogue = inputs.catalogues.get(options.skills.folders, variants[0].catalogue)
        self.meta = meta_of(options, inputs.suite_names, [self.catalogue])
        self.secrets = options.secrets()
        self.unchecked_cases = {case.name for case in inputs.cases if not case.has_checks}
        catalogues = {self.catalogue, *(variant.catalogue for variant in variants)}
        self.skill_files = [skill.path for catalogue in catalogues for skill in catalogue.skills]
        self.warnings: list[str] = []
        """Those that are known before any call."""
        self._owner_of = cache(owner_of)

    @abstractmethod
    def trial(self, variant: Variant, case: Case, repeat: int) -> Trial[Case, Question]: ...

    @abstractmethod
    def parse(self, trial: Trial[Case, Question], reply: Reply) -> tuple[Reply, Value]:
        """The reply as it may be recorded, and what it says. Raises ReviewerError."""

    @abstractmethod
    def score(
        self, trials: Sequence[Trial[Case, Question]], answers: Sequence[Answer[Value]], caller: Caller
    ) -> list[AnyResult]:
        """A trial that is not asked has an empty answer."""

    @abstractmethod
    def summarize(self, results: Mapping[str, Sequence[AnyResult]]) -> SuiteRun:
        """The run of these results, by variant, with its totals and nothing more."""

    @abstractmethod
    def conclude(self, run: Any, side: Sequence[AnyResult]) -> SuiteRun:
        """Add the gates, and whatever else only this task has to say of a summarized run."""

    @abstractmethod
    def attachments(self, cases: Sequence[Case], results: Mapping[str, Sequence[AnyResult]]) -> Attachments:
        """`cases` include those that only a git ref has."""

    @abstractmethod
    def inputs_at(self, ref: "Snapshot") -> Inputs[Case] | None:
        """The cases that this task would have run at a git ref, if there were any."""

    @abstractmethod
    def responder_at(self, variant: Variant, catalogue: Catalogue, ref: "Snapshot") -> Responder[Question]:
        """The variant's responder as it was at a git ref, which had this catalogue."""

    @abstractmethod
    def seen_in(self, trial: Trial[Case, Question]) -> Hashable:
        """Two trials on one change come to the same if this is the same, whatever their cases are called."""

    def variant_at(self, variant: Variant, ref: "Snapshot") -> Variant:
        catalogue = self.catalogue_at(variant, ref)
        return variant.replace(catalogue=catalogue, responder=self.responder_at(variant, catalogue, ref))

    def catalogue_at(self, variant: Variant, ref: "Snapshot") -> Catalogue:
        return ref.catalogue(variant.catalogue, self.skill_folders_at(variant, ref))

    def options_at(self, ref: "Snapshot") -> Options:
        """The ref's settings say where its cases, skills and template are, and what its commands were."""
        return self.options.in_another_copy(ref.project) or self.options

    def wanted_at(self, variant: Variant, ref: "Snapshot") -> VariantOptions:
        """A named reviewer as the ref's settings have it. Where one name is gone and one is new, it was renamed."""
        today = {each.name for each in self.options.reviewers.variants if each.name}
        then = {each.name: each for each in self.options_at(ref).reviewers.variants if each.name}
        gone, name = then.keys() - today, variant.wanted.name
        if len(gone) == 1 and today - then.keys() == {name}:
            name = gone.pop()
        return then.get(name, variant.wanted)

    def with_skills_of(self, old: Variant, variant: Variant) -> Variant:
        """Today's variant for the ref's own cases, which may need skills that are still there but take no part."""
        return variant

    def with_catalogue(self, variant: Variant, catalogue: Catalogue) -> Variant:
        return variant.replace(catalogue=catalogue)

    def skill_folders_at(self, variant: Variant, ref: "Snapshot") -> SkillFolders:
        named_then = skills_of(self.wanted_at(variant, ref), self.options_at(ref))
        return ref.skill_folders(variant.catalogue, skills_of(variant.wanted, self.options), named_then)

    def recorded_as(self, variant: Variant) -> str:
        return variant.name

    def before_paying(self) -> None:
        """Raise InputError if replies could not be scored."""

    def files_read(self) -> Iterable[str | Path]:
        """No report may replace them."""
        yield from self.inputs.files()
        yield from (file for variant in self.variants for file in variant.responder.inputs.files())
        if folder := self.options.calls.recordings:
            yield from Recordings(folder).files()

    def call(self, trial: Trial[Case, Question]) -> Call[Value]:
        key = None
        if trial.owner:
            source, who = trial.case.source, self.recorded_as(trial.variant)
            key = Key(
                who, source.name, trial.repeat, source.suite or source.name, trial.owner, trial.committed, trial.against
            )
        return Call(trial.variant.responder, trial.question, partial(self.parse, trial), key)


AnyTask = Task[Any, Any, Any, Any]
AnyInputs = Inputs[Any]


ResultsByTrial = Mapping[int, CaseResult | PlanResult]
"""By the `id()` of each trial."""


class RefPlan(Record):
    """What `--against` compares."""

    before: Sequence[AnyTrial]
    """The ref's run. Where the two sides cannot differ, it has the plan's own trial."""
    former: Sequence[AnyTrial]
    """With today's skills, on the ref's version of each case that was deleted or changed."""
    edits: Edits
    untested_skills: Callable[[ResultsByTrial], tuple[str, ...]]
    """It needs the results, because an agent may pass over a skill that it is given."""


class Plan(Record):
    task: AnyTask
    trials: Sequence[AnyTrial]
    side: Sequence[AnyTrial] = ()
    """Made only to be compared with the others, for `--against` or `--ablate`."""
    at_ref: RefPlan | None = None


def plan_trials(task: AnyTask, repeats: Sequence[int] = ()) -> Plan:
    """The variants take turns on each case, so that a run which is stopped has treated them alike."""
    turns = [(variant, repeat) for repeat in repeats or range(task.options.calls.repeat) for variant in task.variants]
    return Plan(task, [task.trial(variant, case, repeat) for case in task.inputs.cases for variant, repeat in turns])


def meta_of(options: Options, suites: Sequence[str], catalogues: Sequence[Catalogue]) -> Meta:
    # The text report does not show the commit, and asking git would slow a short run by a tenth.
    commit = None
    if options.output.stdout != "text" or options.output.files or options.history.run_id:
        from riverceval.git.commits import current_commit

        commit = current_commit()
    return Meta(
        suites=tuple(suites),
        started_at=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        commit=commit,
        skills={id: digest for catalogue in catalogues for id, digest in catalogue.digests.items()},
        skills_from=tuple(dict.fromkeys(home for catalogue in catalogues for home in catalogue.homes)),
    )
