"""A team's repository of skills, and the edits that people make to one, harmful and harmless."""

import json
import re
import shutil
from dataclasses import dataclass, field

from support import RULE, commit_all, git

PLACES = ("skills", ".claude/skills")
# The first reads the checklists of the skills that it is handed, and the second finds its own.
SCRIPTS = {
    "handed": 'for skill in $RIVERCEVAL_SKILLS; do cat "${skill%/*}/checklist.md"; done',
    "agent": "cat skills/*/checklist.md .claude/skills/*/checklist.md 2>/dev/null",
}
FLAG_CALLS = """\
flag_calls() {
  for word in $(sed -n 's/^Flag calls to //p'); do
    if grep -q "^+$word()" "$RIVERCEVAL_DIFF"; then echo "src/a.py:1: $word is called"; return; fi
  done
  echo NO_ISSUES
}
"""


def obeys_the_checklist(prompt):
    words = [word for word in re.findall(r"Flag calls to (\w+)", prompt) if f"{word}()" in prompt]
    return json.dumps([{"file": "src/a.py", "line": 1, "message": f"{word} is called"} for word in words[:1]])


@dataclass
class Skill:
    name: str
    words: list
    cases: dict = field(default_factory=dict)
    """By name: the word that each calls, and its checks."""
    text: str = "Follow [the checklist](checklist.md)."
    globs: str = "src/**"
    has_rules: bool = True


class Team:
    def __init__(self, root, chance, reviewer):
        self.root, self.chance, self.reviewer = root, chance, reviewer
        self.project = root / chance.choice([".", "packages/app"])
        self.place, self.cases_file, self.library = chance.choice(PLACES), "cases.yaml", FLAG_CALLS
        self.skills = [Skill(name, [f"{name}_one", f"{name}_two"]) for name in ("sleep", "eval", "exit")]
        for skill in self.skills:
            skill.cases = {f"finds {word}": (word, {"expected": [{"at": word}]}) for word in skill.words}
            skill.cases["allows fine"] = ("fine", {"expectNoFindings": True})
        self.write()
        commit_all(root)

    @property
    def options(self):
        if self.reviewer in SCRIPTS:
            return {"tools": {"script": "sh review.sh"}}
        return {"reviewers": "openai:m" if self.reviewer == "model" else "heuristic"}

    def write(self):
        for place in PLACES:
            shutil.rmtree(self.project / place, ignore_errors=True)
        files = {"review.sh": f". ./library.sh\n{SCRIPTS.get(self.reviewer, 'true')} | flag_calls\n"}
        files["library.sh"] = self.library
        for skill in self.skills:
            home = f"{self.place}/{skill.name}"
            front = f"name: {skill.name}\ndescription: Bad calls.\napplyTo: ['{skill.globs}']"
            files[f"{home}/SKILL.md"] = f"---\n{front}\n---\n{skill.text}\n"
            files[f"{home}/checklist.md"] = "".join(f"Flag calls to {word}\n" for word in skill.words)
            if skill.has_rules:
                pattern = rf"\b({'|'.join(skill.words)})\("
                files[f"{home}/rules.yaml"] = json.dumps({"rules": [{**RULE, "pattern": pattern}]})
            if skill.cases:
                files[f"{home}/{self.cases_file}"] = json.dumps(
                    [
                        {"name": name, "files": {"src/a.py": f"{word}()\n"}, **checks}
                        for name, (word, checks) in skill.cases.items()
                    ]
                )
        for name, text in files.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text)

    def harm(self, skill):
        """Each of these breaks a case that passes on main. Returns what was done."""
        harms = ["lose a word", "flag what is fine", "apply nowhere", "delete the skill"]
        harms += {"heuristic": ["lose the rules"], "model": ["forget the checklist"]}.get(
            self.reviewer, ["break the script"]
        )
        harm = self.chance.choice(harms)
        match harm:
            case "lose a word":
                skill.words.pop()
            case "flag what is fine":
                skill.words.append("fine")
            case "apply nowhere":
                skill.globs = "lib/**"
            case "delete the skill":
                self.skills.remove(skill)
            case "lose the rules":
                skill.has_rules = False
            case "forget the checklist":
                skill.text = "Use your judgement."
            case "break the script":
                self.library = self.library.replace("^+", "^-")
        return harm

    def tidy(self, skill):
        """None of these changes what any reviewer finds. Returns what was done."""
        changes = ["reword", "rename the skill", "rename the cases", "add a case", "move the skills", "move the cases"]
        change = self.chance.choice([*changes, *["delete a case", "loosen a case", "delete all cases"] * 2])
        names = self.chance.sample(sorted(skill.cases), min(len(skill.cases), self.chance.randint(1, 2)))
        match change:
            case "reword":
                skill.text += " Be brief."
            case "rename the skill":
                skill.name = f"no-{skill.name}"
            case "rename the cases":
                skill.cases = {f"still {name}": case for name, case in skill.cases.items()}
            case "add a case":
                skill.cases["allows more"] = ("more", {"expectNoFindings": True})
            case "move the skills":
                self.place = next(place for place in PLACES if place != self.place)
            case "move the cases":
                self.cases_file = "cases.json"
            case "delete a case":
                skill.cases = {name: case for name, case in skill.cases.items() if name not in names}
            case "loosen a case":
                skill.cases |= {name: (skill.cases[name][0], {"minFindings": 0, "maxFindings": 5}) for name in names}
            case "delete all cases":
                skill.cases = {}
        return change

    def commit_on_a_branch_while_main_moves_on(self):
        git(self.root, "switch", "-qc", "edit")
        (self.root / "notes.txt").write_text("An edit.")
        commit_all(self.root)
        git(self.root, "switch", "-q", "main")
        git(self.root, "rm", "-qr", str(self.project / "review.sh"), *map(str, self.project.rglob("checklist.md")))
        commit_all(self.root)
        git(self.root, "switch", "-q", "edit")
