"""SARIF 2.1.0. The § numbers here are those of its specification."""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from riverceval.errors import ReviewerError
from riverceval.model.finding import Finding
from riverceval.model.record import Record
from riverceval.parsers.findings import make_finding
from riverceval.parsers.reading import Reading, Review, check_count, dig, require_objects, unreadable
from riverceval.text import nfc

_NOTIFICATIONS = ("toolExecutionNotifications", "toolConfigurationNotifications")

_BRACES = r"\{\{|\}\}|\{([0-9]{1,9})\}"
_ALL_BRACES_DOUBLED = r"(?:[^{}]++|\{\{|\}\})*+"
_TEMPLATE_EXPRESSION = r"(?<!\{)\{\{ "

_ABSOLUTE = r"/|[A-Za-z][A-Za-z0-9+.-]{0,30}:"
_LONGEST_CHAIN = 32


def read_sarif(value: Any, reading: Reading) -> Review | None:
    if not isinstance(value, dict) or "runs" not in value:
        return None
    runs = require_objects(value["runs"], "runs")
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
        self.invocations = require_objects(run.get("invocations") or [], "invocations")
        self.rules = _Rules(run, self.invocations)
        self.is_ours = dig(run, "tool", "driver", "name") == "riverceval"

    def findings(self) -> Iterator[Finding]:
        if any(invocation.get("executionSuccessful") is False for invocation in self.invocations):
            raise ReviewerError("the SARIF log says that the tool's execution failed")
        # SARIF leaves out "results" to say that the tool did not get as far as looking.
        yield from map(self._finding, filter(_is_a_problem, require_objects(self.run.get("results"), "results")))
        for notification in self._notifications():
            if self.is_ours:  # this is how we write a finding that has no file
                yield self._finding(notification)
            elif self.rules.notification_level(notification) == "error":
                strings = [dig(self.run, "tool", "driver", "globalMessageStrings")]
                text = _message_text(notification.get("message"), strings, self.reading, is_ours=False)
                self.reading.note_error(f"an error: {text or 'no details'}")

    def _notifications(self) -> Iterator[dict[str, Any]]:
        for invocation in self.invocations:
            for key in _NOTIFICATIONS:
                yield from require_objects(invocation.get(key) or [], key)

    def _finding(self, result: dict[str, Any]) -> Finding:
        rule = self.rules.of_result(result)
        location = dig(result, "locations", 0, "physicalLocation")
        text = _message_text(result.get("message"), rule.message_strings, self.reading, is_ours=self.is_ours)
        file = _file_of(dig(location, "artifactLocation"), self.run, self.reading)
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
    suppressions = require_objects(result.get("suppressions") or [], "suppressions")
    return (
        result.get("kind") not in ("pass", "notApplicable")
        and result.get("baselineState") != "absent"
        and not any(each.get("status", "accepted") == "accepted" for each in suppressions)
    )


class _Rule(Record):
    id: str | None
    descriptor: Any
    component: Any

    @property
    def message_strings(self) -> list[Any]:
        """Where a message's id is looked up, in order (§3.11.7)."""
        return [dig(self.descriptor, "messageStrings"), dig(self.component, "globalMessageStrings")]


class _Component:
    """The driver or an extension."""

    def __init__(self, component: Any) -> None:
        self.json = component
        self._by_name = {
            (kind, each[key]): each
            for kind in ("rules", "notifications")
            for each in require_objects(dig(component, kind) or [], kind)
            for key in ("id", "guid")
            if isinstance(each.get(key), str)
        }

    def descriptor(self, kind: str, id: str | None, index: Any, guid: Any) -> Any:
        by_index = dig(self.json, kind, index)
        if by_index and id in (None, by_index.get("id")):
            return by_index
        # "CA5350/md5" is a case of the rule "CA5350" (§3.27.5).
        parent = id.rpartition("/")[0] if id else None
        by_id, by_guid, by_parent = (self._by_name.get((kind, str(name))) for name in (id, guid, parent))
        return by_id or by_index or by_guid or by_parent


