"""Every key of a promptfoo configuration, and the files that it is spread over.

The types are closed. A key with a type is honoured, one with `Any` that nothing reads is harmless, and all others are
refused by name.
"""

import csv
import glob
import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote

from msgspec import Meta, field

from riverceval import limits
from riverceval.errors import InputError
from riverceval.files import beside, read_text
from riverceval.loader.documents import json_item_lines, parse_json
from riverceval.loader.suites.reading import Document, is_yaml, read_document
from riverceval.loader.validation import Format, refused
from riverceval.model.record import Json, Record

FILE = "file://"
SCRIPT = re.compile(r"\.(?:[cm]?[jt]s|py|rb)(:[\w.:]+)?$")
"""The end of a file's name that promptfoo runs, perhaps with a function."""

_SPECIAL_COLUMN = r"__(?:expected\d*|description|threshold|metric|metadata.*|prefix|suffix)"
_NOT_RESOLVED = ("prompts", "providers", "targets")  # a provider's tools may have a "$ref" of their own

_RunsCode = Annotated[None, refused("it runs code, which riverceval does not; remove it")]
_ChangesThePrompt = Annotated[None, refused("it changes the prompt, which is the skill here; move its text there")]
_ChangesTheJudge = Annotated[None, refused("the judge has its own prompt; use --judge-command, or remove it")]
_AddsTests = Annotated[None, refused('write the tests under "tests"')]
_Share = Annotated[float, Meta(ge=0, le=1, description="the share of the weight that must pass, such as 0.5")]


class Assertion(Format, forbid_unknown_fields=True):
    type: str
    value: Any = None
    weight: Annotated[float, Meta(ge=0)] = 1
    members: Any = field(name="assert", default=None)
    threshold: Any = None
    config: Any = None
    description: Any = None
    metric: Any = None
    provider: Any = None
    context_transform: _RunsCode = None
    transform: _RunsCode = None
    rubric_prompt: _ChangesTheJudge = None


class TestOptions(Format, forbid_unknown_fields=True):
    disable_default_asserts: bool | None = None
    disable_var_expansion: bool | None = None
    disable_conversation_var: Any = None
    provider: Any = None
    run_serially: Any = None
    temperature: Any = None
    postprocess: _RunsCode = None
    transform: _RunsCode = None
    transform_vars: _RunsCode = None
    prefix: _ChangesThePrompt = None
    suffix: _ChangesThePrompt = None
    rubric_prompt: _ChangesTheJudge = None
    store_output_as: Annotated[None, refused("each case stands alone; write the text in the other test")] = None


class Test(Format, forbid_unknown_fields=True):
    description: Any = None
    vars: Any = None
    assertions: Any = field(name="assert", default=None)
    threshold: _Share | None = None
    options: TestOptions = TestOptions()
    metadata: Any = None
    prompts: Any = None
    provider: Any = None
    providers: Any = None
    assert_scoring_function: _RunsCode = None
    path: _RunsCode = None
    provider_output: Annotated[None, refused("give saved replies with --reviewer saved:FOLDER")] = None


class Scenario(Format, forbid_unknown_fields=True):
    config: Any
    tests: Any
    description: Any = None


class _RunOptions(Format):
    """Its other keys say how promptfoo runs, which riverceval's flags do here."""

    repeat: int = 1
    assertions: _AddsTests = None
    tests: _AddsTests = None
    var: _AddsTests = None
    vars: _AddsTests = None
    extension: _RunsCode = None
    prompt_prefix: _ChangesThePrompt = None
    prompt_suffix: _ChangesThePrompt = None


class Config(Format, forbid_unknown_fields=True):
    tests: Any = None
    scenarios: Any = None
    default_test: Any = None
    command_line_options: _RunOptions = _RunOptions()
    evaluate_options: _RunOptions = _RunOptions()
    assertion_templates: Any = None
    derived_metrics: Any = None
    description: Any = None
    env: Any = None
    metadata: Any = None
    nunjucks_filters: Any = None  # a template that uses one is refused
    output_path: Any = None
    prompts: Any = None
    providers: Any = None
    sharing: Any = None
    tags: Any = None
    targets: Any = None
    tracing: Any = None
    write_latest_results: Any = None
    extensions: _RunsCode = None
    redteam: Annotated[None, refused("promptfoo would generate those tests; remove it")] = None


