import sys
from pathlib import Path

import pytest

from riverceval.errors import InputError
from riverceval.loader.changes import EmptyChangeError, diff_from, diff_of, staged_diff
from riverceval.model.case import Repository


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
