import json
import re
import unicodedata
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from riverceval import run_eval
from riverceval.model.run import Attachments
from riverceval.reports.formats import text as terminal
from riverceval.reports.views import report_of

from support import CHECK, EVAL, SPOT

HOSTILE = "::error::x ##[error]y <img src=x> **b** [l](u) a|b `c` 50%, @someone \x1b[2J\x00\r\n::set-output ]]> 日本語"
FORMATS = ("text", "json", "junit", "markdown", "github", "html", "sarif")
COMMANDS = {
    "fixtures": ((*CHECK, "--reviewer", "saved:saved"), 3),
    "eval": ((*EVAL, "--reviewer", "saved:saved", "--reviewer", "heuristic", "--compare", "run.json"), 3),
    "planner": (("planner", "plans"), 1),
    "review": (("review", "--diff", "sleeps.diff", "--gate", "low"), 1),
    "compare": (("compare", "run.json", "run.json"), 3),
    "audit": (("audit", "--cases", "cases.json", "--min-score", "1"), 1),
}


@pytest.fixture
def hostile(project):
    """A pass, a failure and an error, with awkward text wherever a user or a reviewer can put it."""
    project.rules({"finding": HOSTILE, "unless": "never"})
    project.cases(
        {"expected": []},
        {"expected": [{**SPOT, "line": 4, "category": HOSTILE}], "mustInclude": [HOSTILE + "!"]},
        {"name": HOSTILE},
    )
    project.plans({"name": HOSTILE, "expectedAny": [HOSTILE]})
    stats = {"context_ms": 12, HOSTILE: 1}
    project.saved({"c0": [], "c1": {"findings": [{**SPOT, "message": HOSTILE}], "stats": stats}})
    project.run(*COMMANDS["fixtures"][0], "--out", "run.json", code=3)
    return project


def render(project, command, name):
    arguments, code = COMMANDS[command]
    return project.run(*arguments, "-o", name, code=code).stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_every_format_and_text_stays_text(hostile, command):
    arguments, code = COMMANDS[command]
    hostile.run(*arguments, *(f"--format={name}=out/{name}" for name in FORMATS), code=code)
    for name in FORMATS:
        text = (hostile.root / "out" / name).read_bytes().decode()
        assert not re.search(r"[\x00-\x08\x0b-\x1f]|##\[", text), name
        commands = re.findall(r"(?m)^\s*::\S*", text)
        assert set(commands) <= {"::error", "::warning"} and bool(commands) == (name == "github"), name
    assert json.loads(hostile.read("out/sarif"))["runs"][0]["results"]
    junit = ElementTree.fromstring(hostile.read("out/junit"))
    assert int(junit.get("failures")) + int(junit.get("errors")) > 0
    assert "<img" not in hostile.read("out/html")
    assert not re.search(
        "<img|<a |<strong>b|[^>]@someone", MarkdownIt("js-default", {"html": True}).render(hostile.read("out/markdown"))
    )


def test_junit_keeps_failures_and_errors_apart(hostile):
    cases = ElementTree.fromstring(render(hostile, "fixtures", "junit")).iter("testcase")
    assert [[child.tag for child in case] for case in cases] == [[], ["failure"], ["error"]]


def test_markdown_has_the_reviewers_stats_and_fits_a_comment(hostile):
    assert "context_ms 12" in render(hostile, "fixtures", "markdown")
    hostile.cases(*[{"mustInclude": ["長" * 300]}] * 200)
    text = hostile.run(*CHECK, "-o", "markdown", code=1).stdout
    assert len(text.encode()) <= 65_536
    assert "left out" in text


def test_annotations_point_at_their_cases_and_leave_machine_formats_alone(project):
    project.cases({}, {"name": "a,b: 5%", "mustInclude": ["x\ny"]})
    env = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(project.root.parent)}
    done = project.run(*CHECK, "--json", env=env, code=1)
    line = next(number for number, text in enumerate(project.read("cases.json").split("\n"), 1) if "a,b" in text)
    assert json.loads(done.stdout)["status"] == "fail"
    assert done.stderr.startswith(f"::error file={project.root.name}/cases.json,line={line},title=a%2Cb%3A 5%25::")
    assert '"x%0Ay"' in done.stderr


