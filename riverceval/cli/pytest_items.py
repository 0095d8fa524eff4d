"""The pytest plugin's tests. Each runs one case as the command would, with the same settings and the same words."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any

import pytest

from riverceval.calls.caller import Session
from riverceval.commands.suites import single_checks
from riverceval.errors import InputError
from riverceval.loader.review_inputs import SkillCache
from riverceval.loader.suites.cases import is_dataset
from riverceval.loader.suites.reading import cases_file
from riverceval.model.case import PlannerCase, ReviewCase
from riverceval.options import values
from riverceval.options.assembly import options_from
from riverceval.reports.escaping import printable, without_commands
from riverceval.reports.formats.text import failure_text
from riverceval.reports.report import Report
from riverceval.text import relative

_IS_A_CASE = "riverceval-case"


class CheckCounter:
    """Fails a session in which cases ran and none of them passed. It goes by reports, so xdist works too."""

    def __init__(self) -> None:
        self._outcomes: set[str] = set()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and _IS_A_CASE in report.keywords:
            self._outcomes.add(report.outcome)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._outcomes == {"skipped"} and session.exitstatus == pytest.ExitCode.OK:  # an xfail counts as skipped
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._outcomes == {"skipped"}:
            line = "riverceval: no check passed, because every case is a known failure, is skipped or has no check"
            terminalreporter.write_line(f"{line}: run a case that passes with them", red=True)


class Suites:
    """Those given to --riverceval, and what their tests share."""

    def __init__(self, config: pytest.Config) -> None:
        with chdir(config.invocation_params.dir):
            arguments = {Path(argument.partition("::")[0]).resolve() for argument in config.args}
            paths = [values.path(written).resolve() for written in config.getoption("riverceval")]
        self.paths = {cases_file(path) if cases_file(path).exists() else path: path for path in paths}
        """By the file that names their tests. A skill's folder may have more cases than those in its `cases.yaml`."""
        self.among_arguments = {file for file in self.paths if file in arguments and file.is_file()}
        self._skills, self._session = SkillCache(), Session()

    @staticmethod
    def of(config: pytest.Config) -> "Suites":
        if _SUITES not in config.stash:
            config.stash[_SUITES] = Suites(config)
        return config.stash[_SUITES]

    def checks(self, file: Path) -> Iterable[tuple[ReviewCase | PlannerCase, Callable[[], Report]]]:
        path = relative(self.paths[file.resolve()])
        if is_dataset(file):
            options = options_from("planner", {"dataset": path, "settings": True})
        else:
            options = options_from("fixtures", {"cases": path, "show_held_out": True, "settings": True})
            how_to_record = shlex.join(["riverceval", "fixtures", f"--cases={path}", "--no-replay"])
            options = options.replace(calls=options.calls.replace(how_to_record=how_to_record))
        options = options.replace(output=options.output.replace(stdout="text"))
        return single_checks(options, self._skills, self._session)


_SUITES = pytest.StashKey[Suites]()


def suite_collector(parent: pytest.Collector, path: Path) -> pytest.Collector:
    root = parent.config.rootpath
    nodeid = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
    return SuiteFile.from_parent(parent, path=path, nodeid=nodeid)


class SuiteFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            with chdir(self.config.invocation_params.dir):
                checks = list(Suites.of(self.config).checks(self.path))
        except InputError as error:
            raise self.CollectError(without_commands(printable(str(error)))) from None
        for case, check in checks:
            # pytest splits an id at "::", and prints it as it is.
            name = without_commands(printable(case.name).replace("\n", " ")).replace("::", ": :")
            yield CaseItem.from_parent(self, name=name, case=case, check=check)


class CaseItem(pytest.Item):
    def __init__(self, *, case: ReviewCase | PlannerCase, check: Callable[[], Report], **rest: Any) -> None:
        super().__init__(**rest)
        self._line, self._has_checks, self._check = case.source.line, case.has_checks, check
        self.keywords[_IS_A_CASE] = True

    def runtest(self) -> None:
        try:
            with chdir(self.config.invocation_params.dir):
                report = self._check()
        except InputError as error:
            raise pytest.fail.Exception(without_commands(printable(str(error))), pytrace=False) from None
        for warning in report.warnings:
            self.warn(pytest.PytestWarning(without_commands(printable(warning))))
        if report.failures():
            pytest.fail(failure_text(report), pytrace=False)
        if all(entry.status == "skipped" for entry in report.entries):
            pytest.skip(dict(report.entries[0].notes)["skipped"])
        for entry in report.entries:
            if entry.status == "known-failure":
                pytest.xfail(without_commands(printable(dict(entry.notes)["known failure"])))
        if not self._has_checks:
            pytest.skip("it has no check")

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._line - 1, self.name
