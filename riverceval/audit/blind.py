"""What a reviewer that never reads the code gets away with."""

from collections.abc import Iterator, Sequence

from riverceval.judges.base import Judge
from riverceval.model.audit_run import BlindResult
from riverceval.model.case import ReviewCase
from riverceval.model.metrics import Counts
from riverceval.reviewers.blind import GUESSES, guess, guesses_for
from riverceval.scoring.checks import Strictness, count_matches

_REMEDIES = {
    "silent": "guard cases should pass silence; give any other case minFindings or a known defect",
    "middle-line": "lengthen the diff so that the defect is off the middle, or require a phrase with mustInclude",
    "every-line": "add harmless lines with expected or maxFindings, or require a phrase with mustInclude",
    "whole-file": "run with --max-span, or give the known defect a mustInclude phrase",
    "quoted-lines": "say in the summary what is wrong, and not only which names the line has",
}


def try_blind_reviewers(cases: Sequence[ReviewCase], strictness: Strictness, judge: Judge) -> Iterator[BlindResult]:
    for name in guesses_for(GUESSES, by_meaning=judge.reads_summaries):
        guessed = ((case, guess(name, case.diff)) for case in cases if case.diff)
        scores = [
            (case, count_matches(case, found, strictness, judge.offline_verdict(case, found)))
            for case, found in guessed
        ]
        passed = [case for case, counts in scores if counts.passed]
        yield BlindResult(
            name=name,
            counts=Counts.sum(counts for _, counts in scores),
            passes=[case.name for case in passed],
            undeserved=[case.name for case in passed if not case.is_guard],
            remedy=_REMEDIES[name],
        )
