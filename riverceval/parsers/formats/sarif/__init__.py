"""SARIF 2.1.0. The § numbers in this package are those of its specification."""

from collections.abc import Iterator
from typing import Any

from riverceval.errors import ReviewerError
from riverceval.model.finding import Finding
from riverceval.parsers.fields import Review, check_count, dig, objects, unreadable
from riverceval.parsers.findings import make_finding
from riverceval.parsers.formats.sarif.messages import message_text
from riverceval.parsers.formats.sarif.rules import Rules
from riverceval.parsers.formats.sarif.uris import file_of
from riverceval.parsers.reading import Reading

_NOTIFICATIONS = ("toolExecutionNotifications", "toolConfigurationNotifications")


def read(value: Any, reading: Reading) -> Review | None:
    if not isinstance(value, dict) or "runs" not in value:
        return None
    runs = objects(value["runs"], "runs")
    if not runs:
        raise unreadable("the SARIF log has no runs")
    findings: list[Finding] = []
    for run in runs:
        findings += _Run(run, reading).findings()
        check_count(len(findings))
    return Review(tuple(findings))


class _Run:
    def __init__(self, run: dict[str, Any], reading: Reading) -> None:
        self.run, self.reading = run, reading
        self.invocations = objects(run.get("invocations") or [], "invocations")
        self.rules = Rules(run, self.invocations)
        self.is_ours = dig(run, "tool", "driver", "name") == "riverceval"

    def findings(self) -> Iterator[Finding]:
        if any(invocation.get("executionSuccessful") is False for invocation in self.invocations):
            raise ReviewerError("the SARIF log says that the tool's execution failed")
        # SARIF leaves out "results" to say that the tool did not get as far as looking.
        yield from map(self._finding, filter(_is_a_problem, objects(self.run.get("results"), "results")))
        for notification in self._notifications():
            if self.is_ours:  # this is how we write a finding that has no file
                yield self._finding(notification)
            elif self.rules.notification_level(notification) == "error":
                strings = [dig(self.run, "tool", "driver", "globalMessageStrings")]
                text = message_text(notification.get("message"), strings, self.reading, is_ours=False)
                self.reading.note_trouble(f"an error: {text or 'no details'}")

    def _notifications(self) -> Iterator[dict[str, Any]]:
        for invocation in self.invocations:
            for key in _NOTIFICATIONS:
                yield from objects(invocation.get(key) or [], key)

    def _finding(self, result: dict[str, Any]) -> Finding:
        rule = self.rules.of_result(result)
        location = dig(result, "locations", 0, "physicalLocation")
        text = message_text(result.get("message"), rule.message_strings, self.reading, is_ours=self.is_ours)
        file = file_of(dig(location, "artifactLocation"), self.run, self.reading)
        self.reading.count_copied_text(len(rule.id or ""))
        # Our own logs keep the finer level, which SARIF's four cannot hold.
        own_level = dig(result, "properties", "riverceval", "severity")
        return make_finding(
            self.reading,
            file,
            dig(location, "region", "startLine"),
            dig(location, "region", "endLine"),
            [text or rule.id],
            severities=[own_level or self.rules.result_level(result, rule)],
            rule=rule.id,
        )


def _is_a_problem(result: dict[str, Any]) -> bool:
    suppressions = objects(result.get("suppressions") or [], "suppressions")
    return (
        result.get("kind") not in ("pass", "notApplicable")
        and result.get("baselineState") != "absent"
        and not any(each.get("status", "accepted") == "accepted" for each in suppressions)
    )
