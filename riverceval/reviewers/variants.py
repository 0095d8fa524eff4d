"""A variant is who is tested: a name, a reviewer and its skills. The manual calls it a named reviewer."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from riverceval.calls.responders import Responder, model_client
from riverceval.errors import InputError
from riverceval.loader.suites.reading import Suite
from riverceval.model.case import ReviewCase
from riverceval.model.record import Record
from riverceval.model.reply import Price
from riverceval.model.run import ReviewerSetup
from riverceval.model.skill import Catalogue, SkillFolders
from riverceval.options import Options, values
from riverceval.options.groups import VariantOptions
from riverceval.options.values import AGENTS, is_an_agent
from riverceval.reviewers.base import Reviewer
from riverceval.text import suggest_or_list

_SPECS = ("heuristic", "mock", "saved:DIR", "openai:MODEL", "anthropic:MODEL", "github:LOGIN", *AGENTS)


class Variant(Record):
    name: str
    responder: Responder[Any]
    """A reviewer, or under `planner` a ranker."""
    catalogue: Catalogue
    price: Price | None = None
    setup: ReviewerSetup = ReviewerSetup()
    home: Path | None = None
    """Its own prompt or folder. Runs that differ in it do not prune each other's recordings."""
    warnings: Sequence[str] = ()
    wanted: VariantOptions = VariantOptions()


def skills_of(wanted: VariantOptions, options: Options) -> SkillFolders:
    return wanted.skills or options.skills.folders


def make_variants(
    options: Options,
    catalogues: Mapping[SkillFolders, Catalogue],
    cases: Sequence[ReviewCase],
    names: Collection[str],
    suites: Sequence[Suite[ReviewCase]] = (),
) -> list[Variant]:
    """`names` are those of all the suites' cases, chosen or not."""
    if not options.reviewers.variants:
        raise InputError("no reviewer is named", hint="add --tool NAME=COMMAND or --reviewer heuristic")
    variants: dict[str, Variant] = {}
    for wanted in options.reviewers.variants:
        reviewers = make_reviewers(wanted, options, cases, names, suites)
        catalogue = catalogues[skills_of(wanted, options)]
        for reviewer in reviewers:
            name = f"{wanted.name}/{reviewer.name}" if wanted.name and reviewers[1:] else wanted.name or reviewer.name
            if name in variants:
                raise InputError(f'two reviewers are named "{name}"', hint="give each its own name, as in NAME=SPEC")
            variants[name] = Variant(
                name=name,
                responder=reviewer,
                catalogue=catalogue,
                price=options.calls.price_of(name) or wanted.price or options.calls.price_of(wanted.model),
                setup=reviewer.setup(catalogue),
                home=reviewer.home() if options.calls.recordings else None,
                warnings=reviewer.warnings,
                wanted=wanted,
            )
    return list(variants.values())


def make_reviewers(
    wanted: VariantOptions,
    options: Options,
    cases: Sequence[ReviewCase],
    names: Collection[str],
    suites: Sequence[Suite[ReviewCase]] = (),
) -> Sequence[Reviewer]:
    """One, except that a file of saved reviews holds many. A reviewer's module is imported on use."""
    from riverceval.reviewers.built_in import GUESSES, Blind, Heuristic

    spec = wanted.reviewer
    kind, _, written = spec.partition(":")
    if wanted.command:
        from riverceval.reviewers.command import Command, isolation_for

        return [Command(wanted, options.reviewers, options.calls.timeout, isolation_for(options, cases, suites))]
    if spec == "heuristic":
        return [Heuristic(options.skills.lang)]
    if spec in GUESSES:
        return [Blind(spec)]
    if spec == "mock":
        from riverceval.reviewers.saved import from_mock_responses

        return [from_mock_responses(cases)]
    if is_an_agent(spec):
        from riverceval.reviewers.agent import AgentReviewer
        from riverceval.reviewers.command import isolation_for

        return [AgentReviewer(wanted, options.calls, isolation_for(options, cases, suites))]
    if wanted.model:
        from riverceval.reviewers.model import Model

        return [Model(model_client(spec, options.calls, wanted), wanted.prompt or options.reviewers.prompt)]
    if kind == "saved" and written:
        from riverceval.reviewers.saved import from_file, from_folder

        path = values.path(written, wanted.folder)
        return from_file(path, cases, names) if path.is_file() else [from_folder(path, names)]
    if kind == "github" and written:
        from riverceval.reviewers.hosted import Hosted

        return [Hosted(written.strip(), options, cases)]
    idle = options.reviewers.idle_variants
    if any(spec == each.name for each in (*idle, *options.reviewers.variants) if each is not wanted):
        hint = "give it a spec or a command of its own"
        raise InputError(f'the variant "{wanted.name}" names another, "{spec}"', hint=hint)
    raise InputError(
        f'unknown reviewer "{spec}"', hint=suggest_or_list(spec, [*(each.name for each in idle), *_SPECS, *GUESSES])
    )
