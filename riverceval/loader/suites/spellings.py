"""Keys of the user's own, which miucr and CommitBrief allow.

Such a key is a label. But a near miss of a real key is refused, and a check from another format is honoured.
"""

import re
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from riverceval.errors import InputError, raise_all
from riverceval.loader.suites.case_changes import CaseEntry
from riverceval.loader.suites.cases import DefectEntry, ReviewEntry
from riverceval.loader.validation import Format, decode, misspelt_keys, schema_for
from riverceval.model.record import Json

_Theirs = TypeVar("_Theirs", bound=Format)
_Ours = TypeVar("_Ours", ReviewEntry, DefectEntry)

_OTHER_SPELLINGS = {"muststaysilenton": "silentOn", "linetol": "tolerance"}


def decode_without_typos(item: object, kind: type[_Theirs], file: str | Path = "") -> _Theirs:
    """Like `decode`, but first refuses misspelt keys, in the item and in the objects of its lists."""
    if isinstance(item, dict):
        known = schema_for(kind)["properties"]
        parts = [(item, known)]
        for key, schema in known.items():
            if "properties" in schema.get("items", ()) and isinstance(item.get(key), list):
                parts += [(each, schema["items"]["properties"]) for each in item[key] if isinstance(each, dict)]
        raise_all(
            InputError(f'unknown key "{key}"', file=file, hint=f'did you mean "{meant}"?')
            for part, keys in parts
            for key, meant in misspelt_keys(part, keys)
            if not _is_from_another_format(key)
        )
    return decode(item, kind, file)


def with_borrowed_checks(entry: _Ours, item: Json, kind: type[Format], file: Path, warnings: list[str]) -> _Ours:
    """Adds to `entry`, which translates an `item` of this `kind`, the checks that the item has from other formats."""
    checks = _checks_of(type(entry))
    written = {key: value for key, value in item.items() if value is not None}
    given = {_our_spelling(key) for key in written if key in kind.attributes()}
    others = {key: value for key, value in written.items() if key not in kind.attributes()}
    for key, value in others.items():
        if (check := _our_spelling(key)) not in checks:
            continue
        try:
            if check in given:
                raise InputError(f'"{check}" is given in another spelling too')
            entry = entry.replace(**_decode_check(type(entry), check, value))
            given.add(check)
        except InputError as error:
            warnings.append(f'{file}: "{key}" is only a label, because {error.errors[0].cause}')
    typos = misspelt_keys({key: value for key, value in others.items() if not _our_spelling(key)}, checks)
    warnings += (f'{file}: "{key}" is only a label; did you mean "{meant}"?' for key, meant in typos)
    return entry


def _checks_of(kind: type[Format]) -> list[str]:
    not_checks = {*CaseEntry.attributes(), "context", "at", "description", "tags", "expected"}
    return [key for key in kind.attributes() if key not in not_checks]


@cache
def _our_spelling(key: str) -> str:
    """How our format spells this check of a case or of a defect. Empty if it is no check."""
    known = {each.lower(): each for each in (*_checks_of(ReviewEntry), *_checks_of(DefectEntry))} | _OTHER_SPELLINGS
    return known.get(re.sub(r"[\s_-]", "", key.lower()), "")


def _is_from_another_format(key: str) -> bool:
    """Whether what looks like a typo is in truth our spelling of a check, or CommitBrief's."""
    return bool(_our_spelling(key)) and (key == _our_spelling(key) or "_" in key)


def _decode_check(kind: type[Format], key: str, value: object) -> dict[str, Any]:
    """The attribute that this one key sets, with its value."""
    attribute = kind.attributes()[key]
    if kind is ReviewEntry:
        return {attribute: getattr(decode({"name": "-", key: value}, ReviewEntry), attribute)}
    [defect] = decode({"name": "-", "expected": [{key: value}]}, ReviewEntry).expected or ()
    return {attribute: getattr(defect, attribute)}
