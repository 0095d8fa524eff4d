"""What the history knows of a run without opening it: enough for the list and the trend."""

import json
import time

from riverceval.model.record import Json, Record


class Row(Record):
    """Its fields are columns of the store."""

    id: str
    project: str
    folder: str
    """Where it ran, from the top of the project."""
    started_at: str
    command: str
    status: str
    verdict: str
    """The first word of its closing line."""
    label: str
    subject: str
    """Its suites from the top of the project, or the change that was reviewed."""
    result: str
    git_commit: str | None
    duration_ms: int
    spent_usd: float | None
    partial: bool
    """It ran only some of the cases."""
    cases: str
    """A digest of their names, diffs and answers."""
    judge: str
    reviewers: str
    """A JSON list of each reviewer's figures. It stays text, because parsing thousands would slow the list."""

    def figures(self) -> list[Json]:
        figures: list[Json] = json.loads(self.reviewers)
        return figures

    def to_json_text(self) -> str:
        head = {
            "id": self.id,
            "startedAt": self.started_at,
            "command": self.command,
            "status": self.status,
            "label": self.label or None,
            "subject": self.subject,
            "result": self.result,
            "project": self.project,
            "commit": self.git_commit,
            "durationMs": self.duration_ms,
            "spentUsd": self.spent_usd,
            "partial": bool(self.partial),
            "casesDigest": self.cases,
            "judge": self.judge or None,
        }
        return f'{json.dumps(head)[:-1]}, "reviewers": {self.reviewers}}}'


def timestamp(seconds: float) -> str:
    """In the form of `started_at`, which sorts as text."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(max(seconds, 0)))
