"""Refuses, before a run, a report path that cannot be written or would replace something of value."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from riverceval.config import Config
from riverceval.errors import InputError
from riverceval.files import check_writable
from riverceval.loader.baselines import good_baseline_kind
from riverceval.loader.settings import SETTINGS_FILES

_KINDS = {"fixtures": "suite", "eval": "suite", "planner": "planner"}


def check_report_paths(config: Config, files_read: Callable[[], Iterable[str | Path]], baseline: str = "") -> None:
    """Before the run, so that a path which cannot be written costs no call. A folder stands for all that is in it."""
    if config.comment and not config.dry_run:
        from riverceval.commands.commenting import check_comment

        check_comment(config)
    if not config.files:
        return
    taken = {Path(os.path.realpath(each)) for each in (*SETTINGS_FILES, *_named_in_the_settings(config), *files_read())}
    targets = [Path(os.path.realpath(path)) for _, path in config.files]
    for (format, path), target in zip(config.files, targets, strict=True):
        check_writable(path)
        clashes = sum(other.is_relative_to(target) for other in targets) > 1
        is_baseline = bool(baseline) and target == Path(os.path.realpath(baseline))
        if clashes or not taken.isdisjoint((target, *target.parents)) or (is_baseline and format != "json"):
            raise InputError("is already an input or output of this run", file=path, hint="choose another path")
        kind = good_baseline_kind(path)
        if kind and (format != "json" or kind != _KINDS.get(config.command)):
            cause = f"holds a baseline of {'planner' if kind == 'planner' else 'fixtures or eval'}, which would be lost"
            raise InputError(cause, file=path, hint="choose another path, or delete it first")


def _named_in_the_settings(config: Config) -> Iterator[Path]:
    """Another command or variant reads these when it runs the same suite."""
    from riverceval.reviewers.command_inputs import CommandInputs

    for variant in (*config.variants, *config.in_the_settings):
        yield from filter(None, [variant.prompt])
        if variant.command:
            with suppress(InputError):
                yield from CommandInputs(variant.command, Path.cwd(), variant.inputs).files()
