"""The closing line counts cases, and says each thing once."""

from support import CHECK, EVAL, SPOT, says


def test_errors_count_cases_and_not_their_repeats(project, served):
    project.cases({}, {})
    project.plans({}, {})
    served.answer = lambda prompt: "Who knows?"
    for command in (*EVAL, "--reviewer"), (*CHECK, "--reviewer"), ("planner", "plans", "--ranker"):
        assert " 2 errors" in project.run(*command, "openai:m", "--repeat", "3", code=3).stdout.splitlines()[-1]


def test_a_known_failure_that_passes_is_named_once_for_all_reviewers(project):
    project.cases({"expected": [SPOT], "knownFailure": "It is missed."})
    done = project.run(*EVAL, "--tool", f"a={says(2)}", "--tool", f"b={says(2)}", code=1)
    assert done.stdout.count("1 known failure passed") == 1
