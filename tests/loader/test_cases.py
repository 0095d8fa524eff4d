import json
import unicodedata

import pytest
import yaml
from jsonschema import Draft7Validator
from referencing import Registry, Resource

from riverceval import InputError
from riverceval.errors import raise_all
from riverceval.loader.suites import load_suite

from support import CHECK, LABELLED, ROOT, SPOT, added, codes

"""Suites in our own format: the ways to give a change, `at`, and the checks that River's format lacks."""


SUITE = """\
# Two cases
- name: a sleep in the café
  planSkills: [no-sleep]
  files:
    src/job.py: |
      start()
      sleep(5)
  expected:
    - at: sleep(5)
      summary: The job sleeps
- name: a wait
  planSkills: [no-sleep]
  diff: |
    --- a/src/job.py
    +++ b/src/job.py
    @@ -1 +1,2 @@
     start()
    +done.wait()
  expectNoFindings: true
"""
TWO_FILES = {"a.py": "start()\nsleep(5)\n", "b.py": "sleep(5)\nstop()\n"}


def load(path):
    suite = load_suite(path)
    raise_all(suite.errors)
    return suite.cases


def case_with(project, **keys):
    return load(project.write("own.yaml", yaml.safe_dump([{"name": "one", **keys}])))[0]


def added_lines(case):
    return {file.path: list(file.added()) for file in case.diff.files}


def test_a_suite_in_yaml_runs(project):
    project.write("own.yaml", SUITE)
    summary = project.summary("fixtures", "--cases", "own.yaml")
    assert (summary["passed"], summary["matched"]) == (2, 1)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_inline_diff_is_the_same_change_as_its_file(project, line_end):
    inline = case_with(project, diff=project.read("sleeps.diff").replace("\n", line_end))
    assert inline.diff.text == case_with(project, diffFile="sleeps.diff").diff.text


@pytest.mark.parametrize(
    "lines",
    [
        ["a", "", "\tb  "],
        ["++ b/other.py", "-- a/other.py", "@@ -1 +1 @@"],
        ["```diff", "+x", "```"],
        ["a\x0cb\u2028c"],
    ],
)
@pytest.mark.parametrize("path", ["a.py", "my notes/b/設計 1.md"])
def test_a_file_is_added_line_for_line(project, path, lines):
    assert added_lines(case_with(project, files={path: "\n".join(lines)})) == {path: list(enumerate(lines, 1))}


def test_before_leaves_only_what_changed(project):
    before = {"a.py": "one\ntwo\n", "same.py": "x\n", "gone.py": "-- x\n"}
    case = case_with(project, before=before, files={"./a.py": "one\nnew\ntwo\n", "same.py": "x", "empty.py": ""})
    assert added_lines(case) == {"a.py": [(2, "new")], "empty.py": [], "gone.py": []}
    assert [file.path for file in case.diff.files if file.fate == "deleted"] == ["gone.py"]


@pytest.mark.parametrize("refs", [{"commit": "topic"}, {"from": "trunk", "to": "topic"}])
def test_a_repository_gives_the_change_and_the_place(project, refs):
    project.repository()
    case = case_with(project, repo="repo", expected=[{"at": "sleep"}], **refs)
    assert added_lines(case) == {"src/job.py": [(2, "sleep(5)")]}
    assert (case.expected[0].file, case.expected[0].line) == ("src/job.py", 2)


def test_a_file_settles_which_line_is_meant(project):
    case = case_with(project, files=TWO_FILES, expected=[{"at": "sleep", "file": "./b.py"}], silentOn=[{"at": "stop"}])
    assert [(each.file, each.line) for each in (*case.expected, *case.silent_on)] == [("b.py", 1), ("b.py", 2)]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "it has no change"),
        ({"files": TWO_FILES, "diff": added("a.py", "x")}, 'both "diff" and "files"'),
        ({"diffFile": "sleeps.diff", "repo": ".", "commit": "HEAD"}, 'both "diffFile" and "repo"'),
        ({"diffFile": "sleeps.diff", "before": TWO_FILES}, "do not make a change: before, diffFile"),
        ({"repo": ".", "from": "trunk"}, "do not make a change: from, repo"),
        ({"diff": "sleep(5)"}, "no unified diff"),
        ({"files": TWO_FILES, "before": TWO_FILES}, 'the same as "before"'),
        ({"files": {"a.py": "x", "./a.py": "y"}}, "is the same file as"),
        ({"files": {"a\nb.py": "x"}}, "cannot be a file's path"),
        ({"files": {"../a.py": "x"}}, "cannot be a file's path"),
        ({"files": {"src/": "x"}}, "cannot be a file's path"),
        ({"files": {"a.py": None}}, "must be text"),
        ({"files": TWO_FILES, "expected": [{"at": "nap"}]}, 'no added line has "nap"'),
        ({"files": TWO_FILES, "before": {"a.py": "start()"}, "expected": [{"at": "start"}]}, "no added line"),
        ({"files": TWO_FILES, "expected": [{"at": "sleep"}]}, '2 added lines have "sleep" (a.py:2, b.py:1)'),
        ({"files": TWO_FILES, "expected": [{"at": "stop", "file": "c.py"}]}, 'the change has no file "c.py"'),
        ({"files": TWO_FILES, "expected": [{"at": "stop", "line": 2}]}, 'has a "line" too'),
        ({"files": TWO_FILES, "expected": [{"at": "stop", "endLine": 1}]}, '"at" is on line 2'),
        ({"files": TWO_FILES, "expected": [{"at": "start()\nsleep(5)"}]}, "several lines"),
        ({"files": TWO_FILES, "mustMatch": ["sleep("]}, '"mustMatch"'),
        ({"files": TWO_FILES, "mustIncludeAny": []}, '"mustIncludeAny"'),
        ({"files": TWO_FILES, "mustIncludeAny": ["a"], "expectNoFindings": True}, "contradicts"),
        ({"files": TWO_FILES, "knownFailure": True}, '"knownFailure"'),
    ],
)
def test_a_case_that_is_unclear_is_refused(project, keys, message):
    with pytest.raises(InputError) as raised:
        case_with(project, **keys)
    assert message in str(raised.value)
    assert raised.value.file.endswith("own.yaml")
    assert raised.value.place.startswith("line ")


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("at: sleep(5)", "at: nap(5)", 9),
        ("summary:", "sumary:", 10),
        ("expectNoFindings: true", "expectNoFindings: maybe", 19),
        ("  expectNoFindings", "\texpectNoFindings", 19),
        ("  expected:", "  files:", 8),
        ("a wait", "a sleep in the café", 11),
    ],
)
def test_an_error_names_its_line(project, old, new, line):
    with pytest.raises(InputError, match=rf"own.yaml, line {line}\b"):
        load(project.write("own.yaml", SUITE.replace(old, new)))


