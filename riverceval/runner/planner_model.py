"""A model as the planner. Like an agent, it chooses among skills by their descriptions alone."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from riverceval.calls.call import Call, Key, Recordable, digests, owner_of, with_question
from riverceval.calls.caller import Caller
from riverceval.calls.models import ModelClient
from riverceval.errors import ReviewerError
from riverceval.model.case import PlannerCase
from riverceval.model.forecast import Forecast, ReviewerForecast
from riverceval.model.planner_run import PlanResult
from riverceval.model.record import Record
from riverceval.model.reply import Failure, Outcome, Reply, with_cost
from riverceval.parsers.json_text import without_fences
from riverceval.parsers.reading import unreadable
from riverceval.parsers.reasoning import strip_reasoning
from riverceval.runner.forecast import estimate_tokens
from riverceval.runner.planner import Planner
from riverceval.runner.planner_replies import ids_in
from riverceval.secrets import hide_in_reply


class _Question(Record):
    case: PlannerCase
    repeat: int
    descriptions: dict[str, str]
    """Of the skills that selection leaves, by id. With none, there is nothing to ask."""
    prompt: str


class ModelPlanner:
    def __init__(self, planner: Planner) -> None:
        options = planner.options
        self.planner, self._options = planner, options
        self._client = ModelClient(
            options.planner.ranker,
            max_tokens=options.calls.max_tokens,
            timeout=options.calls.timeout,
            temperature=options.calls.temperature,
        )
        self.price = dict(options.calls.price).get(self._client.model)
        self.recorded_as = f"planner {options.planner.ranker}"
        self._template = Path(__file__).with_name("planner_prompt.md").read_text("utf-8")

    def plan(self, cases: Sequence[PlannerCase], caller: Caller) -> list[PlanResult]:
        """A result for each case and repeat."""
        questions = list(self._questions(cases))
        outcomes = iter(caller.answer([self._call(each) for each in questions if each.descriptions]))
        results = (
            self._result(each, next(outcomes)) if each.descriptions else self.planner.judge(each.case, [])
            for each in questions
        )
        return [result.replace(repeat=each.repeat) for each, result in zip(questions, results, strict=True)]

    def unrecorded(self, cases: Sequence[PlannerCase], caller: Caller) -> list[str | None]:
        """The prompt of each call, or None where a recording answers it."""
        asked = (each for each in self._questions(cases) if each.descriptions)
        return [None if isinstance(caller.recorded(self._call(each)), Reply) else each.prompt for each in asked]

    def _questions(self, cases: Sequence[PlannerCase]) -> Iterator[_Question]:
        for case in cases:
            descriptions = {skill.id: skill.description for skill in self.planner.select(case)}
            skills = [{"id": id, "description": text} for id, text in descriptions.items()]
            parts = {"skills": skills, "request": case.prompt, "change": case.diff.text}
            prompt = with_question(self._template, {name: part for name, part in parts.items() if part})
            yield from (_Question(case, repeat, descriptions, prompt) for repeat in range(self._options.calls.repeat))

    def _call(self, question: _Question) -> Call:
        folder = self._options.calls.recordings
        recordable = Recordable(self._key(question, folder), partial(self._fit_to_store, question)) if folder else None
        return Call(partial(self._client.ask, question.prompt), self._client.prepare, recordable=recordable)

    def _key(self, question: _Question, folder: Path) -> Key:
        """Recordings that users have committed depend on this recipe."""
        case, source = question.case, question.case.source
        inputs = digests(
            {
                **self._client.identity(),
                "the planner's prompt": self._template,
                "the case's name": source.name,
                "the case's prompt": case.prompt,
                "the diff": case.diff.text,
                "the repeat": str(question.repeat),
                **{f'the description of "{id}"': text for id, text in question.descriptions.items()},
            }
        )
        owner = owner_of(folder, source.suite, self.planner.catalogue.folders, None, None)
        who, committed = self.recorded_as, self.planner.committed
        return Key(who, source.name, question.repeat, source.suite, owner, inputs, inputs, committed=committed)

    def _fit_to_store(self, question: _Question, reply: Reply) -> Reply:
        reply = reply.replace(text=hide_in_reply(reply.text, question.prompt))
        try:
            self._chosen(question, reply)
        except ReviewerError as error:  # its tokens were paid for all the same
            raise ReviewerError(str(error), error.code, reply.stats) from None
        return reply

    def _chosen(self, question: _Question, reply: Reply) -> list[str]:
        ids = ids_in(reply.replace(text=without_fences(strip_reasoning(reply.text))), self.planner.catalogue)
        for id in ids:
            if id not in question.descriptions:
                raise unreadable(f'it names the skill "{id}", which was not offered for this case')
        return ids

    def _result(self, question: _Question, outcome: Outcome) -> PlanResult:
        outcome = outcome.replace(stats=with_cost(outcome.stats, self.price))
        if isinstance(outcome, Failure):
            return self.planner.failed(question.case, outcome.problem).replace(call=outcome)
        try:
            chosen = self._chosen(question, self._fit_to_store(question, outcome))
        except ReviewerError as error:
            return self.planner.failed(question.case, Failure.of(error).problem).replace(call=outcome)
        return self.planner.judge(question.case, chosen).replace(call=outcome)


def forecast(sides: Sequence[tuple[ModelPlanner, Sequence[PlannerCase]]], caller: Caller) -> Forecast:
    """There is a second side under `--against`."""
    options, (first, _) = caller.options, sides[0]
    asked = [prompt for model, cases in sides for prompt in model.unrecorded(cases, caller)]
    prompts = list(filter(None, asked))
    tokens = estimate_tokens(prompts, first.recorded_as, options.calls.max_tokens, caller)
    recorded = len(asked) - len(prompts)
    return Forecast(
        reviewers=(ReviewerForecast(options.planner.ranker, len(asked), recorded, len(prompts), tokens, first.price),),
        prune=tuple(map(str, caller.recordings.unused(caller.keys))) if options.calls.prune else (),
        warnings=tuple(first.planner.catalogue.warnings),
    )
