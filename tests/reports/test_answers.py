"""What a reader is told first, in the terminal."""

import re

import pytest

from support import CHECK, EVAL, HOME, SKILL, SPOT, commit_all, heeds

HIT = [{**SPOT, "message": "it sleeps"}]


def finding(project, name, hits, cases, **stats):
    replies = {f"c{n}": {"findings": HIT if n in hits else [], "stats": stats} for n in range(cases)}
    return "--reviewer", f"{name}={project.saved(replies, name)[1]}"


def suite_of(project, cases):
    project.cases(*[{"expected": [SPOT]}] * cases)


def test_the_leader_is_tested_against_the_runner_up_whoever_was_typed_first(project):
    suite_of(project, 20)
    weak, beta = finding(project, "weak", range(2), 20), finding(project, "beta", range(14), 20, costUsd=0.07)
    alpha = finding(project, "alpha", range(16), 20, costUsd=0.2)
    text = project.run(*EVAL, *weak, *beta, *alpha, "--out", "run.json").stdout
    lead = "alpha leads beta by 6.5 points of F1, which could be chance"
    assert lead in text.split("\n")[2] and lead in text.strip().split("\n")[-1]
    assert "weak is behind by more than chance" in text and "$0.2500 with alpha, and $0.1000 with beta" in text
    assert re.findall(r"(?m)^(alpha|beta|weak) ", text.partition("Scorecard")[2]) == ["alpha", "beta", "weak"]
    assert text.count("\nFAIL ") == 3 and text.rindex("\nFAIL ") < text.index("Scorecard")
    run = project.json(*EVAL, *weak, *beta, *alpha)
    assert [each["name"] for each in run["reviewers"]] == ["weak", "beta", "alpha"]
    assert [(each["name"], each["verdict"]) for each in run["ranking"]["leads"]] == [
        ("beta", "inconclusive"),
        ("weak", "better"),
    ]
    compared = project.run("compare", "run.json").stdout
    assert lead in compared and not re.search("regress|broke|fixed", compared, re.IGNORECASE)


def test_a_lead_that_comes_from_crashes_is_not_called_real(project):
    suite_of(project, 10)
    alpha, beta = finding(project, "alpha", range(10), 10), finding(project, "beta", range(10), 2)
    text = project.run(*EVAL, *alpha, *beta, code=3).stdout
    assert "but they tie on the 2 cases that both finished" in text and "beta in 8 cases" in text
    down = project.run(*EVAL, "--tool", "down=exit 1", *finding(project, "mute", [], 10), code=3).stdout
    assert down.split("\n")[2] == "Every review by down ended in an error."
    assert re.search(r"(?m)^mute .* leader$", down)


def test_errors_come_before_the_score_and_the_comparison(project):
    suite_of(project, 4)
    project.run(*EVAL, *finding(project, "a", range(4), 4), "--out", "run.json")
    text = project.run(*EVAL, *finding(project, "b", range(3), 3), "--compare", "run.json", code=3).stdout
    assert text.split("\n")[2:4] == [
        "1 of 4 cases ended in an error.",
        "Apart from that: Against run.json, no result changed: 3 cases still passing.",
    ]
    text = project.run(*EVAL, "--tool", "down=exit 1", "--compare", "run.json", code=3).stdout
    assert text.split("\n")[3] == "No case could be compared with run.json."


def test_nobody_is_the_leader_of_a_tie(project):
    suite_of(project, 4)
    text = project.run(*EVAL, *finding(project, "a", [0], 4), *finding(project, "b", [1], 4)).stdout
    assert re.findall(r"(?m)^([ab]) .* (tied|leader)$", text) == [("a", "tied"), ("b", "tied")]


def test_two_runs_of_different_reviewers_name_the_leader_in_either_order(project):
    suite_of(project, 4)
    for name, hits in ("a", 4), ("b", 2):
        project.run(*EVAL, *finding(project, name, range(hits), 4), "--out", f"{name}.json")
    lead = "a leads b by 33.3 points of F1, which could be chance."
    assert lead in project.run("compare", "a.json", "b.json", code=1).stdout
    assert lead in project.run("compare", "b.json", "a.json").stdout


