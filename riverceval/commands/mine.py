"""`mine`: makes a suite from the bugs that a repository's history has fixed."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from riverceval.calls.caller import Progress, no_progress
from riverceval.errors import InputError
from riverceval.git.commits import top_level
from riverceval.mining.messages import Reason
from riverceval.mining.suite import Additions, add_to_suite, check_suite
from riverceval.mining.tracing import Harvest, search
from riverceval.model.record import Record
from riverceval.options import Options
from riverceval.text import plural

_DEEPEN = "run `git fetch --unshallow` there, or in CI check out with fetch-depth: 0"


class Mined(Record):
    """What a search found, and what that added to the suite."""

    suite: Path
    harvest: Harvest
    additions: Additions

    def warnings(self) -> Iterator[tuple[str, str]]:
        """Each with its hint."""
        if self.harvest.is_shallow:
            yield "this is a shallow clone, so older fixes and faulty commits are missing", _DEEPEN
        yield from ((warning, "") for warning in self.additions.warnings)

    def summary(self, limit: int | None) -> Iterator[str]:
        """The lines to print."""
        harvest, additions = self.harvest, self.additions
        seen = "1 fix" if harvest.fixes_seen == 1 else f"{harvest.fixes_seen:,} fixes"
        yield f"Saw {seen}: kept {len(harvest.defects):,}, passed over {harvest.passed_over.total():,}."
        for basis, count in Counter(defect.basis for defect in harvest.defects).most_common():
            yield f"  kept        {count:>5,} by {basis}"
        for reason, count in harvest.passed_over.most_common():
            yield f"  passed over {count:>5,} {reason.value}"
        if harvest.reached_limit:
            yield f"Stopped at --limit {limit}. There are more cases."
        yield ""
        added = plural(additions.new_cases, "new case")
        if additions.new_defects:
            added += f" and {plural(additions.new_defects, 'new defect')} in earlier cases"
        has = f"{self.suite} has {plural(additions.cases, 'case')}"
        yield f"{has}." if additions.new_cases == additions.cases else f"{has}, with {added}."
        if additions.new_cases > 1:
            yield "About one case in five is held out: reports show it only in totals, until --show-held-out."
        if additions.left_out:
            yield f"Left out {plural(additions.left_out, 'defect')} that you had deleted. --fix REF brings one back."
        yield f"Next: riverceval eval --cases {shlex.quote(str(self.suite))} --skills builtin --reviewer heuristic"


def mine(options: Options, progress: Progress = no_progress) -> Mined:
    if not options.output.files:
        raise InputError("mine needs --out PATH", hint="name the suite to write, as in --out mined.yaml")
    suite = options.output.files[0].path
    repository = top_level(options.change.repo or Path.cwd())
    check_suite(suite)
    harvest = search(repository, options, progress)
    if not harvest.defects:
        raise _no_cases(repository, harvest, options)
    return Mined(suite, harvest, add_to_suite(suite, repository, harvest, restores_deleted=bool(options.mine.fix)))


def _no_cases(repository: Path, harvest: Harvest, options: Options) -> InputError:
    """Say why a search found nothing, and what to try."""
    if harvest.passed_over:
        reasons = "; ".join(f"{count:,} {reason.value}" for reason, count in harvest.passed_over.most_common())
        cause = f"no case, because every fix was passed over: {reasons}"
        hint = "add a `Fixes: SHA` trailer to future fixes, or name others with --fix REF or --grep PATTERN"
    elif options.mine.grep:
        cause, hint = (
            f'no fixes: no message matches "{options.mine.grep}"',
            "check the pattern, in which letter case counts",
        )
    else:
        cause = 'no fixes: no commit has a "Fixes:" trailer, reverts another, or has a subject such as "fix: ..."'
        hint = "say what marks a fix with --grep PATTERN, or name one with --fix REF"
    if Reason.LARGE_CHANGE in harvest.passed_over:
        hint = "raise --max-lines, or give 0 for no limit"
    if not harvest.passed_over and (options.change.from_ or options.change.to or options.mine.since):
        hint = f"widen --from, --to or --since; or {hint}"
    if harvest.is_shallow:
        hint = f"this is a shallow clone: {_DEEPEN}"
    return InputError(cause, file=repository, hint=hint)
