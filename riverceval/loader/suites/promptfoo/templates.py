"""Fills in promptfoo's Nunjucks templates with Jinja's sandbox.

The sandbox keeps a template from Python, but bounds neither time nor memory. So only the syntax and the filters
below are allowed, and each filter and each turn of a loop is held to the limits.
"""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any

from jinja2 import Template, Undefined, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from riverceval import limits
from riverceval.errors import InputError
from riverceval.text import clip

_SYNTAX = (
    *(nodes.Output, nodes.TemplateData, nodes.Const, nodes.Name, nodes.Getattr, nodes.Getitem, nodes.Filter),
    *(nodes.If, nodes.For, nodes.CondExpr, nodes.Compare, nodes.Operand, nodes.And, nodes.Or, nodes.Not),
)


def render(source: str, variables: Mapping[str, Any]) -> str:
    try:
        return _SANDBOX.fill_in(source, variables)
    except Exception as error:  # besides Jinja's own errors, a filter raises Python's for a value of the wrong type
        hint = "use the test's variables, if, for and plain filters; put text that is no template in {% raw %}"
        raise InputError(f'the template "{clip(source, 60)}" cannot be filled in: {error}', hint=hint) from None


class _Missing(Undefined):
    """False in a condition, but an error in the text, where Nunjucks would quietly leave a gap."""

    __str__ = __iter__ = Undefined._fail_with_undefined_error


def _text(value: Any) -> str:
    """As JavaScript writes it, but an object is JSON."""
    if isinstance(value, list):
        return _join(value, ",")
    return "" if value is None else _dump(value) if isinstance(value, bool | dict) else str(value)


def _dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def _join(items: Iterable[Any], separator: str = "") -> str:
    texts = list(map(_text, items))
    _check_size(len(texts) * len(separator))
    return separator.join(texts)


def _replace(value: Any, old: str, new: str) -> str:
    _check_size(_text(value).count(old) * len(new))
    return _text(value).replace(old, new)


def _check_size(characters: int) -> None:
    if characters > limits.RENDERED_CHARACTERS:
        raise ValueError(f"its text is past the limit of {limits.RENDERED_CHARACTERS:,} characters")


class _Sandbox(ImmutableSandboxedEnvironment):
    def __init__(self) -> None:
        super().__init__(undefined=_Missing, finalize=_text, keep_trailing_newline=True, optimized=False)
        filters: dict[str, Callable[..., Any]] = {
            "capitalize": lambda value: _text(value).capitalize(),
            "default": self.filters["default"],
            "dump": _dump,
            "first": lambda items: items[0],
            "join": _join,
            "last": lambda items: items[-1],
            "length": len,
            "load": json.loads,
            "lower": lambda value: _text(value).lower(),
            "replace": _replace,
            "safe": _text,
            "string": _text,
            "trim": lambda value: _text(value).strip(),
            "upper": lambda value: _text(value).upper(),
        }
        self.filters = {name: partial(self._apply, function) for name, function in filters.items()}
        self.filters["timed"] = self._timed
        self.globals = {}
        self._deadline = 0.0
        self._compiled = lru_cache(self._compile_source)

    def fill_in(self, source: str, variables: Mapping[str, Any]) -> str:
        self._deadline = time.process_time() + limits.TEMPLATE_SECONDS
        pieces, size = [], 0
        for piece in self._timed(self._compiled(source).generate(variables)):
            size += len(piece)
            _check_size(size)
            pieces.append(piece)
        return "".join(pieces)

    def getattr(self, obj: Any, attribute: str) -> Any:
        """A key of the data, and never a method of Python's."""
        if isinstance(obj, dict):
            return obj.get(attribute, self.undefined(name=attribute))
        if isinstance(obj, str | list):
            return len(obj) if attribute == "length" else self.undefined(name=attribute)
        return super().getattr(obj, attribute)

    def _compile_source(self, source: str) -> Template:
        if len(source) > limits.TEMPLATE_CHARACTERS:
            raise ValueError(f"it is past the limit of {limits.TEMPLATE_CHARACTERS:,} characters")
        tree = self.parse(source)
        for node in list(tree.find_all(nodes.Node)):
            if not isinstance(node, _SYNTAX):
                raise ValueError(f'"{type(node).__name__.lower()}" is not supported')
            if isinstance(node, nodes.For):
                node.iter = nodes.Filter(node.iter, "timed", [], [], None, None, lineno=node.lineno, environment=self)
        return self.from_string(tree)

    def _apply(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self._check_time()
        result = function(*arguments)
        _check_size(len(result) if isinstance(result, str) else 0)
        return result

    def _timed(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self._check_time()
            yield item

    def _check_time(self) -> None:
        if time.process_time() > self._deadline:
            raise ValueError(f"it ran past the limit of {limits.TEMPLATE_SECONDS} s")


_SANDBOX = _Sandbox()
