"""Declares every option, as a field of one of the groups that make up `Options`.

The field gives its default, and its `Option` the help and the check. The flag, the setting and the keyword are named
after the field. A field without an `Option` is filled in by riverceval.

To add an option: add the field, list it under its commands in `commands.py`, and run `scripts/generate_options.py`.
"""

from pathlib import Path
from typing import Annotated

from riverceval.loader.project import DEFAULT_DATASET
from riverceval.model.record import Record
from riverceval.model.reply import Price
from riverceval.model.skill import EXCLUDED_TAGS, SkillFolders
from riverceval.options import values
from riverceval.options.values import Option, PullRequest, asks_a_model, model_in
from riverceval.reports.formats import FORMATS

DEFAULT_JOBS = 4
DEFAULT_MIN_TOP1 = 0.9

# These are fields of more than one record.
_SKILLS = Option(
    "a folder of skills, or builtin (default: ./skills, and those of agents and plugins)",
    "DIR",
    values.skills,
    name="skills",
    repeatable=True,
)
_PROMPT = Option("a template for models, with {{skills}}, {{diff}} and {{phase}}", "FILE", values.path)
_MAX_TOKENS = Option("the longest reply that a model may give", "N", values.count)
_MAX_TURNS = Option("the most turns that an agent may take on a case", "N", values.count)
_TEMPERATURE = Option("a model's temperature (default: the server's own)", "X", values.temperature)
_SINCE = Option("only fixes from this date on, such as 2024-01-31 or '6 months ago'", "DATE", values.date)


def _minimum(metric: str) -> Option:
    return Option(f"fail when {metric} is below this fraction", "X", values.fraction)


class VariantOptions(Record):
    """One reviewer under test, as in a `[reviewers.NAME]` table. What it leaves out comes from the run's options."""

    name: str = ""
    """Empty when it goes by its reviewer's name."""
    reviewer: Annotated[str, Option("a spec, as for --reviewer", "SPEC", values.stripped)] = ""
    command: Annotated[str, Option("a shell command, as for --tool", "COMMAND")] = ""
    inputs: Annotated[
        tuple[str, ...] | None, Option("the files, folders and globs that the command reads", "PATH", repeatable=True)
    ] = None
    """None guesses them from the command's words."""
    skills: Annotated[SkillFolders, _SKILLS] = ()
    prompt: Annotated[Path | None, _PROMPT] = None
    max_tokens: Annotated[int | None, _MAX_TOKENS] = None
    temperature: Annotated[float | None, _TEMPERATURE] = None
    reasoning_effort: Annotated[
        str,
        Option(
            "how long a model may think: none, minimal, low, medium, high, xhigh or max",
            "LEVEL",
            values.reasoning_effort,
        ),
    ] = ""
    max_turns: Annotated[int | None, _MAX_TURNS] = None
    allowed_tools: Annotated[tuple[str, ...], Option("an agent's further tools", "TOOL", repeatable=True)] = ()
    base_url: Annotated[str, Option("the model's server", "URL", values.address)] = ""
    api_key_env: Annotated[str, Option("the variable that holds the key", "VARIABLE", values.variable_name)] = ""
    price: Annotated[
        Price | None, Option("[IN, OUT], in US dollars for a million tokens", "IN,OUT", values.price, joins_lists=True)
    ] = None
    folder: Path = Path()
    """Where its command runs, and where its inputs and saved output are looked for."""

    @property
    def model(self) -> str:
        return model_in(self.reviewer)


class ReportFile(Record):
    format: str
    path: Path


class SuiteOptions(Record):
    cases: Annotated[
        tuple[Path, ...],
        Option(
            "a suite in any format, or a skill or folder of skills for the cases beside them",
            "PATH",
            values.cases,
            repeatable=True,
        ),
    ] = ()
    dataset: Annotated[
        tuple[Path, ...],
        Option(f"a folder of planner cases (default: {DEFAULT_DATASET})", "DIR", values.path, repeatable=True),
    ] = ()
    k: Annotated[str, Option("only cases whose name contains the text", "TEXT", str)] = ""
    limit: Annotated[int | None, Option("only the first N cases", "N", values.count)] = None

    @property
    def is_partial(self) -> bool:
        return bool(self.k or self.limit)


