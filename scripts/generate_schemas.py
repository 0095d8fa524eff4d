"""Writes the JSON Schemas in riverceval/loader/schemas from the types that read each format."""

import json
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from riverceval.loader.skills import FrontMatter
from riverceval.loader.skills.rules import RuleEntry, RulesFile
from riverceval.loader.suites.benchmarks import AacrEntry, MartianCandidates, MartianEntry
from riverceval.loader.suites.cases import PlannerEntry, ReviewEntry
from riverceval.loader.suites.corpora import AnswerKey, MiucrEntry
from riverceval.loader.suites.labels import LabelsFile
from riverceval.loader.validation import schema_for
from riverceval.model.run import PlannerRun, ReviewRun

FOLDER = Path(__file__).parents[1] / "riverceval" / "loader" / "schemas"
SUITE = Annotated[list[Any], Meta(min_length=1, extra_json_schema={"items": {"$ref": "review-case.schema.json"}})]

# The file's name, the type, and the title.
FORMATS = [
    ("review-case", ReviewEntry, "One case of a review suite"),
    ("suite", SUITE, "A riverceval suite of review cases, in YAML or JSON"),
    ("planner-case", PlannerEntry, "One case of a planner dataset"),
    ("skill", FrontMatter, "The front matter of a skill"),
    ("rule", RuleEntry, "One rule of a rules.yaml"),
    ("rules", RulesFile, "A rules.yaml; each rule follows rule.schema.json"),
    ("labels", LabelsFile, "The labels beside a suite"),
    ("miucr-case", MiucrEntry, "One case of a miucr suite"),
    ("commitbrief-case", AnswerKey, "The expected.json of a CommitBrief case"),
    ("martian-case", MartianEntry, "One pull request of Martian's golden comments"),
    ("martian-candidates", MartianCandidates, "Martian's candidates.json: what each tool said on each pull request"),
    ("aacr-case", AacrEntry, "One pull request of AACR-Bench"),
    ("review-run", ReviewRun, "A saved run of fixtures, eval or review"),
    ("planner-run", PlannerRun, "A saved run of planner"),
]


def schema_files() -> dict[Path, str]:
    files = {}
    for name, kind, title in FORMATS:
        schema = {"$schema": "http://json-schema.org/draft-07/schema#", "title": title, **schema_for(kind)}
        files[FOLDER / f"{name}.schema.json"] = json.dumps(schema, indent=2) + "\n"
    return files


if __name__ == "__main__":
    for path, text in schema_files().items():
        path.write_text(text, "utf-8")
