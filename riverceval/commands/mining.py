"""`mine`: from a repository's history to a suite."""

from pathlib import Path

from riverceval.calls.caller import Progress, no_progress
from riverceval.errors import InputError
from riverceval.git.commits import top_level
from riverceval.mining.fixes import Reason
from riverceval.mining.suite import Additions, add_to_suite, check_suite
from riverceval.mining.tracing import Harvest, search
from riverceval.model.record import Record
from riverceval.options import Options

DEEPEN = "run `git fetch --unshallow` there, or in CI check out with fetch-depth: 0"


class Mined(Record):
    suite: Path
    harvest: Harvest
    additions: Additions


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
        hint = f"this is a shallow clone: {DEEPEN}"
    return InputError(cause, file=repository, hint=hint)
