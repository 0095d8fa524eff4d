"""Private checkouts, in which a tool can do no harm to the user's repository."""

import os
import re
import shutil
from pathlib import Path

from riverceval.git.refs import resolve
from riverceval.git.running import run, run_for_text

_CONNECTION_KEY = re.compile(r"(http|credential|url|protocol|ssh)\..+|core\.(sshcommand|gitproxy|askpass)")


def checkout(source: Path, ref: str, target: Path) -> None:
    """A private checkout of `ref` that has all of the source's refs, and borrows its objects.

    It is put together by hand. `git clone` cannot copy a partial clone, and it asks for a `safe.directory` entry for
    the source's .git folder, besides the one that lets the user work in the source.
    """
    commit = resolve(source, ref)  # here git refuses a source whose owner the user does not trust
    target = target.absolute()
    private = target / ".git"
    target.mkdir(parents=True, exist_ok=True)
    variables = {"GIT_DIR": str(private), "GIT_DEFAULT_REF_FORMAT": "files"}
    object_format = run_for_text(source, "rev-parse", "--show-object-format")
    run(target, "init", "--quiet", "--template=", f"--object-format={object_format}", env=variables)

    (private / "objects/info/alternates").write_bytes(os.fsencode(_git_path(source, "objects")) + b"\n")
    (private / "packed-refs").write_bytes(run(source, "for-each-ref", "--format=%(objectname) %(refname)"))
    (private / "HEAD").write_bytes(f"{commit}\n".encode())
    shallow = _git_path(source, "shallow")
    if shallow.exists():
        shutil.copyfile(shallow, private / "shallow")
    # Not through `git config`: a value may be a token, and anyone on the machine can see a command's arguments.
    with (private / "config").open("ab") as config:
        config.writelines(_config_entry(key, value) for key, value in _partial_clone_settings(source))

    no_hooks = ("-c", f"core.hooksPath={os.devnull}")
    run(target, *no_hooks, "reset", "--quiet", "--hard", "--no-recurse-submodules", env=variables)


def _git_path(source: Path, name: str) -> Path:
    """Where the source keeps this part of its .git folder, also when it is bare or a linked worktree."""
    return (source / os.fsdecode(run(source, "rev-parse", "--git-path", name).removesuffix(b"\n"))).resolve()


def _partial_clone_settings(source: Path) -> list[tuple[str, str]]:
    """What the checkout needs to fetch for itself the objects that a partial clone left on the server."""
    settings = _own_settings(source)
    remotes = {value for key, value in settings if key == "extensions.partialclone"}
    for key, value in settings:
        if (remote := re.fullmatch(r"remote\.(.+)\.promisor", key)) and value.lower() in ("true", "yes", "on", "1"):
            remotes.add(remote[1])
    if not remotes:
        return []
    needed = [(key, value) for key, value in settings if _CONNECTION_KEY.fullmatch(key)]
    for name in sorted(remotes):
        section = f"remote.{name}"
        needed += [(f"{section}.promisor", "true"), (f"{section}.pushurl", os.devnull)]
        for key, value in settings:
            if key == f"{section}.url":  # a relative path starts from the source
                needed.append((key, os.path.abspath(source / value) if os.path.exists(source / value) else value))
            elif key in (f"{section}.partialclonefilter", f"{section}.uploadpack", f"{section}.proxy"):
                needed.append((key, value))
    return needed


def _own_settings(source: Path) -> list[tuple[str, str]]:
    """The source's settings, less the user's and the system's, which hold in the checkout anyway."""
    fields = os.fsdecode(run(source, "config", "--list", "--show-scope", "--null")).split("\0")[:-1]
    settings = []
    for scope, entry in zip(fields[::2], fields[1::2], strict=True):
        key, has_value, value = entry.partition("\n")
        if scope in ("local", "worktree"):
            settings.append((key, value if has_value else "true"))
    return settings


def _config_entry(key: str, value: str) -> bytes:
    heading, _, name = key.rpartition(".")
    section, has_subsection, subsection = heading.partition(".")
    if has_subsection:
        heading = f"{section} {_quoted(subsection)}"
    return os.fsencode(f"[{heading}]\n\t{name} = {_quoted(value)}\n")


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
