"""The default judge, from single findings to whole runs."""

import json
import shlex
import sys

import pytest

from riverceval import compare, limits, run_eval
from riverceval.git.fixes import read_fixes
from riverceval.judges.telling_words import telling_words_verdict
from riverceval.loader.changes import diff_of_texts
from riverceval.model.case import Expected, Fix, ReviewCase, Source
from riverceval.model.finding import Finding
from riverceval.scoring.checks import Check, Strictness

from histories import FAULTY, FIXED, History
from support import SPOT, cases_of, summary_of

CODE = "def far_away_helper(): pass\n" + "\n" * 18 + "charge_card(amount)\n"
TWICE = "A retry in far_away_helper makes charge_card bill the customer twice"
MEAN = {"file": "stats.py", "line": 4}


def problems(summary, message, *, line=20, end_line=None, fixed=""):
    fixes = {"f": Fix("", diff_of_texts({"pay.py": fixed}, {"pay.py": CODE}).text)} if fixed else {}
    defects = (Expected("pay.py", 20, summary=summary, fixed_by="f" if fixed else None),)
    case = ReviewCase("c", Source("s"), diff_of_texts({"pay.py": CODE}, {}), expected=defects, fixes=fixes)
    findings = [Finding("pay.py", line, end_line, message=message)]
    return list(Check(case, findings, Strictness(), telling_words_verdict(case, findings)).problems({}))


@pytest.mark.parametrize(
    ("summary", "message"),
    [
        (TWICE, "Retrying bills again"),
        (TWICE, "`charge_card` is not idempotent, so a second attempt takes more money"),
        (TWICE, "再試行で二重に課金されます"),
        ("No test covers a refund", "Add a test"),
        ("The error is dropped", "This drops the error"),
        ("The config is ignored", "It never looks at the configuration"),
        ("charge_card(amount)", "charge_card(amount)"),
        ("It charges the card", "Remove charge_card"),
        ("charge_card left in", "Remove charge_card"),
        ("charge_card can panic", "Avoid charge_card, and use the logger"),
        ("Resource leak", "The handle is never closed"),
        ("Die Karte wird zweimal belastet", "This bills the customer twice"),
        (None, "Rename this"),
    ],
)
def test_a_finding_that_tells_of_the_defect_matches(summary, message):
    assert problems(summary, message) == []


@pytest.mark.parametrize(
    "message",
    [
        "",
        "Missing error handling. Consider a comment and a test.",
        "charge_card(amount)",
        "Consider renaming `charge_card` to something friendlier for newcomers",
        "Is far_away_helper right?",
        "`charge_card(amount)` may be null, leak memory, overflow or crash.",
    ],
)
def test_a_nit_is_a_near_miss_that_says_what_to_try(message):
    (problem,) = problems(TWICE, message)
    assert problem.code == "wrong-meaning"
    assert "with the summary" in problem.message
    assert "--judge place" in problem.hint


@pytest.mark.parametrize(
    ("summary", "message"),
    [
        ("charge_card can panic", "Is charge_card needed?"),
        ("charge_card can panic", "Avoid the magic number in charge_card"),
        ("A retry after the dialog is closed bills the customer twice", "It may leak"),
        ("El cobro no se redondea", "El nombre no es claro"),
        ("Die Karte wird nicht belastet", "Die Variable ist nicht gut benannt"),
        ("Die Karte wird nicht belastet", "Rename this"),
    ],
)
def test_a_short_or_foreign_summary_is_no_way_in_for_a_nit(summary, message):
    assert problems(summary, message)


def test_the_words_of_the_fix_count_too():
    assert problems("Fix payments", "It needs an idempotency key")
    assert not problems("Fix payments", "It needs an idempotency key", fixed=CODE + "idempotency_key()\n")


@pytest.mark.parametrize("summary", [TWICE, None])
def test_the_right_words_need_the_right_place(summary):
    assert "2 lines off" in problems(summary, TWICE, line=18)[0].message
    assert "wider than" in problems(summary, TWICE, line=1, end_line=32)[0].message
    assert not problems(summary, TWICE, line=1, end_line=31)


