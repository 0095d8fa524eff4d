"""Puts a Config together from what was given, the settings, the command's preset and the defaults, in that order."""

import os
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

from riverceval.config import Config, ReportFile, VariantConfig
from riverceval.config.commands import COMMANDS
from riverceval.config.options import field
from riverceval.config.planners import planner_options
from riverceval.config.settings import TOP, Layer
from riverceval.config.variants import look_up, model_of
from riverceval.errors import InputError
from riverceval.reports.formats import FORMATS
from riverceval.text import suggest, suggest_or_list

# Naming one of a group sets aside all that the layers before say about the group.
_ALTERNATIVES = (
    {"staged", "commit", "from", "to", "diff", "pr"},
    {"judge", "judge-command"},
    {"compare", "no-compare", "against"},
)
_OUTPUTS = ("format", "json", "out")
_AUDITED = ("fixtures", "planner")


def configure(command: str, given: Layer, settings: Mapping[str, Layer], *, prints: bool = False) -> Config:
    """`prints` is for the command line, which has a stdout to fill."""
    inherited = (TOP, "review") if command == "serve" else (TOP,)
    layers = [_without(settings[table], COMMANDS[command].own_meanings) for table in inherited if table in settings]
    layers += [settings[command], given] if command in settings else [given]
    options = _merged(layers, COMMANDS[command].options)
    if command == "planner":
        options = planner_options(options, given.values)
    config = Config(command=command, **{**COMMANDS[command].preset, **_fields(options)})
    config = _with_outputs(config, options, prints=prints).replace(in_the_settings=tuple(_named_in(settings)))
    if "reviewer" in COMMANDS[command].options:
        config = _with_variants(config, layers)
    if command == "audit":
        config = config.replace(audited=tuple(_as_audited(each, given, settings) for each in _AUDITED))
    for cause, hint in _contradictions(config, given):
        raise InputError(cause, hint=hint)
    return config


def _without(layer: Layer, names: Container[str]) -> Layer:
    return layer.replace(values={name: value for name, value in layer.values.items() if name not in names})


def _merged(layers: Sequence[Layer], names: Sequence[str]) -> dict[str, Any]:
    """The last layer is what was given. It also sets aside the settings that would contradict it."""
    given = layers[-1].values
    kept: dict[str, Any] = {}
    for layer in layers:
        for group in _ALTERNATIVES:
            if any(layer.values.get(name) for name in group):
                kept = {name: value for name, value in kept.items() if name not in group}
        if layer.values is not given:
            kept.update(layer.values)
    if given.get("refresh"):
        kept["replay"] = False
    if kept.get("comment") is True and "GITHUB_EVENT_PATH" not in os.environ:
        kept["comment"] = False  # the settings serve a laptop too
    if given.get("ablate"):
        kept["against"] = ""
    if "format" in given or given.get("json"):  # stdout is the flag's, but the settings' files are still written
        kept.update(json=False, format=[(name, path) for name, path in kept.get("format", ()) if path])
    return {name: value for name, value in {**kept, **given}.items() if name in names}


def _fields(options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        field(name): value
        for name, value in options.items()
        if name not in ("reviewer", "tool", "no-compare", *_OUTPUTS)
    }


def _named_in(settings: Mapping[str, Layer]) -> Iterator[VariantConfig]:
    for layer in settings.values():
        yield from (*layer.defined.values(), *layer.asked, VariantConfig(prompt=layer.values.get("prompt")))
        yield from (VariantConfig(command=layer.values.get(key, "")) for key in ("judge-command", "planner-command"))


def _as_audited(command: str, given: Layer, settings: Mapping[str, Layer]) -> Config:
    layers = [*(settings[table] for table in (TOP, command, "audit") if table in settings), given]
    return Config(command=command, **_fields(_merged(layers, [*COMMANDS["audit"].options, "phase", "judge-command"])))


