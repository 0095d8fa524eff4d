import gc

from riverceval.errors import EXIT_INTERRUPTED
from riverceval.options import Options
from riverceval.servers.server import serve


def run(options: Options, operands: list[str]) -> int:
    gc.enable()  # it runs for weeks
    return 0 if serve(options) else EXIT_INTERRUPTED
