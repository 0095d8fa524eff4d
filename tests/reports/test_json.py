import json

from hypothesis import given, settings
from hypothesis import strategies as st

from riverceval import api
from riverceval.reports.formats.json import dump, pieces
from riverceval.reports.views.suite import eval_report

from support import SPOT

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
    ours, standard = dump(value).encode(), json.dumps(value, indent=2) + "\n"
    assert json.loads(ours) == json.loads(standard)
    assert ours.count(b"\n") == standard.count("\n")


def test_the_pieces_of_a_run_make_up_its_json(project, monkeypatch):
    project.cases({"expected": [SPOT]}, {"expected": []})
    output = [{**SPOT, "message": "##[error]\0\u2028é"}]
    monkeypatch.chdir(project.root)
    run = api.run_eval("cases.json", reviewers=[project.saved({"c0": output, "c1": output})[1], "heuristic"])
    text = "".join(pieces(eval_report(run, show_held_out=False)))
    assert text == dump(run.to_json())
    assert "##[" not in text
