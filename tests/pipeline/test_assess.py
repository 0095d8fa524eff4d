"""A run gives the same on one core as on several."""

import re
import shutil
import subprocess
import sys

import pytest

from support import CHECK, EVAL, SPOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

# So small that a dozen cases are worth three processes.
SMALL_BATCHES = """
reading._CASES_IN_A_BATCH = assess._TRIALS_IN_A_BATCH = 2
reading._BATCHES_WORTH_A_CORE = assess._BATCHES_WORTH_A_CORE = 1
"""
ON_CORES = """
import os, sys
from riverceval.cli.main import main
from riverceval.loader import inputs
from riverceval.loader.suites import reading
from riverceval.pipeline import assess
cores = int(sys.argv.pop(1))
os.sched_getaffinity = lambda pid: set(range(cores))
{shares}
os.register_at_fork(after_in_parent=lambda: open("forked", "w").close())
sys.exit(main())
"""


def on_one_and_on_three(project, *arguments, shares=SMALL_BATCHES):
    source, outputs = ON_CORES.format(shares=shares), []
    for cores in 1, 3:
        command = [sys.executable, "-c", source, str(cores), *arguments, "--json", "--no-save"]
        done = subprocess.run(command, cwd=project.root, capture_output=True, text=True, timeout=60)
        assert (project.root / "forked").exists() == (cores > 1)
        outputs.append((done.returncode, re.sub(r'"(durationMs|startedAt)".*', "", done.stdout), done.stderr))
    return outputs


def test_results_errors_and_warnings_are_the_same(project):
    kinds = [{"expected": [SPOT]}, {"expectNoFindings": True}, {"expected": [], "knownFailure": "it is noisy"}]
    project.cases(*kinds * 4)
    replies = [[{**SPOT, "message": "it sleeps", "severity": "odd"}], "prose", [], [{**SPOT, "line": 4}]]
    saved = project.saved({f"c{n}": replies[n % 4] for n in range(11)})
    one, three = on_one_and_on_three(project, *EVAL, *saved, "--reviewer", "heuristic", "--repeat", "2")
    assert one == three
    assert one[0] == 3 and 'on 3 cases: the severity "odd" is unknown' in one[2]


def test_a_suites_errors_are_all_told_in_their_order(project):
    project.cases(*[{}, {"diffFile": "gone.diff"}, {"minFindngs": 1, "phase": "never"}] * 4)
    one, three = on_one_and_on_three(project, *CHECK)
    assert one == three
    assert one[0] == 2 and one[2].count("error: ") == 12


@pytest.mark.parametrize("suite", ["cases.json", "suite"])
def test_a_skills_error_is_told_with_those_of_the_suite(project, suite):
    project.cases({}, {"diffFile": "gone.diff"})
    (project.root / "broken.md").write_text("---\nid: broken\nphase: never\n---\nLook for bugs.\n")
    (project.root / "suite").mkdir()
    shutil.copy(project.root / "cases.json", project.root / "suite")
    arguments = "fixtures", "--cases", suite, "--skills", "."
    one, three = on_one_and_on_three(project, *arguments, shares="inputs._BYTES_WORTH_A_CORE = 1")
    assert one == three
    assert one[0] == 2 and "gone.diff" in one[2] and "broken.md" in one[2]
