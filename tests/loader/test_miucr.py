import shutil

import pytest

from support import EVAL, SPOT, git

HEURISTIC = (*EVAL, "--reviewer", "heuristic")


def suite(project, *cases):
    project.write(
        "cases.json", {"cases": [{"id": f"m{n}", "expected": [SPOT], **case} for n, case in enumerate(cases)]}
    )


def test_ranges_commits_and_folders_give_the_same_change(project):
    project.repository()
    project.write("fixtures/f/base/src/job.py", "start()\n")
    project.write("fixtures/f/base/gone.txt", "gone\n")
    project.write("fixtures/f/head/src/job.py", "start()\nsleep(5)\n")
    suite(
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
    suite(project, {"repo": "acme/shop", "number": 7}, {"repo": origin.as_uri(), "from": "trunk", "to": "renamed"})
    assert project.summary(*HEURISTIC, env=env)["matched"] == 2
    shutil.rmtree(origin)
    assert project.summary(*HEURISTIC, env=env)["matched"] == 2


def test_unlabelled_cases_count_for_neither_precision_nor_recall(project):
    suite(project, {"expected": None, "language": "go"}, {"expected": []}, {})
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
    suite(project, case)
    assert said in project.error(*HEURISTIC)
    assert not list(project.root.rglob("oops"))
