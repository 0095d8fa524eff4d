"""Reads the tests that River Review keeps beside a skill: a promptfoo configuration, and fixtures in Markdown.

Each promptfoo test is a case; prompts and providers are not used. A fixture is a page with a change and the expected
behaviour. It is the input of a test, or else a case of its own.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from riverceval import limits
from riverceval.diffs.parser import parse_diff
from riverceval.errors import InputError
from riverceval.fences import Block, split_blocks
from riverceval.files import beside, read_text
from riverceval.loader.changes import diff_of_texts
from riverceval.loader.documents import yaml_item_lines
from riverceval.loader.skills.rules import fault_in_pattern
from riverceval.loader.suites.reading import CaseFilter, Document, Suite
from riverceval.loader.validation import read_words
from riverceval.model.case import ReplyCheck, ReviewCase, Source, case_place
from riverceval.model.diff import Diff
from riverceval.model.record import Record
from riverceval.text import nfc, relative

_FILE = "file://"
_REPLY_CHECKS = {
    "contains": ReplyCheck("contains", ()),
    "icontains": ReplyCheck("icontains", ()),
    "contains-any": ReplyCheck("contains", (), needs_all=False),
    "contains-all": ReplyCheck("contains", ()),
    "regex": ReplyCheck("regex", ()),
}
_SUPPORTED_TYPES = f"use {', '.join(_REPLY_CHECKS)} or their not- forms, llm-rubric or similar"
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_NAMES_AN_ANSWER = re.compile(r"(?i)expect|answer|golden|reference|truth|ideal")
_BARE_DIFF = re.compile(r"^(?:diff --git |--- .*\n\+\+\+ )", re.MULTILINE)


_EXPECTED = re.compile(r"^#{2,3} +Expected Behaviou?r\b.*\n?", re.MULTILINE | re.IGNORECASE)
_INPUT = re.compile(r"## +(?:Input|Diff)\b", re.IGNORECASE)
_REVEALS_THE_ANSWER = re.compile(r"## +(?:Description|Expect|Notes?\b|Why\b|Rationale|Answer)", re.IGNORECASE)
_DIFF_HEADER = re.compile(r"^(?:diff --git |\+\+\+ |@@ )", re.MULTILINE)


class _Page(Record):
    """The parts of a fixture."""

    diff: str
    context: str
    expected: str
    harmless: str
    """All its sections and code, less those that tell the answer."""


def read_promptfoo(document: Document, case_filter: CaseFilter) -> Suite[ReviewCase]:
    path, tests, default = document.path, document.content.get("tests"), document.content.get("defaultTest")
    if not isinstance(tests, list) or not all(isinstance(test, dict) for test in tests):
        raise InputError('its "tests" are not a list of tests', file=path, hint="write each test in this file")
    default = default if isinstance(default, dict) else {}
    written = _names(tests)
    names = [case_filter.prefix + name for name in written]
    chosen, lines = case_filter.choose(names, path), yaml_item_lines(document.text, "tests")
    cases, errors = [], []
    for index in chosen:
        source = Source(relative(path), lines[index], index, relative(path), names[index])
        try:
            cases.append(_test_case(tests[index], default, source, path))
        except InputError as error:
            errors.append(error.within(path, f"line {lines[index]}, {case_place(index, written[index])}"))
    files = [beside(os.path.dirname(path), name) for name in _files_named([tests, default])]
    return Suite(path, names, cases, errors, lambda: [path, *files])


def _names(tests: list[dict[str, Any]]) -> list[str]:
    """Each test's description, with its number if that is missing or shared."""
    described = [" ".join(str(test.get("description") or "").split()) for test in tests]
    uses = Counter(described)
    return [
        name if name and uses[name] == 1 else f"{name or 'test'} {number}" for number, name in enumerate(described, 1)
    ]


def _files_named(value: Any) -> list[str]:
    """The path in each `file://` value, at any depth."""
    if isinstance(value, str):
        return [value.removeprefix(_FILE)] if value.startswith(_FILE) else []
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [name for item in items for name in _files_named(item)]


