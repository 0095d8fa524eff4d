"""The text of a SARIF message: looked up by its id, with its arguments in place (§3.11)."""

import re
from collections.abc import Sequence
from typing import Any

from riverceval.parsers.fields import dig
from riverceval.parsers.reading import Reading

_BRACES = re.compile(r"\{\{|\}\}|\{([0-9]{1,9})\}")
_ALL_BRACES_DOUBLED = re.compile(r"(?:[^{}]++|\{\{|\}\})*+")
_TEMPLATE_EXPRESSION = re.compile(r"(?<!\{)\{\{ ")  # as in Jinja, and in GitHub's ${{ github.ref }}


def message_text(message: Any, message_strings: Sequence[Any], reading: Reading, *, is_ours: bool) -> str:
    sources = [message, *(dig(strings, dig(message, "id")) for strings in message_strings)]
    texts = (dig(source, key) for source in sources for key in ("text", "markdown"))
    text = next((text for text in texts if text and isinstance(text, str)), "")
    arguments = dig(message, "arguments")
    reading.count_copied_text(len(text))
    if is_ours and "\\](" in text:  # escaped so as not to be a link
        text = re.sub(r"\\([\\\[\]])", r"\1", text)
    if not text and isinstance(arguments, list):
        return " ".join(map(str, arguments))  # the id leads nowhere, and this is all there is
    if not (arguments or _doubles_its_braces(text, is_ours)):
        return text

    def filled(braces: re.Match[str]) -> str:
        if braces[1] is None:
            return braces[0][0]
        argument = dig(arguments, int(braces[1]))
        replacement = braces[0] if argument is None else str(argument)
        reading.count_copied_text(len(replacement))
        return replacement

    return _BRACES.sub(filled, text)


def _doubles_its_braces(text: str, is_ours: bool) -> bool:
    """Every tool should (§3.11.5), but many quote code as it is."""
    return bool(_ALL_BRACES_DOUBLED.fullmatch(text)) and (is_ours or not _TEMPLATE_EXPRESSION.search(text))
