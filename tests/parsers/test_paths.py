import pytest

from riverceval.diffs.parser import parse_diff
from riverceval.parsers.reading import Reading

CHANGED = ("src/pay.py", "src/util.py", "tests/util.py", "b/real.py", "real.py", "README.md", "docs/README.md")
DIFF = parse_diff("".join(f"--- a/{path}\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n" for path in CHANGED), "change.diff")


@pytest.mark.parametrize(
    ("written", "resolved"),
    [
        ("b/src/pay.py", "src/pay.py"),
        ("a/src/pay.py", "src/pay.py"),
        ("./pay.py", "src/pay.py"),
        ("/checkout/src/pay.py", "src/pay.py"),
        ("/runner/work/src/pay.py", "src/pay.py"),
        ("file:///C:/work/src/pay.py", "src/pay.py"),
        ("C:\\work\\src\\pay.py", "src/pay.py"),
        ("/runner/docs/README.md", "docs/README.md"),
        ("/checkout/pay.py", "pay.py"),
        ("/checkout/vendor/real.py", "vendor/real.py"),
    ],
)
def test_a_path_resolves_to_the_one_file_that_it_can_mean(written, resolved):
    assert Reading(DIFF, folders=["/checkout"]).resolve_path(written) == resolved


@pytest.mark.parametrize(
    "written", ["b/real.py", "README.md", "util.py", "ay.py", "lib/pay.py", "vendor/src/pay.py", "/runner/pay.py", ""]
)
def test_a_changed_ambiguous_or_unrelated_path_stays(written):
    assert Reading(DIFF, folders=["/checkout"]).resolve_path(written) == written


def test_findings_are_resolved_only_when_there_is_a_diff(places):
    assert places("b/src/pay.py:1: m", diff=DIFF) == ["src/pay.py:1"]
    assert places("b/src/pay.py:1: m") == ["b/src/pay.py:1"]
