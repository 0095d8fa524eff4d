import shlex
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import astuple

from riverceval.cli.terminal import progress_bar, say, tell
from riverceval.commands.mining import DEEPEN, Mined, mine
from riverceval.options import Options
from riverceval.reports.escaping import one_line
from riverceval.text import plural


def run(options: Options, operands: list[str]) -> int:
    for warning in options.warnings:
        tell("warning", warning)
    with progress_bar(unit="case") as progress:
        mined = mine(options, progress)
    if mined.harvest.is_shallow:
        tell("warning", "this is a shallow clone, so older fixes and faulty commits are missing", DEEPEN)
    for warning in mined.additions.warnings:
        tell("warning", warning)
    say("".join(f"{line}\n" for line in _report(mined, options)))
    return 0


def _report(mined: Mined, options: Options) -> Iterator[str]:
    suite, harvest, additions = astuple(mined)
    seen = "1 fix" if harvest.fixes_seen == 1 else f"{harvest.fixes_seen:,} fixes"
    yield f"Saw {seen}: kept {len(harvest.defects):,}, passed over {harvest.passed_over.total():,}."
    for basis, count in Counter(defect.basis for defect in harvest.defects).most_common():
        yield f"  kept        {count:>5,} by {basis}"
    for reason, count in harvest.passed_over.most_common():
        yield f"  passed over {count:>5,} {reason.value}"
    if harvest.reached_limit:
        yield f"Stopped at --limit {options.suite.limit}. There are more cases."
    yield ""
    added = plural(additions.new_cases, "new case")
    if additions.new_defects:
        added += f" and {plural(additions.new_defects, 'new defect')} in earlier cases"
    has = f"{one_line(str(suite))} has {plural(additions.cases, 'case')}"
    yield f"{has}." if additions.new_cases == additions.cases else f"{has}, with {added}."
    if additions.new_cases > 1:
        yield "About one case in five is held out: reports show it only in totals, until --show-held-out."
    if additions.left_out:
        yield f"Left out {plural(additions.left_out, 'defect')} that you had deleted. --fix REF brings one back."
    yield f"Next: riverceval eval --cases {one_line(shlex.quote(str(suite)))} --skills builtin --reviewer heuristic"
