"""The stage between parse and score: which findings mean the same as which known defects."""

from collections.abc import Iterator, Sequence

from riverceval.calls.caller import Caller
from riverceval.judges.base import Judge
from riverceval.model.case_result import CaseResult
from riverceval.model.reply import Outcome, Reply
from riverceval.model.verdict import BY_PLACE, Verdict
from riverceval.runner.plan import Trial
from riverceval.text import plural


def judge(trials: Sequence[Trial], reviews: Sequence[Outcome], who: Judge, caller: Caller) -> list[Verdict]:
    verdicts = _verdicts(trials, reviews, who, caller)
    for index, (trial, review) in enumerate(zip(trials, reviews, strict=True)):
        if trial.case.decided and isinstance(review, Reply):
            from riverceval.terms import settled

            wrong = settled(trial.case.decided, review.findings or (), by_meaning=who.reads_summaries)
            verdicts[index] = verdicts[index].replace(settled=wrong)
    return verdicts


def _verdicts(trials: Sequence[Trial], reviews: Sequence[Outcome], who: Judge, caller: Caller) -> list[Verdict]:
    if caller.options.judge.makes_calls:
        from riverceval.runner.judge_calls import ask_judge

        return ask_judge(trials, reviews, who, caller)
    return [
        who.offline_verdict(trial.case, review.findings or ()) if isinstance(review, Reply) else BY_PLACE
        for trial, review in zip(trials, reviews, strict=True)
    ]


def judge_warnings(trials: Sequence[Trial], results: Sequence[CaseResult], who: Judge) -> Iterator[str]:
    if not who.reads_summaries:
        return
    cases = {trial.case.name: trial.case for trial in trials}.values()
    if bare := sum(not each.summary for case in cases for each in case.expected or ()):
        yield f"judged by place, for want of a summary: {plural(bare, 'known defect')}"
    if who.info.name == "words":
        yield from _other_scripts(trials, results)


def _other_scripts(trials: Sequence[Trial], results: Sequence[CaseResult]) -> Iterator[str]:
    from riverceval.terms import script_of

    clashes: dict[tuple[str, str, str], set[str]] = {}
    for trial, result in zip(trials, results, strict=True):
        summaries = " ".join(each.summary for each in trial.case.expected or ())
        messages = " ".join(each.message for each in result.findings)
        if summaries.strip() and messages.strip() and (ours := script_of(summaries)) != (theirs := script_of(messages)):
            clashes.setdefault((trial.variant.name, theirs, ours), set()).add(trial.case.name)
    for (variant, theirs, ours), names in clashes.items():
        yield (
            f"{variant}, on {plural(len(names), 'case')}: its findings are in {theirs} script and the summaries in "
            f"{ours}, so they can share few words; use one language, or a model as --judge"
        )
