"""The second stage: a raw reply for each trial, from a recording or a call."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from riverceval.calls.call import Call, Key, Recordable, digests, owner_of
from riverceval.calls.caller import Caller
from riverceval.model.reply import Outcome, Reply
from riverceval.model.request import Request
from riverceval.options import Options
from riverceval.runner.parse import read_reply
from riverceval.runner.plan import Trial
from riverceval.text import relative

_NOT_ASKED = Reply(findings=())


def collect(trials: Sequence[Trial], caller: Caller, before_paying: Callable[[], None] | None = None) -> list[Outcome]:
    """`before_paying` can stop the run before any model or command is called."""
    asked = [trial for trial in trials if not trial.is_skipped]
    outcomes = iter(caller.answer(calls_for(asked, caller.options), before_paying))
    return [_NOT_ASKED if trial.is_skipped else next(outcomes) for trial in trials]


def calls_for(trials: Sequence[Trial], options: Options) -> list[Call]:
    calls = []
    for trial in trials:
        reviewer, request = trial.variant.reviewer, trial.assignment.request(trial.repeat)
        recordable = None
        if options.calls.recordings:
            key = _key(trial, request, owner_of_trial(trial, options))
            recordable = Recordable(key, partial(_fit_to_store, trial, options.reviewers.author), reviewer.files_made)
        # The call holds the request and not the case, so that the answers never reach a reviewer or a worker.
        ask = partial(reviewer.review, request)
        calls.append(Call(ask, reviewer.prepare, reviewer.instant, reviewer.exclusive_use_of(request), recordable))
    return calls


def owner_of_trial(trial: Trial, options: Options) -> str:
    suite, variant = trial.case.source.suite or ".", trial.variant
    # A skill's own cases stay its own, whichever other skills are loaded with it.
    skill = variant.catalogue.find(trial.case.own_skill)
    folders = ["builtin" if skill.home == "builtin" else skill.path] if skill else variant.catalogue.folders
    if skill and skill.home == "builtin":
        suite = "builtin"  # they lie wherever riverceval is installed
    return owner_of(options.calls.recordings or Path(), suite, folders, options.skills.phase, variant.reviewer.home)


def _key(trial: Trial, request: Request, owner: str) -> Key:
    """Recordings that users have committed depend on this recipe."""
    parts = {
        "the case's name": request.name,
        "the diff": request.diff.text if request.diff else "",
        "the phase": request.phase or "",
        "the repeat": str(request.repeat),
        **{f'the skill "{skill.id}"': skill.text for skill in request.skills},
    }
    if request.context:
        parts["the context"] = request.context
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
        committed=trial.committed,
    )


def _fit_to_store(trial: Trial, author: str, reply: Reply) -> Reply:
    """Readable and without credentials, but still raw, so that a recording is parsed as the live reply is."""
    return reply.replace(text=read_reply(reply, trial.case, author).text)
