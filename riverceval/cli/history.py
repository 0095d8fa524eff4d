import sys
from collections.abc import Sequence

from msgspec.structs import astuple

from riverceval import limits
from riverceval.cli.terminal import say, tell
from riverceval.colour import wants_colour
from riverceval.commands.history import find_run, list_runs, prune
from riverceval.errors import InputError
from riverceval.history.rows import Row
from riverceval.options import Options
from riverceval.options.assembly import assemble
from riverceval.options.sources import Layer, read_settings
from riverceval.reports.views.history import list_as_json, list_as_text, local_time
from riverceval.text import plural, suggest

_ON_A_SCREEN = 20
_NOT_FOR = {
    "": ("keep", "older-than", "yes"),
    "show": ("since", "limit", "keep", "older-than", "yes"),
    "prune": ("since", "limit"),
}


def run(options: Options, operands: list[str]) -> int:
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
    return 0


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
    for name in (options.output.stdout, *(file.format for file in options.output.files)):
        if name not in formats:
            hint = f"use one of: {', '.join(formats)}; `history show ID` gives one run in any format"
            raise InputError(f"{what} has no {name} format", hint=hint)


def _list(options: Options) -> None:
    _refuse_other_formats(options, "the list of runs", ("text", "json", "html"))
    rows = list_runs(options)
    _write_files(options, rows)
    if options.output.stdout != "text":
        say(_rendered(options.output.stdout or "", rows, options), encoding="utf-8")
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
    old, left, freed = astuple(prune(options))
    if options.output.stdout == "json":
        say(list_as_json(old, f'"deleted": {str(options.history.yes).lower()}, "left": {left}, '), encoding="utf-8")
        return
    _print(old, options, "--json lists them all")
    if not old:
        say(f"Nothing to delete; {plural(left, 'run')} left.\n")
    elif options.history.yes:
        say(f"Deleted {plural(len(old), 'run')} and freed {freed / limits.MIB:,.1f} MiB; {left:,} left.\n")
    else:
        say(f"This would delete {plural(len(old), 'run')} and leave {left:,}. Add --yes to delete.\n")


def _show(options: Options, id: str) -> None:
    from riverceval.cli.printing import show
    from riverceval.commands.history_lookup import document_of
    from riverceval.commands.history_reports import show_run
    from riverceval.reports.formats import json

    row = find_run(id)
    if options.output.stdout == "json" and not options.output.files:
        say(json.dump(document_of(row)), encoding="utf-8")
        return
    finished = show_run(row, options)
    about = [f"the run {row.id} of {local_time(row.started_at)}"]
    about += [f"at commit {row.git_commit[:12]}"] if row.git_commit else []
    about += [f'labelled "{row.label}"'] if row.label else []
    tell("note", ", ".join(about))
    show(finished, options)
    finished.raise_if_unwritten()


def _print(rows: Sequence[Row], options: Options, how_to_see_more: str) -> None:
    shown = rows[:_ON_A_SCREEN] if sys.stdout.isatty() and not options.suite.limit else rows
    say(list_as_text(shown, with_project=options.history.all, colour=wants_colour(sys.stdout)))
    if len(shown) < len(rows):
        say(f"and {len(rows) - len(shown):,} older; {how_to_see_more}\n")


def _write_files(options: Options, rows: Sequence[Row]) -> None:
    if options.output.files:
        from riverceval.commands.history_reports import check_list_paths
        from riverceval.files import write_all

        check_list_paths(options, rows)
        write_all({file.path: _rendered(file.format, rows, options) for file in options.output.files})


def _rendered(format: str, rows: Sequence[Row], options: Options) -> str:
    if format == "html":
        from riverceval.commands.history_reports import draw_trend

        answer, page = draw_trend(rows)
        tell("note", f"the trend page says: {answer}")
        return page
    return list_as_json(rows) if format == "json" else list_as_text(rows, with_project=options.history.all)
