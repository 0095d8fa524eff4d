"""Answers one call of a tool, in a process of its own, so that a run can be stopped and never holds up the server.

The call is a line of JSON on stdin. Lines of `progress`, and then one of `result` or `error`, go to stdout.
The end of stdin means that nobody waits for the answer any more.
"""

import json
import os
import signal
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from riverceval.calls.caller import Progress, no_progress
from riverceval.commands.commands import perform
from riverceval.commands.history import find_run
from riverceval.errors import InputError
from riverceval.model.record import Json
from riverceval.options import Options
from riverceval.options.assembly import options_from
from riverceval.options.commands import COMMANDS
from riverceval.reports.escaping import printable
from riverceval.servers.mcp_results import short_result
from riverceval.servers.mcp_tools import TOOLS, checked
from riverceval.servers.signals import interrupt_once_on
from riverceval.text import clip

_ERROR_CHARACTERS = 4_000


def answer(name: str, given: Mapping[str, Any], progress: Progress = no_progress) -> Json:
    command, arguments = TOOLS[name].command, checked(name, given)
    if command == "history":
        from riverceval.commands.history_reports import show_run

        finished = show_run(find_run(arguments["id"], anywhere=False), Options(command=command))
    else:
        # Whatever the settings say, an agent's run replaces no baseline, deletes no recording and posts nothing.
        off: Json = {key: False for key in ("prune", "comment") if key in COMMANDS[command].options}
        options = options_from(command, {**arguments, **off, "settings": True})
        output = options.output.replace(files=(), show_held_out=False)
        history = options.history.replace(save=options.history.save is not False)
        finished = perform(options.replace(output=output, history=history), progress)
    assert finished.report
    notes = [*finished.notes, *(("warning", error.headline) for error in finished.unwritten)]
    return short_result(finished.report, finished.run_id, notes, arguments.get("offset", 0))


def main() -> None:
    # The pipes move out of the way of anything that a library or a command reads or prints.
    with open(os.dup(0), "rb", buffering=0) as calls, open(os.dup(1), "w", buffering=1) as replies:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        call = json.loads(calls.readline() or "null")
        if not call:
            return
        interrupt_once_on(signal.SIGINT, signal.SIGTERM)
        threading.Thread(target=_stop_at_the_end_of, args=[os.dup(calls.fileno())], daemon=True).start()

        def send(**message: object) -> None:
            replies.write(json.dumps(message) + "\n")

        try:
            send(result=answer(call["name"], call["arguments"], lambda *counts: send(progress=counts)))
        except (InputError, OSError) as error:
            send(error=printable(clip(str(error), _ERROR_CHARACTERS)))
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)


def _stop_at_the_end_of(pipe: int) -> None:
    os.read(pipe, 1)
    os.kill(os.getpid(), signal.SIGINT)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        main()
