"""Parses YAML as plain data, refusing what is ambiguous or boundless, and finds places in it.

PyYAML is slow to load, so it is imported on use. Beside a big suite in JSON, that falls to the core that reads skills.
"""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from riverceval.errors import InputError
from riverceval.loader.documents import tidy, too_deep

if TYPE_CHECKING:
    from yaml import MarkedYAMLError


def parse_yaml(text: str, file: str | Path, first_line: int = 1) -> Any:
    import yaml

    from riverceval.loader.yaml_builder import Builder

    try:
        builder = Builder(text, file, first_line)
        document = builder.document()
        return tidy(document) if builder.anchors else document  # aliases nest further than the text shows
    except RecursionError:
        raise too_deep(file) from None
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # libyaml reads ahead, and may reach its own limit first
            raise too_deep(file) from None
        raise _syntax_error(text, error, file, first_line) from None
    except yaml.YAMLError as error:
        raise InputError(f"invalid YAML: {str(error).splitlines()[0]}", file=file) from None


def yaml_item_lines(text: str, under: str = "") -> list[int]:
    """The first line of each item in the list at the top, or under that key, or under `cases`."""
    import yaml

    from riverceval.loader.yaml_builder import Parser

    node = next(each for each in yaml.compose_all(text, Parser) if not isinstance(each, yaml.ScalarNode))
    if isinstance(node, yaml.MappingNode):
        node = next(value for key, value in node.value if key.value == (under or "cases"))
    return [item.start_mark.line + 1 for item in node.value]


def _syntax_error(text: str, error: "MarkedYAMLError", file: str | Path, first_line: int) -> InputError:
    lines = text.rstrip("\n").split("\n")
    index = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    cause, hint = error.problem, "check the indentation, brackets and quotes"
    if glob := re.search(r"(?:^\s*-\s|:\s|[\[,])\s*((?:\*[*./]|\*$|![^!\s]*[*/]|\{\S*\}[/.*])[^\s\]]*)", lines[index]):
        cause, hint = f"{glob[1].rstrip(',')} is not in quotes", f'put globs in quotes: "{glob[1].rstrip(",")}"'
    elif re.search(r"\[[^'\"]*\*[*./]", lines[index]):
        cause, hint = "a glob is not in quotes", 'put each glob in quotes: ["src/**/*.{ts,js}"]'
    elif "\t" in lines[index]:
        cause, hint = "a tab", "indent with spaces"
    elif "escape" in str(cause):
        hint = "put patterns and Windows paths in single quotes"
    elif "mapping values" in str(cause):
        hint = 'put a value that holds ": " in quotes, and check the indentation'
    return InputError(f"invalid YAML: {cause}", file=file, place=f"line {first_line + index}", hint=hint)
