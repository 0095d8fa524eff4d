import pytest

from riverceval.reviewers.command_inputs import CommandInputs
from riverceval.reviewers.command_words import portable_words


def named_files(command, project):
    return CommandInputs(command, project, None).earlier_texts


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("python tools/a.py --config=b.toml", {"tools/a.py", "b.toml"}),
        ('python "$(pwd)/tools/a.py"', {"tools/a.py"}),
        ("cd tools && python a.py", {"tools/a.py"}),
        ("""sh -c 'ask "$(cat b.toml)"'""", {"b.toml"}),
        ("lint > b.toml; cat b.toml", set()),
        ("lint --output=b.toml && cat b.toml", set()),
        (".venv/python binary ../outside", set()),
    ],
)
def test_the_files_that_a_command_reads_are_found(project, command, named):
    for name in "tools/a.py", "b.toml", ".venv/python":
        project.write(name, "text")
    project.write("binary", b"ELF \0\0")
    assert named_files(command, project.root).keys() == {f"the file {name}" for name in named}


def test_the_projects_location_is_no_part_of_a_command(tmp_path):
    here, there = tmp_path / "here", tmp_path / "there"
    assert portable_words(f"run {here}/a.py", here) == portable_words(f"run '{there}/a.py'", there)
    assert portable_words(f"run {here}-old/a.py", here)[1] == f"{here}-old/a.py"
