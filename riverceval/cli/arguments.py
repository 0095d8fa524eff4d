"""Reads the command line into a Options."""

import argparse
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from riverceval import __version__
from riverceval.errors import InputError
from riverceval.options import Options
from riverceval.options.assembly import configure
from riverceval.options.commands import COMMANDS
from riverceval.options.settings import TOP, Layer, read_settings
from riverceval.options.table import OPTIONS, field, flag, opposite, value_of, with_values
from riverceval.secrets import hide_in_log
from riverceval.text import suggest, suggest_or_list

_EXIT_CODES = "exit codes: 0 passed, 1 a check failed, 2 bad usage or input, 3 a reviewer failed, 130 interrupted"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message, hint=f"see `{self.prog} --help`")


class _InTypedOrder(argparse.Action):
    """Keeps every flag, so that none replaces an earlier one unseen."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        namespace.typed.append((self.dest, self.const if self.nargs == 0 else values))


def parse(argv: Sequence[str]) -> tuple[Options, list[str]]:
    """The options, and the operands of `skills` or `init`."""
    command = _command_of(argv)
    words = [_kept_from_operand(command, *pair) for pair in zip(argv[1:], [*argv[2:], ""], strict=False)]
    parsed, rest = _parser(command).parse_known_args(words, argparse.Namespace(typed=[]))
    operands = _operands(command, rest)
    given = Layer.empty()
    for name, written in parsed.typed:
        given.add(name, written, flag(name))
    if command == "planner" and operands:
        given.add("dataset", operands, "the dataset")
    settings = read_settings()
    options = configure(command, given, settings, prints=True)
    if command == "compare":
        options = options.replace(runs=tuple(operands))
    if options.calls.replay:
        words = ["riverceval", *(word for word in argv if word != "--replay")]
        if any(layer.values.get("replay") for layer in settings.values()):
            words.append("--no-replay")
        options = with_values(options, how_to_record=hide_in_log(shlex.join(words)))
    return options, operands


def asks_for_json(argv: Sequence[str]) -> bool:
    """For an error that comes before there is a Options."""
    if re.search(r" (?:--json|(?:-o ?|--format[ =])(?i:json)(?:=-)?) ", f" {' '.join(argv)} "):
        return True
    try:
        settings = read_settings()
    except InputError:
        return False
    return "--no-json" not in argv and any(
        settings[each].values.get("json") for each in (TOP, *argv[:1]) if each in settings
    )


def _kept_from_operand(command: str, word: str, following: str) -> str:
    """In `compare --comment a.json b.json`, the first file is not the value of the flag."""
    is_operand = os.path.exists(following) or re.fullmatch(r"[0-9a-f]{4,8}|.*\.json", following)
    return "--comment=true" if word == "--comment" and COMMANDS[command].operands and is_operand else word


def _operands(command: str, words: Sequence[str]) -> list[str]:
    see_help = f"see `riverceval {command} --help`"
    for word in words:
        if word.startswith("-") and word != "--":
            written = word.partition("=")[0]
            raise InputError(f"{command} has no option {written}", hint=_what_was_meant(command, written) or see_help)
    operands = [word for word in words if word != "--"]
    if extra := operands[1:] if command == "init" else [] if COMMANDS[command].operands else operands:
        raise InputError(f'unexpected argument "{extra[0]}"', hint=see_help)
    return operands


def _what_was_meant(command: str, written: str) -> str:
    if owners := [name for name in COMMANDS if written in _flags_of(name)]:
        listed = " and ".join(filter(None, (", ".join(owners[:-1]), owners[-1])))
        return f"it is an option of {listed}; see `riverceval {command} --help`"
    return suggest(written, _flags_of(command))


def _flags_of(command: str) -> Iterator[str]:
    for name in COMMANDS[command].options:
        yield from filter(None, (flag(name), OPTIONS[name].short))
        if OPTIONS[name].help_for_opposite:
            yield flag(opposite(name))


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
        description=command.summary.replace(". ", ".\n") + f"\n\nexamples:{examples}",
        epilog=f"Options can also be set in riverceval.toml.\n{_EXIT_CODES}" if command.groups else None,
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=30, width=100),
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    for title, names in command.groups.items():
        group = parser.add_argument_group(title)
        for key in names:
            _add_option(group, name, key)
    return parser


def _add_option(group: "argparse._ArgumentGroup", command: str, name: str) -> None:
    option = OPTIONS[name]
    spellings = [*filter(None, [option.short]), flag(name)]
    usual: dict[str, Any] = {"dest": name, "action": _InTypedOrder}
    if option.metavar:
        values: dict[str, Any] = {"nargs": "?", "const": True} if option.is_also_a_switch else {}
        group.add_argument(*spellings, metavar=option.metavar, help=_help(command, name), **values, **usual)
    else:
        text = COMMANDS[command].own_meanings.get(name, option.help)
        group.add_argument(*spellings, nargs=0, const=True, help=text, **usual)
    if (option.is_also_a_switch or not option.metavar) and opposite(name) not in OPTIONS:
        text = option.help_for_opposite or argparse.SUPPRESS
        group.add_argument(flag(opposite(name)), nargs=0, const=False, help=text, **usual)


def _help(command: str, name: str) -> str:
    option = OPTIONS[name]
    text = {**COMMANDS[command].narrower, **COMMANDS[command].own_meanings}.get(name, option.help)
    if option.repeatable:
        text += "; repeatable"
    default = COMMANDS[command].preset.get(field(name), value_of(Options(command=command), name))
    if isinstance(default, tuple):
        default = ",".join(default)
    elif name == "timeout":
        default = f"{Options(command=command).calls.timeout / 60:g}m"
    return f"{text} (default: {default})" if default else text
