"""Refuses, before a run, a report path that cannot be written or would replace something of value."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from riverceval.errors import InputError
from riverceval.files import check_writable
from riverceval.loader.baselines import good_baseline_kind
from riverceval.loader.settings import SETTINGS_FILES
from riverceval.options import Options

_KINDS = {"fixtures": "suite", "eval": "suite", "planner": "planner"}


def check_report_paths(options: Options, files_read: Callable[[], Iterable[str | Path]], baseline: str = "") -> None:
    """Before the run, so that a path which cannot be written costs no call. A folder stands for all that is in it."""
    if options.github.comment and not options.calls.dry_run:
        from riverceval.commands.commenting import check_comment

        check_comment(options)
    if not options.output.files:
        return
    taken = {
        Path(os.path.realpath(each)) for each in (*SETTINGS_FILES, *_named_in_the_settings(options), *files_read())
    }
    targets = [Path(os.path.realpath(file.path)) for file in options.output.files]
    for report, target in zip(options.output.files, targets, strict=True):
        format, path = report.format, report.path
        check_writable(path)
        clashes = sum(other.is_relative_to(target) for other in targets) > 1
        is_baseline = bool(baseline) and target == Path(os.path.realpath(baseline))
        if clashes or not taken.isdisjoint((target, *target.parents)) or (is_baseline and format != "json"):
            raise InputError("is already an input or output of this run", file=path, hint="choose another path")
        kind = good_baseline_kind(path)
        if kind and (format != "json" or kind != _KINDS.get(options.command)):
            cause = f"holds a baseline of {'planner' if kind == 'planner' else 'fixtures or eval'}, which would be lost"
            raise InputError(cause, file=path, hint="choose another path, or delete it first")


def _named_in_the_settings(options: Options) -> Iterator[Path]:
    """Another command or variant reads these when it runs the same suite."""
    from riverceval.reviewers.command_inputs import CommandInputs

    for variant in (*options.reviewers.variants, *options.reviewers.in_the_settings):
        yield from filter(None, [variant.prompt])
        if variant.command:
            with suppress(InputError):
                yield from CommandInputs(variant.command, Path.cwd(), variant.inputs).files()
