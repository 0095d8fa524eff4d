import pytest
from hypothesis import given
from hypothesis import strategies as st

from riverceval.diffs.parser import decode_in_pieces, parse_diff, parse_pieces
from riverceval.errors import InputError
from riverceval.files import decode_text

HEAD = "--- a/f.sql\n+++ b/f.sql\n"
GIT = "diff --git a/f.sql b/f.sql\n" + HEAD
HUNK = "@@ -7,2 +7,2 @@\n keep\n-old\n+new\n"
SECOND = "--- a/g\n+++ b/g\n@@ -1 +1 @@\n-x\n+y\n"
NEW, BOTH = [("f.sql", [(8, "new")])], [("f.sql", [(8, "new")]), ("g", [(1, "y")])]


def read(text):
    data = text if isinstance(text, bytes) else text.encode()
    return [(file.path, list(file.added())) for file in parse_diff(decode_text(data, lenient=True), "x.diff").files]


READABLE = {
    "counts too small": (GIT + HUNK.replace(",2", ",1"), NEW),
    "counts too large, then a plain header": (HEAD + HUNK.replace(",2", ",9") + SECOND, BOTH),
    "counts that would swallow the next header": (HEAD + HUNK.replace(",2", ",3") + SECOND, BOTH),
    "right counts, then a plain header": (HEAD + HUNK + SECOND, BOTH),
    "no counts": (GIT + "@@\n keep\n+new\n", [("f.sql", [(2, "new")])]),
    "context without its space": (GIT + HUNK.replace(" keep", "keep"), NEW),
    "content like headers": (
        GIT + "@@ -1 +1 @@\n--- note\n+++ n\n@@ -9 +9 @@\n-a\n+b\n",
        [("f.sql", [(1, "++ n"), (9, "b")])],
    ),
    "no newline marker": (GIT + HUNK.replace("-old\n", "-old\n\\ No newline at end of file\n"), NEW),
    "odd separators": (GIT + HUNK.replace("keep", "a\fb\rc\u2028d"), NEW),
    "two mails": (f"Subject: a\n\n{GIT}{HUNK}-- \n2.39\n\nSubject: b\n\n+ point\n---\n{SECOND}", BOTH),
    "a mail whose message has a fence": (f"Subject: a\n\n```\n+ no\n```\n---\n{GIT}{HUNK}", NEW),
    "two fences": (f"Text\n```diff\n{GIT}{HUNK}```\n+ prose\n~~~\n{SECOND}~~~\n", BOTH),
    "an indented fence": ("- item\n" + "".join(f"  {x}\n" for x in f"```\n{GIT}{HUNK}```".split("\n")), NEW),
    "a fence as context": ("```diff\n" + GIT + HUNK.replace("keep", "```") + "```\n", NEW),
    "colour codes as content": (GIT + HUNK.replace("new", "\x1b[1m"), [("f.sql", [(8, "\x1b[1m")])]),
    "CR line ends": ((GIT + HUNK).replace("\n", "\r"), NEW),
    "only some lines coloured": (GIT + HUNK.replace("+new", "\x1b[32m+new\x1b[m"), NEW),
    "two files joined, each with a mark": (f"\ufeff{HEAD}{HUNK}\ufeff{SECOND}", BOTH),
    "a typed empty file": (GIT + "@@ -0,0 +0,0 @@\n", [("f.sql", [])]),
    "backslashes": ("--- a\\db\\f.sql\n+++ b\\db\\f.sql\n" + HUNK, [("db/f.sql", [(8, "new")])]),
    "two trees": ("--- old/f.sql\t2026-01-01\n+++ new/f.sql\t2026-01-02\n" + HUNK, NEW),
    "a decomposed name": ("--- a/e\u0301\n+++ b/e\u0301\n" + HUNK, [("é", [(8, "new")])]),
    "UTF-16 without a mark": ((GIT + HUNK).encode("utf-16-be"), NEW),
    "a byte that is not UTF-8": ((GIT + HUNK).encode().replace(b"keep", b"\xe9"), NEW),
}


@pytest.mark.parametrize("name", READABLE)
def test_diffs_are_read_as_they_were_meant(name):
    text, expected = READABLE[name]
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no unified diff"),
        ("just\nsome + text\n", "no unified diff"),
        ("diff --cc f\n", "combined"),
        (GIT + "@@@ -1 -1 +1 @@@\n++x\n", "combined"),
        (GIT + "+x\n", "no @@ header"),
        (HUNK, "no file"),
        ("diff --git a/f b/f\nold mode 100644\nnew mode 100755\n+x\n", "no @@ header"),
        (GIT + "@@ -10, 1 +10, 2 @@\n+x\n", "cannot be read"),
        (GIT + "@@ -1 +1 @@\n x = \n-1\n+2\n~\n y\n", "word diff"),
        ((GIT + HUNK).encode() + SECOND.encode("utf-16"), "UTF-16"),
        (GIT + "@@ -1 +1 @@\n", "no \\+ or - lines"),
        (GIT + "@@ -1 +1 @@\nx = [-1-]{+2+}\n", "word diff"),
    ],
)
def test_what_would_read_as_an_empty_change_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


