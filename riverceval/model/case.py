"""Test cases. Every suite format becomes one of these."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Literal

from msgspec import UNSET

from riverceval.model.diff import Diff
from riverceval.model.finding import Finding, place_of
from riverceval.model.record import Record, Unset
from riverceval.text import clip, digest_of_pieces

DEFAULT_PHASE = "midstream"
DEFAULT_CONTEXTS = ("diff",)
LABEL_TOLERANCE = 3
"""How many lines a finding may be from a labelled one, and still be the same."""
NO_CHANGE = Diff((), "")


class Expected(Record):
    """A known defect."""

    file: str | None = None
    """None for one that is known only by its summary."""
    line: int | None = None
    end_line: int | None = None
    tolerance: int = 0
    id: str | None = None
    summary: str | None = None
    category: str | None = None
    severity: str | None = None
    """In the suite's own word, which is only shown."""
    min_severity: str | None = None
    must_include: tuple[str, ...] = ()
    skill: str | None = None
    fixed_by: str | Unset = UNSET
    """The commit that fixed it."""

    @property
    def place(self) -> str:
        return place_of(self.file, self.line, self.end_line)

    @property
    def title(self) -> str:
        about = clip((self.summary or "").partition("\n\n")[0] or self.id or self.category or "", 160)
        return f'"{about}"' if not self.file else f"{self.place} ({about})" if about else self.place

    @property
    def short_name(self) -> str:
        """Its first line, or its summary if it has no file."""
        return place_of(self.file, self.line, None) if self.file else f'"{clip(self.summary or "", 120)}"'


class Fix(Record):
    """The commit that mended a defect. It gives the answer away, so a reviewer never sees it."""

    message: str
    diff: str
    """Only the start of a large one."""


class Label(Record):
    """A person's decision on a finding."""

    case: str
    """Its name as the suite writes it."""
    change: str
    """A digest of the change that the finding was about."""
    finding: Finding
    is_real: bool
    on_a_match: bool = False
    """The finding had matched a known defect, and the question was whether it is that defect."""

    @property
    def adds_a_defect(self) -> bool:
        return self.is_real and not self.on_a_match

    @property
    def changes_recall(self) -> bool:
        """It adds a defect, or takes a match away."""
        return self.is_real != self.on_a_match


class Anchor(Record):
    """A line that is fine, however it looks."""

    file: str
    line: int
    reason: str = ""


class ReplyCheck(Record):
    """A check on a reviewer's whole text, and not on its findings alone."""

    how: Literal["contains", "icontains", "regex", "equals", "starts-with"]
    values: tuple[str, ...]
    needs_all: bool = True
    negated: bool = False


class PassMark(Record):
    """Lets a case pass though some of its reply checks or rubric fail, if those that hold weigh enough."""

    threshold: float
    """Their share of the whole weight."""
    check_weights: tuple[float, ...]
    rubric_weights: tuple[float, ...]


class Repository(Record):
    """A change in a git repository, with its refs as the suite wrote them."""

    path: Path
    base: str = ""
    head: str = ""
    commit: str = ""
    url: str = ""
    """Where `path` is cloned from, when it lies in the cache."""
    pull: int | None = None
    holds_the_fix: bool = False
    """Its later commits give the answer away, so a reviewer must not see them."""
    staged: bool = False
    """The change is in its index. Without this and without refs, it is in its work tree."""

    @property
    def pull_url(self) -> str:
        """The page of its pull request, without the credentials that `url` may hold."""
        place = re.sub(r"^(\w+://)?([^/@]*@)?|(\.git)?/?$", "", self.url)
        return f"https://{re.sub(r':(?![0-9]+/)', '/', place)}/pull/{self.pull}" if self.url and self.pull else ""


class Source(Record):
    """Where a case is written."""

    file: str
    line: int = 1
    position: int = 0
    suite: str = ""
    """The suite's file or folder."""
    name: str = ""
    """The case's name there. In a run it is longer when another suite has the same one."""

    @property
    def place(self) -> str:
        place = case_place(self.position, self.name)
        return place if self.file == self.suite and self.file.endswith(".json") else f"line {self.line}, {place}"


