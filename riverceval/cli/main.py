"""The entry point, and the one place where errors become messages and exit codes."""

import gc
import os
import signal
import sys
from importlib import import_module

from riverceval.errors import InputError

_BAD_INPUT, _INTERRUPTED = 2, 130
_MOST_ERRORS_SHOWN = 1_000


def main() -> int:
    if sys.getfilesystemencoding() == "ascii" and not sys.flags.utf8_mode:
        # In a bare C locale, Python could neither open a file with a Japanese name nor pass one to a command.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in "stdout", "stderr":
        if getattr(sys, stream) is None:  # closed by the caller
            setattr(sys, stream, open(os.devnull, "w"))  # noqa: SIM115
    gc.disable()  # nearly all that a run allocates lives to its end, so collecting is wasted
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        return _run(sys.argv[1:])
    except ModuleNotFoundError as error:
        print(f"error: {sys.executable} lacks the package {error.name}", file=sys.stderr)
        print("  install riverceval with pip; or in a clone, run scripts/run and activate .venv", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return _INTERRUPTED
    finally:
        gc.freeze()  # and so is the collection at exit


def _run(argv: list[str]) -> int:
    from riverceval.cli.arguments import parse
    from riverceval.cli.terminal import tell

    try:
        arguments = parse(argv)
        return int(import_module(f"riverceval.cli.commands.{arguments.command}").run(arguments))
    except InputError as error:
        errors = error.errors
    except OSError as error:
        errors = [InputError(error.strerror or str(error), file=error.filename or "")]
    except MemoryError:
        errors = [InputError("out of memory", hint="split the suite, or use --limit")]
    for each in errors[:_MOST_ERRORS_SHOWN]:
        tell("error", each.headline, each.hint)
    if len(errors) > _MOST_ERRORS_SHOWN:
        tell("error", f"and {len(errors) - _MOST_ERRORS_SHOWN:,} more")
    return _BAD_INPUT