def test_a_baseline_of_place_compares_by_place(here):
    here.cases(*[{"expected": [{**SPOT, "summary": "The worker stalls"}]}] * 2)
    here.saved({name: [{**SPOT, "message": "Rename this"}] for name in ("c0", "c1")})
    old = run_eval(".", reviewers="saved:saved", judge="place", out="old.json")
    new = run_eval(".", reviewers="saved:saved", compare="old.json")
    assert (summary_of(old)["matched"], summary_of(new)["matched"], new.status) == (2, 0, "pass")
    assert "compared by place" in new.warnings[-1]
    assert compare(old, new).status == compare(new, old).status == "pass"
    here.saved({"c1": []})
    assert run_eval(".", reviewers="saved:saved", compare="old.json").to_json()["comparison"]["regressed"] == ["c1"]


@pytest.mark.parametrize("worse", [{"message": "Rename this"}, {"line": 1, "endLine": 300}])
def test_a_baseline_of_place_does_not_pass_a_right_finding_that_became_a_nit(here, worse):
    here.cases({"expected": [{**SPOT, "summary": "The worker stalls"}]})
    here.saved({"c0": [{**SPOT, "message": "It stalls"}]})
    run_eval(".", reviewers="saved:saved", judge="place", out="old.json")
    here.saved({"c0": [{**SPOT, "message": "It stalls"} | worse]})
    assert run_eval(".", reviewers="saved:saved", compare="old.json").to_json()["comparison"]["regressed"] == ["c0"]


def test_no_lead_is_real_where_a_blind_reviewer_comes_close(here):
    names = [f"c{number}" for number in range(12)]
    here.cases(*[{"expected": [{**SPOT, "line": 5, "summary": "The worker stalls"}]}] * 12)
    here.saved({name: [{**SPOT, "line": 1, "endLine": 300, "message": "Add comments"}] for name in names}, "wide")
    here.saved({name: [{**SPOT, "line": 5, "message": "It stalls"}] * (name < "c2") for name in names}, "right")
    here.saved({name: [] for name in names}, "quiet")
    rivals = ("eval", "--cases", ".", "--reviewer", "wide=saved:wide", "--reviewer", "quiet=saved:quiet")
    by_place = here.run(*rivals, "--judge", "place", "--out", "run.json").stdout
    for output in by_place, here.run("compare", "run.json", code=1).stdout:
        assert "the blind reviewer whole-file comes close or does better, so no lead is real" in output
        assert "points, real" not in output
    assert run_eval(".", reviewers=["saved:wide", "right=saved:right"]).to_json()["ranking"]["leader"] == "right"


@pytest.mark.parametrize(
    "remark",
    [
        "It may stall, leak or race, because the worker is not checked",
        "Пожалуйста, проверьте этот код",
        "`sleep` might surprise newcomers, because teammates who skim overlook subtle assumptions",
    ],
)
def test_a_remark_that_is_made_all_over_the_code_finds_nothing(here, remark):
    names = [f"c{number}" for number in range(8)]
    here.cases(*[{"expected": [{**SPOT, "summary": "The sleep stalls the worker"}], "partial": True}] * 8)
    right, everywhere = {**SPOT, "message": "It stalls"}, [{**SPOT, "line": n, "message": remark} for n in (2, 20, 40)]
    here.saved(dict.fromkeys(names, everywhere), "stock")
    with_footer = right | {"message": f"It stalls forever under load. {remark}"}
    here.saved({name: [with_footer, *everywhere[1:]] for name in names}, "noisy")
    here.saved({name: [right] for name in names}, "right")
    here.saved(dict.fromkeys(names, everywhere[:1]), "aimed")
    run = run_eval(".", reviewers=[f"{name}=saved:{name}" for name in ("stock", "noisy", "right")]).to_json()
    assert [each["summary"]["recall"] for each in run["reviewers"]] == [0, 1, 1]
    assert "stock remark" in run["reviewers"][0]["cases"][0]["problems"][0]["message"]
    assert run["ranking"]["order"] == ["right", "noisy", "stock"]
    assert run["ranking"]["leads"][1]["verdict"] == "better"
    assert summary_of(run_eval(".", reviewers="saved:aimed"))["recall"] == 1


