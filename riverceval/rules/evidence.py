"""Quotes the line that a rule matched, cut to a readable length and without any secret that it holds."""

from collections.abc import Sequence

import regex

from riverceval.globs import matches
from riverceval.model.finding import labels_of
from riverceval.model.skill import Rule, compiled
from riverceval.secrets import HIDDEN, hide_in_code
from riverceval.text import clip, searchable

EVIDENCE_LENGTH = 160
_SEARCHED = 2_000
"""Secrets are looked for this far around the match, so that none is cut in half and missed."""

Span = tuple[int, int]


def quote(path: str, line: str, match: Span, secret_rules: Sequence[Rule]) -> str:
    """The evidence for a finding: the part of the line around the match, with secrets hidden."""
    start = max(match[0] - _SEARCHED, 0)
    text = hide_in_code(_without_secrets(path, line[start : match[1] + _SEARCHED], secret_rules))
    if len(line) > EVIDENCE_LENGTH and match[0] > EVIDENCE_LENGTH // 2:
        # Hiding has moved the match by as much as it shortened the text before it.
        lead = len(hide_in_code(_without_secrets(path, line[start : match[0]], secret_rules)))
        text = "…" + text[max(lead - EVIDENCE_LENGTH // 2, 0) :]
    evidence = clip(" ".join(text.split()), EVIDENCE_LENGTH)
    # Quotes keep an empty line, or one that holds a label of its own, from breaking the message's format.
    is_awkward = not evidence.strip("*_-#> ") or (":" in evidence and labels_of(evidence + "."))
    return f"`{evidence}`" if is_awkward else evidence


def secret_span(match: "regex.Match[str]") -> Span:
    """The group `secret` if it matched, or else the whole match."""
    return match.span("secret") if match.groupdict().get("secret") else match.span()


def _without_secrets(path: str, text: str, rules: Sequence[Rule]) -> str:
    lowered = searchable(text)
    spans: list[Span] = []
    for rule in rules:
        if rule.may_match(lowered) and matches(rule.files or rule.skill_globs, path):
            spans += map(secret_span, compiled(rule.pattern).finditer(text, timeout=rule.timeout_for(text)))
    pieces, at = [], 0
    for first, last in sorted(spans):
        if last > at:
            if first >= at:  # else it overlaps the last secret, and one mark hides both
                pieces += [text[at:first], HIDDEN]
            at = last
    return "".join(pieces) + text[at:]
