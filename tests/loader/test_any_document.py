"""No valid YAML or JSON makes a reader raise anything but an InputError."""

import copy
import json
import os
import random
from contextlib import suppress

import pytest
import yaml

from riverceval.errors import InputError
from riverceval.loader.suites import load_suite
from riverceval.loader.suites.cases import load_dataset
from riverceval.loader.suites.reading import CaseFilter

from support import SPOT

URL = "https://forge.invalid/acme/shop/pull/7"
CHECK = {"type": "contains-any", "value": ["a", "{{ word | lower }}"], "weight": 2}
TEST = {"description": "d", "vars": {"diff": "file://sleeps.diff", "word": ["A", "B"]}, "assert": [CHECK]}
SAMPLES = {
    "cases": [{"name": "a", "diffFile": "sleeps.diff", "expected": [SPOT], "silentOn": [SPOT], "rubric": ["r"]}],
    "inline": [{"name": "a", "files": {"a.py": "x\n"}, "before": {"a.py": "y\n"}, "expected": [{"at": "x"}]}],
    "planner": [{"name": "a", "prompt": "p", "phase": "midstream", "expectedAny": ["no-sleep"]}],
    "miucr": {"cases": [{"id": "a", "expected": [{**SPOT, "tolerance": 1}], "maxFindings": 2, "owner": "me"}]},
    "refs": {"cases": [{"id": "a", "fixture": "f"}, {"id": "b", "repo": "./absent", "commit": "c"}]},
    "expected": {"language": "go", "expected_findings": [{**SPOT, "line_tol": 1}], "must_stay_silent_on": [SPOT]},
    "martian": [{"url": URL, "pr_title": "t", "comments": [{"comment": "c", "severity": "High"}]}],
    "aacr": [{"githubPrUrl": URL, "source_commit": "a", "target_commit": "b", "comments": [{"note": "n"}]}],
    "evals": {"evals": [{"id": 1, "prompt": "p", "files": ["sleeps.diff"], "expectations": ["e"]}]},
    "promptfoo": {
        "assertionTemplates": {"a": CHECK},
        "defaultTest": {"threshold": 0.5, "options": {"provider": "p"}, "assert": [{"$ref": "#/assertionTemplates/a"}]},
        "tests": [TEST],
        "scenarios": [{"config": [{"vars": {"x": 1}}], "tests": [{**TEST, "assert": [{"type": "assert-set"}]}]}],
    },
}
ODD_TEXTS = ["", " ", "\0", "\ud83d", "💳", "a" * 5000, "#", "#/tests", "file://", "file://*", "file://\0", "{{"]
ODD_VALUES = [None, True, 0, -1, 1.5, 10**400, 1e308, [], {}, [[]], [None], [{}], {"a": [1]}, *ODD_TEXTS]
ODD_KEYS = ["", "<<", "$ref", "\ud83d", "assert", "vars", "value", "tests", "cases", "expected", "name", "x-a"]


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


def mutated(sample, chance):
    document = json.loads(json.dumps(sample))
    for _ in range(chance.randint(1, 3)):
        every = list(places(document))
        (parent, key), (other, other_key) = chance.choice(every), chance.choice(every)
        odd = copy.deepcopy(chance.choice([*ODD_VALUES, other[other_key], [parent[key]]]))
        if isinstance(parent, list) or chance.random() < 0.6:
            parent[key] = odd
        elif chance.random() < 0.7:
            parent[chance.choice(ODD_KEYS)] = odd
        else:
            parent["<<"] = {key: parent.pop(key)}
    return document


@pytest.mark.parametrize("name", SAMPLES)
def test_a_suite_of_any_shape_is_read_or_refused(here, name):
    here.write("corpus/a/input.diff", here.read("sleeps.diff"))
    folder = "evals" if name == "evals" else "."
    for seed in range(200):
        document = mutated(SAMPLES[name], random.Random(seed))
        if name == "expected":
            path = here.write("corpus/a/expected.json", json.dumps(document)).parent.parent
        elif seed % 2:
            path = here.write(f"{folder}/{name}.json", json.dumps(document))
        else:
            path = here.write(f"{folder}/{name}.yaml", yaml.safe_dump(document).replace("'<<'", "<<"))
        with suppress(InputError):
            suite = (load_dataset if name == "planner" else load_suite)(path, CaseFilter(may_clone=False))
            list(map(os.path.realpath, suite.files()))
            for case in suite.cases:
                case.fingerprint()
