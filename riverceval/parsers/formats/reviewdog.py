"""reviewdog's rdjson, and rdjsonl with one diagnostic a line."""

from typing import Any

from riverceval.model.finding import Finding
from riverceval.parsers.fields import Review, dig, objects
from riverceval.parsers.finding_keys import read_finding
from riverceval.parsers.reading import Reading

# Protocol Buffers may write an enum as its number.
_SEVERITY_NUMBERS = ("UNKNOWN_SEVERITY", "ERROR", "WARNING", "INFO")


def read(value: Any, reading: Reading) -> Review | None:
    if not isinstance(value, dict):
        return None
    if _is_clean(value):
        return Review(())
    if "diagnostics" in value:
        diagnostics = objects(value["diagnostics"], "diagnostics")
        return Review(tuple(_finding(each, value.get("severity"), reading) for each in diagnostics))
    return Review((_finding(value, None, reading),)) if dig(value, "location", "path") else None


def _is_clean(result: dict[str, Any]) -> bool:
    """Protocol Buffers leave out an empty list, so a clean result may only name its tool."""
    return (
        isinstance(dig(result, "source", "name"), str)
        and result.keys() <= {"source", "severity", "diagnostics"}
        and result.get("diagnostics") is None
    )


def _finding(diagnostic: dict[str, Any], default_severity: Any, reading: Reading) -> Finding:
    severity = _severity(diagnostic.get("severity")) or _severity(default_severity)
    return read_finding({**diagnostic, "severity": severity, "rule": dig(diagnostic, "code", "value")}, reading)


def _severity(written: Any) -> Any:
    name = dig(list(_SEVERITY_NUMBERS), written) or written
    return None if name == "UNKNOWN_SEVERITY" else name
