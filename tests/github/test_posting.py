import json
import re

import pytest
from github_server import ACTIONS, PULL, SLEEPS, TOKEN, unprocessable
from markdown_it import MarkdownIt

from riverceval import InputError, run_review

from support import RULE, SKILL, SPOT, added, cases_of, git

WAITS = added("src/job.py", "start()", "done.wait()")
MOVED = added("src/job.py", "import time", "start()", "sleep(5)", "stop()")
DOWN = {"down": "echo private log >&2; exit 9"}
ORDERS = range(4)

pytestmark = pytest.mark.usefixtures("here")


def post(**options):
    return run_review(pr=PULL, post=True, **options)


def saying(project, *findings):
    project.write("said.json", {"findings": [{**SPOT, "message": "It sleeps.", **each} for each in findings]})
    return {"tool": "cat said.json"}


def counts(hub):
    return tuple(int(re.search(rf"### {name} \((\d+)\)", hub.summary)[1]) for name in ("Open", "Resolved"))


def test_nothing_is_written_without_post_or_in_a_dry_run(hub):
    assert len(cases_of(run_review(pr=PULL))[0]["findings"]) == 1
    post(dry_run=True)
    assert hub.writes == []


def test_a_finding_is_followed_across_pushes_and_gets_one_comment(hub):
    for _ in range(7):
        hub.add(hub.comments, "someone", body="Fine by me")
    post()
    assert hub.writes[:2] == ["POST /issues/12/comments", "POST /pulls/12/reviews"]
    assert hub.reviews[0]["commit_id"] == hub.head
    for diff, expected in (MOVED, (1, 0)), (added("b.py", "x"), (1, 0)), (WAITS, (0, 1)), (SLEEPS, (1, 0)):
        hub.push(diff)
        post()
        assert counts(hub) == expected
    assert [(each["path"], each["line"]) for each in hub.inline] == [("src/job.py", 2)]


def test_a_deleted_inline_comment_does_not_come_back(hub):
    post()
    hub.inline.clear()
    post(force=True)
    assert hub.inline == []


def test_a_reviewed_head_is_passed_over_with_its_findings_and_status(hub, here):
    tools = saying(here, {"severity": "high"})
    first, writes = post(tools=tools), list(hub.writes)
    again = post(tools=tools, recordings="recordings")
    assert (again.status, cases_of(again)[0]["findings"]) == ("fail", cases_of(first)[0]["findings"])
    assert hub.writes == writes and not (here.root / "recordings").exists()
    assert post(tools=tools, force=True).status == "fail" and hub.writes != writes


def test_a_review_with_other_skills_or_settings_does_not_stand_for_this_one(hub, here):
    here.rules({"pattern": "absent"})
    assert post(gate="low").status == "pass"
    here.rules({})
    assert post(gate="low").status == "fail"
    assert post(gate="low", disable="sleep-call").status == "pass"
    assert (counts(hub), len(hub.inline)) == ((0, 1), 1)


def test_a_command_that_was_edited_reviews_again(hub):
    assert post(tools={"t": "echo NO_ISSUES"}).status == "pass"
    assert post(tools={"t": "echo 'src/job.py:2: high: It sleeps.'"}).status == "fail"
    assert counts(hub) == (1, 0)


@pytest.mark.parametrize("login", [ACTIONS, "our-app[bot]"])
@pytest.mark.parametrize("seed", ORDERS)
@pytest.mark.parametrize("other", [{"tools": {"t": "echo 'src/job.py:1: It starts.'"}}, {"skills": "others"}])
def test_two_workflows_keep_a_summary_each(hub, here, other, seed, login):
    hub.login = login
    here.write("others/no-start/SKILL.md", SKILL.replace("no-sleep", "no-start"))
    here.write("others/no-start/rules.yaml", {"rules": [{**RULE, "pattern": "start"}]})
    for _ in "first push", "second push":
        hub.interleave(seed, post, lambda: post(**other))
        writes = list(hub.writes)
        post(), post(**other)
        assert hub.writes == writes
        assert ["Open (1)" in each["body"] and "Resolved (0)" in each["body"] for each in hub.comments] == [True, True]
        hub.push(MOVED)
    assert len(hub.inline) == 2


