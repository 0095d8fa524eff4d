"""Parses YAML as plain data, refusing what is ambiguous or boundless."""

import re
from pathlib import Path
from typing import Any

import yaml

from riverceval import limits
from riverceval.errors import InputError
from riverceval.loader.documents import repeated_key, tidy, too_deep

_TAG = "tag:yaml.org,2002:"
_Base: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TOO_SHORT_TO_OVERFLOW = 2_000


class _RepeatedKeyError(Exception):
    pass


class _Loader(_Base):  # type: ignore[misc]
    """Leaves `no`, `on`, `1.10`, `007` and dates as the text that they look like."""

    yaml_implicit_resolvers: dict[str, object] = {}  # noqa: RUF012

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[str, Any]:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise _RepeatedKeyError(key.value, key.start_mark.line)
                seen.add(key.value)
        return {str(key): value for key, value in super().construct_mapping(node, deep).items()}


for _kind, _pattern, _starts in (
    ("bool", "true|True|TRUE|false|False|FALSE", "tTfF"),
    ("null", "~|null|Null|NULL|", ["~", "n", "N", ""]),
    ("int", "0|-?[1-9][0-9]{0,17}", "-0123456789"),
    ("merge", "<<", "<"),
):
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(f"(?:{_pattern})$"), list(_starts))


def parse_yaml(text: str, file: str | Path, first_line: int = 1) -> Any:
    try:
        if "&" in text or len(text) > _TOO_SHORT_TO_OVERFLOW:
            _check_size(text, file)
        return tidy(yaml.load(text, _Loader))
    except _RepeatedKeyError as error:
        raise repeated_key(error.args[0], file, first_line + error.args[1]) from None
    except RecursionError:
        raise too_deep(file) from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(text, error, file, first_line) from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # the last three from `!!int x` and such
        raise InputError(f"invalid YAML: {str(error).splitlines()[0]}", file=file) from None


def _check_size(text: str, file: str | Path) -> None:
    """Count before building: deep nesting crashes libyaml, and aliases can multiply without end."""
    total = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        if len(opened) > limits.NESTING:
            raise too_deep(file)
        if total > limits.YAML_VALUES:
            raise InputError(
                f"is past the limit of {limits.YAML_VALUES:,} values once its aliases are expanded",
                file=file,
                hint="use fewer aliases",
            )


def _syntax_error(text: str, error: yaml.MarkedYAMLError, file: str | Path, first_line: int) -> InputError:
    lines = text.rstrip("\n").split("\n")
    index = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    cause, hint = error.problem, "check the indentation, brackets and quotes"
    if glob := re.search(r"(?:^\s*-|:|[\[,])\s*((?:\*[*./]|\*$|!\S*[*/]|\{\S*\}[/.*])[^\s\]]*)", lines[index]):
        cause, hint = f"{glob[1].rstrip(',')} is not in quotes", f'put globs in quotes: "{glob[1].rstrip(",")}"'
    elif "\t" in lines[index]:
        cause, hint = "a tab", "indent with spaces"
    elif "escape" in str(cause):
        hint = "put patterns and Windows paths in single quotes"
    elif "mapping values" in str(cause):
        hint = 'put a value that holds ": " in quotes, and check the indentation'
    return InputError(f"invalid YAML: {cause}", file=file, place=f"line {first_line + index}", hint=hint)
