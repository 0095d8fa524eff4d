"""The entry point, and the one place where errors become messages and exit codes."""

import gc
import os
import signal
import sys

from riverceval.errors import EXIT_BAD_INPUT, EXIT_INTERRUPTED, InputError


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
        return EXIT_BAD_INPUT
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return EXIT_INTERRUPTED
    finally:
        gc.freeze()  # which skips the collection at exit too


def _run(argv: list[str]) -> int:
    # Imported here, so that a missing dependency gets its message.
    from riverceval.cli.arguments import asks_for_json, parse
    from riverceval.cli.commands import run_command
    from riverceval.cli.terminal import show_errors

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