def _test_case(test: dict[str, Any], default: dict[str, Any], source: Source, path: Path) -> ReviewCase:
    written = {**_part(default, "vars", dict), **_part(test, "vars", dict)}
    texts = {name: _text_of(value, path, f'the variable "{name}"') for name, value in written.items()}
    assertions = [*_part(default, "assert", list), *_part(test, "assert", list)]
    if not assertions:
        raise InputError('it has no "assert", so any reply would pass', hint="add one")
    _refuse_transform(_part(test, "options", dict) | _part(default, "options", dict))
    checks = [_check(assertion, texts, path) for assertion in assertions]
    # A rubric may also quote the input, which is no answer.
    used = {name for name in _VARIABLE.findall(str(assertions)) if _NAMES_AN_ANSWER.search(name)}
    used.update(whole[1] for each in assertions if (whole := _VARIABLE.fullmatch(str(each.get("value")).strip())))
    shown = {name: text for name, text in texts.items() if name not in used}
    diff, context = _change(shown or texts, written)
    return ReviewCase(
        source.name,
        source,
        diff,
        context=context,
        reply_checks=tuple(check for check in checks if isinstance(check, ReplyCheck)),
        rubric=tuple(check for check in checks if isinstance(check, str)),
    )


def _part(test: dict[str, Any], key: str, kind: type) -> Any:
    """The list or mapping under a key, which is empty if the key is missing."""
    value = test.get(key) or kind()
    if not isinstance(value, kind):
        raise InputError(f'"{key}" must be {"a list" if kind is list else "a mapping"}', hint="write it in this file")
    return value


def _refuse_transform(options: dict[str, Any]) -> None:
    if "transform" in options:
        raise InputError('"transform" runs code, which riverceval does not', hint="remove it")


def _text_of(value: Any, suite: Path, what: str) -> str:
    """A value as text, read from its file if it names one. `what` names it in an error."""
    if value is None or isinstance(value, dict | list):
        raise InputError(f"{what} must be one text", hint="write the text, or file://PATH")
    if isinstance(value, str) and value.startswith(_FILE):
        return read_text(beside(os.path.dirname(suite), value.removeprefix(_FILE)), limits.DIFF_BYTES, lenient=True)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _check(assertion: Any, variables: dict[str, str], suite: Path) -> ReplyCheck | str:
    """An assertion as a check on the reply, or as the text of a rubric."""
    kind = str(assertion.get("type")) if isinstance(assertion, dict) else str(assertion)
    check = _REPLY_CHECKS.get(kind.removeprefix("not-"))
    if not isinstance(assertion, dict) or not (check or kind in ("llm-rubric", "similar")):
        raise InputError(f'the assertion type "{kind}" is not supported', hint=_SUPPORTED_TYPES)
    _refuse_transform(assertion)
    value, takes_a_list = assertion.get("value"), kind.endswith(("-any", "-all"))
    if takes_a_list and isinstance(value, str):
        value = list(read_words(value))
    values = value if isinstance(value, list) and (takes_a_list or kind == "similar") else [value]
    texts = [_text_of(each, suite, f'the "value" of {kind}') for each in values]
    texts = [_VARIABLE.sub(lambda name: variables.get(name[1], name[0]), text) for text in texts]
    if not texts or not all(map(str.strip, texts)):
        raise InputError(f'the "value" of {kind} is empty', hint="give it one")
    if not check:
        said = "\n\nor as:\n\n".join(map(str.strip, texts))
        return f"The review says the same as:\n\n{said}" if kind == "similar" else said
    if check.how == "regex" and (fault := fault_in_pattern(texts[0])):
        raise InputError(f"its regex {fault[0]}", hint=fault[1])
    return check.replace(values=tuple(texts), negated=kind.startswith("not-"))


