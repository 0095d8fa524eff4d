"""Finds a repository and the commits that its refs name, reads those commits, and asks which one wrote a line."""

import os
import re
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from riverceval import limits
from riverceval.diffs.parser import unquote
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.git.process import exact_text, run, run_for_text, stream
from riverceval.model.record import Record

_FORMAT = "--format=%P%n%an%n%cn%n%B%x00"
_ON_GITHUB = r"(?:\w+://)?(?:[^/]*@)?github\.com(?::\d+)?[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?"

_IGNORE_FILE = ".git-blame-ignore-revs"
# Spelt out, so that a user's configuration changes no answer. It may also name an ignore file that is not there.
_BLAME = (
    *("-c", "diff.algorithm=myers", "-c", "diff.indentHeuristic=true"),
    *("blame", "--incremental", "--no-textconv", "--no-ignore-revs-file"),
)
_BLAME_ENTRY = r"(?m)^([0-9a-f]{40,64}) (\d+) (\d+) (\d+)\n(?:.*\n)*?filename (.*)\n"


class Commit(Record):
    id: str
    parents: tuple[str, ...]
    """Empty at the edge of a shallow clone, too."""
    people: tuple[str, str]
    """The names of its author and its committer."""
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()


def walk(folder: Path, *selection: str, stdin: bytes = b"") -> Generator[Commit, None, None]:
    """The commits that `git rev-list` selects, as they come, so that a long history is never held whole."""
    with stream(folder, "rev-list", "--encoding=UTF-8", _FORMAT, *selection, "--", stdin=stdin) as output:
        lines: list[bytes] = []
        for line in output:
            lines.append(line)
            if line.endswith(b"\0\n"):
                header, parents, author, committer, message = b"".join(lines).decode(errors="replace").split("\n", 4)
                yield Commit(header.split()[1], tuple(parents.split()), (author, committer), message[:-2].strip())
                lines.clear()


def read_commit(folder: Path, commit_id: str) -> Commit:
    (commit,) = walk(folder, "--max-count=1", commit_id)
    return commit


def find_commit(folder: Path, written_id: str) -> Commit | None:
    """The commit with this id, which may be shortened. None if there is no such commit, or there are several."""
    found = list(walk(folder, "--max-count=1", "--ignore-missing", f"{written_id}^{{commit}}"))
    return found[0] if found else None


def find_commits(folder: Path, refs: Sequence[str]) -> dict[str, str]:
    """The id for each ref that names a commit, from one call."""
    asked = [ref for ref in refs if re.fullmatch(r"\w[\w./~^-]*", ref)]
    if not asked:
        return {}
    requests = "".join(f"{ref}^{{commit}}\n" for ref in asked).encode()
    answers = run_for_text(folder, "cat-file", "--batch-check=%(objectname)", stdin=requests).splitlines()
    return {ref: answer for ref, answer in zip(asked, answers, strict=True) if answer.isalnum()}


def read_commits(folder: Path, refs: Sequence[str]) -> dict[str, Commit]:
    """The commit for each ref that names one, from two calls."""
    ids = find_commits(folder, refs)
    if not ids:
        return {}
    requests = "".join(f"{each}\n" for each in ids.values()).encode()
    commits = {commit.id: commit for commit in walk(folder, "--no-walk", "--stdin", stdin=requests)}
    return {ref: commits[commit_id] for ref, commit_id in ids.items()}


def pull_request_pages(folder: Path, refs: Sequence[str]) -> dict[str, str]:
    """Where the origin is on GitHub, the page for each ref whose subject ends as a squashed one does, in `(#123)`."""
    address = run(folder, "config", "remote.origin.url", success_codes=(0, 1)).decode(errors="replace")
    if not (origin := re.fullmatch(_ON_GITHUB, address.strip())):
        return {}
    endings = {ref: re.search(r"\(#(\d+)\)$", commit.subject) for ref, commit in read_commits(folder, refs).items()}
    return {ref: f"https://github.com/{origin[1]}/pull/{ending[1]}" for ref, ending in endings.items() if ending}


def first_parents(folder: Path, commit_ids: Sequence[str]) -> dict[str, str]:
    """The first parent of each commit. A root commit, or the edge of a shallow clone, is left out."""
    requests = "".join(f"{each}\n" for each in commit_ids).encode()
    listing = run_for_text(folder, "rev-list", "--no-walk", "--parents", "--stdin", stdin=requests)
    rows = (line.split() for line in listing.splitlines())
    return {row[0]: row[1] for row in rows if len(row) > 1}


def is_ancestor(folder: Path, earlier: str, later: str) -> bool:
    return earlier != later and not run_for_text(folder, "rev-list", "--max-count=1", earlier, f"^{later}", "--")


