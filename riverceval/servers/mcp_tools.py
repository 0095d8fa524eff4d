"""The tools that an agent gets: what their arguments may be, how they run, and what they answer.

None of them can name a command, a model or an address. Those come from the project's settings alone.
"""

import os
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import UNSET

from riverceval.calls.caller import Progress, no_progress
from riverceval.commands.dispatch import perform
from riverceval.commands.history import find_run, show_run
from riverceval.errors import InputError, respell_flags
from riverceval.history.rows import figures_of
from riverceval.model.finding import SEVERITIES, Finding, weight_of
from riverceval.model.record import Json, Record
from riverceval.model.run import PlannerRun, ReviewRun
from riverceval.options import OPTIONS, Options, values
from riverceval.options.assembly import options_from
from riverceval.options.commands import COMMANDS
from riverceval.options.sources import TOP, keywords_of, read_settings
from riverceval.reports.entries import Entry
from riverceval.reports.escaping import printable
from riverceval.reports.report import Report
from riverceval.text import clip, relative, suggest_or_list

_ERROR_CHARACTERS = 4_000
_MOST_ITEMS = 25
_MOST_REASONS = 5
_MOST_CHARACTERS = 1_000


class Tool(Record):
    command: str
    description: str
    arguments: tuple[str, ...]
    required: tuple[str, ...] = ()

    def schema(self) -> Json:
        properties = {name: {**_type_of(name), "description": _DESCRIPTIONS[name]} for name in self.arguments}
        schema = {"type": "object", "properties": properties, "additionalProperties": False}
        return {**schema, "required": [*self.required]} if self.required else schema

    def names_for_flags(self) -> dict[str, str]:
        """What messages call each option: the tool's argument, or else the setting, or else the user's flag."""
        names = {}
        for keyword, name in keywords_of(self.command).items():
            option = OPTIONS[name]
            if argument := next((each for each in (name, keyword) if each in self.arguments), None):
                names[option.flag] = f"`{argument}`"
            elif option.why_no_setting:
                names[option.flag] = f"`{option.flag}` on the command line"
            else:
                names[option.flag] = f"the setting `{name}`"
        return names


def _type_of(argument: str) -> Json:
    """The JSON Schema of an argument. Most are options, and follow their declaration."""
    if argument in _OWN_TYPES:
        return _OWN_TYPES[argument]
    option = OPTIONS[argument]
    if option.parse is values.count:
        return {"type": "integer", "minimum": 0}
    return {"type": "string" if option.metavar else "boolean"}


_OWN_TYPES: dict[str, Json] = {
    "gate": {"type": "string", "enum": [*SEVERITIES, "none"]},
    "reviewers": {"type": "array", "items": {"type": "string"}},
    "id": {"type": "string"},
    "offset": {"type": "integer", "minimum": 0},
}
# Not the options' help, which offers what an agent may not use: stdin, models, and paths outside the project.
_DESCRIPTIONS = {
    "staged": "Review what is staged in git.",
    "commit": "Review this commit.",
    "from": "Review a range, from its merge base with this ref.",
    "to": "The end of that range. The default is HEAD.",
    "diff": "Review this diff file, a path inside the project.",
    "gate": "A finding of this severity or above fails the review.",
    "cases": "A suite, or a skill's folder, inside the project. The default is the project's own.",
    "dataset": "A planner dataset inside the project. The default is the project's own.",
    "k": "Only the cases whose name contains this text.",
    "limit": "Only the first N cases. 0 is all of them.",
    "reviewers": "Names of reviewers or tools in riverceval.toml, or heuristic for the skills' own rules.",
    "against": "Run again with the skills of this git ref, and fail if a case is now worse.",
    "compare": "The id of an earlier run, or its file inside the project. Fail if a case is now worse.",
    "label": "A name for the run in the history.",
    "id": "The id that a run returned.",
    "offset": "Skip this many findings or failures.",
}
_OF_A_SUITE = ("k", "limit", "against", "compare", "label")

