"""Asks a model or a command whether a mined defect is a fair test of a reviewer, and how to describe it."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from riverceval.calls.caller import Answer, Call, Caller
from riverceval.calls.json_questions import JsonCommand, JsonModel
from riverceval.calls.recordings import Key, owner_of
from riverceval.calls.responders import Responder, model_client
from riverceval.errors import InputError, ReviewerError
from riverceval.git.commits import read_commit
from riverceval.git.fixes import read_fixes
from riverceval.git.process import in_parallel
from riverceval.loader.changes import CaseEntry, Change, change_reader
from riverceval.loader.suites.cases import ReviewEntry, located
from riverceval.loader.validation import decode
from riverceval.mining.messages import summary_of
from riverceval.model.case import Expected
from riverceval.model.diff import Diff
from riverceval.model.record import Json, Record
from riverceval.model.reply import Reply
from riverceval.options import Options
from riverceval.parsers.replies import parse_json_answer
from riverceval.redaction import conceal, excerpt
from riverceval.secrets import secrets_in_code
from riverceval.text import clip, nfc, relative

_DIFF_CHARACTERS = 60_000
_TEXT_CHARACTERS = 2_000


class Verdict(Record):
    is_fair: bool
    summary: str = ""
    """Empty leaves the defect's summary as it is."""
    reason: str = ""


class Question(Record, eq=False):
    """Could a reviewer of this change have found this defect?"""

    case: Json
    defect: Json
    """The case and the defect are as the suite has them written."""
    expected: Expected
    change: Diff
    fix_id: str
    fix_message: str
    """Without names and addresses, as `mine` writes it for a summary."""
    fix_diff: str

    @property
    def title(self) -> str:
        return f"{self.case['name']} (fixed by {self.fix_id[:7]})"

    @property
    def has_own_summary(self) -> bool:
        """Whether the user has reworded what `mine` wrote."""
        return (self.expected.summary or self.fix_message).split() != self.fix_message.split()

    @property
    def content(self) -> Json:
        """All that a vetter sees."""
        return {
            "diff": _shortened(self.change, self.expected),
            "file": self.expected.file,
            "line": self.expected.line,
            "fix": {"message": self.fix_message, "diff": self.fix_diff},
        }

    def identity(self) -> dict[str, str]:
        return {f"the {name}": json.dumps(part) for name, part in self.content.items()}

    def parse(self, reply: Reply, known: Sequence[str]) -> tuple[Reply, Verdict]:
        """A secret that the reply quotes is hidden for good, because its words go into files that users commit."""
        reply = conceal(reply, "", [*known, *secrets_in_code(f"{self.content['diff']}\n{self.fix_diff}")])
        if reply.exit_code:
            raise ReviewerError(reply.ending)
        reply, answer = parse_json_answer(reply, ["fair"])
        if not isinstance(answer["fair"], bool):
            raise ReviewerError('its "fair" is neither true nor false')
        return reply, Verdict(answer["fair"], _text_in(answer, "summary"), _text_in(answer, "reason"))


def read_questions(
    cases: Sequence[tuple[Json, list[Json]]], suite: Path, authors: Collection[str]
) -> tuple[list[Question], list[InputError]]:
    """A question about each of these cases' defects, and an error for each case that cannot be read."""
    entries = []
    for case, _ in cases:
        with suppress(InputError):  # `read` reports it
            entries.append(decode(case, ReviewEntry))
    change_of = change_reader(entries, str(suite.parent))

    def read(pair: tuple[Json, list[Json]]) -> list[Question] | InputError:
        case, defects = pair
        try:
            return list(_questions_about(case, defects, change_of, authors))
        except InputError as error:
            return error.within(suite, f'case "{case["name"]}"')

    outcomes = list(in_parallel(read, cases))
    questions = [question for each in outcomes if isinstance(each, list) for question in each]
    return questions, [each for each in outcomes if isinstance(each, InputError)]


def _questions_about(
    case: Json, defects: Sequence[Json], change_of: Callable[[CaseEntry], Change], authors: Collection[str]
) -> Iterator[Question]:
    entry = decode(case, ReviewEntry)
    change, repository = change_of(entry)
    for defect in defects:
        ref = str(defect["fixedBy"]).strip()
        if not (repository and entry.expected and (fix := read_fixes(repository.path, [ref]).get(ref))):
            raise InputError(f"its repository lacks the fix {ref}", hint="fetch that commit, or delete the defect")
        expected = located(entry.expected[case["expected"].index(defect)], change).to_expected()
        commit = read_commit(repository.path, ref)
        yield Question(case, defect, expected, change, commit.id, summary_of(commit, authors), fix.diff)


def make_vetter(options: Options) -> Responder[Question]:
    if options.mine.vet_command:
        return JsonCommand(options.mine.vet_command, options.mine.command_folder, options.calls.timeout)
    template = Path(__file__).with_name("vetting_prompt.md")
    return JsonModel(model_client(options.mine.vet, options.calls), "vetter", template)


def ask_vetter(questions: Sequence[Question], suite: Path, options: Options, caller: Caller) -> list[Answer[Verdict]]:
    vetter, known = make_vetter(options), options.secrets()

    def key_for(question: Question) -> Key | None:
        if not (folder := options.calls.recordings):
            return None
        owner = owner_of(folder, str(suite), (), None, None)
        return Key(f"vetter {options.mine.vet or 'command'}", f"fix {question.fix_id[:12]}", 0, relative(suite), owner)

    return caller.answer([Call(vetter, each, partial(each.parse, known=known), key_for(each)) for each in questions])


def on_one_line(text: str) -> str:
    """For a summary or a reason: plain words of a bounded length."""
    plain = "".join(each if each.isprintable() else " " for each in text[: 2 * _TEXT_CHARACTERS])
    return clip(nfc(" ".join(plain.split())), _TEXT_CHARACTERS)


def _text_in(answer: Json, key: str) -> str:
    text = answer.get(key) or ""
    if not isinstance(text, str):
        raise ReviewerError(f'its "{key}" is not a text')
    return on_one_line(text)


def _shortened(diff: Diff, defect: Expected) -> str:
    """Of a long diff, the defect's file comes first, and the lines around the defect are always there."""
    if diff.size <= _DIFF_CHARACTERS:
        return diff.text
    text = ""
    for file in excerpt(diff, [defect], _DIFF_CHARACTERS).files:
        hunks = "".join(f"@@ -{hunk.old_start} +{hunk.new_start} @@\n{hunk.body}\n" for hunk in file.hunks)
        text += hunks and f"--- a/{file.path}\n+++ b/{file.path}\n{hunks}"
    return f"{text}[This diff is too long, and parts of it are left out.]\n"
