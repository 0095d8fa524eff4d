"""SARIF 2.1.0."""

import re
from typing import Any
from urllib.parse import unquote

from riverceval.core.finding import Finding
from riverceval.core.text import nfc
from riverceval.errors import ReviewerError
from riverceval.parsers.fields import Review, dig, make_finding, objects, unreadable


def parse(value: Any) -> Review | None:
    if not isinstance(value, dict) or "runs" not in value:
        return None
    runs = objects(value["runs"], "runs")
    if not runs:
        raise unreadable("the SARIF log has no runs")
    findings = []
    for run in runs:
        if any(
            each.get("executionSuccessful") is False for each in objects(run.get("invocations") or [], "invocations")
        ):
            raise ReviewerError("the SARIF log says that the tool's execution failed")
        rules = objects(dig(run, "tool", "driver", "rules") or [], "rules")
        by_id = {str(rule.get("id")): rule for rule in rules}
        # SARIF leaves out "results" to say that the tool did not get as far as looking.
        for result in filter(_is_a_problem, objects(run.get("results"), "results")):
            index = result.get("ruleIndex")
            rule = by_id.get(str(result.get("ruleId"))) or (dig(rules, index) if isinstance(index, int) else None)
            findings.append(_finding(result, rule, run))
    return Review(tuple(findings))


def _is_a_problem(result: dict[str, Any]) -> bool:
    suppressions = objects(result.get("suppressions") or [], "suppressions")
    return (
        result.get("kind") not in ("pass", "notApplicable")
        and result.get("baselineState") != "absent"
        and not any(each.get("status", "accepted") == "accepted" for each in suppressions)
    )


def _finding(result: dict[str, Any], rule: Any, run: dict[str, Any]) -> Finding:
    location = dig(result, "locations", 0, "physicalLocation")
    uri, index = (dig(location, "artifactLocation", key) for key in ("uri", "index"))
    uri = uri or (dig(run, "artifacts", index, "location", "uri") if isinstance(index, int) else None)
    # Our own logs keep the finer level, which SARIF's four cannot hold.
    own_level = dig(result, "properties", "riverceval", "severity")
    return make_finding(
        nfc(unquote(re.sub(r"^file:(?://(?:localhost)?)?", "", uri))) if isinstance(uri, str) else uri,
        dig(location, "region", "startLine"),
        dig(location, "region", "endLine"),
        [dig(result, "message", "text") or dig(result, "message", "markdown") or result.get("ruleId")],
        severity=own_level or result.get("level") or dig(rule, "defaultConfiguration", "level") or "warning",
        rule=result.get("ruleId"),
    )
