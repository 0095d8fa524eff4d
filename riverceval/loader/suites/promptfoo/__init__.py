"""Reads a promptfoo configuration. Each test is a case; prompts and providers are not used."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, product
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.diffs.parser import parse_diff
from riverceval.errors import InputError
from riverceval.files import read_text
from riverceval.loader.changes import diff_of_texts
from riverceval.loader.skills.rules import fault_in_pattern
from riverceval.loader.suites.pages import BARE_DIFF, read_page
from riverceval.loader.suites.promptfoo.config import (
    FILE,
    SCRIPT,
    Assertion,
    Config,
    Files,
    Item,
    Scenario,
    Test,
    files_named,
    script_error,
)
from riverceval.loader.suites.reading import CaseFilter, Document, Suite, read_document
from riverceval.loader.validation import decode, read_words
from riverceval.model.case import PassMark, ReplyCheck, ReviewCase, Source, case_place
from riverceval.model.diff import Diff
from riverceval.model.record import Json, Record
from riverceval.text import relative

_REPLY_CHECKS = {
    "contains": ReplyCheck("contains", ()),
    "contains-all": ReplyCheck("contains", ()),
    "contains-any": ReplyCheck("contains", (), needs_all=False),
    "icontains": ReplyCheck("icontains", ()),
    "icontains-all": ReplyCheck("icontains", ()),
    "icontains-any": ReplyCheck("icontains", (), needs_all=False),
    "equals": ReplyCheck("equals", ()),
    "starts-with": ReplyCheck("starts-with", ()),
    "regex": ReplyCheck("regex", ()),
}
_RUBRICS = ("llm-rubric", "model-graded-closedqa", "similar")
_SUPPORTED_TYPES = f"use {', '.join(_REPLY_CHECKS)} or their not- forms, or {', '.join(_RUBRICS)}"
_TAG = re.compile(r"(?<!\$)\{[{%]([^{}]*)\}")  # "${{" is a workflow's
_ONE_VARIABLE = re.compile(r"\{\{\s*(\w+)[^{}]*\}\}")
_NAMES_AN_ANSWER = re.compile(r"(?i)expect|answer|golden|reference|truth|ideal")
_MAKES_A_VARIABLE = re.compile(r"(?m)^(?:(?:async )?def get_var\b|module\.exports\s*=|export default\b)")
_DATA_FILES = (".json", ".yaml", ".yml")
_MEDIA_FILES = (".gif", ".jpeg", ".jpg", ".mp3", ".mp4", ".pdf", ".png", ".wav", ".webp")


class _WholeTest(Record):
    """A test with all that it inherits, and with one value for each variable."""

    item: Item
    description: str
    variables: Json
    assertions: list[Assertion]
    threshold: float | None


def read_promptfoo(document: Document, case_filter: CaseFilter) -> Suite[ReviewCase]:
    path, files = document.path, Files(document)
    reader = _TestReader(files, path)
    tests, errors = reader.tests(), reader.errors
    written = _names(tests)
    names = [case_filter.prefix + name for name in written]
    values = {str(each.value) for test in tests for each in test.assertions}
    # A rubric may also quote the input, which is no answer.
    answers = {name for value in values for name in _names_in_tags(value) if _NAMES_AN_ANSWER.search(name)}
    cases = []
    for index in case_filter.choose(names, path) if names or not errors else ():
        item = tests[index].item
        source = Source(relative(item.file), item.line or 1, index, relative(path), names[index])
        try:
            cases.append(_case(tests[index], source, answers, files))
        except InputError as error:
            errors.append(error.within(item.file, f"line {source.line}, {case_place(index, written[index])}"))
    return Suite(path, names, cases, errors, files.all_paths, reader.warnings)


class _TestReader:
    """Gathers the tests of a configuration and of its scenarios, and keeps each error with its place."""

    def __init__(self, files: Files, path: Path) -> None:
        self._files, self._top = files, Item(None, path)
        self.errors: list[InputError] = []
        self.warnings: list[str] = []

    def tests(self) -> list[_WholeTest]:
        tests: list[_WholeTest] = []
        with self._keeping_errors(self._top):
            config = decode(self._files.top_level(), Config)
            if (repeat := max(config.evaluate_options.repeat, config.command_line_options.repeat)) > 1:
                self.warnings.append(f'{relative(self._top.file)}: "repeat" is not used; give --repeat {repeat}')
            defaults = [test for _, test in self._read(config.default_test, self._top, "defaultTest")]
            for item, layers in self._layered_tests(config):
                with self._keeping_errors(item, "a test"):
                    tests += islice(self._expand(item, defaults, layers), limits.PROMPTFOO_TESTS + 1)
                if len(tests) + len(self.errors) > limits.PROMPTFOO_TESTS:
                    raise InputError(f"is past the limit of {limits.PROMPTFOO_TESTS:,} tests", hint="split it")
        return tests

    def _layered_tests(self, config: Config) -> Iterator[tuple[Item, list[Test]]]:
        """Each test, after the entry of its scenario's `config` if it has one."""
        for item, test in self._read(config.tests, self._top, "a test"):
            yield item, [test]
        for parent in self._files.items(config.scenarios, self._top):
            with self._keeping_errors(parent, "a scenario"):
                scenario = decode(parent.value, Scenario)
                if not (scenario.config and scenario.tests):
                    raise InputError('its "config" or "tests" is empty, so it has no test', hint="fill it in")
                settings = self._read(scenario.config, parent, "the config of a scenario")
                for (_, setting), (item, test) in product(settings, self._read(scenario.tests, parent, "a test")):
                    yield item, [Test(description=scenario.description), setting, test]

    def _read(self, value: Any, parent: Item, what: str) -> list[tuple[Item, Test]]:
        """The valid tests under a key, each with its variables and assertions read from their files."""
        tests = []
        for item in self._files.items(value, parent):
            with self._keeping_errors(item, what):
                test = decode(item.value, Test)
                assertions = self._assertions(test.assertions, item)
                tests.append((item, test.replace(vars=self._variables(test.vars, item), assertions=assertions)))
        return tests

    def _variables(self, value: Any, parent: Item) -> Json:
        variables: Json = {}
        for item in self._files.items(value, parent):
            if not isinstance(item.value, dict):
                raise InputError('"vars" must be a mapping', hint="give each variable a name")
            variables |= item.value
        for name, written in variables.items():
            if _is_file(written) and "*" in written:
                variables[name] = [FILE + os.path.abspath(path) for path in self._files.paths(written)]
        return variables

    def _assertions(self, value: Any, parent: Item, depth: int = 0) -> list[Assertion]:
        """Those that count. The members of a set share its weight."""
        assertions = []
        for item in self._files.items(value, parent):
            assertion = decode(item.value, Assertion)
            if not assertion.weight:
                continue
            if assertion.type != "assert-set":
                if assertion.members is not None:
                    raise InputError(f'"assert" is not supported in {assertion.type}', hint="use an assert-set")
                assertions.append(assertion)
                continue
            if depth or assertion.threshold is not None:
                cause = 'an assert-set with a "threshold", or inside another, is not supported'
                raise InputError(cause, hint='use contains-any, or give the "threshold" to the test')
            if not assertion.members:
                raise InputError('an assert-set has no "assert"', hint="list its members there")
            members = self._assertions(assertion.members, item, depth + 1)
            share = assertion.weight / (sum(each.weight for each in members) or 1)
            assertions += (each.replace(weight=each.weight * share) for each in members)
        return assertions

    def _expand(self, item: Item, defaults: list[Test], own: list[Test]) -> Iterator[_WholeTest]:
        """A test for each combination of the variables that are lists. Later layers win, and assertions add up."""
        layers = [*defaults, *own]
        variables = {name: value for layer in layers for name, value in (layer.vars or {}).items()}
        inherits = not _last([layer.options.disable_default_asserts for layer in own])
        assertions = [each for layer in (layers if inherits else own) for each in layer.assertions or ()]
        description = " ".join(str(_last([layer.description for layer in own]) or "").split())
        threshold = _last([layer.threshold for layer in layers])
        expands = not _last([layer.options.disable_var_expansion for layer in layers])
        choices = [value if expands and _is_list_of_texts(value) else [value] for value in variables.values()]
        for values in product(*choices):
            yield _WholeTest(item, description, dict(zip(variables, values, strict=True)), assertions, threshold)

    @contextmanager
    def _keeping_errors(self, item: Item, what: str = "") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            place = f"line {item.line}, {what}" if item.line else what
            self.errors += error.within(item.file, place).errors


