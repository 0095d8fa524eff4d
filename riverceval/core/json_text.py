"""Writes JSON quickly, since a big run has hundreds of MB of it."""

import json


def json_text(value: object, *, indent: bool = False) -> str:
    import orjson  # slow to load

    try:
        return orjson.dumps(value, option=orjson.OPT_INDENT_2 if indent else 0).decode()
    except TypeError:  # it takes no lone surrogate, no number of more than 64 bits, and no named tuple
        text = json.dumps(value, indent=2 if indent else None, ensure_ascii=False)
        return text.encode(errors="backslashreplace").decode()
