import re

import pytest
from github_server import PULL

from riverceval import InputError, run_eval, run_review

from support import SPOT, cases_of, summary_of

BOT = "helper[bot]"
EDITED = (
    "diff --git a/src/job.py b/src/job.py\n--- a/src/job.py\n+++ b/src/job.py\n@@ -7,1 +2,1 @@\n-wait()\n+sleep(5)\n"
)


@pytest.fixture(autouse=True)
def suite(here, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")  # so that a clone would fail
    here.write("cases.json", {"cases": [{"id": "a", "repo": "octo/app", "number": 12, "expected": [SPOT]}]})


def remark(hub, login=BOT, **fields):
    return hub.add(
        hub.inline, login, **{"path": "src/job.py", "line": 2, "side": "RIGHT", "body": "It sleeps", **fields}
    )


def score(login=BOT, **options):
    return run_eval("cases.json", reviewers=[f"github:{login}"], **options)


def lines(run):
    return [(each["line"], each["endLine"]) for each in cases_of(run)[0]["findings"]]


@pytest.mark.parametrize("login", [BOT, "Helper"])
def test_only_the_bots_own_comments_count_and_no_reply(hub, login):
    for who in "someone", "helper", "other[bot]":
        first = remark(hub, who, line=1)
    remark(hub, in_reply_to_id=first["id"])
    remark(hub)
    summary = summary_of(score(login))
    assert (summary["found"], summary["matched"], hub.writes) == (1, 1, [])


def test_the_page_links_to_the_pull_request_of_a_case_and_of_a_review(hub, here):
    remark(hub)
    score(format="html=bots.html")
    run_review(pr=PULL, format="html=review.html")
    for page in "bots.html", "review.html":
        assert re.search(r'<a href="https?://[^"]+/octo/app/pull/12"', here.read(page))


def test_outdated_left_side_and_file_comments_are_placed(hub):
    hub.diff = EDITED
    remark(hub, line=None, original_line=5, original_start_line=4)
    remark(hub, line=7, side="LEFT")
    remark(hub, line=1, subject_type="file")
    assert lines(score()) == [(4, 5), (2, 2), (None, None)]


def test_a_case_that_pins_a_commit_gets_the_lines_of_that_commit(hub, here):
    case = {"id": "a", "repo": "git@github.com:octo/app.git", "number": 12, "from": "0" * 40, "to": "a" * 40}
    here.write("cases.json", {"cases": [{**case, "expected": [SPOT]}]})
    remark(hub, line=9, original_line=2, original_commit_id="a" * 40)
    assert lines(score()) == [(2, 2)]


def test_silence_is_clean_only_with_a_sign_that_the_bot_has_looked(hub):
    remark(hub, "helpful[bot]")
    reply = hub.add(hub.reviews, BOT, state="COMMENTED")
    remark(hub, in_reply_to_id=1, pull_request_review_id=reply["id"])
    (problem,) = cases_of(score())[0]["problems"]
    assert "has not reviewed octo/app#12" in problem["message"] and "helpful[bot]" in problem["hint"]
    assert score(allow_empty=True).status == "pass"
    hub.add(hub.comments, BOT, body="Done")
    assert "taken as a clean review" in str(score().to_json()["warnings"])
    hub.add(hub.reviews, BOT, state="APPROVED")
    assert (score().status, "taken as" in str(score().to_json()["warnings"])) == ("pass", False)


def pin(here, commit):
    case = {"id": "a", "repo": "octo/app", "number": 12, "to": commit, "expected": [SPOT]}
    here.write("cases.json", {"cases": [case]})


def problem(**options):
    return cases_of(score(**options))[0]["problems"][0]["message"]


def test_only_the_cases_own_commit_counts(hub, here):
    remark(hub, line=9, original_line=2, original_commit_id="a" * 40, commit_id="b" * 40)
    remark(hub, line=30, original_line=30, original_commit_id="b" * 40, body="A poor name")
    hub.add(hub.reactions, BOT, content="+1")
    pin(here, "a" * 8)
    assert lines(score(recordings="recordings")) == [(2, 2)]
    pin(here, "c" * 40)
    assert "has not reviewed octo/app#12 at ccccccc" in problem(recordings="recordings")
    hub.head = "c" * 40
    assert (score().status, lines(score())) == ("pass", [])


def test_a_finding_counts_once_however_often_it_is_posted(hub):
    remark(hub, line=None, original_line=40, original_commit_id="a" * 40)
    hub.add(hub.reviews, BOT, state="COMMENTED", commit_id="b" * 40, body="`src/job.py:2`: It sleeps")
    for line in 2, 2, 70:
        remark(hub, line=line, original_commit_id="b" * 40)
    assert lines(score()) == [(2, 2), (70, 70)]


def test_a_notice_is_no_review_and_a_thumbs_up_is_a_clean_one(hub):
    hub.add(hub.reviews, BOT, state="COMMENTED", body="You have hit your monthly quota.")
    hub.add(hub.comments, BOT, body="Here is what the change does.")
    hub.add(hub.reactions, "someone", content="+1")
    hub.add(hub.reactions, BOT, content="eyes")
    assert "monthly quota" in problem(allow_empty=True)
    hub.add(hub.reactions, BOT, content="+1")
    assert score().status == "pass"
    remark(hub, body="You have hit your monthly quota.")
    assert lines(score()) == [(2, 2)]


def test_findings_that_are_announced_and_not_found_are_an_error(hub):
    hub.add(hub.reviews, BOT, state="COMMENTED", body="I found 2 issues. They are on my dashboard.")
    assert "announces 2 findings" in problem()


@pytest.mark.parametrize("login", ["Copilot", "copilot-pull-request-reviewer"])
def test_copilot_goes_by_either_login(hub, login):
    hub.add(hub.reviews, "copilot-pull-request-reviewer[bot]", state="COMMENTED", body="**src/job.py:40**\n* A race")
    remark(hub, "Copilot")
    assert lines(score(login)) == [(40, 40), (2, 2)]


def test_recordings_replay_without_github_or_a_token(hub, monkeypatch):
    remark(hub)
    assert "same comments" in str(score(recordings="recordings", repeat=2).to_json()["warnings"])
    hub.requests.clear()
    monkeypatch.delenv("GITHUB_TOKEN")
    assert lines(score(recordings="recordings", replay=True, prune=True)) == [(2, 2)]
    score(dry_run=True)
    with pytest.raises(InputError, match="GITHUB_TOKEN"):
        score()
    assert hub.requests == []


def test_a_pull_request_that_cannot_be_read_is_an_error_of_its_case_alone(hub, here):
    urls = [f"https://github.com/octo/{name}/pull/12" for name in ("app", "gone")]
    here.write("cases.json", [{"url": url, "pr_title": "t", "comments": [{"comment": "It sleeps"}]} for url in urls])
    remark(hub)
    assert [each["status"] for each in cases_of(score())] == ["pass", "error"]


def test_review_shows_a_bots_findings_on_one_pull_request(hub):
    remark(hub)
    assert lines(run_review(pr=PULL, reviewers=[f"github:{BOT}"])) == [(2, 2)]


def test_a_case_without_a_pull_request_or_a_bad_login_is_refused(hub, here):
    with pytest.raises(InputError, match="is not a login"):
        score("two words")
    here.cases({"expected": [SPOT]})
    with pytest.raises(InputError, match='case 1 "c0": it has no pull request'):
        score()


def test_a_bots_findings_are_labelled_without_a_clone(hub, here):
    remark(hub, line=40, body="The report is lost")
    score(out="run.json")
    (question,) = here.json("triage", "run.json")["open"]
    here.run("triage", "run.json", "--accept", question["id"])
    assert summary_of(score())["matched"] == 1


def test_a_request_for_changes_is_not_clean_for_having_comments_on_another_commit(hub, here):
    pin(here, "a" * 40)
    hub.add(hub.reviews, BOT, state="CHANGES_REQUESTED", body="It sleeps", commit_id="a" * 40)
    remark(hub, original_commit_id="b" * 40)
    assert [each["message"] for each in cases_of(score())[0]["findings"]] == ["It sleeps"]