class Item(Record):
    """A value, and where it is written."""

    value: Any
    file: Path
    line: int = 0
    """0 if it is not known."""


class Files:
    """Follows `$ref` and `file://`. A `$ref` starts at its own file, and a `file://` at the configuration's folder."""

    def __init__(self, config: Document) -> None:
        self._config = config
        self._documents: dict[str, Document] = {}
        self._places: dict[int, tuple[Path, list[int]]] = {}
        self._values_left = 10 * limits.YAML_VALUES
        self._referred_keys: set[str] = set()
        self._tests: list[Any] = []
        self._add(config)

    def top_level(self) -> Json:
        """The configuration, less the keys of the user's own that hold what a `$ref` or an alias uses."""
        written = {key: value for key, value in self._config.content.items() if key not in _NOT_RESOLVED}
        content = self._resolve(written, self._config)
        if not isinstance(content, dict):
            raise InputError("is not a promptfoo configuration")
        self._tests = [content.get(key) for key in ("tests", "scenarios", "defaultTest")]
        sections = re.split(r"(?m)^(?=[^\s#-])", self._config.text)
        anchored = {section.partition(":")[0] for section in sections if re.search(r"[:-] +&\w", section)}
        own = (self._referred_keys | anchored).difference(Config.attributes())
        return {key: value for key, value in content.items() if key not in own}

    def items(self, value: Any, parent: Item, depth: int = 0) -> Iterator[Item]:
        """What a key holds that takes one item, a list of them, or the names of files that do."""
        self._count(depth)
        if isinstance(value, list):
            file, lines = self._places.get(id(value)) or (parent.file, [parent.line] * len(value))
            for each, line in zip(value, lines, strict=True):
                yield from self.items(each, Item(each, file, line), depth + 1)
        elif isinstance(value, str):
            for path in self.paths(value):
                document = self._read(path)
                yield from self.items(self._resolve(document.content, document), Item(None, document.path), depth + 1)
        elif value is not None:
            yield parent.replace(value=value)

    def paths(self, written: str) -> list[str]:
        """The files that a path, a folder or a glob stands for."""
        name, folder = written.removeprefix(FILE), os.path.dirname(self._config.path)
        if "://" in name:
            raise InputError(f'"{written}" is not a local file', hint="download it, and name it with file://")
        path = beside(folder, name)
        if not os.path.isdir(path) and (os.path.exists(path) or "*" not in name):
            return [path]
        pattern = os.path.join(glob.escape(path), "*") if os.path.isdir(path) else beside(glob.escape(folder), name)
        if found := sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True))):
            return found
        raise InputError(f'no file fits "{written}"', hint="a path starts at the folder of the configuration")

    def all_paths(self) -> list[str | Path]:
        """Every file that was read or that a test names."""
        others = [document.content for document in self._documents.values() if document is not self._config]
        paths: list[str | Path] = [document.path for document in self._documents.values()]
        for name in set(files_named([self._tests, others])):
            with suppress(InputError):  # its test reports it
                paths += self.paths(name)
        return paths

    def _read(self, path: str) -> Document:
        if SCRIPT.search(path):
            raise script_error(path)
        if known := self._documents.get(os.path.abspath(path)):
            return known
        file = Path(path)
        if is_yaml(file) or file.suffix.lower() == ".json":
            return self._add(read_document(file))
        if file.suffix.lower() not in (".csv", ".jsonl"):
            raise InputError(
                "is not YAML, JSON, JSONL or CSV", file=file, hint="write a mapping here, or name such a file"
            )
        text = read_text(file, limits.SUITE_BYTES)
        by_line = dict(_csv_tests(text, file) if file.suffix.lower() == ".csv" else _jsonl_tests(text, file))
        tests = list(by_line.values())
        return self._add(Document(file, text, tests, {id(tests): list(by_line)}))

    def _add(self, document: Document) -> Document:
        self._documents[os.path.abspath(document.path)] = document
        self._values_left += len(document.text)
        item_lines = document.item_lines
        tests = document.content.get("tests") if isinstance(document.content, dict) else document.content
        if document.path.suffix.lower() == ".json" and isinstance(tests, list):
            item_lines = {id(tests): json_item_lines(document.text, "description", "tests")}
        self._places.update((key, (document.path, lines)) for key, lines in item_lines.items())
        return document

    def _resolve(self, value: Any, document: Document, depth: int = 0) -> Any:
        """Put what each `$ref` leads to in its place. Lists are changed in place, so that they keep their lines."""
        self._count(depth)
        if isinstance(value, list):
            value[:] = [self._resolve(each, document, depth + 1) for each in value]
        if not isinstance(value, dict):
            return value
        own = {key: self._resolve(each, document, depth + 1) for key, each in value.items() if key != "$ref"}
        if "$ref" not in value:
            return own
        target = self._resolve(*self._target(str(value["$ref"]), document), depth + 1)
        if own and not isinstance(target, dict):
            raise InputError(f'"{min(own)}" stands beside a "$ref" that leads to no mapping', hint="remove it")
        return target | own if own else target

    def _target(self, reference: str, document: Document) -> tuple[Any, Document]:
        name, _, pointer = reference.removeprefix(FILE).partition("#")
        if name:
            document = self._read(beside(os.path.dirname(document.path), name))
        steps = [unquote(step).replace("~1", "/").replace("~0", "~") for step in pointer.split("/") if step]
        if document is self._config:
            self._referred_keys.update(steps[:1])
        value = document.content
        for step in steps:
            try:
                value = value[int(step) if isinstance(value, list) else step]
            except (LookupError, TypeError, ValueError):
                raise InputError(f'the "$ref" {reference} leads nowhere', hint=f'there is no "{step}"') from None
        return value, document

    def _count(self, depth: int) -> None:
        self._values_left -= 1
        if depth > limits.NESTING or self._values_left < 0:
            raise InputError('its "$ref" or file:// go in a circle, or expand too far', hint="write some of them out")


