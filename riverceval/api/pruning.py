"""What becomes of the recordings at the end of a run."""

from riverceval.api.finishing import Finished
from riverceval.calls.caller import Caller
from riverceval.core.text import plural


def settle_recordings(finished: Finished, caller: Caller, *, is_sound: bool) -> Finished:
    """Reports one that could not be stored, and prunes. A run `is_sound` when it could replace its baseline."""
    finished = finished._replace(unwritten=[*caller.unwritten[:1], *finished.unwritten])
    if not caller.config.prune:
        return finished
    if not is_sound or finished.kept_baseline or finished.unwritten:
        note = "warning", "nothing was pruned, because the earlier recordings may still be needed"
    else:
        unused = caller.recordings.unused(caller.keys)
        for path in unused:
            path.unlink(missing_ok=True)
        note = "note", f"pruned {plural(len(unused), 'recording')}"
    return finished._replace(notes=[*finished.notes, note])
