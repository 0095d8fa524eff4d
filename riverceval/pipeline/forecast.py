"""In place of the later stages, under `--dry-run`: what the trials would call and cost."""

import math
from collections.abc import Sequence
from statistics import fmean

from riverceval.calls.caller import Caller
from riverceval.core.forecast import ReviewerForecast, Tokens
from riverceval.core.reply import Reply
from riverceval.pipeline.collect import calls_for
from riverceval.pipeline.plan import Trial

_CHARACTERS_IN_A_TOKEN = 4
_USUAL_REPLY_TOKENS = 500


def forecast(trials: Sequence[Trial], caller: Caller) -> tuple[ReviewerForecast, ...]:
    is_recorded = [isinstance(caller.recorded(call), Reply) for call in calls_for(trials, caller.config)]
    forecasts = []
    for name, variant in {trial.variant.name: trial.variant for trial in trials}.items():
        own = [(trial, known) for trial, known in zip(trials, is_recorded, strict=True) if trial.variant is variant]
        called = [] if variant.reviewer.instant else [trial for trial, known in own if not known]
        prompts = [variant.reviewer.prompt_for(trial.assignment.request(trial.repeat)) or "" for trial in called]
        tokens = estimate_tokens(prompts, name, variant.max_tokens, caller) if all(prompts) else None
        recorded = sum(known for _, known in own)
        forecasts.append(ReviewerForecast(name, len(own), recorded, len(called), tokens, variant.price))
    return tuple(forecasts)


def estimate_tokens(prompts: Sequence[str], who: str, max_tokens: int, caller: Caller) -> Tokens:
    """A reply is taken to be as long as the recorded ones, stale or not."""
    earlier = caller.recordings.replies_of(who) if caller.config.recordings else ()
    lengths = [count for reply in earlier if isinstance(count := reply.stats.get("outputTokens"), int)]
    usual = min(fmean(lengths or [_USUAL_REPLY_TOKENS]), max_tokens)
    return Tokens(sum(map(_tokens_in, prompts)), round(usual * len(prompts)), max_tokens * len(prompts))


def _tokens_in(text: str) -> int:
    """Outside ASCII, a character is about a token."""
    plain = len(text.encode("ascii", "ignore"))
    return math.ceil(plain / _CHARACTERS_IN_A_TOKEN) + len(text) - plain
