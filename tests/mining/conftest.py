from pathlib import Path

import pytest

from riverceval.commands.mine import mine
from riverceval.loader.suites.reading import read_document
from riverceval.options.assembly import options_from

from histories import History


@pytest.fixture
def history(here):
    return History(here.root / "repo")


@pytest.fixture
def run_mine(history):
    return lambda **options: mine(options_from("mine", {"repo": "repo", "out": "mined.json", **options}))


@pytest.fixture
def mined(run_mine):
    """Mines, and gives the cases of the suite."""
    return lambda **options: read_document(Path(run_mine(**options).suite)).content
