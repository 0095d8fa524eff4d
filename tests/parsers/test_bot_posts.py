import hashlib

import pytest

from riverceval.parsers.bot_posts import read_post
from riverceval.parsers.reading import Reading

PATH = "src/job.py"
DIGEST = hashlib.sha256(PATH.encode()).hexdigest()
PROMPT = "<details>\n<summary>Prompt for agents</summary>\n\n`src/job.py:9`: Mend it\n</details>"


def block(title, inner):
    return f"<details>\n<summary>{title}</summary><blockquote>\n\n{inner}\n\n</blockquote></details>\n"


def read(body):
    return read_post(body, Reading(None), [PATH])


@pytest.mark.parametrize(
    "body",
    [
        "> "
        + block("Outside diff (1)", block(f"{PATH} (1)", f"`2-3`: It sleeps\n{PROMPT}")).replace("\n", "\r\n> ")
        + block("Additional comments (1)", block(f"{PATH} (1)", "`7`: Nicely done")),
        block(f"Minor · <code>{PATH}:2-3</code>", f"`{PATH}:2-3`\nIt sleeps\n<!-- an id -->"),
        "No new comments.\n" + block("Suppressed comments (1)", f"**{PATH}:2-3**\n* It sleeps\n```\n**a.py:1**\n```"),
        f"### Review\n\nhttps://github.com/o/r/blob/{'a' * 40}/{PATH}#L2-L3\n**It sleeps**\n\n{PROMPT}",
        block("<h3>Comments Outside Diff (1)</h3>", f"1. `{PATH}`, line 2-3 ([link](https://x.test))\n   It sleeps"),
        f"<details><summary><a href='/files#diff-{DIGEST}R2-R3'><strong>Slow</strong></a>\n\nIt sleeps\n</summary>",
        f"The change waits at 10:30, on port x:80.\n\n- **High**: in `{PATH}:2-3`, It sleeps\n\n| `a.py:1` | New |",
        f"Rate limit exceeded\n\n`{PATH}:2-3`: It sleeps",
        f"It looks good, but see {PATH}:2-3, where the quota is read. It sleeps",
        f"| File | Line | Issue |\n|---|---|---|\n| `{PATH}` | 2-3 | It sleeps |",
        f"### a.py\nFine.\n### {PATH}\n- Line 2-3: It sleeps",
        f"**File:** `{PATH}`\n**Lines:** 2-3\nIt sleeps",
    ],
)
def test_a_finding_is_read_from_each_layout(body):
    (finding,) = read(body).findings
    assert (finding.file, finding.line, finding.end_line) == (PATH, 2, 3)
    assert "It sleeps" in finding.message and "<" not in finding.message and "Mend" not in finding.message


def test_general_feedback_has_no_place():
    post = read(f"I have some high level feedback:\n\n- It sleeps\n- It leaks\n\n{PROMPT}\n***\n- Share us")
    assert [(each.file, each.message) for each in post.findings] == [("", "It sleeps"), ("", "It leaks")]


@pytest.mark.parametrize(
    "body",
    [
        "Helper wasn\u2019t able to review any files here.",
        "<!-- a mark -->\n\n> [!WARNING]\n> ## Rate limit exceeded\n>\n> Wait.\n\n## Walkthrough\nIt looks good.",
        "> [!IMPORTANT]\n> ## Review skipped\n> This is a draft.",
        "> [!WARNING]\n> You have reached your daily quota. Come back tomorrow.",
        "Sorry @octo, you've used all of this week's credits.",
        "<h3>Helper couldn't run - out of budget</h3>",
        "The change is too large for Helper to review.",
        "Your trial has expired.",
        "All credits are spent. Please try again in May.",
        "The monthly quota is exhausted.",
        "This pull request is a draft, so it was not reviewed.",
        "Helper is working on it.",
    ],
)
def test_a_notice_is_known(body):
    assert read(body).notice


@pytest.mark.parametrize(
    "body",
    [
        "This change returns 429 once the rate limit is exceeded, and logs when a user has reached the quota.",
        "## Overview\n\nIt adds two errors:\n- Rate limit exceeded\n- Quota exceeded",
        "It mends a job that couldn't run, and a page on which admins were unable to review orders.",
        "No issues found.\n\nReview limit reached: the next one is in an hour.",
        "Looks good. I checked `src/job.py:2` twice.",
        "Adds a page for billing.",
    ],
)
def test_a_review_that_speaks_of_limits_is_no_notice(body):
    assert (read(body).notice, read(body).findings) == ("", ())


def test_a_post_may_name_its_commit():
    assert read("No issues.\n\n**Reviewed commit:** `0123ABCdef`").commit == "0123abcdef"
