"""The file that a SARIF artifact location names (§3.4)."""

import re
from typing import Any
from urllib.parse import unquote

from riverceval.parsers.fields import dig
from riverceval.parsers.reading import Reading
from riverceval.text import nfc

_ABSOLUTE = re.compile(r"/|[A-Za-z][A-Za-z0-9+.-]{0,30}:")
_LONGEST_CHAIN = 32


def file_of(location: Any, run: dict[str, Any], reading: Reading) -> Any:
    if not dig(location, "uri"):
        location = dig(run, "artifacts", dig(location, "index"), "location")
    uri = dig(location, "uri")
    if not isinstance(uri, str):
        return uri
    root, folders = ("", "") if _ABSOLUTE.match(uri) else _base(dig(location, "uriBaseId"), run, reading)
    reading.count_copied_text(len(uri))
    relative = _path(folders + uri)
    if not root:
        return relative
    # A root on another machine says nothing here. It is most likely the repository's.
    absolute = _path(root) + relative
    return absolute if reading.paths.is_known(absolute, relative) else relative


def _base(name: Any, run: dict[str, Any], reading: Reading) -> tuple[str, str]:
    """The absolute root that a chain of base ids ends in, if it has one, and the folders below that root."""
    folders = ""
    for _ in range(_LONGEST_CHAIN):
        base = dig(run, "originalUriBaseIds", name)
        if base is None:  # such as %SRCROOT%, which is left to the reader
            return "", folders
        uri = dig(base, "uri")
        if isinstance(uri, str) and uri:
            reading.count_copied_text(len(uri))
            uri = uri.removesuffix("/") + "/"
            if _ABSOLUTE.match(uri):
                return uri, folders
            folders = uri + folders
        name = dig(base, "uriBaseId")
    reading.warn("its SARIF has a uriBaseId that is defined in a circle, which was ignored")
    return "", ""


def _path(uri: str) -> str:
    return nfc(unquote(re.sub(r"\Afile:(?://(?:localhost)?)?", "", uri)))
