import json
import subprocess
import sys

from support import CHECK, commit_all, says


def pytest_in(project, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", "--assert=plain", *arguments]  # plain starts sooner
    return subprocess.run(command, cwd=project.root, capture_output=True, encoding="utf-8", check=False).stdout


def test_cases_are_tests_that_fail_in_the_commands_words(project):
    project.cases({}, {"name": "a::b", "mustInclude": ["absent"]}, {})
    project.plans({})
    project.write("test_own.py", "def test_own(): assert True")
    suites = ("--riverceval", "cases.json", "--riverceval", "plans")
    output = pytest_in(project, *suites)
    assert "1 failed, 4 passed" in output
    assert project.run(*CHECK, code=1).stdout.split("\n\n")[-2] in output
    assert "1 failed" in (last_failed := pytest_in(project, *suites, "--lf")) and "passed" not in last_failed
    assert "1 passed in" in pytest_in(project, "--riverceval", ".", "--riverceval", "cases.json", "cases.json::c0")
    assert "1 passed, 4 deselected" in pytest_in(project, *suites, "-k", "p0")
    assert "1 failed, 4 passed" in pytest_in(project, *suites, "-n", "2")


def test_a_broken_suite_is_a_collection_error(project):
    project.cases({"mustinclude": ["x"]})
    output = pytest_in(project, "--riverceval", "cases.json")
    assert 'did you mean "mustInclude"' in output
    assert "1 error" in output


def test_without_the_flag_nothing_heavy_is_imported(project):
    check = (
        "assert {m for m in sys.modules if m.startswith('riverceval')} == {'riverceval', 'riverceval.pytest_plugin'}"
    )
    project.write("test_own.py", f"import sys\ndef test_own(): {check}")
    assert "1 passed" in pytest_in(project)


def test_a_key_of_the_users_own_does_not_make_a_suite_a_dataset(project):
    project.cases({"x-company": "acme", "_many": 1})
    assert "1 passed" in pytest_in(project, "--riverceval", "cases.json")


def test_a_session_in_which_no_check_passed_fails(project):
    project.cases({"knownFailure": "Not yet.", "mustInclude": ["absent"]}, {"minFindings": 0}, {})
    command = [sys.executable, "-m", "pytest", "-q", "--assert=plain", "--riverceval", "cases.json"]
    for arguments, code in ((), 0), (("-k", "not c2"), 1), (("-k", "not c2", "-n", "1"), 1):
        done = subprocess.run([*command, *arguments], cwd=project.root, capture_output=True, text=True, check=False)
        assert (done.returncode, "no check passed" in done.stdout) == (code, bool(code))


def test_a_skills_folder_stands_for_all_of_its_cases(project):
    for name, file in ("a", "cases.yaml"), ("b", "evals/cases.yaml"):
        project.write(f"skills/no-sleep/{file}", f"[{{name: {name}, files: {{src/a.py: x}}, expectNoFindings: true}}]")
    assert "2 passed" in pytest_in(project, "--riverceval", "skills/no-sleep")


def test_a_file_that_a_command_wrote_for_one_suite_is_no_input_for_the_next(project):
    project.cases({"diffFile": ..., "repo": ".", "commit": "HEAD", "expectNoFindings": True})
    project.write("more.json", project.read("cases.json").replace("c0", "second"))
    commit_all(project.root)
    command = json.dumps(f'cp "$RIVERCEVAL_DIFF" "$RIVERCEVAL_PROJECT/last.diff"; {says()}')
    project.write("riverceval.toml", f'recordings = "tapes"\nreviewer = "own"\n[reviewers.own]\ncommand = {command}')
    assert "2 passed" in pytest_in(project, "--riverceval", "cases.json", "--riverceval", "more.json")
    project.run("fixtures", "--cases", "more.json", "--replay")
