"""Every git call. A user's repository is only ever read."""

from riverceval.git.checkouts import checkout, checkout_without_future
from riverceval.git.clones import cache_folder, fetch, is_url
from riverceval.git.diffs import diff, staged_diff
from riverceval.git.fixtures import build_fixture
from riverceval.git.refs import resolve, top_level
from riverceval.git.running import environment

__all__ = [
    "build_fixture",
    "cache_folder",
    "checkout",
    "checkout_without_future",
    "diff",
    "environment",
    "fetch",
    "is_url",
    "resolve",
    "staged_diff",
    "top_level",
]
