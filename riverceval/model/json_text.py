"""Writes JSON quickly, since a big run has hundreds of MB of it."""

import json
import os
from typing import Any


def json_text(value: object, *, indent: bool = False) -> str:
    import orjson  # slow to load

    try:
        return orjson.dumps(value, option=orjson.OPT_INDENT_2 if indent else 0).decode()
    except TypeError:  # it takes no lone surrogate, no number of more than 64 bits, and no named tuple
        text = json.dumps(value, indent=2 if indent else None, ensure_ascii=False)
        return text.encode(errors="backslashreplace").decode()


def around_the_cases(outline: dict[str, Any], *, indent: bool = False) -> list[str]:
    """A run's JSON, cut inside each reviewer's list of cases, so that those can be written a few at a time."""
    gap = os.urandom(16).hex()  # no text of the run holds it
    reviewers = [{**each, "cases": [gap]} for each in outline["reviewers"]]
    parts = json_text({**outline, "reviewers": reviewers}, indent=indent).split(f'"{gap}"')
    return list(map(str.rstrip, parts))
