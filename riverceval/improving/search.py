"""The loop: ask for an edit, keep it if it helps the seen cases, and at the end let the held-out ones judge."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec import UNSET
from msgspec.structs import asdict

from riverceval.calls.caller import Call, Caller
from riverceval.calls.recordings import Key
from riverceval.calls.responders import INSTANT, Responder
from riverceval.errors import InputError
from riverceval.improving.draft import Draft, InvalidEditError
from riverceval.improving.editor import Question, read_answer, secrets_of, shown_case
from riverceval.model.case import PlannerCase, ReviewCase
from riverceval.model.comparison import FEWEST_CASES, Comparison, Evidence
from riverceval.model.improvement import HeldOut, ImproveRun, Round
from riverceval.model.record import Json
from riverceval.model.reply import CallInfo, Usage, with_cost
from riverceval.model.results import SKILL_NOT_LOADED, CaseResult, Gate, PlanResult
from riverceval.model.run import Attachments, Forecast, SuiteMeta, SuiteRun
from riverceval.model.skill import Catalogue, Skill
from riverceval.options import Options
from riverceval.redaction import hide_in_data
from riverceval.reports.views.improvement import verdict
from riverceval.reviewers.model import skill_in_prompt
from riverceval.runner.pruning import editor_owner, search_mark
from riverceval.runner.reviews import ReviewTask
from riverceval.runner.run import forecast, forecast_of, run_plan
from riverceval.runner.task import AnyTask, AnyTrial, Plan
from riverceval.scoring.cases import case_scores
from riverceval.scoring.comparison import compare
from riverceval.text import nfc, plural, tokens_in

_MOST_FAILURES, _MOST_PASSING = 20, 10

AnyCase = ReviewCase | PlannerCase
Watcher = Callable[[ImproveRun], None]
"""Told of the run so far: before any call, once the original has run, and after each round."""


class _CallFailedError(Exception):
    """Ends the search, because an error says nothing about an edit. Its argument has the problems, by name."""


class _Scored:
    """One draft on some cases."""

    def __init__(self, run: SuiteRun, attachments: Attachments) -> None:
        self.run, self.answers = run, attachments.answers
        (self.cases,) = case_scores(run).values()

    def passed_over(self, skill: Skill) -> set[str]:
        """The cases in which an agent did not load the skill."""
        reviews = (review for case in self.cases.values() for review in case.reviews)
        return {review.name for review in reviews if review.passed_over(skill.id)}

    def since(self, earlier: "_Scored") -> Comparison:
        return compare(earlier.run, self.run, "the earlier draft")


class Search:
    """One search, which is refused when it is made if it could not finish."""

    def __init__(self, task: AnyTask, skill: Skill, editor: Responder[Question], options: Options) -> None:
        self._task, self._variant, self._editor, self._options = task, task.variants[0], editor, options
        self._editor_name = options.improve.editor or "command"
        self._recorded_as = f"editor {self._editor_name}"
        self._price = options.calls.price_of(options.improve.model)
        self._for_the_planner = not isinstance(task, ReviewTask)
        of_the_cases = (file for suite in task.inputs.suites for file in suite.files())
        self.original = self.best = Draft.of(skill, of_the_cases, only_the_description=self._for_the_planner)
        self._mark = search_mark(skill)
        self._secrets = secrets_of(list(self.original.texts.values()), task.secrets)
        self._chosen = [case for case in task.inputs.cases if not case.held_out and nfc(options.suite.k) in case.name]
        self._seen = self._testing(skill, self._chosen)
        self._held_out = self._testing(skill, [case for case in task.inputs.cases if case.held_out])
        self._evidence = list(_new_to_the_editor(self._held_out, self._seen, self.original))
        """The held-out cases that count towards a proof."""
        if not self._seen:
            hint = "an edit comes from cases that have a check, use the skill, match any -k, and are not held out"
            raise InputError(f'no case is left to improve "{skill.id}" on', hint=hint)

        meta = SuiteMeta(**asdict(task.meta), has_recordings=bool(options.calls.recordings) or UNSET)
        self._run = ImproveRun(meta=meta, skill=skill.id, cases=len(self._seen), warnings=tuple(self._warnings()))
        self._calls: list[CallInfo] = []
        self._later_warnings: Sequence[str] = ()
        self._tried: list[Draft] = []
        self._rejected: list[Json] = []

        self._calls_in_a_round = 1 + self._most_calls(self._seen)
        set_aside = self._most_calls(self._seen) + self._most_calls(self._evidence) + self._most_calls(self._held_out)
        self._calls_left = (options.improve.max_calls or math.inf) - set_aside
        if self._calls_left < self._calls_in_a_round:
            cause = "--max-calls leaves no room for one round, with the original and the held-out cases"
            raise InputError(cause, hint=f"give at least {set_aside + self._calls_in_a_round}")

    def run(self, caller: Caller, watch: Watcher) -> ImproveRun:
        """Afterwards, `best` has the edits that were kept."""
        watch(self._run)
        try:
            self._search(caller, watch)
            if self.best is not self.original and self._held_out:
                self._prove(caller)
        except _CallFailedError as error:
            caller.journal.keep()  # so that the next run goes on from here
            self._update(status="error", stopped_by="error", errors=error.args[0])
        if self._run.rounds and not self._tried:
            self._update(status="error")
        before, after = (tokens_in(skill_in_prompt(each.skill)) for each in (self.original, self.best))
        self._update(tokens_added=after - before, usage=Usage.of(self._calls))
        if self.best is not self.original:
            self._update(patch=self._secrets.hide(self.best.patch_since(self.original)))
        known = (case.name for case in self._seen if isinstance(case, ReviewCase) and case.known_failure)
        mended = (f'with the patch, remove the knownFailure of "{name}"' for name in known if name in self._run.fixed)
        gate = Gate("proven", self._run.proven or self._run.failing == 0, verdict(self._run))
        return self._run.with_gates([gate]).with_warnings([*self._later_warnings, *mended])

    def forecast(self, caller: Caller) -> Forecast:
        """For `--dry-run`: every round is taken to give an edit, and the last to be kept."""
        skill, rounds = self.original.skill, self._options.improve.rounds
        edits = int(min(rounds, self._calls_left / self._calls_in_a_round))
        edited = skill.replace(text=f"{skill.text} ", description=f"{skill.description} ")
        passes = [(skill, self._seen + self._evidence), *[(edited, self._seen)] * edits, (edited, self._held_out)]
        trials = [trial for each in passes for trial in self._trials(*each)]
        failures = [shown_case(case, self._task.secrets) for case in self._seen[:_MOST_FAILURES]]
        questions = int(min(rounds, self._calls_left - self._calls_in_a_round + 1))
        calls = [(self._editor_call(failures, []), None)] * questions
        editor = forecast_of(self._editor_name, self._recorded_as, self._editor, self._price, calls, caller)
        return forecast(Plan(self._task, trials), caller).replace(editor=editor, warnings=self._run.warnings)

    def _search(self, caller: Caller, watch: Watcher) -> None:
        first = current = self._score(self.original, self._seen, caller)
        self._update(failing=len(self._failing(first)))
        watch(self._run)
        while self._failing(current):
            if len(self._run.rounds) == self._options.improve.rounds:
                return self._update(stopped_by="rounds")
            if self._calls_left < self._calls_in_a_round:
                return self._update(stopped_by="max-calls")
            latest, current = self._try(self._ask_editor(current, caller), current, caller)
            self._update(rounds=(*self._run.rounds, hide_in_data(latest, self._secrets)))
            if latest.outcome == "kept":
                overall = current.since(first)
                nearer = tuple(name for name in overall.improved if name not in overall.fixed)
                self._update(fixed=overall.fixed, improved=nearer)
            watch(self._run)
        return None

    def _try(self, proposed: Round, current: _Scored, caller: Caller) -> tuple[Round, _Scored]:
        """What became of the edit, and the scores of the best draft after that."""
        try:
            draft = self._draft_for(proposed)
        except InvalidEditError as error:
            return self._reject(proposed.replace(problem=str(error)), current), current
        self._calls_left -= self._calls_in_a_round - 1
        scored = self._score(draft, self._seen, caller, tolerated=SKILL_NOT_LOADED)
        self._tried.append(draft)
        if scored.run.status == "error" or scored.passed_over(draft.skill) - current.passed_over(draft.skill):
            problem = "an agent no longer loads the skill"
            return self._reject(proposed.replace(outcome="rejected", problem=problem), scored), current
        change = scored.since(current)
        tried = proposed.replace(improved=change.improved, regressed=change.regressed)
        if change.improved and not change.regressed:
            self.best = draft
            return tried.replace(outcome="kept"), scored
        problem = f"{plural(len(change.regressed), 'case')} regressed" if change.regressed else "no case improved"
        return self._reject(tried.replace(outcome="rejected", problem=problem), scored), current

    def _draft_for(self, proposed: Round) -> Draft:
        """Raises InvalidEditError."""
        if proposed.problem:
            raise InvalidEditError(proposed.problem)
        draft = self.best.with_edits(proposed.edits)
        if any(draft.contents == each.contents for each in (self.original, *self._tried)):
            raise InvalidEditError("that text has been tried already")  # and another try would only add luck
        if self._testing(draft.skill, self._chosen) != self._seen:
            raise InvalidEditError("its globs would draw in the cases of other skills")
        return draft

    def _reject(self, latest: Round, scored: _Scored) -> Round:
        broke = [self._shown(case, scored) for case in self._seen if case.name in latest.regressed][:_MOST_PASSING]
        edits = [edit.to_json() for edit in latest.edits]
        self._rejected.append({"edits": edits, "reason": latest.reason, "problem": latest.problem, "broke": broke})
        return latest

    def _prove(self, caller: Caller) -> None:
        """The edit runs on every held-out case, so that `fixtures` finds all of its recordings."""
        before = self._score(self.original, self._evidence, caller) if self._evidence else None
        after = self._score(self.best, self._held_out, caller)
        if not before:
            return
        change = after.since(before)
        held_out = HeldOut(
            **{field: getattr(change, field) for field in Evidence.__struct_fields__},
            passed_before=len(change.still_passing + change.broke),
            passed_after=len(change.still_passing + change.fixed),
            regressed=len(change.regressed),
            gain=change.metrics[change.judged_on].delta or 0.0,
        )
        self._update(held_out=held_out, proven=change.verdict == "better")

    def _update(self, **changes: object) -> None:
        self._run = self._run.replace(**changes)

    # The cases

    def _testing(self, skill: Skill, cases: Sequence[AnyCase]) -> list[AnyCase]:
        """Those of the cases that test the skill. Under the planner all do, as a description can draw any case."""
        if self._for_the_planner:
            return list(cases)
        trials = (trial for trial in self._trials(skill, cases) if not trial.repeat)
        given = (trial.case for trial in trials if skill in trial.question.skills)
        return [case for case in given if case.has_checks and not case.is_skipped]

    def _failing(self, scored: _Scored) -> list[AnyCase]:
        """The seen cases that fail, except a planner's that neither name the skill nor select it."""
        scores, id = scored.cases, self.original.skill.id

        def is_about_it(case: AnyCase) -> bool:
            worst, named = scores[case.name].worst, map(self._variant.catalogue.id_of, case.skill_names)
            return not isinstance(worst, PlanResult) or id in (*named, *worst.selected_ids)

        return [case for case in self._seen if not scores[case.name].passes and is_about_it(case)]

    def _trials(self, skill: Skill, cases: Sequence[AnyCase]) -> list[AnyTrial]:
        today = self._variant.catalogue
        skills = (skill if each.id == skill.id else each for each in today.skills)
        variant = self._task.with_catalogue(self._variant, Catalogue(skills, folders=today.folders))
        repeats = range(self._options.calls.repeat)
        trials = [self._task.trial(variant, case, repeat) for case in cases for repeat in repeats]
        return trials if skill is self.original.skill else [trial.replace(against=self._mark) for trial in trials]

    def _most_calls(self, cases: Sequence[AnyCase]) -> int:
        """How many calls one draft can cost on these cases."""
        task = self._task
        reviews = 0 if self._variant.responder.kind in INSTANT else len(cases)
        has_a_judge = isinstance(task, ReviewTask) and task.judge.responder
        verdicts = sum(isinstance(case, ReviewCase) and case.needs_a_judge for case in cases) if has_a_judge else 0
        return (reviews + verdicts) * self._options.calls.repeat

    def _score(self, draft: Draft, cases: Sequence[AnyCase], caller: Caller, tolerated: str = "") -> _Scored:
        """Raises _CallFailedError for any error whose code is not `tolerated`."""
        scored = _Scored(*run_plan(Plan(self._task, self._trials(draft.skill, cases)), caller))
        self._later_warnings = scored.run.warnings
        (results,) = scored.run.results.values()
        self._calls += filter(None, (result.call for result in results))
        self._calls += (result.judge for result in results if isinstance(result, CaseResult) and result.judge)
        errors = {result.name: result.problems[0] for result in results if result.status == "error"}
        if any(problem.code != tolerated for problem in errors.values()):
            raise _CallFailedError(errors)
        return scored

    def _warnings(self) -> Iterator[str]:
        yield from hide_in_data(self._task.warnings, self._secrets)
        if copies := len(self._held_out) - len(self._evidence):
            yield (
                f"a proof leaves out {plural(copies, 'held-out case')} whose change is also in another case, "
                "or quoted in the skill; give each its own code"
            )
        if len(self._evidence) < FEWEST_CASES:
            yield (
                f"no edit can be proven with {plural(len(self._evidence), 'held-out case')}, because a verdict takes "
                f"at least {FEWEST_CASES}; mark more cases with heldOut: true"
            )
        if self._options.suite.k:
            yield "of the cases that -k leaves out, only the held-out ones test an edit"

    # The editor

    def _shown(self, case: AnyCase, scored: _Scored) -> Json:
        """A case as the editor gets it, with its first repeat that fails, if any does."""
        result = next((each for each in scored.cases[case.name].repeats if not each.meets_its_checks), None)
        answer = scored.answers.get((case.name, result.repeat), "") if result else ""
        return shown_case(case, self._task.secrets, result, answer)

    def _editor_call(self, failures: list[Json], passing: list[Json]) -> Call[Round]:
        skill = self.original.skill
        if self._for_the_planner:
            may_change = f'only the description of "{skill.id}", by which an agent selects and ranks it among skills'
        else:
            may_change = "the instructions and the description; in the front matter, globs may also be added"
        question = {
            "files": self.best.texts,
            "failures": failures,
            "passing": passing,
            "rejected": list(self._rejected),
            "mayChange": may_change,
        }
        key = None
        if folder := self._options.calls.recordings:
            key = Key(self._recorded_as, skill.id, 0, skill.id, editor_owner(folder, skill), against=self._mark)
        parse = partial(read_answer, known=self._task.secrets)
        return Call(self._editor, Question(hide_in_data(question, self._secrets)), parse, key)

    def _ask_editor(self, current: _Scored, caller: Caller) -> Round:
        passing = sorted((case for case in self._seen if current.cases[case.name].passes), key=_is_guard, reverse=True)
        call = self._editor_call(
            [self._shown(case, current) for case in self._failing(current)[:_MOST_FAILURES]],
            [self._shown(case, current) for case in passing[:_MOST_PASSING]],
        )
        self._calls_left -= 1
        (answer,) = caller.answer([call])
        self._calls.append(answer.replace(stats=with_cost(answer.stats, self._price)))
        if answer.problem:
            raise _CallFailedError({"the editor": hide_in_data(answer.problem, self._secrets)})
        assert answer.value
        return answer.value


def _is_guard(case: AnyCase) -> bool:
    return case.is_guard if isinstance(case, ReviewCase) else bool(case.expected_none or not case.expected_any)


def _new_to_the_editor(held_out: Sequence[AnyCase], seen: Sequence[AnyCase], draft: Draft) -> Iterator[AnyCase]:
    """Each change once, and none that the editor gets with a seen case or in the skill's own text."""

    def change_of(case: AnyCase) -> str:
        return case.change_digest() if case.diff else case.what_it_tests()

    changes, text = set(map(change_of, seen)), "\n".join(draft.texts.values())
    for case in held_out:
        code = [line.strip() for file in case.diff.files for _, line in file.added()] if case.diff else []
        is_quoted = any(code) and all(line in text for line in code)
        if change_of(case) not in changes and not is_quoted:
            yield case
        changes.add(change_of(case))
