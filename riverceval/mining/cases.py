"""Writes defects down as cases of our own suite format."""

import os
from collections.abc import Collection, Sequence

from msgspec.structs import astuple

from riverceval.files import decode
from riverceval.mining.outcomes import Defect
from riverceval.mining.places import TOLERANCE
from riverceval.mining.summaries import summary_of, title_of
from riverceval.model.record import Json

_ONE_HELD_OUT_IN = 5


def case_of(defects: Sequence[Defect], repo: str, authors: Collection[str], taken_names: Collection[str]) -> Json:
    """The defects are all of one commit."""
    faulty = defects[0].faulty
    title = title_of(faulty, authors)
    name = f"{faulty.id[:7]} {title}".strip()
    case: Json = {
        "name": f"{faulty.id} {title}".strip() if name in taken_names else name,
        "repo": repo,
        "commit": faulty.id,
        "partial": True,
    }
    if int(faulty.id, 16) % _ONE_HELD_OUT_IN == 0:
        case["heldOut"] = True
    return {**case, "expected": [expected_of(defect, authors) for defect in defects]}


def expected_of(defect: Defect, authors: Collection[str]) -> Json:
    path, line, end_line = astuple(defect.place)
    place: Json = {}
    if path:
        place["file"] = decode(os.fsencode(path), lenient=True)  # as the change's diff will spell it
    if line:
        place.update(line=line, endLine=end_line, tolerance=TOLERANCE)
    return {**place, "basis": defect.basis, "fixedBy": defect.fix.id, "summary": summary_of(defect.fix, authors)}
