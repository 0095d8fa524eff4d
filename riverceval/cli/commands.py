"""The table of commands. Each function here has its command's work done, prints the result and returns the exit code.

This is the one place that imports riverceval's own modules on use, so that a command loads only what it needs.
"""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterable

from riverceval.cli.terminal import progress_bar, say, show_errors, tell
from riverceval.errors import EXIT_BAD_INPUT, EXIT_INTERRUPTED, missing_extra
from riverceval.options import Options
from riverceval.reports.escaping import one_line, without_commands
from riverceval.reports.formats import json

_EXIT_CODES = {"pass": 0, "fail": 1, "error": 3}


def run_command(options: Options, operands: list[str]) -> int:
    return _COMMANDS[options.command](options, operands)


def _make_run(options: Options, operands: list[str]) -> int:
    from riverceval.cli.printing import show
    from riverceval.commands.dispatch import perform

    with progress_bar("step" if options.command == "audit" else "call") as show_progress:

        def on_progress(done: int, total: int) -> None:
            gc.enable()  # SDKs and Dask do leave cycles behind
            show_progress(done, total)

        finished = perform(options, on_progress)
    show(finished, options)
    for error in finished.unwritten:
        show_errors(error)
    if finished.unwritten:
        return EXIT_BAD_INPUT
    return _EXIT_CODES[finished.status]


def _history(options: Options, operands: list[str]) -> int:
    from riverceval.cli import history

    return history.run(options, operands)


def _triage(options: Options, operands: list[str]) -> int:
    from riverceval.cli import triage

    return triage.run(options, operands)


def _mine(options: Options, operands: list[str]) -> int:
    from riverceval.commands.mine import mine

    for warning in options.warnings:
        tell("warning", warning)
    with progress_bar("case") as progress:
        mined = mine(options, progress)
    for warning, hint in mined.warnings():
        tell("warning", warning, hint)
    _print(mined.summary(options.suite.limit))
    return 0


def _skills(options: Options, operands: list[str]) -> int:
    from riverceval.commands.skills import list_or_check

    listing = list_or_check(options.skills, operands)
    for warning in listing.warnings:
        tell("warning", warning)
    if options.output.stdout == "json":
        say(json.dump(listing.document), encoding="utf-8")
    else:
        _print(listing.lines)
    return 0


def _add(options: Options, operands: list[str]) -> int:
    from riverceval.commands.add import add

    _print(add(options, operands, tell))
    return 0


def _init(options: Options, operands: list[str]) -> int:
    from riverceval.commands.init import init

    _print(init(options.init, *operands))
    return 0


def _serve(options: Options, operands: list[str]) -> int:
    try:
        from riverceval.servers.webhooks import serve
    except ImportError:
        raise missing_extra("serve", "serve") from None
    gc.enable()  # it runs for weeks
    return 0 if serve(options) else EXIT_INTERRUPTED


def _mcp(options: Options, operands: list[str]) -> int:
    try:
        from riverceval.servers.mcp_server import serve
    except ImportError:  # also with an SDK that is too old
        raise missing_extra("mcp", "riverceval mcp") from None
    if sys.stdin and sys.stdin.isatty():
        tell("note", "this speaks MCP on stdin and stdout, and is for a coding agent to start; Ctrl-C ends it")
    gc.enable()
    # On a signal, the SDK would wait for one more line of input. Runs in progress see that we are gone, and stop.
    for number in signal.valid_signals():
        if signal.getsignal(number) is signal.default_int_handler:
            signal.signal(number, lambda *_: os._exit(EXIT_INTERRUPTED))
    serve()
    return 0


def _print(lines: Iterable[str]) -> None:
    say(without_commands("".join(f"{one_line(line)}\n" for line in lines)))


_COMMANDS: dict[str, Callable[[Options, list[str]], int]] = {
    "fixtures": _make_run,
    "planner": _make_run,
    "eval": _make_run,
    "review": _make_run,
    "compare": _make_run,
    "audit": _make_run,
    "history": _history,
    "triage": _triage,
    "mine": _mine,
    "skills": _skills,
    "add": _add,
    "init": _init,
    "serve": _serve,
    "mcp": _mcp,
}
