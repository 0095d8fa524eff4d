"""Reads diffs and files from git's object store. Content alone tells text from binary."""

import os
import re
import shutil
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import IO

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import encoding_of
from riverceval.git.commits import resolve
from riverceval.git.process import WITHOUT_USER_SETTINGS, check_size, exact_text, run, run_for_text, stream
from riverceval.model.case import Repository

# Spelt out, so that a user's configuration cannot change the diff. A change here makes recordings stale.
DIFF_SETTINGS = ("-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=false")
DIFF_OPTIONS = (
    *("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--submodule=short", "--src-prefix=a/"),
    *("--dst-prefix=b/", "--find-renames", "--unified=3", "--inter-hunk-context=0", "--diff-algorithm=myers"),
    *("--indent-heuristic", "--abbrev=12", f"-O{os.devnull}"),
)
_DIFF_COMMAND = (*DIFF_SETTINGS, "diff", *DIFF_OPTIONS)

_BINARY_FILE = (
    rb"(?m)^(?P<header>diff --git (?P<names>.*)\n(?:(?!diff |index )[a-z].*\n)*index (?P<old>\w+)\.\.(?P<new>\w+).*\n)"
    rb"Binary files (?P<labels>.*) differ\n"
)
_NO_FILE = b"/dev/null"

_START_BYTES = 8_000  # how far git looks for a NUL
# Without white space, escape and the DOS end-of-file mark, which text does have.
_CONTROL_CODE = rb"[\x00-\x08\x0e-\x19\x1c-\x1f]"

_BlobPair = tuple[bytes, bytes]


def diff_of_change(repository: Repository) -> bytes:
    """A commit against its first parent, or a range from its merge base."""
    folder = repository.path
    head = resolve(folder, repository.commit or repository.head)
    if repository.commit:
        # Read from the commit itself: at the edge of a shallow clone, git shows it as having no parent.
        parent = re.match(r"tree \w+\nparent (\w+)", run_for_text(folder, "cat-file", "commit", head))
        base = resolve(folder, parent[1]) if parent else run_for_text(folder, "hash-object", "-t", "tree", "--stdin")
    else:
        base = merge_base(repository, resolve(folder, repository.base), head)
    return diff_between(folder, base, head)


def merge_base(change: Repository, base_id: str, head_id: str) -> str:
    try:
        return run_for_text(change.path, "merge-base", base_id, head_id)
    except InputError:
        raise InputError(
            f'"{change.base}" and "{change.head}" have no merge base in {change.path}',
            hint="fetch the full history if the clone is shallow",
        ) from None


def diff_between(folder: Path, old_id: str, new_id: str) -> bytes:
    return _reveal_text(folder, run(folder, *_DIFF_COMMAND, old_id, new_id, "--"))


def diff_of_index(folder: Path) -> bytes:
    """The staged change."""
    return _reveal_text(folder, run(folder, *_DIFF_COMMAND, "--cached", "--", env=index_of_hook(folder)))


def short_diff_between(folder: Path, old_id: str, new_id: str, max_lines: int) -> str | None:
    """The exact text of a diff without submodules, or None when it has more than `max_lines`."""
    with closing(_diff_lines(folder, old_id, new_id)) as output:
        lines = list(islice(output, max_lines + 1))
    return exact_text(b"".join(lines)) if len(lines) <= max_lines else None


def _diff_lines(folder: Path, old_id: str, new_id: str) -> Generator[bytes, None, None]:
    """Closing the generator early stops git."""
    with stream(folder, *_DIFF_COMMAND, "--ignore-submodules", old_id, new_id, "--") as output:
        yield from output


def changed_lines(folder: Path, old: str, new: str) -> dict[str, int]:
    """How many lines were added and removed in each file, by its new path."""
    command = [word for word in _DIFF_COMMAND if not word.startswith("--unified")]  # that one would ask for a patch
    fields = iter(run(folder, *command, "--numstat", "-z", old, new, "--").split(b"\0")[:-1])
    counts = {}
    for field in fields:
        added, removed, path = field.split(b"\t", 2)
        if not path:  # a rename, whose two paths follow
            _, path = next(fields), next(fields)
        counts[exact_text(path)] = 0 if added == b"-" else int(added) + int(removed)
    return counts


def index_of_hook(folder: Path) -> dict[str, str]:
    """During `git commit -a`, a hook finds the real index only through a variable."""
    index = os.environ.get("GIT_INDEX_FILE")
    if not index:
        return {}
    git_folder = Path(run_for_text(folder, "rev-parse", "--absolute-git-dir"))
    is_own = Path(index).resolve().parent == git_folder.resolve()
    return {"GIT_INDEX_FILE": os.path.abspath(index)} if is_own else {}


