"""What a run is asked to do. Flags, settings and keywords all become one Options, and every default stands here."""

from pathlib import Path

from riverceval.model.record import Record
from riverceval.model.reply import Price
from riverceval.model.run import Result
from riverceval.model.skill import EXCLUDED_TAGS, SkillFolders
from riverceval.options.values import PullRequest

DEFAULT_CASES = Path("tests/fixtures/review-eval/cases.json")
DEFAULT_DATASET = Path("tests/fixtures/planner-dataset")
DEFAULT_JOBS = 4
DEFAULT_MIN_TOP1 = 0.9
MODEL_PREFIXES = ("openai:", "anthropic:")


class VariantOptions(Record, kw_only=True):
    """One reviewer under test. What it does not set for itself comes from the run's options."""

    name: str = ""
    """Empty when it goes by its reviewer's name."""
    reviewer: str = ""
    command: str = ""
    inputs: tuple[str, ...] | None = None
    """The files, folders and globs that the command reads. None guesses them from its words."""
    skills: SkillFolders = ()
    prompt: Path | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    base_url: str = ""
    api_key_env: str = ""
    price: Price | None = None


def model_of(variant: VariantOptions) -> str:
    """The name of the variant's model, or "" if it is not a model."""
    return variant.reviewer.partition(":")[2] if variant.reviewer.startswith(MODEL_PREFIXES) else ""


class ReportFile(Record):
    format: str
    path: Path


class SuiteOptions(Record, kw_only=True):
    cases: tuple[Path, ...] = ()
    dataset: tuple[Path, ...] = ()
    k: str = ""
    limit: int | None = None

    @property
    def is_partial(self) -> bool:
        return bool(self.k or self.limit)


class SkillOptions(Record, kw_only=True):
    folders: SkillFolders = ()
    phase: str | None = None
    lang: str = "en"
    excluded_tags: tuple[str, ...] = EXCLUDED_TAGS
    disable: tuple[tuple[str, ...], ...] = ()


class ChangeOptions(Record, kw_only=True):
    staged: bool = False
    commit: str = ""
    from_: str = ""
    to: str = ""
    diff: Path | None = None
    pr: PullRequest | None = None
    repo: Path | None = None
    empty_ok: bool = False


class GitHubOptions(Record, kw_only=True):
    post: bool = False
    force: bool = False
    comment: PullRequest | bool = False
    """True takes the pull request from the event of GitHub Actions."""


class ReviewerOptions(Record, kw_only=True):
    variants: tuple[VariantOptions, ...] = ()
    idle_variants: tuple[VariantOptions, ...] = ()
    """Those that the settings define and this run does not use."""
    in_the_settings: tuple[VariantOptions, ...] = ()
    """Every prompt and command that the settings name, under any command."""
    isolate: bool = False
    allow_empty: bool = False
    author: str = ""
    prompt: Path | None = None


class CallOptions(Record, kw_only=True):
    timeout: float = 30 * 60
    jobs: int | None = None
    """None is DEFAULT_JOBS here, and no limit on a cluster."""
    scheduler: str = ""
    repeat: int = 1
    max_tokens: int = 8192
    temperature: float | None = None
    price: tuple[tuple[str, Price], ...] = ()
    recordings: Path | None = None
    replay: bool = False
    refresh: bool = False
    prune: bool = False
    dry_run: bool = False
    how_to_record: str = "run again without replay"

    def price_of(self, name: str) -> Price | None:
        """The price that --price gives a model or a named reviewer."""
        return dict(self.price).get(name)


class JudgeOptions(Record, kw_only=True):
    spec: str = ""
    """Empty is `place`, or `words` where a known defect has no file."""
    command: str = ""
    skip_rubrics: bool = False

    @property
    def model(self) -> str:
        """The name of the model, or "" for any other judge."""
        return self.spec.partition(":")[2]

    @property
    def makes_calls(self) -> bool:
        return bool(self.command or self.model)


class PlannerOptions(Record, kw_only=True):
    ranker: str = "tags"
    model_hint: str = "balanced"
    command: str = ""

    @property
    def ranker_is_a_model(self) -> bool:
        return ":" in self.ranker


class GateOptions(Record, kw_only=True):
    every_case_must_pass: bool = False
    no_format_check: bool = True
    max_span: int | None = None
    severity: str | None = None
    min_recall: float | None = None
    min_precision: float | None = None
    min_f1: float | None = None
    max_false_positive_rate: float | None = None
    min_coverage: float = 1.0
    min_top1: float | None = None
    """None is DEFAULT_MIN_TOP1, and no gate when no case fixes a top 1."""
    min_score: float | None = None


class ComparisonOptions(Record, kw_only=True):
    baseline: Path | None = None
    against: str = ""
    ablate: bool = False
    significant: bool = False


class OutputOptions(Record, kw_only=True):
    scorecard: bool = False
    """Adds intervals, the blind floor and the verdicts between reviewers."""
    stdout: str | None = None
    """The format to print. None from Python."""
    annotate: bool = False
    files: tuple[ReportFile, ...] = ()
    verbose: bool = False
    report: bool = False
    show_held_out: bool = False
    show_prompt: str = ""


class HistoryOptions(Record, kw_only=True):
    save: bool | None = None
    """None keeps the runs of `review` and `eval`, and those that call a model, but none from Python."""
    label: str = ""
    run_id: str = ""
    """What the history calls this run, when it is kept there."""
    since: str = ""
    all: bool = False
    keep: int | None = None
    older_than: str = ""
    yes: bool = False


class MineOptions(Record, kw_only=True):
    fix: tuple[str, ...] = ()
    since: str = ""
    grep: str = ""
    max_lines: int = 1500
    """0 is no limit."""


class ServeOptions(Record, kw_only=True):
    allow: tuple[tuple[str, ...], ...] = ()
    host: str = "127.0.0.1"
    port: int = 8080


class TriageOptions(Record, kw_only=True):
    accept: tuple[str, ...] = ()
    reject: tuple[str, ...] = ()


class AddOptions(Record, kw_only=True):
    name: str = ""
    clean: bool = False
    expect: tuple[tuple[str, int, str], ...] = ()
    """The file, line and summary of each defect."""


class InitOptions(Record, kw_only=True):
    workflow: bool = False


class Options(Record, kw_only=True):
    """Everything that one command was asked to do, in groups. Pass a function only the group that it needs."""

    command: str
    warnings: tuple[str, ...] = ()
    runs: tuple[str | Path | Result, ...] = ()
    """For `compare`: saved runs, or runs that were just made."""
    audited: tuple["Options", ...] = ()
    """For an audit: how `fixtures` and `planner` would run."""

    suite: SuiteOptions = SuiteOptions()
    skills: SkillOptions = SkillOptions()
    change: ChangeOptions = ChangeOptions()
    github: GitHubOptions = GitHubOptions()
    reviewers: ReviewerOptions = ReviewerOptions()
    calls: CallOptions = CallOptions()
    judge: JudgeOptions = JudgeOptions()
    planner: PlannerOptions = PlannerOptions()
    gates: GateOptions = GateOptions()
    comparison: ComparisonOptions = ComparisonOptions()
    output: OutputOptions = OutputOptions()
    history: HistoryOptions = HistoryOptions()
    mine: MineOptions = MineOptions()
    serve: ServeOptions = ServeOptions()
    triage: TriageOptions = TriageOptions()
    add: AddOptions = AddOptions()
    init: InitOptions = InitOptions()