def test_the_job_summary_is_appended_within_its_limit(project):
    project.cases(*[{"mustInclude": ["x" * 900]}] * 200)
    summary = project.write("summary.md", "e" * 900_000)
    project.run(*CHECK, "-o", "github", env={"GITHUB_STEP_SUMMARY": str(summary)}, code=1)
    assert "e\n## ❌ riverceval fixtures" in project.read("summary.md")
    assert summary.stat().st_size <= 2**20


def test_held_out_cases_show_only_as_totals(project):
    project.cases({"expected": [SPOT]}, {"name": "SECRET-NAME", "heldOut": True, "expected": [{"file": "SECRET-FILE"}]})
    formats = [name for name in FORMATS if name != "json"]
    for extra in [], ["--show-held-out"]:
        project.run(
            *EVAL, "--reviewer", "heuristic", "-v", *extra, *(f"--format={name}=out/{name}" for name in formats)
        )
        assert {"SECRET" in project.read(f"out/{name}") for name in formats} == {bool(extra)}


def test_sarif_from_review_reads_back_with_its_severity(project):
    project.rules({"severity": "critical"})
    project.run("review", "--diff", "sleeps.diff", "-o", "sarif=saved/c0.sarif", code=1)
    project.cases({"expected": [{**SPOT, "minSeverity": "critical"}]})
    assert project.summary(*EVAL, "--reviewer", "saved:saved")["f1"] == 1


def test_the_miucr_envelope_has_miucrs_zero_rules(project):
    project.write(
        "cases.json", {"cases": [{"id": "open"}, {"id": "clean", "expected": []}, {"id": "down", "expected": []}]}
    )
    tool = "t=[ $MIUCR_EVAL_CASE_ID = down ] && exit 7; echo NO_ISSUES"
    envelope = json.loads(project.run(*EVAL, "--tool", tool, "-o", "miucr", code=3).stdout)
    cases = envelope["data"]["tools"][0]["cases"]
    assert [(case["score"]["f1"], case["exit_code"]) for case in cases] == [(0, 0), (1, 0), (0, 7)]
    assert (envelope["summary"]["failed_cases"], envelope["summary"]["labeled_cases"]) == (1, 2)


def test_tables_align_japanese_names(project):
    project.cases({"expected": [{**SPOT, "category": "並行処理"}, {"file": "x", "category": "leak"}]})
    rows = [
        line for line in project.run(*EVAL, "--reviewer", "heuristic").stdout.split("\n") if re.match("並行|leak", line)
    ]
    starts = {sum(1 + (unicodedata.east_asian_width(c) == "W") for c in re.split(r"\d", row)[0]) for row in rows}
    assert (len(rows), len(starts)) == (2, 1)


@pytest.mark.parametrize(
    ("env", "coloured"), [({}, False), ({"FORCE_COLOR": "1"}, True), ({"FORCE_COLOR": "1", "NO_COLOR": "1"}, False)]
)
def test_colour_only_where_it_is_wanted(project, env, coloured):
    assert ("\x1b[" in project.run(*CHECK, env=env).stdout) is coloured


def test_a_narrow_terminal_gets_every_figure_within_its_width(here):
    here.cases({"expected": [{**SPOT, "line": 4, "summary": "word " * 30}]})
    reviewers = [here.saved({"c0": {"findings": [], "stats": {"costUsd": 0.25}}}, name)[1] for name in "ab"]
    report = report_of(run_eval("cases.json", reviewers=reviewers), Attachments(), show_held_out=False)
    narrow, wide = terminal.render(report, width=70), terminal.render(report)
    assert max(map(len, narrow.splitlines()[:-1])) <= 70 < max(map(len, wide.splitlines()[:-1]))
    assert set(narrow.split()) == set(wide.split())
