"""Turns `--reviewer` and `--tool` into reviewers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from riverceval.core.case import ReviewCase
from riverceval.core.text import suggest_or_list
from riverceval.errors import InputError
from riverceval.reviewers.base import Reviewer
from riverceval.reviewers.blind import GUESSES, Blind
from riverceval.reviewers.heuristic import Heuristic

DEFAULT_TIMEOUT = 30 * 60.0
DEFAULT_MAX_TOKENS = 8192


class Choices(NamedTuple):
    specs: Sequence[str] = ("heuristic",)
    """Each is a built-in reviewer, or a name in `tools`."""
    tools: Mapping[str, str] = MappingProxyType({})
    lang: str = "en"
    timeout: float = DEFAULT_TIMEOUT
    isolate: bool = False
    allow_empty: bool = False
    prompt: Path | None = None
    max_tokens: int = DEFAULT_MAX_TOKENS
    prices: Mapping[str, tuple[float, float]] = MappingProxyType({})
    """US dollars for a million tokens in and out, by model."""


def make_reviewers(choices: Choices, cases: Sequence[ReviewCase]) -> list[Reviewer]:
    reviewers = [_make(spec, choices, cases) for spec in choices.specs]
    names = [reviewer.name for reviewer in reviewers]
    if not names:
        raise InputError("no reviewer is named", hint="add --tool NAME=COMMAND or --reviewer heuristic")
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f'two reviewers are named "{twice[0]}"', hint="give each its own name")
    models = [name.partition(":")[2] for name in names if ":" in name]
    if unused := [model for model in choices.prices if models and model not in models]:
        raise InputError(
            f'--price names "{unused[0]}", which is not in this run', hint=suggest_or_list(unused[0], models)
        )
    return reviewers


def _make(spec: str, choices: Choices, cases: Sequence[ReviewCase]) -> Reviewer:
    kind, _, argument = spec.partition(":")
    if spec in choices.tools:
        from riverceval.reviewers.command import Command

        return Command(
            spec, choices.tools[spec], timeout=choices.timeout, isolate=choices.isolate, allow_empty=choices.allow_empty
        )
    if spec == "heuristic":
        return Heuristic(choices.lang)
    if spec in GUESSES:
        return Blind(spec)
    if spec == "mock" or (kind == "saved" and argument):
        from riverceval.reviewers import saved

        return saved.from_folder(Path(argument).expanduser(), cases) if argument else saved.from_mock_responses(cases)
    if kind in ("openai", "anthropic") and argument:
        from riverceval.reviewers.llm import Model
        from riverceval.reviewers.prompt import load_template

        template, price = load_template(choices.prompt), choices.prices.get(argument)
        return Model(spec, template=template, max_tokens=choices.max_tokens, timeout=choices.timeout, price=price)
    known = ["heuristic", "mock", "saved:DIR", "openai:MODEL", "anthropic:MODEL", *GUESSES, *choices.tools]
    raise InputError(f'unknown reviewer "{spec}"', hint=suggest_or_list(spec, known))
