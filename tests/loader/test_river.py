import json
import unicodedata

import pytest

from support import CHECK, SPOT, added


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ({"maxfindings": 1}, 'did you mean "maxFindings"'),
        ({"expected": [{**SPOT, "lnie": 1}]}, 'unknown key "lnie" in "expected", item 1'),
        ({"expected": [{**SPOT, "skill": "no-slep"}]}, 'did you mean "no-sleep"'),
        ({"planSkills": []}, "would test nothing"),
        ({"planSkills": ..., "phase": "upstream"}, "would test nothing"),
        ({"mustInclude": [" "]}, "is empty"),
        ({"expectNoFindings": True, "mustInclude": ["x"]}, "contradicts"),
        ({"maxFindings": 0, "expected": [SPOT]}, "contradicts"),
        ({"mustNotInclude": ["Severity: critcal"]}, 'did you mean "critical"'),
        ({"minFindings": -1}, "at least 0"),
        ({"diffFile": "sleep.diff"}, 'did you mean "sleeps.diff"'),
        ({"diffFile": "skills"}, "cannot be read"),
    ],
    ids=str,
)
def test_a_case_that_would_mislead_is_refused(project, case, said):
    project.cases(case)
    assert said in project.error(*CHECK)


def test_every_error_is_reported_at_once_with_its_case(project):
    project.write("skills/prose.md", "---\nid: prose\n---\n")
    project.cases(
        {"typo": 1}, {"diffFile": "gone"}, {"planSkills": ["nope"]}, {"planSkills": ["prose"]}, {"name": "c0"}
    )
    errors = [line for line in project.error(*CHECK).splitlines() if line.startswith("error: cases.json, case ")]
    assert sorted(line.split()[3] for line in errors) == ["1", "2", "3", "4", "5"]


def test_a_filter_that_leaves_nothing_is_an_error(project):
    project.cases({}, {"name": "second", "x-note": 1, "$id": 2}, {})
    assert [case["name"] for case in project.results(*CHECK, "-k", "c", "--limit", "2")] == ["c0", "second"]
    assert "nowhere" in project.error(*CHECK, "-k", "nowhere")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_loosely_saved_files_give_the_same_run_as_clean_ones(project, encoding):
    def run():
        document = project.json(*CHECK)["reviewers"][0]["cases"][0]
        return {key: document[key] for key in ("name", "fingerprint", "counts", "findings")}

    project.write("diffs/ガ.diff", added("src/ガ.py", "sleep(1)  # é"))
    spot = {"file": "src/ガ.py", "line": 1, "minSeverity": "medium"}
    project.cases(
        {"name": "ガ", "diffFile": "diffs/ガ.diff", "mustInclude": ["é"], "maxFindings": 1, "expected": [spot]}
    )
    clean = run()
    loose = {
        "name": "ガ ",
        "diffFile": "diffs\\ガ.diff",
        "phase": " MidStream",
        "planSkills": "no-sleep",
        "heldOut": None,
    }
    spot = {"file": ".\\src\\ガ.py", "line": "1", "minSeverity": "Warning "}
    project.write("cases.json", [{**loose, "mustInclude": "é", "maxFindings": "1", "expected": [spot]}])
    for name in "cases.json", "diffs/ガ.diff", "skills/no-sleep/SKILL.md", "skills/no-sleep/rules.yaml":
        project.write(name, unicodedata.normalize("NFD", project.read(name)).replace("\n", "\r\n").encode(encoding))
    (project.root / "diffs/ガ.diff").rename(project.root / unicodedata.normalize("NFD", "diffs/ガ.diff"))
    assert run() == clean


def test_a_bare_c_locale_changes_nothing(project):
    project.write("日本.diff", project.read("sleeps.diff"))
    project.cases({"name": "日本", "diffFile": "日本.diff"})
    env = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"}
    assert "\\u65e5" in project.run(*CHECK, "-v", "-k", "日", env=env).stdout
    assert json.loads(project.run(*CHECK, "--json", env=env).stdout)["reviewers"][0]["cases"][0]["name"] == "日本"


def test_an_endless_file_is_refused(project):
    project.cases({"diffFile": "/dev/zero"})
    assert "size limit of 128 MiB" in project.error(*CHECK)
