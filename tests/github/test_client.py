import time

import pytest
from github_server import FORBIDDEN, TOKEN, TOO_LARGE, GitHub, unprocessable

from riverceval import InputError
from riverceval.github.client import Client, GitHubError
from riverceval.github.pulls import read_change
from riverceval.options import values
from riverceval.options.values import PullRequest

from support import added

PULL = PullRequest("octo/app", 12)
COMMENTS = "/repos/octo/app/issues/12/comments"
SECONDARY = {"message": "You have exceeded a secondary rate limit."}


@pytest.fixture
def client(hub):
    with Client(timeout=20) as opened:
        yield opened


def test_a_list_is_read_to_its_last_page(hub, client):
    for number in range(10):
        hub.add(hub.comments, "someone", body=str(number))
    assert [each["body"] for each in client.get_all(COMMENTS)] == list("0123456789")


@pytest.mark.parametrize("header", ["Link", "Location"])
def test_the_token_follows_no_link_to_another_host(hub, client, header):
    with GitHub() as other:
        elsewhere = other.url + COMMENTS
        link = f'<{elsewhere}>; rel="next"'
        hub.on(
            "GET /issues/12/comments", (200, [], {header: link}) if header == "Link" else (307, "", {header: elsewhere})
        )
        with pytest.raises(GitHubError, match="another host"):
            client.get_all(COMMENTS)
        other.shutdown()
    assert other.requests == []


def test_a_renamed_repository_is_followed_with_the_same_method(hub, client):
    hub.on("POST /issues/12/comments", (307, "", {"Location": f"{hub.url}/repositories/1/issues/12/comments"}))
    assert client.post(COMMENTS, {"body": "text"}, lambda: None)["body"] == "text"


def test_pages_that_lead_in_a_circle_are_an_error(hub, client):
    hub.on("GET /issues/12/comments", (200, [], {"Link": f'<{hub.url}{COMMENTS}?page=1>; rel="next"'}), times=5)
    with pytest.raises(GitHubError, match="do not end"):
        client.get_all(COMMENTS)


def test_rate_limits_are_waited_for(hub, client):
    hub.on("GET /issues/12/comments", (403, {}, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time())}))
    hub.on("GET /issues/12/comments", (403, SECONDARY, {"Retry-After": 0}))
    hub.on("GET /issues/12/comments", (429, SECONDARY, {"Retry-After": 0}))
    assert (client.get_all(COMMENTS), len(hub.requests)) == ([], 4)


@pytest.mark.parametrize(
    "limit",
    [
        (403, SECONDARY),
        (429, {}),
        (403, {}, {"Retry-After": 3600}),
        (403, {}, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 2**33}),
    ],
)
def test_a_rate_limit_past_the_timeout_is_not_taken_for_a_missing_permission(hub, client, limit):
    hub.on("POST /issues/12/comments", limit)
    with pytest.raises(GitHubError, match="--timeout") as raised:
        client.post(COMMENTS, {"body": "text"}, lambda: None)
    assert (raised.value.lacks_permission, len(hub.requests)) == (False, 1)


def test_a_missing_permission_is_not_asked_twice(hub, client):
    hub.on("POST /issues/12/comments", FORBIDDEN)
    with pytest.raises(GitHubError) as raised:
        client.post(COMMENTS, {"body": "text"}, lambda: None)
    assert (raised.value.lacks_permission, len(hub.requests)) == (True, 1)


def test_a_write_that_timed_out_is_looked_for(hub):
    hub.on("POST /issues/12/comments", lambda serve: (serve(), time.sleep(1))[0])
    with Client(timeout=0.5) as client:
        client.post(COMMENTS, {"body": "text"}, lambda: next(iter(hub.comments), None))
    assert len(hub.writes) == len(hub.comments) == 1


def test_a_read_is_tried_again_and_an_error_hides_the_token(hub, client):
    hub.on("GET /pulls/12", (502, {"message": f"no route for {TOKEN}"}, {"Retry-After": 0}), times=3)
    with pytest.raises(GitHubError, match="502 to GET /repos/octo/app/pulls/12") as raised:
        read_change(client, PULL)
    assert TOKEN not in str(raised.value)