def test_an_app_that_comes_second_does_not_write_the_other_workflows_summary(hub):
    hub.login, written = "our-app[bot]", []

    def let_the_other_go_first(serve):
        post(tools={"t": "echo NO_ISSUES"})
        written.extend(hub.writes)
        return serve()

    hub.on("POST /issues/12/comments", let_the_other_go_first)
    post()
    assert len(hub.comments) == 2 and "PATCH /issues/comments/1" not in hub.writes[len(written) :]


def test_a_summary_that_names_no_setup_is_reviewed_once_more_and_keeps_its_findings(hub):
    post()
    hub.comments[0]["body"] = re.sub("<!-- reviewers .*\n", "", hub.summary)
    post(tools={"t": "echo NO_ISSUES"})
    hub.push(WAITS)
    post()
    assert ["Resolved (1)" in each["body"] for each in hub.comments] == [True, False]


def test_other_reviewers_that_fail_leave_the_summary_alone(hub):
    post()
    summary = hub.summary
    assert (post(tools=DOWN).status, hub.summary) == ("error", summary)


def test_a_stricter_gate_or_another_base_is_not_passed_over(hub):
    assert (post().status, post(gate="medium").status) == ("pass", "fail")
    hub.diff, hub.base_branch = WAITS, "release"
    assert post(gate="medium").status == "pass"


def test_a_failed_review_resolves_nothing_and_does_not_count_as_one(hub):
    working = {"reviewers": ["heuristic"], "tools": {"down": "echo NO_ISSUES"}}
    post(**working)
    hub.push(WAITS)
    assert post(reviewers=["heuristic"], tools=DOWN).status == "error"
    assert counts(hub) == (1, 0) and "failed" in hub.summary and "private log" not in hub.summary
    assert post(**working).status == "pass"
    assert counts(hub) == (0, 1) and "failed" not in hub.summary


def test_only_lines_of_the_diff_get_inline_comments(hub, here):
    places = {"line": 99}, {"line": None}, {"file": "other.py"}, {"line": 2, "endLine": 50}, {"line": 1}
    post(tools=saying(here, *places))
    assert [(each.get("start_line"), each["line"]) for each in hub.inline] == [(None, 1), (2, 3)]
    assert (counts(hub), len(hub.reviews)) == ((5, 0), 1)


def test_a_line_that_github_refuses_costs_only_its_own_comment(hub, here):
    hub.on("GET /pulls/12 diff", (200, added("src/job.py", "a", "b", "c", "d")))
    run = post(tools=saying(here, *({"line": line} for line in (1, 2, 3, 4))))
    assert sorted(each["line"] for each in hub.inline) == [1, 2, 3]
    assert "1 finding in the summary only" in run.to_json()["warnings"][0]


def test_a_review_that_is_always_refused_is_given_up(hub, here):
    hub.on("POST /pulls/12/reviews", unprocessable("was submitted too quickly"), times=100)
    assert post(tools=saying(here, *({"message": f"m{n}"} for n in range(100)))).status == "pass"
    assert counts(hub) == (100, 0) and len(hub.writes) < 20


@pytest.mark.parametrize("why", ["was submitted too quickly", "User can only have one pending review", "Anything else"])
@pytest.mark.parametrize(("words", "reviews"), [(1, 1), (500, 2)], ids=["stored", "too long to store"])
def test_a_refused_comment_is_posted_once_by_the_next_run(hub, here, why, words, reviews):
    tools = {"t": "echo >> calls; " + saying(here, {"message": "It sleeps." * words})["tool"]}
    hub.on("POST /pulls/12/reviews", unprocessable(why))
    assert "run it again" in post(tools=tools).to_json()["warnings"][0]
    post(tools=tools)
    writes = list(hub.writes)
    post(tools=tools)
    assert [each["body"].count("It sleeps.") for each in hub.inline] == [words]
    assert (hub.writes, len(here.read("calls"))) == (writes, reviews)


def test_a_refused_comment_that_arrived_meanwhile_is_not_repeated(hub):
    hub.on("POST /pulls/12/reviews", lambda serve: (serve(), unprocessable("was submitted too quickly"))[1])
    post(), post()
    assert len(hub.reviews) == 1


