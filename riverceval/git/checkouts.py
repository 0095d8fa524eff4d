"""Private checkouts, in which a tool can do no harm to the user's repository."""

import os
from pathlib import Path

from riverceval.git.refs import resolve
from riverceval.git.running import run, run_for_text


def checkout(source: Path, ref: str, target: Path) -> None:
    """A private checkout of `ref` that has all of the source's refs, and borrows its objects."""
    commit = resolve(source, ref)
    run(source, "clone", "--quiet", "--mirror", "--shared", "--template=", "--", str(source), str(target / ".git"))
    run(target, "config", "core.bare", "false")
    run(target, "config", "--remove-section", "remote." + run_for_text(target, "remote"))
    run(target, "-c", f"core.hooksPath={os.devnull}", "checkout", "--quiet", "--force", "--detach", commit)
