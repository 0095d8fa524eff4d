"""Makes a repository out of a fixture's two folders."""

from pathlib import Path

from riverceval.git.running import WITHOUT_USER_SETTINGS, run
from riverceval.model.case import Repository

# The same folders give the same commits, on any machine.
_FIXTURE_ENVIRONMENT = {
    **WITHOUT_USER_SETTINGS,
    **{
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", "riverceval"), ("EMAIL", "fixture@example.invalid"), ("DATE", "946684800 +0000"))
    },
}
# In info/attributes these outrank a fixture's own .gitattributes, so files go in and come out byte for byte.
_NO_CONVERSIONS = "* -text !eol -ident !filter !working-tree-encoding\n"


def build_fixture(fixture: Path, target: Path) -> Repository:
    """A repository in `target` with two commits: the folders `base` and `head`."""
    target.mkdir(parents=True, exist_ok=True)

    def call(*arguments: str) -> str:
        return run(target, *arguments, env=_FIXTURE_ENVIRONMENT).decode().strip()

    call("init", "--quiet", "--template=", "--initial-branch=main")
    (target / ".git/info").mkdir(exist_ok=True)
    (target / ".git/info/attributes").write_text(_NO_CONVERSIONS)
    commits = []
    for side in ("base", "head"):
        call("read-tree", "--empty")
        if (fixture / side).is_dir():  # git cannot store an empty folder, so a suite may lack one
            call(f"--work-tree={(fixture / side).resolve()}", "add", "--all", "--force")
        call("commit", "--quiet", "--allow-empty", "--message", side)
        commits.append(call("rev-parse", "HEAD"))
    call("reset", "--quiet", "--hard")
    return Repository(path=target, base=commits[0], head=commits[1])
