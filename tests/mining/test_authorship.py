from pathlib import Path

import pytest

from riverceval.errors import InputError

WRITTEN = """def refund(order, items):
    value = sum(item.price for item in items)
    if value < order.total:
        value += share(order.shipping_cost, len(items), "per item")
    return value
"""
OTHER = "".join(f"def field_{number}(order):\n    return order.fields[{number}]\n" for number in range(9))
FIX = ("shipping_cost", "shipping_paid")


def places(cases):
    return [(case["commit"], each["file"], each["line"]) for case in cases for each in case["expected"]]


@pytest.fixture
def trace(history):
    """Commits the function, then a touch of it, then a fix, and gives the first two ids."""

    def commit_all(touch, fix):
        history.commit("Start")
        written = history.commit("Add refunds", {"a.py": WRITTEN})
        touched = history.commit("Tidy", {"a.py": "import os\n" + WRITTEN.replace(*touch)})
        history.commit("fix: refunds", {"a.py": "import os\n" + WRITTEN.replace(*touch).replace(*fix)})
        return written, touched

    return commit_all


@pytest.mark.parametrize(
    ("touch", "fix"),
    [
        (('"per item")', "'per item',)"), FIX),
        (('item")', 'item")  # noqa: as it was before'), FIX),
        (("(order.shipping_cost, ", "(\n            order.shipping_cost,\n            "), FIX),
        (("share(", "portion("), FIX),
        (("items", "goods"), ("len(goods)", "len(order)")),
    ],
)
def test_blame_looks_past_a_commit_that_reformatted_or_lightly_touched_a_line(trace, mined, touch, fix):
    written, _ = trace(touch, fix)
    assert places(mined()) == [(written, "a.py", 4)]


@pytest.mark.parametrize(
    ("touch", "fix", "line"),
    [
        (("<", "<="), ("<=", "<"), 4),
        (("<", "<="), ("<= order.total", "!= order.paid"), 4),
        (("if value", "if not value"), ("not value < order.total", "order.paid > value"), 4),
        (("return value", "return value,"), ("value,", "value"), 6),
        (("per item", "peritem"), ("peritem", "per item"), 5),
        (("    return", "        return"), ("        return", "    return"), 6),
    ],
)
def test_a_light_touch_is_blamed_when_the_fix_takes_it_back(trace, mined, touch, fix, line):
    _, touched = trace(touch, fix)
    assert places(mined()) == [(touched, "a.py", line)]


@pytest.mark.parametrize(
    ("touch", "fix"),
    [
        (("len(items)", "max(1, count(items))"), FIX),
        (("<", "<="), ("order.total", "order.total - 1")),
        (("if value", "if not value"), ("total", "paid")),
    ],
)
def test_a_line_that_two_commits_shaped_gives_no_case(trace, mined, touch, fix):
    trace(touch, fix)
    with pytest.raises(InputError, match="several commits"):
        mined()


@pytest.mark.parametrize(
    ("versions", "faulty"),
    [
        (["f(a)\nn = a + 1\ng(n)", "f(size)\nend = size + 1\ng(end)", "f(size)\nend = size - 1\ng(end)"], 0),
        (["WAIT = 5", "WAIT: Final[int] = 5", "WAIT: Final[int] = 50"], 0),
        (["WAIT = 5", "WAIT: Final[int] = 5", "WAIT: Final[int | None] = 5"], 1),
        (["n = 1\nreturn a < n", "end = 1\nreturn a < stop", "end = 1\nreturn a < end"], 1),
        (["wait(5)", "log(a)\nwait(5)", "log(a);\nwait(50);"], 0),
    ],
)
def test_new_names_types_and_punctuation_are_blamed_only_if_they_are_wrong(history, mined, versions, faulty):
    history.commit("Start")
    subjects = "Write", "Tidy", "fix: the wait"
    ids = [history.commit(subject, {"a.ts": f"{text}\n"}) for subject, text in zip(subjects, versions, strict=True)]
    assert [case["commit"] for case in mined()] == [ids[faulty]]


@pytest.mark.parametrize(
    ("text", "subject", "is_a_case"),
    [
        ('option("-n", help="Rows to WRONG")', "fix: a verb", False),
        ('puts("Usage: show"\n  "[ WRONG ]");', "fix: a verb", False),
        ('flag.Int("n", 3, "rows to WRONG")', "fix: the help text of -n", False),
        ('option("-n", default=WRONG, help="Rows")', "fix: the help shows no rows", True),
        ('query("SELECT WRONG FROM usage")', "fix: memory usage is misread", True),
    ],
)
def test_a_fix_of_help_text_is_no_defect(history, mined, text, subject, is_a_case):
    history.bug()
    history.fix()
    written = history.commit("Add", {"cli.c": f"{text}\n"})
    history.commit(subject, {"cli.c": f"{text}\n".replace("WRONG", "right")})
    assert (written in [case["commit"] for case in mined()]) is is_a_case


def test_blame_follows_code_to_another_file_and_through_a_later_touch(history, mined):
    history.commit("Start")
    written = history.commit("Add refunds", {"a.py": OTHER + WRITTEN})
    history.commit("Split", {"a.py": OTHER, "b.py": "from a import share\n" + WRITTEN.replace("items", "goods")})
    history.commit("Quote", {"b.py": WRITTEN.replace("items", "goods").replace('"', "'")})
    history.commit("fix: refunds", {"b.py": WRITTEN.replace("items", "goods").replace('"', "'").replace(*FIX)})
    assert places(mined()) == [(written, "a.py", 22)]


def test_code_that_came_out_of_a_docstring_is_new(history, mined):
    history.commit("Start")
    history.commit("Sketch", {"a.py": f'"""\n{WRITTEN}"""\n{OTHER}'})
    written = history.commit("Add refunds", {"a.py": OTHER, "b.py": WRITTEN})
    history.commit("fix: refunds", {"b.py": WRITTEN.replace(*FIX)})
    assert places(mined()) == [(written, "b.py", 4)]


def test_a_docstring_is_neither_a_defect_nor_blamed_for_one(history, mined):
    prose = '"""Refunds.\n\n\n\n\nThey are {}.\n\n\n\n\n"""\n'.format
    history.commit("Start")
    written = history.commit("Add refunds", {"a.py": WRITTEN})
    history.commit("Explain", {"a.py": prose("slow") + WRITTEN})
    history.commit("Fix a claim", {"a.py": prose("quick") + WRITTEN})
    history.commit("fix: refunds", {"a.py": prose("right") + WRITTEN.replace(*FIX)})
    assert places(mined()) == [(written, "a.py", 4)]


@pytest.mark.parametrize("has_seen_file", [True, False])
def test_a_fix_that_a_suite_has_under_another_commit_is_neither_doubled_nor_in_the_way(
    trace, history, mined, has_seen_file
):
    written, touched = trace(("share(", "portion("), FIX)
    mined()
    for path in Path("mined.json"), Path("mined.json.seen"):
        path.write_text(path.read_text().replace(written, touched))
    if not has_seen_file:
        Path("mined.json.seen").unlink()
    assert places(mined()) == [(touched, "a.py", 4)]
    history.commit("fix: the price", {"a.py": (history.folder / "a.py").read_text().replace("price", "paid")})
    assert places(mined()) == [(touched, "a.py", 4), (written, "a.py", 2)]
