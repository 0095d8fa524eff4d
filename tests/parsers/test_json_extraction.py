import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from riverceval.errors import ReviewerError
from riverceval.parsers.extraction import json_values

TRICKY = st.lists(st.sampled_from([",]", ", }", "\\", "\\d", '"', "\n[]", "</think>", "\nNO_ISSUES\n", "```", "x"]))


@pytest.mark.parametrize(
    ("text", "value", "slip"),
    [
        ('{"a": [1, 2,\n],}', {"a": [1, 2]}, "a trailing comma"),
        (r'["use \b\d+ here\nnow"]', ["use \\b\\d+ here\nnow"], "a lone backslash"),
        (r'["src\utils\new.py", "\b\\d"]', ["src\\utils\\new.py", "\b\\d"], "a lone backslash"),
    ],
)
def test_a_slip_is_repaired_with_a_warning_for_those_who_ask(text, value, slip):
    warnings = []
    assert json_values(text + "\n[]", warnings.append) == [value, []]
    assert warnings == [f"its JSON has {slip}, which was repaired"]
    with pytest.raises(ReviewerError):
        json_values(text)


@pytest.mark.parametrize("text", ['{"findings": [,]}', '{"findings": [],', '{"findings": [{"file": "a",},', '["a",,]'])
def test_what_is_missing_is_never_made_up(parse, text):
    with pytest.raises(ReviewerError):
        parse(text)


def test_a_fence_that_breaks_off_spoils_an_empty_example_before_it(parse):
    with pytest.raises(ReviewerError):
        parse('```json\n{"findings": []}\n```\n```json\n{"findi')


@given(TRICKY)
def test_a_repair_leaves_valid_strings_alone(pieces):
    string = "".join(pieces)
    assert json_values(f"[{json.dumps(string)},]", lambda warning: None) == [[string]]


@given(
    TRICKY, st.sampled_from(["{}", "<think>\n[]\n</think>\n{}", "Here:\n```json\n{}\n```"]), st.sampled_from([None, 1])
)
def test_no_prefix_of_a_reply_with_findings_reads_as_clean(parse, pieces, frame, indent):
    findings = [{"file": "a.py", "message": "".join(pieces[:6])}]
    reply = frame.format(json.dumps({"issues": [], "findings": findings}, indent=indent))
    for end in range(len(reply)):
        with contextlib.suppress(ReviewerError):
            assert parse(reply[:end]).findings
