import json
import random

import pytest
import yaml

from riverceval.loader.suites.reading import read_document
from riverceval.loader.suites.revising import revise

TEXTS = ["plain", "two\nlines\n", "é 😀 - x: [y], #z", "", 'a "quote" \\']
LAYOUTS = {
    "compact.json": json.dumps,
    "tabs.json": lambda cases: "\ufeff" + json.dumps(cases, indent="\t", ensure_ascii=False).replace("\n", "\r\n"),
    "block.yaml": lambda cases: "# top - x\n" + yaml.dump(cases, allow_unicode=True).replace("\n", "\r\n") + "# end",
    "flow.yaml": lambda cases: (
        yaml.dump(cases, default_flow_style=None, allow_unicode=True).rstrip().replace("\n", "\r")
    ),
    "quoted.yaml": lambda cases: "---\n" + yaml.dump(cases, default_style="|", indent=4, allow_unicode=True),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_any_layout_takes_any_revision(tmp_path, name):
    path, chance = tmp_path / name, random.Random(1)
    for _ in range(40):
        cases = [
            {"name": "n", "expected": [{"file": "f", "summary": chance.choice(TEXTS)} for _ in range(size)], "z": "z"}
            for size in chance.choices([1, 2, 3], k=chance.randint(1, 3))
        ]
        del cases[0]["expected"][0]["summary"]
        path.write_bytes(LAYOUTS[name](cases).encode())
        positions = [(at, defect) for at, case in enumerate(cases) for defect in range(len(case["expected"]))]
        drops = {each for each in positions if chance.random() < 0.5}
        summaries = {each: "new: 😀, ]" for each in positions if each not in drops}
        revision = revise(path, read_document(path).content, summaries, drops, spared={1})
        path.write_bytes(revision.content)
        kept = [each["summary"] for case in read_document(path).content for each in case["expected"]]
        assert (kept, revision.removed.keys()) == (list(summaries.values()), drops)


def test_comments_stay_and_an_alias_is_refused(tmp_path):
    path = tmp_path / "suite.yaml"
    path.write_text("- expected:\n  # one\n  - &a\n    summary: | # two\n      old\n\n  # three\n  - file: f\n# four\n")
    revision = revise(path, read_document(path).content, {(0, 0): "new"}, [(0, 1)], ())
    assert revision.content == b'- expected:\n  # one\n  - &a\n    summary: "new" # two\n\n  # three\n# four\n'
    path.write_text("- expected: [&a {summary: old}]\n- expected: [*a]\n")
    assert revise(path, read_document(path).content, {(0, 0): "new"}, (), ()) is None
