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


def has_crash_report(output: str) -> bool:
    """Tells a program that died from a linter that exits with 1. One that goes on may print the same, as it retries."""
    return _has_line(output, _TRACEBACK, _LAST_WORDS, _STACKS)


def has_last_words(output: str) -> bool:
    """Whether it has a report that is printed only for a program that dies. Python has none of that kind."""
    return _has_line(output, _LAST_WORDS)


def has_top_level_traceback(output: str) -> bool:
    """Whether an error went all the way up a Python program, which then most likely died."""
    return _has_line(output, _TRACEBACK + _FROM_THE_TOP)


def _has_line(output: str, *patterns: str) -> bool:
    start = max(len(output) - _END_SEARCHED, 0)
    return bool(output and re.compile(f"(?mx)^(?:{'|'.join(patterns)})").search(output, start))
