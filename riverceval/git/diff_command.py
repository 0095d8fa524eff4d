"""How git is asked for a diff. Recordings are keyed by its output, so a change here makes them stale."""

import os

# Spelt out, so that a user's configuration cannot change the diff.
DIFF_COMMAND = (
    *("-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=false", "diff", "--no-color", "--no-ext-diff"),
    *("--no-textconv", "--no-relative", "--submodule=short", "--src-prefix=a/", "--dst-prefix=b/", "--find-renames"),
    *("--unified=3", "--inter-hunk-context=0", "--diff-algorithm=myers", "--indent-heuristic", "--abbrev=12"),
    f"-O{os.devnull}",
)
