"""Puts each review that leaves something to decide to a model or a command."""

import json
from collections.abc import Sequence
from functools import partial

from riverceval.calls.call import Call, Key, Recordable, digests
from riverceval.calls.caller import Caller
from riverceval.errors import ReviewerError
from riverceval.judges.asking import AskingJudge
from riverceval.judges.base import Judge
from riverceval.judges.questions import JUDGE_FAILED, Question
from riverceval.model.reply import Failure, Outcome, Reply, with_cost
from riverceval.model.verdict import BY_PLACE, JudgeCall, Verdict
from riverceval.options import Options
from riverceval.runner.collect import owner_of_trial
from riverceval.runner.plan import Trial
from riverceval.secrets import hide_in_reply

_PARTS = {
    "expected": "the answer key",
    "findings": "the list of findings",
    "rubric": "the rubric",
    "reply": "the reply",
    "diff": "the diff",
}


def ask_judge(trials: Sequence[Trial], reviews: Sequence[Outcome], who: Judge, caller: Caller) -> list[Verdict]:
    questions = {
        index: Question.about(trial.case, review)
        for index, (trial, review) in enumerate(zip(trials, reviews, strict=True))
        if isinstance(review, Reply) and not trial.is_skipped
    }
    verdicts = {index: question.verdict({}) for index, question in questions.items() if not question.is_open}
    asked = [index for index in questions if index not in verdicts]
    outcomes = caller.answer([judge_call(trials[index], questions[index], who, caller.options) for index in asked])
    for index, outcome in zip(asked, outcomes, strict=True):
        call = JudgeCall(
            with_cost(outcome.stats, caller.options.calls.price_of(caller.options.judge.model)),
            outcome.duration_ms,
            outcome.replayed,
        )
        verdicts[index] = _verdict(questions[index], outcome).replace(call=call)
    return [verdicts.get(index, BY_PLACE) for index in range(len(trials))]


def judge_call(trial: Trial, question: Question, who: Judge, options: Options) -> Call:
    assert isinstance(who, AskingJudge)
    recordable = None
    if options.calls.recordings:
        seen = {_PARTS[name]: json.dumps(part) for name, part in question.content.items()}
        inputs = digests({**who.identity(), **seen})
        # Each reviewer owns its verdicts, so that pruning with one reviewer keeps those of the others.
        owner = f"{owner_of_trial(trial, options)} for {trial.variant.name}"
        source = trial.case.source
        key = Key(
            recorded_as(who), source.name, trial.repeat, source.suite, owner, inputs, inputs, committed=trial.committed
        )
        recordable = Recordable(key, partial(_fit_to_store, question), who.files_made)
    return Call(partial(who.ask, question.content), who.prepare, recordable=recordable)


def recorded_as(who: Judge) -> str:
    return f"judge {who.info.name}"


def _fit_to_store(question: Question, reply: Reply) -> Reply:
    reply = reply.replace(text=hide_in_reply(reply.text, question.content["diff"]))
    try:
        question.read(reply.text)
    except ReviewerError as error:
        raise ReviewerError("; ".join(filter(None, (str(error), reply.ending))), error.code, reply.stats) from None
    return reply


def _verdict(question: Question, outcome: Outcome) -> Verdict:
    if isinstance(outcome, Reply):
        try:
            return question.read(_fit_to_store(question, outcome).text)
        except ReviewerError as error:
            outcome = Failure.of(error)
    problem = outcome.problem
    code = problem.code if problem.code.endswith("-recording") else JUDGE_FAILED
    return Verdict(failure=problem.replace(code=code, message=f"the judge: {problem.message}"))
