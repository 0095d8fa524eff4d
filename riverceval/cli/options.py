"""Every option, once, and which commands take it. Flags and settings are both read from these tables."""

from collections.abc import Callable
from typing import NamedTuple

from riverceval.cli import values
from riverceval.core.skill import EXCLUDED_TAGS, LANGUAGES, MODEL_HINTS, PHASES
from riverceval.loader.inputs import DEFAULT_CASES, DEFAULT_DATASET
from riverceval.planning.rankers import RANKERS


class Option(NamedTuple):
    help: str
    metavar: str = ""
    """Empty for a switch."""
    read: Callable[[str], object] = values.text
    default: str | None = None
    repeatable: bool = False
    short: str = ""


def _minimum(metric: str, default: str | None = None) -> Option:
    return Option(f"fail when {metric} is below this fraction", "X", values.fraction, default)


OPTIONS = {
    "cases": Option("a River or miucr suite, or a CommitBrief corpus", "PATH", values.path),
    "dataset": Option(f"the planner dataset (default: {DEFAULT_DATASET})", "DIR", values.path),
    "skills": Option(
        "a folder of skills, or builtin (default: ./skills, else builtin)", "DIR", values.skills, None, True
    ),
    "phase": Option("upstream, midstream or downstream", "PHASE", values.one_of(PHASES)),
    "lang": Option("the language of rule messages: en or ja", "LANG", values.one_of(LANGUAGES), "en"),
    "excluded-tags": Option("never select skills with these tags", "A,B", values.tags, ",".join(EXCLUDED_TAGS)),
    "k": Option("only cases whose name contains the text", "TEXT", str),
    "limit": Option("only the first N cases", "N", values.count),
    "staged": Option("review what is staged"),
    "commit": Option("review one commit", "REF"),
    "from": Option("review a range, from its merge base with this ref", "REF"),
    "to": Option("the end of that range (default: HEAD)", "REF"),
    "diff": Option("review a diff file, or - for stdin", "FILE", values.path),
    "repo": Option("the repository (default: the current folder)", "DIR", values.path),
    "reviewer": Option(
        "heuristic, mock, saved:DIR, openai:MODEL, anthropic:MODEL, or a blind one", "SPEC", str.strip, None, True
    ),
    "tool": Option("a shell command as a reviewer", "NAME=COMMAND", values.tool, None, True),
    "jobs": Option("how many calls run at once (default: 4)", "N", values.count, short="-j"),
    "timeout": Option("the time for one call, such as 90s or 1h30m", "TIME", values.duration, "30m"),
    "isolate": Option("give each call a private checkout of the head"),
    "allow-empty": Option("read a command's empty output as a clean review"),
    "repeat": Option("review each case N times", "N", values.count, "1"),
    "scheduler": Option("run the calls on this Dask cluster, all at once unless --jobs is given", "ADDRESS"),
    "prompt": Option("a template for models, with {{skills}}, {{diff}} and {{phase}}", "FILE", values.path),
    "max-tokens": Option("the longest reply that a model may give", "N", values.count, "8192"),
    "price": Option("a model's US dollars for a million tokens", "MODEL=IN,OUT", values.price, None, True),
    "recordings": Option("store each reply here, and reuse it while it is current", "DIR", values.path),
    "replay": Option("use only recordings: no call, key or SDK"),
    "prune": Option("delete this suite's recordings, by these reviewers, that the run does not use"),
    "dry-run": Option("say how many calls the run would make, and make none"),
    "no-format-check": Option("do not require the Finding, Evidence, Fix, Severity and Confidence labels"),
    "max-span": Option("a finding wider than N lines matches nothing", "N", values.count),
    "gate": Option("fail on a finding of this severity or above, or none", "SEVERITY", values.gate, "high"),
    "min-recall": _minimum("recall"),
    "min-precision": _minimum("precision"),
    "min-f1": _minimum("F1"),
    "max-false-positive-rate": Option(
        "fail when a larger fraction of silence anchors is flagged", "X", values.fraction
    ),
    "min-coverage": _minimum("coverage", "1"),
    "min-top1": Option("fail when top1Match is below this fraction (default: 0.9)", "X", values.fraction),
    "min-score": _minimum("the share of killed mutants"),
    "compare": Option("compare with a saved run, and fail if a case regressed", "PATH", values.path),
    "significant": Option("fail a comparison only when its verdict is worse"),
    "ranker": Option("order skills by tags or by content", "NAME", values.one_of(RANKERS), "tags"),
    "model-hint": Option("the modelHint that wins a tie", "HINT", values.one_of(MODEL_HINTS), "balanced"),
    "planner-command": Option("score this command in place of the built-in planner", "COMMAND"),
    "report": Option("show the top-1 distribution, and why each case's first skill won"),
    "verbose": Option("show passing cases too, and every detail", short="-v"),
    "show-held-out": Option("name the held-out cases, and show their answers"),
    "format": Option(
        f"{', '.join(values.FORMATS)} (miucr for reviews only); without a path, on stdout",
        "FORMAT[=PATH]",
        values.output,
        None,
        True,
        "-o",
    ),
    "json": Option("print JSON in place of the text"),
    "out": Option("short for --format json=PATH", "PATH", values.file_to_write),
    "workflow": Option("also write a GitHub Actions workflow"),
}


