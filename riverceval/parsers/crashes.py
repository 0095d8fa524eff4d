"""Tells a program that died from a linter that exits with 1 because it found something."""

import re

_END_SEARCHED = 16_384
# Each starts or ends a line, so that a finding which quotes one inside its JSON is no crash.
_CRASH_REPORTS = re.compile(
    r"""^(?:
        .*Traceback\ \(most\ recent\ call\ last\):$             # Python, perhaps after a line of progress
      | Node\.js\ v\d | \ {4}at\ \S.*:\d+:\d+\)?$               # JavaScript
      | panic:\  | fatal\ error:\  | goroutine\ \d+\ \[         # Go
      | thread\ '[^'\n]*'\ (?:\(\d+\)\ )?panicked\              # Rust
      | Exception\ in\ thread\ " | Unhandled\ [eE]xception      # Java and .NET
      | \S+:\d+:in\ [`'].*\(\w[\w:]*\)$                         # Ruby
      | (?:PHP\ )?Fatal\ error:                                 # PHP
      | (?:\S+:\ line\ \d+:\ +\d+\ )?(?:Segmentation\ fault|Killed|Aborted)(?:\ \(core\ dumped\)|\ {2}|$)
    )""",
    re.MULTILINE | re.VERBOSE,
)


def has_crash_report(output: str) -> bool:
    return bool(_CRASH_REPORTS.search(output, max(len(output) - _END_SEARCHED, 0)))
