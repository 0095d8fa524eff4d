"""The HTML report, in a real browser."""

import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

from support import EVAL, SPOT, added

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
)


def evaluate(project, script, width=1200):
    """What a script returns when it runs at the end of the page."""
    probe = f"<script>document.title = JSON.stringify((() => {{ {script} }})())</script></body>"
    page = project.write("probe.html", project.read("page.html").replace("</body>", probe))
    flags = [*QUIET.split(), f"--user-data-dir={project.root / 'profile'}", f"--window-size={width},900", "--dump-dom"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    dom = subprocess.run([BROWSER, *flags, page.as_uri()], capture_output=True, check=True, timeout=120).stdout.decode()
    return json.loads(unescape(re.search("<title>(.*?)</title>", dom)[1]))


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_a_thousand_cases_filter_by_status_name_and_keyboard(project):
    project.cases(*({"expected": [] if number % 100 == 7 else [SPOT]} for number in range(1000)))
    project.run(*EVAL, "--reviewer", "heuristic", "-o", "html=page.html")
    script = """
    const shown = () => [...document.querySelectorAll(".case")].filter((n) => n.offsetHeight)
      .map((n) => n.querySelector(".name").textContent);
    const first = shown()[0];
    document.querySelector("[value=fail]").click();
    const failed = shown().length;
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "/", bubbles: true}));
    document.activeElement.value = "C20";
    document.activeElement.dispatchEvent(new Event("input", {bubbles: true}));
    return [first, failed, shown(), performance.getEntriesByType("resource").length];
    """
    assert evaluate(project, script) == ["c7", 10, ["c207"], 0]


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_marks_follow_their_lines_in_words_and_nothing_overflows_a_narrow_window(project):
    project.write("sleeps.diff", added("src/job.py", "x" * 300, "sleep(1)", "missed()", "sleep(2)"))
    project.cases({"name": "n" * 200, "expected": [SPOT, {**SPOT, "line": 3}]})
    project.run(*EVAL, "--reviewer", "heuristic", "-o", "html=page.html")
    script = """
    const marks = [...document.querySelectorAll(".mark")];
    const root = document.documentElement;
    return [marks.map((n) => n.previousElementSibling.textContent + n.firstChild.textContent),
      root.scrollWidth - root.clientWidth];
    """
    marks = ["2sleep(1)✓ Expected and found", "3missed()✕ Missed", "4sleep(2)▲ Wrongly flagged"]
    assert evaluate(project, script, width=500) == [marks, 0]


def test_a_long_diff_keeps_its_marked_lines_and_loses_its_secrets(project):
    project.rules({}, {"id": "pin", "pattern": r"pin \d+", "secret": True})
    project.write(
        "sleeps.diff", added("src/job.py", "AKIAIOSFODNN7EXAMPLE", "pin 424242", *["filler"] * 5000, "sleep(9)")
    )
    page = project.run(*EVAL, "--reviewer", "heuristic", "-o", "html").stdout
    assert "<i>5003</i><code>sleep(9)" in page
    assert page.count("filler") < 250
    assert "AKIA" not in page
    assert "424242" not in page
