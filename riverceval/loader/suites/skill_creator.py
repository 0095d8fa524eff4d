"""Reads the evals/evals.json that skill-creator writes beside a skill."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from riverceval import limits
from riverceval.diffs.parser import parse_diff
from riverceval.errors import InputError
from riverceval.files import beside, decode_text, read_bytes
from riverceval.loader.changes import diff_of_texts
from riverceval.loader.suites.reading import CaseFilter, CaseList, Document, Suite
from riverceval.loader.validation import Format, Text, Texts, decode
from riverceval.model.case import NO_CHANGE, ReviewCase, Source
from riverceval.model.record import Json


class _Assertion(Format, forbid_unknown_fields=True):
    """An expectation that is written as an object."""

    text: str = ""
    description: str = ""
    name: str = ""
    id: Any = None


_Expectations = tuple[Text | _Assertion, ...]


class EvalEntry(Format, forbid_unknown_fields=True, rename=None):
    """One item of `evals`."""

    prompt: Annotated[Text, Meta(description="the user's request")]
    files: Annotated[Texts, Meta(description="paths from the skill's folder")] = ()
    expectations: _Expectations = ()
    assertions: _Expectations = ()
    expected_output: str = ""
    id: Any = None
    name: str = ""
    eval_name: str = ""
    description: Any = None
    category: Any = None
    tags: Any = None
    notes: Any = None

    def rubric(self) -> tuple[str, ...]:
        """Its expectations, or else its description of a good answer."""
        given = (*self.expectations, *self.assertions) or (self.expected_output,)
        texts = (each if isinstance(each, str) else each.text or each.description or each.name for each in given)
        return tuple(text.strip() for text in texts)


class _EvalsFile(Format, forbid_unknown_fields=True, rename=None):
    evals: list[dict[str, Any]]
    skill_name: Any = None
    description: Any = None
    version: Any = None
    notes: Any = None


def read_evals(document: Document, case_filter: CaseFilter) -> Suite[ReviewCase]:
    items = decode(document.content, _EvalsFile, document.path).evals
    named = [item | {"name": _name_of(item, number)} for number, item in enumerate(items, 1)]
    cases = CaseList(document.replace(content=named), case_filter, "name", _checked, list_key="evals")
    skill_folder = os.path.normpath(document.path.parent / os.pardir)
    return cases.build(partial(_case, skill_folder), partial(_files_named, skill_folder))


def _name_of(item: Json, number: int) -> str:
    return str(item.get("name") or item.get("eval_name") or f"eval {item.get('id', number)}")


def _checked(item: object) -> EvalEntry:
    entry = decode(item, EvalEntry)
    if not all(entry.rubric()):
        raise InputError("it expects nothing, so any reply would pass", hint='give it "expectations", each a sentence')
    return entry


def _case(skill_folder: str, entry: EvalEntry, source: Source) -> ReviewCase:
    files = (file for written in entry.files for file in _files_at(Path(beside(skill_folder, written))))
    text = "".join(_as_a_diff(file, skill_folder) for file in dict.fromkeys(files))
    diff = parse_diff(text, 'its "files"') if text else NO_CHANGE
    return ReviewCase(source.name, source, diff, prompt=entry.prompt.strip(), rubric=entry.rubric())


def _files_named(skill_folder: str, item: Json) -> Iterator[str]:
    files = item.get("files")
    return (beside(skill_folder, str(each)) for each in (files if isinstance(files, list) else ()))


def _files_at(path: Path) -> list[Path]:
    return sorted(filter(Path.is_file, path.rglob("[!.]*"))) if os.path.isdir(path) else [path]


def _as_a_diff(file: Path, skill_folder: str) -> str:
    """A patch is the change itself, and any other file is added by it."""
    data, name = read_bytes(file, limits.DIFF_BYTES), Path(os.path.relpath(file, skill_folder)).as_posix()
    text = decode_text(data, lenient=True)
    if file.suffix.lower() in (".diff", ".patch"):
        return parse_diff(text, file).text.removesuffix("\n") + "\n"
    name = name.replace("../", "")
    if "\0" in text:
        return f"diff --git a/{name} b/{name}\nnew file mode 100644\nBinary files /dev/null and b/{name} differ\n"
    return diff_of_texts({name: text}, {}).text
