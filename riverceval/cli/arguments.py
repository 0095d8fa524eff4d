"""Reads the command line, and fills in what it leaves out from the settings and the defaults."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from riverceval import __version__
from riverceval.cli.options import COMMANDS, OPTIONS, Option, flag, opposite
from riverceval.cli.settings import settings_for
from riverceval.core.text import suggest, suggest_or_list
from riverceval.errors import InputError

Arguments = argparse.Namespace
"""Each option by its name with underscores, and `command`, `operands`, `settings`, `flags` and `argv`."""

_EXIT_CODES = "exit codes: 0 passed, 1 a check failed, 2 bad usage or input, 3 a reviewer failed, 130 interrupted"
# Naming one of a group on the command line sets aside all that the settings say about the group.
_ALTERNATIVES = ({"tool", "reviewer"}, {"staged", "commit", "from", "to", "diff"})


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message, hint=f"see `{self.prog} --help`")


def parse(argv: Sequence[str]) -> Arguments:
    command = _command_of(argv)
    names = COMMANDS[command].options
    parsed, rest = _parser(command).parse_known_args(argv[1:])
    for word in rest:
        if word.startswith("-") and word != "--":
            hint = suggest(word.partition("=")[0], map(flag, names)) or f"see `riverceval {command} --help`"
            raise InputError(f"{command} has no option {word.partition('=')[0]}", hint=hint)
        if not COMMANDS[command].operands:
            raise InputError(f'unexpected argument "{word}"', hint=f"see `riverceval {command} --help`")
    flags = {name: _read(name, written) for name, written in vars(parsed).items()}
    settings = settings_for(command)
    kept = dict(settings.values)
    for group in _ALTERNATIVES:
        if group & flags.keys():
            kept = {name: value for name, value in kept.items() if name not in group}
    if "format" in flags or flags.get("json"):  # stdout is the flag's, but the settings' files are still written
        kept = {**kept, "json": False, "format": [each for each in kept.get("format", ()) if each[1]]}
    chosen = {**{name: _default(OPTIONS[name]) for name in names}, **kept, **flags}
    if flags.get("significant") and "compare" in names and not chosen["compare"]:
        raise InputError("--significant needs --compare PATH")
    return Arguments(
        **{name.replace("-", "_"): chosen[name] for name in names},
        command=command,
        operands=[word for word in rest if word != "--"],
        settings=settings,
        flags=set(flags),
        argv=list(argv),
    )


def _command_of(argv: Sequence[str]) -> str:
    if argv and argv[0] in COMMANDS:
        return argv[0]
    if argv and not argv[0].startswith("-"):
        raise InputError(f'unknown command "{argv[0]}"', hint=suggest_or_list(argv[0], COMMANDS))
    lines = (f"  {name:<10}{command.summary.partition('. ')[0].rstrip('.')}" for name, command in COMMANDS.items())
    parser = _Parser(
        prog="riverceval",
        usage="%(prog)s COMMAND [options]",
        description="A test runner for AI code reviewers and their review skills.\n\ncommands:\n" + "\n".join(lines),
        epilog=f"example:\n  riverceval init && riverceval fixtures --verbose && riverceval planner\n\n{_EXIT_CODES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"riverceval {__version__}")
    parser.parse_known_args(argv[:1])
    raise InputError("name a command first", hint=f"use one of: {', '.join(COMMANDS)}; or see `riverceval --help`")


def _parser(name: str) -> _Parser:
    command = COMMANDS[name]
    examples = "".join(f"\n  riverceval {example}" for example in command.examples)
    parser = _Parser(
        prog=f"riverceval {name}",
        usage=" ".join(filter(None, ("%(prog)s", command.operands, "[options]"))),
        description=f"{command.summary}\n\nexamples:{examples}",
        epilog=f"Options can also be set in riverceval.toml.\n{_EXIT_CODES}",
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=30, width=100),
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    for title, names in command.groups.items():
        group = parser.add_argument_group(title)
        for key in names:
            option = OPTIONS[key]
            spellings = [*filter(None, [option.short]), flag(key)]
            help = (
                option.help
                + "; repeatable" * option.repeatable
                + (f" (default: {option.default})" if option.default else "")
            )
            if option.metavar:
                action = "append" if option.repeatable else "store"
                group.add_argument(*spellings, dest=key, action=action, metavar=option.metavar, help=help)
            else:
                group.add_argument(*spellings, dest=key, action="store_true", help=help)
                group.add_argument(flag(opposite(key)), dest=key, action="store_false", help=argparse.SUPPRESS)
    return parser


def _read(name: str, written: Any) -> Any:
    option = OPTIONS[name]
    try:
        if not option.metavar:
            return written
        return list(map(option.read, written)) if option.repeatable else option.read(written)
    except InputError as error:
        raise InputError(f"{flag(name)} {error.cause}", hint=error.hint) from None


def _default(option: Option) -> object:
    if option.default:
        return option.read(option.default)
    return [] if option.repeatable else None if option.metavar else False


def at_most_one_operand(arguments: Arguments) -> str | None:
    if len(arguments.operands) > 1:
        raise InputError(
            f'unexpected argument "{arguments.operands[1]}"', hint=f"see `riverceval {arguments.command} --help`"
        )
    return next(iter(arguments.operands), None)
