"""What a run is asked to do. Flags, settings and keywords all become one Config, and every default stands here."""

from pathlib import Path
from typing import NamedTuple

from riverceval.model.record import Record
from riverceval.model.reply import Price
from riverceval.model.run import Result
from riverceval.model.skill import EXCLUDED_TAGS, SkillFolders

DEFAULT_CASES = Path("tests/fixtures/review-eval/cases.json")
DEFAULT_DATASET = Path("tests/fixtures/planner-dataset")
DEFAULT_JOBS = 4
DEFAULT_MIN_TOP1 = 0.9


class VariantConfig(Record, kw_only=True):
    """Who is tested. What it does not set for itself comes from the Config."""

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


class ReportFile(NamedTuple):
    format: str
    path: Path


class PullRequest(Record, order=True):
    repository: str
    """OWNER/NAME."""
    number: int
    host: str = ""
    """Where it was named by its URL."""

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"


class Config(Record, kw_only=True):
    """Most fields are the option of the same name."""

    command: str
    warnings: tuple[str, ...] = ()

    # What to run
    cases: tuple[Path, ...] = ()
    dataset: tuple[Path, ...] = ()
    k: str = ""
    limit: int | None = None
    skills: SkillFolders = ()
    phase: str | None = None
    lang: str = "en"
    excluded_tags: tuple[str, ...] = EXCLUDED_TAGS
    runs: tuple[str | Path | Result, ...] = ()
    """For `compare`: saved runs, or runs that were just made."""
    audited: tuple["Config", ...] = ()
    """For an audit: how `fixtures` and `planner` would run."""

    # The change to review
    staged: bool = False
    commit: str = ""
    from_: str = ""
    to: str = ""
    diff: Path | None = None
    pr: PullRequest | None = None
    repo: Path | None = None
    empty_ok: bool = False
    disable: tuple[tuple[str, ...], ...] = ()

    # What is written on GitHub
    post: bool = False
    force: bool = False
    comment: PullRequest | bool = False
    """True takes the pull request from the event of GitHub Actions."""

    # The webhook server
    allow: tuple[tuple[str, ...], ...] = ()
    host: str = "127.0.0.1"
    port: int = 8080

    # The case to add
    name: str = ""
    clean: bool = False
    expect: tuple[tuple[str, int, str], ...] = ()
    """The file, line and summary of each defect."""

    # What to mine
    fix: tuple[str, ...] = ()
    since: str = ""
    grep: str = ""
    max_lines: int = 1500
    """0 is no limit."""

    # What triage decides
    accept: tuple[str, ...] = ()
    reject: tuple[str, ...] = ()

    # The history
    save: bool | None = None
    """None keeps the runs of `review` and `eval`, and those that call a model, but none from Python."""
    label: str = ""
    run_id: str = ""
    """What the history calls this run, when it is kept there."""
    all: bool = False
    keep: int | None = None
    older_than: str = ""
    yes: bool = False

    # Who reviews
    variants: tuple[VariantConfig, ...] = ()
    idle_variants: tuple[VariantConfig, ...] = ()
    """Those that the settings define and this run does not use."""
    in_the_settings: tuple[VariantConfig, ...] = ()
    """Every prompt and command that the settings name, under any command."""
    jobs: int | None = None
    """None is DEFAULT_JOBS here, and no limit on a cluster."""
    timeout: float = 30 * 60
    isolate: bool = False
    allow_empty: bool = False
    author: str = ""
    repeat: int = 1
    ablate: bool = False
    scheduler: str = ""
    prompt: Path | None = None
    max_tokens: int = 8192
    temperature: float | None = None
    price: tuple[tuple[str, Price], ...] = ()

    # Who judges
    judge: str = ""
    """Empty is `place`, or `words` where a known defect has no file."""
    judge_command: str = ""
    skip_rubrics: bool = False

    # Who plans
    ranker: str = "tags"
    model_hint: str = "balanced"
    planner_command: str = ""

    # Recordings
    recordings: Path | None = None
    replay: bool = False
    refresh: bool = False
    prune: bool = False
    dry_run: bool = False
    how_to_record: str = "run again without replay"

    # What fails the run
    every_case_must_pass: bool = False
    no_format_check: bool = True
    max_span: int | None = None
    gate: str | None = None
    min_recall: float | None = None
    min_precision: float | None = None
    min_f1: float | None = None
    max_false_positive_rate: float | None = None
    min_coverage: float = 1.0
    min_top1: float | None = None
    """None is DEFAULT_MIN_TOP1, and no gate when no case fixes a top 1."""
    min_score: float | None = None
    compare: Path | None = None
    against: str = ""
    significant: bool = False

    # Output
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
    workflow: bool = False

    @property
    def is_partial(self) -> bool:
        return bool(self.k or self.limit)

    @property
    def judge_makes_calls(self) -> bool:
        return bool(self.judge_command) or ":" in self.judge

    @property
    def ranker_is_a_model(self) -> bool:
        return ":" in self.ranker

    @property
    def judge_price(self) -> Price | None:
        return dict(self.price).get(self.judge.partition(":")[2])
