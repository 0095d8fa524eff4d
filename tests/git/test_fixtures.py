import pytest

from riverceval.git.checkouts import build_fixture
from riverceval.loader.repositories import diff_of

from support import git

CONTENT = b"# $Id: kept $\r\nbad()\r\n"


@pytest.mark.parametrize("place", ["f/head/.gitattributes", "home/git/attributes"])
@pytest.mark.parametrize(
    "attribute", ["binary", "text", "eol=lf", "ident", "filter=shout", "working-tree-encoding=UTF-16LE"]
)
def test_no_attribute_alters_or_hides_a_fixtures_files(project, monkeypatch, place, attribute):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(project.root / "home"))
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'filter.shout.clean=tr a-z A-Z' 'core.autocrlf=true'")
    project.write(place, f"*.py {attribute}\n")
    project.write("f/head/a.py", CONTENT)
    repository = build_fixture(project.root / "f", project.root / "built")
    assert git(repository.path, "cat-file", "blob", "HEAD:a.py") == CONTENT
    assert (repository.path / "a.py").read_bytes() == CONTENT
    assert list(diff_of(repository).files[-1].added()) == [(1, "# $Id: kept $"), (2, "bad()")]
