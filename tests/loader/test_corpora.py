import shutil
from pathlib import Path

import pytest

from riverceval.loader.suites import load_suite

from support import EVAL, FIXTURES, SPOT, git

HEURISTIC = (*EVAL, "--reviewer", "heuristic")


def write_miucr(project, *cases):
    project.write(
        "cases.json", {"cases": [{"id": f"m{n}", "expected": [SPOT], **case} for n, case in enumerate(cases)]}
    )


def test_ranges_commits_and_folders_give_the_same_change(project):
    project.repository()
    project.write("fixtures/f/base/src/job.py", "start()\n")
    project.write("fixtures/f/base/gone.txt", "gone\n")
    project.write("fixtures/f/head/src/job.py", "start()\nsleep(5)\n")
    write_miucr(
        project, {"repo": "repo", "from": "trunk", "to": "topic"}, {"repo": "repo", "commit": "topic"}, {"fixture": "f"}
    )
    tool = project.tool("""
diff = sys.stdin.read()
assert "+sleep(5)" in diff and "later" not in diff, diff
assert ("gone.txt" in diff) == (os.environ["MIUCR_EVAL_CASE_ID"] == "m2")
print(json.dumps([SPOT]))
""")
    assert [each["summary"]["matched"] for each in project.json(*HEURISTIC, *tool)["reviewers"]] == [3, 3]


def test_a_pull_request_is_cloned_once(project):
    origin = project.repository("origin")
    git(origin, "update-ref", "refs/pull/7/head", "topic")
    git(origin, "branch", "-m", "topic", "renamed")
    config = project.write("gitconfig", f'[url "{origin.as_uri()}"]\ninsteadOf = https://github.com/acme/shop\n')
    env = {"GIT_CONFIG_GLOBAL": str(config), "GIT_ALLOW_PROTOCOL": "file"}
    write_miucr(
        project, {"repo": "acme/shop", "number": 7}, {"repo": origin.as_uri(), "from": "trunk", "to": "renamed"}
    )
    assert project.summary(*HEURISTIC, env=env)["matched"] == 2
    shutil.rmtree(origin)
    assert project.summary(*HEURISTIC, env=env)["matched"] == 2


def test_unlabelled_cases_count_for_neither_precision_nor_recall(project):
    write_miucr(project, {"expected": None, "language": "go"}, {"expected": []}, {})
    results = project.json(*EVAL, *project.saved({name: [SPOT] for name in ("m0", "m1", "m2")}))["reviewers"][0]
    assert [results["summary"][key] for key in ("found", "matched", "falsePositives", "precision")] == [3, 1, 1, 0.5]
    assert results["cases"][0]["labels"] == {"language": "go"}


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ({"expectd": []}, 'did you mean "expected"'),
        ({"expected": [{**SPOT, "end-lien": 3}]}, 'did you mean "end_line"'),
        ({"repo": "repo", "from": "trunk"}, 'both "from" and "to"'),
        ({"repo": "repo", "from": "trunk", "to": "trunk"}, "empty"),
        ({"repo": "repo", "from": "--output=../oops", "to": "topic"}, "not a commit"),
        ({"repo": "repo", "commit": "nowhere"}, "not a commit"),
        ({"repo": "--upload-pack=touch oops", "commit": "x"}, "no such folder"),
        ({"fixture": "../skills"}, "outside"),
        ({}, "no change"),
    ],
    ids=str,
)
def test_a_bad_case_is_refused_and_writes_nothing(project, case, said):
    project.repository()
    write_miucr(project, case)
    assert said in project.error(*HEURISTIC)
    assert not list(project.root.rglob("oops"))


MOCK = (*EVAL[:2], "corpus", "--reviewer", "mock")


def write_case(project, name, key, findings=()):
    project.write(f"corpus/{name}/input.diff", project.read("sleeps.diff"))
    project.write(f"corpus/{name}/expected.json", key)
    project.write(f"corpus/{name}/mock_response.json", {"findings": findings})


def test_a_missing_or_zero_tolerance_is_three_lines(project):
    for name, tolerance, line in ("a", {}, 5), ("b", {"line_tol": 0}, 5), ("c", {}, 6), ("d", {"line_tol": 1}, 4):
        write_case(project, name, {"expected_findings": [{**SPOT, **tolerance}]}, [{**SPOT, "line": line}])
    assert [result["status"] for result in project.results(*MOCK)] == ["pass", "pass", "fail", "fail"]


@pytest.mark.parametrize(
    "key", [{}, {"expected_finding": []}, {"expected": [SPOT]}, {"expected_findings": [], "heldout": 1}]
)
def test_a_misspelt_answer_key_is_not_a_clean_case(project, key):
    write_case(project, "a", key)
    assert "expected.json" in project.error(*MOCK)


def test_a_case_that_lost_its_diff_is_not_skipped(project):
    write_case(project, "a", {"expected_findings": []})
    project.write("corpus/b/expected.json", {"expected_findings": []})
    assert "input.diff" in project.error(*MOCK)


