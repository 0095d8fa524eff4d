"""What the pipeline needs from a judge."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from riverceval.model.case import ReviewCase
from riverceval.model.finding import Finding
from riverceval.model.review_run import JudgeInfo
from riverceval.model.verdict import BY_PLACE, Verdict


class Judge:
    """This one is `place`. It has no opinion on meaning, which leaves every defect to its lines."""

    info = JudgeInfo()
    reads_summaries = False

    def offline_verdict(self, case: ReviewCase, findings: Sequence[Finding]) -> Verdict:
        """A judge that makes calls gives the verdict of `words`, for the blind guesses."""
        return BY_PLACE

    def prepare(self) -> None:
        """Raise InputError if it could not be called here."""

    def files_read(self) -> Iterable[Path]:
        """No report may replace these."""
        return ()
