"""Stands in for the reviewers of a head that was already reviewed."""

from riverceval.model.finding import Finding
from riverceval.model.reply import Reply
from riverceval.model.request import Request
from riverceval.reviewers.base import Reviewer


class Earlier(Reviewer):
    name = "earlier"

    def __init__(self, findings: tuple[Finding, ...]) -> None:
        self._findings = findings

    def review(self, request: Request) -> Reply:
        return Reply(findings=self._findings)