class SkillOptions(Record):
    folders: Annotated[SkillFolders, _SKILLS] = ()
    standing: SkillFolders = ()
    """The `folders`, if they are only the settings' and --cases was given. A skill that it names goes before theirs."""
    phase: Annotated[str | None, Option("upstream, midstream or downstream", "PHASE", values.phase)] = None
    lang: Annotated[str, Option("the language of rule messages: en or ja", "LANG", values.language)] = "en"
    excluded_tags: Annotated[
        tuple[str, ...], Option("never select skills with these tags", "A,B", values.tags, joins_lists=True)
    ] = EXCLUDED_TAGS
    disable: Annotated[
        tuple[tuple[str, ...], ...],
        Option("leave out this rule, named as RULE or SKILL/RULE", "RULE", values.names, repeatable=True),
    ] = ()


class ChangeOptions(Record):
    staged: Annotated[bool, Option("take what is staged")] = False
    commit: Annotated[str, Option("take one commit", "REF")] = ""
    from_: Annotated[str, Option("take a range, from its merge base with this ref", "REF", name="from")] = ""
    to: Annotated[str, Option("the end of that range (default: HEAD)", "REF")] = ""
    diff: Annotated[Path | None, Option("take a diff file, or - for stdin", "FILE", values.path)] = None
    pr: Annotated[
        PullRequest | None,
        Option("take a pull request on GitHub; its URL will do too", "OWNER/NAME#N", values.pull_request),
    ] = None
    repo: Annotated[Path | None, Option("the repository (default: the current folder)", "DIR", values.path)] = None
    empty_ok: Annotated[bool, Option("pass when the change is empty, as a hook needs")] = False


class GitHubOptions(Record):
    post: Annotated[
        bool,
        Option(
            "keep a summary on that pull request, and comment on each new finding's line",
            why_no_setting="a review would write on GitHub unasked",
        ),
    ] = False
    force: Annotated[
        bool,
        Option(
            "with --post, review a head again that was already reviewed",
            why_no_setting="every head would be reviewed again",
        ),
    ] = False
    comment: Annotated[
        PullRequest | bool,
        Option(
            "keep the report in one comment on this pull request (default in GitHub Actions: the event's)",
            "OWNER/NAME#N",
            values.pull_request,
            is_also_a_switch=True,
        ),
    ] = False
    """True takes the pull request from the event of GitHub Actions."""
    tested_head: str = ""
    """The head of that pull request that this run is for, where it is known."""


class ReviewerOptions(Record):
    variants: Annotated[
        tuple[VariantOptions, ...],
        Option(
            "claude-code, codex or gemini, each with an optional :MODEL; heuristic, mock, saved:PATH, openai:MODEL, "
            "anthropic:MODEL, github:LOGIN, a blind one such as middle-line, or a name from the settings",
            "[NAME=]SPEC",
            values.reviewer,
            name="reviewer",
            repeatable=True,
        ),
        Option("a shell command as a reviewer", "NAME=COMMAND", values.tool, name="tool", repeatable=True),
    ] = ()
    idle_variants: tuple[VariantOptions, ...] = ()
    """Those that the settings define and this run does not use."""
    in_the_settings: tuple[VariantOptions, ...] = ()
    """Every prompt and command that the settings name, under any command."""
    isolate: Annotated[
        bool | None,
        Option(
            "run a command in a private checkout of the change (default: wherever there is one to make)",
            help_for_opposite="run it in the repository itself",
        ),
    ] = None
    allow_empty: Annotated[
        bool, Option("read a command's empty output, or a hosted bot's silence, as a clean review")
    ] = False
    author: Annotated[str, Option("count only this login's comments, in GitHub's review comments", "LOGIN")] = ""
    prompt: Annotated[Path | None, _PROMPT] = None


