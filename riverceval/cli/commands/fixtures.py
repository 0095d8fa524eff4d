from riverceval.cli.arguments import Arguments
from riverceval.cli.reviewing import run_suite
from riverceval.reports.views.review import fixtures_report


def run(arguments: Arguments) -> int:
    return run_suite(arguments, lambda result: fixtures_report(result, show_held_out=arguments.show_held_out))