def test_a_small_suite_is_told_how_many_cases_a_verdict_would_take(project):
    suite_of(project, 4)
    text = project.run(*EVAL, *finding(project, "a", range(4), 4), *finding(project, "b", range(2), 4)).stdout
    assert "4 cases are too few for any verdict" in text
    needed = int(re.search(r"about (\d+) cases", text)[1])
    suite_of(project, needed)
    reviewers = *finding(project, "a", range(needed), needed), *finding(project, "b", range(needed // 2), needed)
    assert "unlikely to be chance" in project.run(*EVAL, *reviewers).stdout


def test_identical_runs_get_one_line_and_no_green_tick_for_a_failure(project):
    suite_of(project, 5)
    project.run(*EVAL, *finding(project, "a", range(2), 5), "--out", "run.json")
    text = project.run("compare", "run.json", "run.json", "-o", "junit=junit.xml").stdout
    assert text.split("\n")[1:] == [
        "",
        "PASS no result changed: 2 cases still passing and 3 still failing; 0 cases regressed",
        "",
    ]
    assert project.read("junit.xml").count("<skipped") == 3


@pytest.mark.parametrize("command", [CHECK, EVAL])
def test_an_edit_is_told_what_it_fixed_and_broke_and_what_it_costs(project, command):
    suite_of(project, 4)
    lenient = ["--no-format-check"] if command == CHECK else []
    before = finding(project, "a", [0, 1], 4, inputTokens=100, costUsd=0.25)
    project.run(*command, *lenient, *before, "--out", "run.json", code=int(command == CHECK))
    after = finding(project, "a", [0, 2], 4, inputTokens=150, costUsd=0.5)
    text = project.run(*command, *lenient, *after, "--compare", "run.json", "--out", "new.json", code=1).stdout
    assert text.split("\n")[2] == "Against run.json, 1 case is fixed and 1 broke."
    assert "from 400 to 600 (+50%) and cost from $1.00 to $2.00 (+100%)" in text
    assert "FAIL c1 (broke)" in text and "before: src/job.py:2: it sleeps\n  after: no findings" in text
    comparison = project.json("compare", "run.json", "new.json", code=1)
    labels = [comparison[key] for key in ("fixed", "broke", "stillFailing", "stillPassing")]
    assert labels == [["c2"], ["c1"], ["c3"], ["c0"]]


def test_repeats_are_not_counted_as_cases(project):
    suite_of(project, 2)
    tool = project.tool(
        "once = os.environ['RIVERCEVAL_PROJECT'] + '/once'\n"
        "print(json.dumps([SPOT] if os.path.exists(once) else []))\nopen(once, 'w')"
    )
    done = project.run(*CHECK, *tool, "--repeat", "3", "-j", "1", "--no-format-check", code=1)
    assert "FAIL 1 of 2 cases passed all 3 repeats (5 of 6 repeats passed)" in done.stdout
    assert "6 cases" not in done.stdout


def test_stale_recordings_come_before_the_cases_that_could_be_compared(library, model):
    arguments = ("fixtures", "--reviewer", "openai:m", "--recordings", "recordings")
    library.write(".claude/skills/other/SKILL.md", "---\ndescription: Other.\n---\nFlag nothing.\n")
    library.write(".claude/skills/other/cases.yaml", "- {name: quiet, files: {a.py: x}, expectNoFindings: true}\n")
    model.answer = heeds("Flag sleeps")
    library.run(*arguments, "--ablate", env=model.env)
    commit_all(library.root)
    library.write(f"{HOME}/SKILL.md", SKILL + "And more.\n")
    text = library.run(*arguments, "--against", "main", "--replay", code=3).stdout
    assert text.split("\n")[2] == "2 of 3 cases lacked a current recording."
    assert text.count('the skill "no-sleep" changed') == 2


def test_the_triage_hint_counts_and_reaches_held_out_findings(project):
    project.cases({"expected": [SPOT], "partial": True}, {"expected": [SPOT], "partial": True, "heldOut": True})
    other = [{**SPOT, "line": 5, "message": "the report is lost"}]
    text = project.run(*EVAL, *project.saved({"c0": other, "c1": other}), "--out", "run.json").stdout
    assert "2 unlabelled findings: riverceval triage run.json --show-held-out" in text
    assert "floor: middle-line" in text  # every-line would have all the recall there is


def test_a_near_miss_is_one_change_in_a_comparison(project):
    project.cases({"expected": [{**SPOT, "minSeverity": "high"}]})
    project.run(*EVAL, *project.saved({"c0": [{**HIT[0], "severity": "high"}]}), "--out", "run.json")
    text = project.run(*EVAL, *project.saved({"c0": [{**HIT[0], "severity": "low"}]}), "--compare", "run.json", code=1)
    assert "  c0: missed src/job.py:2 (low-severity)\n" in text.stdout
    assert "before: [high] src/job.py:2: it sleeps\n  after: [low] src/job.py:2" in text.stdout
