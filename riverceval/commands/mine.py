"""`mine`: makes a suite from the bugs that a repository's history has fixed, and has its cases vetted."""

import shlex
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import field

from riverceval.calls.caller import Answer, Caller
from riverceval.calls.journal import journal_for
from riverceval.errors import InputError
from riverceval.git.commits import top_level
from riverceval.mining.asking import ask_person
from riverceval.mining.messages import Reason
from riverceval.mining.suite import (
    Additions,
    add_to_suite,
    check_suite,
    count_cases,
    save_verdicts,
    seen_file,
    unvetted_cases,
)
from riverceval.mining.tracing import Harvest, search
from riverceval.mining.vetting import Question, Verdict, ask_vetter, make_vetter, read_questions
from riverceval.model.record import Record
from riverceval.model.reply import CallInfo, Usage, with_cost
from riverceval.options import Options
from riverceval.terminal import progress_bar
from riverceval.text import dollars, listed, plural

_DEEPEN = "run `git fetch --unshallow` there, or in CI check out with fetch-depth: 0"
_IN_THE_WAY = "write the case without YAML's aliases, and leave it alone while it is vetted"


class Vetting(Record):
    """What a vetter did to the suite."""

    verdicts: dict[Question, Verdict] = field(default_factory=dict)
    """Those that were saved."""
    unvetted: int = 0
    """How many defects of the suite still have none."""
    failures: Sequence[InputError] = ()
    warnings: Sequence[str] = ()
    usage: Usage = Usage()

    def summary(self) -> Iterator[str]:
        unfair = {question: verdict for question, verdict in self.verdicts.items() if not verdict.is_fair}
        if self.verdicts:
            kept = len(self.verdicts) - len(unfair)
            yield f"Vetted {plural(len(self.verdicts), 'defect')}: kept {kept:,}, dropped {len(unfair):,}."
        for question, verdict in unfair.items():
            yield f"  dropped {question.title}: {verdict.reason or 'no reason was given'}"
        kept_as_they_were = (question for question, each in self.verdicts.items() if each.is_fair and not each.summary)
        if own := sum(question.has_own_summary for question in kept_as_they_were):
            yield f"Your own summary stays on {plural(own, 'defect')}."
        if (usage := self.usage).input_tokens is not None and usage.output_tokens is not None:
            cost = "" if usage.spent_usd is None else f", for {dollars(usage.spent_usd)}"
            yield f"The vetter read {usage.input_tokens:,.0f} tokens and wrote {usage.output_tokens:,.0f}{cost}."
        if self.unvetted:
            yield f"Left {plural(self.unvetted, 'defect')} in the suite unvetted. The same command goes on from here."


class Mined(Record):
    """What a search found, and what became of the suite."""

    suite: Path
    harvest: Harvest
    additions: Additions
    vetting: Vetting
    cases: int
    """All that the suite has now."""

    def warnings(self) -> Iterator[tuple[str, str]]:
        """Each with its hint."""
        if self.harvest.is_shallow:
            yield "this is a shallow clone, so older fixes and faulty commits are missing", _DEEPEN
        yield from ((warning, "") for warning in (*self.additions.warnings, *self.vetting.warnings))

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
        has = f"{self.suite} has {plural(self.cases, 'case')}"
        if vetted := list(self.vetting.summary()):
            yield from (f"Found {added}.", *vetted, "")
        if self.cases:
            yield f"{has}." if vetted or additions.new_cases == self.cases else f"{has}, with {added}."
        if additions.new_cases > 1 and self.cases > 1:
            yield "About one case in five is held out: reports show it only in totals, until --show-held-out."
        if additions.left_out:
            yield f"Left out {plural(additions.left_out, 'defect')} that you had deleted. --fix REF brings one back."
        if additions.unfair:
            yield f"Left out {plural(additions.unfair, 'unfair defect')}. {seen_file(self.suite)} has the reasons."
        if self.cases and not self.vetting.failures:
            yield f"Next: riverceval eval --cases {shlex.quote(str(self.suite))} --skills builtin --reviewer heuristic"


