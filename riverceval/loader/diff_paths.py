"""Works out a changed file's path from the header lines of a diff."""

import re
from codecs import escape_decode

from riverceval.core.text import nfc

_NO_FILE = ("/dev/null", "dev/null", "NUL", "nul")
_QUOTED = r'"(?:[^"\\]|\\(?:[0-3][0-7]{2}|[abfnrtv"\\]))*"'
_GIT_PREFIXES = ("a/", "b/", "c/", "i/", "o/", "w/", "1/", "2/")


def changed_path(git_line: str, old: str, new: str, renamed_to: str) -> str:
    """The new path, or the old one of a deleted file. Each argument is a header's text, or empty."""
    if renamed_to:  # git writes this one without a prefix
        return _decoded(renamed_to)
    if git_line == f"a{new[1:]} {new}" and new.startswith("b/") and "\\" not in new:  # by far the most usual
        return new[2:]
    old, new = _from_marker(old), _from_marker(new)
    if not (old and new):
        git_old, git_new = _from_git_line(git_line)
        # A hand-typed git line may disagree with the markers, and then it says nothing about their prefix.
        if git_new and (old or new) in ("", git_old, git_new):
            old, new = git_old, git_new
    if not (old and new):
        return new.removeprefix("b/") or old.removeprefix("a/")
    (old_prefix, _, old_rest), (new_prefix, _, new_rest) = old.partition("/"), new.partition("/")
    if old_prefix == new_prefix or not (old_rest and new_rest):
        return new.removeprefix("./")
    has_prefix = old_rest == new_rest or (old.startswith(_GIT_PREFIXES) and new.startswith(_GIT_PREFIXES))
    return (new_rest if has_prefix else new).removeprefix("./")


def _from_marker(text: str) -> str:
    """The path of a `---` or `+++` line."""
    path, tab, _ = text.partition("\t")
    if not tab:
        path = re.sub(r" \d{4}-\d\d-\d\d \d\d:\d\d.*", "", path).strip() if ":" in path else path.strip()
    return "" if path in _NO_FILE else _decoded(path)


def _from_git_line(text: str) -> tuple[str, str]:
    """The two paths after `diff --git`. Spaces in them are not quoted, so look for two equal halves."""
    if '"' in text and (quoted := re.fullmatch(rf'({_QUOTED}|[^"]+) ({_QUOTED}|[^"]+)', text)):
        return _decoded(quoted[1]), _decoded(quoted[2])
    for space in re.finditer(" ", text[:10_000]):
        old, new = text[: space.start()], text[space.end() :]
        if old == new or old.partition("/")[2] == new.partition("/")[2] != "":
            return _decoded(old), _decoded(new)
    old, separator, new = text.partition(" b/")
    if separator:
        return _decoded(old), _decoded("b/" + new)
    old, _, new = text.rpartition(" ")
    return _decoded(old), _decoded(new)


def _decoded(path: str) -> str:
    if path.startswith('"') and re.fullmatch(_QUOTED, path):
        return nfc(escape_decode(path[1:-1].encode())[0].decode(errors="replace"))
    return path.strip('"').replace("\\", "/")  # git quotes a real backslash, so this one is from Windows
