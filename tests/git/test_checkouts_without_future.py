import pytest

from riverceval.git.checkouts import checkout_without_future
from riverceval.model.case import Repository

from histories import FAULTY, History
from support import git


@pytest.mark.parametrize(
    "cloned_with", [(), ("--bare",), ("--depth=3",), ("--filter=blob:none",), ("--filter=tree:0",)]
)
def test_it_holds_the_change_and_no_trace_of_what_came_later(tmp_path, cloned_with):
    history = History(tmp_path / "origin")
    history.commit("Before the start", {"old.py": "x()\n"})
    faulty, fix = history.bug(), history.fix()
    history.git("tag", "-am", "release", "v1")
    history.git("config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", *cloned_with, history.folder.as_uri(), "source")
    private = tmp_path / "private"

    change = checkout_without_future(Repository(tmp_path / "source", commit=faulty[:10]), private)

    assert change == Repository(private, commit=faulty)
    assert (private / "stats.py").read_text() == FAULTY
    assert b"+def mean" in git(private, "log", "-p")
    assert git(private, "fsck", "--lost-found") == git(private, "for-each-ref") == git(private, "remote") == b""
    stored = git(private, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
    assert set(stored) == set(git(private, "rev-list", "--objects", "--no-object-names", faulty).split())
    for file in filter(lambda path: path.is_file(), private.rglob("*")):
        assert fix.encode() not in file.read_bytes() and bytes(tmp_path) not in file.read_bytes()


def test_a_range_starts_from_its_merge_base_and_not_from_a_later_commit(tmp_path):
    history = History(tmp_path / "source")
    faulty = history.bug()
    history.git("checkout", "-qb", "later", "HEAD^")
    history.fix()
    change = checkout_without_future(Repository(history.folder, base="later", head="main"), tmp_path / "private")
    assert (change.base, change.head) == (history.git("rev-parse", "main^"), faulty)
