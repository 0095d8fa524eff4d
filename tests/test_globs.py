import bracex
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcmatch import glob

from riverceval.globs import expand_braces, matches

NAMES = st.sampled_from(["a", "b.py", ".hidden", "test", "a.test.js", "test_a.py", "py", "é.py"])
PIECES = st.sampled_from(["**", "*", "*.py", "test", "*.test.*", "test_*.py", "{a,test}", "*.{py,js}", "?", "@(a|py)"])


@given(st.lists(PIECES, min_size=1, max_size=3).map("/".join), st.lists(NAMES, min_size=1, max_size=4).map("/".join))
def test_the_short_cuts_agree_with_wcmatch(pattern, path):
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.EXTGLOB | glob.FORCEUNIX
    for each in pattern, f"**/{pattern}", f"**/{pattern}/**":
        assert matches((each,), path) == glob.globmatch(path, each, flags=flags)


STARRED = st.sampled_from(
    ["**", "*", "a", "a*", "*a*b", "a*a", "a**", "", ".", "..", "!a", "-a", "~", "a|b", "a]", "a)"]
)
PARTS = st.sampled_from(["a", "b", "aa", "ab", ".a", "", ".", "..", "a\n", "!a", "-a", "~", "a|b", "a]", "a)", "a\\b"])


@given(st.lists(STARRED, max_size=4), st.lists(PARTS, max_size=4))
def test_a_glob_under_a_folder_agrees_with_wcmatch_on_odd_paths_too(parts, names):
    pattern, path = "/".join(["src", *parts]), "/".join(["src", *names])
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.EXTGLOB | glob.FORCEUNIX
    assert matches((pattern,), path) == glob.globmatch(path, pattern, flags=flags)


@given(st.lists(st.sampled_from(["{a,b}", "{a,a}", "{a}", "{a,}", "{1..3}", *"{},$\\a/*."]), min_size=1, max_size=6))
def test_braces_expand_as_in_bracex(pieces):
    pattern = "".join(pieces)
    assert expand_braces(pattern) == bracex.expand(pattern, keep_escapes=True)


@pytest.mark.parametrize(
    ("globs", "path", "expected"),
    [
        (("**/*.py", "!vendor/**"), "src/a.py", True),
        (("**/*.py", "!vendor/**"), "vendor/a.py", False),
        (("!vendor/**",), "notes.txt", True),
        ((), "a.py", False),
    ],
)
def test_a_negated_glob_takes_files_away(globs, path, expected):
    assert matches(globs, path) is expected
