import os
from pathlib import Path

import pytest

from riverceval.errors import InputError
from riverceval.loader.suites import load_suite

from histories import FAULTY, FIXED, START
from support import git


def only_defect(cases):
    (case,) = cases
    (defect,) = case["expected"]
    return case["commit"], defect["basis"], defect.get("file"), defect.get("line")


def test_the_place_is_that_in_the_faulty_commit_through_a_rename(history, mined):
    faulty = history.bug()
    history.commit("Rename", {"stats.py": None, "maths.py": FAULTY})
    history.commit("Import", {"maths.py": "import math\n" + FAULTY})
    history.commit("fix: divide by the whole count", {"maths.py": "import math\n" + FIXED})
    assert only_defect(mined()) == (faulty, "blame", "stats.py", 4)


@pytest.mark.parametrize(
    "path", ["a b/c d.py", "日本.py", '-"q".py', "[x]*.py", ":colon.py", "tab\t.py", "caf\udce9.py"]
)
def test_an_odd_path_gives_a_case_whose_diff_has_that_file(history, mined, path):
    history.bug(path)
    history.fix(path)
    _, _, file, line = only_defect(mined())
    (case,) = load_suite(Path("mined.json")).cases
    assert (case.diff.paths, line) == ([file], 4)


def test_comments_tests_and_docs_beside_the_code_are_not_blamed(history, mined):
    faulty = history.bug()
    history.commit("Explain", {"stats.py": FAULTY + "# old\n", "tests/a.py": "old()\n", "README.md": "old\n"})
    history.commit("Fix the mean", {"stats.py": FIXED + "# new\n", "tests/a.py": "new()\n", "README.md": "new\n"})
    assert only_defect(mined()) == (faulty, "blame", "stats.py", 4)


def test_a_fix_that_only_adds_goes_by_its_neighbours(history, mined):
    faulty = history.bug()
    history.commit("Fix no items", {"stats.py": FAULTY.replace("    return sum", "    assert items\n    return sum")})
    assert only_defect(mined()) == (faulty, "neighbour", "stats.py", 3)


def test_indentation_is_a_defect_where_it_has_a_meaning(history, mined):
    history.commit("Start")
    faulty = history.commit("Add", {"a.py": "for x in y:\n    f(x)\n    done()\n"})
    history.commit("fix: finish once", {"a.py": "for x in y:\n    f(x)\ndone()\n"})
    assert only_defect(mined()) == (faulty, "blame", "a.py", 3)


def test_a_trailer_outranks_blame_and_falls_back_to_the_file_under_its_old_name(history, mined):
    history.commit("Start")
    faulty = history.commit("Add", {"old.py": START + "a()\nb()\n", "other.py": "c()\n"})
    history.commit("Rename", {"old.py": None, "new.py": START + "a()\nb()\n"})
    history.commit("More", {"new.py": START + "a()\nb()\nx()\ny()\nz()\n"})
    history.commit(f"Mend\n\nFixes: {faulty[:12]}", {"new.py": START + "a()\nb()\nx()\nw()\nz()\n"})
    assert only_defect(mined()) == (faulty, "trailer", "old.py", None)


def test_a_fix_only_of_files_that_a_wide_change_left_alone_is_no_case(history, mined):
    history.commit("Start", {"c.py": "c()\n"})
    faulty = history.commit("Add", {"a.py": "a()\n", "b.py": "b()\n"})
    history.commit(f"Follow suit\n\nFixes: {faulty}", {"c.py": "d()\n"})
    with pytest.raises(InputError, match="left alone"):
        mined()


def test_a_trailer_that_names_no_earlier_commit_leaves_it_to_blame(history, mined):
    faulty = history.bug()
    history.fix(message="Mend\n\nFixes: abcdef012345")
    assert only_defect(mined()) == (faulty, "blame", "stats.py", 4)


@pytest.mark.parametrize(("count", "file"), [(2, "1.py"), (9, None)])
def test_a_revert_gives_the_main_file_unless_there_are_many(history, mined, count, file):
    history.commit("Start")
    faulty = history.commit("Add", {f"{number}.py": "x()\n" * (number + 1) for number in range(count)})
    history.git("revert", "--no-edit", faulty)
    assert only_defect(mined()) == (faulty, "revert", file, None)


def test_blame_looks_past_ignored_commits_whatever_the_settings_say(history, mined):
    faulty = history.bug()
    restyled = history.commit("Restyle", {"stats.py": FAULTY.replace("- 1)", "- 1.0)")})
    history.commit("Ignore it", {".git-blame-ignore-revs": f"# style\n{restyled[:10]}\nnonsense\n{'a' * 40}\n"})
    history.git("config", "blame.ignoreRevsFile", "missing")
    history.fix()
    assert only_defect(mined()) == (faulty, "blame", "stats.py", 4)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"stats.py": FIXED.replace("len(items)\nd", "0\nd")}, "several commits"),
        ({"stats.py": FAULTY.replace("len(items)\nd", "0\nd")}, "a root commit"),
        ({"stats.py": FAULTY.replace(" / ", "/") + "\n# note\n"}, "formatting"),
        ({"stats.py": FAULTY.replace("- 1)", "- 1)  # note")}, "docs"),
        ({"docs/a.md": "words\n"}, "docs"),
        ({"new.py": "x()\n"}, "no line to trace"),
    ],
)
def test_a_fix_is_passed_over_with_its_reason(history, mined, files, reason):
    history.bug()
    history.commit("fix: something", files)
    with pytest.raises(InputError, match=f"1 .*{reason}"):
        mined()
    assert not os.path.exists("mined.json")


def test_a_merge_is_no_case(history, mined):
    history.bug()
    history.git("checkout", "-qb", "side", "HEAD^")
    history.commit("Side", {"side.py": "x()\n"})
    history.git("merge", "-q", "--no-edit", "main")
    history.fix(message=f"Mend\n\nFixes: {history.git('rev-parse', 'HEAD')}")
    with pytest.raises(InputError, match="a merge"):
        mined()


def test_the_edge_of_a_shallow_clone_is_no_case(history, mined, here):
    history.bug()
    history.fix()
    git(here.root, "clone", "-q", "--depth=2", history.folder.as_uri(), "shallow")
    with pytest.raises(InputError, match=r"(?s)edge of this shallow clone.*--unshallow"):
        mined(repo="shallow")


def test_a_large_change_is_passed_over_unless_the_limit_is_lifted(history, mined):
    history.bug()
    history.fix()
    with pytest.raises(InputError, match="raise --max-lines"):
        mined(max_lines=1)
    assert mined(max_lines=2) == mined(max_lines=0)


def test_a_named_fix_counts_whatever_it_mends(history, mined):
    history.commit("Start")
    faulty = history.commit("Explain", {"README.md": "teh\n"})
    history.commit("docs: typo", {"README.md": "the\n"})
    assert only_defect(mined(fix="HEAD")) == (faulty, "blame", "README.md", 1)