def test_one_finding_with_several_ratings_gets_one_comment(hub, here):
    rated = {"severity": "low"}, {"message": "[P1] It sleeps."}, {"message": "It sleeps. Severity: medium"}
    post(tools=saying(here, *rated, {"message": "It is untested."}))
    assert [each["body"].count("**High**") for each in hub.inline] == [1, 0]


def test_an_app_that_stopped_before_it_signed_the_summary_finishes_next_time(hub):
    hub.login = "our-app[bot]"
    hub.on("PATCH /issues/comments/1", (400, {"message": "Problems parsing JSON"}))
    with pytest.raises(InputError):
        post()
    post()
    assert (len(hub.comments), len(hub.inline)) == (1, 1)


def test_a_push_while_the_summary_is_written_gets_no_outdated_inline_comment(hub):
    hub.on("POST /issues/12/comments", lambda serve: hub.push(WAITS) or serve())
    assert "out of date" in post().to_json()["warnings"][0]
    assert hub.inline == []


def test_the_summary_has_no_green_tick_when_no_skill_applied(hub):
    hub.push(added("README.md", "words"))
    post()
    assert "no skill applies" in hub.summary and "✅" not in hub.summary


@pytest.mark.parametrize("request_", ["POST /issues/12/comments", "POST /pulls/12/reviews"])
@pytest.mark.parametrize("fault", [lambda serve: None, lambda serve: (serve(), (502, ""))[1]], ids=["lost", "made"])
def test_a_write_that_may_have_failed_happens_once(hub, request_, fault):
    hub.on(request_, fault)
    post()
    assert (len(hub.comments), len(hub.inline), hub.writes.count("POST /issues/12/comments") < 3) == (1, 1, True)
    assert not any(write.startswith("DELETE") for write in hub.writes)


@pytest.mark.parametrize("request_", ["POST /pulls/12/reviews", "PATCH /issues/comments/1"])
def test_a_run_that_stopped_half_way_is_finished_by_the_next(hub, request_):
    hub.on(request_, (400, {"message": "Problems parsing JSON"}))
    with pytest.raises(InputError, match="cannot be posted"):
        post()
    post()
    assert (len(hub.comments), len(hub.inline)) == (1, 1)


@pytest.mark.parametrize("seed", ORDERS)
@pytest.mark.parametrize("has_summary", [False, True])
@pytest.mark.parametrize("login", [ACTIONS, "our-app[bot]"])
def test_two_runs_at_once_leave_one_of_each(hub, has_summary, login, seed):
    hub.login = login
    if has_summary:
        post(tools=DOWN)
    assert [run.status for run in hub.interleave(seed, post, post)] == ["pass", "pass"]
    post()
    assert (len(hub.comments), len(hub.inline)) == (1, 1)


def test_a_second_summary_that_was_left_behind_goes_with_the_next_run(hub):
    post()
    hub.add(hub.comments, ACTIONS, body=hub.summary)
    hub.on(f"DELETE /issues/comments/{hub.comments[1]['id']}", (502, ""))
    post()
    assert ["Open (1)" in each["body"] for each in hub.comments] == [True, False]


def test_a_review_of_an_outdated_head_is_not_posted(hub):
    hub.on("GET /user", lambda serve: hub.push(WAITS) or serve())
    assert "its head moved" in post().to_json()["warnings"][0]
    assert hub.writes == []


@pytest.mark.parametrize("login", [ACTIONS, "our-app[bot]", "maintainer"])
def test_copies_by_others_are_not_taken_for_ours(hub, login):
    hub.login = login
    post()
    copies = [
        [{**each, "user": {"login": who}} for who in ("someone", "echo[bot]")] for each in (*hub.comments, *hub.inline)
    ]
    hub.comments, hub.inline = json.loads(json.dumps(copies))
    post()
    hub.push(MOVED)
    post()
    assert [hub.comments[:2], hub.inline[:2]] == copies
    assert (len(hub.comments), len(hub.inline), hub.writes.count("POST /issues/12/comments")) == (3, 3, 2)


