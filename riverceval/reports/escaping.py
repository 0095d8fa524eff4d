"""Keeps users' text from acting on a terminal or a CI log."""

import re

from riverceval.model.record import encode_json

# Control codes, line separators, bidirectional overrides, and what XML and UTF-8 cannot hold.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def printable(text: str) -> str:
    """Control codes as visible escapes. Tabs and newlines stay."""
    return text if text.isprintable() else re.sub(_UNPRINTABLE, lambda code: ascii(code[0])[1:-1], text)


def one_line(text: str) -> str:
    return text if text.isprintable() else re.sub(r"[ \t]*\n[ \t\n]*|\t", " ", printable(text))


def without_commands(text: str) -> str:
    """GitHub's runner obeys `::` at the start of a line, and `##[` anywhere."""
    if "::" in text:
        text = re.sub(r"(?m)^([^\S\n]*)::", r"\1: :", text)
    return text.replace("##[", "## [")


def markup_without_commands(markup: str) -> str:
    """The same for XML and HTML, where a character reference keeps the text as it was."""
    return re.sub(r"(?m)^([^\S\n]*)::", r"\1&#58;:", markup).replace("##[", "##&#91;")


def printable_json(value: object) -> str:
    """Indented JSON, in which such text is escaped and still reads back as it was."""
    text = encode_json(value, indent=2).decode()
    if not text.isascii() or "\x7f" in text:  # the search would take longer than the encoding
        text = re.sub("[\x7f-\x9f\u2028\u2029]", lambda code: f"\\u{ord(code[0]):04x}", text)
    return text.replace("##[", "#\\u0023[") + "\n"
