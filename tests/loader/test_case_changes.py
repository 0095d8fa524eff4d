from riverceval.loader.suites import load_suite
from riverceval.loader.suites.case_changes import CaseEntry

from histories import History


def test_commits_read_together_are_as_when_read_alone_and_each_error_stays_with_its_case(project):
    history = History(project.root / "repo")
    root = history.commit("Root", {"first.txt": "x\n"})
    faulty = history.bug()
    history.commit("Rename", {"first.txt": None, "second.txt": "x\n", "wide.txt": "a\0b\0\n\0"})
    refs = [root, faulty, faulty[:8], "HEAD", "main@{0}", "nowhere"]
    cases = [{"name": ref, "repo": "repo", "commit": ref} for ref in refs]
    path = project.write("commits.json", cases)
    suite = load_suite(path)
    alone = [CaseEntry(name=ref, repo="repo", commit=ref).read_change(str(path.parent)) for ref in refs[:-1]]
    assert [(case.diff, case.repository) for case in suite.cases] == alone
    assert ["nowhere" in error.place for error in suite.errors] == [True]
