import pytest

from riverceval import InputError, run_eval
from riverceval.calls.inputs import CommandInputs, portable_words

from support import says, summary_of

FILES = ("tools/a.py", "b.toml", ".venv/python", ".checks/x.yml", "rules/r.yml", "rules/deep/s.yml", "run.log")


@pytest.fixture
def files(here):
    for name in FILES:
        here.write(name, "text")
    here.write("binary", b"ELF \0\0")
    return here


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("python tools/a.py --config=b.toml", {"tools/a.py", "b.toml"}),
        ('python "$(pwd)/tools/a.py"', {"tools/a.py"}),
        ("cd tools && python a.py", {"tools/a.py"}),
        ("python -m tools.a", {"tools/a.py"}),
        ("""sh -c 'ask "$(cat b.toml)"'""", {"b.toml"}),
        ("lint --config rules/ --also .checks .", {"rules/r.yml", "rules/deep/s.yml", ".checks/x.yml"}),
        ("cd rules && lint .", {"rules/r.yml", "rules/deep/s.yml"}),
        ("cd rules/deep; lint *", {"rules/deep/s.yml"}),
        ("lint ${RULES:-tools}", {"tools/a.py"}),
        ("cat rules/*.yml", {"rules/r.yml"}),
        ("lint 'rules/**/*.{yml,yaml}'", {"rules/r.yml", "rules/deep/s.yml"}),
        ("cat rules/$MIUCR_EVAL_CASE_ID.yml $OTHER *", {"rules/r.yml"}),
        ("lint > b.toml; cat b.toml", set()),
        ("lint --output=b.toml && cat b.toml", set()),
        ("lint --log-file b.toml --cache-dir=rules", set()),
        (".venv/python binary run.log ../outside", {".venv/python", "binary", "run.log"}),
    ],
)
def test_the_files_that_a_command_reads_are_found(files, command, read):
    found = CommandInputs(command, files.root, None).files()
    assert {path.relative_to(files.root).as_posix() for path in found} == read


def test_programs_environments_and_logs_are_no_part_of_a_key(files):
    assert CommandInputs(".venv/python binary run.log", files.root, None).texts(runs_in_project=True) == {}


def replays(variant, change=lambda: None):
    options = {"reviewers": {"t": variant}, "recordings": "tapes"}
    assert run_eval(".", **options).status == "pass"
    change()
    return summary_of(run_eval(".", **options))["replayed"] == 1


@pytest.mark.parametrize("edited", ["rules/r.yml", "rules/new.yml"])
@pytest.mark.parametrize("named", ["rules", "rules/*.yml"])
def test_an_edit_in_a_named_folder_or_glob_makes_recordings_stale(files, named, edited):
    assert not replays({"command": f": {named}; {says()}"}, lambda: files.write(edited, "edited"))


@pytest.mark.parametrize(("edited", "stays"), [("binary", False), ("rules/deep/s.yml", False), ("b.toml", True)])
def test_listed_inputs_replace_the_guess(files, edited, stays):
    variant = {"command": f": b.toml; {says()}", "inputs": ["rules", "binary"]}
    assert replays(variant, lambda: files.write(edited, "\0edited")) is stays


def test_a_listed_input_that_is_not_there_is_an_error(files):
    with pytest.raises(InputError, match=r"rule/\*: is among a reviewer's inputs"):
        run_eval(".", reviewers={"t": {"command": "true", "inputs": "rule/*"}})


def test_a_file_that_the_command_makes_is_no_input_then_or_later(files):
    files.write("lint.sh", f'echo $$ > "$1"; {says()}')
    assert replays({"command": "sh lint.sh trace.txt"})
    files.write("lint.sh", files.read("lint.sh") + " # edited")
    assert replays({"command": "sh lint.sh trace.txt"})


def test_an_input_that_the_command_changes_is_named(files):
    files.write("lint.sh", f'echo more >> "$1"; {says()}')
    run = run_eval(".", tools={"t": "sh lint.sh b.toml"}, recordings="tapes")
    assert "the file b.toml changed while t ran" in run.warnings[0]


def test_the_projects_location_is_no_part_of_a_command(tmp_path):
    here, there = tmp_path / "here", tmp_path / "there"
    assert portable_words(f"run {here}/a.py", here) == portable_words(f"run '{there}/a.py'", there)
    assert portable_words(f"run {here}-old/a.py", here)[1] == f"{here}-old/a.py"


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("python t/a.py", {"t/a.py": "import os, b as c", "t/b.py": "from p.q import (\n r)", "t/p/q/r.py": ""}),
        ("uv run a.py", {"a.py": "def f():\n\tfrom p import x", "p/__init__.py": "from .. import y", "y.py": ""}),
        ("python -m p", {"p/__main__.py": "import_module('b')", "src/b.py": ""}),
        ("python -c 'import b'", {"b.py": ""}),
        ("PYTHONPATH=lib python a.py", {"a.py": "import b", "lib/b.py": ""}),
        ("python t/a.py", {"t/a.py": "sys.path.insert(0, here / 'lib')\nimport b", "lib/b.py": ""}),
        (
            "python t/a.py",
            {"t/a.py": "Path(__file__).parent / 'd' / 'r.json'\nopen('p.txt')", "t/d/r.json": "", "p.txt": ""},
        ),
        ("node a.mjs", {"a.mjs": "import {b} from './l/b.js'", "l/b.ts": "require('../c')", "c/index.js": ""}),
        ("./a", {"a": '#!/bin/sh\n. "$(dirname "$0")/b.sh"', "b.sh": "python3 c.py", "c.py": "import d", "d.py": ""}),
        (
            "bash t/a.sh",
            {"t/a.sh": 'source "${BASH_SOURCE%/*}/b"\ncat $DIR/c.txt d.txt', "t/b": "", "t/c.txt": "", "d.txt": ""},
        ),
    ],
)
def test_what_a_script_loads_is_an_input(files, command, scripts):
    for name, text in scripts.items():
        files.write(name, text + "\n")
    inputs = CommandInputs(command, files.root, None)
    assert {path.relative_to(files.root).as_posix() for path in inputs.files()} == set(scripts)
    assert set(inputs.texts(runs_in_project=False)) == {f"the file {name}" for name in scripts}


@pytest.mark.parametrize(
    ("script", "text"),
    [
        ("a.py", "print({'file': 'b.toml'})\nopen('b.toml', 'a')\n# import tools.a"),
        ("a.sh", "echo b.toml >> tools/a.py\n# cat b.toml\n/bin/sh -c true"),
    ],
)
def test_what_a_script_only_writes_or_quotes_is_no_input(files, script, text):
    files.write(script, text)
    assert list(CommandInputs(f"run {script}", files.root, None).texts(runs_in_project=True)) == [f"the file {script}"]


def test_what_a_listed_script_imports_is_an_input(files):
    files.write("a.py", "import tools.a")
    assert not replays({"command": says(), "inputs": ["a.py"]}, lambda: files.write("tools/a.py", "edited"))
