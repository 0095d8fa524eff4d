import gc
import os
import signal
import sys

from riverceval.cli.terminal import tell
from riverceval.errors import EXIT_INTERRUPTED, missing_extra
from riverceval.options import Options


def run(options: Options, operands: list[str]) -> int:
    try:
        from riverceval.servers.mcp_server import serve
    except ImportError:  # also with an SDK that is too old
        raise missing_extra("mcp", "riverceval mcp") from None
    if sys.stdin and sys.stdin.isatty():
        tell("note", "this speaks MCP on stdin and stdout, and is for a coding agent to start; Ctrl-C ends it")
    gc.enable()
    # The SDK would wait for one more line of input. Runs that are under way see that we are gone, and end themselves.
    for number in signal.valid_signals():
        if signal.getsignal(number) is signal.default_int_handler:
            signal.signal(number, lambda *_: os._exit(EXIT_INTERRUPTED))
    serve()
    return 0
