import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from riverceval import InputError
from riverceval.loader.suites.editing import append_cases, editing
from riverceval.loader.suites.reading import read_document
from riverceval.text import nfc

CASE = {"name": "007", "diff": "--- a\n+++ b\n \n+\tx # y\n", "expected": [{"file": "a b.py", "line": 2}], "tags": []}


def append(path, *cases):
    with editing(path) as old:
        append_cases(path, old, cases)
    return read_document(path).content


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cases.yaml", "# mine\n- name: a  # why"),
        ("cases.yaml", "---\n  # mine\n  - {name: a}\n"),
        ("cases.yaml", "# mine\n[{name: a},\n]\n"),
        ("cases.yaml", "\ufeff# mine\r\n- name: a\r\n"),
        ("cases.yaml", "# two kinds of line end\n- name: a\r\n"),
        ("cases.yaml", "# an old Mac\r- name: a\r"),
        ("cases.json", '[{"name":   "a"}]'),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_what_is_there_stays_byte_for_byte(project, name, text, encoding):
    path = project.write(name, text.encode(encoding))
    assert append(path, CASE) == [{"name": "a"}, CASE]
    assert path.read_bytes().decode(encoding).startswith(text.rstrip("]\n"))


@pytest.mark.parametrize(
    ("name", "text"), [("a.yaml", None), ("a.yaml", "# none yet\n[]\n"), ("a.json", None), ("a.json", "[]")]
)
def test_a_file_without_cases_gets_its_first(project, name, text):
    path = project.root / name if text is None else project.write(name, text)
    assert append(path, CASE, CASE) == [CASE, CASE]


def test_a_block_of_text_may_end_the_file_without_a_line_end(project):
    path = project.write("a.yaml", "- files:\n    a.py: |\n      x = 1")
    assert append(path, CASE) == [{"files": {"a.py": "x = 1\n"}}, CASE]


def test_decomposed_letters_stay_as_they_are(project):
    assert append(project.write("a.yaml", "- name: cafe\u0301\n"), CASE) == [{"name": "caf\xe9"}, CASE]
    assert project.read("a.yaml").startswith("- name: cafe\u0301\n")


def test_cases_that_stand_apart_keep_doing_so(project):
    append(project.write("a.yaml", "- name: a\n\n- name: b\n"), {"name": "c"})
    assert project.read("a.yaml") == "- name: a\n\n- name: b\n\n- name: c\n"


def test_a_diff_stays_readable(project):
    append(project.root / "a.yaml", CASE)
    assert "  diff: |\n    --- a\n    +++ b\n     \n" in project.read("a.yaml")


@pytest.mark.parametrize("text", ["- name: [oops", "cases: []", "- a\n- b", "- name: a\n...\n"])
def test_a_file_that_cannot_take_a_case_is_left_alone(project, text):
    with pytest.raises(InputError):
        append(project.write("a.yaml", text), CASE)
    assert project.read("a.yaml") == text


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.sampled_from("a1 \n\t\r#:-'\"|\x0c\x85\u2028é😀\\")).map(nfc))
def test_any_text_reads_back_as_it_was(project, text):
    assert append(project.write("a.yaml", ""), {"name": text, "files": {"a": text}}) == [
        {"name": text, "files": {"a": text}}
    ]
