"""SARIF 2.1.0. The § numbers here are those of its specification."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any
from urllib.parse import unquote

from riverceval.errors import ReviewerError
from riverceval.model.finding import Finding
from riverceval.model.record import Record
from riverceval.parsers.findings import make_finding
from riverceval.parsers.reading import Reading, Review, check_count, dig, if_text, require_objects, unreadable
from riverceval.text import nfc

_NOTIFICATIONS = ("toolExecutionNotifications", "toolConfigurationNotifications")

_BRACES = r"\{\{|\}\}|\{([0-9]{1,9})\}"
_ALL_BRACES_DOUBLED = r"(?:[^{}]++|\{\{|\}\})*+"
_TEMPLATE_EXPRESSION = r"(?<!\{)\{\{ "

_ABSOLUTE = r"/|[A-Za-z][A-Za-z0-9+.-]{0,30}:"
_LONGEST_CHAIN = 32
_LEAST_SCORES = {"critical": 9, "high": 7, "medium": 4, "low": 0.1}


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


class _Rule(Record):
    id: str | None
    descriptor: Any
    component: Any

    @property
    def message_strings(self) -> list[Any]:
        """Where a message's id is looked up, in order (§3.11.7)."""
        return [dig(self.descriptor, "messageStrings"), dig(self.component, "globalMessageStrings")]

    @property
    def identity(self) -> object:
        """Two components may each have a rule with the same id."""
        return id(self.descriptor) if self.descriptor else self.id

    @property
    def security_level(self) -> str | None:
        """Scanners rate a rule from 0 to 10, and GitHub's code scanning shows that in place of the level."""
        score = str(dig(self.descriptor, "properties", "security-severity"))
        if not re.fullmatch(r"[0-9]{1,2}(?:\.[0-9]+)?", score):
            return None
        return next((level for level, least in _LEAST_SCORES.items() if float(score) >= least), None)

    @property
    def default_level(self) -> Any:
        return dig(self.descriptor, "defaultConfiguration", "level") or "warning"