def fork_point(folder: Path, tip: str) -> str | None:
    """The last commit of `tip` that the work in hand has, which may be a merge that is not yet committed."""
    if not (heads := find_commits(folder, ["HEAD", "MERGE_HEAD"])):
        return None
    return run(folder, "merge-base", tip, *heads.values(), success_codes=(0, 1)).decode().strip() or None


def author_names(folder: Path, tip: str, max_commits: int) -> frozenset[str]:
    """The authors of the latest commits."""
    with stream(folder, "rev-list", "--encoding=UTF-8", "--format=%an", f"-{max_commits}", tip, "--") as output:
        return frozenset(line.decode(errors="replace").strip() for line in output if not line.startswith(b"commit "))


def git_path(folder: Path, name: str) -> Path:
    """Where a repository keeps this part of its .git folder, also when it is bare or a linked worktree."""
    return (folder / os.fsdecode(run(folder, "rev-parse", "--git-path", name).removesuffix(b"\n"))).resolve()


def shallow_edges(folder: Path) -> frozenset[str]:
    """The commits whose parents a shallow clone left out."""
    shallow = git_path(folder, "shallow")
    return frozenset(shallow.read_text("ascii").split() if shallow.exists() else ())


def top_level(folder: Path) -> Path:
    """The root of the work tree that the folder is in."""
    if not os.path.isdir(folder):
        raise InputError("no such folder", file=folder, hint="name a git repository")
    try:
        return (folder / run_for_text(folder, "rev-parse", "--show-cdup")).resolve()
    except InputError as error:
        raise InputError(error.cause, file=folder, hint=error.hint or "name a git repository") from None


def is_ignored(top: Path, path: Path) -> bool:
    """False also outside a repository."""
    try:
        return bool(run(top, "check-ignore", "--", str(path)))
    except InputError:
        return False


def resolve(folder: Path, ref: str) -> str:
    """The commit that a ref names. Only its id goes on to other calls, so a ref can never act as an option."""
    if not ref.startswith("-"):
        with suppress(InputError):
            return run_for_text(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    raise InputError(f'"{ref}" is not a commit in {folder}', hint="check the ref, and fetch it if the clone is shallow")


def has_commit(folder: Path, ref: str) -> bool:
    try:
        return bool(resolve(folder, ref))
    except InputError:
        return False


def current_commit() -> str | None:
    """The id of HEAD, if the current folder is in a repository that has one."""
    try:
        return resolve(Path(), "HEAD")
    except InputError:
        return None


def current_root() -> Path | None:
    """The root of the repository that the current folder is in, if there is one."""
    try:
        return top_level(Path())
    except InputError:
        return None


class Origin(Record, order=True):
    """A line, as it stood in the commit that wrote it."""

    commit: str
    path: str
    line: int


def blame(
    folder: Path, commits: str, path: str, lines: Collection[int], ignore_file: Path, *, minds_space: bool = False
) -> dict[int, Origin]:
    """The origin of each of these lines, or of every line when none is named. `commits` is an id, or a range."""
    ranges = (f"-L{first},{last}" for first, last in _ranges(lines))
    spacing = () if minds_space else ("-w",)
    output = run(folder, *_BLAME, *spacing, f"--ignore-revs-file={ignore_file}", *ranges, commits, "--", path)
    return {
        int(now) + offset: Origin(writer, unquote(old_path), int(then) + offset)
        for writer, then, now, count, old_path in re.findall(_BLAME_ENTRY, exact_text(output))
        for offset in range(int(count))
    }


def ignored_commits(folder: Path, tip: str, working_folder: Path) -> frozenset[str]:
    """The full ids of the commits in the ignore file, as committed or on disk. Git would refuse a short id."""
    text = ""
    with suppress(InputError):
        text += run_for_text(folder, "cat-file", "blob", f"{tip}:{_IGNORE_FILE}")
    if (working_folder / _IGNORE_FILE).is_file():
        text += "\n" + read_text(working_folder / _IGNORE_FILE, limits.SUITE_BYTES, lenient=True)
    return frozenset(find_commits(folder, re.findall(r"(?m)^[ \t]*([0-9a-fA-F]{7,64})\b", text)).values())


def _ranges(lines: Collection[int]) -> Iterator[tuple[int, int]]:
    """The first and last number of each run of consecutive lines."""
    wanted = set(lines)
    firsts = sorted(line for line in wanted if line - 1 not in wanted)
    lasts = sorted(line for line in wanted if line + 1 not in wanted)
    return zip(firsts, lasts, strict=True)
