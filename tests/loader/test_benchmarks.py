"""Martian's and AACR-Bench's formats, with invented content."""

import pytest

from riverceval import InputError, run_eval
from riverceval.loader.repositories import with_change
from riverceval.loader.suites import load_suite

from support import cases_of, git, summary_of

URL = "https://forge.invalid/acme/shop/pull/7"
STALL = "The job sleeps and stalls its worker"


def golden(url=URL):
    return [{"pr_title": "Wait", "url": url, "comments": [{"comment": STALL, "severity": "High"}]}]


@pytest.fixture
def forge(here, monkeypatch):
    """The address leads to a local repository, in which `topic` is pull request 7."""
    repository = here.repository()
    git(repository, "update-ref", "refs/pull/7/head", "topic")
    here.write("gitconfig", f'[url "{repository}"]\ninsteadOf = {URL.partition("/pull")[0]}')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(here.root / "gitconfig"))
    return repository


def test_saved_tools_and_our_own_saved_output_stand_side_by_side_offline(here, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "none")
    here.write("golden/a.json", golden())
    here.write("golden/b.json", golden(URL + "0"))
    claim = {"text": "Sleeping stalls the worker", "path": None, "line": None, "source": "extracted"}
    here.write("tools.json", {URL: {"alpha": [claim], "beta": []}, URL + "0": {"alpha": [claim, claim]}})
    here.write("mine/forge.invalid_acme_shop_pull_7.txt", f"a.py:1: {STALL}")
    run = run_eval("golden", reviewers=["saved:tools.json", "mine=saved:mine"])
    scores = [(each.name, each.summary.matched, each.summary.false_positives) for each in run.reviewers]
    assert scores == [("alpha", 2, 1), ("beta", 0, 0), ("mine", 1, 0)]
    assert run.meta.reviewers["alpha"].reviewer == "saved:alpha"
    assert run.warnings == ("tools.json lacks 1 review, each taken as saying nothing: beta 1",)
    first, second = cases_of(run, 2)
    assert (first["name"], first["expected"][0]["severity"], first["labels"]) == (URL, "High", {"pr_title": "Wait"})
    assert second["problems"][0]["message"] == "there is no file forge.invalid_acme_shop_pull_70.* in mine"


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ({"other": {"a": []}}, "none of the cases"),
        ({URL: {"a": [{"txt": "x"}]}}, 'missing key "text"'),
        ([], "must be"),
    ],
)
def test_a_file_of_reviews_that_would_score_as_silence_is_refused(here, content, said):
    here.write("golden.json", golden())
    here.write("tools.json", content)
    with pytest.raises(InputError, match=said):
        run_eval("golden.json", reviewers="saved:tools.json")


def test_a_key_that_would_be_lost_is_refused(here):
    [entry] = golden()
    others = [{**entry, "comments": [{"comment": STALL, "line": 2}]}, {**entry, "url": URL + "0", "rubric": "Short"}]
    first, second = map(str, load_suite(here.write("golden.json", others)).errors)
    assert ('unknown key "line" in "comments", item 1' in first, 'unknown key "rubric"' in second) == (True, True)


def test_a_pull_request_in_two_files_is_refused(here):
    for name in "ab":
        here.write(f"golden/{name}.json", golden())
    with pytest.raises(InputError, match="is in 2 of its files"):
        run_eval("golden", reviewers=f"saved:{here.root}")


@pytest.mark.parametrize("state", ["closed", "merged", "open against another branch"])
def test_a_pull_request_is_fetched_for_a_reviewer_that_needs_it(here, forge, state):
    if state == "merged":
        git(forge, "merge", "-q", "--no-ff", "topic", "-m", "merge")
        git(forge, "commit", "-q", "--allow-empty", "-m", "after")
    elif state != "closed":
        git(forge, "checkout", "-qb", "release")
        git(forge, "merge", "-q", "--no-ff", "topic", "-m", "trial")
        git(forge, "update-ref", "refs/pull/7/merge", "HEAD")
        git(forge, "checkout", "-q", "--orphan", "unrelated")
        git(forge, "commit", "-qm", "another history")
    here.write("golden.json", golden())
    run = run_eval("golden.json", reviewers="heuristic")
    [case] = load_suite(here.root / "golden.json").cases
    assert (with_change(case).diff.paths, summary_of(run)["matched"]) == (["src/job.py"], 1)


def test_aacr_bench_is_the_same_case_fetched_or_not(here, forge):
    source, target = (git(forge, "rev-parse", ref).decode().strip() for ref in ("trunk", "topic"))
    comment = {"note": STALL, "path": "src/job.py", "side": "right", "from_line": 2, "to_line": 1, "category": "Defect"}
    comments = [comment, {**comment, "side": "left"}, {**comment, "from_line": None}]
    here.write(
        "aacr.json", [{"githubPrUrl": URL, "source_commit": source, "target_commit": target, "comments": comments}]
    )
    here.write("mine/https___forge.invalid_acme_shop_pull_7.json", [])
    (saved,), (fetched,) = (cases_of(run_eval("aacr.json", reviewers=each)) for each in ("saved:mine", "heuristic"))
    assert [(each["line"], each["endLine"]) for each in saved["expected"]] == [(1, 2), (None, None), (1, 1)]
    assert (saved["status"], saved["fingerprint"], len(fetched["matches"])) == ("fail", fetched["fingerprint"], 1)


def test_a_change_that_cannot_be_fetched_names_its_case(here, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "none")
    here.write("golden.json", golden())
    with pytest.raises(InputError, match=r"(?s)golden.json, case 1 .*saved output scores without it"):
        run_eval("golden.json", reviewers="heuristic")
