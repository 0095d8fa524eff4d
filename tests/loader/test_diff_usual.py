from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from riverceval.errors import InputError
from riverceval.loader import diffs
from riverceval.loader.diff_parser import parse_files
from riverceval.loader.diff_usual import usual_files

ODD_LINES = [
    *("", "--", "-- ", "--- a/x", "+++ b/x", "\\ No newline at end of file", "prose", "~", " {+word+}"),
    *("@@", "@@@ -1 -1 +1 @@@", "diff --git ", "diff --cc x", "rename to y", "Binary files a/x and b/x differ"),
]
LINES = st.lists(st.sampled_from(["+a", "-b", " c", "+", "-", " "] * 10 + ODD_LINES), max_size=5)
RANGES = st.sampled_from(["0,0", "1", "1,1", "4,2", "4,3"])


@st.composite
def files(draw):
    path = draw(st.sampled_from(["x", "src/é.py", "./x", "a b", "a\\b"]))
    extra = draw(st.sampled_from([[], ["index 1..2"], ["new file mode 100644", "index 0..2"], ["old mode 100644"]]))
    lines = [f"diff --git a/{path} b/{path}", *extra, f"--- a/{path}", f"+++ b/{path}"]
    for _ in range(draw(st.integers(1, 2))):
        lines += [f"@@ -{draw(RANGES)} +{draw(RANGES)} @@", *draw(LINES), *[""] * draw(st.integers(0, 2))]
    return "".join(f"\n{line}" for line in lines)


def outcome(text, quickly):
    try:
        usual, end = usual_files(text) if quickly else ([], 0)
        return usual + parse_files(text, end, "change.diff")
    except InputError as error:
        return str(error)


@settings(max_examples=500)
@given(st.lists(files(), min_size=1, max_size=3))
def test_it_agrees_with_the_full_parser(parts):
    text = "".join(parts)[1:] + "\n"
    assert outcome(text, quickly=True) == outcome(text, quickly=False)


@settings(max_examples=200)
@given(st.lists(files(), min_size=2, max_size=4), st.sampled_from(["\n", "\r\n"]))
def test_a_diff_that_is_cut_into_pieces_reads_as_the_whole_does(parts, line_end):
    data = "".join(parts)[1:].replace("\n", line_end).encode()

    def read(piece_bytes):
        with patch.object(diffs, "_PIECE_BYTES", piece_bytes):
            pieces = diffs.decode_in_pieces(data)
        try:
            diff = diffs.parse_pieces(pieces, "change.diff")
        except InputError as error:
            return len(pieces), str(error)
        return len(pieces), (diff.files, diff.text)

    (many, in_pieces), (one, whole) = read(1), read(len(data))
    assert many >= len(parts) > one
    assert in_pieces == whole


def test_it_stops_at_the_first_file_of_another_shape():
    edited = "\ndiff --git a/x b/x\nindex 1..2\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n@@ -9 +9,2 @@ f()\n c\n+d"
    usual, end = usual_files(edited + "\ndiff --git a/y b/z\nrename from y\nrename to z" + edited + "\n")
    assert [[hunk.body for hunk in file.hunks] for file in usual] == [["-a\n+b", " c\n+d"]]
    assert end == len(edited)
