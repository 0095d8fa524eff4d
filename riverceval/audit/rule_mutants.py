"""Breaks each rule in each way, and sees whether a review case notices."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from riverceval.core.audit_run import MutantResult
from riverceval.core.case import Source
from riverceval.core.globs import EVERY_FILE
from riverceval.core.skill import Catalogue, Rule, Skill
from riverceval.core.text import clip, relative, searchable
from riverceval.errors import ReviewerError
from riverceval.judges.base import Judge
from riverceval.pipeline.plan import Assignment
from riverceval.reviewers.heuristic import Heuristic
from riverceval.scoring.checks import Strictness, check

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


class _Mutation(NamedTuple):
    change: str
    rule: Rule | None
    remedy: str


class Tester(NamedTuple):
    reviewer: Heuristic
    strictness: Strictness
    judge: Judge

    def passes(self, assignment: Assignment) -> bool:
        try:
            findings = self.reviewer.review(assignment.request()).findings or ()
        except ReviewerError:
            return False
        verdict = self.judge.offline_verdict(assignment.case, findings)
        return not check(assignment.case, findings, self.strictness, assignment.unselected, verdict).problems

    def try_mutants(self, catalogue: Catalogue, passing: Sequence[Assignment]) -> Iterator[MutantResult]:
        users = defaultdict(list)
        for assignment in passing:
            lowered_diff = searchable(assignment.case.diff.text) if assignment.case.diff else ""
            for skill in assignment.skills:
                users[skill].append((assignment, lowered_diff))
        for skill in catalogue.skills:
            for rule in skill.rules:
                affected = [each for each, lowered_diff in users[skill] if rule.may_match(lowered_diff)]
                source = _source(skill, rule)
                for change, changed, remedy in _mutations(rule):
                    mutant = skill._replace(
                        rules=tuple(filter(None, (changed if r is rule else r for r in skill.rules)))
                    )
                    killers = (each.case.name for each in affected if not self.passes(_with(each, skill, mutant)))
                    yield MutantResult(skill.id, rule.id, change, next(killers, None), remedy, source)


def _mutations(rule: Rule) -> Iterator[_Mutation]:
    yield _Mutation("remove the rule", None, "add a case that only this rule's finding can pass")
    if rule.files and rule.files != EVERY_FILE:
        wider = EVERY_FILE if set(rule.files) == set(rule.skill_globs) else ()
        remedy = f"{_GUARD}the pattern matches in a file outside `{_shown(rule.files)}`"
        yield _Mutation("remove files", rule._replace(files=wider), remedy)
    for key, (field, off, remedy) in _CONDITIONS.items():
        if value := getattr(rule, field):
            yield _Mutation(f"remove {key}", rule._replace(**{field: off}), remedy.format(_shown(value)))


def _source(skill: Skill, rule: Rule) -> Source:
    rules_file = skill.path.with_name("rules.yaml")
    found = re.search(rf"id\W+{re.escape(rule.id)}(?![\w-])", skill.rules_text)
    if not found or not rules_file.exists():  # borrowed from a built-in skill
        return Source(relative(skill.path))
    return Source(relative(rules_file), skill.rules_text.count("\n", 0, found.start()) + 1)


def _with(assignment: Assignment, skill: Skill, mutant: Skill) -> Assignment:
    return assignment._replace(skills=tuple(mutant if each is skill else each for each in assignment.skills))


def _shown(value: object) -> str:
    return clip(", ".join(value) if isinstance(value, tuple) else " ".join(str(value).split()), 80)
