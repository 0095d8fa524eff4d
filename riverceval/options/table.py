"""Every option, once, with its check. A flag, a setting and a keyword of one name are read alike."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from riverceval.errors import InputError
from riverceval.model.record import Record
from riverceval.model.skill import LANGUAGES, MODEL_HINTS, PHASES
from riverceval.options import DEFAULT_DATASET, DEFAULT_JOBS, DEFAULT_MIN_TOP1, Options, values
from riverceval.reports.formats import FORMATS
from riverceval.text import nfc


class Option(Record):
    help: str
    metavar: str = ""
    """Empty for a switch."""
    read_text: Callable[[str], object] = values.text
    repeatable: bool = False
    joins_lists: bool = False
    """A list stands for one text with commas."""
    short: str = ""
    is_also_a_switch: bool = False
    """Its value may be left out."""
    help_for_opposite: str = ""
    """For a switch that is often on already. The help leaves out the opposites of the others."""

    def read(self, written: object, called: str) -> Any:
        """Check a value from any source. A repeatable option gives a tuple. `called` names it in an error."""
        try:
            if not self.metavar or (self.is_also_a_switch and str(written).lower() in ("true", "false")):
                return _switch(written)
            texts = list(_texts(written))
            if self.repeatable:
                return tuple(map(self.read_text, texts))
            if len(texts) != 1 and not self.joins_lists:
                raise InputError("takes one value")
            return self.read_text(",".join(texts))
        except InputError as error:
            raise InputError(f"{called} {error.cause}", hint=error.hint) from None


def _minimum(metric: str) -> Option:
    return Option(f"fail when {metric} is below this fraction", "X", values.fraction)


OPTIONS = {
    "cases": Option(
        "a suite in any format, or a skill or folder of skills for the cases beside them",
        "PATH",
        values.path,
        repeatable=True,
    ),
    "dataset": Option(f"a folder of planner cases (default: {DEFAULT_DATASET})", "DIR", values.path, repeatable=True),
    "skills": Option(
        "a folder of skills, or builtin (default: ./skills if it exists)", "DIR", values.skills, repeatable=True
    ),
    "phase": Option("upstream, midstream or downstream", "PHASE", values.one_of(PHASES)),
    "lang": Option("the language of rule messages: en or ja", "LANG", values.one_of(LANGUAGES)),
    "excluded-tags": Option("never select skills with these tags", "A,B", values.tags, joins_lists=True),
    "k": Option("only cases whose name contains the text", "TEXT", str),
    "limit": Option("only the first N cases", "N", values.count),
    "staged": Option("take what is staged"),
    "commit": Option("take one commit", "REF"),
    "from": Option("take a range, from its merge base with this ref", "REF"),
    "to": Option("the end of that range (default: HEAD)", "REF"),
    "diff": Option("take a diff file, or - for stdin", "FILE", values.path),
    "pr": Option("take a pull request on GitHub; its URL will do too", "OWNER/NAME#N", values.pull_request),
    "post": Option("keep a summary on that pull request, and comment on each new finding's line"),
    "force": Option("with --post, review a head again that was already reviewed"),
    "comment": Option(
        "keep the report in one comment on this pull request (default in GitHub Actions: the event's)",
        "OWNER/NAME#N",
        values.pull_request,
        is_also_a_switch=True,
    ),
    "allow": Option("a repository whose pull requests to review", "OWNER/NAME", values.repositories, repeatable=True),
    "host": Option("the address to listen on", "ADDRESS"),
    "port": Option("the port to listen on, or 0 for any free one", "N", values.port),
    "repo": Option("the repository (default: the current folder)", "DIR", values.path),
    "empty-ok": Option("pass when the change is empty, as a hook needs"),
    "disable": Option("leave out this rule, named as RULE or SKILL/RULE", "RULE", values.names, repeatable=True),
    "fix": Option("take this commit as a fix, and search for no others", "REF", repeatable=True),
    "since": Option("only fixes from this date on, such as 2024-01-31 or '6 months ago'", "DATE", values.date),
    "grep": Option("a regular expression that marks a fix's message", "PATTERN", values.pattern),
    "max-lines": Option("pass over a change with more changed lines; 0 for no limit", "N", values.count_or_zero),
    "reviewer": Option(
        "heuristic, mock, saved:PATH, openai:MODEL, anthropic:MODEL, github:LOGIN, a blind one such as middle-line, "
        "or a name from the settings",
        "[NAME=]SPEC",
        values.reviewer,
        repeatable=True,
    ),
    "tool": Option("a shell command as a reviewer", "NAME=COMMAND", values.tool, repeatable=True),
    "jobs": Option(f"how many calls run at once (default: {DEFAULT_JOBS})", "N", values.count, short="-j"),
    "timeout": Option("the time for one call, in seconds or as in 90s or 1h30m", "TIME", values.duration),
    "isolate": Option("give each call a private checkout of the head"),
    "allow-empty": Option("read a command's empty output, or a hosted bot's silence, as a clean review"),
    "author": Option("count only this login's comments, in GitHub's review comments", "LOGIN"),
    "repeat": Option("run each case N times", "N", values.count),
    "scheduler": Option("run the calls on this Dask cluster, all at once unless --jobs is given", "ADDRESS"),
    "prompt": Option("a template for models, with {{skills}}, {{diff}} and {{phase}}", "FILE", values.path),
    "max-tokens": Option("the longest reply that a model may give", "N", values.count),
    "temperature": Option("a model's temperature (default: the server's own)", "X", values.temperature),
    "price": Option("US dollars for a million tokens", "MODEL=IN,OUT", values.price_of_model, repeatable=True),
    "recordings": Option("store each reply here, and reuse it while it is current", "DIR", values.path),
    "replay": Option("use only recordings: no call, key or SDK"),
    "refresh": Option("call again, and replace the recordings"),
    "prune": Option("delete this suite's recordings, by these reviewers, that the run does not use"),
    "dry-run": Option("estimate the run's calls, tokens and cost, and make no call"),
    "judge": Option(
        "place, words, openai:MODEL or anthropic:MODEL (default: place, or words if a defect has no file)",
        "SPEC",
        values.judge,
    ),
    "judge-command": Option("a shell command as the judge", "COMMAND"),
    "skip-rubrics": Option("leave rubrics unchecked, and skip the cases that have nothing else"),
    "no-format-check": Option("do not require the Finding, Evidence, Fix, Severity and Confidence labels"),
    "max-span": Option("a finding wider than N lines matches nothing", "N", values.count),
    "gate": Option(
        "fail on a finding this severe or worse: info, low, medium, high, critical or none", "SEVERITY", values.gate
    ),
    "min-recall": _minimum("recall"),
    "min-precision": _minimum("precision"),
    "min-f1": _minimum("F1"),
    "max-false-positive-rate": Option(
        "fail when a larger fraction of the lines marked silentOn is flagged", "X", values.fraction
    ),
    "min-coverage": _minimum("coverage"),
    "min-top1": Option(
        f"fail when top1Match is below this fraction (default: {DEFAULT_MIN_TOP1})", "X", values.fraction
    ),
    "min-score": _minimum("the share of killed mutants"),
    "against": Option("run again with the skills of this git ref, and fail if a case regressed", "REF"),
    "ablate": Option("run each case again without each of its skills, to see what they add"),
    "show-prompt": Option("print what a model would get for this case, and call nobody", "CASE"),
    "compare": Option(
        "compare with a saved run, by its file or history id, and fail if a case regressed", "RUN", values.path
    ),
    "no-compare": Option("do not compare, though the settings name a baseline or a ref"),
    "significant": Option("fail a comparison only when its verdict is worse"),
    "ranker": Option("tags, content, openai:MODEL or anthropic:MODEL", "SPEC", values.ranker),
    "model-hint": Option("the modelHint that wins a tie", "HINT", values.one_of(MODEL_HINTS)),
    "planner-command": Option("score this command in place of the built-in planner", "COMMAND"),
    "report": Option("show the top-1 distribution, and why each case's first skill won"),
    "verbose": Option("show passing cases too, and every detail", short="-v"),
    "show-held-out": Option("name the held-out cases, and show their defects and findings"),
    "format": Option(
        f"{', '.join(FORMATS)} (miucr for reviews only); without a path, on stdout",
        "FORMAT[=PATH]",
        values.output,
        repeatable=True,
        short="-o",
    ),
    "json": Option("print JSON in place of the text"),
    "out": Option("short for --format json=PATH", "PATH", values.file_to_write),
    "save": Option(
        "keep the run in the history (default: for review, eval and runs that call a model)",
        help_for_opposite="do not keep it",
    ),
    "label": Option("a name for the run, in the history and in its comment", "TEXT"),
    "all": Option("the runs of every project"),
    "keep": Option("all but the newest N runs", "N", values.count_or_zero),
    "older-than": Option("the runs before this date, or older than an age such as 30d", "AGE", values.date),
    "yes": Option("delete them, and not just list them"),
    "accept": Option("this finding is a real defect", "ID", repeatable=True),
    "reject": Option("this finding is wrong", "ID", repeatable=True),
    "clean": Option("the change deserves no finding"),
    "expect": Option("a defect, by its line in the new file", "FILE:LINE[=SUMMARY]", values.defect, repeatable=True),
    "name": Option("the case's name (default: from what it expects)", "TEXT"),
    "workflow": Option("also write a GitHub Actions workflow"),
}


def flag(name: str) -> str:
    return f"-{name}" if len(name) == 1 else f"--{name}"


def field(name: str) -> str:
    """The option's name in Python."""
    return "from_" if name == "from" else name.replace("-", "_")


