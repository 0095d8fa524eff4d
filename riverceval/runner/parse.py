"""The third stage: from each raw reply to its findings, without any credential."""

from collections.abc import Sequence

from riverceval.errors import ReviewerError
from riverceval.model.case import ReviewCase
from riverceval.model.reply import Failure, Outcome, Reply
from riverceval.runner.plan import Trial
from riverceval.secrets import environment_secrets, hide_in_reply


def parse(trials: Sequence[Trial], outcomes: Sequence[Outcome], author: str = "") -> list[Outcome]:
    if not any(map(_is_raw, outcomes)):
        return list(outcomes)
    secrets = environment_secrets()
    return [_parsed(outcome, trial.case, author, secrets) for trial, outcome in zip(trials, outcomes, strict=True)]


def read_reply(reply: Reply, case: ReviewCase, author: str, secrets: list[str] | None = None) -> Reply:
    """Raises ReviewerError for a reply that is no review."""
    if reply.findings is not None:
        return reply
    from riverceval.parsers import parse_reply  # its patterns are slow to compile, and rules need none of them

    review = parse_reply(reply, case.diff, author, accepts_prose=case.accepts_prose)
    public = "\n".join([case.diff.text if case.diff else "", *{finding.file for finding in review.findings}])
    if (text := hide_in_reply(reply.text, public, secrets)) != reply.text:
        reply = reply.replace(text=text)
        review = parse_reply(reply, case.diff, author, accepts_prose=case.accepts_prose)
    return reply.replace(
        findings=review.findings, stats=review.stats, answer=review.answer, warnings=(*reply.warnings, *review.warnings)
    )


def _is_raw(outcome: Outcome) -> bool:
    return isinstance(outcome, Reply) and outcome.findings is None


def _parsed(outcome: Outcome, case: ReviewCase, author: str, secrets: list[str]) -> Outcome:
    if isinstance(outcome, Failure) or outcome.findings is not None:
        return outcome
    try:
        review = read_reply(outcome, case, author, secrets)
    except ReviewerError as error:
        return Failure.of(error, outcome.duration_ms).replace(replayed=outcome.replayed)
    # The text is as big as the findings, and only these two kinds of check read it.
    return review if case.rubric or case.reply_checks else review.replace(text="", answer="", folders=())
