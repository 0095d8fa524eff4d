import pytest
from msgspec.structs import astuple

from riverceval.errors import ReviewerError


@pytest.mark.parametrize(
    "text",
    [
        "No issues found.",
        "**No problems were found in this diff!**\n",
        "✅ No findings",
        "LGTM, no issues.",
        "I didn’t find any bugs. The change looks good.",
        "I did not find any discrete, actionable bugs in the diff.",
        "Success: no issues found in 3 source files",
    ],
)
def test_a_reply_that_only_gives_a_clean_verdict_is_clean(parse, text):
    assert astuple(parse(text))[:3] == ((), {}, ())


@pytest.mark.parametrize(
    "text",
    [
        "The helper is renamed, and its tests pass. I did not find any discrete regression\nintroduced by the patch.",
        "The change only renames a helper and does not alter behaviour. No issues found.",
    ],
)
def test_a_summary_with_a_clean_verdict_is_clean_with_a_warning(parse, text):
    assert astuple(parse(text))[:3] == ((), {}, ("a paragraph of prose was read as a clean review",))


@pytest.mark.parametrize(
    "text",
    [
        "Fine by me.",
        "LGTM",
        "I could not review this.",
        "No issues found, but I could not read the file",
        "No issues found. The diff was empty.",
        "No issues found. Authentication is required.",
        "No issues found in 0 files",
        "No issues found so far.",
        "No issues found in",
        "No issues found:",
        "No issues found?",
        "No other issues found.",
        "No null check is left, so the patch introduced a bug.",
        "The patch breaks the login. No issues found.",
        "I did not find any actionable bugs because the sandbox refused.",
        "I was unable to open it. I did not find any discrete bugs.",
        "I did not find any discrete bugs.\n\nReview comment:",
    ],
)
def test_any_reservation_keeps_it_an_error(parse, text):
    with pytest.raises(ReviewerError):
        parse(text)
