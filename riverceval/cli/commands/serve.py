import gc

from riverceval.config import Config
from riverceval.errors import EXIT_INTERRUPTED
from riverceval.servers.server import serve


def run(config: Config, operands: list[str]) -> int:
    gc.enable()  # it runs for weeks
    return 0 if serve(config) else EXIT_INTERRUPTED
