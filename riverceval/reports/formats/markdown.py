"""Markdown for a pull request comment or a job summary."""

import re
from collections.abc import Iterator
from itertools import islice

from riverceval.reports.entries import Entry
from riverceval.reports.escaping import one_line
from riverceval.reports.report import Line, Report, Section, Table
from riverceval.text import clip, duration

COMMENT_BYTES = 65_000  # GitHub takes 65,536 characters in a comment
_CUT = "_The rest is left out to fit GitHub's size limit. The HTML and JSON reports have all of it._\n"
_ICONS = {"PASS": "✅", "DONE": "☑️", "FAIL": "❌", "ERROR": "⚠️"}
_MOST_DETAILS = 12
_MOST_ROWS = 200
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# GitHub looks for these after it has read the Markdown, so a backslash does not stop them. A code span does.
_LINK_SIGN = "|".join(
    [
        r"@",  # a mention, an e-mail address or user@commit
        r"#\d|(?<![a-z])gh-\d",  # an issue
        r"://|//\w|www\.",
        r"(?<![a-z\d])(?=\d*[a-f])[\da-f]{7,40}(?![a-z\d])",  # a commit
        r"cve-\d|ghsa-",  # an advisory
        r":(?:[a-z][\w+-]*|[+-]1):",  # an emoji
    ]
)
# A span takes in the whole word, so two never touch. It has no backtick, which would end it, and no table's `|`.
_IN_WORD = r"[\w@#/%=&~+$.:!?-]"
_LINK = rf"(?<!{_IN_WORD}){_IN_WORD}*?(?:{_LINK_SIGN})(?:{_IN_WORD}+(?<![.:!?]))?"
_INLINE_MARKUP = r"[\\`*\[\]<>&|~$]|:(?=:)|(?<![^\W_])_|_(?![^\W_])"  # an underscore inside a word is no emphasis
_BLOCK_MARKUP = r"^#|^[+-](?![^ -])|^(?P<list_number>\d{1,9})[.)](?![^ ])"
_SPECIAL = rf"(?P<link>(?ai:{_LINK}))|{_INLINE_MARKUP}|{_BLOCK_MARKUP}"


def render(report: Report, most_bytes: int = COMMENT_BYTES) -> str:
    """The report, cut after the last whole block that fits in `most_bytes`."""
    blocks: list[str] = []
    room = most_bytes - len(_CUT)
    for block in _blocks(report.for_readers_elsewhere()):
        room -= len(block.encode()) + 2
        if room < 0:
            return "\n\n".join([*blocks, _CUT])
        blocks.append(block)
    return "\n\n".join(blocks) + "\n"


def escape(text: str) -> str:
    """Text on one line, in which GitHub sees no markup, link or mention."""
    return re.sub(_SPECIAL, _escaped, one_line(clip(text, 1_000)).strip(" "))


def _escaped(match: re.Match[str]) -> str:
    if match["link"]:
        return f"`{match[0]}`"
    if number := match["list_number"]:
        return f"{number}\\{match[0][-1]}"
    return _ENTITIES.get(match[0], "\\" + match[0])


def _blocks(report: Report) -> Iterator[str]:
    yield f"## {_ICONS[report.verdict]} {report.title}: {report.verdict}"
    if report.answer:
        yield " ".join([f"**{escape(report.answer)}**", *map(escape, report.caveats)])
    yield f"{escape(report.summary_line)} ({escape(report.heading)})"
    yield from (f"> **Warning:** {escape(warning)}" for warning in report.warnings[:_MOST_DETAILS])
    if report.facts:
        yield _table(Table("", [label for label, _ in report.facts], [[value for _, value in report.facts]]))
    for table in filter(None, [report.scorecard, *report.tables]):
        yield f"### {escape(table.title)}\n\n{_table(table)}"
    yield from map(_section, report.sections)
    for finding in report.findings:
        yield f"- **{escape(finding.place)}** ({finding.severity or 'unrated'}): {escape(finding.message)}"
    title, failures = report.examples() if report.examples_of else ("", report.failures_to_show())
    if title:
        yield f"### {title}"
    for entry in failures:
        outcome = f" ({escape(report.word(entry))})" if entry.outcome else ""
        head = f"{_ICONS[entry.status.upper()]} **{entry.status_word}** {escape(report.label(entry))}{outcome}"
        yield f"{head}\n\n" + _bullets(report.details(entry), _MOST_DETAILS)
    yield from map(_section, report.known_failures)
    if report.next_step:
        yield escape(str(report.next_step))
    if report.entries:
        overview = _table(_overview(report))
        yield f"<details><summary>All {report.entry_noun.lower()}</summary>\n\n{overview}\n\n</details>"


def _section(section: Section) -> str:
    return f"### {escape(section.title)}\n\n" + _bullets(iter(section.lines), _MOST_ROWS // 4)


def _overview(report: Report) -> Table:
    timed = any(entry.duration_ms is not None for entry in report.entries)

    def row(entry: Entry) -> list[str]:
        stats = ", ".join(f"{key} {value}" for key, value in entry.stats.items())
        time = "" if entry.duration_ms is None else duration(entry.duration_ms)
        return [report.label(entry), report.word(entry), *([time, stats] if timed else [])]

    return Table("", ["name", "status", *(["time", "stats"] if timed else [])], list(map(row, report.entries)))


def _table(table: Table) -> str:
    header, *rows = (
        "| " + " | ".join(escape(str(cell)) for cell in row) + " |" for row in [table.header, *table.rows[:_MOST_ROWS]]
    )
    more = f"\n\nAnd {len(table.rows) - _MOST_ROWS:,} more rows." if len(table.rows) > _MOST_ROWS else ""
    return (
        "\n".join([header, "|" + " --- |" * len(table.header), *rows])
        + more
        + (table.note and f"\n\n{escape(table.note)}")
    )


def _bullets(lines: Iterator[str | Line], most: int) -> str:
    shown = [f"- {escape(str(line))}" for line in islice(lines, most)]
    more = sum(1 for _ in lines)
    return "\n".join([*shown, f"- and {more:,} more"] if more else shown)
