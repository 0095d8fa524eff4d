import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from riverceval.errors import InputError
from riverceval.loader.documents import json_item_lines, parse_json, parse_yaml

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("parse", "text", "said"),
    [
        (parse_json, '[\n{"a": 1},\n]', "line 2: invalid JSON: a trailing comma"),
        (parse_json, '[{"a": {"b": 1},\n"b": "}",\n"a": 2}]', 'line 3: the key "a" is repeated'),
        (parse_json, "[\n// note\n]", "line 2: invalid JSON: a comment"),
        (parse_json, '["C:\\dir"]', "write a backslash as"),
        (parse_json, " ", "empty"),
        (parse_json, "[" * 101 + "]" * 101, "100 levels"),
        (parse_json, "[" * 200_000, "100 levels"),
        (parse_json, "1" * 10_000, "too many digits"),
        (parse_yaml, "a: 1\nb: 2\na: 3", 'line 3: the key "a" is repeated'),
        (parse_yaml, "id: x\napplyTo: **/*.ts", "line 2: invalid YAML: **/*.ts is not in quotes"),
        (parse_yaml, "globs:\n  - *.md", "line 2: invalid YAML: *.md is not in quotes"),
        (parse_yaml, "globs: !vendor/**", "not in quotes"),
        (parse_yaml, "description: Note: this", 'holds ": " in quotes'),
        (parse_yaml, "a: !!python/object:os.system x", "means nothing here"),
        (parse_yaml, "a: &a [*a]", "no earlier anchor"),
        (parse_yaml, "a: 1\n---\nb: 2", "a second document"),
        (parse_yaml, "[" * 200_000, "100 levels"),
        (
            parse_yaml,
            "".join(f"a{n}: &a{n} {'[' * 60}{f'*a{n - 1}' * bool(n)}{']' * 60}\n" for n in range(3)),
            "100 levels",
        ),
        (parse_yaml, "globs: [src/**/*.{ts,js}]", "not in quotes"),
        (parse_yaml, "a: 1\nmustNotInclude:\n- rule #12", 'line 3: "mustNotInclude" would be cut at "#12"'),
        (parse_yaml, BOMB, "100,000 values"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_what_is_ambiguous_or_boundless_is_refused_with_its_cause(parse, text, said):
    with pytest.raises(InputError) as caught:
        parse(text, "file")
    assert said in str(caught.value)


def test_yaml_keeps_words_and_versions_as_text():
    text = "on: [no, 1.10, 007, 2026-01-02, 5, True, ~, 'true']\nbase: &b {x: 1, y: 1}\nown: {<<: *b, y: 2}"
    document = parse_yaml(text, "file")
    assert document["on"] == ["no", "1.10", "007", "2026-01-02", 5, True, None, "true"]
    assert document["own"] == {"x": 1, "y": 2}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("rubric: It flags charge #2 and #3 # why", "It flags charge #2 and #3"),
        ("rubric:\n- 日本語 😀\n- Names #include\n", ["日本語 😀", "Names #include"]),
        ("summary: One line\n  and PR #12", "One line and PR #12"),
        ("rubric: It flags it  # why", "It flags it"),
        ("rubric: It flags it # why", "It flags it"),
        ("rubric: 'It flags it' #why", "It flags it"),
        ("rubric: #why\n- It flags it", ["It flags it"]),
        ("diffFile: a.diff #why", "a.diff"),
    ],
)
def test_a_sentence_is_not_cut_at_a_hash(text, value):
    assert list(parse_yaml(text, "file").values()) == [value]


WORDS = st.text("ab :#*'\"\n日", max_size=6)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
)


@given(DATA)
def test_yaml_reads_back_what_pyyaml_writes(value):
    assert parse_yaml(yaml.safe_dump(value), "file") == value


def test_escapes_cannot_bring_in_another_normal_form_or_half_a_character():
    assert parse_json(r'["e\u0301", "\ud800", NaN]', "file") == ["é", "?", "NaN"]
    assert parse_json(r'[{"\ud800": 1}]', "file") == [{"?": 1}]


def test_each_case_is_found_on_the_line_of_its_name():
    cases = [{"note": "]}", "id": "a"}, {"id": "b"}]
    assert json_item_lines(json.dumps(cases, indent=1), "id") == [4, 7]
    assert json_item_lines(json.dumps({"about": {"id": 1}, "cases": cases}, indent=1), "id") == [8, 11]
