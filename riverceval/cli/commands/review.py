import sys
from pathlib import Path

from riverceval import git, limits
from riverceval.cli.arguments import Arguments
from riverceval.cli.outputs import Outputs
from riverceval.cli.reviewing import documents_of, review_options, show_forecast
from riverceval.cli.terminal import progress_bar
from riverceval.core.case import Repository, ReviewCase, Source
from riverceval.core.diff import Diff
from riverceval.core.text import relative
from riverceval.errors import InputError
from riverceval.loader.changes import diff_of, staged_diff
from riverceval.loader.diffs import load_diff, parse_diff
from riverceval.loader.skills import load_catalogue
from riverceval.loader.suites.reading import Suite
from riverceval.loader.text import decode, read_stream
from riverceval.reports.views.review import change_report
from riverceval.runners.review import ReviewJob


def run(arguments: Arguments) -> int:
    name, diff, repository = _change(arguments)
    case = ReviewCase(name=name, source=Source(name), diff=diff, repository=repository, phase=None)
    options = review_options(arguments)._replace(severity_gate=arguments.gate)
    job = ReviewJob(Suite(Path(name), [case], []), load_catalogue(arguments.skills), options)
    outputs = Outputs(arguments, filter(None, [arguments.diff]), has_miucr=True)
    if arguments.dry_run:
        return show_forecast(job, outputs, [])
    with progress_bar() as progress:
        result = job.run(progress)
    skills = [skill.id for skill in job.assignments[0].skills]
    needs_rules = options.reviewers.specs == ["heuristic"]
    if not any(skill.rules or not needs_rules for skill in job.assignments[0].skills):
        warning = f"no skill {'with rules ' * bool(skills)}applies; `riverceval skills check PATH` says why"
        result = result._replace(warnings=(*result.warnings, warning))
    return outputs.finish(
        change_report(result, relative(repository.path if repository else "."), skills), documents_of(result)
    )


def _change(arguments: Arguments) -> tuple[str, Diff, Repository | None]:
    base, head, commit = getattr(arguments, "from"), arguments.to, arguments.commit
    if sum(map(bool, (arguments.staged, commit, base, arguments.diff))) != 1 or (head and not base):
        raise InputError("name one change to review", hint="use --staged, --commit REF, --from A --to B or --diff FILE")
    if arguments.isolate and not (commit or base):
        raise InputError("--isolate needs a commit to check out", hint="use --commit, or --from and --to")
    if arguments.diff:
        repository = Repository(path=git.top_level(arguments.repo)) if arguments.repo else None
        if str(arguments.diff) != "-":
            return relative(arguments.diff), load_diff(arguments.diff), repository
        text = decode(read_stream(sys.stdin.fileno(), "stdin", limits.DIFF_BYTES), lenient=True)
        return "stdin", parse_diff(text, "stdin"), repository
    folder = git.top_level(arguments.repo or Path())
    if arguments.staged:
        return "the staged change", staged_diff(folder), Repository(path=folder)
    repository = (
        Repository(path=folder, commit=commit) if commit else Repository(path=folder, base=base, head=head or "HEAD")
    )
    return commit or f"{base}...{repository.head}", diff_of(repository), repository
