"""Starts git, and turns its failures into input errors."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from riverceval import limits
from riverceval.core.secrets import hide_in_log
from riverceval.errors import InputError

# A hook sets these for its own repository, and they would redirect a call that is meant for another.
_REPOSITORY_VARIABLES = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|DIFF_OPTS|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES))"
)


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not _REPOSITORY_VARIABLES.fullmatch(name)}


def run(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> bytes:
    if not shutil.which("git"):
        raise InputError("git is not installed", hint="install it, or use a suite of diff files")
    variables = {**environment(), "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", **(env or {})}
    with tempfile.TemporaryFile() as output:
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=folder,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                check=False,
            )
        except (OSError, ValueError) as error:
            raise InputError(f"git could not start: {error}") from None
        if done.returncode:
            raise InputError(f"git failed: {hide_in_log(done.stderr.decode(errors='replace')).strip()[-600:]}")
        if output.tell() > limits.DIFF_BYTES:
            raise InputError(f"the diff is past the limit of {limits.DIFF_BYTES // limits.MIB} MiB")
        output.seek(0)
        return output.read()


def run_for_text(folder: Path, *arguments: str) -> str:
    return run(folder, *arguments).decode(errors="replace").strip()