def _reveal_text(folder: Path, diff: bytes) -> bytes:
    """The diff, with hunks in place of each "Binary files differ" that stands for text.

    Attributes and settings can make git call any file binary, and it never reads UTF-16. Its `--text` option would
    pour real binary files into the diff as well, so the files that it left out are compared again, by their content.
    """
    if b"\nBinary files " not in diff:
        return diff
    pairs = {(file["old"], file["new"]) for file in re.finditer(_BINARY_FILE, diff)}
    with tempfile.TemporaryDirectory(prefix="riverceval-") as scratch:
        hunks = _compare(folder, pairs, Path(scratch).resolve())
    size = len(diff)

    def with_lines(file: re.Match[bytes]) -> bytes:
        nonlocal size
        own_hunks = hunks.get((file["old"], file["new"]))
        if own_hunks is None:
            return file[0]
        if not own_hunks:  # an empty file came or went, or else only the encoding changed, which no line can show
            return file["header"] if _is_absent(file["old"]) or _is_absent(file["new"]) else file[0]
        size += len(own_hunks)
        check_size(size)
        return file["header"] + _markers(file) + own_hunks

    return re.sub(_BINARY_FILE, with_lines, diff)


def _compare(folder: Path, pairs: set[_BlobPair], scratch: Path) -> dict[_BlobPair, bytes]:
    """The hunks of each pair that is text on both sides. They are laid out as two folders, for one call of git."""
    blob_ids = {blob_id for pair in pairs for blob_id in pair}
    absent = dict.fromkeys(filter(_is_absent, blob_ids), b"")
    texts = {}
    for blob_id, text in chain(absent.items(), read_texts(folder, blob_ids - absent.keys())):
        texts[blob_id] = scratch / blob_id.decode()
        texts[blob_id].write_bytes(text)
    text_pairs = [pair for pair in pairs if all(blob_id in texts for blob_id in pair)]
    if not text_pairs:
        return {}
    (scratch / "old").mkdir()
    (scratch / "new").mkdir()
    for number, (old, new) in enumerate(text_pairs):
        shutil.copyfile(texts[old], scratch / f"old/{number}")
        shutil.copyfile(texts[new], scratch / f"new/{number}")
    outside_any_repository = {**WITHOUT_USER_SETTINGS, "GIT_CEILING_DIRECTORIES": str(scratch.parent)}
    command = (*_DIFF_COMMAND, "--no-index", "--text", "old", "new")
    output = run(scratch, *command, env=outside_any_repository, success_codes=(0, 1))
    _, *parts = re.split(rb"(?m)^diff --git a/old/(\d+) .*\nindex .*\n--- .*\n\+\+\+ .*\n", output)
    hunks = dict(zip(map(int, parts[::2]), parts[1::2], strict=True))
    return {pair: hunks.get(number, b"") for number, pair in enumerate(text_pairs)}


def _markers(file: re.Match[bytes]) -> bytes:
    """The `---` and `+++` lines, as git writes them: a name that has a space ends in a tab."""
    old, new = (label + b"\t" if b" " in label else label for label in _labels(file))
    return b"--- %b\n+++ %b\n" % (old, new)


def _labels(file: re.Match[bytes]) -> tuple[bytes, bytes]:
    """The two names in "Binary files A and B differ", which may themselves hold an "and"."""
    labels = file["labels"]
    if _is_absent(file["old"]):
        return _NO_FILE, labels.removeprefix(_NO_FILE + b" and ")
    if _is_absent(file["new"]):
        return labels.removesuffix(b" and " + _NO_FILE), _NO_FILE
    splits = ((labels[: word.start()], labels[word.end() + 1 :]) for word in re.finditer(b" and(?= )", labels))
    return next((old, new) for old, new in splits if old + b" " + new == file["names"])


def _is_absent(blob_id: bytes) -> bool:
    """Whether this is the id of zeros, which stands for the missing side of a new or deleted file."""
    return not blob_id.strip(b"0")


def read_texts(folder: Path, blob_ids: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """The id and content of each blob that is text. UTF-16 and UTF-32 come as UTF-8."""
    wanted = list(blob_ids)
    with stream(folder, "cat-file", "--batch", stdin=b"".join(each + b"\n" for each in wanted)) as output:
        for blob_id in wanted:
            header = re.fullmatch(rb"\w+ blob (\d+)\n", output.readline())
            if not header:
                raise InputError(f"git cannot read the object {blob_id.decode()}", file=folder, hint="run `git fsck`")
            text = _read_text(output, int(header[1]))
            output.readline()  # the newline that follows each blob
            if text is not None:
                yield blob_id, text


def _read_text(output: IO[bytes], size: int) -> bytes | None:
    """The next `size` bytes, if they are text."""
    start = output.read(min(size, _START_BYTES))
    rest = size - len(start)
    encoding = encoding_of(start)
    # Binary data has many NULs too, so UTF-16 and UTF-32 must show a byte-order mark or a line end.
    if not (start.startswith("\ufeff".encode(encoding)) or "\n".encode(encoding) in start):
        encoding = "utf-8"
    is_wide = encoding != "utf-8"
    if size > limits.DIFF_BYTES or (b"\0" in start and not is_wide):
        while piece := output.read(min(rest, limits.MIB)):  # skipped in pieces, as it may be huge
            rest -= len(piece)
        return None
    content = start + output.read(rest)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        # Text in an older encoding, or a binary format that has no NUL near its start, such as PDF.
        return None if is_wide or re.search(_CONTROL_CODE, content) else content
    if not is_wide:
        return content
    content = text.removeprefix("\ufeff").encode()
    return None if re.search(_CONTROL_CODE, content) else content
