"""The `history` command: the list of runs, `show ID` and `prune`."""

import sys
from collections.abc import Sequence

from riverceval import limits
from riverceval.cli.printing import show
from riverceval.colour import paint, wants_colour
from riverceval.commands.history import (
    check_list_paths,
    find_run,
    list_runs,
    prune,
    run_of,
    show_run,
)
from riverceval.errors import InputError
from riverceval.files import write_all
from riverceval.history.rows import Row
from riverceval.history.store import Store
from riverceval.history.trend_page import draw_trend
from riverceval.options import Options
from riverceval.options.assembly import assemble
from riverceval.options.sources import Layer, read_settings
from riverceval.reports.escaping import one_line, printable_json, without_commands
from riverceval.reports.formats.text import table_lines
from riverceval.reports.report import Table
from riverceval.terminal import say, say_json, tell
from riverceval.text import clip, dollars, plural, suggest

_ON_A_SCREEN = 20
_COLOURS = {"PASS": "green", "FAIL": "red", "ERROR": "magenta"}
_NOT_FOR = {
    "": ("keep", "older-than", "yes"),
    "show": ("since", "limit", "keep", "older-than", "yes"),
    "prune": ("since", "limit"),
}


def run(options: Options, operands: list[str]) -> None:
    action, *ids = operands or [""]
    if action not in _NOT_FOR or len(ids) != (action == "show"):
        hint = suggest(action, {"show", "prune"} - {action}) or "for example: riverceval history show 3f09c1a7"
        raise InputError("history takes nothing, `show ID` or `prune`", hint=hint)
    _refuse_idle_options(options, action)
    if action == "show":
        _show(options, ids[0])
    elif action == "prune":
        _prune(options)
    else:
        _list(options)


def _refuse_idle_options(options: Options, action: str) -> None:
    """Passed over in silence, `prune --since` would delete more than was meant. The settings may hold any of them."""
    for name in _NOT_FOR[action]:
        value = options.value_of(name)
        if value != Options().value_of(name):
            settings = assemble("history", Layer(), read_settings())
            if value != settings.value_of(name):
                hint = "it is for `riverceval history prune`" if name in _NOT_FOR[""] else "it is for the list of runs"
                raise InputError(f"history {action}".strip() + f" takes no --{name}", hint=hint)


def _refuse_other_formats(options: Options, what: str, formats: Sequence[str]) -> None:
    for name in options.output.formats:
        if name not in formats:
            hint = f"use one of: {', '.join(formats)}; `history show ID` gives one run in any format"
            raise InputError(f"{what} has no {name} format", hint=hint)


def _list(options: Options) -> None:
    _refuse_other_formats(options, "the list of runs", ("text", "json", "html"))
    rows = list_runs(options)
    if options.output.files:
        check_list_paths(options, rows)
        write_all({file.path: _render(file.format, rows, options) for file in options.output.files})
    if options.output.stdout != "text":
        say(_render(options.output.stdout or "", rows, options), encoding="utf-8")
    elif rows:
        _print(rows, options, "--limit N lists more")
    else:
        where = "" if options.history.all else " for this project"
        when = " in that time" if options.history.since else ""
        say(f"No run is saved{where}{when}. Those of review and eval are, and any that calls a model or has --save.\n")


def _prune(options: Options) -> None:
    _refuse_other_formats(options, "prune", ("text", "json"))
    if options.output.files:
        raise InputError("prune writes no file", hint="redirect its output")
    pruned = prune(options)
    old, left = pruned.runs, pruned.left
    if options.output.stdout == "json":
        say(_as_json(old, deleted=options.history.yes, left=left), encoding="utf-8")
        return
    _print(old, options, "--json lists them all")
    if not old:
        say(f"Nothing to delete; {plural(left, 'run')} left.\n")
    elif options.history.yes:
        say(f"Deleted {plural(len(old), 'run')} and freed {pruned.freed_bytes / limits.MIB:,.1f} MiB; {left:,} left.\n")
    else:
        say(f"This would delete {plural(len(old), 'run')} and leave {left:,}. Add --yes to delete.\n")


def _show(options: Options, id: str) -> None:
    row = find_run(id)
    if options.output.stdout == "json" and not options.output.files:
        say_json(Store().document(row.id))
        return
    finished = show_run(row, options)
    about = [f"the run {row.id} of {row.local_time}"]
    about += [f"at commit {row.git_commit[:12]}"] if row.git_commit else []
    about += [f'labelled "{row.label}"'] if row.label else []
    tell("note", ", ".join(about))
    show(finished, options)
    finished.raise_if_unwritten()


def _print(rows: Sequence[Row], options: Options, how_to_see_more: str) -> None:
    shown = rows[:_ON_A_SCREEN] if sys.stdout.isatty() and not options.suite.limit else rows
    say(_as_text(shown, with_project=options.history.all, colour=wants_colour(sys.stdout)))
    if len(shown) < len(rows):
        say(f"and {len(rows) - len(shown):,} older; {how_to_see_more}\n")


def _render(format: str, rows: Sequence[Row], options: Options) -> str:
    if format == "html":
        answer, page = draw_trend(rows, run_of)
        tell("note", f"the trend page says: {answer}")
        return page
    return _as_json(rows) if format == "json" else _as_text(rows, with_project=options.history.all)


def _as_json(rows: Sequence[Row], **further_keys: object) -> str:
    return printable_json({"kind": "history", **further_keys, "runs": [row.to_json() for row in rows]})


def _as_text(rows: Sequence[Row], *, with_project: bool, colour: bool = False) -> str:
    columns = {
        "id": [row.id for row in rows],
        "started": [row.local_time for row in rows],
        "command": [row.command for row in rows],
        "status": [row.verdict for row in rows],
        "result": [_cell(row.result, 56) for row in rows],
        "spent": [dollars(row.spent_usd) if row.spent_usd else "" for row in rows],
        "label": [_cell(row.label, 60) for row in rows],
        "project": [one_line(row.project) if with_project else "" for row in rows],
        "suite or change": [_cell(row.subject, 80) + (" (some cases)" if row.partial else "") for row in rows],
    }
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    if not filled:
        return ""
    header, *lines = table_lines(Table("", list(filled), list(zip(*filled.values(), strict=True))), ruled=False)
    if colour:  # no cell before the verdict can hold its word
        lines = [
            line.replace(row.verdict, paint(row.verdict, _COLOURS.get(row.verdict, "")), 1)
            for row, line in zip(rows, lines, strict=True)
        ]
    return without_commands("".join(f"{line}\n" for line in (header, *lines)))


def _cell(text: str, most: int) -> str:
    return clip(one_line(text), most)