class ReviewCase(Record):
    name: str
    source: Source
    diff: Diff | None
    repository: Repository | None = None
    fixture: Path | None = None
    """A folder that holds `base` and `head`."""
    phase: str | None = DEFAULT_PHASE
    """None selects from every phase."""
    plan_skills: tuple[str, ...] | None = None
    must_include: tuple[str, ...] = ()
    must_not_include: tuple[str, ...] = ()
    min_findings: int = 0
    max_findings: int | None = None
    expected: tuple[Expected, ...] | None = None
    """The answer key. None means that there is none, and an empty one that the change is clean."""
    silent_on: tuple[Anchor, ...] = ()
    held_out: bool = False
    labels: Mapping[str, object] = {}
    mock_response: Path | None = None
    rubric: tuple[str, ...] = ()
    """Sentences that must be true of the review."""
    skipped_rubrics: int = 0
    context: str = ""
    """What a reviewer gets beside the change."""
    prompt: str = ""
    """The user's request."""
    must_include_any: tuple[str, ...] = ()
    must_match: tuple[str, ...] = ()
    reply_checks: tuple[ReplyCheck, ...] = ()
    pass_mark: PassMark | None = None
    format_check: bool | None = None
    """None leaves it to the command."""
    known_failure: str = ""
    own_skill: str = ""
    """The skill that it lies beside."""
    must_be_selected: bool = False
    """Whether a real review would have to choose that skill, because the case does not name it in `planSkills`."""
    names_its_phase: bool = False
    pull_request: str = ""
    """The address of a benchmark's change, which is fetched only for a reviewer that needs it."""
    url: str = ""
    """The page of its pull request, for a report to link to."""
    partial: bool = False
    """The change may hold real defects besides the expected ones."""
    decided: tuple[Label, ...] = ()
    """The labels from triage. Those that add a defect are at the end of `expected` too."""
    is_sampled: bool = False
    """Triage has drawn a sample in its suite, which has known defects of its own."""
    fixes: Mapping[str, Fix] = {}
    """By the `fixed_by` of its defects."""
    goes_by_place: bool = False
    """Its suite's format matches findings by their lines alone, which holds unless a judge is named."""

    @property
    def is_guard(self) -> bool:
        return self.max_findings == 0 or (self.expected == () and not self.partial)

    @property
    def expects_a_finding(self) -> bool:
        return bool(self.expected or self.min_findings or self.must_include or self.must_include_any or self.must_match)

    @property
    def has_unplaced_defects(self) -> bool:
        return bool(self.expected and not all(each.file for each in self.expected))

    @property
    def fix_refs(self) -> list[str]:
        return [each.fixed_by for each in self.expected or () if each.fixed_by]

    @property
    def written_defects(self) -> tuple[Expected, ...]:
        """The suite's own. In `expected`, those that triage has added follow them."""
        defects = self.expected or ()
        return defects[: len(defects) - sum(label.adds_a_defect for label in self.decided)]

    @property
    def sampled_defects(self) -> range:
        """The positions of those that recall leaves out. A sample adds most defects for whoever says most."""
        return range(len(self.written_defects), len(self.expected or ())) if self.is_sampled else range(0)

    @property
    def needs_a_judge(self) -> bool:
        return bool(self.rubric or (self.expected and any(each.summary for each in self.expected)))

    @property
    def is_skipped(self) -> bool:
        return self.skipped_rubrics > 0 and not (self.checks_findings or self.reply_checks)

    @property
    def has_checks(self) -> bool:
        return bool(self.checks_findings or self.reply_checks or self.rubric or self.skipped_rubrics)

    @property
    def accepts_prose(self) -> bool:
        return bool(self.rubric or self.reply_checks) and not self.checks_findings

    @property
    def checks_findings(self) -> bool:
        has_bounds = self.min_findings > 0 or self.max_findings is not None
        return (
            has_bounds
            or self.expected is not None
            or self.format_check is True
            or bool(
                self.must_include or self.must_not_include or self.silent_on or self.must_include_any or self.must_match
            )
        )

    @property
    def place(self) -> str:
        return self.source.place

    @property
    def skill_names(self) -> tuple[str, ...]:
        return *(self.plan_skills or ()), *(defect.skill for defect in self.expected or () if defect.skill)

    def what_it_tests(self) -> str:
        """The same for two cases that differ only in their names, their places and how they are reported."""
        reported: dict[str, object] = {"name": "", "source": None, "labels": {}, "held_out": False, "known_failure": ""}
        of_the_change = {"diff": None, "repository": None, "fixture": None, "mock_response": None, "fixes": None}
        return repr(self.replace(url="", **reported, **of_the_change)) + self.change_digest()

    def in_phase(self, phase: str | None) -> "ReviewCase":
        """The case in the phase that `--phase` names, if it names one."""
        return self.replace(phase=phase, names_its_phase=True) if phase else self

    def fingerprint(self) -> str:
        """Changes when the diff or the answers do. Baselines store it, so its recipe must stay."""
        answers = [
            (each.file or "", each.line, each.end_line, each.tolerance, each.min_severity, sorted(each.must_include))
            for each in self.expected or ()
        ]
        checks = (sorted(self.must_include), sorted(self.must_not_include), self.min_findings, self.max_findings)
        anchors = sorted((anchor.file, anchor.line) for anchor in self.silent_on)
        key = ascii((self.expected is None, sorted(map(ascii, answers)), checks, anchors))
        if words := [*sorted(each.summary or "" for each in self.expected or () if not each.file), *self.rubric]:
            key += ascii(words)
        replies = tuple((each.how, each.values, each.needs_all, each.negated) for each in self.reply_checks)
        if any(later := (self.context, self.must_include_any, self.must_match, replies)):
            key += ascii(later)
        if self.prompt:
            key += ascii(self.prompt)
        if mark := self.pass_mark:
            key += ascii((mark.threshold, mark.check_weights, mark.rubric_weights))
        if self.partial or any(each.on_a_match and not each.is_real for each in self.decided):
            key += ascii(
                sorted((each.finding.place, each.finding.message) for each in self.decided if not each.adds_a_defect)
            )
        return digest_of_pieces(chain([key], self._change()))

    def change_digest(self) -> str:
        """Labels store it, so its recipe must stay."""
        return digest_of_pieces(self._change())

    def _change(self) -> Iterable[str]:
        # A pull request is the same whether or not its change was fetched.
        return [self.pull_request] if self.pull_request or not self.diff else self.diff.essence()