TOOLS = {
    "review_run": Tool(
        "review",
        "Review one change with the project's review skills. Name exactly one of: staged, commit, from (with to), "
        "or diff. Returns the findings, the most severe first.",
        ("staged", "commit", "from", "to", "diff", "gate", "reviewers", "label"),
    ),
    "review_get": Tool(
        "history",
        "Fetch the result of an earlier run of any of these tools, or the rest of a long one. It runs nothing.",
        ("id", "offset"),
        required=("id",),
    ),
    "fixtures_run": Tool(
        "fixtures",
        "Test the review skills against their cases, and say why each failing case failed. Use it after editing a "
        "skill; with against, it tells whether the edit made any case worse.",
        ("cases", "reviewers", *_OF_A_SUITE),
    ),
    "planner_run": Tool(
        "planner",
        "Test which skills are selected for the changes of a dataset, and which comes first. Use it after editing a "
        "skill's description, globs or tags.",
        ("dataset", *_OF_A_SUITE),
    ),
    "eval_run": Tool(
        "eval",
        "Score reviewers against the known defects of a suite: precision, recall and F1.",
        ("cases", "reviewers", *_OF_A_SUITE),
    ),
}


def _check_arguments(name: str, given: Mapping[str, Any]) -> Json:
    """The arguments as keywords of the API. Agents often send null, "" or 0 for one that they do not mean to set."""
    from jsonschema import Draft202012Validator  # slow to load

    tool = TOOLS[name]
    for key in given:
        if key not in tool.arguments:
            raise InputError(f'{name} takes no "{clip(key, 60)}"', hint=suggest_or_list(key, tool.arguments))
    arguments = {key: value for key, value in given.items() if value not in (None, "", [], 0)}
    for error in Draft202012Validator(tool.schema()).iter_errors(arguments):
        key = str(error.path[0]) if error.path else tool.required[0]
        raise InputError(clip(error.message, 200), place=key, hint=_DESCRIPTIONS[key])
    for key, value in arguments.items():
        try:
            arguments[key] = _confine(key, value, tool.command)
        except InputError as error:
            raise error.within("", key) from None
    return arguments


def _confine(key: str, value: Any, command: str) -> Any:
    """The value to pass on. Raises InputError for one that reaches outside the project or its settings."""
    if isinstance(value, str) and "\0" in value:
        raise InputError("holds a NUL character", hint="leave it out")
    if key in ("commit", "from", "to", "against") and value.strip().startswith("-"):
        raise InputError(f'"{clip(value, 100)}" is not a git ref', hint="name a branch, a tag or a commit")
    if key == "compare" and value.isalnum() and not os.path.lexists(value):
        return find_run(value, anywhere=False).id
    if key in ("diff", "cases", "dataset", "compare"):
        return _path_in_project(value)
    if key == "reviewers":
        return [_defined_reviewer(name, command) for name in value]
    return int(value) if isinstance(value, float) else value  # JSON's 2.0 is an integer


def _path_in_project(written: str) -> str:
    """The resolved path. It must exist, or the API might try another spelling that was not checked here."""
    path, project = Path(os.path.realpath(written)), Path.cwd()
    hint = f"give the path of a file or folder under {project}"
    if not path.is_relative_to(project):
        raise InputError(f'"{clip(written, 200)}" is outside the project', hint=hint)
    if relative(path) == "-":
        raise InputError("stdin cannot be read here", hint=hint)
    if not (os.path.isfile(path) or os.path.isdir(path)):
        raise InputError(f'there is no file or folder "{clip(written, 200)}"', hint=hint)
    return relative(path)


def _defined_reviewer(name: str, command: str) -> str:
    layers = [layer for table, layer in read_settings().items() if table in (TOP, command)]
    known = ["heuristic", *(each for layer in layers for each in layer.defined)]
    if name not in known:
        hint = f"{suggest_or_list(name, known)} (the user adds others under [reviewers.NAME] in riverceval.toml)"
        raise InputError(f'the settings define no reviewer "{clip(name, 100)}"', hint=hint)
    return name


