import pytest

from riverceval.mining.edits import Edit, Line, edits_between

from support import git


@pytest.mark.parametrize(
    ("path", "before", "after", "changes_code"),
    [
        ("a.c", "run(a); /* teh */", "run( a ); /* the */", False),
        ("a.c", "/* once */ run(a);", "/* once */ run(b);", True),
        ("a.py", "run('# a')", "run('# b')", True),
        ("a.py", "run('a b')", "run('ab')", True),
        ("a.py", "run()", "    run()", True),
    ],
)
def test_comments_and_layout_are_not_code(path, before, after, changes_code):
    edit = Edit(path, path, (Line(1, before),), (Line(1, after),), (), ())
    assert edit.without_comments().changes_more_than_layout() is changes_code


@pytest.mark.parametrize("name", ["old name.py", 'quo"te\u0301.py', "back\\slash.py"])
def test_an_edit_has_the_exact_path_and_line_numbers_from_before_a_rename(project, name):
    folder, start = project.root / "repo", b"caf\xe9\r\n" * 9
    git(project.root, "init", "-q", "repo")
    for path, last_line in (name, b"wrong\n"), ("new.py", b"right"):
        git(folder, "rm", "-rq", "--ignore-unmatch", ".")
        (folder / path).write_bytes(start + last_line)
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", "next")
    (found,) = edits_between(folder, "HEAD^", "HEAD", max_lines=100)
    assert (found.path, found.removed, found.neighbours[0].number) == (name, (Line(10, "wrong"),), 9)
    assert edits_between(folder, "HEAD^", "HEAD", max_lines=5) is None