_RENAMED = {
    "skills": ("skills", "folders"),
    "judge": ("judge", "spec"),
    "judge_command": ("judge", "command"),
    "planner_command": ("planner", "command"),
    "gate": ("gates", "severity"),
    "compare": ("comparison", "baseline"),
}


def place_of(command: str, keyword: str) -> tuple[str, str]:
    """The group and the field that hold an option."""
    if (command, keyword) == ("mine", "since"):
        return "mine", "since"
    blank = Options(command=command)
    groups = (name for name in blank.__struct_fields__[4:] if hasattr(getattr(blank, name), keyword))
    return _RENAMED.get(keyword) or (next(groups, "output"), keyword)


def value_of(options: Options, name: str) -> Any:
    group, key = place_of(options.command, field(name))
    return getattr(getattr(options, group), key, None)


def with_values(options: Options, **values: Any) -> Options:
    for keyword, value in values.items():
        group, key = place_of(options.command, keyword)
        options = options.replace(**{group: getattr(options, group).replace(**{key: value})})
    return options


def opposite(switch: str) -> str:
    return switch.removeprefix("no-") if switch.startswith("no-") else f"no-{switch}"


def _switch(written: object) -> bool:
    word = str(written).strip().lower()
    if word not in ("true", "false"):
        raise InputError("must be true or false")
    return word == "true"


def _texts(written: object) -> Iterator[str]:
    """A value as flags would give it. A table stands for NAME=VALUE pairs."""
    if isinstance(written, Mapping):
        yield from (f"{nfc(str(name))}={','.join(_texts(item))}" for name, item in written.items())
    elif isinstance(written, bool):
        raise InputError("must be text or a number")
    elif isinstance(written, str | int | float):
        yield str(written)
    elif isinstance(written, os.PathLike):
        yield os.fsdecode(written)
    elif isinstance(written, Iterable) and not isinstance(written, bytes):
        yield from (text for item in written for text in _texts(item))
    else:
        raise InputError("must be text or a number")
