"""The entry point: it prepares the process, and runs the command line."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress

from riverceval.errors import EXIT_BAD_INPUT, EXIT_INTERRUPTED


def main() -> int:
    exit_code = None

    @atexit.register  # first, so that it runs after every other handler, and after threads have ended
    def exit_without_freeing() -> None:
        """Python would free each object and module in turn, though the system takes back all memory at once."""
        if exit_code is not None:
            with suppress(OSError, ValueError):  # a broken stream is left to the usual exit
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(exit_code)

    exit_code = _run()
    return exit_code


def _run() -> int:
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
        from riverceval.cli.commands import run_command_line  # here, so that a missing dependency gets its message

        return run_command_line(sys.argv[1:])
    except ModuleNotFoundError as error:
        print(f"error: {sys.executable} lacks the package {error.name}", file=sys.stderr)
        print("  install riverceval with pip; or in a clone, run scripts/run and activate .venv", file=sys.stderr)
        return EXIT_BAD_INPUT
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return EXIT_INTERRUPTED