class CallOptions(Record):
    timeout: Annotated[
        float, Option("the time for one call, in seconds or as in 90s or 1h30m", "TIME", values.duration)
    ] = 30 * 60
    jobs: Annotated[
        int | None, Option(f"how many calls run at once (default: {DEFAULT_JOBS})", "N", values.count, short="-j")
    ] = None
    """None is DEFAULT_JOBS on this machine, and no limit on a cluster."""
    scheduler: Annotated[
        str, Option("run the calls on this Dask cluster, all at once unless --jobs is given", "ADDRESS")
    ] = ""
    repeat: Annotated[int, Option("run each case N times", "N", values.count)] = 1
    max_tokens: Annotated[int, _MAX_TOKENS] = 8192
    max_turns: Annotated[int, _MAX_TURNS] = 50
    temperature: Annotated[float | None, _TEMPERATURE] = None
    price: Annotated[
        tuple[tuple[str, Price], ...],
        Option("US dollars for a million tokens", "MODEL=IN,OUT", values.price_of_model, repeatable=True),
    ] = ()
    recordings: Annotated[
        Path | None, Option("store each reply here, and reuse it while it is current", "DIR", values.path)
    ] = None
    replay: Annotated[bool, Option("use only recordings: no call, key or SDK")] = False
    refresh: Annotated[
        bool, Option("call again, and replace the recordings", why_no_setting="no recording would ever be used")
    ] = False
    prune: Annotated[bool, Option("delete these reviewers' recordings that are stale or have lost their case")] = False
    dry_run: Annotated[
        bool,
        Option(
            "estimate the run's calls, tokens and cost, and make no call",
            why_no_setting="every gate would pass with nothing checked",
        ),
    ] = False
    how_to_record: str = "run again without replay"
    """The hint for a recording that is missing or stale."""

    def price_of(self, name: str) -> Price | None:
        """The price that --price gives a model or a named reviewer."""
        return dict(self.price).get(name)


class JudgeOptions(Record):
    spec: Annotated[
        str,
        Option(
            "place+words (the usual default), place, words, openai:MODEL or anthropic:MODEL",
            "SPEC",
            values.judge,
            name="judge",
        ),
    ] = ""
    command: Annotated[str, Option("a shell command as the judge", "COMMAND", name="judge-command")] = ""
    command_folder: Path = Path()
    skip_rubrics: Annotated[bool, Option("leave rubrics unchecked, and skip the cases that have nothing else")] = False

    @property
    def model(self) -> str:
        return model_in(self.spec)

    @property
    def makes_calls(self) -> bool:
        return bool(self.command or self.model)


class PlannerOptions(Record):
    ranker: Annotated[
        str,
        Option(
            "tags, content, openai:MODEL, anthropic:MODEL, or an agent: claude-code, codex or gemini",
            "SPEC",
            values.ranker,
        ),
    ] = "tags"
    model_hint: Annotated[str, Option("the modelHint that wins a tie", "HINT", values.model_hint)] = "balanced"
    command: Annotated[
        str, Option("score this command in place of the built-in planner", "COMMAND", name="planner-command")
    ] = ""
    command_folder: Path = Path()

    @property
    def ranker_is_a_model(self) -> bool:
        """Or an agent, which asks one."""
        return asks_a_model(self.ranker)


