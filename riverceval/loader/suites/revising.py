"""Rewords and removes the defects of a suite as text, so that every other comment and line stays as it is."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from riverceval.loader.documents import YamlParser
from riverceval.loader.suites.editing import as_saved, line_end, parse_or_none, quoted
from riverceval.loader.suites.reading import is_yaml
from riverceval.model.record import Record

Position = tuple[int, int]
"""Of a case in the suite, and of a defect in its `expected`."""
_Splice = tuple[int, int, str]
"""The start and end of a part of the text, and what takes its place."""


class Revision(Record):
    content: bytes
    """The whole new file."""
    removed: dict[Position, str]
    """The text that went with each defect, which is its whole case where that went too."""


def revise(
    path: Path,
    cases: list[Any],
    summaries: Mapping[Position, str],
    drops: Collection[Position],
    spared: Collection[int],
) -> Revision | None:
    """Give defects new summaries, and drop others. A case goes with its last defect, unless it is `spared`.

    Call it inside `editing`. None if the file's layout is in the way, as an alias can be.
    """
    dropped: dict[int, set[int]] = {}
    for case, defect in drops:
        dropped.setdefault(case, set()).add(defect)
    gone = {case for case, own in dropped.items() if len(own) == len(cases[case]["expected"]) and case not in spared}

    whole, encoding = as_saved(path)
    text = whole.removeprefix("\ufeff")
    plain = _plain(text, is_json=not is_yaml(path))
    try:
        root: Any = yaml.compose(plain, YamlParser)
    except yaml.YAMLError:
        return None
    lists = {case: _pair(root.value[case], "expected") for case, _ in (*summaries, *drops)}
    if not all(lists.values()):  # it comes from a merge key
        return None
    splices = [_new_summary(text, lists[case][1].value[at], summary) for (case, at), summary in summaries.items()]
    removed: dict[Position, str] = {}
    for case, splice in _removals(plain, root, gone, indent=0):
        splices.append(splice)
        removed |= {(case, defect): text[splice[0] : splice[1]] for defect in dropped[case]}
    for case in dropped.keys() - gone:
        key, defects = lists[case]
        for defect, splice in _removals(plain, defects, dropped[case], indent=key.start_mark.column + 2):
            splices.append(splice)
            removed[case, defect] = text[splice[0] : splice[1]]

    pieces, done = [whole[: len(whole) - len(text)]], 0
    for start, end, new in sorted(splices):
        pieces += text[done:start], new.replace("\n", line_end(text))
        done = end
    content = "".join([*pieces, text[done:]]).encode(encoding, errors="replace")
    wanted = [case for at, case in enumerate(_revised_data(cases, summaries, dropped)) if at not in gone]
    return Revision(content, removed) if parse_or_none(content, path) == wanted else None


def _revised_data(cases: list[Any], summaries: Mapping[Position, str], dropped: Mapping[int, set[int]]) -> list[Any]:
    """The cases as the new text must read back."""
    revised: list[Any] = json.loads(json.dumps(cases))  # a copy in which aliases share nothing
    for (case, defect), summary in summaries.items():
        revised[case]["expected"][defect]["summary"] = summary
    for case, own in dropped.items():
        revised[case]["expected"] = [each for at, each in enumerate(revised[case]["expected"]) if at not in own]
    return revised


def _plain(text: str, *, is_json: bool) -> str:
    """A text of the same length and shape, in which YAML's parser counts exactly, and accepts all of JSON."""
    if is_json:
        text = re.sub(r"\\.", "xx", text).replace("\t", " ")
    return re.sub(r"[^\x00-\x7e]", "x", re.sub(r"\r(?!\n)", "\n", text))


def _pair(mapping: yaml.Node, key: str) -> Any:
    """The nodes of a key and its value, or None."""
    return next((pair for pair in mapping.value if pair[0].value == key), None)


def _end(text: str, node: yaml.Node) -> int:
    """Just after its last character. The parser's own end of a block lies beyond the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    start: int = node.start_mark.index
    return start + len(text[start : node.end_mark.index].rstrip())


def _new_summary(text: str, defect: yaml.MappingNode, summary: str) -> _Splice:
    if pair := _pair(defect, "summary"):
        start, end = pair[1].start_mark.index, _end(text, pair[1])
        comment = re.match(r"[|>]\S*( +#[^\r\n]*)", text[start:end])
        return start, end, " " * (start == end) + quoted(summary) + (comment[1] if comment else "")
    last = defect.value[-1][0].start_mark
    new = f'"summary": {quoted(summary)}, ' if defect.flow_style else f"summary: {quoted(summary)}\n{' ' * last.column}"
    return last.index, last.index, new


def _removals(
    text: str, items: yaml.SequenceNode, unwanted: Collection[int], indent: int
) -> Iterator[tuple[int, _Splice]]:
    """What takes each unwanted item out of a list. A list of dashes that loses them all becomes `[]`, at `indent`."""
    spans = [(item.start_mark.index, _end(text, item)) for item in items.value]
    last_kept = max((at for at in range(len(spans)) if at not in unwanted), default=-1)
    for at in unwanted:
        start, end = spans[at]
        if not items.flow_style:
            after = spans[at - 1][1] if at else items.start_mark.index - items.start_mark.column
            dash = re.compile(r"(?m)^ *-\s").search(text, after)
            rest = re.compile(r".*\n?").match(text, end)
            new = f"{' ' * indent}[]\n" if last_kept < 0 and at == 0 else ""
            yield at, (dash.start() if dash else start, rest.end() if rest else end, new)
        elif at < last_kept:
            yield at, (start, spans[at + 1][0], "")
        else:
            yield at, (spans[at - 1][1] if at else start, end, "")
