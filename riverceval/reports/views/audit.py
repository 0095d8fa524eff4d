"""The report of `audit`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from riverceval.model.audit_run import AuditRun, MutantResult
from riverceval.model.metrics import percent
from riverceval.model.run import Problem
from riverceval.reports.report import Cell, Entry, Report, Section, Table
from riverceval.reports.views.scorecard import share
from riverceval.text import clip, plural


def audit_report(run: AuditRun) -> Report:
    rows: list[list[str | Cell]] = [
        [
            blind.name,
            *(share(blind.counts.ratios()[name], best=None) for name in ("precision", "recall", "f1")),
            f"{len(blind.passes):,} of {blind.counts.cases:,}",
        ]
        for blind in run.blind
    ]
    header = ["reviewer", "precision", "recall", "F1", "cases passed"]
    note = "These never read the code. Silence should pass the guard cases, and nothing else."
    sections = [
        Section(f"Passed by {each.name}: {each.remedy}", each.undeserved) for each in run.blind if each.undeserved
    ]
    if run.warnings:
        sections.append(Section("Suite warnings", run.warnings))
    sections += _not_mutated(run)
    return Report(
        run=run,
        title="riverceval audit",
        subject=", ".join(run.suites),
        status=run.status,
        summary=f"{_headline(run)}, {plural(len(run.warnings), 'suite warning')}",
        answer=_answer(run),
        gates=run.gates,
        tables=[Table("Blind reviewers", header, rows, note)] if rows else [],
        sections=sections,
        entries=list(_entries(run.mutants)),
        entry_noun="Mutants",
        words={"fail": "survived", "pass": "killed"},
    )


def _answer(run: AuditRun) -> str:
    killed, total = map(int, run.score)
    if not total:
        headline = _headline(run)
        return f"There is {headline}." if run.blind else f"{headline.capitalize()}."
    share_of = "all" if killed == total > 1 else f"{killed:,} of"
    return f"The cases notice {share_of} {plural(total, 'mutant')}, each a deliberate fault in a skill."


def _headline(run: AuditRun) -> str:
    killed, total = map(int, run.score)
    if total:
        return f"{killed:,} of {plural(total, 'mutant')} killed ({percent(run.score.value)})"
    if not run.blind:
        return "the dataset has no skill to mutate"
    fooled = len({name for blind in run.blind for name in blind.undeserved})
    return f"no rule to mutate; a blind reviewer passes {plural(fooled, 'case')} that should need a real finding"


def _not_mutated(run: AuditRun) -> Iterator[Section]:
    if run.prompt_only:
        yield Section(
            f"Only a prompt, with no rule to mutate: {clip(', '.join(run.prompt_only), 300)}",
            [
                "The audit calls no model. It tried their cases with blind reviewers, and looked for weak spots.",
                "To see whether the cases need each prompt: riverceval fixtures --reviewer openai:MODEL --ablate",
                "To audit when each skill is selected, give it a planner dataset with --dataset.",
            ],
        )
    if run.left_out:
        rules = Counter(skill for skill, rule in run.left_out if rule)
        skills = [skill for skill, rule in run.left_out if not rule]
        lines = [f"{plural(count, 'rule')} of {skill}" for skill, count in rules.items()]
        lines += [f"the selection of {', '.join(skills)}"] if skills else []
        yield Section("Left out, because they are built in and no case names or needs them", lines)


def _entries(mutants: Sequence[MutantResult]) -> Iterator[Entry]:
    for (skill, _), group in groupby(mutants, key=lambda mutant: (mutant.skill, mutant.rule is None)):
        own = list(group)
        rules = list(dict.fromkeys(mutant.rule for mutant in own if mutant.rule))
        if len(rules) > 1 and not any(mutant.killed_by for mutant in own):  # one cause, so one entry
            problem = Problem("survived", f"no passing case depends on it; add a firing case for {', '.join(rules)}")
            name = f"{skill}: all {len(own)} mutants"
            yield Entry(name=name, status="fail", source=own[0].source, problems=[problem], weight=len(own))
        else:
            yield from map(_entry, own)


def _entry(mutant: MutantResult) -> Entry:
    return Entry(
        name=f"{'/'.join(filter(None, (mutant.skill, mutant.rule)))}: {mutant.change}",
        status="pass" if mutant.killed_by else "fail",
        source=mutant.source,
        problems=[] if mutant.killed_by else [Problem("survived", mutant.remedy)],
        notes=[("killed by", mutant.killed_by)] if mutant.killed_by else [],
    )