class PlannerCase(Record):
    name: str
    source: Source
    diff: Diff
    """NO_CHANGE when it has only a prompt."""
    phase: str | None
    expected_any: tuple[str, ...]
    expected_top1: tuple[str, ...] = ()
    expected_none: tuple[str, ...] = ()
    contexts: tuple[str, ...] = DEFAULT_CONTEXTS
    dependencies: tuple[str, ...] | None = None
    """None means that every dependency is available."""
    prompt: str = ""
    """The user's request."""
    held_out: bool = False

    @property
    def has_checks(self) -> bool:
        return bool(self.expected_any or self.expected_top1 or self.expected_none)

    @property
    def place(self) -> str:
        return self.source.place

    @property
    def skill_names(self) -> tuple[str, ...]:
        return *self.expected_any, *self.expected_top1, *self.expected_none

    def what_it_tests(self) -> str:
        return self.fingerprint() + self.change_digest()

    def change_digest(self) -> str:
        """A digest of all that a planner is told."""
        situation = ascii((self.phase, self.contexts, self.dependencies, self.prompt))
        return digest_of_pieces([situation, *self.diff.essence()])

    def fingerprint(self) -> str:
        answers = [sorted(ids) for ids in (self.expected_any, self.expected_top1, self.expected_none)]
        return digest_of_pieces([ascii(answers), *self.diff.essence(), self.prompt])


def case_place(index: int, name: object) -> str:
    return f'case {index + 1} "{name}"' if isinstance(name, str) and name else f"case {index + 1}"