def _with_outputs(config: Config, options: Mapping[str, Any], *, prints: bool) -> Config:
    outputs = list(options.get("format", ()))
    if options.get("json"):
        outputs.append(("json", None))
    if options.get("out"):
        outputs.append(("json", options["out"]))
    outputs = list(dict.fromkeys(outputs))
    may_have_reviews = config.command == "history" or "reviewer" in COMMANDS[config.command].options
    for name, _ in outputs:
        if FORMATS[name].needs_reviews and not may_have_reviews:
            raise InputError(f"{config.command} has no {name} format", hint="use --format json")
    config = config.replace(files=tuple(ReportFile(name, path) for name, path in outputs if path))
    if not prints:
        return config
    annotate = ("github", None) in outputs
    printed = [name for name, path in outputs if not path and name != "github"]
    if len(printed) > 1:
        raise InputError(f"{' and '.join(printed)} cannot share stdout", hint=f"give one a path: -o {printed[1]}=PATH")
    return config.replace(annotate=annotate, stdout=printed[0] if printed else "github" if annotate else "text")


def _with_variants(config: Config, layers: Sequence[Layer]) -> Config:
    defined = {name: variant for layer in layers for name, variant in layer.defined.items()}
    choosing = [layer for layer in layers if layer.values.keys() & {"reviewer", "tool"}]
    asked = choosing[-1].asked if choosing else []
    if not asked:
        asked = [VariantConfig(reviewer=name) for name in (defined if config.scorecard else ["heuristic"])]
    variants = look_up(asked, defined)
    if config.show_prompt:  # no model need be named to see a prompt
        variants = tuple(filter(model_of, variants)) or (variants[0].replace(reviewer="openai:any", command=""),)
        config = config.replace(price=())
    idle = tuple(variant for variant in defined.values() if variant not in variants)
    warnings = [
        f"--{name} changes nothing, because each reviewer has its own"
        for name in ("skills", "prompt", "max-tokens", "temperature")
        if name in layers[-1].values and all(getattr(each, field(name)) not in (None, ()) for each in variants)
    ]
    return config.replace(variants=variants, idle_variants=idle, warnings=tuple(warnings))


def _contradictions(config: Config, given: Layer) -> Iterator[tuple[str, str]]:
    compares = config.compare or config.against
    if given.values.get("significant") and "compare" in COMMANDS[config.command].options and not compares:
        yield "--significant needs --compare PATH or --against REF", "name what to compare with"
    if config.against and (config.compare or config.ablate):
        yield f"--against and --{'compare' if config.compare else 'ablate'} ask two questions", "run them one at a time"
    if (config.replay or config.refresh) and not config.recordings:
        yield f"--{'replay' if config.replay else 'refresh'} needs --recordings DIR", "name the folder of recordings"
    if config.replay and config.refresh:
        yield "--refresh calls again, and --replay makes no call", "keep one of the two"
    if config.prune and (config.is_partial or not config.recordings):
        yield "--prune needs --recordings and the whole suite", "leave out -k and --limit"
    if config.post and not config.pr:
        yield "--post needs --pr OWNER/NAME#N", "name the pull request to review"
    if config.force and not config.post:
        yield "--force needs --post", "leave it out: without --post, no head is passed over"
    if config.judge and config.judge_command:
        yield "--judge and --judge-command name two judges", "keep one, or run twice and compare the runs"
    if any(each.ranker_is_a_model for each in config.audited):
        yield (
            "audit calls no model, so its ranker cannot be one",
            "name tags or content, with --ranker or under [audit]",
        )
    if given.values.get("no-compare") and compares:
        yield (
            f"--{'compare' if config.compare else 'against'} and --no-compare contradict each other",
            "keep one of the two",
        )
    if len(dict(config.price)) < len(set(config.price)):
        yield "--price gives one model two prices", "keep one, or give each its own [reviewers.NAME] in the settings"
    judge_model = config.judge.partition(":")[2]
    if judge_model or any(map(model_of, config.variants)):
        every = (*config.variants, *config.idle_variants)
        names = [judge_model, *map(model_of, every), *(variant.name for variant in every)]
        priceable, prices = list(dict.fromkeys(filter(None, names))), dict(config.price)
        unpriced = [name for name in priceable if name not in prices]
        for name in prices:
            # The settings may price more models than one run uses, so there only a likely typo is refused.
            if name not in priceable and ("price" in given.values or suggest(name, unpriced)):
                yield f'--price names "{name}", which is not in this run', suggest_or_list(name, priceable)
