import random

import pytest

from riverceval import limits
from riverceval.diffs.parser import parse_diff
from riverceval.errors import ReviewerError
from riverceval.loader.skills import load_catalogue
from riverceval.model.diff import Hunk
from riverceval.rules.engine import apply_rules
from riverceval.rules.matching import Passage
from riverceval.rules.scanner import Language
from riverceval.text import searchable

from support import added


def findings_on(project, text):
    return apply_rules(parse_diff(text, "a.diff"), load_catalogue([project.root / "skills"]).skills, "en")


def test_the_maximum_holds_across_files_and_later_ignored_hits_still_count(project):
    project.rules({"maxFindings": 1})
    lines = {"a": "sleep(1)", "b": "sleep(2)", "c": "sleep(3)  # riverceval:ignore sleep-call"}
    results = findings_on(project, "".join(added(f"src/{name}.py", line) for name, line in lines.items()))
    assert ([finding.file for finding in results.findings], results.ignored) == (["src/a.py"], 1)


def test_a_later_file_can_turn_a_rule_off(project):
    project.rules({"unlessChanged": ["tests/**"]})
    assert findings_on(project, added("src/a.py", "sleep(1)")).findings
    assert not findings_on(project, added("src/a.py", "sleep(1)") + added("tests/a.py", "pass")).findings


def test_the_time_limit_adds_up_over_the_files_of_a_change(project, monkeypatch):
    project.rules({"pattern": "(s|ss)+$"})
    monkeypatch.setattr(limits, "pattern_seconds", lambda _: 0.2)
    with pytest.raises(ReviewerError, match="time limit"):
        findings_on(project, "".join(added(f"src/{number}.py", "s" * 20 + "!") for number in range(2_000)))


def test_the_lines_with_a_keyword_are_those_that_a_plain_look_finds():
    chance = random.Random(0)
    for _ in range(300):
        lines = [chance.choice("++ -") + "".join(chance.choices("aAb é", k=chance.randrange(5))) for _ in range(6)]
        keywords = [searchable(each) for each in chance.sample(["a", "ab", "b ", "é", "aa"], 2)]
        kept = [searchable(line) for line in lines if line[0] != "-"]
        plain = [index for index, line in enumerate(kept) if any(keyword in line for keyword in keywords)]
        assert Passage(Language.PYTHON, Hunk(1, 1, "\n".join(lines))).lines_with(keywords) == plain
