import json

import pytest

from riverceval.errors import InputError

from histories import FIXED
from support import git


@pytest.fixture
def two_cases(history):
    for name in "a.py", "b.py":
        history.bug(name)
        history.fix(name)


def fix_again(history):
    """Another defect of the commit that `bug` made for b.py."""
    return history.commit("fix: take any iterable", {"b.py": FIXED.replace("mean(items)", "mean(*items)")})


@pytest.mark.parametrize("out", ["mined.json", "deep/er/mined.yaml"])
def test_every_run_writes_the_same_and_leaves_the_repository_alone(history, two_cases, mined, here, out):
    before = history.stored_files()
    mined(out=out)
    text = here.read(out)
    mined(out=out)
    assert here.read(out) == text
    (here.root / out).unlink()
    assert (here.root / out).parent.joinpath(mined(out=out)[0]["repo"]).samefile(history.folder)
    assert (here.read(out), history.stored_files()) == (text, before)


def test_fixes_of_one_commit_share_its_case(history, two_cases, mined):
    fix_again(history)
    assert [len(case["expected"]) for case in mined()] == [2, 1]


def test_the_limit_and_the_range_choose_the_fixes(two_cases, mined):
    def files(out, **options):
        return [case["expected"][0]["file"] for case in mined(out=f"{out}.json", **options)]

    assert files("limit", limit=1) == files("from", from_="HEAD~2") == ["b.py"]
    assert files("to", to="HEAD~2") == ["a.py"]
    assert files("since", since="2001-01-01") == files("grep", grep="whole c.unt") == ["b.py", "a.py"]
    with pytest.raises(InputError, match="widen"):
        mined(since="2090-01-01")


@pytest.mark.parametrize("out", ["mined.json", "mined.yaml"])
def test_a_later_fix_joins_a_renamed_case_and_every_edit_stays(history, two_cases, mined, here, out):
    mined(out=out)
    edited = here.read(out).replace("Add the mean", "mine").replace("whole count", "count [sic]")
    here.write(out, edited.replace("  expected:\n", "  expected:  # checked\n"))
    before = mined(out=out)
    fix = fix_again(history)
    first, second = mined(out=out)
    assert first["expected"].pop()["fixedBy"] == fix
    assert [first, second] == before
    assert out.endswith("json") or here.read(out).count("# checked") == 2


def test_a_deleted_case_stays_out_until_a_fix_is_named(history, two_cases, mined, here):
    _, kept = mined()
    here.write("mined.json", [kept])
    fix_again(history)
    assert mined() == [kept]
    assert len(mined(fix="HEAD")) == 2


def test_a_case_that_cannot_take_a_defect_gets_a_warning(history, run_mine, here):
    case = {"name": "mine", "repo": "repo", "commit": history.bug()[:9]}
    history.fix()
    here.write("mined.json", [case])
    assert '"expected"' in run_mine().additions.warnings[0]
    assert json.loads(here.read("mined.json")) == [case]


@pytest.mark.parametrize("text", ["[{", '{"cases": []}', '[{"id": "theirs"}]'])
def test_a_file_that_is_not_our_suite_is_left_as_it_was(two_cases, mined, here, text):
    here.write("mined.json", text)
    with pytest.raises(InputError, match=r"mined\.json"):
        mined()
    assert here.read("mined.json") == text


def test_an_interruption_leaves_the_suite_whole(two_cases, mined, here, monkeypatch):
    mined(limit=1)
    before = here.read("mined.json")

    def interrupt(descriptor):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("os.fsync", interrupt)
        mined()
    assert here.read("mined.json") == before
    assert len(mined()) == 2


def test_mining_a_partial_clone_stores_nothing_in_it(history, two_cases, mined, here):
    history.git("config", "uploadpack.allowFilter", "true")
    git(here.root, "clone", "-q", "--filter=blob:none", history.folder.as_uri(), "partial")
    before = sorted((here.root / "partial").rglob("*"))
    assert len(mined(repo="partial")) == 2
    assert sorted((here.root / "partial").rglob("*")) == before
