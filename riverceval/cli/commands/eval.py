from riverceval.cli.arguments import Arguments
from riverceval.cli.reviewing import run_suite
from riverceval.errors import InputError
from riverceval.reports.views.review import eval_report


def run(arguments: Arguments) -> int:
    if not arguments.cases:
        raise InputError("eval needs --cases PATH", hint="name a River or miucr suite, or a CommitBrief corpus")
    return run_suite(arguments, lambda result: eval_report(result, show_held_out=arguments.show_held_out))