class _Component:
    """The driver or an extension."""

    def __init__(self, component: Any) -> None:
        self.json = component
        self._by_name = {
            (kind, each[key]): each
            for kind in ("rules", "notifications")
            for each in _objects(component, kind)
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


class _Run:
    """One run of a tool, with all that its results may refer to: rules, messages, artifacts and base paths."""

    def __init__(self, run: dict[str, Any], reading: Reading) -> None:
        self._run, self._reading = run, reading
        self._is_ours = dig(run, "tool", "driver", "name") == "riverceval"
        self._invocations = _objects(run, "invocations")
        self._driver = _Component(dig(run, "tool", "driver"))
        self._extensions = [_Component(each) for each in _objects(run.get("tool"), "extensions")]
        components = [*self._extensions, self._driver]
        self._by_label = {if_text(dig(each.json, key)): each for each in components for key in ("name", "guid")}
        self._by_rule_id = {str(rule.get("id")): each for each in components for rule in _objects(each.json, "rules")}
        self._overrides = [self._overridden_levels(invocation) for invocation in self._invocations]

    def findings(self) -> Iterator[Finding]:
        if any(invocation.get("executionSuccessful") is False for invocation in self._invocations):
            raise ReviewerError("the SARIF log says that the tool's execution failed")
        # SARIF leaves out "results" to say that the tool did not get as far as looking.
        yield from map(self._finding, filter(_is_a_problem, require_objects(self._run.get("results"), "results")))
        for invocation, key in product(self._invocations, _NOTIFICATIONS):
            for notification in _objects(invocation, key):
                rule = self._rule(notification.get("descriptor"), "notifications")
                if self._is_ours:  # this is how we write a finding that has no file
                    yield self._finding(notification)
                elif (notification.get("level") or rule.default_level) == "error":
                    text = self._text(notification.get("message"), [dig(self._driver.json, "globalMessageStrings")])
                    self._reading.note_error(f"an error: {text or 'no details'}")

    def _finding(self, result: dict[str, Any]) -> Finding:
        reference = {"id": result.get("ruleId"), "index": result.get("ruleIndex")}
        if isinstance(result.get("rule"), dict):
            reference |= {key: value for key, value in result["rule"].items() if value is not None}
        rule = self._rule(reference, "rules")
        self._reading.count_copied_text(len(rule.id or ""))
        text = self._text(result.get("message"), rule.message_strings)
        location = dig(result, "locations", 0, "physicalLocation")
        file = self._file(dig(location, "artifactLocation"))
        lines = [dig(location, "region", "startLine"), dig(location, "region", "endLine")]
        # Our own logs keep the finer level, which SARIF's four cannot hold.
        level = dig(result, "properties", "riverceval", "severity") or rule.security_level or self._level(result, rule)
        return make_finding(self._reading, file, lines, [text or rule.id], severities=[level], rule=rule.id)

    def _rule(self, reference: Any, kind: str) -> _Rule:
        id, tool = if_text(dig(reference, "id")), dig(reference, "toolComponent")
        # §3.54.2 has only the index and the guid, but tools also rely on a name, or on the rule's id.
        component = (
            dig(self._extensions, dig(tool, "index"))
            or dig(self._by_label, dig(tool, "guid"))
            or dig(self._by_label, dig(tool, "name"))
            or dig(self._by_rule_id, id)
            or self._driver
        )
        descriptor = component.descriptor(kind, id, dig(reference, "index"), dig(reference, "guid"))
        return _Rule(id or if_text(dig(descriptor, "id")), descriptor, component.json)

    def _level(self, result: dict[str, Any], rule: _Rule) -> Any:
        """As §3.27.10 lays down."""
        if result.get("level"):
            return result["level"]
        if result.get("kind") in ("open", "informational", "review"):
            return "none"
        invocation = dig(result, "provenance", "invocationIndex")
        if invocation is None and len(self._overrides) == 1:
            invocation = 0
        overrides = dig(self._overrides, invocation) or {}
        return overrides.get(rule.identity) or rule.default_level

    def _overridden_levels(self, invocation: dict[str, Any]) -> dict[object, Any]:
        return {
            self._rule(override.get("descriptor"), "rules").identity: level
            for override in _objects(invocation, "ruleConfigurationOverrides")
            if (level := dig(override, "configuration", "level"))
        }

    def _text(self, message: Any, message_strings: Sequence[Any]) -> str:
        """The text of a message: looked up by its id, with its arguments in place (§3.11)."""
        sources = [message, *(dig(strings, dig(message, "id")) for strings in message_strings)]
        texts = (if_text(dig(source, key)) for source in sources for key in ("text", "markdown"))
        text, arguments = next(filter(None, texts), ""), dig(message, "arguments")
        self._reading.count_copied_text(len(text))
        if self._is_ours and "\\](" in text:  # escaped so as not to be a link
            text = re.sub(r"\\([\\\[\]])", r"\1", text)
        if not text and isinstance(arguments, list):
            return " ".join(map(str, arguments))  # the id leads nowhere, and this is all there is
        # Every tool should double its braces (§3.11.5), but many quote code as it is.
        quotes_a_template = not self._is_ours and re.search(_TEMPLATE_EXPRESSION, text)
        if not arguments and (quotes_a_template or not re.fullmatch(_ALL_BRACES_DOUBLED, text)):
            return text

        def filled(braces: re.Match[str]) -> str:
            if braces[1] is None:
                return braces[0][0]
            argument = dig(arguments, int(braces[1]))
            replacement = braces[0] if argument is None else str(argument)
            self._reading.count_copied_text(len(replacement))
            return replacement

        return re.sub(_BRACES, filled, text)

    def _file(self, location: Any) -> Any:
        """The file that an artifact location names (§3.4)."""
        if not dig(location, "uri"):
            location = dig(self._run, "artifacts", dig(location, "index"), "location")
        uri = dig(location, "uri")
        if not isinstance(uri, str):
            return uri
        root, folders = ("", "") if re.match(_ABSOLUTE, uri) else self._base(dig(location, "uriBaseId"))
        self._reading.count_copied_text(len(uri))
        relative = _path(folders + uri)
        # A root on another machine says nothing here. It is most likely the repository's.
        absolute = _path(root) + relative
        return absolute if root and self._reading.is_known_path(absolute, relative) else relative

    def _base(self, name: Any) -> tuple[str, str]:
        """The absolute root that a chain of base ids ends in, if it has one, and the folders below that root."""
        folders = ""
        for _ in range(_LONGEST_CHAIN):
            base = dig(self._run, "originalUriBaseIds", name)
            if base is None:  # such as %SRCROOT%, which is left to the reader
                return "", folders
            if uri := if_text(dig(base, "uri")):
                self._reading.count_copied_text(len(uri))
                uri = uri.removesuffix("/") + "/"
                if re.match(_ABSOLUTE, uri):
                    return uri, folders
                folders = uri + folders
            name = dig(base, "uriBaseId")
        self._reading.warn("its SARIF has a uriBaseId that is defined in a circle, which was ignored")
        return "", ""


def _objects(holder: Any, key: str) -> list[dict[str, Any]]:
    """A list that may be left out."""
    return require_objects(dig(holder, key) or [], key)


def _is_a_problem(result: dict[str, Any]) -> bool:
    is_suppressed = any(each.get("status", "accepted") == "accepted" for each in _objects(result, "suppressions"))
    is_gone = result.get("baselineState") == "absent"
    return not (is_suppressed or is_gone or result.get("kind") in ("pass", "notApplicable"))


def _path(uri: str) -> str:
    return nfc(unquote(re.sub(r"\Afile:(?://(?:localhost)?)?", "", uri)))
