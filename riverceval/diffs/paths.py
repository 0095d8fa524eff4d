"""Works out a changed file's path from the header lines of a diff."""

import re
from codecs import escape_decode
from collections.abc import Iterator

from riverceval.text import nfc

_NO_FILE = ("/dev/null", "dev/null", "NUL", "nul")
_QUOTED = r'"(?:[^"\\]|\\(?:[0-3][0-7]{2}|[abfnrtv"\\]))*"'
_ESCAPED_BYTE = r"\\[23][0-7]{2}"
_GIT_PREFIXES = ("a/", "b/", "c/", "i/", "o/", "w/", "1/", "2/")


def changed_path(git_line: str, old: str, new: str, renamed_to: str, compares_folders: bool) -> str:
    """The new path, or the old one of a deleted file.

    The texts are what follows `diff --git`, `---`, `+++` and `rename to`. Each is empty if the header lacks that line.
    """
    if renamed_to:  # git writes this one without a prefix
        return _read_path(renamed_to)
    if git_line == f"a{new[1:]} {new}" and new.startswith("b/") and "\\" not in new:  # the lines agree: no guessing
        return new[2:]
    old, new = _from_marker(old), _from_marker(new)
    if not (old and new):
        git_old, git_new = _from_git_line(git_line)
        # A hand-typed git line may disagree with the markers, and then it says nothing about their prefix.
        if git_new and (old or new) in ("", git_old, git_new):
            old, new = git_old, git_new
    if not (old and new):
        return new.removeprefix("b/") or old.removeprefix("a/")
    return _without_prefix(old, new, bool(git_line), compares_folders).removeprefix("./")


def paths_of_binary_line(text: str) -> tuple[str, str]:
    """The two paths in "Binary files A and B differ". An "and" in the file's name is in both."""
    parts = text.split(" and ")
    middle = max(len(parts) // 2, 1)
    return " and ".join(parts[:middle]), " and ".join(parts[middle:])


def renames_in(diff_text: str) -> list[tuple[str, str]]:
    """The old and new path of each file that git says was renamed."""
    found = re.findall(r"\nrename from (.+)\nrename to (.+)", diff_text)
    return [(_read_path(old), _read_path(new)) for old, new in found]


def unquote(path: str) -> str:
    """Undo the C-style quotes that git puts around a path with unusual characters."""
    if not path.startswith('"'):
        return path
    return escape_decode(path[1:-1].encode(errors="surrogateescape"))[0].decode(errors="surrogateescape")


def _without_prefix(old: str, new: str, is_from_git: bool, compares_folders: bool) -> str:
    """The new path, less the folders that only tell the two sides apart."""
    (old_prefix, _, old_rest), (new_prefix, _, new_rest) = old.partition("/"), new.partition("/")
    if old == new or not (old_rest and new_rest):
        return new
    if old_rest == new_rest:
        return new_rest
    has_git_prefixes = old_prefix != new_prefix and old.startswith(_GIT_PREFIXES) and new.startswith(_GIT_PREFIXES)
    if has_git_prefixes and not compares_folders:
        return new_rest
    # Git would have announced a rename, and `diff -r` knows none. Other paths may be a file and a copy kept elsewhere.
    look_like_two_trees = old_prefix != new_prefix and old_prefix != "" and old.count("/") == new.count("/")
    if is_from_git or compares_folders or look_like_two_trees:
        return _shared_ending(old, new) or new
    return new


def _shared_ending(old: str, new: str) -> str:
    """The file name and the folders above it that both paths end in."""
    shared = []
    for old_part, new_part in zip(reversed(old.split("/")), reversed(new.split("/")), strict=False):
        if old_part != new_part:
            break
        shared.append(new_part)
    return "/".join(reversed(shared))


def _from_marker(text: str) -> str:
    """The path of a `---` or `+++` line."""
    path, tab, _ = text.partition("\t")
    if not tab:
        path = re.sub(r" \d{4}-\d\d-\d\d \d\d:\d\d.*", "", path).strip() if ":" in path else path.strip()
    return "" if path in _NO_FILE else _read_path(path)


def _from_git_line(text: str) -> tuple[str, str]:
    """The two paths after `diff --git`. Spaces in them are not quoted, so look for two equal halves."""
    if '"' in text and (quoted := re.fullmatch(rf'({_QUOTED}|[^"]+) ({_QUOTED}|[^"]+)', text)):
        return _read_path(quoted[1]), _read_path(quoted[2])
    for old, new in _splits(text):
        if old == new or old.partition("/")[2] == new.partition("/")[2] != "":
            return _read_path(old), _read_path(new)
    old, new = max(_splits(text), key=lambda paths: len(_shared_ending(*paths)), default=("", ""))
    if _shared_ending(old, new):  # after prefixes of several folders
        return _read_path(old), _read_path(new)
    old, separator, new = text.partition(" b/")
    if separator:
        return _read_path(old), _read_path("b/" + new)
    old, _, new = text.rpartition(" ")
    return _read_path(old), _read_path(new)


def _splits(text: str) -> Iterator[tuple[str, str]]:
    return ((text[: space.start()], text[space.end() :]) for space in re.finditer(" ", text[:10_000]))


def _read_path(path: str) -> str:
    if not (path.startswith('"') and re.fullmatch(_QUOTED, path)):
        return path.strip('"').replace("\\", "/")  # git quotes a real backslash, so this one is from Windows
    if re.search(_ESCAPED_BYTE, path):  # it was out of reach when the rest of the diff was decoded and normalized
        return nfc(unquote(path).encode(errors="surrogateescape").decode(errors="replace"))
    return unquote(path)
