import contextlib
import json
import time

import pytest

from riverceval.errors import ReviewerError

SIZE = 400_000


def finding(**keys):
    return json.dumps({"findings": [{"file": "a.py", **keys}]})


HOSTILE = {
    "spaces after a fence": lambda size: "```" + " " * size + "!",
    "a run of backticks": lambda size: "```\n" + "`" * size + "!",
    "many fences": lambda size: "".join(f'```\n[{{"file": "{n}"}}]\n```\n' for n in range(size // 30)),
    "many repairs": lambda size: '{"a": 1,}\n' * (size // 10),
    "an open string": lambda size: '{"a": 1,,"' + '\\"' * (size // 2),
    "opening tags": lambda size: "a <think> b " * (size // 12),
    "closing tags": lambda size: "</think>" * (size // 8),
    "quotes around a tag": lambda size: "</think>" + ': "' * (size // 3),
    "remarks after a long line": lambda size: "a.py:1: " + "x " * (size // 4) + "\n" + "\nx" * (size // 4),
    "comments": lambda size: "- [P1] t — a.py:1\n" + "\n" * size + "x",
    "a deep path": lambda size: finding(file="/a" * (size // 2)),
    "a long place": lambda size: finding(location="a:1" * (size // 3)),
    "a long badge": lambda size: finding(message="🔴 *" * (size // 20) + "high"),
    "a long key": lambda size: json.dumps({"findings": [], "review" * (size // 6): False}),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_reply_does_not_take_quadratic_time(parse, name):
    text = HOSTILE[name](SIZE)
    started = time.process_time()
    with contextlib.suppress(ReviewerError):
        parse(text)
    assert time.process_time() - started < 5
