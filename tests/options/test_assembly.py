from pathlib import Path

import pytest

from riverceval import InputError
from riverceval.cli.arguments import parse


def options_for(*arguments):
    return parse(arguments)[0]


@pytest.mark.parametrize("flag", ["--prompt", "--out", "--compare", "-k", "--recordings", "--min-f1", "--repeat"])
def test_a_flag_that_takes_one_value_is_refused_twice(here, flag):
    with pytest.raises(InputError, match=f"{flag} is given twice"):
        options_for("eval", flag, "1", flag, "0.5" if "min" in flag else "2")


def test_suites_add_up_and_replace_those_of_the_settings(here):
    here.write("riverceval.toml", 'cases = "a"\ndataset = "b"')
    assert options_for("eval", "--cases", "x", "--cases", "y").suite.cases == (Path("x"), Path("y"))
    assert options_for("planner", "x", "--dataset", "y").suite.dataset == (Path("y"), Path("x"))


@pytest.mark.parametrize("text", ["dry-run = true", "[eval]\ndry-run = 'True'", "[review]\nrefresh = true"])
def test_what_is_meant_for_one_run_is_no_setting(here, text):
    here.write("riverceval.toml", text)
    with pytest.raises(InputError, match="cannot be a setting"):
        options_for("fixtures")


def test_refresh_sets_aside_a_replay_in_the_settings_but_not_a_typed_one(here):
    here.write("riverceval.toml", 'replay = true\nrecordings = "tapes"')
    assert not options_for("fixtures", "--refresh").calls.replay
    with pytest.raises(InputError, match="keep one"):
        options_for("fixtures", "--refresh", "--replay")


def test_an_audit_takes_each_runners_own_settings(here):
    here.write(
        "riverceval.toml", 'skills = "top"\n[fixtures]\nskills = "f"\nlang = "ja"\n[planner]\nranker = "content"'
    )
    fixtures, planner = options_for("audit").audited
    assert (fixtures.skills.folders, fixtures.skills.lang, planner.skills.folders, planner.planner.ranker) == (
        (Path("f"),),
        "ja",
        (Path("top"),),
        "content",
    )
    assert [each.skills.folders for each in options_for("audit", "--skills", "builtin").audited] == [("builtin",)] * 2
