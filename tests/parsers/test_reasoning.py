import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from riverceval.errors import ReviewerError
from riverceval.parsers.extraction import strip_reasoning

DRAFT = json.dumps({"findings": [{"file": "draft.py", "line": 1, "message": "m"}]})
ANSWER = json.dumps({"findings": [{"file": "a.py", "line": 2, "message": "m"}]})


@pytest.mark.parametrize("answer", [ANSWER, f"```json\n{ANSWER}\n```", "a.py:2: m"])
@pytest.mark.parametrize(
    "reasoning",
    [
        f"Maybe:\n{DRAFT}\nNo.\n</think>\n\n",
        f"Maybe:\n{DRAFT}\nNo, it is fine.</think>",
        f"Maybe:\n```json\n{DRAFT}\n```\n</think>\n",
        'Maybe:\n{"findings": [{"file": \nNo.\n</think>\n',
        "draft.py:1: maybe\nNo.\n</think>\n",
        f"<think>one</think>\n<think>\n{DRAFT}\n</think>\n",
        f"[INFO] loaded\n<think>\n{DRAFT}\n</think>\n",
        f"model: <Thinking>\n{DRAFT}\n</Thinking> ",
        f'<reasoning effort="high">\n{DRAFT}\n</reasoning>\n',
        f"[THINK]\n{DRAFT}\n[/THINK]",
        f"<think>It strips `</think>`.\n{DRAFT}\n</think>\n",
    ],
)
def test_drafts_are_not_findings(places, reasoning, answer):
    assert places(reasoning + answer) == ["a.py:2"]


@pytest.mark.parametrize(
    "reply",
    [
        '<think>\n{"findings": []}',
        'starting\n<thinking>\n{"findings": []}\n',
        "<think>a</think>\n[]\n<think>but wait",
        '{"findings": []}\n</think>\n',
    ],
)
def test_a_reply_that_ends_in_its_reasoning_is_an_error(parse, reply):
    with pytest.raises(ReviewerError, match="reasoning"):
        parse(reply)


@pytest.mark.parametrize(
    "message",
    [
        "it strips </think>",
        "it never closes <think>",
        "Finding: x\nEvidence: text.split('</think>')[1]\nFix: y",
        "Finding: x\nEvidence:\n</think>\nFix: y",
        "Finding: x\nEvidence:\n<think>\nFix: y",
        "the template has\n```\n<think>\n```",
        "the template has\n```\n</think>\n[]\n```",
        "a stray tag\nsuch as </think> is kept",
        "a block\nsuch as <think>this</think> is kept",
    ],
)
def test_a_finding_may_quote_a_tag(parse, message):
    as_json = json.dumps([{"file": "a.py", "line": 2, "message": message}])
    for reply in (as_json, f"<think>hm</think>\n```json\n{as_json}\n```", f"a.py:2: {message}"):
        assert [finding.message for finding in parse(reply).findings] == [message]


def test_a_stray_closing_tag_after_the_answer_is_dropped(places):
    assert places(f"<think>hm</think>\n{ANSWER}\n</think>\n") == ["a.py:2"]


@given(
    st.lists(st.sampled_from(["<think>", "</think>", "\n", '"', "\\", "```", "[]", " x"])), st.sampled_from([None, 2])
)
def test_json_is_left_as_it_is_whatever_its_strings_hold(pieces, indent):
    text = json.dumps({"why": "".join(pieces), "ids": pieces}, indent=indent)
    assert strip_reasoning(text) == text
