"""Each command's help: what it does, which options it takes and under which headings, and its own defaults."""

from msgspec import field

from riverceval.loader.project import DEFAULT_CASES
from riverceval.model.record import Record
from riverceval.options import Options
from riverceval.options.groups import DEFAULT_JOBS, GateOptions, OutputOptions, PlannerOptions, SuiteOptions
from riverceval.options.values import Option


class Command(Record):
    summary: str
    examples: tuple[str, ...]
    sections: dict[str, tuple[str, ...]]
    """The names of its options, under the headings of --help."""
    operands: str = ""
    """What may follow without a flag, as the usage line shows it."""
    defaults: Options = Options()
    own_meanings: dict[str, str] = field(default_factory=dict)
    """The help for options that mean something else here. The top of the settings does not set those."""
    narrower: dict[str, str] = field(default_factory=dict)
    """The help for options that take fewer values here."""

    @property
    def options(self) -> list[str]:
        return [name for names in self.sections.values() for name in names]

    def help_for(self, option: Option) -> str:
        """What the option means to this command, with its default."""
        text = (self.narrower | self.own_meanings).get(option.name, option.help)
        if option.repeatable:
            text += "; repeatable"
        default = self.defaults.value_of(option.name)
        if isinstance(default, tuple):
            default = ",".join(default)
        elif option.name == "timeout":
            default = f"{default / 60:g}m"
        return f"{text} (default: {default})" if default else text


_SKILLS = ("skills", "phase", "lang", "excluded-tags")
_REVIEWERS = ("reviewer", "tool", "timeout", "jobs", "isolate", "allow-empty", "author")
_MODELS = ("prompt", "max-tokens", "temperature", "max-turns", "price")
_RECORDINGS = ("recordings", "replay", "refresh", "dry-run")
_OUTPUT = ("verbose", "format", "json", "out")
_HISTORY = ("save", "label")
_BASELINE = ("against", "allow-uncompared", "compare", "no-compare", "significant")
_OF_FIXTURES = GateOptions(every_case_must_pass=True, no_format_check=False)
FOR_A_MODEL_RANKER = ("repeat", "max-tokens", "temperature", "max-turns", "price", *_RECORDINGS, "prune")


def _suite_sections(*checks: str) -> dict[str, tuple[str, ...]]:
    return {
        "what to run": ("cases", "k", "limit", *_SKILLS),
        "who reviews": (*_REVIEWERS, "repeat", "ablate", "scheduler"),
        "who judges": ("judge", "judge-command", "skip-rubrics"),
        "models and recordings": (*_MODELS, "show-prompt", *_RECORDINGS, "prune"),
        "what fails the run": (*checks, "max-span", *_BASELINE),
        "output": (*_OUTPUT, "comment", "show-held-out", *_HISTORY),
    }


