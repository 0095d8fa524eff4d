"""What `fixtures`, `eval` and `review` share: from arguments to a job, and from a job to its output."""

import gc
import shlex
from collections.abc import Callable
from pathlib import Path

from riverceval.cli.arguments import Arguments
from riverceval.cli.outputs import Documents, Outputs, files_of
from riverceval.cli.terminal import progress_bar, say, tell
from riverceval.core.review_run import ReviewRun
from riverceval.core.run import FORMAT_VERSION
from riverceval.core.secrets import hide_in_log
from riverceval.core.text import plural, suggest
from riverceval.errors import InputError
from riverceval.loader.inputs import DEFAULT_CASES, load_inputs
from riverceval.loader.suites import load_suite
from riverceval.loader.suites.reading import Wanted
from riverceval.reports.escaping import one_line, without_commands
from riverceval.reports.formats import json
from riverceval.reports.report import Report
from riverceval.reviewers.choices import Choices
from riverceval.runners.review import THRESHOLDS, ReviewJob, ReviewOptions
from riverceval.scoring.checks import Standard


def review_options(arguments: Arguments) -> ReviewOptions:
    return ReviewOptions(
        command=arguments.command,
        reviewers=_choices(arguments),
        phase=arguments.phase,
        excluded_tags=arguments.excluded_tags,
        jobs=arguments.jobs,
        recordings=arguments.recordings,
        replay=arguments.replay,
        how_to_record=_how_to_record(arguments),
    )


def suite_job(arguments: Arguments) -> ReviewJob:
    given = vars(arguments)
    options = review_options(arguments)._replace(
        standard=Standard(not given.get("no_format_check", True), arguments.max_span),
        repeat=arguments.repeat,
        scheduler=arguments.scheduler or "",
        thresholds={flag: bound for flag in THRESHOLDS if (bound := given.get(flag[2:].replace("-", "_"))) is not None},
    )
    wanted = Wanted(arguments.k or "", arguments.limit)
    return ReviewJob(*load_inputs(load_suite, arguments.cases or DEFAULT_CASES, arguments.skills, wanted), options)


def run_suite(arguments: Arguments, view: Callable[[ReviewRun], Report]) -> int:
    if arguments.prune and (arguments.k or arguments.limit or not arguments.recordings):
        raise InputError("--prune needs --recordings and the whole suite", hint="leave out -k and --limit")
    job = suite_job(arguments)
    baseline = None
    if arguments.compare:
        from riverceval.runners.baselines import baseline_for, with_comparison

        baseline = baseline_for(arguments.compare, job.suite, "review", (each.name for each in job.reviewers))
    inputs = files_of(job.suite, job.catalogue.skills)
    outputs = Outputs(arguments, inputs, baseline=baseline.file if baseline else None, has_miucr=True)
    unused = job.unused_recordings() if arguments.prune else []
    if arguments.dry_run:
        return show_forecast(job, outputs, unused)
    if not all(reviewer.instant for reviewer in job.reviewers):
        gc.enable()  # SDKs and Dask do leave cycles behind
    with progress_bar() as progress:
        run = job.run(progress)
    if baseline:
        run = with_comparison(run, baseline, significant=arguments.significant)
    if arguments.prune and run.status == "error":
        tell("warning", "nothing was pruned, because some cases have no current recording")
    elif arguments.prune:
        for path in unused:
            path.unlink(missing_ok=True)
        tell("note", f"pruned {plural(len(unused), 'recording')}")
    return outputs.finish(view(run), documents_of(run))


def documents_of(run: ReviewRun) -> Documents:
    def envelope() -> object:
        from riverceval.reports.formats import miucr

        return miucr.envelope(run)

    return {"json": run.to_json, "miucr": envelope}


def show_forecast(job: ReviewJob, outputs: Outputs, unused: list[Path]) -> int:
    forecast = job.forecast()
    reviewers = [
        {"name": name, "reviews": total, "recorded": recorded, "calls": total - recorded}
        for name, (total, recorded) in forecast.items()
    ]
    if outputs.stdout == "json":
        document = {"formatVersion": FORMAT_VERSION, "kind": "dry-run", "reviewers": reviewers}
        say(json.dump({**document, "prune": list(map(str, unused))}), encoding="utf-8")
        return 0
    lines = [
        f"{name}: would make {plural(total - recorded, 'call')}; {recorded:,} of {total:,} recorded already"
        for name, (total, recorded) in forecast.items()
    ]
    say(
        without_commands(
            "".join(one_line(line) + "\n" for line in [*(f"would prune {path}" for path in unused), *lines])
        )
    )
    return 0


def _choices(arguments: Arguments) -> Choices:
    tools = {**arguments.settings.tools, **{name: command for name, command in arguments.tool if command}}
    for name, _ in arguments.tool:
        if name not in tools:
            hint = suggest(name, tools) or "write --tool NAME=COMMAND, or name it under [tools] in riverceval.toml"
            raise InputError(f'the tool "{name}" has no command', hint=hint)
    specs = [*(name for name, _ in arguments.tool), *arguments.reviewer]
    return Choices(
        specs=specs or (list(tools) if arguments.command == "eval" else ["heuristic"]),
        tools=tools,
        lang=arguments.lang,
        timeout=arguments.timeout,
        isolate=arguments.isolate,
        allow_empty=arguments.allow_empty,
        prompt=arguments.prompt,
        max_tokens=arguments.max_tokens,
        prices=dict(arguments.price),
    )


def _how_to_record(arguments: Arguments) -> str:
    if not arguments.replay:
        return ""
    words = [word for word in arguments.argv if word != "--replay"] + ["--no-replay"] * bool(
        arguments.settings.values.get("replay")
    )
    return hide_in_log(shlex.join(["riverceval", *words]))
