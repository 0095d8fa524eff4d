"""What to try about a kind of problem, where the problem has no hint of its own."""

from collections.abc import Sequence

_MISSES = ("not-found", "too-few-findings")
_NARROW = "narrow the rule or the instruction that flags it; if the finding is right, change what the case expects"
_HINTS = {
    **dict.fromkeys(("unexpected", "rejected", "guard-tripped", "too-many-findings", "silence"), _NARROW),
    "off-diff": "have the reviewer keep to the changed lines",
    "duplicate": "have the reviewer report each defect once",
    "missing-phrase": "have the reviewer say it, or take the phrase out of the case",
    "forbidden-phrase": "have the reviewer leave it out, or allow the phrase in the case",
    "rubric": "ask for it in the skill, or reword the rubric",
    "format": "have the reviewer label the parts of each finding, or turn the format check off",
    "skill-not-selected": "widen the skill's applyTo, phase or description until it fits the change",
    "wrong-top1": "make the expected skill fit the change more closely than the one that came first",
    "unwanted-skill": "narrow that skill's applyTo or description",
}


def what_to_try(code: str, skills: Sequence[str], *, got_worse: bool) -> str:
    """`skills` are those that the reviewer had. Empty for a problem that says it all."""
    if code not in _MISSES:
        return _HINTS.get(code, "")
    if not skills:
        return "check that the change alone shows the defect; if a finding does mean it, try another --judge"
    if got_worse:
        return "read what was said before, and bring back the rule or the instruction that led to it"
    if len(skills) > 1:
        return "check that the change alone shows the defect; if it does, add a rule or an instruction to a skill"
    return f'give {skills[0]} a rule or an instruction for it; if that must wait, mark the case with "knownFailure"'