@pytest.mark.parametrize(
    ("keys", "passes"),
    [
        ({"mustIncludeAny": ["absent", "Wait for"]}, True),
        ({"mustIncludeAny": ["absent", "missing"]}, False),
        ({"mustMatch": [r"sleep\(\d\)", "job sleeps"]}, True),
        ({"mustMatch": [r"sleep\(\d\)", r"sleep\(\d\d\)"]}, False),
    ],
)
def test_phrases_and_patterns_check_the_findings(project, keys, passes):
    project.cases(keys)
    assert bool(codes(project.results(*CHECK, code=int(not passes))[0])) != passes


def test_a_case_may_turn_the_format_check_off(project):
    project.cases({}, {"formatCheck": False}, {"formatCheck": True})
    tool = project.tool("print('src/job.py:2: it sleeps')")
    assert [case["status"] for case in project.results(*CHECK, *tool, code=1)] == ["fail", "pass", "fail"]


def test_a_model_gets_the_context_and_not_the_answers(project, model):
    project.cases({"context": "The plan: poll less.", "expected": [{"at": "sleep", "summary": "It sleeps too long"}]})
    project.run(*CHECK, "--reviewer", "openai:m", env=model.env)
    assert "The plan: poll less." in json.dumps(model.requests)
    assert "too long" not in json.dumps(model.requests)


def test_a_command_gets_the_context(project):
    project.cases({"context": "The plan: poll less."})
    check = "assert 'poll less' in open(os.environ['RIVERCEVAL_CONTEXT']).read()"
    project.run(*CHECK, *project.tool(f"{check}\nprint('src/job.py:2: {LABELLED}')"))


@pytest.mark.parametrize(
    "saved",
    [
        SUITE.replace("\n", "\r\n").encode("utf-8-sig"),
        SUITE.replace("\n", "\r\n").encode("utf-16"),
        SUITE.replace("\n", "\r").encode(),
        SUITE.rstrip().encode(),
        f"---\n{SUITE}...\n".encode(),
        unicodedata.normalize("NFD", SUITE).encode(),
        SUITE.replace("src/job.py: |", "src\\job.py: |").encode(),
        json.dumps(yaml.safe_load(SUITE)).encode(),
    ],
    ids=["notepad", "powershell", "old mac", "no last line end", "markers", "decomposed", "backslash", "json"],
)
def test_a_suite_reads_the_same_however_it_was_saved(project, saved):
    def read(content):
        return [(case.name, case.diff.text, case.expected) for case in load(project.write("own.yaml", content))]

    assert read(saved) == read(SUITE)


def test_ten_thousand_cases_load(project):
    text = "".join(SUITE.replace("- name: a", f"- name: {number} a") for number in range(5_000))
    assert len(load(project.write("own.yaml", text))) == 10_000


def test_the_published_schema_accepts_our_suites_and_refuses_a_typo():
    def schema(name):
        return json.loads((ROOT / "riverceval/loader/schemas" / name).read_text("utf-8"))

    registry = Registry(retrieve=lambda name: Resource.from_contents(schema(name)))
    validator = Draft7Validator(schema("suite.schema.json"), registry=registry)
    manual = (ROOT / "docs/cases.md").read_text("utf-8").split('cases.yaml"\n')[1].partition("```")[0]
    for text in SUITE, manual, *(path.read_text("utf-8") for path in (ROOT / "riverceval").rglob("cases.yaml")):
        validator.validate(yaml.safe_load(text))
    assert not validator.is_valid(yaml.safe_load(SUITE.replace("summary", "sumary")))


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