@pytest.mark.parametrize("answer", ["<html>", [], {"head": None}, {"head": {"sha": "`x`"}, "base": {"sha": ""}}])
def test_an_answer_of_another_shape_is_an_error(hub, client, answer):
    hub.on("GET /pulls/12", (200, answer))
    with pytest.raises(GitHubError, match="GITHUB_API_URL"):
        read_change(client, PULL)


def test_a_diff_is_read_again_when_the_head_moved_meanwhile(hub, client):
    hub.on("GET /pulls/12 diff", lambda serve: (serve(), hub.push(added("new.py", "x")))[0])
    revision, diff = read_change(client, PULL)
    assert (revision.head, diff.paths) == (hub.head, ["new.py"])


def test_a_diff_that_is_too_large_is_put_together_from_its_files(hub, client):
    hub.on("GET /pulls/12 diff", TOO_LARGE)
    odd = 'a "b"\ndiff --git é.py'
    hub.changed_files, hub.files = (
        5,
        [
            {"filename": odd, "status": "added", "additions": 1, "deletions": 0, "patch": "@@ -0,0 +1 @@\n+x"},
            {"filename": "new name.py", "previous_filename": "old.py", "status": "renamed", "changes": 0},
            {"filename": "logo.png", "status": "modified", "changes": 0},
            {"filename": "gone.py", "status": "removed", "patch": "@@ -1 +0,0 @@\n-x"},
            {"filename": "two words.py", "status": "modified", "patch": "@@ -4 +4 @@\n-x\n+y"},
        ],
    )
    diff = read_change(client, PULL)[1]
    assert (diff.paths, diff.unread) == ([each["filename"] for each in hub.files], ["logo.png"])
    assert [list(file.added()) for file in diff.files] == [[(1, "x")], [], [], [], [(4, "y")]]


@pytest.mark.parametrize(
    ("changed_files", "file", "said"),
    [
        (3001, {"patch": "@@ -0,0 +1 @@\n+x"}, "lists 1 of its 3,001 files"),
        (1, {"changes": 30_000}, "leaves out lines of big.py"),
        (1, {"additions": 2, "patch": "@@ -0,0 +1,2 @@\n+x"}, "leaves out lines of big.py"),
    ],
)
def test_a_part_of_a_diff_is_never_reviewed_as_the_whole(hub, client, changed_files, file, said):
    hub.on("GET /pulls/12 diff", TOO_LARGE)
    hub.changed_files, hub.files = changed_files, [{"filename": "big.py", "status": "added", **file}]
    with pytest.raises(GitHubError, match=said):
        read_change(client, PULL)


@pytest.mark.parametrize(
    "written", [" octo/app#12", "https://github.com/octo/app/pull/12/files?w=1#top", "www.github.com/octo/app/pull/12"]
)
def test_a_pull_request_is_named_in_short_or_by_its_url(client, written):
    assert read_change(client, values.pull_request(written))[1].paths == ["src/job.py"]


@pytest.mark.parametrize(
    "written", ["12", "octo/app", "octo/..#1", "octo/app#0", "https://x:secret@github.com/a/b/pull/1"]
)
def test_another_name_is_refused(written):
    with pytest.raises(InputError, match="OWNER/NAME#NUMBER") as raised:
        values.pull_request(written)
    assert "secret" not in str(raised.value)


def test_a_url_on_another_server_is_not_looked_up_on_this_one(hub, client):
    with pytest.raises(InputError, match="GITHUB_API_URL"):
        read_change(client, values.pull_request("https://git.example.invalid/octo/app/pull/12"))
    assert hub.requests == []


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("GITHUB_TOKEN", " ", "set GITHUB_TOKEN or GH_TOKEN"),
        ("GITHUB_TOKEN", "two\nsecret lines", "copy it again"),
        ("GITHUB_API_URL", "http://me:secret@127.0.0.1", "not an address"),
    ],
)
def test_a_bad_variable_is_named_and_not_quoted(hub, monkeypatch, name, value, said):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=said) as raised:
        Client(timeout=1)
    assert "secret" not in str(raised.value)


def test_a_diff_that_is_not_available_comes_from_the_list_of_files(hub, client):
    hub.on("GET /pulls/12 diff", unprocessable({"code": "not_available"}), times=2)
    with pytest.raises(GitHubError, match="is not available"):
        read_change(client, PULL)
    hub.files = [{"filename": "a.py", "status": "added", "patch": "@@ -0,0 +1 @@\n+x"}]
    assert read_change(client, PULL)[1].paths == ["a.py"]