NAMES = "diff --git a/g b/g\n"
RENAME = "rename from e\nrename to g\n"
CUT_OFF = [
    "--- a/g\n+++ b/g\n",
    "--- /dev/null\n+++ b/g\n",
    NAMES,
    NAMES + "index 12",
    NAMES + "index 1234567..89abcde 100644\n",
    NAMES + "index 1234567..89abcde 100644\n--- a/g\n",
    NAMES + "index 1234567..89abcde 100644\n--- a/g\n+++ b/g\n",
    NAMES + "new file mode 100644\nindex 0000000..89abcde\n",
    NAMES + "new file mode 100644\n--- /dev/null\n+++ b/g\n",
    NAMES + "deleted file mode 100644\nindex 1234567..0000000\n",
    NAMES + "old mode 100644\n",
    NAMES + "old mode 100644\nnew mode 100755\nindex 1234567..89abcde\n",
    NAMES + "similarity index 90%\n" + RENAME,
    NAMES + "similarity index 100%\n" + RENAME + "index 1234567..89abcde 100644\n",
]


@pytest.mark.parametrize("cut", CUT_OFF)
@pytest.mark.parametrize(("before", "after"), [("", ""), (GIT + HUNK, ""), (GIT + HUNK, "\n" + GIT + HUNK)])
def test_a_header_without_its_hunks_is_refused_at_its_line(cut, before, after):
    with pytest.raises(InputError, match="cut off") as caught:
        read(before + cut + after)
    assert (caught.value.file, caught.value.place) == ("x.diff", "line 8" if before else "line 1")


def test_a_plain_header_without_hunks_is_not_swallowed_by_the_hunk_above():
    with pytest.raises(InputError, match=r"line 7: .* cut off"):
        read(HEAD + HUNK + "--- a/e\n+++ b/e\n" + SECOND)


@pytest.mark.parametrize(
    ("rest", "unread"),
    [
        (RENAME, []),
        ("similarity index 100%\ncopy from e\ncopy to g\n", []),
        ("similarity index 100%\n" + RENAME + "--- a/e\n+++ b/g\n", []),
        ("old mode 100644\nnew mode 100755\n", []),
        ("new file mode 100644\n", []),
        ("new file mode 100644\nindex 0000000..e69de29\n--- /dev/null\n+++ b/g\n", []),
        ("deleted file mode 100644\nindex 473a0f4..0000000\n", []),
        ("index 1234567..89abcde 160000\n", []),
        ("index 1234567..89abcde 100644\nBinary files a/g and b/g differ\n", ["g"]),
        ("index 1234567..89abcde 100644\n--- a/g\n+++ b/g\nBinary files a/g and b/g differ\n", ["g"]),
        ("index 1234567..89abcde 100644\nGIT binary patch\nliteral 1\nIcmZPo000310RR91\n\n", ["g"]),
    ],
)
def test_a_change_without_lines_loads_and_is_unread_only_if_binary(rest, unread):
    diff = parse_diff(NAMES + rest + GIT + HUNK, "x.diff")
    assert (diff.paths, diff.unread) == (["g", "f.sql"], unread)


@pytest.mark.parametrize(
    ("old", "new", "path"),
    [
        ("old/v1/src/x.py", "new/v2/src/x.py", "src/x.py"),
        ("a/src/x.py", "b/lib/x.py", "lib/x.py"),
        ("src/one/x.py", "src/two/x.py", "src/two/x.py"),
        ("/tmp/x.py", "src/lib/x.py", "src/lib/x.py"),
        ("src/x.py.orig", "src/x.py", "src/x.py"),
    ],
)
def test_folders_are_dropped_only_where_they_look_like_a_prefix(old, new, path):
    assert read(f"--- {old}\n+++ {new}\n{HUNK}") == [(path, [(8, "new")])]


FRAGMENTS = [*(GIT + HUNK + SECOND).split("\n"), "```", "\\", "-- ", '+++ "b/\\303', "@@ -0,0 +0,0 @@", "rename to "]


@given(st.lists(st.sampled_from([*FRAGMENTS, "Binary files a and b differ", "diff --git  "]) | st.text(max_size=8)))
def test_any_text_gives_a_diff_or_an_input_error(lines):
    try:
        diff = parse_diff("\n".join(lines), "x.diff")
    except InputError as error:
        assert error.file == "x.diff"
    else:
        assert all(file.path for file in diff.files)
        assert all(line[0] in "+- " for file in diff.files for hunk in file.hunks for _, line in hunk.numbered())


def test_a_big_diff_is_kept_in_pieces_and_reads_as_it_does_whole():
    file = "diff --git a/f{0} b/f{0}\n--- a/f{0}\n+++ b/f{0}\n@@ -0,0 +1 @@\n+{1}\n"
    text = "".join(file.format(number, "x" * 600_000) for number in range(4)) + file.format(4, "🎉")
    diff = parse_pieces(decode_in_pieces(text.encode()), "a.diff")
    assert [piece.isascii() for piece in diff.pieces] == [True, True, False]
    assert (diff.files, diff.text, diff.size) == (parse_diff(text, "a.diff").files, text, len(text))
    with pytest.raises(InputError, match=r"line 26\b"):
        parse_pieces(decode_in_pieces(f"{text}diff --cc f\n".encode()), "a.diff")
