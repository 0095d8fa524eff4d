from pathlib import Path

from riverceval.audit import run_audit
from riverceval.cli.arguments import Arguments
from riverceval.cli.outputs import Outputs
from riverceval.cli.settings import settings_for
from riverceval.cli.terminal import tell
from riverceval.errors import InputError
from riverceval.loader.inputs import DEFAULT_CASES, DEFAULT_DATASET, INIT_HINT
from riverceval.loader.skills import load_catalogue
from riverceval.loader.suites import load_suite
from riverceval.loader.suites.river import load_dataset
from riverceval.reports.views.audit import audit_report
from riverceval.runners.planner import PlannerOptions
from riverceval.scoring.checks import Standard


def run(arguments: Arguments) -> int:
    cases = _located(arguments.cases, "fixtures", "cases", DEFAULT_CASES)
    folder = _located(arguments.dataset, "planner", "dataset", DEFAULT_DATASET)
    if not (cases or folder):
        raise InputError("there is no suite to audit in the default places", hint=INIT_HINT)
    if not (cases and folder):
        tell("note", f"there is no {'planner dataset' if cases else 'review suite'} to audit, so it is skipped")
    review, dataset = load_suite(cases) if cases else None, load_dataset(folder) if folder else None
    outputs = Outputs(arguments, [suite.path for suite in (review, dataset) if suite])
    result = run_audit(
        review,
        dataset,
        load_catalogue(arguments.skills),
        planner_options=PlannerOptions(
            ranker=arguments.ranker, model_hint=arguments.model_hint, excluded_tags=arguments.excluded_tags
        ),
        standard=Standard(max_span=arguments.max_span),
        lang=arguments.lang,
        min_score=arguments.min_score,
    )
    return outputs.finish(audit_report(result), {"json": result.to_json})


def _located(given: Path | None, command: str, key: str, default: Path) -> Path | None:
    """The suite that the command itself would run."""
    return given or settings_for(command).values.get(key) or (default if default.exists() else None)
