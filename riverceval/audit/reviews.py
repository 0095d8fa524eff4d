"""Audits a review suite: breaks each rule in each way, tries blind reviewers, and looks for weak spots."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from riverceval.audit import Audited, diff_warnings, failing_already, mutant_of, target_of, with_progress
from riverceval.calls.caller import Progress, no_progress
from riverceval.errors import ReviewerError
from riverceval.globs import EVERY_FILE
from riverceval.judges.judge import Judge, make_judge, without_rubric
from riverceval.model.case import ReviewCase
from riverceval.model.finding import Finding
from riverceval.model.metrics import Counts
from riverceval.model.record import Record
from riverceval.model.results import Location
from riverceval.model.run import REMOVE_THE_RULE, BlindResult, Mutant, MutationTarget
from riverceval.model.skill import Catalogue, Rule, Skill
from riverceval.options import Options
from riverceval.options.groups import JudgeOptions
from riverceval.reviewers.built_in import GUESSES
from riverceval.rules.engine import apply_rules, without_idle_rules
from riverceval.runner.assignment import Assigner
from riverceval.runner.summary import blind_counts, blind_guesses
from riverceval.scoring.checks import Check, Strictness
from riverceval.text import clip, digest, plural, relative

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
_BLIND_REMEDIES = {
    "silent": "guard cases should pass silence; give any other case minFindings or a known defect",
    "middle-line": "lengthen the diff so that the defect is off the middle, or require a phrase with mustInclude",
    "every-line": "add harmless lines with expected or maxFindings, or require a phrase with mustInclude",
    "every-hunk": "add a hunk without a defect, and say in the summary what is wrong with this code in particular",
    "whole-file": "run with --max-span, or give the known defect a mustInclude phrase",
    "quoted-lines": "say in the summary what is wrong, and not only which names the line has",
}


class _Review(Record):
    case: ReviewCase
    skills: tuple[Skill, ...]
    findings: Sequence[Finding]
    passes: bool


class _RuleTester(Record):
    language: str
    max_span: int | None
    judge: Judge

    def review(self, case: ReviewCase, skills: tuple[Skill, ...]) -> _Review:
        assert case.diff
        try:
            findings = apply_rules(case.diff, skills, self.language).findings
        except ReviewerError:
            return _Review(case, skills, (), passes=False)
        verdict = self.judge.offline_verdict(case, findings)
        check = Check(case, findings, Strictness(max_span=self.max_span), verdict)
        return _Review(case, skills, findings, check.passes())

    def try_mutants(self, skills: Iterable[Skill], passing: Sequence[_Review]) -> Iterator[Mutant]:
        users = defaultdict(list)
        for review in passing:
            for skill in review.skills:
                for rule in skill.rules:
                    users[skill.id, rule.id].append(review)
        for skill in skills:
            for rule in skill.rules:
                target, source = MutationTarget(skill.id, rule.id), _location_of(skill, rule)
                for change, mutated, remedy in _mutations(rule):
                    again = (
                        self.review(each.case, _replaced(each.skills, rule, mutated))
                        for each in users[skill.id, rule.id]
                    )
                    killer = next((each.case.name for each in again if not each.passes), None)
                    yield mutant_of(target, change, killer, remedy, source)


def without_held_out_names(cases: Sequence[ReviewCase]) -> list[ReviewCase]:
    """Held-out cases go by numbers, in an order that does not tell which is which."""
    names = sorted((case.name for case in cases if case.held_out), key=digest)
    aliases = {name: f"held-out case {number}" for number, name in enumerate(names, 1)}
    return [case.replace(name=aliases[case.name]) if case.held_out else case for case in cases]


def audit_review_cases(
    every_case: Sequence[ReviewCase], catalogue: Catalogue, options: Options, progress: Progress = no_progress
) -> Audited:
    offline = JudgeOptions(spec="words") if options.judge.makes_calls else options.judge
    lack_a_file = any(case.has_unplaced_defects for case in every_case)
    judge = make_judge(offline, options.calls, every_case, some_defects_lack_a_file=lack_a_file)
    cases = [case for case in map(without_rubric, every_case) if not case.is_skipped]
    with_diffs = [case.in_phase(options.skills.phase) for case in cases if case.diff]
    assigner = Assigner(catalogue, options.skills.excluded_tags)
    skills = {case.name: assigner.skills_for(case) for case in with_diffs}

    # No mutation touches a pattern, so a rule that is idle stays idle, and a mutant's run need not grow with them.
    tester = _RuleTester(options.skills.lang, options.gates.max_span, judge)
    reviews = [
        tester.review(case, without_idle_rules(case.diff, skills[case.name]))
        for case in with_progress(with_diffs, progress)
        if case.diff
    ]
    passing = [review for review in reviews if review.passes]
    tried = list(tester.try_mutants(with_progress(catalogue.skills, progress), passing))
    named = {catalogue.id_of(name) for case in every_case for name in (case.own_skill, *case.skill_names)}
    left_out = dict.fromkeys(_unrelated_rules(catalogue, named, reviews, tried))
    mutants = [mutant for mutant in tried if target_of(mutant) not in left_out]

    related = named | {mutant.skill for mutant in mutants}
    audited = [skill for skill in catalogue.skills if skill.home != "builtin" or skill.id in related]
    # A case that is meant for a model fails under rules as a matter of course.
    for_rules = [case for case in with_diffs if mutants and not _has_only_prompts(skills[case.name])]
    with_rubrics = sum(bool(case.rubric) for case in every_case)
    return Audited(
        mutants=mutants,
        left_out=list(left_out),
        warnings=[
            *catalogue.warnings,
            *failing_already(for_rules, [review.case for review in passing]),
            *([f"the rubrics of {plural(with_rubrics, 'case')} are not audited"] if with_rubrics else []),
            *_untested_skills(with_diffs, skills, audited),
            *(warning for case in cases for warning in _untouched_lines(case, options.output.show_held_out)),
            *diff_warnings(cases),
            *_categories_not_held_out(cases),
        ],
        blind_reviewers=[
            _blind_result(name, with_diffs, judge, options.gates.max_span)
            for name in blind_guesses(list(GUESSES), judge)
        ],
        prompt_only=[skill.id for skill in audited if not skill.rules],
    )


def _mutations(rule: Rule) -> Iterator[tuple[str, Rule | None, str]]:
    """Each change in words, the rule after it, and the case that would notice it."""
    yield REMOVE_THE_RULE, None, "add a case that only this rule's finding can pass"
    if rule.files and rule.files != EVERY_FILE:
        wider = EVERY_FILE if set(rule.files) == set(rule.skill_globs) else ()
        remedy = f"{_GUARD}the pattern matches in a file outside `{_shown(rule.files)}`"
        yield "remove files", rule.replace(files=wider), remedy
    for key, (field, off, remedy) in _CONDITIONS.items():
        if value := getattr(rule, field):
            yield f"remove {key}", rule.replace(**{field: off}), remedy.format(_shown(value))


def _replaced(skills: Sequence[Skill], rule: Rule, mutated: Rule | None) -> tuple[Skill, ...]:
    return tuple(
        skill.replace(rules=tuple(filter(None, (mutated if each is rule else each for each in skill.rules))))
        for skill in skills
    )


def _location_of(skill: Skill, rule: Rule) -> Location:
    rules_file = skill.path.with_name("rules.yaml")
    found = re.search(rf"id\W+{re.escape(rule.id)}(?![\w-])", skill.rules_text)
    if not found or not rules_file.exists():  # borrowed from a built-in skill
        return Location(relative(skill.path))
    return Location(relative(rules_file), skill.rules_text.count("\n", 0, found.start()) + 1)


def _shown(value: object) -> str:
    return clip(", ".join(value) if isinstance(value, tuple) else " ".join(str(value).split()), 80)


def _has_only_prompts(skills: Sequence[Skill]) -> bool:
    return bool(skills) and not any(skill.rules for skill in skills)


def _unrelated_rules(
    catalogue: Catalogue, named: set[str], reviews: Sequence[_Review], mutants: Sequence[Mutant]
) -> Iterator[MutationTarget]:
    """The built-in rules that fire in no case and that no case needs, of skills that no case names."""
    used = {MutationTarget(each.skill or "", each.rule) for review in reviews for each in review.findings}
    used |= {target_of(mutant) for mutant in mutants if mutant.killed}
    for skill in catalogue.skills:
        targets = (MutationTarget(skill.id, rule.id) for rule in skill.rules if rule.built_in)
        yield from (target for target in targets if skill.id not in named and target not in used)


def _blind_result(name: str, cases: Sequence[ReviewCase], judge: Judge, max_span: int | None) -> BlindResult:
    """What a reviewer that never reads the code gets away with."""
    counts = list(blind_counts(name, cases, judge, max_span))
    passed = [case for case, own in zip(cases, counts, strict=True) if own.passed]
    return BlindResult.of(
        Counts.sum(counts),
        name=name,
        passes=tuple(case.name for case in passed),
        undeserved=tuple(case.name for case in passed if not case.is_guard),
        remedy=_BLIND_REMEDIES[name],
    )


def _untested_skills(
    cases: Sequence[ReviewCase], skills_of_case: Mapping[str, Sequence[Skill]], skills: Sequence[Skill]
) -> Iterator[str]:
    firing = {skill for case in cases if case.min_findings or case.expected for skill in skills_of_case[case.name]}
    guarded = {skill for case in cases if case.is_guard for skill in skills_of_case[case.name]}
    unreached = []
    for skill in skills:
        lacking = [kind for kind, tested in (("firing", firing), ("guard", guarded)) if skill not in tested]
        if len(lacking) == 2 and not skill.rules:
            unreached.append(skill.id)
        elif lacking:
            yield f'the skill "{skill.id}" has no {" case and no ".join(lacking)} case'
    if unreached:
        yield f"these skills have no rules, no firing case and no guard case: {', '.join(unreached)}"


def _untouched_lines(case: ReviewCase, show_held_out: bool) -> Iterator[str]:
    is_shown = show_held_out or not case.held_out
    if not case.diff:
        return
    for path in sorted({anchor.file for anchor in case.silent_on}.difference(case.diff.paths)):
        yield f'"{case.name}" has a silence anchor in {path if is_shown else "a file"}, which is not in the diff'
    touched: dict[str, set[int]] = {path: set() for path in case.diff.paths}
    for file in case.diff.files:
        for hunk in file.hunks:
            following = hunk.new_start
            for number, line in hunk.numbered():
                if line[0] != " ":  # a removal touches the line that takes its place
                    touched[file.path].add(number or following)
                following += number is not None
    for each in case.expected or ():
        if not each.file:
            continue
        lines = touched.get(each.file)
        if lines is None or (
            each.line and not any(each.line <= line <= (each.end_line or each.line) for line in lines)
        ):
            yield f'"{case.name}" expects {each.place if is_shown else "a place"}, which the diff does not touch'


def _categories_not_held_out(cases: Sequence[ReviewCase]) -> Iterator[str]:
    dev, held_out = (
        {each.category for case in cases if case.held_out == wanted for each in case.expected or () if each.category}
        for wanted in (False, True)
    )
    if any(case.held_out for case in cases):
        yield from (f'the held-out slice lacks the category "{category}"' for category in sorted(dev - held_out))
