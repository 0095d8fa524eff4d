import runpy
from typing import Any, Literal

import pytest
from msgspec import UNSET

from riverceval.errors import InputError
from riverceval.loader.skills.rules import RuleEntry
from riverceval.loader.validation import decode
from riverceval.model.record import Record, Unset

from support import ROOT


class Part(Record):
    name: str
    status: Literal["pass", "fail"] = "pass"
    level: Literal["high", "low"] | None = None
    end_line: int | None = 1
    span: tuple[int, int] = (0, 0)
    score: float | Unset | None = UNSET


class Whole(Record):
    parts: tuple[Part, ...]
    count: int = 3
    first: Part | Unset | None = UNSET
    meta: dict[str, Any] | Unset = UNSET


def test_liberties_with_one_meaning_are_mended_at_any_depth():
    part = {"name": 7, "status": " FAIL", "level": "High", "endLine": 12.0, "span": ["1", 2.0], "score": "0.5"}
    whole = decode({"parts": [part], "count": None, "first": part, "meta": {"n": 1.0}, "\ud800": 1}, Whole, "f")
    mended = Part("7", "fail", "high", 12, (1, 2), 0.5)
    assert whole == Whole((mended,), 3, mended, {"n": 1.0})


def test_null_is_the_default_only_where_it_is_no_value_of_its_own():
    part = {"name": "a", "status": None, "endLine": None, "score": None}
    assert decode(part, Part, "f") == Part("a", "pass", end_line=None, score=None)


def test_every_error_is_reported_with_its_path():
    with pytest.raises(InputError) as raised:
        decode({"parts": [{"status": "pas"}], "count": 1.5, "first": {"name": [], "level": "hi"}}, Whole, "f")
    assert [(error.headline, error.hint) for error in raised.value.errors] == [
        ('f: missing key "name" in "parts", item 1', "add it"),
        ('f: "parts", item 1, "status" cannot be "pas"', 'did you mean "pass"?'),
        ('f: "count" must be a whole number, not 1.5', ""),
        ('f: "first", "name" must be text, not []', ""),
        ('f: "first", "level" cannot be "hi"', 'did you mean "high"?'),
    ]


def test_a_rule_without_its_messages_is_told_to_add_them():
    with pytest.raises(InputError) as raised:
        decode({"id": "a", "pattern": "b", "severity": "low", "confidence": "low"}, RuleEntry)
    assert str(raised.value) == 'missing key "finding"\n  add it\nmissing key "fix"\n  add it'


def test_the_published_schemas_are_those_of_the_types():
    generated = runpy.run_path(str(ROOT / "scripts/generate_schemas.py"))["schema_files"]()
    outdated = [path.name for path, text in generated.items() if path.read_text("utf-8") != text]
    assert not outdated, "run scripts/generate_schemas.py"