class GateOptions(Record):
    every_case_must_pass: bool = False
    no_format_check: Annotated[
        bool, Option("do not require the Finding, Evidence, Fix, Severity and Confidence labels")
    ] = True
    max_span: Annotated[
        int | None,
        Option(
            "a finding wider than N lines matches nothing (under place+words, 30 more than its defect has)",
            "N",
            values.count,
        ),
    ] = None
    severity: Annotated[
        str | None,
        Option(
            "fail on a finding this severe or worse: info, low, medium, high, critical or none",
            "SEVERITY",
            values.gate,
            name="gate",
        ),
    ] = None
    min_recall: Annotated[float | None, _minimum("recall")] = None
    min_precision: Annotated[float | None, _minimum("precision")] = None
    min_f1: Annotated[float | None, _minimum("F1")] = None
    max_false_positive_rate: Annotated[
        float | None,
        Option("fail when a larger fraction of the lines marked silentOn is flagged", "X", values.fraction),
    ] = None
    min_coverage: Annotated[float, _minimum("coverage")] = 1.0
    min_top1: Annotated[
        float | None,
        Option(f"fail when top1Match is below this fraction (default: {DEFAULT_MIN_TOP1})", "X", values.fraction),
    ] = None
    """None is DEFAULT_MIN_TOP1, and no gate when no case fixes a top 1."""
    min_score: Annotated[float | None, _minimum("the share of killed mutants")] = None


class ComparisonOptions(Record):
    baseline: Annotated[
        Path | None,
        Option(
            "compare with a saved run, by its file or history id, and fail if a case regressed",
            "RUN",
            values.run,
            name="compare",
        ),
    ] = None
    against: Annotated[
        str, Option("run again with the skills as they were at this git ref, and fail if a case regressed", "REF")
    ] = ""
    allow_uncompared: Annotated[
        bool,
        Option(
            "under --against, accept an edit that no case tests, or that breaks a case which it deleted or changed",
            why_no_setting="every later edit could hide what it breaks",
        ),
    ] = False
    no_compare: Annotated[bool, Option("do not compare, though the settings name a baseline or a ref")] = False
    ablate: Annotated[bool, Option("run each case again without each of its skills, to see what they add")] = False
    significant: Annotated[bool, Option("fail a comparison only when its verdict is worse")] = False


class OutputOptions(Record):
    scorecard: bool = False
    """Adds intervals, the blind floor and the verdicts between reviewers."""
    files: Annotated[
        tuple[ReportFile, ...],
        Option(
            f"{', '.join(FORMATS)} (miucr for reviews only); without a path, on stdout",
            "FORMAT[=PATH]",
            values.output,
            name="format",
            short="-o",
            repeatable=True,
        ),
        Option("short for --format json=PATH", "PATH", values.file_to_write, name="out"),
    ] = ()
    stdout: Annotated[str | None, Option("print JSON in place of the text", name="json")] = None
    """The format to print, from --json or from a --format without a path. None from Python."""
    annotate: bool = False
    """Print GitHub's annotations too."""
    verbose: Annotated[bool, Option("show passing cases too, and every detail", short="-v")] = False
    report: Annotated[bool, Option("show the top-1 distribution, and why each case's first skill won")] = False
    show_held_out: Annotated[bool, Option("name the held-out cases, and show their defects and findings")] = False
    show_prompt: Annotated[
        str,
        Option(
            "print what a model would get for this case, and call nobody",
            "CASE",
            why_no_setting="no case would ever run",
        ),
    ] = ""

    @property
    def formats(self) -> list[str]:
        """Of stdout and of each file."""
        return [self.stdout or "text", *(file.format for file in self.files)]


class HistoryOptions(Record):
    save: Annotated[
        bool | None,
        Option(
            "keep the run in the history (default: for review, eval, fixtures with html, and runs that call a model)",
            help_for_opposite="do not keep it",
        ),
    ] = None
    """None follows that default on the command line, and keeps no run from Python."""
    label: Annotated[str, Option("a name for the run, in the history and in its comment", "TEXT")] = ""
    run_id: str = ""
    """What the history calls this run, when it is kept there."""
    since: Annotated[str, _SINCE] = ""
    all: Annotated[bool, Option("the runs of every project")] = False
    keep: Annotated[int | None, Option("prune all but the newest N runs", "N", values.count_or_zero)] = None
    older_than: Annotated[
        str, Option("prune the runs before this date, or older than an age such as 30d", "AGE", values.date)
    ] = ""
    yes: Annotated[bool, Option("delete the runs that prune lists", why_no_setting="runs would be deleted unasked")] = (
        False
    )


