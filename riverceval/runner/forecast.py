"""In place of the later stages, under `--dry-run`: what the trials would call and cost."""

from collections.abc import Sequence
from statistics import fmean

from riverceval.calls.call import attempt
from riverceval.calls.caller import Caller
from riverceval.judges.asking import AskingJudge
from riverceval.judges.base import Judge
from riverceval.judges.questions import Question
from riverceval.model.finding import Finding
from riverceval.model.forecast import Forecast, ReviewerForecast, Tokens
from riverceval.model.reply import Outcome, Reply
from riverceval.runner.collect import calls_for
from riverceval.runner.judge_calls import judge_call, recorded_as
from riverceval.runner.parse import parse
from riverceval.runner.plan import Trial
from riverceval.text import CHARACTERS_IN_A_TOKEN, tokens_in

_USUAL_REPLY_TOKENS = 500


def forecast(trials: Sequence[Trial], judge: Judge, caller: Caller) -> Forecast:
    trials = [trial for trial in trials if not trial.is_skipped]
    calls = calls_for(trials, caller.options)
    recorded = [reply if isinstance(reply := caller.recorded(call), Reply) else None for call in calls]
    forecasts = []
    for name, variant in {trial.variant.name: trial.variant for trial in trials}.items():
        own = [(trial, reply) for trial, reply in zip(trials, recorded, strict=True) if trial.variant.name == name]
        called = [] if variant.reviewer.instant else [trial for trial, reply in own if not reply]
        prompts = [trial.variant.reviewer.prompt_for(trial.assignment.request(trial.repeat)) or "" for trial in called]
        tokens = estimate_tokens(prompts, name, variant.max_tokens, caller) if all(prompts) else None
        known = sum(reply is not None for _, reply in own)
        forecasts.append(ReviewerForecast(name, len(own), known, len(called), tokens, variant.price))
    if not isinstance(judge, AskingJudge):
        return Forecast(reviewers=tuple(forecasts))
    replies = [
        reply or (attempt(call.ask) if call.instant else None) for reply, call in zip(recorded, calls, strict=True)
    ]
    return Forecast(reviewers=tuple(forecasts), judge=_of_judge(trials, replies, judge, caller))


def _of_judge(
    trials: Sequence[Trial], replies: Sequence[Outcome | None], judge: AskingJudge, caller: Caller
) -> ReviewerForecast:
    """A reply that is still to come is taken to need a verdict, and to be of the usual length."""
    options, prompts, recorded = caller.options, [], 0
    stand_in = Reply(findings=(Finding("", message="x" * _USUAL_REPLY_TOKENS * CHARACTERS_IN_A_TOKEN),))
    for trial, reply in zip(trials, replies, strict=True):
        (review,) = parse([trial], [reply or stand_in], options.reviewers.author)
        if isinstance(review, Reply) and (question := Question.about(trial.case, review)).is_open:
            if isinstance(caller.recorded(judge_call(trial, question, judge, options)), Reply):
                recorded += 1
            else:
                prompts.append(judge.prompt_for(question.content) or "")
    tokens = estimate_tokens(prompts, recorded_as(judge), options.calls.max_tokens, caller) if all(prompts) else None
    return ReviewerForecast(
        judge.info.name,
        recorded + len(prompts),
        recorded,
        len(prompts),
        tokens,
        options.calls.price_of(options.judge.model),
    )


def estimate_tokens(prompts: Sequence[str], who: str, max_tokens: int, caller: Caller) -> Tokens:
    """A reply is taken to be as long as the recorded ones, stale or not."""
    earlier = caller.recordings.replies_of(who) if caller.options.calls.recordings else ()
    lengths = [count for reply in earlier if isinstance(count := reply.stats.get("outputTokens"), int)]
    usual = min(fmean(lengths or [_USUAL_REPLY_TOKENS]), max_tokens)
    return Tokens(sum(map(tokens_in, prompts)), round(usual * len(prompts)), max_tokens * len(prompts))
