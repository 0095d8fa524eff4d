"""Each command that makes a run. The API does the work, and this shows it."""

import gc

from riverceval.cli.printing import show
from riverceval.cli.terminal import progress_bar, show_errors
from riverceval.commands.commands import perform
from riverceval.errors import EXIT_BAD_INPUT
from riverceval.options import Options

_EXIT_CODES = {"pass": 0, "fail": 1, "error": 3}


def run(options: Options, operands: list[str]) -> int:
    with progress_bar("step" if options.command == "audit" else "call") as show_progress:

        def on_progress(done: int, total: int) -> None:
            gc.enable()  # SDKs and Dask do leave cycles behind
            show_progress(done, total)

        finished = perform(options, on_progress)
    kept: list[object] = [finished]
    kept.append(kept)  # a cycle outlives the process, and freeing a big run piece by piece takes 2% of its time
    show(finished, options)
    for error in finished.unwritten:
        show_errors(error)
    if finished.unwritten:
        return EXIT_BAD_INPUT
    return _EXIT_CODES[finished.report.status] if finished.report else 0