class MineOptions(Record):
    fix: Annotated[
        tuple[str, ...], Option("take this commit as a fix, and search for no others", "REF", repeatable=True)
    ] = ()
    since: Annotated[str, _SINCE] = ""
    grep: Annotated[str, Option("a regular expression that marks a fix's message", "PATTERN", values.pattern)] = ""
    max_lines: Annotated[
        int, Option("pass over a change with more changed lines; 0 for no limit", "N", values.count_or_zero)
    ] = 1500
    vet: Annotated[
        str,
        Option(
            "drop unfair cases and describe the other defects: openai:MODEL, anthropic:MODEL, or ask to do it yourself",
            "SPEC",
            values.vetter,
        ),
    ] = ""
    vet_command: Annotated[str, Option("a shell command as the vetter", "COMMAND")] = ""
    command_folder: Path = Path()

    @property
    def model(self) -> str:
        return model_in(self.vet)


class ServeOptions(Record):
    allow: Annotated[
        tuple[tuple[str, ...], ...],
        Option("a repository whose pull requests to review", "OWNER/NAME", values.repositories, repeatable=True),
    ] = ()
    host: Annotated[str, Option("the address to listen on", "ADDRESS")] = "127.0.0.1"
    port: Annotated[int, Option("the port to listen on, or 0 for any free one", "N", values.port)] = 8080


class TriageOptions(Record):
    accept: Annotated[
        tuple[str, ...],
        Option("this finding is a real defect", "ID", repeatable=True, why_no_setting="it decides one finding"),
    ] = ()
    reject: Annotated[
        tuple[str, ...], Option("this finding is wrong", "ID", repeatable=True, why_no_setting="it decides one finding")
    ] = ()
    sample: Annotated[
        int | None,
        Option(
            "only a random N findings of each reviewer, from which precision is estimated",
            "N",
            values.count,
            why_no_setting="the labels file keeps it",
        ),
    ] = None
    matches: Annotated[
        bool,
        Option("the findings that matched a known defect, to reject lucky ones", why_no_setting="it picks one task"),
    ] = False


class AddOptions(Record):
    clean: Annotated[bool, Option("the change deserves no finding", why_no_setting="it describes one case")] = False
    expect: Annotated[
        tuple[tuple[str, int, str], ...],
        Option(
            "a defect, by its line in the new file",
            "FILE:LINE[=SUMMARY]",
            values.defect,
            repeatable=True,
            why_no_setting="it describes one case",
        ),
    ] = ()
    """The file, line and summary of each defect."""
    name: Annotated[
        str, Option("the case's name (default: from what it expects)", "TEXT", why_no_setting="it describes one case")
    ] = ""
    keep_secrets: Annotated[
        bool, Option("write what looks like a credential as it is", why_no_setting="it describes one case")
    ] = False


class ImproveOptions(Record):
    editor: Annotated[str, Option("openai:MODEL or anthropic:MODEL", "SPEC", values.model)] = ""
    command: Annotated[str, Option("a shell command as the editor", "COMMAND", name="editor-command")] = ""
    command_folder: Path = Path()
    rounds: Annotated[int, Option("ask for at most N edits", "N", values.count)] = 5
    max_calls: Annotated[
        int | None, Option("the most calls of reviewer, judge and editor, recorded or not", "N", values.count)
    ] = None
    patch: Annotated[
        Path | None, Option("write the patch here (default: outside the project)", "FILE", values.file_to_write)
    ] = None
    for_the_planner: bool = False

    @property
    def model(self) -> str:
        return model_in(self.editor)


class InitOptions(Record):
    workflow: Annotated[bool, Option("also write a GitHub Actions workflow")] = False