@pytest.mark.parametrize("state", ["", "<!-- state 1 AAAA -->", "<!-- state 1 eJyLNowFAAGiAOo= -->"])
def test_a_damaged_state_is_reported_and_repeats_no_comment(hub, state):
    post()
    hub.comments[0]["body"] = re.sub("<!-- state .*", state, hub.summary)
    hub.push(MOVED)
    assert "damaged" in post().to_json()["warnings"][0]
    assert ("damaged" in hub.summary, counts(hub), len(hub.inline)) == (True, (1, 0), 1)


def test_the_state_of_a_later_version_is_left_alone(hub):
    post()
    hub.comments[0]["body"] = hub.summary.replace("<!-- state 1", "<!-- state 2")
    with pytest.raises(InputError, match="later riverceval"):
        post()


def test_comments_fit_however_much_is_found_and_say_what_is_dropped(hub, here):
    many = [{"file": f"f{n}.py", "message": f"{n**9:x} <é>" * 9, "severity": "low"} for n in range(3_100)]
    tools = saying(here, *many, {"message": "\u202e&" * 50_000, "severity": "critical"})
    assert "no room to track" in post(tools=tools).to_json()["warnings"][0]
    assert counts(hub) == (3_101, 0) and "no room to track" in hub.summary and len(hub.inline) == 1
    writes = list(hub.writes)
    assert (post(tools=tools).status, hub.writes) == ("fail", writes)


def test_a_finding_stays_text_and_carries_no_credential(hub, here):
    secret = "AKIA" + "EXAMPLE0" * 2
    hub.push(added("src/job.py", "start()", f"key = '{secret}'"))
    hostile = f"@octo/all #1 | x |\n```suggestion\nrm\n```\n<!-- state 1 AAAA --> </table> ![a](//b) {secret} {TOKEN}"
    here.write(
        "said.json", {"findings": [{**SPOT, "message": hostile, "rule": hostile}, {"file": hostile, "message": "m"}]}
    )
    run = post(tools={"tool": 'sed "s/rm/$GITHUB_TOKEN/" said.json'}, recordings="recordings")
    for body, markers in (hub.summary, 3), (hub.inline[0]["body"], 1):
        page = re.sub(r"<code>[^<]*</code>", "", MarkdownIt("gfm-like", {"linkify": False}).render(body))
        assert not re.search(r"@|#1|language-|<img|<a ", page) and page.count("<!--") == markers
        assert secret not in body and TOKEN not in body
    assert MarkdownIt("gfm-like", {"linkify": False}).render(hub.summary).count("<td>") == 6
    assert TOKEN not in json.dumps(run.to_json()) + "".join(
        each.read_text() for each in here.root.glob("recordings/*/*")
    )


def test_a_fork_gets_annotations_and_the_exit_code_of_its_review(hub, here):
    hub.may_write = False
    done = here.run("review", "--pr", PULL, "--post", "--gate", "low", code=1)
    assert "::warning file=src/job.py,line=2" in done.stdout and "pull-requests: write" in done.stderr


def test_a_tool_runs_on_the_head_only_in_a_clone_that_has_it(hub, here):
    clone = here.repository()
    options = {"pr": PULL, "repo": clone, "isolate": True, "tools": {"t": "grep -q sleep src/job.py && echo NO_ISSUES"}}
    with pytest.raises(InputError, match="git fetch origin"):
        run_review(**options)
    head, base = ({"sha": git(clone, "rev-parse", ref).decode().strip()} for ref in ("topic", "trunk"))
    hub.on("GET /pulls/12", (200, {"head": head, "base": base}), times=2)
    assert run_review(**options).status == "pass"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"post": True, "staged": True}, "`post` needs `pr`"),
        ({"pr": PULL, "force": True}, "`force` needs `post`"),
        ({"pr": PULL, "staged": True}, "name one change"),
        ({"pr": PULL, "isolate": True}, "`repo`"),
        ({"pr": "octo/other#1"}, "that the token can see the repository"),
    ],
)
def test_bad_usage_says_what_to_do(hub, options, said):
    with pytest.raises(InputError, match=said):
        run_review(**options)


def test_an_empty_pull_request_passes_only_when_allowed(hub):
    hub.diff = ""
    with pytest.raises(InputError, match="`empty_ok`"):
        post()
    assert (post(empty_ok=True).status, post(empty_ok=True).status, counts(hub)) == ("pass", "pass", (0, 0))
