"""A suite together with its skills, so that the errors of both are reported at once."""

from collections.abc import Callable, Sequence
from pathlib import Path

from riverceval.core.skill import Catalogue
from riverceval.errors import InputError, raise_all
from riverceval.loader.skills import load_catalogue
from riverceval.loader.suites.reading import EVERY_CASE, Case, Suite, Wanted

DEFAULT_CASES = Path("tests/fixtures/review-eval/cases.json")
DEFAULT_DATASET = Path("tests/fixtures/planner-dataset")
INIT_HINT = "name your own suite, or run `riverceval init` for a working example"


def load_inputs(
    load: Callable[[Path, Wanted], Suite[Case]], path: Path, skills: Sequence[str | Path], wanted: Wanted = EVERY_CASE
) -> tuple[Suite[Case], Catalogue]:
    if path in (DEFAULT_CASES, DEFAULT_DATASET) and not path.exists():
        raise InputError("there is no suite in the default place", file=path, hint=INIT_HINT)
    suite: Suite[Case]
    try:
        suite = load(path, wanted)
    except InputError as error:
        suite = Suite(path, [], [error])
    try:
        catalogue = load_catalogue(skills)
    except InputError as error:
        raise_all([*suite.errors, error])
    return suite if suite.cases else suite.checked(), catalogue
