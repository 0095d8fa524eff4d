"""Puts a Options together from what was given, the settings, the command's preset and the defaults, in that order."""

import os
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

from riverceval.errors import InputError
from riverceval.options import Options, ReportFile, VariantOptions, model_of
from riverceval.options.commands import COMMANDS
from riverceval.options.planners import planner_options
from riverceval.options.settings import TOP, Layer
from riverceval.options.table import field, with_values
from riverceval.options.variants import look_up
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


def configure(command: str, given: Layer, settings: Mapping[str, Layer], *, prints: bool = False) -> Options:
    """`prints` is for the command line, which has a stdout to fill."""
    inherited = (TOP, "review") if command == "serve" else (TOP,)
    layers = [_without(settings[table], COMMANDS[command].own_meanings) for table in inherited if table in settings]
    layers += [settings[command], given] if command in settings else [given]
    merged = _merged(layers, COMMANDS[command].options)
    if command == "planner":
        merged = planner_options(merged, given.values)
    options = with_values(Options(command=command), **{**COMMANDS[command].preset, **_fields(merged)})
    options = with_values(_with_outputs(options, merged, prints=prints), in_the_settings=tuple(_named_in(settings)))
    if "reviewer" in COMMANDS[command].options:
        options = _with_variants(options, layers)
    if command == "audit":
        options = options.replace(audited=tuple(_as_audited(each, given, settings) for each in _AUDITED))
    for cause, hint in _contradictions(options, given):
        raise InputError(cause, hint=hint)
    return options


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


def _named_in(settings: Mapping[str, Layer]) -> Iterator[VariantOptions]:
    for layer in settings.values():
        yield from (*layer.defined.values(), *layer.asked, VariantOptions(prompt=layer.values.get("prompt")))
        yield from (VariantOptions(command=layer.values.get(key, "")) for key in ("judge-command", "planner-command"))


def _as_audited(command: str, given: Layer, settings: Mapping[str, Layer]) -> Options:
    layers = [*(settings[table] for table in (TOP, command, "audit") if table in settings), given]
    return with_values(
        Options(command=command), **_fields(_merged(layers, [*COMMANDS["audit"].options, "phase", "judge-command"]))
    )


def _with_outputs(options: Options, merged: Mapping[str, Any], *, prints: bool) -> Options:
    outputs = list(merged.get("format", ()))
    if merged.get("json"):
        outputs.append(("json", None))
    if merged.get("out"):
        outputs.append(("json", merged["out"]))
    outputs = list(dict.fromkeys(outputs))
    may_have_reviews = options.command == "history" or "reviewer" in COMMANDS[options.command].options
    for name, _ in outputs:
        if FORMATS[name].needs_reviews and not may_have_reviews:
            raise InputError(f"{options.command} has no {name} format", hint="use --format json")
    options = with_values(options, files=tuple(ReportFile(name, path) for name, path in outputs if path))
    if not prints:
        return options
    annotate = ("github", None) in outputs
    printed = [name for name, path in outputs if not path and name != "github"]
    if len(printed) > 1:
        raise InputError(f"{' and '.join(printed)} cannot share stdout", hint=f"give one a path: -o {printed[1]}=PATH")
    return with_values(options, annotate=annotate, stdout=printed[0] if printed else "github" if annotate else "text")


def _with_variants(options: Options, layers: Sequence[Layer]) -> Options:
    defined = {name: variant for layer in layers for name, variant in layer.defined.items()}
    choosing = [layer for layer in layers if layer.values.keys() & {"reviewer", "tool"}]
    asked = choosing[-1].asked if choosing else []
    if not asked:
        asked = [VariantOptions(reviewer=name) for name in (defined if options.output.scorecard else ["heuristic"])]
    variants = look_up(asked, defined)
    if options.output.show_prompt:  # no model need be named to see a prompt
        variants = tuple(filter(model_of, variants)) or (variants[0].replace(reviewer="openai:any", command=""),)
        options = with_values(options, price=())
    idle = tuple(variant for variant in defined.values() if variant not in variants)
    warnings = [
        f"--{name} changes nothing, because each reviewer has its own"
        for name in ("skills", "prompt", "max-tokens", "temperature")
        if name in layers[-1].values and all(getattr(each, field(name)) not in (None, ()) for each in variants)
    ]
    return with_values(options, variants=variants, idle_variants=idle).replace(warnings=tuple(warnings))


def _contradictions(options: Options, given: Layer) -> Iterator[tuple[str, str]]:
    compares = options.comparison.baseline or options.comparison.against
    if given.values.get("significant") and "compare" in COMMANDS[options.command].options and not compares:
        yield "--significant needs --compare PATH or --against REF", "name what to compare with"
    if options.comparison.against and (options.comparison.baseline or options.comparison.ablate):
        yield (
            f"--against and --{'compare' if options.comparison.baseline else 'ablate'} ask two questions",
            "run them one at a time",
        )
    if (options.calls.replay or options.calls.refresh) and not options.calls.recordings:
        yield (
            f"--{'replay' if options.calls.replay else 'refresh'} needs --recordings DIR",
            "name the folder of recordings",
        )
    if options.calls.replay and options.calls.refresh:
        yield "--refresh calls again, and --replay makes no call", "keep one of the two"
    if options.calls.prune and (options.suite.is_partial or not options.calls.recordings):
        yield "--prune needs --recordings and the whole suite", "leave out -k and --limit"
    if options.github.post and not options.change.pr:
        yield "--post needs --pr OWNER/NAME#N", "name the pull request to review"
    if options.github.force and not options.github.post:
        yield "--force needs --post", "leave it out: without --post, no head is passed over"
    if options.judge.spec and options.judge.command:
        yield "--judge and --judge-command name two judges", "keep one, or run twice and compare the runs"
    if any(each.planner.ranker_is_a_model for each in options.audited):
        yield (
            "audit calls no model, so its ranker cannot be one",
            "name tags or content, with --ranker or under [audit]",
        )
    if given.values.get("no-compare") and compares:
        yield (
            f"--{'compare' if options.comparison.baseline else 'against'} and --no-compare contradict each other",
            "keep one of the two",
        )
    if len(dict(options.calls.price)) < len(set(options.calls.price)):
        yield "--price gives one model two prices", "keep one, or give each its own [reviewers.NAME] in the settings"
    judge_model = options.judge.spec.partition(":")[2]
    if judge_model or any(map(model_of, options.reviewers.variants)):
        every = (*options.reviewers.variants, *options.reviewers.idle_variants)
        names = [judge_model, *map(model_of, every), *(variant.name for variant in every)]
        priceable, prices = list(dict.fromkeys(filter(None, names))), dict(options.calls.price)
        unpriced = [name for name in priceable if name not in prices]
        for name in prices:
            # The settings may price more models than one run uses, so there only a likely typo is refused.
            if name not in priceable and ("price" in given.values or suggest(name, unpriced)):
                yield f'--price names "{name}", which is not in this run', suggest_or_list(name, priceable)
