"""Splits Markdown into prose and fenced code blocks."""

import re
from collections.abc import Iterator

from riverceval.model.record import Record

_OPENING = r"([ \t]*+(?:(?:[-*+]|\d{1,9}[.)]) ++)*+)(```+(?!.*`)|~~~+) *([\w-]*)"
_LOOSE_OPENING = r"(?m)(?:^[ \t]*+|(?<=[.:] ))(```++|~~~++)[ \t]*+(\w*+)[ \t]*+(?:\n|(?=[{\[]))"
_LOOSE_CLOSING = r"(?m)(?<![`~])[`~]{3,}+[ \t]*+$"


class Block(Record):
    """Prose, or a fenced code block. The texts of a document's blocks add up to the document."""

    text: str
    code: str | None = None
    """What stands between the fences. None for prose."""
    language: str = ""
    """In lower case."""
    is_closed: bool = False
    indent: int = 0
    """The width of what stands before the opening fence: spaces, or the mark of a list item."""

    @property
    def unindented_code(self) -> str:
        code = self.code or ""
        return re.sub(rf"(?m)^(?:[ \t]{{{self.indent}}}|[ \t]+$)", "", code) if self.indent else code


def split_blocks(text: str, max_indent: int = 3) -> Iterator[Block]:
    """Each line of prose and each code block. A fence has a line to itself, and an unclosed block runs to the end."""
    lines = iter(re.findall(r".*\n|.+", text))
    for line in lines:
        opening = re.match(_OPENING, line)
        if not opening or len(opening[1]) > max_indent:
            yield Block(line)
            continue
        indent, fence, language = opening.groups()
        margin = "[ \t]" if "\t" in indent else " "
        # A fence that is indented further is code, such as a context line of a diff.
        closing_fence = re.compile(rf"{margin}{{0,{len(indent)}}}{fence[0]}{{{len(fence)},}}\s*")
        code, closing = [], ""
        for each in lines:
            if closing_fence.fullmatch(each):
                closing = each
                break
            code.append(each)
        yield Block("".join([line, *code, closing]), "".join(code), language.lower(), bool(closing), len(indent))


def split_loose_blocks(text: str) -> Iterator[Block]:
    """For a model's reply, where a fence may open after a sentence, and may share its line with the JSON inside."""
    opening_fence, closing_fence = re.compile(_LOOSE_OPENING), re.compile(_LOOSE_CLOSING)
    at = 0
    while opening := opening_fence.search(text, at):
        yield Block(text[at : opening.start()])
        closing = next((each for each in closing_fence.finditer(text, opening.end()) if opening[1] in each[0]), None)
        code_end, at = closing.span() if closing else (len(text), len(text))
        yield Block(text[opening.start() : at], text[opening.end() : code_end], opening[2].lower(), bool(closing))
    yield Block(text[at:])


def prose_and_code(text: str) -> list[str]:
    """Prose and code in turns, starting and ending with prose. An unclosed block counts as prose."""
    parts: list[str] = []
    prose: list[str] = []
    for block in split_blocks(text):
        if block.code is not None and block.is_closed:
            parts += ["".join(prose).removesuffix("\n"), block.code.removesuffix("\n")]
            prose = []
        else:
            prose.append(block.text)
    return [*parts, "".join(prose)]


def without_opening_fences(text: str) -> str:
    """The text with a line break for each opening fence, so that the code starts a line."""
    return re.sub(_LOOSE_OPENING, "\n", text)
