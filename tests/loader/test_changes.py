import sys
from pathlib import Path

import pytest

from riverceval.errors import EmptyChangeError, InputError
from riverceval.loader.changes import CaseEntry, diff_from
from riverceval.loader.repositories import diff_of, staged_diff
from riverceval.loader.suites import load_suite
from riverceval.model.case import Repository

from histories import History


def test_an_empty_range_or_index_is_an_empty_change(project):
    folder = project.repository()
    with pytest.raises(EmptyChangeError, match="the change is empty"):
        diff_of(Repository(path=folder, base="topic", head="topic"))
    with pytest.raises(EmptyChangeError, match="nothing is staged"):
        staged_diff(folder)


def test_a_diff_is_read_from_a_file_or_stdin(project, monkeypatch):
    path = project.root / "sleeps.diff"
    with path.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert diff_from(Path("-")) == diff_from(path).replace(origin="stdin")
    assert diff_from(path).paths == ["src/job.py"]


@pytest.mark.parametrize("content", [b"", b" \r\n\t\n", "\r\n".encode("utf-16")])
def test_a_blank_file_or_stdin_is_an_empty_change(project, monkeypatch, content):
    path = project.write("blank.diff", content)
    with pytest.raises(EmptyChangeError, match=r"blank\.diff"):
        diff_from(path)
    with path.open() as stdin, pytest.raises(EmptyChangeError, match="stdin"):
        monkeypatch.setattr(sys, "stdin", stdin)
        diff_from(Path("-"))


@pytest.mark.parametrize("name", ["missing.diff", "cases.json"])
def test_a_file_that_is_missing_or_no_diff_is_not_an_empty_change(project, name):
    with pytest.raises(InputError) as caught:
        diff_from(project.root / name)
    assert not isinstance(caught.value, EmptyChangeError)


def test_commits_read_together_are_as_when_read_alone_and_each_error_stays_with_its_case(project):
    history = History(project.root / "repo")
    root = history.commit("Root", {"first.txt": "x\n"})
    faulty = history.bug()
    history.commit("Rename", {"first.txt": None, "second.txt": "x\n", "wide.txt": "a\0b\0\n\0"})
    refs = [root, faulty, faulty[:8], "HEAD", "main@{0}", "nowhere"]
    cases = [{"name": ref, "repo": "repo", "commit": ref} for ref in refs]
    path = project.write("commits.json", cases)
    suite = load_suite(path)
    alone = [CaseEntry(name=ref, repo="repo", commit=ref).read_change(str(path.parent)) for ref in refs[:-1]]
    assert [(case.diff, case.repository) for case in suite.cases] == alone
    assert ["nowhere" in error.place for error in suite.errors] == [True]


def test_ranges_read_together_are_as_when_read_alone(project):
    history = History(project.root / "repo")
    root = history.commit("Root", {"first.txt": "x\n"})
    faulty = history.bug()
    history.commit("Later", {"second.txt": "x\n"})
    ranges = [(root, faulty), (root, "HEAD"), ("HEAD~1", "main@{0}"), ("HEAD", root), (faulty, "main")]
    cases = [{"name": str(at), "repo": "repo", "from": base, "to": head} for at, (base, head) in enumerate(ranges)]
    suite = load_suite(project.write("ranges.json", cases))
    del ranges[3]
    entries = [CaseEntry(name="alone", repo="repo", base=base, head=head) for base, head in ranges]
    alone = [entry.read_change(str(project.root)) for entry in entries]
    assert [(case.diff, case.repository) for case in suite.cases] == alone
    assert ["the change is empty" in error.cause for error in suite.errors] == [True]
