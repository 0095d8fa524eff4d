import shlex

import pytest

MINE = ("mine", "--repo", "repo", "--out", "mined.yaml")


def test_it_reports_what_it_saw_and_ends_with_a_command_that_runs(history, here):
    history.bug()
    history.fix()
    history.commit("Fix a typo")
    report = here.run(*MINE).stdout
    assert "Saw 2 fixes: kept 1, passed over 1." in report and "1 of typos" in report
    here.run(*shlex.split(report.splitlines()[-1].removeprefix("Next: riverceval")))


def test_settings_meant_for_other_commands_do_not_reach_it(history, here):
    history.bug()
    history.fix()
    here.write("riverceval.toml", 'out = "run.json"\nfrom = "main"\nrepo = "elsewhere"\n[mine]\nrepo = "repo"\n')
    assert "needs --out" in here.error("mine")
    here.run("mine", "--out", "mined.json")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (MINE, "no fixes"),
        (("mine", "--out", "a.json"), "name a git repository"),
        (("mine", "--repo", "repo", "--out", "a.txt"), "end it in .yaml"),
        ((*MINE, "--to", "nowhere"), '"nowhere" is not a commit'),
        ((*MINE, "--fix=--all"), '"--all" is not a commit'),
        ((*MINE, "--since", "lately"), "give a date"),
        ((*MINE, "--grep", "("), "regular expression"),
        ((*MINE, "--max-lines", "many"), "whole number"),
    ],
)
def test_bad_input_is_explained(history, here, arguments, message):
    history.bug()
    assert message in here.error(*arguments)


def test_a_repository_without_commits_is_explained(history, here):
    assert "no commits" in here.error(*MINE)


@pytest.mark.parametrize("options", [(), ("--isolate",)])
def test_a_command_finds_no_way_to_the_fix(history, here, options):
    history.bug()
    fix = history.fix()
    here.run("mine", "--repo", "repo", "--out", "repo/mined.yaml")
    look = f"(env; git log --all -p; cat stats.py) > {shlex.quote(str(here.root / 'seen'))}; echo NO_ISSUES"
    ways = dict.fromkeys(("GITHUB_WORKSPACE", "OLDPWD"), str(history.folder))
    here.root, outside = history.folder, here.root
    here.run("eval", "--cases", "mined.yaml", "--tool", f"peek={look}", *options, env=ways)
    seen = (outside / "seen").read_text()
    assert "Add the mean" in seen
    assert not any(secret in seen for secret in (fix, "whole count", str(history.folder)))