class _Rules:
    """Finds the rule that a result refers to, and its level."""

    def __init__(self, run: dict[str, Any], invocations: list[dict[str, Any]]) -> None:
        self._driver = _Component(dig(run, "tool", "driver"))
        self._extensions = [
            _Component(each) for each in require_objects(dig(run, "tool", "extensions") or [], "extensions")
        ]
        self._by_label = {
            label: component
            for component in (*self._extensions, self._driver)
            for label in (dig(component.json, "name"), dig(component.json, "guid"))
            if isinstance(label, str)
        }
        self._by_rule_id = {
            str(rule.get("id")): component
            for component in (*self._extensions, self._driver)
            for rule in dig(component.json, "rules") or []
        }
        self._overrides = [self._overridden_levels(invocation) for invocation in invocations]

    def of_result(self, result: dict[str, Any]) -> _Rule:
        reference = {"id": result.get("ruleId"), "index": result.get("ruleIndex")}
        if isinstance(result.get("rule"), dict):
            reference |= {key: value for key, value in result["rule"].items() if value is not None}
        return self._find(reference, "rules")

    def result_level(self, result: dict[str, Any], rule: _Rule) -> Any:
        """As §3.27.10 lays down."""
        if result.get("level"):
            return result["level"]
        if result.get("kind") in ("open", "informational", "review"):
            return "none"
        invocation = dig(result, "provenance", "invocationIndex")
        if invocation is None and len(self._overrides) == 1:
            invocation = 0
        overrides = dig(self._overrides, invocation) or {}
        return overrides.get(_identity(rule)) or _default_level(rule)

    def notification_level(self, notification: dict[str, Any]) -> Any:
        return notification.get("level") or _default_level(self._find(notification.get("descriptor"), "notifications"))

    def _find(self, reference: Any, kind: str) -> _Rule:
        id = _string(dig(reference, "id"))
        component = self._component(dig(reference, "toolComponent"), id)
        descriptor = component.descriptor(kind, id, dig(reference, "index"), dig(reference, "guid"))
        return _Rule(id or _string(dig(descriptor, "id")), descriptor, component.json)

    def _component(self, reference: Any, rule_id: str | None) -> _Component:
        """§3.54.2 has only the index and the guid, but tools also rely on a name, or on the rule's id."""
        component: _Component | None = (
            dig(self._extensions, dig(reference, "index"))
            or dig(self._by_label, dig(reference, "guid"))
            or dig(self._by_label, dig(reference, "name"))
            or dig(self._by_rule_id, rule_id)
        )
        return component or self._driver

    def _overridden_levels(self, invocation: dict[str, Any]) -> dict[object, Any]:
        overrides = require_objects(invocation.get("ruleConfigurationOverrides") or [], "ruleConfigurationOverrides")
        return {
            _identity(self._find(override.get("descriptor"), "rules")): level
            for override in overrides
            if (level := dig(override, "configuration", "level"))
        }


def _identity(rule: _Rule) -> object:
    """Two components may each have a rule with the same id."""
    return id(rule.descriptor) if rule.descriptor else rule.id


def _default_level(rule: _Rule) -> Any:
    return dig(rule.descriptor, "defaultConfiguration", "level") or "warning"


def _string(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def _message_text(message: Any, message_strings: Sequence[Any], reading: Reading, *, is_ours: bool) -> str:
    """The text of a message: looked up by its id, with its arguments in place (§3.11)."""
    sources = [message, *(dig(strings, dig(message, "id")) for strings in message_strings)]
    texts = (dig(source, key) for source in sources for key in ("text", "markdown"))
    text = next((text for text in texts if text and isinstance(text, str)), "")
    arguments = dig(message, "arguments")
    reading.count_copied_text(len(text))
    if is_ours and "\\](" in text:  # escaped so as not to be a link
        text = re.sub(r"\\([\\\[\]])", r"\1", text)
    if not text and isinstance(arguments, list):
        return " ".join(map(str, arguments))  # the id leads nowhere, and this is all there is
    if not (arguments or _doubles_its_braces(text, is_ours)):
        return text

    def filled(braces: re.Match[str]) -> str:
        if braces[1] is None:
            return braces[0][0]
        argument = dig(arguments, int(braces[1]))
        replacement = braces[0] if argument is None else str(argument)
        reading.count_copied_text(len(replacement))
        return replacement

    return re.sub(_BRACES, filled, text)


def _doubles_its_braces(text: str, is_ours: bool) -> bool:
    """Every tool should (§3.11.5), but many quote code as it is."""
    return bool(re.fullmatch(_ALL_BRACES_DOUBLED, text)) and (is_ours or not re.search(_TEMPLATE_EXPRESSION, text))


def _file_of(location: Any, run: dict[str, Any], reading: Reading) -> Any:
    """The file that an artifact location names (§3.4)."""
    if not dig(location, "uri"):
        location = dig(run, "artifacts", dig(location, "index"), "location")
    uri = dig(location, "uri")
    if not isinstance(uri, str):
        return uri
    root, folders = ("", "") if re.match(_ABSOLUTE, uri) else _base(dig(location, "uriBaseId"), run, reading)
    reading.count_copied_text(len(uri))
    relative = _path(folders + uri)
    if not root:
        return relative
    # A root on another machine says nothing here. It is most likely the repository's.
    absolute = _path(root) + relative
    return absolute if reading.paths.is_known(absolute, relative) else relative


def _base(name: Any, run: dict[str, Any], reading: Reading) -> tuple[str, str]:
    """The absolute root that a chain of base ids ends in, if it has one, and the folders below that root."""
    folders = ""
    for _ in range(_LONGEST_CHAIN):
        base = dig(run, "originalUriBaseIds", name)
        if base is None:  # such as %SRCROOT%, which is left to the reader
            return "", folders
        uri = dig(base, "uri")
        if isinstance(uri, str) and uri:
            reading.count_copied_text(len(uri))
            uri = uri.removesuffix("/") + "/"
            if re.match(_ABSOLUTE, uri):
                return uri, folders
            folders = uri + folders
        name = dig(base, "uriBaseId")
    reading.warn("its SARIF has a uriBaseId that is defined in a circle, which was ignored")
    return "", ""


def _path(uri: str) -> str:
    return nfc(unquote(re.sub(r"\Afile:(?://(?:localhost)?)?", "", uri)))
