"""`pytest --riverceval PATH` collects each case of a suite as a test. Without the flag, nothing more is imported."""

from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pluggy import Result


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("riverceval").addoption(
        "--riverceval",
        action="append",
        default=[],
        metavar="PATH",
        help="collect each case of this review suite or planner dataset as a test; repeatable",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("riverceval"):
        from riverceval.cli.pytest_items import CheckCounter

        config.pluginmanager.register(CheckCounter())


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, "Result[pytest.CollectReport]", None]:
    outcome = yield
    if isinstance(collector, pytest.Session) and collector.config.getoption("riverceval"):
        from riverceval.cli.pytest_items import Suites, suite_collector

        suites = Suites.of(collector.config)
        others = (path for path in suites.paths if path not in suites.among_arguments)
        outcome.get_result().result.extend(suite_collector(collector, path) for path in others)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """For a suite that is also named as an argument, as in the id of one of its tests."""
    if file_path.suffix in (".json", ".yaml", ".yml") and parent.config.getoption("riverceval"):
        from riverceval.cli.pytest_items import Suites, suite_collector

        if file_path.resolve() in Suites.of(parent.config).among_arguments:
            return suite_collector(parent, file_path)
    return None
