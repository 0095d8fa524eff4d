from riverceval.cli import values
from riverceval.cli.arguments import Arguments
from riverceval.cli.outputs import Outputs
from riverceval.core.run import Gate
from riverceval.core.text import plural, relative
from riverceval.errors import InputError
from riverceval.loader.runs import load_run
from riverceval.reports.views.comparison import compare_report
from riverceval.scoring.comparison import compare_reviewers, compare_runs, comparison_gate


def run(arguments: Arguments) -> int:
    if len(arguments.operands) not in (1, 2):
        raise InputError("compare takes one or two saved runs", hint="riverceval compare BEFORE.json AFTER.json")
    paths = list(map(values.path, arguments.operands))
    runs = list(map(load_run, paths))
    outputs = Outputs(arguments, paths)
    comparison = compare_runs(runs[0], runs[1]) if len(runs) == 2 else compare_reviewers(runs[0])
    gates = [comparison_gate(comparison, significant=arguments.significant)]
    if errors := sum(record.error for pair in comparison.pairs for record in pair.after.values()):
        gates.append(Gate("errors", False, f"the reviewer failed on {plural(errors, 'case')}"))
    report = compare_report(comparison, relative(paths[-1]), gates, show_held_out=arguments.show_held_out)
    return outputs.finish(report, {"json": comparison.to_json})
