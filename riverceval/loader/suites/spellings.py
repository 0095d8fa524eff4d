"""For formats that allow keys of the user's own: a check that another format knows is honoured, not kept as a label."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from riverceval.errors import InputError
from riverceval.loader.suites.case_changes import CHANGE_KEYS
from riverceval.loader.validation import Schema, misspelt_keys, refuse_misspelt_keys, schema_of, validated

_OTHER_SPELLINGS = {"muststaysilenton": "silentOn", "linetol": "tolerance"}
_NO_CHECKS = ("name", *CHANGE_KEYS, "context", "at", "description", "tags", "expected")
_A_CASE = {"name": "-", "diffFile": "-"}

Data = dict[str, Any]


def read_with_other_spellings(
    item: Any, schema_name: str, defects_key: str, file: Path, place: str, warnings: list[str]
) -> tuple[Data, Data]:
    """The case as its own schema has it, and its checks as River spells them."""
    schema = schema_of(schema_name)
    if isinstance(item, dict):
        refuse_misspelt_keys(item, schema, file, place, allowed=_is_another_formats)
    data = validated(item, schema_name, file, place)
    river = schema_of("review-case")
    checks = _respelt(data, schema, river, _as_in_a_case, file, warnings)
    if defects_key in data:
        own, known = schema["properties"][defects_key]["items"], river["properties"]["expected"]["items"]
        checks["expected"] = [_respelt(each, own, known, _as_in_a_defect, file, warnings) for each in data[defects_key]]
    return data, {"minFindings": 0, **checks}


def _respelt(
    data: Data, own: Schema, river: Schema, checked: Callable[[str, Any], Any], file: Path, warnings: list[str]
) -> Data:
    known = [key for key in river["properties"] if key not in _NO_CHECKS]
    respelt = {_river_key(key) or key: value for key, value in data.items() if key in own["properties"]}
    others = {key: value for key, value in data.items() if key not in own["properties"] and value is not None}
    for key, value in others.items():
        meant = _river_key(key) or ""
        if meant not in known:
            continue
        try:
            if meant in respelt:
                raise InputError(f'"{meant}" is given in another spelling too')
            respelt[meant] = checked(meant, value)
        except InputError as error:
            warnings.append(f'{file}: "{key}" is only a label, because {error.errors[0].cause}')
    typos = misspelt_keys({key: value for key, value in others.items() if not _river_key(key)}, known)
    warnings += (f'{file}: "{key}" is only a label; did you mean "{meant}"?' for key, meant in typos)
    return respelt


@cache
def _river_key(key: str) -> str | None:
    """River's spelling of a check, on a case or on a defect."""
    case = schema_of("review-case")["properties"]
    known = {each.lower(): each for each in (*case, *case["expected"]["items"]["properties"]) if each not in _NO_CHECKS}
    return {**known, **_OTHER_SPELLINGS}.get(re.sub(r"[\s_-]", "", key.lower()))


def _is_another_formats(key: str) -> bool:
    """Whether a near miss of a format's own key is in truth River's or CommitBrief's spelling."""
    return _river_key(key) is not None and (key == _river_key(key) or "_" in key)


def _as_in_a_case(key: str, value: Any) -> Any:
    return validated({**_A_CASE, key: value}, "review-case", "")[key]


def _as_in_a_defect(key: str, value: Any) -> Any:
    return _as_in_a_case("expected", [{"file": "-", key: value}])[0][key]
