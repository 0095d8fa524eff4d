"""The view of `audit`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from riverceval.model.metrics import percent
from riverceval.model.results import Problem
from riverceval.model.run import REMOVE_THE_RULE, REMOVE_THE_SKILL, WIDEN_THE_SKILL, AuditRun, Mutant
from riverceval.reports.entries import Entry
from riverceval.reports.report import Cell, Line, Report, Section, Table
from riverceval.reports.views.answers import some_or_all
from riverceval.reports.views.scorecard import share_cell
from riverceval.text import listed, plural

_WHAT_IS_TESTED = {
    REMOVE_THE_RULE: "this rule",
    REMOVE_THE_SKILL: "that it is selected",
    WIDEN_THE_SKILL: "that its applyTo keeps it from other files",
}


def audit_view(run: AuditRun) -> Report:
    rows: list[list[str | Cell]] = [
        [
            blind.name,
            *(share_cell(score, best=None) for score in (blind.precision, blind.recall, blind.f1)),
            f"{len(blind.passes):,} of {blind.cases:,}",
        ]
        for blind in run.blind_reviewers
    ]
    header = ["reviewer", "precision", "recall", "F1", "cases passed"]
    note = "These never read the code. Silence should pass the guard cases, and nothing else."
    sections = [
        Section(f"Passed by {each.name}: {each.remedy}", each.undeserved)
        for each in run.blind_reviewers
        if each.undeserved
    ]
    if run.warnings:
        sections.append(Section("Suite warnings", run.warnings))
    sections += _not_mutated(run)
    summary, answer = _summary_and_answer(run)
    untested, caveats = _untested_rules(run.mutants), []
    on_top = [_entry(own[0]).replace(weight=len(own)) for own in untested.values()]
    if names := [entry.name for entry in on_top]:
        rules = sum(mutant.change == REMOVE_THE_RULE for mutant in run.mutants)
        are = "is" if len(names) == 1 else "are"
        answer, caveats = f"{len(names):,} of {plural(rules, 'rule')} {are} tested by no case.", [answer]
        sections.insert(
            0, Section(f"Untested rules ({len(names):,})", [Line(name) for name in names], links_cases=True)
        )
    return Report(
        run=run,
        title="riverceval audit",
        subject=", ".join(run.meta.suites),
        summary=f"{summary}, {plural(len(run.warnings), 'suite warning')}",
        answer=answer,
        caveats=caveats,
        tables=[Table("Blind reviewers", header, rows, note)] if rows else [],
        sections=sections,
        entries=[*on_top, *(_entry(each) for each in run.mutants if each.killed or _target(each) not in untested)],
        entry_noun="Mutants",
        words={"fail": "survived", "pass": "killed"},
    )


def _summary_and_answer(run: AuditRun) -> tuple[str, str]:
    killed, total = sum(mutant.killed for mutant in run.mutants), len(run.mutants)
    if total:
        answer = f"The cases notice {some_or_all(killed, total, 'mutant')}, each a deliberate fault in a skill."
        return f"{killed:,} of {plural(total, 'mutant')} killed ({percent(run.score)})", answer
    if not run.blind_reviewers:
        return "the dataset has no skill to mutate", "The dataset has no skill to mutate."
    fooled = len({name for blind in run.blind_reviewers for name in blind.undeserved})
    summary = f"no rule to mutate; a blind reviewer passes {plural(fooled, 'case')} that should need a real finding"
    return summary, f"There is {summary}."


def _not_mutated(run: AuditRun) -> Iterator[Section]:
    if run.prompt_only:
        yield Section(
            f"Only a prompt, with no rule to mutate: {listed(run.prompt_only)}",
            [
                "The audit calls no model. It tried their cases with blind reviewers, and looked for weak spots.",
                "To see whether the cases need each prompt: riverceval fixtures --reviewer openai:MODEL --ablate",
                "To audit when each skill is selected, give it a planner dataset with --dataset.",
            ],
        )
    if run.left_out:
        rules = Counter(target.skill for target in run.left_out if target.rule)
        skills = [target.skill for target in run.left_out if not target.rule]
        lines = [f"{plural(count, 'rule')} of {skill}" for skill, count in rules.items()]
        lines += [f"the selection of {', '.join(skills)}"] if skills else []
        yield Section("Left out, because they are built in and no case names or needs them", lines)


def _untested_rules(mutants: Sequence[Mutant]) -> dict[str, list[Mutant]]:
    """Each rule that could be removed unnoticed, with all its mutants that survived."""
    survivors = [mutant for mutant in mutants if not mutant.killed]
    by_rule: dict[str, list[Mutant]] = {_target(each): [] for each in survivors if each.change == REMOVE_THE_RULE}
    for mutant in survivors:
        by_rule.get(_target(mutant), []).append(mutant)
    return by_rule


def _target(mutant: Mutant) -> str:
    return "/".join(filter(None, (mutant.skill, mutant.rule)))


def _entry(mutant: Mutant) -> Entry:
    """It is named for what is tested, since the change itself would read as advice."""
    what = _WHAT_IS_TESTED.get(mutant.change) or f"its {mutant.change.removeprefix('remove ')}"
    return Entry(
        name=f"{_target(mutant)}: {'a' if mutant.killed else 'no'} case tests {what}",
        status="pass" if mutant.killed else "fail",
        source=mutant.source,
        problems=[] if mutant.killed else [Problem("survived", mutant.remedy or "")],
        notes=[("killed by", mutant.killed_by)] if mutant.killed_by else [],
    )
