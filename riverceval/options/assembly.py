"""Merges the layers of options into one `Options`, and refuses options that contradict each other.

What was given, as flags or keywords, wins over the command's table in the settings. That wins over the top of the
settings, and that over the command's defaults.
"""

import os
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from riverceval.errors import InputError
from riverceval.options import OPTIONS, Options
from riverceval.options.commands import COMMANDS, FOR_A_MODEL_RANKER
from riverceval.options.groups import OutputOptions, ReportFile, VariantOptions
from riverceval.options.sources import TOP, Layer, read_keywords, read_settings
from riverceval.options.values import asks_a_model, is_an_agent, model_in
from riverceval.reports.formats import FORMATS
from riverceval.text import suggest, suggest_or_list

Values = Mapping[str, Any]
"""Checked values, by the names of their options."""

# A layer that names one of these overrides what the layers below it say about all of them.
_ALTERNATIVES = (
    {"staged", "commit", "from", "to", "diff", "pr"},
    {"judge", "judge-command"},
    {"vet", "vet-command"},
    {"editor", "editor-command"},
    {"compare", "no-compare", "against"},
)
_OUTPUTS = ("format", "json", "out")  # which `_with_outputs` combines


def options_from(command: str, keywords: Mapping[str, Any]) -> Options:
    """The options for a call from Python. The settings are read only with `settings=True`."""
    given = read_keywords(command, {key: value for key, value in keywords.items() if key != "settings"})
    return assemble(command, given, read_settings() if keywords.get("settings") else {})


def assemble(command: str, given: Layer, settings: Mapping[str, Layer], *, has_stdout: bool = False) -> Options:
    """The options for a command. Only the command line has a stdout."""
    declared = COMMANDS[command]
    inherited = (TOP, *_parent_of(command, given, settings))
    shared = [_without(settings[table].values, declared.own_meanings) for table in inherited if table in settings]
    values = _merge([*shared, settings.get(command, Layer()).values], given.values, declared.options)
    if command == "planner":
        values = _for_one_planner(values, given.values)
    options = declared.defaults.replace(command=command).with_values(_without(values, _OUTPUTS))
    options = _with_origins(options, given, settings)
    options = options.replace(
        output=_with_outputs(options.output, values, command, has_stdout=has_stdout),
        reviewers=options.reviewers.replace(in_the_settings=tuple(_prompts_and_commands(settings))),
    )
    if "reviewer" in declared.options:
        layers = [settings[table] for table in (*inherited, command) if table in settings]
        options = _with_variants(options, {name: each for layer in layers for name, each in layer.defined.items()})
    if command == "audit":
        options = options.replace(audited=tuple(_audited(each, given, settings) for each in ("fixtures", "planner")))
    if command == "improve":
        options = options.replace(improve=options.improve.replace(for_the_planner="planner" in inherited))
    _check_combinations(options, given.values)
    _check_prices(options, given.values)
    if settings and options.comparison.against:
        options = options.replace(in_another_copy=cache(partial(_with_the_settings_of, command, given)))
    return options.replace(warnings=tuple(_ignored_flags(options, given.values)))


def _parent_of(command: str, given: Layer, settings: Mapping[str, Layer]) -> tuple[str, ...]:
    """The other command, if any, whose settings hold for this one too."""
    if command != "improve":
        return ("review",) if command == "serve" else ()
    for layer in given, settings.get(command, Layer()):
        plans, reviews = (layer.values.keys() & names for names in ({"dataset", "ranker"}, {"cases", "reviewer"}))
        if plans and reviews:
            cause = f"--{min(plans)} is for a skill's description, and --{max(reviews)} for its reviews"
            raise InputError(cause, hint="improve one at a time")
        if plans or reviews:
            return ("planner" if plans else "fixtures",)
    return ("fixtures",)


def _with_the_settings_of(command: str, given: Layer, project: Path) -> Options | None:
    try:
        return assemble(command, given, settings, has_stdout=True) if (settings := read_settings(project)) else None
    except InputError:
        return None


def _with_origins(options: Options, given: Layer, settings: Mapping[str, Layer]) -> Options:
    """Note what depends on whether a value was given, or comes from the settings."""

    def folder_of(name: str) -> Path:
        return (given if name in given.values else settings.get(TOP, given)).folder

    names_only_cases = "cases" in given.values and "skills" not in given.values
    return options.replace(
        skills=options.skills.replace(standing=options.skills.folders if names_only_cases else ()),
        judge=options.judge.replace(command_folder=folder_of("judge-command")),
        planner=options.planner.replace(command_folder=folder_of("planner-command")),
        mine=options.mine.replace(command_folder=folder_of("vet-command")),
        improve=options.improve.replace(command_folder=folder_of("editor-command")),
    )


def _without(values: Values, names: Container[str]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in names}


