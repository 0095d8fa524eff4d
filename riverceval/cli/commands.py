"""Runs a command line: the table of commands, and the one place where errors become messages and exit codes.

A command's module is imported on use, so that each command loads only what it needs.
"""

import gc
import os
import signal
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from riverceval.cli.arguments import asks_for_json, parse
from riverceval.errors import EXIT_BAD_INPUT, EXIT_INTERRUPTED, InputError, missing_extra
from riverceval.options import Options
from riverceval.terminal import progress_bar, say_lines, show_errors, tell, warn

if TYPE_CHECKING:
    from riverceval.commands.finishing import Finished

_EXIT_CODES = {"pass": 0, "fail": 1, "error": 3}


def run_command_line(argv: list[str]) -> int:
    options = None
    try:
        options, operands = parse(argv)
        return run_command(options, operands)
    except InputError as raised:
        error = raised
    except OSError as raised:
        error = InputError(raised.strerror or str(raised), file=raised.filename or "")
    except MemoryError:
        error = InputError("out of memory", hint="split the suite, or use --limit")
    show_errors(error, as_json=options.output.stdout == "json" if options else asks_for_json(argv))
    return EXIT_BAD_INPUT


def run_command(options: Options, operands: list[str]) -> int:
    if options.command in ("improve", "mine", "mcp", "serve"):
        gc.enable()  # they run for long, and the SDKs leave cycles behind
    match options.command:
        case "add" | "init" | "skills" | "triage":
            import_module(f"riverceval.commands.{options.command}").run(options, operands)
        case "history":
            import_module("riverceval.cli.history").run(options, operands)
        case "mine":
            return _mine(options)
        case "mcp":
            _serve_mcp()
        case "serve":
            return _serve_webhooks(options)
        case "improve":
            return _exit_code(import_module("riverceval.cli.improve").run(options))
        case _:
            return _make_run(options)
    return 0


def _make_run(options: Options) -> int:
    from riverceval.cli.printing import show
    from riverceval.commands.dispatch import perform

    with progress_bar("step" if options.command == "audit" else "call") as show_progress:

        def on_progress(done: int, total: int) -> None:
            gc.enable()  # SDKs and Dask do leave cycles behind
            show_progress(done, total)

        finished = perform(options, on_progress)
    show(finished, options)
    return _exit_code(finished)


def _exit_code(finished: "Finished") -> int:
    for error in finished.unwritten:
        show_errors(error)
    return EXIT_BAD_INPUT if finished.unwritten else _EXIT_CODES[finished.status]


def _mine(options: Options) -> int:
    from riverceval.commands.mine import mine

    warn(options.warnings)
    mined = mine(options)
    for warning, hint in mined.warnings():
        tell("warning", warning, hint)
    say_lines(mined.summary(options.suite.limit))
    for failure in mined.vetting.failures:
        show_errors(failure)
    if not mined.cases:
        raise InputError("no case is left", file=mined.suite, hint="search further, or bring one back with --fix REF")
    return _EXIT_CODES["error" if mined.vetting.failures else "pass"]


def _serve_webhooks(options: Options) -> int:
    try:
        from riverceval.servers.webhooks import serve
    except ImportError:
        raise missing_extra("serve", "serve") from None
    return 0 if serve(options) else EXIT_INTERRUPTED


def _serve_mcp() -> None:
    try:
        from riverceval.servers.mcp_server import serve
    except ImportError:  # also with an SDK that is too old
        raise missing_extra("mcp", "riverceval mcp") from None
    if sys.stdin and sys.stdin.isatty():
        tell("note", "this speaks MCP on stdin and stdout, and is for a coding agent to start; Ctrl-C ends it")
    # On a signal, the SDK would wait for one more line of input. Runs in progress see that we are gone, and stop.
    for number in signal.valid_signals():
        if signal.getsignal(number) is signal.default_int_handler:
            signal.signal(number, lambda *_: os._exit(EXIT_INTERRUPTED))
    serve()
