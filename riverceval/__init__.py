"""A test runner for AI code reviewers and their review skills. The names in `__all__` are the public API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from riverceval.api import compare, run_audit, run_eval, run_fixtures, run_improve, run_planner, run_review
    from riverceval.errors import InputError
    from riverceval.model.comparison import CompareRun
    from riverceval.model.improvement import ImproveRun
    from riverceval.model.run import AuditRun, Forecast, PlannerRun, ReviewRun

__version__ = "0.1.0"
__all__ = [
    "AuditRun",
    "CompareRun",
    "Forecast",
    "ImproveRun",
    "InputError",
    "PlannerRun",
    "ReviewRun",
    "compare",
    "run_audit",
    "run_eval",
    "run_fixtures",
    "run_improve",
    "run_planner",
    "run_review",
]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that each command and the pytest plugin import only what they need.
    if name in __all__:
        return getattr(import_module("riverceval.errors" if name == "InputError" else "riverceval.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
