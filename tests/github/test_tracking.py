from riverceval.diffs.parser import parse_diff
from riverceval.github.tracking import track
from riverceval.model.finding import Finding

from support import added


def push(earlier, lines, *found):
    findings = [Finding("a.py", line, line, message=message) for line, message in found]
    return track(earlier, findings, parse_diff(added("a.py", *lines), "diff"), may_resolve=True)


def fates(before, after):
    """For each finding, the line that it was on before, the line that it is on, and its status."""
    lines = {each.id: each.finding.line for each in before}
    return [(lines.get(each.id), each.finding.line, each.status) for each in after]


def test_a_finding_is_the_same_when_its_line_moves_or_is_indented():
    before = push([], ["a", "nap()"], (2, "Line 2 naps"))
    assert fates(before, push(before, ["x", "y", "z", "  nap( )"], (4, "Line 4 naps"))) == [(2, 4, "open")]


def test_like_findings_are_told_apart_by_their_neighbours():
    before = push([], ["a", "nap()", "b", "c", "nap()", "d"], (2, "naps"), (5, "naps"))
    assert len({each.id for each in before}) == 2
    fixed = push(before, ["a", "b", "c", "nap()", "d"], (4, "naps"))
    assert fates(before, fixed) == [(5, 4, "open"), (2, 2, "resolved")]
    more = push(before, ["nap()", "e", "a", "nap()", "b", "c", "nap()", "d"], (1, "naps"), (4, "naps"), (7, "naps"))
    assert fates(before, more) == [(None, 1, "open"), (2, 4, "open"), (5, 7, "open")]


def test_the_same_words_about_other_code_are_a_new_finding():
    before = push([], ["a", "nap()", "b"], (2, "bad"))
    assert fates(before, push(before, ["a", "b", "c", "doze()"], (4, "bad"))) == [(None, 4, "open"), (2, 2, "resolved")]
    assert fates(before, push(before, ["x", "a", "nap(1)", "b"], (3, "bad"))) == [(2, 3, "open")]


def test_a_model_may_reword_a_finding_but_another_point_is_another_finding():
    before = push([], ["nap()"], (1, "The job sleeps instead of waiting for the event"))
    reworded = push(before, ["nap()"], (1, "Sleeping is racy: the job should wait for its event"))
    assert fates(before, reworded) == [(1, 1, "open")]
    other = push(before, ["nap()"], (1, "The result of the call is ignored"))
    assert fates(before, other) == [(None, 1, "open"), (1, 1, "resolved")]


def test_a_finding_outside_the_diff_keeps_its_identity():
    before = push([], ["a"], (90, "naps"))
    assert fates(before, push(before, ["a", "b"], (91, "naps"))) == [(90, 91, "open")]


def test_a_flagged_line_that_is_edited_but_not_mended_stays_one_finding():
    before = push([], ["a", "nap(1)", "b"], (2, "Finding: It naps Evidence: nap(1) Fix: Wait"))
    after = push(before, ["x", "y", "nap(2)", "b"], (3, "Finding: It naps Evidence: nap(2) Fix: Wait"))
    assert fates(before, after) == [(2, 3, "open")]


def test_a_model_may_point_at_the_next_line():
    before = push([], ["x = 1", "print(x)"], (1, "x is printed"))
    assert fates(before, push(before, ["x = 1", "print(x)"], (2, "x is printed"))) == [(1, 2, "open")]


def test_sharing_the_nouns_of_its_line_does_not_make_a_finding_the_old_one():
    before = push([], ["q()"], (1, "The user input is not validated before the database query"))
    after = push(before, ["q()"], (1, "The database query for the user leaks its connection"))
    assert fates(before, after) == [(None, 1, "open"), (1, 1, "resolved")]


def test_a_finding_follows_its_file_to_a_new_name():
    before = push([], ["nap()"], (1, "naps"))
    moved = track(
        before, [Finding("b.py", 1, 1, message="naps")], parse_diff(added("b.py", "nap()"), "d"), may_resolve=True
    )
    assert fates(before, moved) == [(1, 1, "open")]
    header = "diff --git a/a.py b/b.py\nsimilarity index 90%\nrename from a.py\nrename to b.py\n"
    mended = parse_diff(f"{header}--- a/a.py\n+++ b/b.py\n@@ -1 +1,2 @@\n a\n+wait()\n", "d")
    assert fates(before, track(before, [], mended, may_resolve=True)) == [(1, 1, "resolved")]


def test_ids_and_digests_are_those_of_released_versions():
    (new,) = push([], ["a", "nap()", "b"], (2, "Finding: Line 2 naps Evidence: nap() Fix: Wait"))
    assert (new.id, new.words, new.code, new.before, new.after) == ("ab5987d1e8-0", "d73665", "9a1d3b", "ca9", "3e2")
