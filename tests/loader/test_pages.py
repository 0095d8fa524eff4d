import textwrap

import pytest

from riverceval.loader.suites import load_fixtures
from riverceval.loader.suites.pages import read_page
from riverceval.loader.suites.reading import EVERY_CASE

from support import added

DIFF = added("src/job.py", "sleep(5)")


@pytest.mark.parametrize(
    ("opening", "margin"),
    [
        ("1. The patch:\n\n   ", "   "),
        ("- One\n  - Two\n\n    ", "    "),
        ("- ", "  "),
        ("10. ", "    "),
        ("- The patch:\n\t", "\t"),
    ],
)
def test_a_fence_in_a_list_item_is_a_fence(here, opening, margin):
    code = textwrap.indent(f"{DIFF}```\n", margin)
    page = here.write("a.md", f"## Input Diff\n\n{opening}```diff\n{code}\n## Expected Behavior\n\nIt says so.\n")
    [case] = load_fixtures([page], EVERY_CASE).cases
    assert (case.diff.text, case.rubric) == (DIFF, ("It says so.",))


@pytest.mark.parametrize("written", [DIFF, f"```text\n{DIFF}```\n", textwrap.indent(f"```diff\n{DIFF}```\n", "> ")])
def test_a_page_whose_diff_is_not_read_is_not_left_out(here, written):
    page = here.write("a.md", f"## Input Diff\n\n{written}\n## Expected Behavior\n\nIt says so.\n")
    assert "a.md: has a diff that cannot be read" in str(load_fixtures([page], EVERY_CASE).errors[0])


def test_a_fence_among_the_lines_of_a_bare_diff_is_none():
    diff = "--- a/a.md\n+++ b/a.md\n@@ -1,3 +1,3 @@\n ```diff\n @@ -1 +1 @@\n-a\n+b\n"
    assert read_page(diff).diff == ""
