"""Judges the header of a file that has no hunk: is that all of its change, or was the rest cut off?"""

import re

# The ids of no file, and of an empty one under SHA-1 and SHA-256.
_IDS_WITHOUT_LINES = (
    "0" * 64,
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
)
_BINARY = re.compile(r"\n(?:Binary files? |GIT binary patch\b)")
_SUBMODULE = re.compile(r"\n(?:index \S+|new file mode|deleted file mode) 160000\b")
_BLOB_IDS = re.compile(r"\nindex ([0-9a-f]{4,})\.\.([0-9a-f]{4,})")
_SIMILARITY = re.compile(r"\n(?:dis)?similarity index.*")
_NEW_NAME = re.compile(r"\n(?:rename|copy) to ")
_NEW_MODE = re.compile(r"\n(?:new|new file|deleted file) mode \d{6}")


def says_binary(header: str) -> bool:
    return bool(_BINARY.search(header))


def promises_lines(header: str) -> bool:
    """False for a rename, a copy, a mode change, an empty file and a submodule."""
    if _SUBMODULE.search(header):
        return False
    if ids := _BLOB_IDS.search(header):
        return ids[1] != ids[2] and not (_has_no_lines(ids[1]) and _has_no_lines(ids[2]))
    if "\nindex" in header:
        return True
    if similarity := _SIMILARITY.search(header):
        return not (similarity[0].rstrip() == "\nsimilarity index 100%" and _NEW_NAME.search(header))
    return "\n--- " in header or not (_NEW_NAME.search(header) or _NEW_MODE.search(header))


def _has_no_lines(short_id: str) -> bool:
    return any(whole_id.startswith(short_id) for whole_id in _IDS_WITHOUT_LINES)
