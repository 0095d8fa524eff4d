"""`pytest --riverceval PATH` collects each case of a suite as a test. Without the flag, nothing more is imported."""

from collections.abc import Generator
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


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, "Result[pytest.CollectReport]", None]:
    outcome = yield
    if isinstance(collector, pytest.Session) and (paths := collector.config.getoption("riverceval")):
        from riverceval.cli.pytest_items import suite_collector

        outcome.get_result().result.extend(suite_collector(collector, path) for path in dict.fromkeys(paths))
