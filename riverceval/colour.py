"""Colour on a terminal, the same way on every system. colorama loads only when there is colour to show."""

import os
from typing import TextIO


def paint(text: str, style: str) -> str:
    """The text in a style such as "dim" or "bold red". An empty style leaves it plain."""
    if not style:
        return text
    from colorama.ansi import CSI, AnsiFore, AnsiStyle, Style

    known = {
        "bold": AnsiStyle.BRIGHT,
        "dim": AnsiStyle.DIM,
        "red": AnsiFore.RED,
        "green": AnsiFore.GREEN,
        "yellow": AnsiFore.YELLOW,
        "magenta": AnsiFore.MAGENTA,
    }
    codes = ";".join(str(known[word]) for word in style.split())
    return f"{CSI}{codes}m{text}{Style.RESET_ALL}"


def wants_colour(stream: TextIO) -> bool:
    """Whether to paint what goes to this stream. NO_COLOR wins over FORCE_COLOR, and both over the kind of stream."""
    if os.environ.get("NO_COLOR"):
        return False
    forced = os.environ.get("FORCE_COLOR", "").lower()
    wanted = forced not in ("0", "false") if forced else stream.isatty() and os.environ.get("TERM") != "dumb"
    if wanted:
        from colorama import just_fix_windows_console

        just_fix_windows_console()  # does nothing on other systems
    return wanted
