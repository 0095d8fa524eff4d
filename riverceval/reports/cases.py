"""A report's entries gathered by case, since several reviewers' entries are about the same one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from riverceval.model.run import WORST_FIRST, Problem
from riverceval.reports.report import Entry, Report
from riverceval.text import plural

_MOST_EXAMPLES = 3
_MOST_NAMED = 3


def by_case(entries: Iterable[Entry]) -> list[list[Entry]]:
    """Entries without a reviewer, such as mutants, stand alone even when two have one name."""
    cases: dict[object, list[Entry]] = defaultdict(list)
    for position, entry in enumerate(entries):
        cases[(entry.name, bool(entry.stands_for)) if entry.group else position].append(entry)
    return list(cases.values())


def examples(report: Report) -> tuple[str, list[Entry]]:
    """A title, and the worst few failed cases as one entry each."""
    failed = by_case(entry for entry in report.failures() if not entry.stands_for)
    worst = sorted(failed, key=_badness, reverse=True)[:_MOST_EXAMPLES]
    totals = (entry.stands_for for entry in report.entries if entry.stands_for)
    held_out = sum(any(each.status == "fail" for each in case) for case in zip(*totals, strict=False))
    title = ""
    if len(failed) > len(worst) or held_out:
        of_them = f", {held_out:,} of them held out" if held_out else ""
        title = f"{plural(len(failed) + held_out, 'case')} {report.examples_of}{of_them}." + (
            " The worst:" if worst else ""
        )
    reviewers = len({entry.group for entry in report.entries})
    return title, [case[0] if len(case) == 1 else _merged(case, reviewers) for case in worst]


def _names_of(who: Sequence[str], out_of: int) -> str:
    if len(who) <= _MOST_NAMED:
        return ", ".join(who)
    return f"all {out_of}" if len(who) == out_of else f"{len(who)} of {out_of}"


def _badness(case: Sequence[Entry]) -> tuple[bool, bool, bool, int, int, int]:
    problems = [problem for entry in case for problem in entry.problems]
    return (
        any(entry.status == "error" for entry in case),
        any(entry.outcome == "broke" for entry in case),
        any(entry.drift == "worse" for entry in case),
        sum(problem.expected is not None for problem in problems),
        len(case),
        len(problems),
    )


def _merged(case: Sequence[Entry], reviewers: int) -> Entry:
    """Errors come first, and then what most of the reviewers got wrong."""
    defects = next(filter(None, (entry.marks().defects for entry in case)), ())
    who: dict[Problem, dict[str, None]] = defaultdict(dict)
    errors, false_positives = set(), Counter[str]()
    for entry in case:
        for problem in entry.problems:
            if problem.expected is not None and defects:
                shared = Problem("missed", defects[problem.expected].expected.title)
            elif problem.finding is not None and problem.expected is None:
                false_positives[entry.group] += 1
                continue
            else:
                shared = problem
            is_near = shared is not problem and problem.finding is not None
            aside = problem.code if is_near else entry.side_label
            who[shared][f"{entry.group} ({aside})" if aside else entry.group] = None
            if entry.status == "error":
                errors.add(shared)
    problems = [
        problem.replace(message=f"[{_names_of(list(who[problem]), reviewers)}] {problem.message}")
        for problem in sorted(who, key=lambda problem: (problem not in errors, -len(who[problem])))
    ]
    if false_positives:
        counts = ", ".join(f"{name} {count:,}" for name, count in false_positives.most_common())
        problems.append(Problem("false positives", counts))
    status = min((entry.status for entry in case), key=WORST_FIRST.index)
    return Entry(case[0].name, status, source=case[0].source, problems=problems)
