"""Reads River Review's fixtures in Markdown. Each is a page with a change and the expected behaviour.

A page is the input of a promptfoo test, or else a case of its own.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from riverceval import limits
from riverceval.diffs.parser import parse_diff
from riverceval.errors import InputError
from riverceval.fences import Block, split_blocks
from riverceval.files import read_text
from riverceval.loader.suites.reading import CaseFilter, Suite
from riverceval.model.case import ReviewCase, Source
from riverceval.model.record import Record
from riverceval.text import nfc, relative

BARE_DIFF = re.compile(r"^(?:diff --git |--- .*\n\+\+\+ )", re.MULTILINE)
_EXPECTED = re.compile(r"^#{2,3} +Expected Behaviou?r\b.*\n?", re.MULTILINE | re.IGNORECASE)
_INPUT = re.compile(r"## +(?:Input|Diff)\b", re.IGNORECASE)
_REVEALS_THE_ANSWER = re.compile(r"## +(?:Description|Expect|Notes?\b|Why\b|Rationale|Answer)", re.IGNORECASE)
_HUNK = re.compile(r"^[ \t>]*@@ -\d", re.MULTILINE)
_DIFF_HEADER = re.compile(r"^(?:diff --git |\+\+\+ |@@ )", re.MULTILINE)


class Page(Record):
    """The parts of a fixture."""

    diff: str
    context: str
    expected: str
    harmless: str
    """All its sections and code, less those that tell the answer."""
    has_a_change: bool
    """Also if it is written where or how `diff` is not read from."""


def read_fixtures(paths: Sequence[Path], case_filter: CaseFilter) -> Suite[ReviewCase]:
    folder = paths[0].parent
    pages = {path: read_page(read_text(path, limits.SUITE_BYTES, lenient=True)) for path in paths}
    with_diffs = [path for path in paths if pages[path].has_a_change]
    warnings = [
        f"{relative(path)}: is not run, because it has no diff" for path in paths if not pages[path].has_a_change
    ]
    names = [case_filter.prefix + nfc(path.stem) for path in with_diffs]
    cases, errors = [], []
    for index in case_filter.choose(names, folder) if names else ():
        path = with_diffs[index]
        try:
            cases.append(_fixture_case(pages[path], Source(relative(path), 1, index, relative(folder), names[index])))
        except InputError as error:
            errors.append(error)
    return Suite(folder, names, cases, errors, lambda: paths, warnings)


def read_page(text: str) -> Page:
    """Split a fixture. Its title and description give the answer away, so they are in none of the parts."""
    before, expected = _split_at_expected(text)
    blocks = list(_blocks(before))
    has_an_input_section = any(_INPUT.match(block.text) for block in blocks)
    diffs, context, is_input, has_begun = [], [], not has_an_input_section, False
    for block in blocks:
        if has_an_input_section and block.text.startswith("## "):
            has_begun = has_begun or bool(_INPUT.match(block.text))
            is_input = has_begun and not _REVEALS_THE_ANSWER.match(block.text)
        if is_input and block.language in ("diff", "patch", "") and _DIFF_HEADER.search(block.unindented_code):
            diffs.append(block.unindented_code)
        elif is_input and has_an_input_section and not _INPUT.match(block.text):
            context.append(block.text)
    harmless, has_a_change = "".join(_harmless(blocks)).strip(), bool(diffs or (expected and _HUNK.search(before)))
    return Page("".join(diffs), "".join(context).strip(), expected.strip(), harmless, has_a_change)


def _harmless(blocks: Sequence[Block]) -> Iterator[str]:
    heading = ""
    for block in blocks:
        heading = block.text if block.text.startswith("## ") else heading
        if not _REVEALS_THE_ANSWER.match(heading) and (heading or block.code is not None):
            yield block.text


def _fixture_case(page: Page, source: Source) -> ReviewCase:
    if not page.diff:
        hint = 'put it under "## Input Diff", between the lines ```diff and ```'
        raise InputError("has a diff that cannot be read", file=source.file, hint=hint)
    if not page.expected:
        hint = 'say under "## Expected Behavior" what a review must do'
        raise InputError("has a diff, but expects nothing", file=source.file, hint=hint)
    return ReviewCase(
        source.name, source, parse_diff(page.diff, source.file), context=page.context, rubric=(page.expected,)
    )


def _split_at_expected(text: str) -> tuple[str, str]:
    """At the heading outside every fence. Where a fence was left open, at the last one."""
    offset, heading = 0, None
    for block in _blocks(text):
        if heading := _EXPECTED.match(text, offset):
            break
        offset += len(block.text)
    heading = heading or next(reversed(list(_EXPECTED.finditer(text))), None)
    return (text[: heading.start()], text[heading.end() :]) if heading else (text, "")


def _blocks(text: str) -> Iterator[Block]:
    """A fence may be indented, as in a list item. But in a diff that has no fence itself, that is a line of context."""
    diff = BARE_DIFF.search(text)
    is_bare = diff and not re.search("```|~~~", text[: diff.start()])
    return split_blocks(text, max_indent=0 if is_bare else len(text))
