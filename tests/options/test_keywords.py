import runpy
import subprocess
import sys

import pytest

from riverceval.options.assembly import options_from

from support import ROOT

CALLS = """\
from pathlib import Path
import riverceval

run = riverceval.run_fixtures("skills", skills=[Path("skills"), "builtin"], limit=3, timeout="1m", settings=True)
riverceval.run_eval(tools={"a": "true"}, reviewers={"b": {"reviewer": "openai:m"}}, price={"m": (1, 2)}, min_f1=0.5)
riverceval.run_review(from_="main", format={"html": Path("page.html")}, gate=None)
forecast: riverceval.Forecast = riverceval.run_planner(ranker="openai:m", dry_run=True)
riverceval.run_audit(min_score=1)
riverceval.compare("before.json", run, comment=True)

riverceval.run_eval(minrecall=0.5)  # refused
riverceval.run_fixtures(min_recall=0.5)  # refused
riverceval.run_planner(limit="all")  # refused
"""


def test_the_stub_and_the_manuals_tables_are_current():
    script = runpy.run_path(str(ROOT / "scripts/generate_options.py"))
    assert script["STUB"].read_text("utf-8") == script["stub"](), "run python scripts/generate_options.py"
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run python scripts/generate_options.py"


def test_a_type_checker_accepts_good_calls_and_refuses_wrong_keywords():
    command = [sys.executable, "-m", "mypy", "--config-file=", "--strict", "--follow-imports=silent", "-c", CALLS]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False).stdout
    refused = {int(line.split(":")[1]) for line in output.splitlines() if ": error:" in line}
    assert refused == {number for number, line in enumerate(CALLS.splitlines(), 1) if "# refused" in line}, output


def test_a_flags_own_name_is_a_keyword_too():
    options = options_from("review", {"from": "main", "reviewer": "silent", "tool": {"t": "true"}})
    assert options.change.from_ == "main"
    assert [each.reviewer or each.command for each in options.reviewers.variants] == ["silent", "true"]


@pytest.mark.parametrize("keyword", ["json", "min-recall", "staged"])
def test_other_names_are_not(keyword):
    with pytest.raises(TypeError, match=f'eval takes no keyword "{keyword}"'):
        options_from("eval", {keyword: 1})
