"""Reads what a hosted bot writes in a review's body or in the conversation: findings, a verdict, or a notice."""

import hashlib
import html
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import unquote

from riverceval.fences import split_blocks
from riverceval.model.finding import Finding
from riverceval.model.record import Record
from riverceval.parsers.findings import make_finding
from riverceval.parsers.reading import Reading
from riverceval.text import clip

_OPENING_CHARACTERS = 400
_LINE_CHARACTERS = 2_000

_LINES = r"(?P<first>[1-9]\d{0,8})(?: ?[-\u2013] ?[LR]?(?P<last>\d{1,9}))?"
_PATH = r"(?P<path>[\w@./-]{0,200}(?:[./][A-Za-z][\w-]{0,60}|file))"
_BULLET = r" ?(?:[-*+]|\d{1,3}\.) +"
_STARTS = (
    rf"(?:{_BULLET})?[*`]++(?P<path>(?=[^`*:]*[A-Za-z])[^`*:]++)[*`]*+(?::|, lines? ){_LINES}"
    r"(?=[`*]|\s*(?:$|[(:]))[`*:]*(?: \(\[link\]\S+)?",
    rf"(?P<path>)`{_LINES}`:",  # CodeRabbit, inside a block that names the file
    rf"https?://\S+?/blob/\w+/(?P<path>[^\s#]+)#L{_LINES}\s*$",  # Codex
    rf"(?:<details><summary>)?<a href=\S+#diff-(?P<path>\w{{64}})R{_LINES}\S>",  # Qodo, by the digest of the path
)
"""How a line begins a finding."""
_MENTION = rf"(?<![^\s`*(\[]){_PATH}`?(?::|#L|,? (?:at |on |\()?lines? ){_LINES}\b"
_ROW = rf"\|[ `]*{_PATH}[ `]*(?::|\| ?){_LINES}[ `]*\|"
_TABLE_OF_FINDINGS = r"(?im)^\|(?:.*\|)?[ *]*(?:issue|finding|problem|severity)[ *]*\|"
_FILE_HEADING = rf"(?:#+ |\*\*|File:)[*` ]*+(?:File:[*` ]*)?{_PATH}[*`: ]*$"
_BELOW_A_FILE_HEADING = rf"(?:{_BULLET})?\**(?P<path>)Lines?[:* ]+{_LINES}(?:\**:|\**\s*$)\**"
_FILE_BLOCK = r"(\S.*) \(\d+\)"
_GENERAL_REMARKS = r"(?i).*high.level feedback:\s*$"
_END = r"\s*(?:</?details|</summary>|</blockquote>|</td>|<su[bp]>|(?:---+|\*\*\*+)\s*$|#{1,3} )"
_NOT_FINDINGS = (
    r"(?i)\W*(?:additional (?:comments|context|locations)|prompt (?:for|to) |(?:walkthrough|learnings)(?: [a-z]|$))"
)
"""The titles of blocks that hold praise, or repeat the findings."""

