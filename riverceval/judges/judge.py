"""Which judge a run has, and what it cannot decide."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from riverceval.calls.json_questions import JsonCommand
from riverceval.calls.responders import Responder, model_client
from riverceval.errors import InputError
from riverceval.judges.questions import ModelJudge, Question
from riverceval.judges.stock_remarks import NO_STOCK_REMARKS, StockRemarks
from riverceval.judges.words import words_verdict
from riverceval.model.case import ReviewCase
from riverceval.model.finding import Finding
from riverceval.model.record import Record
from riverceval.model.reply import Price
from riverceval.model.results import CaseResult
from riverceval.model.run import DEFAULT_JUDGE, JUDGES_OF_PLACE
from riverceval.options.groups import CallOptions, JudgeOptions
from riverceval.scoring.matching import BY_PLACE, Verdict
from riverceval.terms import script_of
from riverceval.text import digest, plural, relative


class Judge(Record):
    """Without a name it is `place`, which has no opinion on meaning and so leaves every defect to its lines."""

    name: str = "place"
    reason: str = ""
    """Why it was taken, when none was named."""
    responder: Responder[Question] | None = None
    """The model or command that is asked."""
    digest: str = ""
    """Of a command and its inputs, so that two commands are two judges."""
    price: Price | None = None
    is_default: bool = False
    """Nobody named it, so it yields to the rule of a case's own format."""

    @property
    def reads_summaries(self) -> bool:
        return self.name != "place"

    @property
    def needs_place(self) -> bool:
        return self.name in JUDGES_OF_PLACE

    @property
    def recorded_as(self) -> str:
        return f"judge {self.name}"

    def offline_verdict(
        self, case: ReviewCase, findings: Sequence[Finding], stock: StockRemarks = NO_STOCK_REMARKS
    ) -> Verdict:
        """Without any call. A model or a command gives the verdict of `words`, which serves for blind guesses."""
        if not self.needs_place:
            return words_verdict(case.expected or (), findings)
        if not self.reads_words_in(case):
            return BY_PLACE
        from riverceval.judges.telling_words import telling_words_verdict

        return telling_words_verdict(case, findings, stock)

    def reads_words_in(self, case: ReviewCase) -> bool:
        return self.reads_summaries and not (self.is_default and case.goes_by_place)

    def undecidable(self, cases: Sequence[ReviewCase]) -> Iterator[InputError]:
        """An error for each kind of case that this judge could never decide."""
        if not self.responder and (with_rubrics := [case for case in cases if case.rubric]):
            hint = (
                "name one with --judge openai:MODEL, --judge anthropic:MODEL or --judge-command; or give --skip-rubrics"
            )
            yield _about(with_rubrics, "a rubric, which only a model or a command can judge", hint)
        if self.needs_place and (unplaced := [case for case in cases if case.has_unplaced_defects]):
            what = f"a defect without a file, which --judge {self.name} could never match"
            yield _about(unplaced, what, "use --judge words")
        if cases and all(case.is_skipped for case in cases):
            yield InputError(
                "every case is skipped, because none has more than a rubric", hint="name a --judge for them"
            )

    def missing_fixes(self, cases: Sequence[ReviewCase]) -> Iterator[str]:
        """A warning for each repository that lacks a fix which this judge would read."""
        lacking: defaultdict[str, list[str]] = defaultdict(list)
        for case in cases if self.responder or self.name == DEFAULT_JUDGE else ():
            if repository := case.repository:
                name = relative(repository.path)
                lacking[name] += (ref for ref in case.fix_refs if ref not in case.fixes)
        for name, refs in lacking.items():
            if refs:
                yield (
                    f'the repository "{name}" lacks the fix of {plural(len(refs), "known defect")}, so the judge has '
                    'only the summary and may match less; fetch the whole history, or correct "fixedBy"'
                )

    def warnings(self, results: Mapping[str, Sequence[CaseResult]]) -> Iterator[str]:
        """Where its verdicts on these reviewers' results are weak."""
        if self.needs_place:
            return
        defects = {result.name: result.expected for own in results.values() for result in own}
        if bare := sum(not defect.summary for own in defects.values() for defect in own):
            yield f"judged by place, for want of a summary: {plural(bare, 'known defect')}"
        for reviewer, own_results in results.items() if self.name == "words" else ():
            yield from _script_warnings(reviewer, own_results)


def make_judge(
    options: JudgeOptions, calls: CallOptions, cases: Sequence[ReviewCase], *, some_defects_lack_a_file: bool
) -> Judge:
    if options.command:
        command = JsonCommand(options.command, options.command_folder, calls.timeout)
        return Judge("command", responder=command, digest=digest(ascii(sorted(command.own_identity().items()))))
    if options.model:
        model = ModelJudge(model_client(options.spec, calls.replace(temperature=None)))
        return Judge(options.spec, responder=model, price=calls.price_of(options.model))
    if options.spec:
        return Judge(options.spec)
    if some_defects_lack_a_file:
        return Judge("words", reason="some known defects have no file")
    return Judge("place" if all(case.goes_by_place for case in cases) else DEFAULT_JUDGE, is_default=True)


def without_rubric(case: ReviewCase) -> ReviewCase:
    return case.replace(rubric=(), skipped_rubrics=len(case.rubric)) if case.rubric else case


def _about(cases: Sequence[ReviewCase], what: str, hint: str) -> InputError:
    others = f" (like {plural(len(cases) - 1, 'other case')})" if len(cases) > 1 else ""
    return InputError(f"it has {what}{others}", file=cases[0].source.file, place=cases[0].place, hint=hint)


def _script_warnings(reviewer: str, results: Sequence[CaseResult]) -> Iterator[str]:
    clashes: dict[tuple[str, str], set[str]] = {}
    for result in results:
        summaries = " ".join(each.summary or "" for each in result.expected)
        messages = " ".join(each.message for each in result.findings)
        if summaries.strip() and messages.strip() and (ours := script_of(summaries)) != (theirs := script_of(messages)):
            clashes.setdefault((theirs, ours), set()).add(result.name)
    for (theirs, ours), names in clashes.items():
        yield (
            f"{reviewer}, on {plural(len(names), 'case')}: its findings are in {theirs} script and the summaries in "
            f"{ours}, so they can share few words; use one language, or a model as --judge"
        )
