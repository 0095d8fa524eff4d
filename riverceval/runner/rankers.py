"""Who answers under `planner`: a built-in ranker, a model, an agent or a command. Each gives skill ids, best first."""

import json
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from riverceval.calls.responders import AsksCommand, AsksModel, Kind, Responder, model_client
from riverceval.model.case import PlannerCase
from riverceval.model.diff import Diff
from riverceval.model.record import Json, Record
from riverceval.model.reply import SKILLS_LOADED, Reply
from riverceval.model.skill import Catalogue, Skill
from riverceval.options.groups import CallOptions, PlannerOptions, VariantOptions
from riverceval.options.values import is_an_agent
from riverceval.parsers.reading import unreadable
from riverceval.planning import impact_tags, make_ranker
from riverceval.reviewers.base import Request
from riverceval.secrets import hide_in_log
from riverceval.text import clip

if TYPE_CHECKING:
    from riverceval.calls.models import ModelClient


class PlanRequest(Record):
    """All that a ranker may see: a planner case without its answers."""

    name: str
    repeat: int
    phase: str | None
    prompt: str
    diff: Diff
    impact_tags: tuple[str, ...]
    contexts: tuple[str, ...]
    dependencies: tuple[str, ...] | None
    skills: list[Skill]
    """Those that it may choose from."""

    @staticmethod
    def of(case: PlannerCase, skills: list[Skill], repeat: int = 0) -> "PlanRequest":
        return PlanRequest(
            name=case.source.name,
            repeat=repeat,
            phase=case.phase,
            prompt=case.prompt,
            diff=case.diff,
            impact_tags=impact_tags(case.diff),
            contexts=case.contexts,
            dependencies=case.dependencies,
            skills=skills,
        )


class BuiltInRanker(Responder[PlanRequest]):
    """Puts all the skills that selection leaves in order."""

    kind = Kind.BUILT_IN

    def __init__(self, options: PlannerOptions, catalogue: Catalogue) -> None:
        self.rank = make_ranker(options.ranker, catalogue.skills, options.model_hint)

    def ask(self, request: PlanRequest) -> Reply:
        ranked = self.rank(request.skills, request.diff, request.impact_tags, request.prompt)
        return Reply(ranking=dict(zip_longest([skill.id for skill in ranked.skills], ranked.why, fillvalue="")))


class ModelRanker(AsksModel[PlanRequest]):
    """Like an agent, it chooses among the skills that selection leaves by their descriptions alone."""

    def __init__(self, client: "ModelClient") -> None:
        super().__init__(client, Path(__file__).with_name("planner_prompt.md").read_text("utf-8"))

    def identity(self, request: PlanRequest) -> dict[str, str]:
        return {
            **self.client.identity(),
            "the planner's prompt": self.template,
            "the case's name": request.name,
            "the case's prompt": request.prompt,
            "the diff": request.diff.text,
            "the repeat": str(request.repeat),
            **{f'the description of "{skill.id}"': skill.description for skill in request.skills},
        }

    def prompt(self, request: PlanRequest) -> str:
        skills = [{"id": skill.id, "description": skill.description} for skill in request.skills]
        parts = {"skills": skills, "request": request.prompt, "change": request.diff.text}
        return self.fill_with_json({name: part for name, part in parts.items() if part})


class AgentRanker(Responder[PlanRequest]):
    """The agent gets all the skills and no hint. Those that it loads are the selection."""

    kind = Kind.AGENT

    def __init__(self, spec: str, options: CallOptions) -> None:
        from riverceval.reviewers.agent import Agent

        self._agent = Agent(VariantOptions(reviewer=spec), options)

    def prepare(self) -> None:
        self._agent.prepare()

    def login(self) -> str:
        return self._agent.login()

    def identity(self, request: PlanRequest) -> dict[str, str]:
        return self._agent.identity(self._for_the_agent(request))

    def ask(self, request: PlanRequest) -> Reply:
        stats = dict(self._agent.ask(self._for_the_agent(request)).stats)
        return Reply(text=json.dumps(stats.pop(SKILLS_LOADED)), stats=stats)

    def _for_the_agent(self, request: PlanRequest) -> Request:
        return Request(
            name=request.name,
            position=0,
            repeat=request.repeat,
            phase=None,
            diff=request.diff,
            repository=None,
            fixture=None,
            context="",
            skills=tuple(request.skills),
            prompt=request.prompt,
        )


class CommandRanker(AsksCommand[PlanRequest]):
    """Someone else's planner, which does its own selecting."""

    def identity(self, request: PlanRequest) -> dict[str, str]:
        return {**self.own_identity(), "the question": ascii(self.as_json(request))}

    def as_json(self, request: PlanRequest) -> Json:
        return {
            "phase": request.phase,
            "prompt": request.prompt or None,
            "changedFiles": request.diff.paths,
            "diff": request.diff.text,
            "availableContexts": request.contexts,
            "availableDependencies": request.dependencies,
            "skills": [skill.metadata() for skill in request.skills],
        }


def ranker_for(catalogue: Catalogue, options: PlannerOptions, calls: CallOptions) -> Responder[PlanRequest]:
    if options.command:
        return CommandRanker(options.command, options.command_folder, calls.timeout)
    if is_an_agent(options.ranker):
        return AgentRanker(options.ranker, calls)
    if options.ranker_is_a_model:
        return ModelRanker(model_client(options.ranker, calls))
    return BuiltInRanker(options, catalogue)


def read_ids(reply: Reply, catalogue: Catalogue) -> tuple[Reply, list[str]]:
    """Read a JSON array of skill ids. Raises ReviewerError for any other reply, and for an id that no skill has."""
    from riverceval.parsers.replies import parse_json_reply

    reply, values = parse_json_reply(reply, _is_a_list_of_ids)
    if not values or not _is_a_list_of_ids(values[0]) or any(each != values[0] for each in values):
        cause = f'it is not a JSON array of ids: "{clip(hide_in_log(reply.text.strip()), 160)}"'
        raise unreadable(f"{cause}; {reply.ending}" if reply.ending else cause)
    for name in values[0]:
        if not catalogue.find(name):
            raise unreadable(f'it names the unknown skill "{clip(name, 100)}"; {catalogue.hint_for(name)}')
    return reply, list(dict.fromkeys(map(catalogue.id_of, values[0])))


def _is_a_list_of_ids(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(id, str) for id in value)