class Command(NamedTuple):
    summary: str
    examples: tuple[str, ...]
    groups: dict[str, tuple[str, ...]]
    operands: str = ""
    """What may follow without a flag, as the usage line shows it."""

    @property
    def options(self) -> list[str]:
        return [name for names in self.groups.values() for name in names]


_SKILLS = ("skills", "phase", "lang", "excluded-tags")
_REVIEWERS = ("reviewer", "tool", "timeout", "jobs", "isolate", "allow-empty")
_MODELS = ("prompt", "max-tokens", "price")
_OUTPUT = ("verbose", "format", "json", "out")
_BASELINE = ("compare", "significant")


def _suite_groups(*checks: str) -> dict[str, tuple[str, ...]]:
    return {
        "what to run": ("cases", "k", "limit", *_SKILLS),
        "who reviews": (*_REVIEWERS, "repeat", "scheduler"),
        "models and recordings": (*_MODELS, "recordings", "replay", "prune", "dry-run"),
        "what fails the run": (*checks, "max-span", *_BASELINE),
        "output": (*_OUTPUT, "show-held-out"),
    }


COMMANDS = {
    "fixtures": Command(
        f"Check review output case by case. The default suite is {DEFAULT_CASES}.",
        ("fixtures --verbose", "fixtures --reviewer openai:MODEL --recordings recordings --replay"),
        _suite_groups("no-format-check"),
    ),
    "planner": Command(
        "Score which skills are selected, and which comes first.",
        ("planner --compare baseline.json", "planner --ranker content --report"),
        {
            "what to run": ("dataset", "k", "limit", "skills", "excluded-tags"),
            "who plans": ("ranker", "model-hint", "planner-command", "timeout", "jobs"),
            "what fails the run": ("min-coverage", "min-top1", *_BASELINE),
            "output": ("report", *_OUTPUT),
        },
        "[DIR]",
    ),
    "eval": Command(
        "Score reviewers against known answers.",
        ("eval --cases suite.json --tool 'mine=my-reviewer --json' --reviewer heuristic -o html=report.html",),
        _suite_groups("min-recall", "min-precision", "min-f1", "max-false-positive-rate"),
    ),
    "review": Command(
        "Run the skills on one change.",
        ("review --staged", "review --from main --to HEAD --format sarif=review.sarif"),
        {
            "the change (name one)": ("staged", "commit", "from", "to", "diff", "repo"),
            "skills": _SKILLS,
            "who reviews": (*_REVIEWERS, *_MODELS, "recordings", "replay", "dry-run"),
            "what fails the run": ("gate",),
            "output": _OUTPUT,
        },
    ),
    "compare": Command(
        "Compare two saved runs. Given one, compare its other reviewers with its first.",
        ("compare before.json after.json --significant",),
        {"what fails the run": ("significant",), "output": (*_OUTPUT, "show-held-out")},
        "BEFORE.json [AFTER.json]",
    ),
    "audit": Command(
        "Test the suites themselves. By default, those that fixtures and planner run.",
        ("audit --min-score 1",),
        {
            "what to run": ("cases", "dataset", "skills", "lang", "excluded-tags", "ranker", "model-hint", "max-span"),
            "what fails the run": ("min-score",),
            "output": _OUTPUT,
        },
    ),
    "skills": Command(
        "List the skills, or check which of them apply to a path.",
        ("skills list", "skills check src/api/users.ts --phase midstream"),
        {"what to show": ("skills", "phase", "excluded-tags", "json")},
        "list | check PATH...",
    ),
    "init": Command(
        "Write a small working example. It never overwrites a file.",
        ("init", "init my-project --workflow"),
        {"what to write": ("workflow",)},
        "[DIR]",
    ),
}


def flag(name: str) -> str:
    return f"-{name}" if len(name) == 1 else f"--{name}"


def opposite(switch: str) -> str:
    return switch.removeprefix("no-") if switch.startswith("no-") else f"no-{switch}"
