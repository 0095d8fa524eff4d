import subprocess
import sys

LIBRARIES = {"colorama", "concurrent.futures", "httpx2", "jinja2", "jsonschema", "logging", "sqlite3", "tqdm"}
LIBRARIES |= {"random", "shutil", "subprocess", "tempfile"}
OURS = {
    "riverceval.audit",
    "riverceval.calls.execution",
    "riverceval.calls.inputs",
    "riverceval.commands.triage",
    "riverceval.git",
    "riverceval.github",
    "riverceval.history",
    "riverceval.improving",
    "riverceval.scoring.vocabulary",
    "riverceval.mining",
    "riverceval.parsers.replies",
    "riverceval.reports.views.comparison",
    "riverceval.reviewers.command",
    "riverceval.reviewers.model",
    "riverceval.reviewers.saved",
    "riverceval.runner.against",
}


def imported_by(project, *arguments):
    timings = project.run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    return {line.rpartition("|")[2].strip() for line in timings.splitlines()}


def test_a_plain_run_imports_only_what_it_uses(project):
    imported = imported_by(project, "fixtures", "--cases", "cases.json")
    assert "riverceval.rules.engine" in imported
    assert not imported & {*LIBRARIES, *OURS, "riverceval.runner.planner"}


def test_the_planner_imports_no_judge_and_no_rules(project):
    project.plans({})
    imported = imported_by(project, "planner", "plans")
    assert "riverceval.runner.planner" in imported
    assert not imported & {*LIBRARIES, *OURS, "riverceval.judges", "riverceval.rules"}


def test_exit_handlers_run_and_their_output_is_kept(here):
    script = "import atexit; from riverceval.cli.main import main; main(); atexit.register(print, 'last', end='')"
    command = [sys.executable, "-E", "-c", script, "fixtures", "--cases", "no.json"]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stdout) == (2, "last")
