"""A variant is who is tested: a name, a reviewer and its skills."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from riverceval.errors import InputError
from riverceval.model.case import ReviewCase
from riverceval.model.record import Record
from riverceval.model.reply import Price
from riverceval.model.skill import Catalogue, SkillFolders
from riverceval.options import Options, VariantOptions, model_of, values
from riverceval.reviewers.base import Reviewer
from riverceval.reviewers.blind import GUESSES, Blind
from riverceval.reviewers.heuristic import Heuristic
from riverceval.text import suggest_or_list


class Variant(Record):
    name: str
    reviewer: Reviewer
    catalogue: Catalogue
    price: Price | None = None
    max_tokens: int = 0


def skills_of(wanted: VariantOptions, options: Options) -> SkillFolders:
    return wanted.skills or options.skills.folders


def make_variants(
    options: Options, catalogues: Mapping[SkillFolders, Catalogue], cases: Sequence[ReviewCase], names: Collection[str]
) -> list[Variant]:
    """`names` are those of all the suites' cases, chosen or not."""
    if not options.reviewers.variants:
        raise InputError("no reviewer is named", hint="add --tool NAME=COMMAND or --reviewer heuristic")
    prices = dict(options.calls.price)
    variants: list[Variant] = []
    for wanted in options.reviewers.variants:
        reviewers = make_reviewers(wanted, options, cases, names)
        for reviewer in reviewers:
            name = (
                f"{wanted.name}/{reviewer.name}" if wanted.name and len(reviewers) > 1 else wanted.name or reviewer.name
            )
            if any(name == other.name for other in variants):
                raise InputError(f'two reviewers are named "{name}"', hint="give each its own name, as in NAME=SPEC")
            price = prices.get(name) or wanted.price or prices.get(model_of(wanted))
            catalogue = catalogues[skills_of(wanted, options)]
            variants.append(Variant(name, reviewer, catalogue, price, wanted.max_tokens or options.calls.max_tokens))
    return variants


def make_reviewers(
    wanted: VariantOptions, options: Options, cases: Sequence[ReviewCase], names: Collection[str]
) -> Sequence[Reviewer]:
    """One, except that a file of saved reviews holds many."""
    spec = wanted.reviewer
    if wanted.command:
        from riverceval.reviewers.command import Command  # subprocess is slow to load

        return [Command(wanted, options)]
    if spec == "heuristic":
        return [Heuristic(options.skills.lang)]
    if spec in GUESSES:
        return [Blind(spec)]
    if model_of(wanted):
        return [_model(wanted, options)]
    kind, _, written = spec.partition(":")
    if kind == "github" and written:
        from riverceval.reviewers.hosted import Hosted  # httpx2 is slow to load

        return [Hosted(written.strip(), options, cases)]
    if spec == "mock" or (kind == "saved" and written):
        from riverceval.reviewers import saved

        if spec == "mock":
            return [saved.from_mock_responses(cases)]
        path = values.path(written)
        return saved.from_file(path, cases, names) if path.is_file() else [saved.from_folder(path, names)]
    if any(
        spec == each.name
        for each in (*options.reviewers.idle_variants, *options.reviewers.variants)
        if each is not wanted
    ):
        raise InputError(
            f'the variant "{wanted.name}" names another, "{spec}"', hint="give it a spec or a command of its own"
        )
    raise InputError(f'unknown reviewer "{spec}"', hint=suggest_or_list(spec, _known_specs(options)))


def _model(wanted: VariantOptions, options: Options) -> Reviewer:
    from riverceval.calls.models import ModelClient  # asyncio is slow to load
    from riverceval.reviewers.model import Model

    client = ModelClient(
        wanted.reviewer,
        max_tokens=wanted.max_tokens or options.calls.max_tokens,
        timeout=options.calls.timeout,
        temperature=options.calls.temperature if wanted.temperature is None else wanted.temperature,
        base_url=wanted.base_url,
        api_key_env=wanted.api_key_env,
    )
    return Model(client, wanted.prompt or options.reviewers.prompt)


def _known_specs(options: Options) -> Iterator[str]:
    yield from (variant.name for variant in options.reviewers.idle_variants)
    yield from ("heuristic", "mock", "saved:DIR", "openai:MODEL", "anthropic:MODEL", "github:LOGIN", *GUESSES)
