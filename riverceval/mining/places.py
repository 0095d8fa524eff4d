"""Chooses the one place that stands for a defect."""

from collections.abc import Iterable, Mapping

from riverceval.git.blame import Origin
from riverceval.mining.code import is_code_file
from riverceval.mining.outcomes import Place

TOLERANCE = 3


def main_place(origins: Iterable[Origin]) -> Place:
    """The largest group of lines that lie close together. Of equal ones, the first."""
    groups: list[list[Origin]] = []
    for origin in sorted(set(origins)):
        if groups and groups[-1][-1].path == origin.path and origin.line - groups[-1][-1].line <= TOLERANCE:
            groups[-1].append(origin)
        else:
            groups.append([origin])
    largest = max(groups, key=len)
    return Place(largest[0].path, largest[0].line, largest[-1].line)


def main_file(changed_lines: Mapping[str, int], most_files: int) -> Place:
    """The file that changed most, or no place when there are more than `most_files` to choose from."""
    paths = sorted(filter(is_code_file, changed_lines)) or sorted(changed_lines)
    return Place(max(paths, key=changed_lines.__getitem__)) if len(paths) <= most_files else Place()
