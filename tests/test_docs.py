"""Runs the manual. A fence with a title is a file.

A page starts in `riverceval init`, unless it has `git init`. Before `riverceval mine`, a bug is committed and fixed.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from histories import History
from support import COMMAND, ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
MESSAGE = "Finding: prints Evidence: print Fix: use logger.info Severity: low Confidence: high"


def finds_the_prints(prompt):
    places = {"src/orders.py": 2} | ({} if "Tests may print" in prompt else {"tests/test_cart.py": 1})
    found = ({"file": file, "line": line, "message": MESSAGE} for file, line in places.items())
    return json.dumps([finding for finding in found if f"File: {finding['file']}" in prompt])


def fences(page):
    return [token for token in MarkdownIt().parse(page.read_text("utf-8")) if token.type == "fence"]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if {f.info for f in fences(p)} & {"console", "python"}], ids=lambda p: p.name
)
def test_the_examples_run_and_print_what_the_page_shows(page, tmp_path, model):
    model.answer = finds_the_prints
    env = {**os.environ, **model.env, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for who in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{who}_NAME": "Tests", f"GIT_{who}_EMAIL": "tests@example.invalid"}
    if not re.search(r"(?m)^\$ (git init|riverceval mine)", page.read_text("utf-8")):
        subprocess.run([*COMMAND, "init"], cwd=tmp_path, check=True, capture_output=True)
    for fence in fences(page):
        if title := re.search('title="(.+)"', fence.info):
            (tmp_path / title[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title[1]).write_text(fence.content, "utf-8")
        elif fence.info == "python":
            subprocess.run([sys.executable, "-c", fence.content], cwd=tmp_path, check=True)
        elif fence.info == "console":
            for example in re.split(r"(?m)^\$ ", fence.content)[1:]:
                command, *shown = example.splitlines()
                if command.startswith("riverceval mine"):
                    history = History(tmp_path)
                    history.bug()
                    history.fix()
                done = subprocess.run(
                    command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True, check=False
                )
                assert [line for line in shown if line.rstrip("…") not in done.stdout + done.stderr] == [], (
                    done.stdout + done.stderr
                )
                code = (
                    2
                    if "\nerror: " in example
                    else {"FAIL": 1, "ERROR": 3}.get((shown and shown[-1].split()[0]) or "", 0)
                )
                assert done.returncode == code, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_published_score_of_the_built_in_rules_is_current():
    command = [*COMMAND, "eval", "--cases", "tests/fixtures/corpus", "--reviewer", "heuristic", "--json"]
    summary = json.loads(subprocess.check_output(command, cwd=ROOT))["reviewers"][0]["summary"]
    row = " | ".join(f"{summary[key]:.1%}".replace("100.0", "100") for key in ("precision", "recall", "f1"))
    assert f"| heuristic | {row} |" in (ROOT / "docs/skills.md").read_text("utf-8")


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\| \[.*?\]\((docs/.*?)\)", (ROOT / "README.md").read_text("utf-8"))
    assert sorted(ROOT / name for name in listed) == PAGES[2:]
