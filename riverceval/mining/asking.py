"""`mine --vet ask`: shows a person each defect with its fix, to keep, drop or reword."""

from collections.abc import Iterator, Sequence

from riverceval.mining.vetting import Question, Verdict, on_one_line
from riverceval.secrets import Secrets, secrets_in_code
from riverceval.terminal import DIFF_COLOURS, ask, choose, say, say_styled
from riverceval.text import clip, plural

_LINES_BEFORE = 12
_LINES_AFTER = 24

_Line = tuple[str, str]
"""A text and its style."""


def ask_person(questions: Sequence[Question]) -> Iterator[tuple[Question, Verdict]]:
    """Each verdict as it is given, until the person quits."""
    for number, question in enumerate(questions, 1):
        answer, is_whole = "all", False
        while answer == "all":
            say_styled(f"{number} of {len(questions)}  {question.title}", "bold")
            _show(question, is_whole=is_whole)
            choices = ("keep", "drop", "reword", "all", "skip", "quit")
            answer = choose("A fair case? [k]eep, [d]rop, [r]eword, show [a]ll, [s]kip or [q]uit: ", choices)
            is_whole = True
        if answer == "quit":
            return
        if answer == "keep":
            yield question, Verdict(True)
        elif answer == "reword" and (summary := on_one_line(ask("The defect, in a sentence (nothing skips it): "))):
            yield question, Verdict(True, summary=summary)
        elif answer == "drop":
            yield question, Verdict(False, reason=on_one_line(ask("Why? ")))
        say("\n")


def _show(question: Question, *, is_whole: bool) -> None:
    secrets = Secrets(secrets_in_code(f"{question.change.text}\n{question.fix_diff}"))
    change, marked = _numbered_change(question)
    fix = [(line, DIFF_COLOURS.get(line[:1], "")) for line in question.fix_diff.splitlines()]
    summary = [(line, "") for line in (question.expected.summary or "").splitlines()]
    for heading, lines, first in (
        (f"The change, with the defect at {question.expected.place or 'no known place'}", change, marked),
        (f"The fix: {question.fix_message.splitlines()[0]}", fix, 0),
        ("The summary", summary, 0),
    ):
        start = max(first - _LINES_BEFORE, 0)
        shown = lines if is_whole else lines[start : first + _LINES_AFTER]
        say_styled(secrets.hide(heading), "bold")
        for text, style in shown:
            say_styled(f"  {clip(secrets.hide(text).expandtabs(4), 200)}", style)
        if len(shown) < len(lines):
            say_styled(f"  ({plural(len(lines) - len(shown), 'more line')})", "dim")
    say("\n")


def _numbered_change(question: Question) -> tuple[list[_Line], int]:
    """The change's lines, with the defect's file first, and the position of the defect among them."""
    defect, lines, marked = question.expected, list[_Line](), 0
    numbers = range(defect.line or 0, (defect.end_line or 0) + 1)
    for file in sorted(question.change.files, key=lambda file: file.path != defect.file):
        for hunk in file.hunks:
            lines.append((file.path, "dim"))
            for number, text in hunk.numbered():
                is_marked = file.path == defect.file and bool(number) and number in numbers
                marked = marked or (len(lines) if is_marked else 0)
                lines.append((f"{'>' if is_marked else ' '} {number or '':>5} {text}", DIFF_COLOURS.get(text[0], "")))
    return lines, marked