@pytest.mark.parametrize(
    ("right", "stray"),
    [
        ("Do not use a mutable default", "Do not use a mutable default"),
        ("Default queue stalls", "Stalls queue default"),
    ],
    ids=["the same rule", "the same vocabulary"],
)
def test_a_right_finding_is_no_stock_remark_though_its_words_are_frequent(here, right, stray):
    here.cases({"expected": [{**SPOT, "summary": "The mutable default is shared"}], "partial": True})
    others = [{**SPOT, "line": 20 + n, "message": stray} for n in range(6)]
    here.saved({"c0": [{**SPOT, "message": right}, *others]})
    assert summary_of(run_eval(".", reviewers="saved:saved"))["recall"] == 1


@pytest.mark.parametrize(("strays", "found"), [(3, [1, 1]), (12, [0, 1])])
def test_in_a_flood_of_remarks_only_a_finding_s_own_words_count(here, strays, found):
    here.cases({"expected": [{**SPOT, "summary": "The sleep stalls the worker"}], "partial": True})
    others = [{**SPOT, "line": 20 + n, "message": f"Remark {n + 100}, {n + 200}"} for n in range(strays)]
    messages = {"copies": "`sleep` is odd, because newcomers overlook subtle assumptions", "knows": "It stalls"}
    for name, message in messages.items():
        here.saved({"c0": [{**SPOT, "message": message}, *others]}, name)
    run = run_eval(".", reviewers=["saved:copies", "saved:knows"]).to_json()
    assert [each["summary"]["matched"] for each in run["reviewers"]] == found


def mined(here, fixed_by=None, **keys):
    history = History(here.root / "repo")
    faulty, fix = history.bug(), history.commit("Fix it", {"stats.py": FIXED + "divisor = 1\n"})
    defect = {**MEAN, "summary": "Fix it", "fixedBy": fixed_by or fix}
    here.write("mined.json", [{"name": "mean", "repo": "repo", "commit": faulty, "expected": [defect], **keys}])
    here.saved({"mean": [{**MEAN, "message": "The divisor is too small"}]})
    return fix


@pytest.mark.parametrize("held_out", [False, True])
def test_the_fix_is_named_in_the_json_and_shown_on_the_page_unless_it_is_held_out(here, held_out):
    fix = mined(here, heldOut=held_out)
    (result,) = here.results("eval", "--cases", "mined.json", "--reviewer", "saved:saved", "-o", "html=page.html")
    assert (result["expected"][0]["fixedBy"], result["status"]) == (fix, "pass")
    assert ("+divisor = 1" in here.read("page.html")) != held_out


@pytest.mark.parametrize("cut_after", ["diff --git a/z", "+++ b/z.py", "@@ -0,0 +1 @@"])
def test_a_large_fix_that_is_cut_between_two_changes_still_gives_its_words(here, monkeypatch, cut_after):
    history = History(here.root / "repo")
    faulty, fix = history.bug(), history.commit("Fix it", {"stats.py": FIXED + "divisor = 1\n", "z.py": "z\n"})
    monkeypatch.setattr(limits, "FIX_BYTES", read_fixes(here.root / "repo", [fix])[fix].diff.index(cut_after) + 1)
    defect = {**MEAN, "summary": "Fix it", "fixedBy": fix}
    here.write("mined.json", [{"name": "mean", "repo": "repo", "commit": faulty, "expected": [defect]}])
    here.saved({"mean": [{**MEAN, "message": "The divisor is too small"}]})
    assert run_eval("mined.json", reviewers="saved:saved").reviewers[0].summary.matched == 1


def test_a_command_that_judges_gets_the_fix(here):
    mined(here)
    here.write("judge.py", "import sys\nopen('.asked', 'w').write(sys.stdin.read())\nprint('{\"matches\": []}')")
    run_eval("mined.json", reviewers="saved:saved", judge_command=f"{shlex.quote(sys.executable)} judge.py")
    assert f"-{FAULTY.splitlines()[-1]}\n" in json.loads(here.read(".asked"))["expected"][0]["fix"]


def test_a_fix_that_the_repository_lacks_is_reported(here):
    mined(here, fixed_by="f" * 40)
    run = run_eval("mined.json", reviewers="saved:saved")
    assert cases_of(run)[0]["status"] == "fail"
    assert any("lacks the fix of 1 known defect" in warning for warning in run.warnings)
    assert not run_eval("mined.json", reviewers="saved:saved", judge="place").warnings