def answer(name: str, given: Mapping[str, Any], progress: Progress = no_progress) -> Json:
    """Runs a tool, and returns its result in short. Raises InputError for bad arguments."""
    command, arguments = TOOLS[name].command, _check_arguments(name, given)
    if command == "history":
        finished = show_run(find_run(arguments["id"], anywhere=False), Options(command=command))
    else:
        # Whatever the settings say, an agent's run replaces no baseline, deletes no recording and posts nothing.
        off: Json = {key: False for key in ("prune", "comment") if key in COMMANDS[command].options}
        options = options_from(command, {**arguments, **off, "settings": True})
        output = options.output.replace(files=(), show_held_out=False)
        history = options.history.replace(save=options.history.save is not False)
        finished = perform(options.replace(output=output, history=history), progress)
    assert finished.report
    notes = [*finished.notes, *(("warning", error.headline) for error in finished.unwritten)]
    return _short_result(finished.report, finished.run_id, notes, arguments.get("offset", 0))


def answer_or_error(name: str, given: Mapping[str, Any], progress: Progress) -> Json | str:
    """The task of a worker. A text is an error message for the agent."""
    try:
        return answer(name, given, progress)
    except (InputError, OSError) as error:
        if isinstance(error, InputError):
            error.respell(TOOLS[name].names_for_flags())
        return printable(clip(str(error), _ERROR_CHARACTERS))


def _short_result(report: Report, id: str, notes: Sequence[tuple[str, str]], offset: int) -> Json:
    """One page of a run, in few words, because an agent pays for each. Held-out cases stay unnamed."""
    run = report.run
    assert isinstance(run, ReviewRun | PlannerRun)
    command = run.meta.command if isinstance(run, ReviewRun) else "planner"
    names = TOOLS[f"{command}_run"].names_for_flags()
    result: Json = {"id": id or None, "status": report.status, "summary": respell_flags(report.summary_line, names)}
    if report.answer:
        result["answer"] = respell_flags(" ".join([report.answer, *report.caveats]), names)
    findings = sorted(report.findings, key=weight_of, reverse=True)
    failures = sorted(report.failures_to_show(), key=lambda entry: entry.status != "error")
    page = slice(offset, offset + _MOST_ITEMS)
    if command == "review":
        result["findings"] = [_finding(each, report.findings_folder) for each in findings[page]]
    result["failures"] = [_failure(entry, report, names) for entry in failures[page]]
    if (more := max(len(findings), len(failures)) - page.stop) > 0:
        how = f"review_get with offset {page.stop} gives the next" if id else "narrow the run to see them"
        result["more"] = f"{more:,} more; {how}"
    if run.comparison:
        held_out = {each.name for results in run.results.values() for each in results if each.held_out}
        for change in ("regressed", "improved"):
            result[change] = [name for name in run.comparison.names(change) if name not in held_out][:_MOST_ITEMS]
    result["stats"] = {each.pop("name"): _without_nulls(each) for each in figures_of(run)}
    for reviewer in run.reviewers if isinstance(run, ReviewRun) else ():
        estimate, outside = reviewer.summary.precision_estimate, reviewer.summary.outside_change
        further = {"precisionEstimate": estimate and estimate.to_json(), "outsideChange": outside or None}
        result["stats"][reviewer.name] |= _without_nulls(further)
    if warnings := [*(text for kind, text in notes if kind == "warning"), *report.warnings]:
        result["warnings"] = [respell_flags(each, names) for each in warnings[:_MOST_ITEMS]]
    return dict(_shortened(result))


def _finding(finding: Finding, folder: str) -> Json:
    return _without_nulls(finding.replace(file=finding.file and folder + finding.file, id=UNSET).to_json())


def _failure(entry: Entry, report: Report, names: Mapping[str, str]) -> Json:
    where = entry.source and f"{entry.source.file}:{entry.source.line}"
    lines = islice(report.details(entry), _MOST_REASONS)
    reasons = [respell_flags(str(line), names) if line.kind == "hint" else str(line) for line in lines]  # others quote
    return _without_nulls({"case": report.label(entry), "status": entry.status, "source": where, "why": reasons})


def _without_nulls(values: Json) -> Json:
    return {key: value for key, value in values.items() if value is not None}


def _shortened(value: Any) -> Any:
    """JSON with its texts clipped and made printable, and its shares rounded."""
    if isinstance(value, dict):
        return {_shortened(key): _shortened(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_shortened, value))
    if isinstance(value, float):
        return float(f"{value:.4g}") if value < 1 - 1e-4 else value  # never up to 1, which would claim too much
    return printable(clip(value, _MOST_CHARACTERS)) if isinstance(value, str) else value
