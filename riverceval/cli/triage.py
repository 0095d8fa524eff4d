import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from riverceval.cli.terminal import say, tell
from riverceval.colour import wants_colour
from riverceval.commands.triage import Question, decide, find_questions, open_triage
from riverceval.errors import InputError
from riverceval.options import Options
from riverceval.reports.escaping import printable, without_commands
from riverceval.reports.formats import json
from riverceval.text import clip, plural, relative

_LINES_AROUND = 6
_MOST_CHARACTERS = 2_000
_ANSWERS = {"y": "y", "yes": "y", "n": "n", "no": "n", "s": "s", "skip": "s", "q": "q", "quit": "q"}
_COLOURS = {"+": "32", "-": "31"}


def run(options: Options, operands: list[str]) -> int:
    if len(operands) != 1:
        raise InputError("triage takes one saved run", hint="name its file, or its id from `riverceval history`")
    triage = open_triage(Path(operands[0]), options)
    for warning in triage.warnings:
        tell("warning", warning)
    questions = triage.still_open(held_out=options.output.show_held_out)
    hidden = len(triage.still_open(held_out=True)) - len(questions)
    decisions = find_questions(triage, options.triage.accept, options.triage.reject)
    for question, is_real in decisions:
        decide(question, is_real=is_real)
    is_asked = not decisions and options.output.stdout != "json" and sys.stdin.isatty() and sys.stdout.isatty()
    if is_asked:
        decisions = list(_ask(questions))
    left = [question for question in questions if all(question is not each for each, _ in decisions)]
    if options.output.stdout == "json":
        say(json.dump({"kind": "triage", "open": list(map(_as_json, left)), "heldOut": hidden}), encoding="utf-8")
        return 0
    if not (decisions or is_asked):
        for question in left:
            _show(question, question.ids[0])
    _print(_closing(decisions, len(left), hidden, operands[0]))
    return 0


def _ask(questions: Sequence[Question]) -> Iterator[tuple[Question, bool]]:
    for number, question in enumerate(questions, 1):
        _show(question, f"{number} of {len(questions)}")
        answer = None
        while not answer:
            say("A real defect? [y]es, [n]o, [s]kip or [q]uit: ")
            typed = sys.stdin.buffer.readline()
            answer = _ANSWERS.get(typed.decode(errors="replace").strip().lower()) if typed else "q"
        say("\n")
        if answer == "q":
            return
        if answer != "s":
            decide(question, is_real=answer == "y")
            yield question, answer == "y"


def _show(question: Question, title: str) -> None:
    _print([f"{title}  {question.case.name}"], "1")
    for line, sign in _hunk(question):
        _print([line], _COLOURS.get(sign, ""))
    said = (f"  {each.place}: {clip(each.message, _MOST_CHARACTERS)}" for each in question.findings)
    _print(
        [f"{line}  [{id}]" if index else line for index, (line, id) in enumerate(zip(said, question.ids, strict=True))]
    )
    _print(
        [f"  known already: {each.place} {clip(each.summary or '', 160)}" for each in question.case.expected or ()][:5],
        "2",
    )
    say("\n")


def _hunk(question: Question) -> Iterator[tuple[str, str]]:
    """The lines of the diff around the finding, each with its sign."""
    finding, diff = question.findings[0], question.case.diff
    if not (diff and finding.line):
        return
    for hunk in (hunk for file in diff.files if file.path == finding.file for hunk in file.hunks):
        lines = list(hunk.numbered())
        flagged = [
            at for at, (number, _) in enumerate(lines) if finding.line <= (number or 0) <= (finding.end_line or 0)
        ]
        if flagged:
            for at in range(max(flagged[0] - _LINES_AROUND, 0), min(flagged[0] + _LINES_AROUND + 1, len(lines))):
                number, text = lines[at]
                yield f"  {'>' if at in flagged else ' '} {number or '':>5} {clip(text.expandtabs(4), 200)}", text[0]
            return
    yield "  (the diff does not show that line)", ""


def _closing(decisions: Sequence[tuple[Question, bool]], left: int, hidden: int, run_file: str) -> Iterator[str]:
    if decisions:
        accepted = sum(is_real for _, is_real in decisions)
        files = ", ".join(dict.fromkeys(relative(question.file) for question, _ in decisions))
        yield f"{accepted:,} accepted and {len(decisions) - accepted:,} rejected, in {files}"
        yield "Run the suite again to score with them. With --recordings, no reviewer is called."
    more = f", and {hidden:,} in held-out cases, which --show-held-out adds" if hidden else ""
    yield f"{plural(left, 'finding')} left to label{more}"
    if left and not decisions:
        yield f"Next: riverceval triage {shlex.quote(run_file)} --accept ID --reject ID"


def _as_json(question: Question) -> dict[str, object]:
    first = question.findings[0]
    place = {"file": first.file or None, "line": first.line, "endLine": first.end_line}
    return {
        "id": question.ids[0],
        "alike": question.ids[1:],
        "case": question.case.name,
        **place,
        "message": first.message,
    }


def _print(lines: Iterator[str] | Sequence[str], colour: str = "") -> None:
    for line in map(without_commands, map(_flat, lines)):
        say(f"\x1b[{colour}m{line}\x1b[0m\n" if colour and wants_colour(sys.stdout) else f"{line}\n")


def _flat(line: str) -> str:
    """Code keeps its indentation."""
    return printable(line).replace("\n", " ")