def mine(options: Options) -> Mined:
    if not options.output.files:
        raise InputError("mine needs --out PATH", hint="name the suite to write, as in --out mined.yaml")
    suite = options.output.files[0].path
    repository = top_level(options.change.repo or Path.cwd())
    check_suite(suite)
    _check_vetter(options)
    is_new, has_vetter = not suite.exists(), bool(options.mine.vet or options.mine.vet_command)
    with progress_bar("case") as progress:
        harvest = search(repository, options, progress)
    if not harvest.defects and (is_new or not has_vetter):
        raise _no_cases(repository, harvest, options)
    # The cases are written first, so that a vetter which fails or is stopped loses none.
    additions = add_to_suite(suite, repository, harvest, restores_deleted=bool(options.mine.fix))
    vetting = _vet(suite, harvest.authors, options) if has_vetter else Vetting()
    return Mined(suite, harvest, additions, vetting, count_cases(suite, deletes_empty=is_new))


def _check_vetter(options: Options) -> None:
    """Raise before the search what would stop the vetting after it."""
    if options.mine.vet == "ask" and not (sys.stdin and sys.stdin.isatty()):
        raise InputError("--vet ask needs a terminal", hint="run it in one, or name a model or a --vet-command")
    if options.mine.model and not options.calls.recordings:
        make_vetter(options).prepare()


def _vet(suite: Path, authors: Collection[str], options: Options) -> Vetting:
    """Vet the defects that have no verdict yet, of at most --limit cases."""
    questions, unreadable = read_questions(unvetted_cases(suite)[: options.suite.limit], suite, authors)
    if options.mine.vet == "ask":
        vetting, unsaved = _vet_by_person(suite, questions)
    else:
        vetting, unsaved = _vet_by_calls(suite, questions, options)
    saved = {question: verdict for question, verdict in vetting.verdicts.items() if question not in unsaved}
    # Another run may have vetted a defect meanwhile, or the user may have deleted it.
    waiting = Counter(defect["fixedBy"] for _, defects in unvetted_cases(suite) for defect in defects)
    errors = (
        InputError(f"cannot take the verdict on {question.title}", file=suite, hint=_IN_THE_WAY)
        for question in unsaved
        if question.defect["fixedBy"] in waiting
    )
    return vetting.replace(verdicts=saved, unvetted=waiting.total(), failures=[*unreadable, *vetting.failures, *errors])


def _vet_by_person(suite: Path, questions: Sequence[Question]) -> tuple[Vetting, list[Question]]:
    """Each answer is saved at once, so that Ctrl-C loses none. Those that could not be saved come second."""
    verdicts, unsaved = {}, []
    for question, verdict in ask_person(questions):
        verdicts[question] = verdict
        unsaved += save_verdicts(suite, {question: verdict})
    return Vetting(verdicts), unsaved


def _vet_by_calls(suite: Path, questions: Sequence[Question], options: Options) -> tuple[Vetting, list[Question]]:
    with journal_for(options, str(suite)) as journal, progress_bar() as progress:
        caller = Caller(options.calls, journal, progress)
        answers = dict(zip(questions, ask_vetter(questions, suite, options, caller), strict=True))
        verdicts = {
            question: answer.value.replace(summary="") if question.has_own_summary else answer.value
            for question, answer in answers.items()
            if answer.value
        }
        if unsaved := save_verdicts(suite, verdicts):
            journal.keep()
    warnings = [*caller.warnings, *journal.warnings(), *(error.headline for error in caller.unwritten[:1])]
    price = options.calls.price_of(options.mine.model)
    calls = [CallInfo(stats=with_cost(each.stats, price)) for each in answers.values() if not each.replayed]
    return Vetting(verdicts, failures=_failures(answers), warnings=warnings, usage=Usage.of(calls)), unsaved


def _failures(answers: Mapping[Question, Answer[Verdict]]) -> list[InputError]:
    """One error for all the calls that failed in the same way."""
    failed: dict[tuple[str, str], list[str]] = {}
    for question, answer in answers.items():
        if answer.problem:
            failed.setdefault((answer.problem.message, answer.problem.hint), []).append(question.fix_id[:7])
    return [
        InputError(f"the vetter failed on the {'fixes' if fixes[1:] else 'fix'} {listed(fixes)}: {cause}", hint=hint)
        for (cause, hint), fixes in failed.items()
    ]


def _no_cases(repository: Path, harvest: Harvest, options: Options) -> InputError:
    """Say why a search found nothing, and what to try."""
    if harvest.passed_over:
        reasons = "; ".join(f"{count:,} {reason.value}" for reason, count in harvest.passed_over.most_common())
        cause = f"no case, because every fix was passed over: {reasons}"
        hint = "add a `Fixes: SHA` trailer to future fixes, or name others with --fix REF or --grep PATTERN"
    elif options.mine.grep:
        cause = f'no fixes: no message matches "{options.mine.grep}"'
        hint = "check the pattern, in which letter case counts"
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
