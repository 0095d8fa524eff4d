import shutil
import subprocess

import pytest

from riverceval.errors import InputError
from riverceval.git.checkouts import checkout

from support import git


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def clone(project, *options):
    origin = project.repository("user/origin")
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(origin.parent, "clone", "-q", *options, origin.as_uri(), "clone")
    return origin.parent / "clone"


def check_out_topic(project, source, ref="topic"):
    """Everything of the user's lies in one folder, which must stay as it was."""
    before, target = contents(project.root / "user"), project.root / "private"
    checkout(source, ref, target)
    assert (target / "src/job.py").read_text() == "start()\nsleep(5)\n"
    assert contents(project.root / "user") == before
    return target


@pytest.mark.parametrize(
    ("options", "ref"),
    [
        (["--filter=blob:none"], "origin/topic"),
        (["--filter=tree:0", "--origin=up.stream"], "up.stream/topic"),
        (["--filter=blob:none", "--depth=1", "--no-single-branch"], "origin/topic"),
        (["--filter=blob:none", "--bare"], "topic"),
        (["--depth=1", "--no-single-branch"], "origin/topic"),
        (["--bare"], "topic"),
    ],
)
def test_every_kind_of_clone_is_checked_out_with_its_refs_and_history(project, options, ref):
    source = clone(project, *options)
    target = check_out_topic(project, source, ref)
    assert git(target, "for-each-ref") == git(source, "for-each-ref")
    assert git(target, "log", "-p") == git(source, "log", "-p", ref)
    assert git(target, "status", "--porcelain") == b""


def test_a_linked_worktree_is_checked_out_at_its_own_head(project):
    git(project.repository("user/main"), "worktree", "add", "-q", "../linked", "topic")
    check_out_topic(project, project.root / "user/linked", "HEAD")


def test_a_sha_256_repository_is_checked_out(project, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    source = project.repository("user/main")
    monkeypatch.delenv("GIT_DEFAULT_HASH")
    check_out_topic(project, source)


def test_a_partial_clone_is_completed_with_its_own_connection_settings(project):
    source = clone(project, "--filter=blob:none")
    git(source, "config", "remote.origin.url", 'short"\\:origin')
    git(source, "config", f"url.{source.parent.as_uri()}/.insteadOf", 'short"\\:')
    target = check_out_topic(project, source, "origin/topic")
    with pytest.raises(subprocess.CalledProcessError):
        git(target, "push", "origin", "HEAD:refs/heads/stray")


def test_a_partial_clone_may_name_its_remote_by_a_relative_path(project):
    source = clone(project, "--filter=blob:none")
    git(source, "config", "remote.origin.url", "../origin")
    check_out_topic(project, source, "origin/topic")


def test_files_that_cannot_be_fetched_are_an_error(project):
    source = clone(project, "--filter=blob:none")
    shutil.rmtree(project.root / "user/origin")
    with pytest.raises(InputError, match="git failed"):
        checkout(source, "origin/topic", project.root / "private")


def test_another_owners_repository_is_checked_out_only_once_the_user_allows_it(project, monkeypatch):
    source = project.repository("user/main").resolve()
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(project.root / "settings"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    with pytest.raises(InputError):
        checkout(source, "topic", project.root / "private")
    assert not (project.root / "private").exists()
    git(project.root, "config", "--global", "safe.directory", str(source))
    check_out_topic(project, source)
