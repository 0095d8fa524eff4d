"""Finds the rule that a result refers to, and its level."""

from typing import Any

from riverceval.model.record import Record
from riverceval.parsers.fields import dig, objects


class Rule(Record):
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
            for each in objects(dig(component, kind) or [], kind)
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


class Rules:
    def __init__(self, run: dict[str, Any], invocations: list[dict[str, Any]]) -> None:
        self._driver = _Component(dig(run, "tool", "driver"))
        self._extensions = [_Component(each) for each in objects(dig(run, "tool", "extensions") or [], "extensions")]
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

    def of_result(self, result: dict[str, Any]) -> Rule:
        reference = {"id": result.get("ruleId"), "index": result.get("ruleIndex")}
        if isinstance(result.get("rule"), dict):
            reference |= {key: value for key, value in result["rule"].items() if value is not None}
        return self._find(reference, "rules")

    def result_level(self, result: dict[str, Any], rule: Rule) -> Any:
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

    def _find(self, reference: Any, kind: str) -> Rule:
        id = _string(dig(reference, "id"))
        component = self._component(dig(reference, "toolComponent"), id)
        descriptor = component.descriptor(kind, id, dig(reference, "index"), dig(reference, "guid"))
        return Rule(id or _string(dig(descriptor, "id")), descriptor, component.json)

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
        overrides = objects(invocation.get("ruleConfigurationOverrides") or [], "ruleConfigurationOverrides")
        return {
            _identity(self._find(override.get("descriptor"), "rules")): level
            for override in overrides
            if (level := dig(override, "configuration", "level"))
        }


def _identity(rule: Rule) -> object:
    """Two components may each have a rule with the same id."""
    return id(rule.descriptor) if rule.descriptor else rule.id


def _default_level(rule: Rule) -> Any:
    return dig(rule.descriptor, "defaultConfiguration", "level") or "warning"


def _string(value: Any) -> str | None:
    return value if isinstance(value, str) else None
