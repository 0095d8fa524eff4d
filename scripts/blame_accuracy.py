"""Measures how often blame finds the faulty commit, on any repository whose fixes have `Fixes: SHA` trailers.

Each fix is traced with nothing of its message, and the answer is checked against the trailer.
Usage: python scripts/blame_accuracy.py REPOSITORY [NUMBER OF FIXES]
"""

import sys
import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path

from riverceval.git.commits import ignored_commits, shallow_edges, walk
from riverceval.git.process import in_parallel
from riverceval.mining.messages import named_by_trailers
from riverceval.mining.tracing import Defect, Tracer


def main(repository: Path, most: int | None) -> None:
    fixes = list(islice(filter(named_by_trailers, walk(repository, "--no-merges", "HEAD")), most))
    if not fixes:
        sys.exit("No commit has a `Fixes: SHA` trailer, so there is nothing to check against.")
    ignored = ignored_commits(repository, "HEAD", repository)
    answered: Counter[str] = Counter()
    right: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        ignore_file = Path(scratch, "ignored")
        ignore_file.write_text("".join(f"{each}\n" for each in ignored))
        tracer = Tracer(repository, shallow_edges(repository), ignored, ignore_file, max_lines=0, trusts_every_fix=True)
        outcomes = in_parallel(tracer.trace, (fix.replace(message="") for fix in fixes))
        for fix, outcome in zip(fixes, outcomes, strict=True):
            if isinstance(outcome, Defect):
                answered.update([outcome.basis, "both"])
                if outcome.faulty.id.startswith(tuple(named_by_trailers(fix))):
                    right.update([outcome.basis, "both"])
    print(f"| Basis | Answers, of {len(fixes)} fixes | Right |\n|---|---|---|")
    for basis in filter(answered.get, ("blame", "neighbour", "both")):
        count = answered[basis]
        print(f"| {basis} | {count} ({count / len(fixes):.0%}) | {right[basis]} ({right[basis] / count:.0%}) |")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) == 3 else None)
