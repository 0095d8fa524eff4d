"""The task of `fixtures`, `eval` and `review`: a reviewer's findings, judged and held against each case."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import UNSET
from msgspec.structs import asdict

from riverceval.calls.caller import Answer, Call, Caller
from riverceval.calls.recordings import Key
from riverceval.calls.responders import INSTANT, NEEDS_A_DIFF, USES_SKILLS, Kind, Responder
from riverceval.errors import InputError, ReviewerError
from riverceval.judges.judge import Judge, without_rubric
from riverceval.judges.questions import JUDGE_FAILED, Question
from riverceval.judges.stock_remarks import StockRemarks
from riverceval.loader.inputs import Inputs
from riverceval.loader.review_inputs import load_review_inputs
from riverceval.loader.suites.reading import CaseFilter
from riverceval.model.case import NO_CHANGE, ReviewCase
from riverceval.model.finding import Finding, finding_id
from riverceval.model.metrics import Counts
from riverceval.model.reply import SKILLS_LOADED, CallInfo, Reply, with_cost
from riverceval.model.results import CaseResult, Location, Outcome, Problem
from riverceval.model.run import Attachments, JudgeUsage, ReviewMeta, ReviewRun
from riverceval.model.skill import Catalogue, Skill
from riverceval.options import Options
from riverceval.parsers.reading import Review
from riverceval.redaction import conceal, reveal, secrets_near
from riverceval.reviewers.base import Request, Reviewer
from riverceval.reviewers.variants import Variant, make_reviewers
from riverceval.runner.assignment import (
    Assigner,
    has_only_a_prompt,
    has_only_prompts,
    refuse_idle_cases,
    weak_cases,
    why_untested,
)
from riverceval.runner.summary import review_gates, reviewer_results, with_scorecard
from riverceval.runner.task import Task, Trial
from riverceval.scoring.checks import Check, Strictness, counts_of_judge_error, counts_of_reviewer_error
from riverceval.scoring.gates import no_check_gates
from riverceval.scoring.matching import BY_PLACE, DEFAULT_SPAN, Verdict
from riverceval.secrets import secrets_in_code
from riverceval.text import plural

if TYPE_CHECKING:
    from riverceval.loader.snapshot import Snapshot

ReviewTrial = Trial[ReviewCase, Request]
_NO_REVIEW = Review(())


class ReviewTask(Task[ReviewCase, Request, Review, CaseResult]):
    def __init__(self, options: Options, inputs: Inputs[ReviewCase], variants: Sequence[Variant], judge: Judge) -> None:
        """Raises the errors of the inputs, together with those of cases that would test nothing."""
        if phase := options.skills.phase:
            inputs = inputs.replace(cases=[case.in_phase(phase) for case in inputs.cases])
        super().__init__(options, inputs, variants)
        self.judge = judge
        self._strictness = Strictness(not options.gates.no_format_check, options.gates.max_span, options.gates.severity)
        self._assigner = cache(lambda catalogue: Assigner(catalogue, options.skills.excluded_tags))
        self._fingerprints: dict[str, str] = {}
        self._change_digests: dict[str, str] = {}
        assigners = {variant.catalogue: self._assigner(variant.catalogue) for variant in variants}
        refuse_idle_cases(inputs.cases, variants, assigners, options, inputs.errors)
        self.warnings += [*inputs.warnings, *(line for suite in inputs.suites for line in suite.warnings)]
        self.warnings += [*options.warnings, *(line for catalogue in assigners for line in catalogue.warnings)]
        self.warnings += judge.missing_fixes(inputs.cases)
        self.warnings += weak_cases(inputs.cases, variants, assigners, options)

    def trial(self, variant: Variant, case: ReviewCase, repeat: int) -> ReviewTrial:
        request = Request.of(case, self._assigner(variant.catalogue).skills_for(case), repeat)
        is_skipped = case.is_skipped or has_only_a_prompt(case, variant) or self._why_untested(variant, case)
        return Trial(variant, case, repeat, request, not is_skipped, self._owner(variant, case))

    def parse(self, trial: ReviewTrial, reply: Reply) -> tuple[Reply, Review]:
        case = trial.case
        if reply.findings is None or trial.owner:
            recorded, reply, review = self._read_and_conceal(trial, reply)
        else:
            recorded, review = reply, self._read(trial, reply)
        findings = tuple([each.replace(id=finding_id(case.name, each)) for each in review.findings])
        # The whole answer is as big as the findings, and only two kinds of check read it.
        answer = review.answer if case.reply_checks else ""
        if case.rubric:
            answer = review.answer or reply.as_text()
        return recorded, review.replace(findings=findings, answer=answer)

    def score(
        self, trials: Sequence[ReviewTrial], answers: Sequence[Answer[Review]], caller: Caller
    ) -> list[CaseResult]:
        calls = {
            index: call
            for index, (trial, answer) in enumerate(zip(trials, answers, strict=True))
            if answer.value and (call := self.judge_call(trial, answer.value))
        }
        judged = dict(zip(calls, caller.answer(list(calls.values())), strict=True))
        if any(verdict.problem for verdict in judged.values()):
            caller.journal.keep()  # those reviews were paid for, and are not scored yet
        caller.warnings += _reply_warnings(trials, answers)
        stock = _stock_remarks(trials, answers)
        return [
            self._result(trial, answer, judged.get(index), stock[trial.variant.name])
            for index, (trial, answer) in enumerate(zip(trials, answers, strict=True))
        ]

    def summarize(self, results: Mapping[str, Sequence[CaseResult]]) -> ReviewRun:
        sample_sizes = {size for suite in self.inputs.suites for size in suite.sample_sizes}
        reviewers = reviewer_results(results, self.variants, sample_sizes)
        meta = ReviewMeta(
            **asdict(self.meta),
            suite=", ".join(self.meta.suites),
            has_recordings=bool(self.options.calls.recordings) or UNSET,
            partial=self.options.suite.is_partial or UNSET,
            command=self.options.command,
            judge=self.judge.name,
            judge_digest=self.judge.digest or UNSET,
            judge_reason=self.judge.reason or UNSET,
            reviewers={variant.name: variant.setup for variant in self.variants},
        )
        has_errors = any(reviewer.summary.errors for reviewer in reviewers)
        return ReviewRun(
            status="error" if has_errors else "pass",
            meta=meta,
            reviewers=reviewers,
            skills_without_cases=tuple(self.inputs.skills_without_cases) or UNSET,
            cases_left_out=self.inputs.cases_left_out or UNSET,
        )

    def conclude(self, run: ReviewRun, side: Sequence[CaseResult]) -> ReviewRun:
        every_result = [*(result for reviewer in run.reviewers for result in reviewer.cases), *side]
        if verdicts := [result.judge for result in every_result if result.judge]:
            run = run.replace(judge=JudgeUsage.of(verdicts))
        run = run.with_warnings([*self.judge.warnings(run.results), *self._changed_inputs()])
        run = run.with_gates(review_gates(run.reviewers, self.options.gates))
        is_gated = run.gates or self.options.comparison.against or self.options.comparison.baseline
        if is_gated and not self.options.gates.severity:  # `review` has a change and a gate, and no checks
            run = run.with_gates(no_check_gates(run.results.values(), self.unchecked_cases))
        if self.options.output.scorecard:
            names = {result.name for result in run.reviewers[0].cases}
            cases = [case for case in self.inputs.cases if case.name in names]
            return with_scorecard(run, cases, self.judge, self.options.gates.max_span)
        return run

    def attachments(self, cases: Sequence[ReviewCase], results: Mapping[str, Sequence[CaseResult]]) -> Attachments:
        return Attachments(
            diffs={case.name: case.diff for case in cases if case.diff},
            fixes={ref: fix for case in cases for ref, fix in case.fixes.items()},
            contexts={case.name: text for case in cases if (text := _context_of(case))},
            skill_files=self.skill_files,
        )

    def inputs_at(self, ref: "Snapshot") -> Inputs[ReviewCase] | None:
        suite, folders = self.options_at(ref).suite, self.skill_folders_at(self.variants[0], ref)
        paths = [skill.path if (skill := self._skill_named(path)) else path for path in suite.cases]
        load = partial(
            load_review_inputs,
            skill_sets=[folders or ("builtin",)],  # none would stand for today's
            case_filter=CaseFilter(suite.k, suite.limit),
            project=ref.project,
        )
        if not (inputs := ref.inputs(load, paths)):
            return None
        # A ref without skills has no cases beside them, and those of the built-in skills are not its own.
        cases = [case for case in inputs.cases if folders or not case.own_skill]
        ready = [case for each in cases if (case := self._ready_to_run(each, ref))]
        return inputs.replace(cases=ready)

    def responder_at(self, variant: Variant, catalogue: Catalogue, ref: "Snapshot") -> Responder[Request]:
        assert isinstance(variant.responder, Reviewer)
        return variant.responder.at(ref, self.wanted_at(variant, ref), self.options_at(ref).reviewers)

    def seen_in(self, trial: ReviewTrial) -> Hashable:
        reviewer, request = trial.variant.responder, trial.question
        if reviewer.kind in INSTANT:
            return trial.is_asked, *(skill.content for skill in request.skills)
        return trial.is_asked, *reviewer.identity(request.replace(name="")).items()

    def before_paying(self) -> None:
        if self.judge.responder and any(case.needs_a_judge for case in self.inputs.cases):
            self.judge.responder.prepare()

    def files_read(self) -> Iterator[str | Path]:
        yield from super().files_read()
        yield from self.judge.responder.inputs.files() if self.judge.responder else ()
        yield from filter(None, [self.options.reviewers.prompt])
        for idle in self.options.reviewers.idle_variants:  # another run of this suite reads theirs
            yield from (folder for folder in idle.skills if folder != "builtin")
            if idle.reviewer.startswith("saved:"):
                with suppress(InputError):
                    saved = make_reviewers(idle, self.options, self.inputs.cases, self.inputs.case_names)
                    yield from (file for reviewer in saved for file in reviewer.inputs.files())

    def judge_call(self, trial: ReviewTrial, review: Review) -> Call[Verdict] | None:
        """None when there is no judge to call, or the review leaves nothing to decide."""
        if not self.judge.responder:
            return None
        question = Question.about(trial.case, review.findings, review.answer)
        if not question.is_open:
            return None
        key = None
        if trial.owner:
            # Each reviewer owns its verdicts, so that pruning with one reviewer keeps those of the others.
            source, owner = trial.case.source, f"{trial.owner} for {trial.variant.name}"
            key = Key(
                self.judge.recorded_as, source.name, trial.repeat, source.suite, owner, trial.committed, trial.against
            )
        known = [*self.secrets, *secrets_in_code(_context_of(trial.case))]  # it may repeat what a finding quotes
        return Call(self.judge.responder, question, partial(question.parse, known=known), key)

    def likely_judge_calls(
        self, trials: Sequence[ReviewTrial], recorded: Sequence[Answer[Review] | None], stand_in: str
    ) -> Iterator[Call[Verdict]]:
        """For a forecast. A reply that is still to come is taken to be one finding, whose message is `stand_in`."""
        for trial, answer in zip(trials, recorded, strict=True):
            review = answer.value if answer else Review((Finding(message=stand_in),), answer=stand_in)
            if not answer and trial.variant.responder.kind in INSTANT:
                with suppress(ReviewerError):
                    _, review = self.parse(trial, trial.variant.responder.ask(trial.question))
            if review and (call := self.judge_call(trial, review)):
                yield call

    def _skill_named(self, path: Path) -> Skill | None:
        return None if path.exists() else self.catalogue.find(str(path))

    def _ready_to_run(self, case: ReviewCase, ref: "Snapshot") -> ReviewCase | None:
        """A git ref's case under this run's options. None if they would have refused it."""
        if self.options.judge.skip_rubrics:
            case = without_rubric(case)
        elif case.rubric and not self.judge.responder and not has_only_prompts(case, self.variants):
            self.warnings.append(f"not compared: {ref.ref} has rubrics, which need --judge or --judge-command")
            case = without_rubric(case)
        if case.pull_request and any(each.responder.kind in USES_SKILLS for each in self.variants):
            from riverceval.loader.repositories import with_change

            case = with_change(case)
        lacks_a_diff = not case.diff and any(each.responder.kind in NEEDS_A_DIFF for each in self.variants)
        if lacks_a_diff or (not has_only_prompts(case, self.variants) and any(self.judge.undecidable([case]))):
            return None
        return case.in_phase(self.options.skills.phase)

    def _read(self, trial: ReviewTrial, reply: Reply) -> Review:
        if reply.findings is not None:
            return Review(reply.findings, reply.stats)
        from riverceval.parsers.replies import parse_reply

        case = trial.case
        under_test = trial.question.skills if case.plan_skills else ()
        skills = {name for skill in under_test for name in (skill.id, skill.name, skill.path.parent.name)}
        author = self.options.reviewers.author
        return parse_reply(reply, diff=case.diff, author=author, accepts_prose=case.accepts_prose, skills=skills)

    def _read_and_conceal(self, trial: ReviewTrial, reply: Reply) -> tuple[Reply, Reply, Review]:
        """The reply to record, the reply to score, and what that says."""
        case = trial.case
        context = f"\n{case.context}\n{case.prompt}"
        source = (case.diff.text if case.diff else "") + context
        reply = reveal(reply, source)
        review = self._read(trial, reply)
        of_the_case = [*secrets_near(case.diff or NO_CHANGE, review.findings), *secrets_in_code(context)]
        paths = "\n".join({finding.file for finding in review.findings})
        answers = "\n".join(defect.file or "" for defect in case.expected or ())  # the suite shows them anyway
        known = [secret for secret in (*self.secrets, *of_the_case) if secret not in answers]
        recorded = conceal(reply.replace(text=reply.as_text()), source, known, paths)
        scored = reveal(recorded, source)
        return recorded, scored, review if scored.text == reply.text else self._read(trial, scored)

    def _why_untested(self, variant: Variant, case: ReviewCase) -> Problem | None:
        return why_untested(case, variant, self._assigner(variant.catalogue), self.options)

    def _owner(self, variant: Variant, case: ReviewCase) -> str:
        if not (folder := self.options.calls.recordings):
            return ""
        suite, skills = case.source.suite or ".", tuple(variant.catalogue.folders)
        # A skill's own cases stay its own, whichever other skills are loaded with it.
        if skill := variant.catalogue.find(case.own_skill):
            suite, skills = ("builtin", ("builtin",)) if skill.home == "builtin" else (suite, (skill.path,))
        return self._owner_of(folder, suite, skills, self.options.skills.phase, variant.home)

    def _verdict(
        self, case: ReviewCase, review: Review, judged: Answer[Verdict] | None, stock: StockRemarks
    ) -> Verdict:
        if judged and judged.value:
            return judged.value
        # A model or a command is spared only where no finding could mean any defect, and `words` agrees there.
        return self.judge.offline_verdict(case, review.findings, stock) if case.expected else BY_PLACE

    def _result(
        self, trial: ReviewTrial, answer: Answer[Review], judged: Answer[Verdict] | None, stock: StockRemarks
    ) -> CaseResult:
        case, review = trial.case, answer.value or _NO_REVIEW
        verdict = by_place = None
        if untested := self._why_untested(trial.variant, case):
            counts = Check(case, (), self._strictness).counts(passed=False)
            outcome = _failure(case, Outcome("fail", counts, (untested,)))
        elif not trial.is_asked:
            outcome = Outcome("skipped", Counts(cases=1, skipped=1))
        elif answer.problem:
            outcome = Outcome("error", counts_of_reviewer_error(case), (answer.problem,))
        elif judged and judged.problem:
            counts = counts_of_judge_error(case, len(review.findings))
            outcome = Outcome("error", counts, (_of_the_judge(judged.problem),))
        else:
            verdict = self._verdict(case, review, judged, stock)
            outcome = self._checked(trial, review, verdict)
            # `place` takes all that the default judge takes, so only a miss by words or by width can differ.
            is_stricter = verdict.closeness or any(each.span > DEFAULT_SPAN for each in review.findings)
            if verdict.needs_place and is_stricter and outcome.counts.missed and review.findings:
                by_place = self._checked(trial, review, verdict.replace(closeness={}, needs_place=False))
        stats = dict(with_cost(review.stats or answer.stats, trial.variant.price))
        is_an_agent = trial.variant.responder.kind is Kind.AGENT
        loaded = tuple(stats.pop(SKILLS_LOADED)) if is_an_agent and SKILLS_LOADED in stats else UNSET
        return CaseResult(
            name=case.name,
            repeat=trial.repeat,
            source=Location(case.source.file, case.source.line),
            fingerprint=self._fingerprint(case),
            **asdict(outcome),
            held_out=case.held_out,
            labels=case.labels,
            url=case.url or UNSET,
            skills=tuple([skill.id for skill in trial.question.skills]),
            skills_loaded=loaded,
            replayed=answer.replayed,
            duration_ms=answer.duration_ms,
            stats=stats,
            expected=case.expected or (),
            findings=review.findings,
            change=self._change_digest(case) if review.findings else UNSET,
            silent_on=case.silent_on or UNSET,
            known_failure=case.known_failure or UNSET,
            own_skill=case.own_skill or UNSET,
            skipped_for=UNSET if outcome.status != "skipped" else "only-a-rubric" if case.is_skipped else "no-rules",
            skipped_rubrics=case.skipped_rubrics or UNSET,
            exit_code=answer.exit_code or UNSET,
            ending=answer.ending if answer.exit_code and answer.ending else UNSET,
            rubric=tuple(verdict.rubric) if verdict and verdict.rubric else UNSET,
            judge=self._judge_info(judged) if judged else UNSET,
            by_place=by_place if by_place and by_place.found != outcome.found else UNSET,
        )

    def _checked(self, trial: ReviewTrial, review: Review, verdict: Verdict) -> Outcome:
        check = Check(trial.case, review.findings, self._strictness, verdict, review.answer)
        problems = tuple(check.problems(self._assigner(trial.variant.catalogue).unselected(trial.case)))
        counts = check.counts(passed=not problems)
        positions = check.unlabelled or UNSET, check.outside_change or UNSET, check.triaged() or UNSET
        outcome = Outcome("pass", counts, problems, check.matches(), *positions)
        return _failure(trial.case, outcome) if problems else outcome

    def _fingerprint(self, case: ReviewCase) -> str:
        """Each digest reads the whole diff, so the variants and the repeats share it."""
        if case.name not in self._fingerprints:
            self._fingerprints[case.name] = case.fingerprint()
        return self._fingerprints[case.name]

    def _change_digest(self, case: ReviewCase) -> str:
        if case.name not in self._change_digests:
            self._change_digests[case.name] = case.change_digest()
        return self._change_digests[case.name]

    def _judge_info(self, judged: Answer[Verdict]) -> CallInfo:
        return CallInfo(judged.replayed, judged.duration_ms, with_cost(judged.stats, self.judge.price))

    def _changed_inputs(self) -> Iterator[str]:
        if self.options.calls.recordings and not self.options.calls.replay:
            for variant in self.variants:
                for file in variant.responder.inputs.changed_files():
                    yield (
                        f"{file} changed while {variant.name} ran, so its new recordings are stale already; "
                        f"if the command writes there, list what it reads as `inputs` under [reviewers.{variant.name}]"
                    )


def _stock_remarks(trials: Sequence[ReviewTrial], answers: Sequence[Answer[Review]]) -> dict[str, StockRemarks]:
    """Of each variant, from its first review of each case. So repeats and side trials do not change them."""
    reviews: dict[str, dict[str, tuple[ReviewCase, Sequence[Finding]]]] = {trial.variant.name: {} for trial in trials}
    for trial, answer in zip(trials, answers, strict=True):
        if answer.value and trial.case.partial:
            reviews[trial.variant.name].setdefault(trial.case.name, (trial.case, answer.value.findings))
    return {name: StockRemarks(own.values()) for name, own in reviews.items()}


def _reply_warnings(trials: Sequence[ReviewTrial], answers: Sequence[Answer[Review]]) -> Iterator[str]:
    """Each thing that was odd about a variant's replies, once."""
    cases: dict[tuple[str, str], dict[str, bool]] = {}
    for trial, answer in zip(trials, answers, strict=True):
        for warning in (*answer.warnings, *answer.value.warnings) if answer.value else ():
            cases.setdefault((trial.variant.name, warning), {})[trial.case.name] = trial.case.held_out
    for (variant, warning), is_held_out in cases.items():
        name, *others = is_held_out
        where = plural(len(is_held_out), "case") if others or is_held_out[name] else f'"{name}"'
        yield f"{variant}, on {where}: {warning}"


def _failure(case: ReviewCase, outcome: Outcome) -> Outcome:
    if not case.known_failure:
        return outcome.replace(status="fail")
    return outcome.replace(status="known-failure", counts=outcome.counts.replace(failed=0, known_failures=1))


def _of_the_judge(problem: Problem) -> Problem:
    code = problem.code if problem.code.endswith("-recording") else JUDGE_FAILED
    return problem.replace(code=code, message=f"the judge: {problem.message}")


def _context_of(case: ReviewCase) -> str:
    return "\n".join(
        filter(None, (case.context, case.prompt, case.pull_request, case.repository.url if case.repository else ""))
    )