def _merge(settings: Sequence[Values], given: Values, names: Container[str]) -> Values:
    """The winning value for each of these names. Settings that would contradict what was given are dropped."""
    kept: dict[str, Any] = {}
    for layer in settings:
        kept = _without(kept, _overridden_by(layer)) | dict(layer)
    kept = _without(kept, _overridden_by(given))
    if given.get("refresh"):
        kept["replay"] = False
    if kept.get("comment") is True and "GITHUB_EVENT_PATH" not in os.environ:
        kept["comment"] = False  # the same settings must work outside GitHub Actions
    if given.get("ablate"):
        kept["against"] = ""
    if "format" in given or given.get("json"):  # the flag decides stdout, but the settings' files are still written
        kept.update(json=False, format=[(name, path) for name, path in kept.get("format", ()) if path])
    return {name: value for name, value in {**kept, **given}.items() if name in names}


def _overridden_by(layer: Values) -> set[str]:
    return {name for group in _ALTERNATIVES if any(map(layer.get, group)) for name in group}


def _for_one_planner(merged: Values, given: Values) -> Values:
    """Drop the settings that the chosen planner cannot use, which may be meant for another. Such flags are refused."""
    values, ranker = dict(merged), merged.get("ranker", "")
    if asks_a_model(ranker) and values.get("planner-command"):
        if ("ranker" in given) == ("planner-command" in given):
            cause = f"--ranker {values['ranker']} and --planner-command name two planners"
            raise InputError(cause, hint="keep one, or run twice and compare the runs")
        del values["planner-command" if "ranker" in given else "ranker"]
    if asks_a_model(values.get("ranker", "")):
        model = model_in(ranker) or ranker
        for name, _ in given.get("price", ()):
            if name != model:
                raise _unknown_price(name, [model])
        return values
    for name in FOR_A_MODEL_RANKER:
        if given.get(name, False) is not False:  # a switch that is turned off asks for nothing
            who = "--planner-command" if values.get("planner-command") else "a built-in ranker"
            hint = "leave it out, or plan with --ranker openai:MODEL or anthropic:MODEL"
            raise InputError(f"--{name} is for a model, and does nothing for {who}", hint=hint)
        values.pop(name, None)
    return values


def _with_outputs(output: OutputOptions, values: Values, command: str, *, has_stdout: bool) -> OutputOptions:
    """Work out from --format, --json and --out which files are written, and what is printed."""
    wanted = list(values.get("format", ()))
    if values.get("json"):
        wanted.append(("json", None))
    if values.get("out"):
        wanted.append(("json", values["out"]))
    wanted = list(dict.fromkeys(wanted))
    may_have_reviews = command == "history" or "reviewer" in COMMANDS[command].options
    for name, _ in wanted:
        if FORMATS[name].needs_reviews and not may_have_reviews:
            raise InputError(f"{command} has no {name} format", hint="use --format json")
    files = tuple(ReportFile(name, path) for name, path in wanted if path)
    if not has_stdout:
        return output.replace(files=files)
    annotate = ("github", None) in wanted
    printed = [name for name, path in wanted if not path and name != "github"]
    if len(printed) > 1:
        raise InputError(f"{' and '.join(printed)} cannot share stdout", hint=f"give one a path: -o {printed[1]}=PATH")
    default = "github" if annotate else "text"
    return output.replace(files=files, annotate=annotate, stdout=printed[0] if printed else default)


def _with_variants(options: Options, defined: Mapping[str, VariantOptions]) -> Options:
    """Work out who reviews, from those that were chosen and those that the settings define."""
    by_default = defined if options.output.scorecard else ["heuristic"]
    chosen = options.reviewers.variants or [VariantOptions(reviewer=name) for name in by_default]
    variants = _resolve_names(chosen, defined)
    if options.output.show_prompt:  # no model need be named to see a prompt
        first = variants[0] if variants else VariantOptions()
        prompted = tuple(each for each in variants if asks_a_model(each.reviewer))
        variants = prompted or (first.replace(reviewer="openai:any", command=""),)
        options = options.replace(calls=options.calls.replace(price=()))
    idle = tuple(variant for variant in defined.values() if variant not in variants)
    return options.replace(reviewers=options.reviewers.replace(variants=variants, idle_variants=idle))


def _resolve_names(
    chosen: Sequence[VariantOptions], defined: Mapping[str, VariantOptions]
) -> tuple[VariantOptions, ...]:
    """Replace each reviewer that is chosen by name with its definition."""
    known = {**defined, **{each.name: each for each in chosen if each.command}}
    variants = []
    for each in chosen:
        if not (each.reviewer or each.command or each.name in known):
            hint = suggest(each.name, known) or "write --tool NAME=COMMAND, or name it under [tools] in riverceval.toml"
            raise InputError(f'the tool "{each.name}" has no command', hint=hint)
        found = None if each.command else known.get(each.reviewer or each.name)
        variants.append(found.replace(name=each.name or found.name) if found else each)
    return tuple(variants)


def _prompts_and_commands(settings: Mapping[str, Layer]) -> Iterator[VariantOptions]:
    """All that the settings name, under any command, so that no report overwrites a file that one of them reads."""
    for layer in settings.values():
        yield from (*layer.defined.values(), *layer.values.get("reviewer", ()))
        yield VariantOptions(prompt=layer.values.get("prompt"))
        for key in "judge-command", "planner-command", "vet-command", "editor-command":
            yield VariantOptions(command=layer.values.get(key, ""), folder=layer.folder)


