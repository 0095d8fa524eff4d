from riverceval.audit import run_audit
from riverceval.cli.arguments import Arguments
from riverceval.cli.outputs import Outputs
from riverceval.errors import InputError
from riverceval.loader.inputs import DEFAULT_CASES, DEFAULT_DATASET, INIT_HINT
from riverceval.loader.river import load_dataset
from riverceval.loader.skills import load_catalogue
from riverceval.loader.suites import load_suite
from riverceval.reports.views.audit import audit_report
from riverceval.runners.planner import PlannerOptions
from riverceval.scoring.checks import Standard


def run(arguments: Arguments) -> int:
    review = load_suite(arguments.cases or DEFAULT_CASES) if arguments.cases or DEFAULT_CASES.exists() else None
    dataset = (
        load_dataset(arguments.dataset or DEFAULT_DATASET) if arguments.dataset or DEFAULT_DATASET.exists() else None
    )
    if not (review or dataset):
        raise InputError("there is no suite to audit in the default places", hint=INIT_HINT)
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
