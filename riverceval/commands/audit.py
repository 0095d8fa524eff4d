"""`audit`: the suites as `fixtures` and `planner` would run them."""

from collections.abc import Callable

from riverceval.audit.datasets import audit_planner_cases
from riverceval.audit.reviews import audit_review_cases, without_held_out_names
from riverceval.calls.caller import Progress
from riverceval.commands.finishing import Finished, check_report_paths, write_reports
from riverceval.errors import InputError, raise_all
from riverceval.loader.inputs import INIT_HINT, Inputs, load_planner_inputs
from riverceval.loader.project import DEFAULT_CASES, DEFAULT_DATASET, project_folder
from riverceval.loader.review_inputs import has_cases_beside_skills, load_review_inputs
from riverceval.loader.suites.reading import Case
from riverceval.model.metrics import Ratio
from riverceval.model.run import Attachments, AuditRun
from riverceval.options import Options
from riverceval.runner.assignment import unknown_skills
from riverceval.runner.task import meta_of
from riverceval.scoring.gates import threshold_gate


def perform(options: Options, progress: Progress) -> Finished:
    fixtures, planner = options.audited
    fixtures = fixtures.replace(output=options.output)
    errors: list[InputError] = []
    review = dataset = None
    project, skills = project_folder(), fixtures.skills
    if fixtures.suite.cases or (project / DEFAULT_CASES).exists() or has_cases_beside_skills(skills.folders):
        review = _load(
            lambda: load_review_inputs(fixtures.suite.cases, [skills.folders], standing=skills.standing), errors
        )
    if planner.suite.dataset or (project / DEFAULT_DATASET).exists():
        dataset = _load(lambda: load_planner_inputs(planner.suite.dataset, planner.skills.folders), errors)
    if review:
        errors += (
            InputError(cause, file=case.source.file, place=case.place, hint=hint)
            for case in review.cases
            for cause, hint in unknown_skills(case, review.catalogues[fixtures.skills.folders])
        )
    raise_all(errors)
    if not (loaded := [inputs for inputs in (review, dataset) if inputs]):
        raise InputError("there is no suite to audit in the default places", hint=INIT_HINT)
    check_report_paths(options, lambda: [path for inputs in loaded for path in inputs.files()])
    suites = [name for inputs in loaded for name in inputs.suite_names]
    meta = meta_of(options, suites, [catalogue for inputs in loaded for catalogue in inputs.catalogues.values()])

    parts = []
    if review:
        cases = review.cases if options.output.show_held_out else without_held_out_names(review.cases)
        parts.append(audit_review_cases(cases, review.catalogues[fixtures.skills.folders], fixtures, progress))
    if dataset:
        parts.append(audit_planner_cases(dataset.cases, dataset.catalogues[planner.skills.folders], planner, progress))
    mutants = tuple(mutant for part in parts for mutant in part.mutants)
    score = Ratio(sum(mutant.killed for mutant in mutants), len(mutants))
    run = AuditRun(
        meta=meta,
        score=score.value,
        mutants=mutants,
        blind_reviewers=tuple(blind for part in parts for blind in part.blind_reviewers),
        left_out=tuple(target for part in parts for target in part.left_out),
        prompt_only=tuple(skill for part in parts for skill in part.prompt_only),
    ).with_warnings(warning for part in parts for warning in part.warnings)
    if options.gates.min_score is not None:
        run = run.with_gates([threshold_gate("--min-score", "score", score, options.gates.min_score)])
    finished = write_reports(run, Attachments(), options)
    if review and dataset:
        return finished
    skipped = f"there is no {'planner dataset' if review else 'review suite'} to audit, so it is skipped"
    return finished.replace(notes=[("note", skipped), *finished.notes])


def _load(load: Callable[[], Inputs[Case]], errors: list[InputError]) -> Inputs[Case] | None:
    """Adds to `errors`, so that those of both suites are reported at once."""
    try:
        inputs = load()
    except InputError as error:
        errors.append(error)
        return None
    errors += inputs.errors
    return inputs
