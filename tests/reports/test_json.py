import json

from hypothesis import given, settings
from hypothesis import strategies as st

from riverceval.reports.escaping import printable_json

from support import EVAL, SPOT

TEXT = st.text('a"\\\n\0é{}\ud800', max_size=4)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: (
        st.lists(inner)
        | st.lists(st.dictionaries(TEXT, inner), max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(TEXT | st.integers(), inner)
    ),
    max_leaves=12,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(VALUES)
def test_it_reads_back_as_the_standard_librarys_text_does_and_has_its_lines(value):
    ours, standard = printable_json(value).encode(), json.dumps(value, indent=2) + "\n"
    assert json.loads(ours) == json.loads(standard)
    assert ours.count(b"\n") == standard.count("\n")


def test_a_message_reads_back_whole_but_cannot_act_on_a_log(project):
    project.cases({"expected": [SPOT]})
    message = "##[error]\0\u2028\x9bé"
    text = project.run(*EVAL, *project.saved({"c0": [{**SPOT, "message": message}]}), "--json").stdout
    assert json.loads(text)["reviewers"][0]["cases"][0]["findings"][0]["message"] == message
    assert [each for each in ("##[", "\0", "\u2028", "\x9b") if each in text] == []
