"""Mends the two slips that models make in JSON that is otherwise whole: a trailing comma and a lone backslash."""

import re

from riverceval.model.record import Record

_TOKEN = re.compile(
    r'(?P<string>"(?:[^"\\]++|\\.)*+(?:"|\\?\Z))'
    r"|(?P<opening>[\[{](?:\s*+,)?)"  # a comma that follows nothing is no trailing comma: something was lost
    r"|(?P<closing>[\]}])"
    r"|(?P<comma>,(?=\s*+[\]}]))",
    re.DOTALL,
)
_VALID_ESCAPE = r'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})'
_VALID_STRING = re.compile(rf"(?:[^\\]++|{_VALID_ESCAPE})*+")
# A writer who forgets to escape means a regex's \b rather than a backspace, and in a path \n starts a name.
_BACKSLASH_IN_TEXT = re.compile(r'(\\(?:["\\/nrt]|u[0-9a-fA-F]{4}))|\\')
_BACKSLASH_IN_A_WORD = re.compile(r'(\\["\\/])|\\')


class Repair(Record):
    text: str
    end: int
    """Where the value ends in the original."""
    slips: tuple[str, ...]


def repair(text: str, start: int) -> Repair | None:
    """The array or object at `start`, mended. None if it breaks off: nothing is ever closed or completed."""
    pieces: list[str] = []
    slips: set[str] = set()
    depth, copied = 0, start
    for token in _TOKEN.finditer(text, start):
        kind = token.lastgroup
        if kind == "opening":
            depth += 1
        elif kind == "closing":
            depth -= 1
            if depth == 0:
                return Repair("".join([*pieces, text[copied : token.end()]]), token.end(), tuple(sorted(slips)))
        elif kind == "comma" or not _VALID_STRING.fullmatch(token[0]):
            slips.add("a trailing comma" if kind == "comma" else "a lone backslash")
            pieces += [text[copied : token.start()], "" if kind == "comma" else _escaped(token[0])]
            copied = token.end()
    return None


def _escaped(string: str) -> str:
    backslash = _BACKSLASH_IN_TEXT if " " in string else _BACKSLASH_IN_A_WORD
    return backslash.sub(lambda found: found[1] or "\\\\", string)
