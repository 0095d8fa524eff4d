import json

import pytest

from riverceval.errors import ReviewerError


@pytest.mark.parametrize(
    "keys",
    [
        {"file_path": "a.py", "line_start": 3, "line_end": 5},
        {"filePath": "a.py", "lineNumber": 3, "endLine": 5},
        {"File Name": "a.py", "Lines": "3-5"},
        {"filename": "a.py", "lines": [3, 4, 5]},
        {"relevant_file": "a.py\n", "line_range": {"start": 3, "end": 5}},
        {"file": "a.py", "range": {"start": {"line": 3}, "end": {"line": 5}}},
        {"file": "a.py", "line": "lines 3 to 5"},
        {"file": "a.py:3-5"},
        {"location": "a.py:3-5"},
        {"location": "a.py#L3-L5"},
        {"location": "a.py (lines 3-5)"},
        {"file": "a.py", "location": "L3-L5"},
        {"location": {"file": "a.py", "startLine": 3, "endLine": 5}},
        {"locations": [{"path": "a.py", "lines": {"begin": 3, "end": 5}}]},
    ],
    ids=str,
)
def test_the_usual_spellings_of_a_place(parse, keys):
    item = {**keys, "comment": "m"}
    for output in ({"findings": [item]}, [item], f"```json\n{json.dumps([item])}\n```"):
        review = parse(output)
        assert ([each.place for each in review.findings], review.warnings) == (["a.py:3-5"], ())


@pytest.mark.parametrize("key", ["comment", "text", "issue", "summary", "details", "explanation", "Description"])
def test_the_usual_spellings_of_a_text(parse, key):
    assert parse([{"file": "a.py", "suggestion": "fix", key: "what"}]).findings[0].message == "what\nfix"


def test_quoted_code_is_neither_text_nor_lines(parse):
    item = {"file": "a.py", "line": 3, "message": "m", "text": "x = 1", "lines": "x = 1"}
    (finding,) = parse([item]).findings
    assert (finding.place, finding.message) == ("a.py:3", "m")


@pytest.mark.parametrize("line", ["N/A", "unknown", "None", "-", "null", " ", -1, 0, None, []])
def test_a_line_that_is_none_gives_a_finding_on_the_file(places, line):
    assert places([{"file": "a.py", "line": line, "message": "m"}]) == ["a.py"]


@pytest.mark.parametrize("output", [{"findings": [{"message": "m"}]}, [{"comment": "m", "severity": "low"}]])
def test_a_finding_may_have_only_text(parse, output):
    review = parse(output)
    assert ([(each.file, each.line, each.message) for each in review.findings], review.warnings) == (
        [("", None, "m")],
        (),
    )


@pytest.mark.parametrize(
    ("item", "lacking", "key"),
    [
        ({"where": "a.py", "line": 1, "message": "m"}, "file", "where"),
        ({"file": "a.py", "zeile": 1, "message": "m", "category": "bug"}, "line", "zeile"),
        ({"file": "a.py", "location": "in main", "message": "m"}, "line", "location"),
        ({"file": "a.py", "line": 1, "remark": "m"}, "text", "remark"),
    ],
)
def test_keys_that_may_hold_what_is_lacking_are_named(parse, item, lacking, key):
    warning = f'a finding has no {lacking}, and these keys were not understood: "{key}"'
    assert parse({"findings": [item, item]}).warnings == (warning,)


def test_a_finding_with_nothing_understood_is_an_error(parse):
    with pytest.raises(ReviewerError, match='"remark", "where"'):
        parse({"findings": [{"where": "a.py", "remark": "m"}]})


def test_a_list_of_files_is_no_list_of_findings(parse):
    with pytest.raises(ReviewerError):
        parse([{"filePath": "a.js", "messages": [{"line": 1, "message": "m"}]}])


def test_level_is_a_severity_in_a_finding_and_marks_a_log_record(parse, places):
    line = json.dumps({"file": "a.py", "line": 2, "level": "error", "message": "m"})
    assert [parse(output).findings[0].severity for output in (line, f"[{line}]")] == ["high", "high"]
    assert places(f"{line}\nb.py:3: m") == ["b.py:3"]
    assert places(f"{line}\n[]") == []
    for log in ({"level": "info"}, {"level": "error", "time": "10:00"}):
        with pytest.raises(ReviewerError):
            parse({"file": "main.go", "line": 2, "message": "starting", **log})