def test_our_corpus_is_consistent_and_hard_to_guess(project):
    corpus = FIXTURES / "corpus"
    summary = project.summary("eval", "--cases", corpus, "--reviewer", "mock")
    assert summary["passed"] == summary["cases"] == 4 * summary["heldOut"]["cases"] >= 20
    audit = project.json("audit", "--cases", corpus)
    blind = {each["name"]: each["f1"] for each in audit["blindReviewers"]}
    assert max(blind["middle-line"], blind["every-line"]) < 0.3
    assert [warning for warning in audit["warnings"] if "skill" not in warning and "fails already" not in warning] == []


def miucr(project, case):
    project.write("cases.json", {"cases": [{"id": "a", **case}]})
    return load_suite(Path("cases.json"))


def commitbrief(project, case):
    project.write("corpus/a/input.diff", project.read("sleeps.diff"))
    project.write(
        "corpus/a/expected.json", {("expected_findings" if k == "expected" else k): v for k, v in case.items()}
    )
    return load_suite(Path("corpus"))


@pytest.mark.parametrize("load", [miucr, commitbrief])
@pytest.mark.parametrize(
    "keys",
    [
        ("tolerance", "minSeverity", "endLine", "mustInclude", "heldOut", "silentOn", "maxFindings"),
        ("line_tol", "min_severity", "end_line", "must_include", "held_out", "must_stay_silent_on", "max_findings"),
    ],
)
def test_a_check_of_another_format_is_honoured(here, load, keys):
    defect = dict(zip(keys, (7, "High", 4, "sleep"), strict=False))
    suite = load(here, {"expected": [{**SPOT, **defect}], **dict(zip(keys[4:], (True, [SPOT], "5"), strict=True))})
    (case,), (expected,) = suite.cases, suite.cases[0].expected
    assert (expected.tolerance, expected.min_severity, expected.end_line, expected.must_include) == (
        7,
        "high",
        4,
        ("sleep",),
    )
    assert (case.held_out, len(case.silent_on), case.max_findings, list(suite.warnings)) == (True, 1, 5, [])


@pytest.mark.parametrize("load", [miucr, commitbrief])
def test_a_guard_can_be_written_as_river_does(here, load):
    assert load(here, {"expectNoFindings": True}).cases[0].is_guard


def test_a_tolerance_of_nought_is_kept_in_a_corpus(here):
    suite = commitbrief(here, {"expected": [{**SPOT, "tolerance": 0}, {**SPOT, "line_tol": 0}, SPOT]})
    assert [each.tolerance for each in suite.cases[0].expected] == [0, 3, 3]


def test_a_label_that_only_shares_a_checks_name_still_loads_with_a_warning(here):
    suite = miucr(here, {"phase": "beta", "expected": [SPOT]})
    assert (suite.cases[0].labels, suite.errors) == ({"phase": "beta"}, [])
    assert [warning.split(": ")[1][:50] for warning in suite.warnings] == [
        '"phase" is only a label, because "phase" cannot be',
    ]


@pytest.mark.parametrize("load", [miucr, commitbrief])
@pytest.mark.parametrize(
    ("case", "named"),
    [
        ({"expected": [{**SPOT, "tolerence": 2}]}, '"tolerence"'),
        ({"expected": [{"file": "src/job.py", "start_line": 2}]}, '"start_line"'),
        ({"expected": [{**SPOT, "maxFindings": 2}]}, '"maxFindings"'),
        ({"expected": [], "forbidden_phrases": ["nit"]}, '"forbidden_phrases"'),
        ({"expected": [], "must_not_flag": [SPOT]}, '"must_not_flag"'),
    ],
    ids=str,
)
def test_a_check_that_would_be_lost_is_refused_by_name(here, load, case, named):
    assert f"unknown key {named}" in str(load(here, case).errors[0])


@pytest.mark.parametrize("load", [miucr, commitbrief])
def test_notes_and_labels_are_harmless(here, load):
    suite = load(here, {"expected": [{**SPOT, "note": "n", "x-cwe": 89}], "owner": "me", "x-must": ["see"]})
    assert (suite.errors, suite.cases[0].labels) == ([], {"owner": "me", "x-must": ["see"]})


def test_a_key_beside_the_cases_is_refused(here):
    here.write("suite.json", {"name": "mine", "defaults": {"tolerance": 2}, "cases": [{"id": "a"}]})
    assert 'suite.json: unknown key "defaults"' in here.error("eval", "--cases", "suite.json", "--tool", "t=true")


def test_a_borrowed_check_may_quote_its_line(here):
    suite = commitbrief(here, {"expected": [], "silentOn": [{"at": "sleep("}]})
    assert [(each.file, each.line) for each in suite.cases[0].silent_on] == [(SPOT["file"], SPOT["line"])]