def script_error(path: str) -> InputError:
    return InputError("is a script, and riverceval runs none", file=path, hint="write what it would return")


def files_named(value: Any) -> list[str]:
    """Each `file://` value, at any depth."""
    if isinstance(value, str):
        return [value] if value.startswith(FILE) else []
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [name for item in items for name in files_named(item)]


def _jsonl_tests(text: str, file: Path) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                yield number, parse_json(line, file)
        except InputError as error:
            raise InputError(error.cause, file=file, place=f"line {number}", hint=error.hint) from None


def _csv_tests(text: str, file: Path) -> Iterator[tuple[int, Json]]:
    rows = csv.reader(io.StringIO(text), strict=True)
    try:
        columns, line = [name.strip() for name in next(rows, [])], rows.line_num + 1
        if len(set(columns)) < len(columns) or any(re.search(r"[;\t]", name) for name in columns):
            raise csv.Error("the first row must name each column once, with commas between them")
        for name in columns:
            if name.startswith("__") and not re.fullmatch(_SPECIAL_COLUMN, name):
                hint = "use __expected, __expected1 and so on, __description, __threshold, __metric or __metadata:KEY"
                raise InputError(f'unknown column "{name}"', file=file, place="line 1", hint=hint)
        for row in rows:
            if any(map(str.strip, row)):
                if len(row) != len(columns):
                    raise csv.Error(f"{len(row)} cells for {len(columns)} columns")
                yield line, _csv_test(dict(zip(columns, row, strict=True)))
            line = rows.line_num + 1
    except csv.Error as error:
        hint = "separate cells with commas, and put a cell that holds one in quotes"
        raise InputError(f"invalid CSV: {error}", file=file, place=f"line {rows.line_num}", hint=hint) from None


def _csv_test(row: dict[str, str]) -> Json:
    test: Json = {"vars": {}, "assert": [], "options": {}}
    for column, cell in row.items():
        if not column.startswith("__"):
            test["vars"][column] = cell
        elif not cell.strip() or column.startswith(("__metadata", "__metric")):
            continue
        elif column.startswith("__expected"):
            test["assert"].append(_csv_assertion(cell.strip()))
        elif column in ("__prefix", "__suffix"):
            test["options"][column.lstrip("_")] = cell
        else:
            test[column.lstrip("_")] = cell
    return test


def _csv_assertion(cell: str) -> Json:
    """`TYPE: VALUE`, a type that takes no value, or else the whole reply."""
    if typed := re.fullmatch(r"([a-z][a-z-]*)(?:\([\d.]+\))?:(?!//)\s*(.*)", cell, re.DOTALL):
        return {"type": "llm-rubric" if typed[1] == "grade" else typed[1], "value": typed[2]}
    if re.fullmatch(r"(?:not-)?(?:is|contains)-[a-z-]+", cell):
        return {"type": cell}
    return {"type": "equals", "value": cell}
