"""Breaks each rule in each way, and sees whether a review case notices."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import astuple

from riverceval.errors import ReviewerError
from riverceval.globs import EVERY_FILE
from riverceval.judges.base import Judge
from riverceval.model.audit_run import MutantResult
from riverceval.model.case import Source
from riverceval.model.finding import Finding
from riverceval.model.record import Record
from riverceval.model.skill import Rule, Skill
from riverceval.reviewers.heuristic import Heuristic
from riverceval.rules.pruning import without_idle_rules
from riverceval.runner.plan import Assignment
from riverceval.scoring.checks import Strictness, check
from riverceval.text import clip, relative

_GUARD = "add a guard case where "
# For each condition: its field, the value that turns it off, and the case that needs it.
_CONDITIONS: dict[str, tuple[str, Any, str]] = {
    "unless": ("unless", "", _GUARD + "`{}` applies"),
    "excludeFiles": ("exclude_files", (), _GUARD + "the pattern matches in a file under `{}`"),
    "unlessNear": ("unless_near", "", _GUARD + "`{}` stands near the matching line"),
    "unlessComment": ("unless_comment", "", _GUARD + "a comment on the matching line has `{}`"),
    "unlessCommentAbove": ("unless_comment_above", "", _GUARD + "a comment above the matching line has `{}`"),
    "ifFileHas": ("if_file_has", "", _GUARD + "the pattern matches in a file without `{}`"),
    "unlessFileHas": ("unless_file_has", "", _GUARD + "the pattern matches in a file that has `{}`"),
    "unlessChanged": ("unless_changed", (), _GUARD + "the pattern matches and a file under `{}` changes too"),
    "skipComments": ("skip_comments", False, _GUARD + "the pattern matches inside a comment"),
    "skipStrings": ("skip_strings", False, _GUARD + "the pattern matches inside a string"),
    "block.only": ("block_only", "", _GUARD + "the block has a line that is not `{}`"),
    "block.unless": ("block_unless", "", _GUARD + "the block has `{}`"),
    "secret": ("secret", False, "add `[hidden]` to a firing case's mustInclude, on a line that only this rule hides"),
    "maxFindings": ("max_findings", None, "add a case with more than {0} matches and maxFindings {0}"),
}


class _Mutation(Record):
    change: str
    rule: Rule | None
    remedy: str


class Review(Record):
    assignment: Assignment
    findings: Sequence[Finding]
    passes: bool


class Tester(Record):
    reviewer: Heuristic
    strictness: Strictness
    judge: Judge

    def review(self, assignment: Assignment) -> Review:
        try:
            findings = self.reviewer.review(assignment.request()).findings or ()
        except ReviewerError:
            return Review(assignment, (), passes=False)
        verdict = self.judge.offline_verdict(assignment.case, findings)
        problems = check(assignment.case, findings, self.strictness, assignment.unselected, verdict).problems
        return Review(assignment, findings, passes=not problems)

    def try_mutants(self, skills: Iterable[Skill], passing: Sequence[Assignment]) -> Iterator[MutantResult]:
        users = defaultdict(list)
        for assignment in passing:
            for skill in assignment.skills:
                for rule in skill.rules:
                    users[skill.id, rule.id].append(assignment)
        for skill in skills:
            for rule in skill.rules:
                source = _source(skill, rule)
                for change, changed, remedy in map(astuple, _mutations(rule)):
                    reviews = (self.review(_with(each, rule, changed)) for each in users[skill.id, rule.id])
                    killer = next((each.assignment.case.name for each in reviews if not each.passes), None)
                    yield MutantResult(skill.id, rule.id, change, killer, remedy, source)


def narrowed(assignment: Assignment) -> Assignment:
    """With only the rules that have a say in its review, so that a mutant's run does not grow with the catalogue.

    No mutation touches a pattern, so a rule that is idle here stays idle however it is mutated.
    """
    assert assignment.case.diff
    return assignment.replace(skills=without_idle_rules(assignment.case.diff, assignment.skills))


def _mutations(rule: Rule) -> Iterator[_Mutation]:
    yield _Mutation("remove the rule", None, "add a case that only this rule's finding can pass")
    if rule.files and rule.files != EVERY_FILE:
        wider = EVERY_FILE if set(rule.files) == set(rule.skill_globs) else ()
        remedy = f"{_GUARD}the pattern matches in a file outside `{_shown(rule.files)}`"
        yield _Mutation("remove files", rule.replace(files=wider), remedy)
    for key, (field, off, remedy) in _CONDITIONS.items():
        if value := getattr(rule, field):
            yield _Mutation(f"remove {key}", rule.replace(**{field: off}), remedy.format(_shown(value)))


def _source(skill: Skill, rule: Rule) -> Source:
    rules_file = skill.path.with_name("rules.yaml")
    found = re.search(rf"id\W+{re.escape(rule.id)}(?![\w-])", skill.rules_text)
    if not found or not rules_file.exists():  # borrowed from a built-in skill
        return Source(relative(skill.path))
    return Source(relative(rules_file), skill.rules_text.count("\n", 0, found.start()) + 1)


def _with(assignment: Assignment, rule: Rule, mutant: Rule | None) -> Assignment:
    skills = (
        skill.replace(rules=tuple(filter(None, (mutant if each is rule else each for each in skill.rules))))
        for skill in assignment.skills
    )
    return assignment.replace(skills=tuple(skills))


def _shown(value: object) -> str:
    return clip(", ".join(value) if isinstance(value, tuple) else " ".join(str(value).split()), 80)
