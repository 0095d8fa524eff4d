"""Reads the command line into `Options`, and gives --help."""

import argparse
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NoReturn

from riverceval import __version__
from riverceval.errors import InputError
from riverceval.options import OPTIONS, Options
from riverceval.options.assembly import assemble
from riverceval.options.commands import COMMANDS, Command
from riverceval.options.sources import TOP, Layer, read_settings
from riverceval.options.values import Option
from riverceval.secrets import hide_in_command
from riverceval.text import suggest, suggest_or_list

_EXIT_CODES = "exit codes: 0 passed, 1 a check failed, 2 bad usage or input, 3 a reviewer failed, 130 interrupted"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message, hint=f"see `{self.prog} --help`")


class _InTypedOrder(argparse.Action):
    """Collects every flag in order. By itself, argparse would let a repeated flag replace the first in silence."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        namespace.typed.append((self.dest, self.const if self.nargs == 0 else values))


def parse(argv: Sequence[str]) -> tuple[Options, list[str]]:
    """The options, and the operands: the words that belong to no flag."""
    command = _command_of(argv)
    words = [_protect_operand(command, *pair) for pair in zip(argv[1:], [*argv[2:], ""], strict=False)]
    parsed, rest = _parser(command).parse_known_args(words, argparse.Namespace(typed=[]))
    operands = _operands(command, rest)
    given = Layer()
    for name, written in parsed.typed:
        given.add(name, written, OPTIONS[name].flag)
    if command == "planner" and operands:
        given.add("dataset", operands, "the dataset")
    settings = read_settings()
    options = assemble(command, given, settings, has_stdout=True)
    if command in ("compare", "improve"):
        options = options.replace(operands=tuple(operands))
    if options.calls.replay:
        options = options.replace(calls=options.calls.replace(how_to_record=_without_replay(argv, settings)))
    return options, operands


def _without_replay(argv: Sequence[str], settings: Mapping[str, Layer]) -> str:
    """This command line, changed so that it makes the recordings."""
    words = ["riverceval", *(word for word in argv if word != "--replay")]
    if any(layer.values.get("replay") for layer in settings.values()):
        words.append("--no-replay")
    return shlex.join(map(hide_in_command, words))


def asks_for_json(argv: Sequence[str]) -> bool:
    """Whether to print an error as JSON, when it is the options themselves that could not be read."""
    if re.search(r" (?:--json|(?:-o ?|--format[ =])(?i:json)(?:=-)?) ", f" {' '.join(argv)} "):
        return True
    try:
        settings = read_settings()
    except InputError:
        return False
    return "--no-json" not in argv and any(
        settings[each].values.get("json") for each in (TOP, *argv[:1]) if each in settings
    )


def _protect_operand(command: str, word: str, following: str) -> str:
    """Stop --comment from taking an operand as its value, as it would in `compare --comment a.json b.json`."""
    is_operand = os.path.exists(following) or re.fullmatch(r"[0-9a-f]{4,8}|.*\.json", following)
    return "--comment=true" if word == "--comment" and COMMANDS[command].operands and is_operand else word


def _operands(command: str, words: Sequence[str]) -> list[str]:
    see_help = f"see `riverceval {command} --help`"
    for word in words:
        if word.startswith("-") and word != "--":
            written = word.partition("=")[0]
            raise InputError(f"{command} has no option {written}", hint=_hint_for_flag(command, written) or see_help)
    operands = [word for word in words if word != "--"]
    if operands and not COMMANDS[command].operands:
        raise InputError(f'unexpected argument "{operands[0]}"', hint=see_help)
    if command == "init" and len(operands) > 1:
        raise InputError(f'unexpected argument "{operands[1]}"', hint=see_help)
    return operands


def _hint_for_flag(command: str, written: str) -> str:
    if owners := [name for name in COMMANDS if written in _flags_of(name)]:
        listed = " and ".join(filter(None, (", ".join(owners[:-1]), owners[-1])))
        return f"it is an option of {listed}; see `riverceval {command} --help`"
    return suggest(written, _flags_of(command))


def _flags_of(command: str) -> Iterator[str]:
    for name in COMMANDS[command].options:
        option = OPTIONS[name]
        yield from filter(None, (option.flag, option.short))
        if option.help_for_opposite:
            yield f"--{option.opposite}"


def _command_of(argv: Sequence[str]) -> str:
    """The command that the first word names. --help and --version in its place print, and exit."""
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
        epilog=f"Options can also be set in riverceval.toml.\n{_EXIT_CODES}" if command.sections else None,
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=30, width=100),
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    for title, names in command.sections.items():
        section = parser.add_argument_group(title)
        for key in names:
            _add_option(section, command, OPTIONS[key])
    return parser


def _add_option(section: "argparse._ArgumentGroup", command: Command, option: Option) -> None:
    add = partial(section.add_argument, dest=option.name, action=_InTypedOrder)
    flags = [option.short, option.flag] if option.short else [option.flag]
    text = command.help_for(option)
    if option.is_also_a_switch:
        add(*flags, metavar=option.metavar, nargs="?", const=True, help=text)
    elif option.metavar:
        add(*flags, metavar=option.metavar, help=text)
    else:
        add(*flags, nargs=0, const=True, help=text)
    if (option.is_also_a_switch or not option.metavar) and option.opposite not in OPTIONS:
        add(f"--{option.opposite}", nargs=0, const=False, help=option.help_for_opposite or argparse.SUPPRESS)
