"""Colour on a terminal, the same way on every system."""

import os
from typing import TextIO

import colorama
from colorama.ansi import CSI, AnsiFore, AnsiStyle

_CODES = {
    "bold": AnsiStyle.BRIGHT,
    "dim": AnsiStyle.DIM,
    "red": AnsiFore.RED,
    "green": AnsiFore.GREEN,
    "yellow": AnsiFore.YELLOW,
    "magenta": AnsiFore.MAGENTA,
}


def paint(text: str, style: str) -> str:
    """The text in a style such as "dim" or "bold red". An empty style leaves it plain."""
    codes = ";".join(str(_CODES[word]) for word in style.split())
    return f"{CSI}{codes}m{text}{colorama.Style.RESET_ALL}" if codes else text


def wants_colour(stream: TextIO) -> bool:
    """Whether to paint what goes to this stream. NO_COLOR wins over FORCE_COLOR, and both over the kind of stream."""
    if os.environ.get("NO_COLOR"):
        return False
    forced = os.environ.get("FORCE_COLOR", "").lower()
    wanted = forced not in ("0", "false") if forced else stream.isatty() and os.environ.get("TERM") != "dumb"
    if wanted:
        colorama.just_fix_windows_console()  # does nothing on other systems
    return wanted
