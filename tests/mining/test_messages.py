import pytest

from riverceval.git.commits import Commit
from riverceval.mining.messages import Reason, is_fix, is_revert, reason_to_pass_over, summary_of, title_of


def commit(message):
    return Commit("a" * 40, (), ("Ada Lovelace", "Émile Borel"), message)


@pytest.mark.parametrize(
    "message",
    [
        "fix: a crash",
        "fix(api)!: a crash",
        "Fixed the crash",
        "net: tcp: Fix a leak",
        "[parser] fixes a leak",
        "ABC-12 Hotfix for a leak",
        "🐛 fix a leak",
        "ip link: fix a leak",
        "Merged PR 12: Fix a leak",
        'Revert "Add a cache"',
        "Check the size\n\nFixes: 0123abcd4567",
        "Check the size\n\n* of names\n* of values\n\nFixes: 0123abcd4567",
        "fix: comments endpoint returns 500",
        "fix: trim whitespace in names",
        "fix: typo in a key causes a crash",
        "fix formatting of negative amounts",
    ],
)
def test_these_are_fixes_of_defects(message):
    assert is_fix(commit(message))
    assert reason_to_pass_over(commit(message)) is None


@pytest.mark.parametrize(
    "message",
    ["Add a prefix", "fixup! Add", "Fixture for users", "feat: fixed columns", "Fixed-point sums", "Add\n\nFixes: #12"],
)
def test_these_are_no_fixes(message):
    assert not is_fix(commit(message))


def test_a_list_of_chores_is_a_chore_unless_it_has_a_defect():
    assert reason_to_pass_over(commit("Fix tests, docs and changelog")) is Reason.NO_DEFECT
    assert reason_to_pass_over(commit("Fix docs and parser")) is None


@pytest.mark.parametrize(
    "drafts",
    [
        '* Try\n\n* Revert "Try"\n\nThis reverts commit 0123abcd.',
        "* Try\n\n* Mend it\n\nFixes: 0123abcd",
        'Try\n\nRevert "Try"\n\nThis reverts commit 0123abcd.',
        '- Try\n- Revert "Try with a subject that\nis wrapped"\n\nThis reverts commit 0123abcd.',
        "Squashed commit of the following:\n\n    This reverts commit 0123abcd.",
    ],
)
def test_a_squash_goes_by_its_subject(drafts):
    assert not is_fix(commit(f"Add a greeting\n\n{drafts}"))
    assert is_fix(commit(f"Fix the greeting\n\n{drafts}"))
    assert not is_revert(commit(f"Fix the greeting\n\n{drafts}"))


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("Fix a typo in the help", Reason.NO_DEFECT),
        ("fix: version number", Reason.NO_DEFECT),
        ("fix version #", Reason.NO_DEFECT),
        ("codec: fix warning from memcpy", Reason.BUILD),
        ("fix(docs): the port", Reason.NO_DEFECT),
        ("ci: fix the cache", Reason.NO_DEFECT),
        ("fix: lint errors (#4)", Reason.NO_DEFECT),
        ("Fix flake8 W291 in the parser", Reason.NO_DEFECT),
        ("fix: clippy warnings in the cache", Reason.NO_DEFECT),
        ("Fix flaky tests", Reason.NO_DEFECT),
        ("fix duplicate include", Reason.NO_DEFECT),
        ("Fix build with gcc 14", Reason.BUILD),
        ("fix(deps): update x to v2", Reason.BUILD),
        ("Fix a warning\n\na.c:1: warning: discards const [-Wdiscarded-qualifiers]", Reason.BUILD),
    ],
)
def test_these_fixes_are_passed_over(message, reason):
    assert reason_to_pass_over(commit(message)) == reason


def test_a_summary_has_no_trailers_names_or_addresses():
    message = """fix: stop at the end (#12)

Grace Hopper saw it read past the end, as did Émile
Borel and Kurt Gödel <kurt@example.org>. Ask Ada, or ops@example.org.
See https://example.org/1 too. Thanks to @alan.

Note: the @property stays.

Fixes: 0123abcd4567 ("a subject that goes
on")
Reported-by: Emmy Noether <emmy@example.org>
Change-Id: I123
Some-Tool: 4
(cherry picked from commit 0123abcd)"""
    assert " ".join(summary_of(commit(message), {"Grace Hopper"}).split()) == (
        "fix: stop at the end someone saw it read past the end, as did someone and someone. Ask someone, or . "
        "See too. Thanks to someone. Note: the @property stays."
    )


def test_a_credential_in_a_message_reaches_neither_the_summary_nor_the_name():
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    fix = commit(f"fix: stop logging {token}\n\nThe log had {token} in it.")
    assert summary_of(fix, ()) == "fix: stop logging [hidden]\n\nThe log had [hidden] in it."
    assert title_of(fix, ()) == "fix: stop logging [hidden]"