COMMANDS = {
    "fixtures": Command(
        f"Test skills on their cases. It runs {DEFAULT_CASES} and the cases beside skills.",
        (
            "fixtures --verbose",
            "fixtures --reviewer openai:MODEL --against main",
            "fixtures --reviewer openai:MODEL --recordings recordings --replay",
        ),
        _suite_sections("no-format-check"),
        defaults=Options(gates=_OF_FIXTURES),
    ),
    "planner": Command(
        "Score which skills are selected, and which comes first.",
        ("planner --report", "planner --against main", "planner --ranker content --compare baseline.json"),
        {
            "what to run": ("dataset", "k", "limit", "skills", "excluded-tags"),
            "who plans": ("ranker", "model-hint", "planner-command", "timeout", "jobs"),
            "a model or an agent as the ranker": FOR_A_MODEL_RANKER,
            "what fails the run": ("min-coverage", "min-top1", *_BASELINE),
            "output": ("report", *_OUTPUT, "comment", "show-held-out", *_HISTORY),
        },
        "[DIR]",
    ),
    "eval": Command(
        "Score reviewers on cases with known defects.",
        (
            "eval --cases suite.json --tool 'mine=my-reviewer --json' --min-recall 0.6",
            "eval --cases suite.json --reviewer heuristic --reviewer openai:MODEL -o html=report.html",
            "eval --cases suite.json --reviewer 'github:helper[bot]'",
        ),
        _suite_sections("min-recall", "min-precision", "min-f1", "max-false-positive-rate"),
        defaults=Options(output=OutputOptions(scorecard=True)),
    ),
    "review": Command(
        "Run the skills on one change. Without --reviewer or --tool, it runs their rules.",
        (
            "review --staged",
            "review --from main --to HEAD --format sarif=review.sarif",
            "review --pr octo/app#12 --post",
        ),
        {
            "the change (name one)": ("staged", "commit", "from", "to", "diff", "pr", "repo", "empty-ok"),
            "on the pull request": ("post", "force"),
            "skills": (*_SKILLS, "disable"),
            "who reviews": (*_REVIEWERS, *_MODELS, *_RECORDINGS),
            "what fails the run": ("gate",),
            "output": (*_OUTPUT, *_HISTORY),
        },
        defaults=Options(gates=GateOptions(severity="high")),
    ),
    "compare": Command(
        "Compare two runs, from files or the history. Given one, compare its other reviewers with its first.",
        ("compare before.json after.json --significant", "compare 3f09c1a7 81d4e0c2"),
        {"what fails the run": ("significant",), "output": (*_OUTPUT, "show-held-out", "comment", "timeout")},
        "BEFORE [AFTER]",
        own_meanings={"timeout": "how long --comment waits for GitHub, in seconds or as in 90s or 1h30m"},
    ),
    "history": Command(
        "List this project's past runs, show one again, draw their trend, or delete old ones.",
        (
            "history --since 7d",
            "history show 3f09c1a7 -o html=run.html",
            "history -o html=trend.html",
            "history prune --keep 100 --yes",
        ),
        {
            "which runs": ("since", "limit", "all"),
            "what prune deletes": ("keep", "older-than", "yes"),
            "output": (*_OUTPUT, "show-held-out"),
        },
        "[show ID | prune]",
        own_meanings={
            "since": "only runs from this date on, or no older than an age such as 7d",
            "limit": "only the newest N runs",
            "format": "text, json or html; show takes every format of its run; without a path, on stdout",
            "out": "short for --format json=PATH",
        },
    ),
    "audit": Command(
        "Test the suites themselves. By default, those that fixtures and planner run.",
        ("audit", "audit --cases suite.json --min-score 1"),
        {
            "what to run": ("cases", "dataset", "skills", "lang", "excluded-tags", "ranker", "model-hint"),
            "what matches": ("judge", "max-span"),
            "what fails the run": ("min-score",),
            "output": (*_OUTPUT, "show-held-out"),
        },
        narrower={"ranker": "tags or content", "judge": "place+words, place or words (default: as for fixtures)"},
    ),
    "improve": Command(
        "Propose an edit to a skill from the cases that it fails. Held-out cases then prove it, or do not.",
        (
            "improve no-print --reviewer claude-code --editor anthropic:MODEL --patch edit.patch",
            "improve no-print --dataset plans --ranker openai:MODEL --editor openai:MODEL --max-calls 200",
        ),
        {
            "what to run": ("cases", "k", "skills", "phase", "excluded-tags"),
            "who edits": ("editor", "editor-command", "rounds", "max-calls"),
            "who reviews": (*_REVIEWERS, "repeat"),
            "who judges": ("judge", "judge-command", "skip-rubrics", "no-format-check", "max-span"),
            "to improve its description for the planner": ("dataset", "ranker", "model-hint"),
            "models and recordings": (*_MODELS, *_RECORDINGS),
            "output": ("patch", "json", "verbose"),
        },
        "SKILL",
        defaults=Options(gates=_OF_FIXTURES, planner=PlannerOptions(ranker="content")),
        narrower={
            "cases": f"a suite that tests the skill (default: the cases beside it, and {DEFAULT_CASES})",
            "k": "show the editor only cases whose name contains the text; all held-out ones still run",
            "reviewer": "claude-code, codex or gemini, each with an optional :MODEL; openai:MODEL, anthropic:MODEL, "
            "or a name from the settings",
            "ranker": "content, openai:MODEL, anthropic:MODEL, or an agent: claude-code, codex or gemini",
        },
    ),
    "mine": Command(
        "Make a suite from the bugs that a repository's history has fixed.",
        (
            "mine --out mined.yaml --vet openai:MODEL",
            "mine --repo ../app --since 2024-01-01 --grep '^BUG-' --out mined.json",
        ),
        {
            "where to search": ("repo", "from", "to", "since", "grep", "fix"),
            "what to write": ("out", "limit", "max-lines"),
            "who vets": ("vet", "vet-command", "timeout", "jobs"),
            "models and recordings": ("max-tokens", "price", "recordings", "replay", "refresh"),
        },
        defaults=Options(suite=SuiteOptions(limit=200)),
        own_meanings={
            "repo": "the repository to mine (default: the current folder)",
            "from": "only fixes that this ref does not have",
            "to": "only fixes that lead to this ref (default: HEAD)",
            "out": "the suite to write or add to, as .yaml or .json",
            "limit": "at most N cases, from the newest fixes",
        },
    ),
    "skills": Command(
        "List the skills, or check which of them apply to a path.",
        ("skills list", "skills check src/api/users.ts --phase midstream"),
        {"what to show": ("skills", "phase", "excluded-tags", "json")},
        "list | check PATH...",
    ),
    "triage": Command(
        "Label the findings of a run as right or wrong. The labels are saved beside the suite.",
        (
            "triage run.json --sample 30",
            "triage run.json --matches",
            "triage run.json --accept 3f09c1a7be --reject 81d4e0c25a",
        ),
        {
            "what to ask about": ("sample", "matches"),
            "decide without being asked": ("accept", "reject"),
            "what to show": ("show-held-out", "skills", "json"),
        },
        "RUN",
    ),
    "add": Command(
        "Add a real change to a skill's cases.",
        ("add no-print --staged --clean", "add no-print --commit HEAD --expect 'src/app.py:12=A print call is left'"),
        {
            "the change (name one)": ("staged", "commit", "diff"),
            "the right review (name one)": ("clean", "expect"),
            "the case": ("name", "keep-secrets", "skills"),
        },
        "SKILL",
    ),
    "serve": Command(
        "Review pull requests as GitHub's webhooks announce them. It needs GITHUB_TOKEN and RIVERCEVAL_WEBHOOK_SECRET.",
        ("serve --allow octo/app", "serve --allow octo/app --allow octo/site --port 9000 --reviewer openai:MODEL"),
        {
            "the server": ("allow", "host", "port", "jobs"),
            "skills": (*_SKILLS, "disable"),
            "who reviews": ("reviewer", "tool", "timeout", "allow-empty", *_MODELS),
            "the result": ("gate", *_HISTORY),
        },
        defaults=Options(gates=GateOptions(severity="high")),
        own_meanings={"jobs": f"how many pull requests are reviewed at once (default: {DEFAULT_JOBS})"},
    ),
    "mcp": Command("Serve reviews and test runs to a coding agent, over MCP on stdio.", ("mcp",), {}),
    "init": Command(
        "Write a first case for your skills, or a working example. It never overwrites a file.",
        ("init", "init my-project --workflow"),
        {"what to write": ("workflow",)},
        "[DIR]",
    ),
}
