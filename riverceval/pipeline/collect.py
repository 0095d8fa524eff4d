"""The second stage: a raw reply for each trial, from a recording or a call."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from riverceval.calls.call import Call, Key, Recordable, digests, owner_of
from riverceval.calls.caller import Caller
from riverceval.config import Config
from riverceval.core.reply import Outcome, Reply
from riverceval.core.request import Request
from riverceval.core.skill import Catalogue
from riverceval.core.text import relative
from riverceval.pipeline.parse import read_reply
from riverceval.pipeline.plan import Trial


def collect(trials: Sequence[Trial], caller: Caller) -> list[Outcome]:
    return caller.answer(calls_for(trials, caller.config))


def calls_for(trials: Sequence[Trial], config: Config) -> list[Call]:
    calls = []
    owner = cache(partial(_owner, config))
    for trial in trials:
        reviewer, request = trial.variant.reviewer, trial.assignment.request(trial.repeat)
        recordable = None
        if config.recordings:
            key = _key(trial, request, owner(trial.case.source.suite, trial.variant.catalogue))
            recordable = Recordable(key, partial(_fit_to_store, trial, config.author), reviewer.files_made)
        # The call holds the request and not the case, so that the answers never reach a reviewer or a worker.
        ask = partial(reviewer.review, request)
        calls.append(Call(ask, reviewer.prepare, reviewer.instant, reviewer.exclusive_use_of(request), recordable))
    return calls


def _owner(config: Config, suite: str, catalogue: Catalogue) -> str:
    return owner_of(config.recordings or Path(), suite or ".", catalogue.folders, config.phase)


def _key(trial: Trial, request: Request, owner: str) -> Key:
    """Recordings that users have committed depend on this recipe."""
    parts = {
        "the case's name": request.name,
        "the diff": request.diff.text if request.diff else "",
        "the phase": request.phase or "",
        "the repeat": str(request.repeat),
        **{f'the skill "{skill.id}"': skill.text for skill in request.skills},
    }
    if request.repository and not request.diff:
        parts["the repository"] = request.repository.url or relative(request.repository.path)
    reviewer, shared = trial.variant.reviewer, digests(parts)
    return Key(
        who=trial.variant.name,
        case=request.name,
        repeat=request.repeat,
        suite=trial.case.source.suite or request.name,
        owner=owner,
        inputs=digests(reviewer.identity(request)) | shared,
        earlier_inputs=digests(reviewer.earlier_identity(request)) | shared,
        shipped=reviewer.shipped_inputs(request),
    )


def _fit_to_store(trial: Trial, author: str, reply: Reply) -> Reply:
    """Readable and without credentials, but still raw, so that a recording is parsed as the live reply is."""
    return reply._replace(text=read_reply(reply, trial.case.diff, author).text)
