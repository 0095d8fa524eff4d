LIBRARIES = {"colorama", "concurrent.futures", "httpx2", "jinja2", "jsonschema", "logging", "sqlite3", "tqdm"}
LIBRARIES |= {"shutil", "subprocess", "tempfile"}
OURS = {
    "riverceval.calls.execution",
    "riverceval.git",
    "riverceval.github",
    "riverceval.history",
    "riverceval.parsers.replies",
    "riverceval.reviewers.command",
    "riverceval.reviewers.model",
    "riverceval.reviewers.saved",
    "riverceval.runner.against",
    "riverceval.runner.planner",
}


def test_a_plain_run_imports_only_what_it_uses(project):
    timings = project.run("fixtures", "--cases", "cases.json", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in timings.splitlines()}
    assert "riverceval.rules.engine" in imported
    assert not imported & (LIBRARIES | OURS)
