"""Seeded simulation of `improve`: how often the real loop calls an edit proven, with and without a true gain.

Run it with: python scripts/simulate_improve.py
"""

import json
import random
import tempfile
from contextlib import chdir
from pathlib import Path

from riverceval.calls.caller import Caller
from riverceval.calls.journal import journal_for
from riverceval.calls.responders import Kind, Responder
from riverceval.commands.suites import load_review_task
from riverceval.improving.editor import Question
from riverceval.improving.search import Search
from riverceval.model.finding import Finding
from riverceval.model.improvement import ImproveRun
from riverceval.model.reply import Reply
from riverceval.options.assembly import options_from
from riverceval.reviewers.base import Request, Reviewer

SEARCHES = 200
SEEN = 10
GAIN = 0.3
SKILL = "---\nname: skill\ndescription: Finds bugs.\n---\nFlag bugs.\nThe end.\n"


class NoisyReviewer(Reviewer):
    """Finds each case's defect by chance: between 20% and 70% with the original, and `gain` more with any edit."""

    kind = Kind.BLIND  # so it is asked in this thread, in a fixed order

    def __init__(self, chance: random.Random, gain: float) -> None:
        self._chance, self._gain = chance, gain
        self._ease: dict[str, float] = {}

    def ask(self, request: Request) -> Reply:
        ease = self._ease.setdefault(request.name, self._chance.uniform(0.2, 0.7))
        finds_it = self._chance.random() < ease + (request.skills[0].text != SKILL) * self._gain
        return Reply(findings=(Finding("app.py", 1, message="A bug."),) * finds_it)


class Editor(Responder[Question]):
    """Adds a new sentence in each round."""

    kind = Kind.BLIND

    def ask(self, question: Question) -> Reply:
        edit = {"file": "SKILL.md", "old": "The end.", "new": f"Rule {len(question.content['rejected'])}.\nThe end."}
        return Reply(text=json.dumps({"edits": [edit]}))


def simulate(held_out: int, gain: float, searches: int = SEARCHES) -> list[ImproveRun]:
    cases = [
        {"name": f"{n}", "files": {"app.py": f"bug({n})"}, "expected": [{"at": "bug("}], "heldOut": n >= SEEN}
        for n in range(SEEN + held_out)
    ]
    chance, runs = random.Random(f"{held_out} {gain}"), []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("skills/skill").mkdir(parents=True)
        Path("skills/skill/SKILL.md").write_text(SKILL, "utf-8")
        Path("skills/skill/cases.json").write_text(json.dumps(cases), "utf-8")
        options = options_from("improve", {"reviewers": "silent"})
        task = load_review_task(options)
        for _ in range(searches):
            task.variants = [task.variants[0].replace(responder=NoisyReviewer(chance, gain))]
            with journal_for(options) as journal:
                search = Search(task, task.catalogue.skills[0], Editor(), options)
                runs.append(search.run(Caller(options.calls, journal), watch=lambda run: None))
    return runs


def main() -> None:
    print(f"Of {SEARCHES} searches each, with {SEEN} seen cases:\n")
    print("| Held-out cases | True gain | An edit is kept | It is proven |\n|---|---|---|---|")
    for gain in 0, GAIN:
        for held_out in 10, 20, 50:
            runs = simulate(held_out, gain)
            kept, proven = sum(bool(run.patch) for run in runs), sum(run.proven for run in runs)
            print(f"| {held_out} | {gain:.0%} | {kept / SEARCHES:.1%} | {proven / SEARCHES:.1%} |", flush=True)


if __name__ == "__main__":
    main()