def _change(texts: dict[str, str], written: dict[str, Any]) -> tuple[Diff, str]:
    """The change to review, from one variable, and the context, which is every other variable."""
    if not any(map(str.strip, texts.values())):
        raise InputError("it has no variable to review", hint='give it "vars" with a diff')
    pages = {name: _read_page(text) for name, text in texts.items()}
    # A fixture's page holds its answer too.
    texts = {name: pages[name].harmless if pages[name].expected else text for name, text in texts.items()}
    diffs = {name: pages[name].diff or (text if _BARE_DIFF.search(text) else "") for name, text in texts.items()}
    name = next(filter(diffs.get, texts), None) or max(texts, key=lambda each: len(texts[each]))
    others = [f"{other}:\n{text.strip()}" for other, text in texts.items() if other != name and text.strip()]
    if diffs[name]:
        context = pages[name].context if pages[name].diff else ""
        return parse_diff(diffs[name], f'the variable "{name}"'), "\n\n".join(filter(None, [context, *others]))
    file = next(iter(_files_named(written[name])), f"{name}.txt")
    file = f"{name}.md" if pages[name].expected else os.path.basename(file)  # a page's name may tell as well
    return diff_of_texts({file: texts[name]}, {}), "\n\n".join(others)


# Fixtures in Markdown


def read_fixtures(paths: Sequence[Path], case_filter: CaseFilter) -> Suite[ReviewCase]:
    folder = paths[0].parent
    pages = {path: _read_page(read_text(path, limits.SUITE_BYTES, lenient=True)) for path in paths}
    warnings = [f"{relative(path)}: is not run, because it has no diff" for path in paths if not pages[path].diff]
    with_diffs = [path for path in paths if pages[path].diff]
    names = [case_filter.prefix + nfc(path.stem) for path in with_diffs]
    cases, errors = [], []
    for index in case_filter.choose(names, folder) if names else ():
        path = with_diffs[index]
        try:
            cases.append(_fixture_case(pages[path], Source(relative(path), 1, index, relative(folder), names[index])))
        except InputError as error:
            errors.append(error)
    return Suite(folder, names, cases, errors, lambda: paths, warnings)


def _read_page(text: str) -> _Page:
    """Split a fixture. Its title and description give the answer away, so they are in none of the parts."""
    before, expected = _split_at_expected(text)
    blocks = list(split_blocks(before, max_indent=0))
    has_an_input_section = any(_INPUT.match(block.text) for block in blocks)
    diffs, context, is_input, has_begun = [], [], not has_an_input_section, False
    for block in blocks:
        if has_an_input_section and block.text.startswith("## "):
            has_begun = has_begun or bool(_INPUT.match(block.text))
            is_input = has_begun and not _REVEALS_THE_ANSWER.match(block.text)
        if is_input and block.code and block.language in ("diff", "patch", "") and _DIFF_HEADER.search(block.code):
            diffs.append(block.code)
        elif is_input and has_an_input_section and not _INPUT.match(block.text):
            context.append(block.text)
    return _Page("".join(diffs), "".join(context).strip(), expected.strip(), "".join(_harmless(blocks)).strip())


def _harmless(blocks: Sequence[Block]) -> Iterator[str]:
    heading = ""
    for block in blocks:
        heading = block.text if block.text.startswith("## ") else heading
        if not _REVEALS_THE_ANSWER.match(heading) and (heading or block.code is not None):
            yield block.text


def _fixture_case(page: _Page, source: Source) -> ReviewCase:
    if not page.expected:
        hint = 'say under "## Expected Behavior" what a review must do'
        raise InputError("has a diff, but expects nothing", file=source.file, hint=hint)
    return ReviewCase(
        source.name, source, parse_diff(page.diff, source.file), context=page.context, rubric=(page.expected,)
    )


def _split_at_expected(text: str) -> tuple[str, str]:
    """At the heading outside every fence. Where a fence was left open, at the last one."""
    offset, heading = 0, None
    for block in split_blocks(text, max_indent=0):
        if heading := _EXPECTED.match(text, offset):
            break
        offset += len(block.text)
    heading = heading or next(reversed(list(_EXPECTED.finditer(text))), None)
    return (text[: heading.start()], text[heading.end() :]) if heading else (text, "")