_CLEAN = (
    r"(?i)\bno (?!other|further)(?:\w+ ){0,2}(?:comments|issues|bugs|feedback|problems)\b|didn.t find any"
    r"|looks? (?:great|good)\b|\bLGTM\b|comments posted: 0"
)
_RESERVATION = r"(?i)\b(?:apart from|but|except|however)\b"
_COUNT = (
    r"(?i)comments posted: (\d+)|generated (\d+) comment|found (\d+) (?:\w+ )?(?:issue|bug)|\bbugs \((\d+)\)"
    r"|(?:outside diff(?: range comments)?|nitpick comments|suppressed comments|low confidence) \((\d+)\)"
)
# Each has the bot or its account as its subject, so that a summary of a change to a rate limiter is none.
_NOTICE = (
    r"(?im)(?:unable to|n(?:o|.)t able to|could ?n(?:o|.)t|can(?:no|.)t|failed to|(?:has|did) ?n(?:o|.)t) "
    r"(?:review(?:ed)?(?= (?:this|the|your|any) (?:pull|pr\b|files|change|diff)|[.:,]|$)"
    r"|(?:start|complete|generate|perform) (?:a|the|this) (?:code )?review)"
    r"|^\W*(?:sorry\W+(?:@\S+ )?)?(?:you|your (?:\w+ )?(?:account|organi[sz]ation|team|plan)|(?<=@)\S+)"
    r"(?: ha(?:ve|s)|.ve) (?:reached|exceeded|hit|used|run out of)\b.{0,80}(?:limit|quota|credits)"
    r"|(?:^[^\w\n*+-]*(?:rate|usage|quota)|\breview) (?:limit )?(?:exceeded|reached)(?: ?[^\w ]|$)"
    r"|^\W*(?:auto |code )?reviews? (?:skipped|paused|failed|in progress)(?: ?[^\w ]|$)"
    r"|\A\W*(?:\w+ ){0,2}(?:couldn.t run|encountered an error|is (?:now )?reviewing|currently processing|went wrong)"
    r"|too (?:large|big) (?:for \w+ )?to review|too many files (?:changed )?(?:for|to) review"
    r"|your (?:free )?trial has (?:ended|expired)|your (?:private )?repo\w* does not have access|\A\W*to use \w+ here"
    r"|larger than the review limit|upgrade for code reviews"
    r"|\breview (?:could ?n(?:o|.)t be|was (?:skipped|not)|timed out)|\A\W*skipp\w+ (?:\w+ ){0,2}review"
    r"|(?:^|[.!] )please (?:try again|wait|upgrade)\b"
)
_STATUS = (
    r"(?i)\b(?:quota|credits|subscription|trial|seats?|billing|(?:rate|usage|spend\w*|review) limit|internal error"
    r"|(?:not|n.t)(?: be| been)? reviewed|is (?:paused|working)|(?:preparing|starting) (?:\w+ )?review"
    r"|reviews? (?:\w+ )?(?:cancell?ed|disabled|paused|queued))\b"
)
"""In a short post that says nothing of the change, these make a notice however it is worded."""
_ABOUT_THE_CHANGE = (
    r"(?i)\b(?:overview|summary)\b"
    r"|(?:\A\W*|\b(?:it|change|pr|pull request|patch|commit) )(?:add|change|fixe|handle|introduce|remove|update)s\b"
    r"|\A\W*th(?:e|is) (?:change|pr|pull request|patch|commit) (?!is|was|has|exceeds)\w+s\b"
)
_ONLY_A_SUMMARY = r"(?i)\W*(?:summary of changes|pr summary by|reviewer.s guide)"
_COMMIT = (
    r"(?i)(?:reviewed commit|for commit|until commit|between [0-9a-f]{40} and)\W{1,6}(?:\S{0,200}/commit/)?"
    r"([0-9a-f]{7,64})\b|^https?://\S+?/blob/([0-9a-f]{40})/"
)


class Post(Record):
    """What one review's body, or one comment in the conversation, says."""

    findings: tuple[Finding, ...] = ()
    announced: int = 0
    """How many findings it says that there are, here or inline."""
    notice: str = ""
    """The words in which it says that there was no review."""
    says_clean: bool = False
    is_only_a_summary: bool = False
    """It describes the change, and does not review it."""
    commit: str = ""
    """The commit that it says it is about."""


def read_post(body: str, reading: Reading, paths: Iterable[str] = ()) -> Post:
    """`paths` are those of the change, for links that name a file by its digest."""
    text = re.sub(r"(?m)^(?:> ?)+", "", body.replace("\r\n", "\n"))
    commit = re.search(_COMMIT, text, re.MULTILINE)
    text = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", text)
    prose = _without_tags("".join(block.text for block in split_blocks(text) if block.code is None))
    opening = re.sub(r"\[![A-Z]+\]", "", prose).strip()[:_OPENING_CHARACTERS]
    notice, is_only_a_summary = _is_a_notice(opening), bool(re.match(_ONLY_A_SUMMARY, opening))
    opens_clean = re.search(_CLEAN, opening) and not re.search(_RESERVATION, opening)
    by_digest = {hashlib.sha256(path.encode(errors="replace")).hexdigest(): path for path in paths}
    return Post(
        findings=tuple(_findings(text, reading, by_digest, takes_mentions=not (notice or opens_clean))),
        announced=max((int("".join(count)[:9]) for count in re.findall(_COUNT, prose)), default=0),
        notice=clip(" ".join(opening.split()), 200) if notice else "",
        says_clean=bool(re.search(_CLEAN, prose)) and not (notice or is_only_a_summary),
        is_only_a_summary=is_only_a_summary,
        commit=(commit[1] or commit[2]).lower() if commit else "",
    )


