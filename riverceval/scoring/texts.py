"""The checks that look for patterns in findings, or at a reviewer's whole text."""

from collections.abc import Iterator, Sequence

from riverceval import limits
from riverceval.model.case import ReplyCheck, ReviewCase
from riverceval.model.finding import Finding
from riverceval.model.run import Problem
from riverceval.model.skill import compiled
from riverceval.scoring.phrases import says
from riverceval.text import clip


def text_problems(case: ReviewCase, findings: Sequence[Finding], answer: str) -> Iterator[Problem]:
    if case.must_include_any and not any(any(map(says(phrase), findings)) for phrase in case.must_include_any):
        yield Problem("missing-phrase", f"expected a finding to say {_listed(case.must_include_any, 'or')}")
    try:
        for pattern in case.must_match:
            if not any(_matches(pattern, finding.message) for finding in findings):
                yield Problem("missing-phrase", f'expected a finding to match "{pattern}"')
        for check in case.reply_checks:
            found = (_reply_has(check, value, findings, answer) for value in check.values)
            if (all(found) if check.needs_all else any(found)) == check.negated:
                verb = "match" if check.how == "regex" else "say"
                what = f"{verb} {_listed(check.values, 'and' if check.needs_all else 'or')}"
                code, negation = ("forbidden-phrase", "not ") if check.negated else ("missing-phrase", "")
                yield Problem(code, f"expected the reply {negation}to {what}")
    except TimeoutError:
        yield Problem("pattern-timeout", "a pattern of the case ran past its time limit", "remove nested repeats")


def _reply_has(check: ReplyCheck, value: str, findings: Sequence[Finding], answer: str) -> bool:
    """The findings are looked at too, because JSON may escape what a message says, and rules write no reply."""
    texts = [answer, "\n".join(f"{finding.place}: {finding.message}" for finding in findings)]
    if check.how == "regex":
        return any(_matches(value, text) for text in texts if text)
    if check.how == "icontains":
        return any(value.casefold() in text.casefold() for text in texts)
    return any(value in text for text in texts) or any(map(says(value), findings))


def _matches(pattern: str, text: str) -> bool:
    return compiled(pattern).search(text, timeout=limits.pattern_seconds(len(text))) is not None


def _listed(phrases: Sequence[str], word: str) -> str:
    return f" {word} ".join(f'"{clip(phrase, 200)}"' for phrase in phrases)
