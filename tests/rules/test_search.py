import random

import pytest

from riverceval.diffs.parser import parse_diff
from riverceval.loader.skills import load_catalogue
from riverceval.model.diff import FileDiff, Hunk
from riverceval.rules import engine as search
from riverceval.rules import matching
from riverceval.rules.engine import apply_rules
from riverceval.rules.matching import SourceFile
from riverceval.text import searchable

from support import FIXTURES

DIFFS = [path.read_text("utf-8") for path in sorted((FIXTURES / "review-eval/diffs").glob("*.diff"))]


@pytest.mark.parametrize("seed", range(12))
def test_a_diff_gives_the_same_findings_in_parts_as_whole(seed, monkeypatch):
    chance, skills = random.Random(seed), load_catalogue(["builtin"]).skills
    text = "".join(chance.choices([each for each in DIFFS if each.startswith("diff --git")], k=8 + 2 * seed))
    lines = [
        line + "  # riverceval:ignore untested-logic" if line.startswith("+  ") and chance.random() < 0.2 else line
        for line in text.split("\n")
    ]
    diff = parse_diff("\n".join(lines), "a.diff")
    whole = apply_rules(diff, skills, "en")
    assert whole.findings
    monkeypatch.setattr(search, "PART_CHARACTERS", chance.choice([1, 300]))
    monkeypatch.setattr(search, "_SHORT_PART", 0)
    monkeypatch.setattr(matching, "_LONG_FILE", 0)
    assert apply_rules(diff, skills, "en") == whole


def test_the_lines_with_a_keyword_are_those_that_a_plain_look_finds():
    chance = random.Random(0)
    for _ in range(300):
        lines = [chance.choice("++ -") + "".join(chance.choices("aAb é", k=chance.randrange(5))) for _ in range(6)]
        keywords = [searchable(each) for each in chance.sample(["a", "ab", "b ", "é", "aa"], 2)]
        (passage,) = SourceFile(FileDiff("a", (Hunk(1, 1, "\n".join(lines)),), "")).passages()
        kept = [searchable(line) for line in lines if line[0] != "-"]
        plain = [index for index, line in enumerate(kept) if any(keyword in line for keyword in keywords)]
        assert passage.lines_with(keywords) == plain