def _is_a_notice(opening: str) -> bool:
    if notice := re.search(_NOTICE, opening):
        return not re.search(_CLEAN, opening[: notice.start()])
    is_a_review = any(re.search(sign, opening) for sign in (_CLEAN, _COUNT, _MENTION, _ABOUT_THE_CHANGE))
    return len(opening) < _OPENING_CHARACTERS and not is_a_review and bool(re.search(_STATUS, opening))


def _findings(text: str, reading: Reading, by_digest: Mapping[str, str], *, takes_mentions: bool) -> Iterator[Finding]:
    """A finding runs from the line that gives its place to the end of its block.

    With `takes_mentions`, any other line that names a place is a finding by itself.
    """
    entries: list[tuple[str, list[str | None], list[str]]] = []
    is_open = is_general = False
    file_above = ""
    starts = [*_STARTS, _ROW] if re.search(_TABLE_OF_FINDINGS, text) else [*_STARTS]
    for line, titles, is_code in _lines_in_blocks(text):
        start = next(filter(None, (re.match(each, line[:_LINE_CHARACTERS]) for each in starts)), None)
        if any(re.match(_NOT_FINDINGS, title) for title in titles):
            is_open = is_general = False
        elif start and not is_code:
            in_file = re.fullmatch(_FILE_BLOCK, titles[-1]) if titles else None
            path = unquote(by_digest.get(start["path"], start["path"])) or (in_file[1] if in_file else file_above)
            entries.append((path, [start["first"], start["last"]], [line[start.end() :]]))
            is_open = True
        elif not is_code and (heading := re.match(_FILE_HEADING, line[:_LINE_CHARACTERS])):
            starts += [] if file_above else [_BELOW_A_FILE_HEADING]
            file_above, is_open, is_general = heading["path"], False, False
        elif not is_code and re.match(_END, line):
            is_open = is_general = False
        elif is_open:
            entries[-1][2].append(line)
        elif is_code or line.startswith(("|", "<summary")):
            continue
        elif is_general and (bullet := re.match(_BULLET, line)):
            entries.append(("", [], [line[bullet.end() :]]))
        elif takes_mentions and (mention := re.search(_MENTION, line[:_LINE_CHARACTERS])):
            entries.append((mention["path"], [mention["first"], mention["last"]], [line]))
        else:
            is_general = is_general or bool(re.match(_GENERAL_REMARKS, line))
    for path, lines, parts in entries:
        message = _without_tags("\n".join(parts)).strip()
        if path or message:
            yield make_finding(reading, path, lines, [message])


def _lines_in_blocks(text: str) -> Iterator[tuple[str, list[str], bool]]:
    """Each line or piece of code, the titles of the `<details>` blocks that it is in, and whether it is code."""
    titles: list[str] = []
    for block in split_blocks(text):
        prose = block.text if block.code is None else ""
        for tag in re.finditer(r"<(/?)details\b|<summary>(.*?)(?:</summary>|$)", prose):
            if tag[2] is not None:
                titles[-1:] = [_without_tags(tag[2]).strip()]
            else:
                titles = titles[:-1] if tag[1] else [*titles[-9:], ""]
        yield block.text.rstrip("\n"), titles, block.code is not None


def _without_tags(text: str) -> str:
    """Only the tags that bots lay their posts out with, so that `List<Item>` in a finding stays."""
    tags = "a|b|blockquote|br|code|d[dlt]|details|div|h[1-6]|i|img|p|picture|source|strong|su[bp]|summary|table|t[dr]"
    return html.unescape(re.sub(rf"</?(?:{tags})(?: [^<>]*|/)?>", "", text))
