import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcmatch import glob

from riverceval.core.globs import matches

NAMES = st.sampled_from(["a", "b.py", ".hidden", "test", "a.test.js", "test_a.py", "py", "é.py"])
PIECES = st.sampled_from(["**", "*", "*.py", "test", "*.test.*", "test_*.py", "{a,test}", "*.{py,js}", "?", "@(a|py)"])


@given(st.lists(PIECES, min_size=1, max_size=3).map("/".join), st.lists(NAMES, min_size=1, max_size=4).map("/".join))
def test_the_short_cuts_agree_with_wcmatch(pattern, path):
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.EXTGLOB | glob.FORCEUNIX
    for each in pattern, f"**/{pattern}", f"**/{pattern}/**":
        assert matches((each,), path) == glob.globmatch(path, each, flags=flags)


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
