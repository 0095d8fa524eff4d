"""Recognizes what programs print when they crash.

Each pattern starts or ends a line, so that a finding which quotes one inside its JSON is no crash.
"""

import re

_END_SEARCHED = 16_384
_TRACEBACK = r".*Traceback\ \(most\ recent\ call\ last\):$"  # perhaps after a line of progress
_FROM_THE_TOP = r"\n\ \ File\ .*,\ in\ (?:<module>|_run_module_as_main)$"
_LAST_WORDS = r"""
        Node\.js\ v\d
      | panic:\  | fatal\ error:\                               # Go
      | thread\ 'main'\ (?:\(\d+\)\ )?panicked\                 # Rust
      | Exception\ in\ thread\ "main" | Unhandled\ [eE]xception # Java and .NET
      | \S+:\d+:in\ [`'].*\(\w[\w:]*\)$                         # Ruby
      | (?:PHP\ )?Fatal\ error:                                 # PHP
      | (?:\S+:\ line\ \d+:\ +\d+\ )?(?:Segmentation\ fault|Killed|Aborted)(?:\ \(core\ dumped\)|\ {2}|$)
"""
_STACKS = r"""
        \ {4}at\ \S.*:\d+:\d+\)?$ | goroutine\ \d+\ \[
      | thread\ '[^'\n]*'\ (?:\(\d+\)\ )?panicked\  | Exception\ in\ thread\ "
"""
_SHELL = r"(?:.*/)?(?:ba|da|k|z)?sh"
_SHELL_COULD_NOT_START = (
    r"(?m)^(.+?): (?:line )?\d+: (.+?): (?:(?:command )?not found|Permission denied|No such file or directory)$"
)
_PYTHON_COULD_NOT_START = r"(?m)^\S*python[\d.]*: (?:can't open file '(?:.*/)?([^/']+)'|No module named (\S+)$)"


def has_crash_report(output: str) -> bool:
    """Tells a program that died from a linter that exits with 1. One that goes on may print the same, as it retries."""
    return _has_line(output, _TRACEBACK, _LAST_WORDS, _STACKS)


def has_last_words(output: str) -> bool:
    """Whether it has a report that is printed only for a program that dies. Python has none of that kind."""
    return _has_line(output, _LAST_WORDS)


def has_top_level_traceback(output: str) -> bool:
    """Whether an error went all the way up a Python program, which then most likely died."""
    return _has_line(output, _TRACEBACK + _FROM_THE_TOP)


def lacks_a_program(command: str, output: str) -> bool:
    """Whether the command, or a script that it names, could not start a program.

    An agent may log the same of the commands that it tries, so the report must name something of this command.
    """
    names = ["".join(groups) for groups in re.findall(_PYTHON_COULD_NOT_START, output)]
    for script, program in re.findall(_SHELL_COULD_NOT_START, output):
        names.append(program if re.fullmatch(_SHELL, script) else script)
    return any(re.search(rf"(?<![\w-]){re.escape(name.rpartition('/')[2])}(?![\w-])", command) for name in names)


def _has_line(output: str, *patterns: str) -> bool:
    start = max(len(output) - _END_SEARCHED, 0)
    return bool(output and re.compile(f"(?mx)^(?:{'|'.join(patterns)})").search(output, start))
