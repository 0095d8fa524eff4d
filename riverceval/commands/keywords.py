"""The keywords of each function, for type checkers, and their way into a Options."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from riverceval.errors import InputError
from riverceval.model.run import Result
from riverceval.options import Options, VariantOptions
from riverceval.options.assembly import configure
from riverceval.options.commands import COMMANDS
from riverceval.options.settings import Layer, read_settings
from riverceval.options.table import OPTIONS, field
from riverceval.options.variants import read_variant
from riverceval.text import suggest

Paths = str | Path | Sequence[str | Path]
Run = str | Path | Result
Words = str | Sequence[str]

_PLURALS = {"reviewers": "reviewer", "tools": "tool"}
_EMPTY_IS_UNSET = ("phase", "compare", "skills")


class _Output(TypedDict, total=False):
    settings: bool
    out: str | Path | None
    format: Words | Mapping[str, str | Path]
    verbose: bool


class _Skills(_Output, total=False):
    skills: Paths
    excluded_tags: Words


class _Picking(TypedDict, total=False):
    k: str | None
    limit: int | None
    compare: str | Path | None
    against: str | None
    no_compare: bool
    comment: str | bool | None
    significant: bool


class _Calls(TypedDict, total=False):
    save: bool
    label: str | None
    timeout: float | str
    jobs: int | None
    max_tokens: int
    temperature: float | None
    price: Words | Mapping[str, tuple[float, float]]
    recordings: str | Path | None
    replay: bool
    refresh: bool


class _Reviewing(_Skills, _Calls, total=False):
    phase: str | None
    lang: str
    reviewers: Words | Mapping[str, str | Mapping[str, object]]
    tools: Mapping[str, str] | None
    isolate: bool
    allow_empty: bool
    author: str | None
    prompt: str | Path | None


class _Suite(_Reviewing, _Picking, total=False):
    repeat: int
    ablate: bool
    show_prompt: str | None
    scheduler: str | None
    judge: str | None
    judge_command: str | None
    skip_rubrics: bool
    prune: bool
    max_span: int | None
    show_held_out: bool


class Fixtures(_Suite, total=False):
    no_format_check: bool


class Eval(_Suite, total=False):
    min_recall: float | None
    min_precision: float | None
    min_f1: float | None
    max_false_positive_rate: float | None


class Review(_Reviewing, total=False):
    staged: bool
    commit: str | None
    from_: str | None
    to: str | None
    diff: str | Path | None
    pr: str | None
    post: bool
    force: bool
    repo: str | Path | None
    empty_ok: bool
    disable: Words
    gate: str


class Planner(_Skills, _Picking, _Calls, total=False):
    ranker: str
    model_hint: str
    planner_command: str | None
    repeat: int
    prune: bool
    min_coverage: float
    min_top1: float | None
    report: bool


class Audit(_Skills, total=False):
    lang: str
    ranker: str
    model_hint: str
    max_span: int | None
    judge: str | None
    min_score: float | None


class Compare(_Output, total=False):
    significant: bool
    show_held_out: bool
    comment: str | bool | None
    timeout: float | str


def options_from(command: str, keywords: Mapping[str, Any]) -> Options:
    """None, or an empty list, leaves an option as it is."""
    names = {field(name): name for name in COMMANDS[command].options if name != "json"}
    names.update({plural: name for plural, name in _PLURALS.items() if name in names})
    given = Layer.empty()
    for keyword, value in sorted(keywords.items(), key=lambda item: item[0] == "tools"):  # tools follow reviewers
        name = names.get("from_" if keyword == "from" else keyword)
        if name is None and keyword != "settings":
            raise TypeError(f'{command} takes no keyword "{keyword}"; {suggest(keyword, names) or "see its --help"}')
        if name is None or value is None or (not value and name in _EMPTY_IS_UNSET):
            continue
        if name in ("reviewer", "tool") and isinstance(value, Mapping):
            given.ask([_variant(keyword, *item) for item in value.items()])
        elif value not in ((), []) or not OPTIONS[name].repeatable:
            given.add(name, value, keyword)
    return configure(command, given, read_settings() if keywords.get("settings") else {})


def _variant(keyword: str, name: str, written: object) -> VariantOptions:
    if isinstance(written, Mapping):
        written = {key.replace("_", "-"): value for key, value in written.items() if value is not None}
    try:
        return read_variant(name, {"command": written} if keyword.startswith("tool") else written)
    except InputError as error:
        raise error.within("", f'{keyword}["{name}"]') from None
