"""The Markdown of the summary and of an inline comment. Whatever a reviewer or a pull request wrote stays text."""

import re
import textwrap
from collections.abc import Container, Iterator, Sequence

from riverceval.fences import prose_and_code
from riverceval.github.state import State, Tracked, by_urgency, encode_state, lost, shrink_to_fit
from riverceval.model.finding import LABEL, Finding, labels_of, plain_labels
from riverceval.model.record import Record
from riverceval.reports.escaping import one_line, printable
from riverceval.reports.formats.markdown import COMMENT_BYTES, escape
from riverceval.text import clip

_MESSAGE_CHARACTERS = 6_000  # escaping can make a text seven times as long
_ROW_CHARACTERS = 240
_ONLY_ROW_CHARACTERS = 1_500  # for a finding that has no inline comment to be read in
_SPARE_BYTES = 600  # for the marker, the headings, and the lines that say what is left out

_ESCAPED_AT_ONCE = 900  # `escape` cuts a longer text
_CODE_SPAN = r"(?<!`)`([^`]+)`(?!`)"
# GitHub does nothing with these inside code, but riverceval and other bots read a comment's raw text.
_UNSAFE_AS_CODE = r"(?m)<!--|@|```|^\s*/\w"


class Outcome(Record):
    """What the summary says about the last run."""

    gates: Sequence[str] = ()
    """Those that failed."""
    failures: Sequence[str] = ()
    """The reviewers that failed."""
    remarks: Sequence[str] = ()


def shortened(finding: Finding, paths: Container[str]) -> Finding:
    """The finding, short enough for a comment."""
    file = finding.file if finding.file in paths else clip(finding.file, 1_000)
    skill, rule = (name and clip(name, 100) for name in (finding.skill, finding.rule))
    message = clip(finding.message.replace("\r\n", "\n"), _MESSAGE_CHARACTERS)
    return finding.replace(file=file, message=message, skill=skill, rule=rule)


def inline_text(finding: Finding) -> str:
    heading = f"**{(finding.severity or 'unrated').capitalize()}**"
    heading += f" · {escape(finding.origin)}" if finding.origin else ""
    return "\n\n".join([heading, *as_paragraphs(_one_label_per_line(finding) or "It has no message.")])


def summary_text(whole: State, outcome: Outcome) -> str:
    ordered, state = sorted(whole.findings, key=by_urgency), shrink_to_fit(whole)
    still_open = [each for each in ordered if each.status != "resolved"]
    resolved = ordered[len(still_open) :]
    opening, closing = "\n\n".join(_opening(state, bool(still_open), outcome)), encode_state(state)
    room = COMMENT_BYTES - _SPARE_BYTES - len(opening.encode()) - len(closing)
    of_open = _table(still_open, room * 4 // 5 if resolved else room)
    of_resolved = _table(resolved, room - len(of_open.encode()))
    blocks = [opening, f"### Open ({len(still_open)})", of_open, f"### Resolved ({len(resolved)})", of_resolved]
    return "\n\n".join([*filter(None, blocks), closing])


def _opening(state: State, has_open: bool, outcome: Outcome) -> Iterator[str]:
    icon = "⚠️" if outcome.failures else "❌" if outcome.gates else "💬" if has_open or outcome.remarks else "✅"
    yield f"## {icon} riverceval review"
    head = f"`{state.head[:7]}`"
    if outcome.failures:
        who = escape(clip(", ".join(outcome.failures), 200))
        yield f"**The review of {head} failed:** {who} gave no usable answer, so nothing is resolved. The log says why."
    else:
        gates = "".join(f" {escape(clip(gate, 200))}." for gate in outcome.gates[:3])
        yield f"Reviewed {head} with {escape(state.reviewers)}.{gates}"
    for remark in [*outcome.remarks[:4], *lost(state)]:
        yield f"> **Warning:** {escape(clip(remark, 300))}"


def _table(findings: Sequence[Tracked], room: int) -> str:
    rows = []
    for row in map(_row, findings):
        room -= len(row.encode()) + 1
        if room < 0:
            break
        rows.append(row)
    table = "\n".join(["| Severity | Where | Finding |", "| --- | --- | --- |", *rows]) if rows else ""
    rest = len(findings) - len(rows)
    return f"{table}\n\nAnd {rest:,} more, left out to fit GitHub's size limit." if rest else table


def _row(tracked: Tracked) -> str:
    finding = tracked.finding
    labels = labels_of(finding.message)
    message = (
        " — Fix: ".join(filter(None, (labels["Finding"], labels.get("Fix"))))
        if "Finding" in labels
        else finding.message
    )
    text = as_line(clip(message or finding.origin, _ROW_CHARACTERS if tracked.has_comment else _ONLY_ROW_CHARACTERS))
    note = " _(from an earlier review, and not checked again)_" if tracked.status == "unchecked" else ""
    return f"| {finding.severity or 'unrated'} | {escape(finding.place)} | {text}{note} |"


def _one_label_per_line(finding: Finding) -> str:
    if "Finding" not in labels_of(finding.message):
        return finding.message
    message = re.sub(rf"(?<=\S)[ \t]+(?={LABEL.pattern})", "\n", plain_labels(finding.message))
    return re.sub(rf"(?mi)^Severity: {finding.severity}$", "", message)  # the heading has it


def as_line(text: str) -> str:
    """The text as one line of Markdown that cannot act: code stays code, and all other markup is escaped."""
    parts = enumerate(prose_and_code(text))
    text = "\n".join(f"`{part.replace('`', ' ')}`" if index % 2 else part for index, part in parts)
    quoted = ""
    for index, part in enumerate(re.split(_CODE_SPAN, one_line(text))):
        if index % 2 == 0:
            piece = _escaped(part)
        elif "|" in part or re.search(_UNSAFE_AS_CODE, part):
            piece = f"<code>{_as_entities(part)}</code>"
        else:
            piece = f"`{part}`"
        quoted += f" {piece}" if quoted.endswith("`") and piece.startswith("`") else piece  # two spans must not touch
    return re.sub(r"^/", r"\\/", quoted.strip())  # as in /approve


def as_paragraphs(text: str) -> Iterator[str]:
    """Like `as_line`, but keeps code blocks. They lose their language, so that none is a suggestion to commit."""
    for index, part in enumerate(prose_and_code(text)):
        if index % 2 == 0:
            yield from filter(None, map(as_line, part.split("\n")))
        elif re.search(_UNSAFE_AS_CODE, part):
            yield f"<pre>{_as_entities(printable(part))}</pre>"
        else:
            yield f"```\n{printable(part)}\n```"


def _as_entities(code: str) -> str:
    """Code that looks the same, but has no character that Markdown, a table or a bot would act on."""
    return re.sub(r"[!#$&*/:<>@\[\\\]_`|~]", lambda sign: f"&#{ord(sign[0])};", code)


def _escaped(text: str) -> str:
    """Keeps the spaces at both ends."""
    words = " ".join(map(escape, textwrap.wrap(text.strip(), _ESCAPED_AT_ONCE, break_on_hyphens=False)))
    before, after = (" " if end.isspace() else "" for end in (text[:1], text[-1:]))
    return f"{before}{words}{after}" if words else before
