import json

import pytest
from msgspec.structs import astuple

from riverceval.diffs.parser import parse_diff
from riverceval.errors import ReviewerError

HEAD = "c0ffee" + "0" * 34
DIFF = parse_diff(
    "--- a/a.py\n+++ b/a.py\n@@ -10,8 +20,6 @@\n"
    " keep\n-one\n-two\n-three\n+uno\n+dos\n keep\n-gone\n keep\n-last\n+end\n"
    "--- a/old.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n",
    "change.diff",
).replace(head=HEAD)


def comment(login="helper[bot]", **keys):
    return {"path": "a.py", "line": 21, "side": "RIGHT", "body": "m", "user": {"login": login}, **keys}


@pytest.mark.parametrize(
    ("keys", "place"),
    [
        ({"side": "LEFT", "line": 10}, "a.py:20"),
        ({"side": "LEFT", "line": 11}, "a.py:21"),
        ({"side": "LEFT", "line": 13}, "a.py:22"),
        ({"side": "LEFT", "line": 15}, "a.py:24"),
        ({"side": "LEFT", "start_line": 11, "line": 14}, "a.py:21-23"),
        ({"start_side": "LEFT", "start_line": 11, "line": 22}, "a.py:21-22"),
        ({"start_side": "LEFT", "start_line": 90, "line": 22}, "a.py:22"),
        ({"side": "LEFT", "line": 90}, "a.py"),
        ({"side": "LEFT", "line": 1, "path": "old.py"}, "old.py"),
        ({"line": 61, "start_line": 60, "original_line": 21, "original_commit_id": HEAD}, "a.py:21"),
        ({"line": 61, "original_line": 21, "original_commit_id": "1" * 40}, "a.py:61"),
        ({"line": 1, "subject_type": "file"}, "a.py"),
    ],
    ids=str,
)
def test_a_comment_is_placed_in_the_cases_new_file(places, keys, place):
    assert places([comment(**keys)], diff=DIFF) == [place]


def test_an_old_line_is_no_line_without_a_diff(places):
    assert places([comment(side="LEFT")]) == ["a.py"]


BOT, PERSON = comment(), comment("ada", line=22)
PRINTED = {
    "one page": json.dumps([BOT, PERSON]),
    "slurped": json.dumps([[BOT], [PERSON], []]),
    "pages in a row": json.dumps([BOT]) + json.dumps([PERSON]),
    "one on each line": f"{json.dumps(BOT)}\n{json.dumps(PERSON)}\n",
}


@pytest.mark.parametrize("name", PRINTED)
def test_several_authors_are_named_unless_one_is_chosen(parse, name):
    everyone = parse(PRINTED[name])
    assert [each.line for each in everyone.findings] == [21, 22]
    assert everyone.warnings == (
        'comments by "ada", "helper[bot]" all count as findings; choose one login with --author',
    )
    for author in ("Helper", "helper[bot]"):
        chosen = parse(PRINTED[name], author=author)
        assert ([each.line for each in chosen.findings], chosen.warnings) == ([21], ())


def test_an_author_without_comments_is_a_warning(parse):
    review = parse([BOT], author="helpr")
    assert review.findings == ()
    assert review.warnings == ('no comment is by --author "helpr"; there are comments by "helper[bot]"',)


def test_replies_and_empty_pages_give_no_warning(parse):
    assert parse([BOT, comment("ada", in_reply_to_id=1)]).warnings == ()
    assert astuple(parse([[]], author="helper"))[:3] == ((), {}, ())


def test_author_leaves_the_findings_of_other_reviewers_alone(places):
    assert places([{"path": "a.py", "line": 1, "body": "m"}], author="helper") == ["a.py:1"]


def test_an_error_after_the_first_page_is_an_error(parse):
    with pytest.raises(ReviewerError, match="rate limit"):
        parse(json.dumps([BOT]) + json.dumps({"message": "rate limit", "documentation_url": "https://example.test"}))
