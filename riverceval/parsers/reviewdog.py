"""reviewdog's rdjson, and rdjsonl with one diagnostic a line."""

from typing import Any

from riverceval.core.finding import Finding
from riverceval.parsers.fields import Review, dig, make_finding, objects


def parse(value: Any) -> Review | None:
    if isinstance(value, dict) and "diagnostics" in value:
        return Review(
            tuple(_finding(each, value.get("severity")) for each in objects(value["diagnostics"], "diagnostics"))
        )
    return Review((_finding(value, None),)) if dig(value, "location", "path") else None


def _finding(diagnostic: dict[str, Any], default_severity: Any) -> Finding:
    return make_finding(
        dig(diagnostic, "location", "path"),
        dig(diagnostic, "location", "range", "start", "line"),
        dig(diagnostic, "location", "range", "end", "line"),
        [diagnostic.get("message")],
        severity=diagnostic.get("severity") or default_severity,
        rule=dig(diagnostic, "code", "value"),
    )
