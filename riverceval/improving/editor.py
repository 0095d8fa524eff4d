"""A model or a command as the editor: what it is told of a skill and its cases, and how its answer is read."""

import json
from collections.abc import Sequence
from pathlib import Path

import msgspec

from riverceval.calls.json_questions import JsonCommand, JsonModel
from riverceval.calls.responders import Responder, model_client
from riverceval.errors import InputError, ReviewerError
from riverceval.model.case import PlannerCase, ReviewCase
from riverceval.model.improvement import Round
from riverceval.model.record import Json, Record
from riverceval.model.reply import Reply
from riverceval.model.results import CaseResult, PlanResult
from riverceval.options.groups import CallOptions, ImproveOptions
from riverceval.parsers.reading import unreadable
from riverceval.parsers.replies import parse_json_answer
from riverceval.redaction import conceal, excerpt, hide_in_data
from riverceval.reviewers.model import with_line_numbers
from riverceval.secrets import HIDDEN, Secrets, secrets_in_code
from riverceval.text import clip

_DIFF_CHARACTERS = 10_000
_MOST_FINDINGS, _SAID_CHARACTERS = 20, 10_000


class Question(Record):
    content: Json

    def identity(self) -> dict[str, str]:
        return {f'"{key}"': json.dumps(part) for key, part in self.content.items()}


def make_editor(options: ImproveOptions, calls: CallOptions) -> Responder[Question]:
    if bool(options.editor) == bool(options.command):
        hint = "name a model with --editor openai:MODEL or anthropic:MODEL, or a command with --editor-command"
        raise InputError("improve needs one editor", hint=hint)
    if options.command:
        return JsonCommand(options.command, options.command_folder, calls.timeout)
    client = model_client(options.editor, calls.replace(temperature=None))
    return JsonModel(client, "editor", Path(__file__).with_name("prompt.md"))


def secrets_of(texts: Sequence[str], known: Sequence[str]) -> Secrets:
    return Secrets(secrets_in_code("\n".join(texts)) | dict.fromkeys(known, HIDDEN))


def shown_case(
    case: ReviewCase | PlannerCase,
    known: Sequence[str],
    result: CaseResult | PlanResult | None = None,
    answer: str = "",
) -> Json:
    """A case as the editor gets it, without its secrets. Of a long diff, that is the start and the places at issue."""
    findings = result.findings[:_MOST_FINDINGS] if isinstance(result, CaseResult) else ()
    diff, context = case.diff.text if case.diff else "", ""
    if isinstance(case, PlannerCase):
        expected: Json = {"selected": case.expected_any, "first": case.expected_top1, "notSelected": case.expected_none}
    else:
        context = case.context
        expected = {
            "noFindings": case.is_guard,
            "defects": [{key: each for key, each in one.to_json().items() if each} for one in case.expected or ()],
            "silentOn": [anchor.to_json() for anchor in case.silent_on],
            "minFindings": case.min_findings,
            "maxFindings": case.max_findings,
            "mustInclude": case.must_include,
            "mustIncludeAny": case.must_include_any,
            "mustNotInclude": case.must_not_include,
            "mustMatch": case.must_match,
            "replyChecks": [check.to_json() for check in case.reply_checks],
            "rubric": case.rubric,
        }
    secrets = secrets_of([diff, context, case.prompt, answer], known)
    if case.diff and case.diff.size > _DIFF_CHARACTERS:
        defects = (case.expected or ()) if isinstance(case, ReviewCase) else ()
        diff = with_line_numbers(excerpt(case.diff, (*findings, *defects), _DIFF_CHARACTERS))
    shown: Json = {"name": case.name, "diff": diff, "expected": {key: each for key, each in expected.items() if each}}
    shown |= {key: text for key, text in (("prompt", case.prompt), ("context", context)) if text}
    if result:
        said = [secrets.hide(answer)] if answer else [f"{each.place}: {each.message}" for each in findings]
        shown["said"] = [clip(text, _SAID_CHARACTERS // len(said)) for text in said]
        if isinstance(result, PlanResult):
            shown["said"] = result.selected_ids
        shown["problems"] = [problem.message for problem in result.problems]
    return hide_in_data(shown, secrets)


def read_answer(reply: Reply, known: Sequence[str]) -> tuple[Reply, Round]:
    """The reply as it may be recorded, and the round that it opens. Raises ReviewerError if it holds no answer."""
    try:
        reply, answer = parse_json_answer(conceal(reply, "", known), ["edits"])
    except ReviewerError as error:
        raise unreadable("; ".join(filter(None, (error.cause, reply.ending)))) from None
    try:
        return reply, msgspec.convert({"edits": answer["edits"], "reason": answer.get("reason") or ""}, Round)
    except msgspec.ValidationError as error:  # the editor is told, and may do better in the next round
        return reply, Round(edits=(), problem=f"the answer has the wrong form: {error}")
