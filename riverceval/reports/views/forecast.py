"""The lines of `--dry-run`."""

from collections.abc import Iterator

from riverceval.model.forecast import Forecast, ReviewerForecast
from riverceval.text import dollars, plural


def forecast_lines(forecast: Forecast) -> Iterator[str]:
    yield from (f"would prune {path}" for path in forecast.prune)
    for each in forecast.reviewers:
        yield _line(f"{each.name}: would make", each)
    if forecast.judge:
        yield _line(f"judge {forecast.judge.name}: would make at most", forecast.judge)


def _line(opening: str, each: ReviewerForecast) -> str:
    calls = f"{opening} {plural(each.calls, 'call')}; {each.recorded:,} of {each.reviews:,} recorded already"
    return f"{calls}; {_estimate(each)}" if each.tokens and each.calls else calls


def _estimate(reviewer: ReviewerForecast) -> str:
    assert reviewer.tokens
    tokens = f"about {reviewer.tokens.sent:,} tokens in and {reviewer.tokens.received:,} out"
    cost, most = reviewer.cost(), reviewer.cost(at_most=True)
    if cost is None or most is None:
        return f"{tokens} (--price adds the cost)"
    return f"{tokens}, or {dollars(cost)} ({dollars(most)} if every reply runs to --max-tokens)"