def _audited(command: str, given: Layer, settings: Mapping[str, Layer]) -> Options:
    """The options under which an audit runs this command's suite."""
    layers = [settings[table].values for table in (TOP, command, "audit") if table in settings]
    values = _merge(layers, given.values, [*COMMANDS["audit"].options, "phase", "judge-command"])
    return _with_origins(Options(command=command).with_values(_without(values, _OUTPUTS)), given, settings)


def _check_combinations(options: Options, given: Values) -> None:
    calls, comparison, github = options.calls, options.comparison, options.github
    compares = comparison.baseline or comparison.against
    if given.get("significant") and "compare" in COMMANDS[options.command].options and not compares:
        raise InputError("--significant needs --compare PATH or --against REF", hint="name what to compare with")
    if comparison.against and (comparison.baseline or comparison.ablate):
        other = "--compare" if comparison.baseline else "--ablate"
        raise InputError(f"--against and {other} ask two questions", hint="run them one at a time")
    if (calls.replay or calls.refresh) and not calls.recordings:
        flag = "--replay" if calls.replay else "--refresh"
        raise InputError(f"{flag} needs --recordings DIR", hint="name the folder of recordings")
    if calls.replay and calls.refresh:
        raise InputError("--refresh calls again, and --replay makes no call", hint="keep one of the two")
    if calls.prune and (options.suite.is_partial or not calls.recordings):
        raise InputError("--prune needs --recordings and the whole suite", hint="leave out -k and --limit")
    if github.post and not options.change.pr:
        raise InputError("--post needs --pr OWNER/NAME#N", hint="name the pull request to review")
    if github.force and not github.post:
        raise InputError("--force needs --post", hint="leave it out: without --post, no head is passed over")
    if options.judge.spec and options.judge.command:
        hint = "keep one, or run twice and compare the runs"
        raise InputError("--judge and --judge-command name two judges", hint=hint)
    if options.mine.vet and options.mine.vet_command:
        raise InputError("--vet and --vet-command name two vetters", hint="keep one of the two")
    if any(each.planner.ranker_is_a_model for each in options.audited):
        hint = "name tags or content, with --ranker or under [audit]"
        raise InputError("audit calls no model, so its ranker cannot be one", hint=hint)
    if given.get("no-compare") and compares:
        flag = "--compare" if comparison.baseline else "--against"
        raise InputError(f"{flag} and --no-compare contradict each other", hint="keep one of the two")


def _check_prices(options: Options, given: Values) -> None:
    prices, reviewers = dict(options.calls.price), options.reviewers
    if len(prices) < len(set(options.calls.price)):
        hint = "keep one, or give each its own [reviewers.NAME] in the settings"
        raise InputError("--price gives one model two prices", hint=hint)
    others = [options.judge.model, options.mine.model, options.improve.model]
    if options.improve.for_the_planner and options.planner.ranker_is_a_model:
        others.append(model_in(options.planner.ranker) or options.planner.ranker)
    if not (any(others) or any(asks_a_model(each.reviewer) for each in reviewers.variants)):
        return
    variants = (*reviewers.variants, *reviewers.idle_variants)
    names = [*others, *(variant.model for variant in variants), *(variant.name for variant in variants)]
    names += (variant.reviewer for variant in variants if is_an_agent(variant.reviewer) and not variant.name)
    known = list(dict.fromkeys(filter(None, names)))
    unpriced = [name for name in known if name not in prices]
    for name in prices:
        # The settings may price more models than one run uses, so there only a likely typo is refused.
        if name not in known and ("price" in given or suggest(name, unpriced)):
            raise _unknown_price(name, known)


def _unknown_price(name: str, known: Sequence[str]) -> InputError:
    return InputError(f'--price names "{name}", which is not in this run', hint=suggest_or_list(name, known))


def _ignored_flags(options: Options, given: Values) -> Iterator[str]:
    """A warning for each flag that another option makes pointless."""
    variants = options.reviewers.variants
    for name in ("skills", "prompt", "max-tokens", "temperature"):
        own_values = [getattr(variant, OPTIONS[name].keyword) for variant in variants]
        if name in given and variants and all(value not in (None, ()) for value in own_values):
            yield f"--{name} changes nothing, because each reviewer has its own"
    plans = options.command == "planner" or options.improve.for_the_planner
    specs = [options.planner.ranker] if plans else [each.reviewer for each in variants]
    if specs and all(map(is_an_agent, specs)) and not (options.judge.model or options.improve.model):
        for name in "prompt", "max-tokens", "temperature":
            if name in given:
                yield f"--{name} changes nothing for an agent"
    if "max-turns" in given and not any(map(is_an_agent, specs)):
        yield "--max-turns changes nothing, because no agent runs"
    if options.mine.fix and (options.change.from_ or options.change.to or options.mine.since or options.mine.grep):
        yield "--fix names the fixes, so --from, --to, --since and --grep change nothing"