def _last(values: Sequence[Any]) -> Any:
    return next((value for value in reversed(values) if value is not None), None)


def _is_file(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(FILE)


def _is_list_of_texts(value: Any) -> bool:
    return bool(isinstance(value, list) and value and all(isinstance(each, str) for each in value))


def _names(tests: list[_WholeTest]) -> list[str]:
    """Each test's description, with its number if that is missing or shared."""
    described = [test.description for test in tests]
    uses = Counter(described)
    return [
        name if name and uses[name] == 1 else f"{name or 'test'} {number}" for number, name in enumerate(described, 1)
    ]


def _case(test: _WholeTest, source: Source, answers: set[str], files: Files) -> ReviewCase:
    """`answers` names the variables that the reviewer must not see."""
    if not test.assertions:
        raise InputError('it has no "assert" with a weight, so any reply would pass', hint="add one")
    if test.threshold == 0:
        raise InputError('its "threshold" is 0, so any reply would pass', hint="raise it, or remove it")
    variables = _read_variables(test.variables, files)
    for_templates = _trimmed(variables, test.variables)
    weighted = [(_check(each, for_templates, files), each.weight) for each in test.assertions]
    checks = [(check, weight) for check, weight in weighted if isinstance(check, ReplyCheck)]
    rubric = [(check, weight) for check, weight in weighted if isinstance(check, str)]
    whole_values = (_ONE_VARIABLE.fullmatch(str(each.value).strip()) for each in test.assertions)
    hidden = answers.union(whole[1] for whole in whole_values if whole)
    texts = {name: _as_text(value) for name, value in variables.items()}
    shown = {name: text for name, text in texts.items() if name not in hidden}
    diff, context = _change(shown or texts, test.variables)
    pass_mark = None
    if test.threshold and test.threshold < 1:
        pass_mark = PassMark(test.threshold, tuple(each for _, each in checks), tuple(each for _, each in rubric))
    return ReviewCase(
        source.name,
        source,
        diff,
        context=context,
        reply_checks=tuple(check for check, _ in checks),
        rubric=tuple(sentence for sentence, _ in rubric),
        pass_mark=pass_mark,
    )


def _read_variables(written: Json, files: Files) -> Json:
    """With the text of each file, and with the templates that name other variables filled in."""
    variables = {name: _variable_file(value, files) if _is_file(value) else value for name, value in written.items()}
    waiting = {}
    for name, value in written.items():
        if isinstance(value, dict | list) and files_named(value):
            raise InputError(f'a file:// inside the variable "{name}" is not read', hint="give it its own variable")
        if isinstance(value, str) and not _is_file(value) and _is_template(value, {*written, "env"} - {name}):
            waiting[name] = _names_in_tags(value) - {name}
    while waiting:
        ready = next((name for name, needed in waiting.items() if needed.isdisjoint(waiting)), None)
        if ready is None:
            raise InputError(f'the variable "{min(waiting)}" is part of a circle of templates', hint="write one out")
        variables[ready] = _render(written[ready], _trimmed(variables, written))
        del waiting[ready]
    return variables


def _variable_file(written: str, files: Files) -> str:
    """Source code is text to review, unless it is written to make the variable."""
    path = _one_path(written, files)
    script = SCRIPT.search(path)
    if script and script[1]:
        raise script_error(path)
    text = read_text(path, limits.DIFF_BYTES, lenient=True)
    if script and _MAKES_A_VARIABLE.search(text):
        raise script_error(path)
    return text


def _trimmed(variables: Json, written: Json) -> Json:
    """For a template, where a file's last line break would become part of a phrase."""
    return {name: value.strip() if _is_file(written[name]) else value for name, value in variables.items()}


def _one_path(written: str, files: Files) -> str:
    path, *others = files.paths(written)
    if others or path.lower().endswith(_MEDIA_FILES):
        raise InputError(f'"{written}" is not one file of text', hint="name one")
    return path


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _names_in_tags(text: str) -> set[str]:
    return {name for tag in _TAG.findall(text) for name in re.findall(r"(?<![.\w])\w+", tag)}


def _is_template(text: str, variables: set[str]) -> bool:
    """For text that may be code with braces of its own: it is one if it uses a variable, outside a diff."""
    return "{% raw %}" in text or not (BARE_DIFF.search(text) or variables.isdisjoint(_names_in_tags(text)))


def _render(text: str, variables: Json) -> str:
    if not ("{{" in text or "{%" in text or ("{#" in text and "#}" in text)):
        return text
    from riverceval.loader.suites.promptfoo.templates import render  # Jinja is slow to load

    return render(text, variables)


def _check(assertion: Assertion, variables: Json, files: Files) -> ReplyCheck | str:
    """An assertion as a check on the reply, or as the text of a rubric."""
    kind = assertion.type
    check = _REPLY_CHECKS.get(kind.removeprefix("not-"))
    if not check and kind not in _RUBRICS:
        raise InputError(f'the assertion type "{kind}" is not supported', hint=_SUPPORTED_TYPES)
    texts = _values(assertion, variables, files)
    if not texts or not all(map(str.strip, texts)):
        raise InputError(f'the "value" of {kind} is empty', hint="give it one")
    if not check:
        said = "\n\nor as:\n\n".join(map(str.strip, texts))
        return f"The review says the same as:\n\n{said}" if kind == "similar" else said
    if check.how == "regex" and (fault := fault_in_pattern(texts[0])):
        raise InputError(f"its regex {fault[0]}", hint=fault[1])
    return check.replace(values=tuple(texts), negated=kind.startswith("not-"))


def _values(assertion: Assertion, variables: Json, files: Files) -> Sequence[str]:
    value, takes_a_list = assertion.value, assertion.type.endswith(("-any", "-all"))
    if _is_file(value) and value.lower().endswith(_DATA_FILES) and assertion.type not in _RUBRICS:
        value = read_document(Path(_one_path(value, files))).content
    if isinstance(value, list) and (takes_a_list or assertion.type == "similar"):
        return [_value(each, assertion.type, variables, files) for each in value]
    text = _value(value, assertion.type, variables, files)
    return read_words(text) if takes_a_list else [text]


def _value(value: Any, kind: str, variables: Json, files: Files) -> str:
    if value is None or isinstance(value, dict | list):
        raise InputError(f'the "value" of {kind} must be one text', hint="write the text, or file://PATH")
    if isinstance(value, str) and value.startswith("package:"):
        raise script_error(value)
    if not _is_file(value):
        return _render(_as_text(value), variables)
    path = _one_path(_render(value, variables), files)
    if SCRIPT.search(path):
        raise script_error(path)
    text = read_text(path, limits.DIFF_BYTES, lenient=True).strip()
    return _render(text, variables) if _is_template(text, set(variables)) else text


def _change(texts: dict[str, str], written: Json) -> tuple[Diff, str]:
    """The change to review, from one variable, and the context, which is every other variable."""
    if not any(map(str.strip, texts.values())):
        raise InputError("it has no variable to review", hint='give it "vars" with a diff')
    pages = {name: read_page(text) for name, text in texts.items()}
    # A fixture's page holds its answer too.
    texts = {name: pages[name].harmless if pages[name].expected else text for name, text in texts.items()}
    diffs = {name: pages[name].diff or (text if BARE_DIFF.search(text) else "") for name, text in texts.items()}
    name = next(filter(diffs.get, texts), None) or max(texts, key=lambda each: len(texts[each]))
    others = [f"{other}:\n{text.strip()}" for other, text in texts.items() if other != name and text.strip()]
    if diffs[name]:
        context = pages[name].context if pages[name].diff else ""
        return parse_diff(diffs[name], f'the variable "{name}"'), "\n\n".join(filter(None, [context, *others]))
    file = written[name].removeprefix(FILE) if _is_file(written[name]) else f"{name}.txt"
    file = f"{name}.md" if pages[name].expected else os.path.basename(file)  # a page's name may tell as well
    return diff_of_texts({file: texts[name]}, {}), "\n\n".join(others)
