import json

import pytest

from support import HOME

EVAL = {"id": 1, "prompt": "Check my handler.", "expected_output": "It flags the nap.", "files": ["evals/files/a.py"]}
JUDGE = """\
import json, sys
question = json.load(sys.stdin)
print(json.dumps({"matches": [], "rubric": [{"pass": "nap" in each} for each in question["rubric"]]}))
"""
ASKED = ("fixtures", "--tool", 't=echo "You said: $RIVERCEVAL_PROMPT"', "--judge-command", "python3 judge.py")


@pytest.fixture
def evals(library):
    (library.root / HOME / "cases.yaml").unlink()
    library.write(f"{HOME}/evals/files/a.py", "nap(3)\n")
    library.write("judge.py", JUDGE)
    library.write_evals = lambda *items: library.write(f"{HOME}/evals/evals.json", {"skill_name": "x", "evals": items})
    return library


def test_expectations_are_the_rubric_and_else_the_expected_output_is(evals):
    evals.write_evals(
        EVAL,
        {**EVAL, "id": 2, "expectations": ["It names the nap", "It is polite"]},
        {**EVAL, "id": 3, "name": "objects", "files": [], "assertions": [{"text": "It names the nap"}]},
    )
    cases = evals.json(*ASKED, code=1)["reviewers"][0]["cases"]
    assert [(case["name"], case["status"], len(case["rubric"])) for case in cases] == [
        ("no-sleep: eval 1", "pass", 1),
        ("no-sleep: eval 2", "fail", 2),
        ("no-sleep: objects", "pass", 1),
    ]


def test_a_model_gets_the_request_and_the_files_but_no_expectation(evals):
    evals.write(f"{HOME}/evals/files/fix.patch", evals.read("waits.diff"))
    evals.write(f"{HOME}/evals/files/logo.png", b"\x89PNG\0\1")
    evals.write_evals({**EVAL, "files": ["evals/files"]})
    arguments = ("--cases", f"{HOME}/evals/evals.json", "--reviewer", "openai:m", "--show-prompt", "eval 1")
    prompt = evals.run("fixtures", *arguments).stdout
    assert all(text in prompt for text in ("Check my handler.", "Flag sleeps.", "+nap(3)", "+done.wait()", "logo.png"))
    assert "It flags the nap." not in prompt


def test_an_edited_request_makes_a_recording_stale(evals):
    evals.write_evals(EVAL)
    evals.run(*ASKED, "--recordings", "tapes")
    assert "You said: Check my handler." in "".join(path.read_text() for path in evals.root.glob("tapes/*/*"))
    evals.write_evals({**EVAL, "prompt": "Look again."})
    assert "the case's prompt changed" in evals.run(*ASKED, "--recordings", "tapes", "--replay", code=3).stdout


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"expected_output": ""}, "it expects nothing"),
        ({"expectation": ["x"]}, 'unknown key "expectation"'),
        ({"files": ["evals/files/b.py"]}, "no such file"),
        ({"prompt": None}, '"prompt"'),
    ],
)
def test_what_could_not_be_honoured_is_refused_with_its_place(evals, change, cause):
    evals.write_evals(EVAL, {**EVAL, "id": 2, **change})
    error = evals.error(*ASKED)
    assert (cause in error, "evals.json" in error, 'case 2 "eval 2"' in error) == (True, True, True), error


def test_a_case_of_our_own_may_have_a_prompt(project):
    project.cases({"prompt": "Only the jobs, please.", "mustInclude": ["Only the jobs"], "formatCheck": False})
    tool = 't=echo "src/job.py:2: $RIVERCEVAL_PROMPT"'
    assert (
        json.loads(project.run("fixtures", "--cases", "cases.json", "--tool", tool, "--json").stdout)["status"]
        == "pass"
    )
