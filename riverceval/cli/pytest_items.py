"""The pytest plugin's tests. Each runs one case as the command would, with the same settings and the same words."""

from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from riverceval import limits
from riverceval.cli import values
from riverceval.cli.arguments import parse
from riverceval.cli.commands import planner
from riverceval.cli.reviewing import suite_job
from riverceval.core.case import PlannerCase, ReviewCase
from riverceval.core.text import relative
from riverceval.errors import InputError
from riverceval.loader.documents import parse_json
from riverceval.loader.suites.reading import cases_file
from riverceval.loader.text import read_text
from riverceval.reports.escaping import printable, without_commands
from riverceval.reports.formats.text import failure_text
from riverceval.reports.report import Report
from riverceval.reports.views.planner import planner_report
from riverceval.reports.views.review import fixtures_report


def suites_of(config: pytest.Config) -> dict[Path, bool]:
    """Each suite given to --riverceval, and whether it is among pytest's own arguments too."""
    with chdir(config.invocation_params.dir):
        paths = [values.path(written).resolve() for written in config.getoption("riverceval")]
        arguments = {Path(argument.partition("::")[0]).resolve() for argument in config.args}
    files = [cases_file(path) if cases_file(path).exists() else path for path in paths]
    return {file: file.is_file() and file in arguments for file in files}


def suite_collector(parent: pytest.Collector, path: Path) -> pytest.Collector:
    root = parent.config.rootpath
    nodeid = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
    return SuiteFile.from_parent(parent, path=path, nodeid=nodeid)


class SuiteFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            with chdir(self.config.invocation_params.dir):
                checks = list(_planner_checks(self.path) if _is_dataset(self.path) else _review_checks(self.path))
        except InputError as error:
            raise self.CollectError(without_commands(printable(str(error)))) from None
        for case, check in checks:
            # pytest splits an id at "::", and prints it as it is.
            name = without_commands(printable(case.name).replace("\n", " ")).replace("::", ": :")
            yield CaseItem.from_parent(self, name=name, line=case.source.line, check=check)


class CaseItem(pytest.Item):
    def __init__(self, *, line: int, check: Callable[[], Report], **rest: Any) -> None:
        super().__init__(**rest)
        self._line, self._check = line, check

    def runtest(self) -> None:
        try:
            with chdir(self.config.invocation_params.dir):
                report = self._check()
        except InputError as error:
            raise pytest.fail.Exception(without_commands(printable(str(error))), pytrace=False) from None
        if report.failures():
            pytest.fail(failure_text(report), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._line - 1, self.name


def _is_dataset(path: Path) -> bool:
    items = parse_json(read_text(path, limits.SUITE_BYTES), relative(path)) if path.is_file() else None
    return isinstance(items, list) and any(
        key.lower().endswith("any") for item in items if isinstance(item, dict) for key in item
    )


def _review_checks(path: Path) -> Iterator[tuple[ReviewCase | PlannerCase, Callable[[], Report]]]:
    arguments = parse(["fixtures", f"--cases={relative(path)}"])
    job = suite_job(arguments)
    for assignment in job.assignments:
        yield assignment.case, partial(lambda one: fixtures_report(job.only(one).run(), show_held_out=True), assignment)


def _planner_checks(path: Path) -> Iterator[tuple[ReviewCase | PlannerCase, Callable[[], Report]]]:
    arguments = parse(["planner", f"--dataset={relative(path)}"])
    judge, suite = planner.prepare(arguments)
    for case in suite.cases:
        yield (
            case,
            partial(lambda one: planner_report(planner.plan(judge, one, arguments)), suite._replace(cases=[case])),
        )
