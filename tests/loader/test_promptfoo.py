import subprocess
import sys
from pathlib import Path

import pytest

from riverceval import limits
from riverceval.errors import InputError, raise_all
from riverceval.loader.suites import load_suite

from support import added, codes

DIFF = {"diff": "file://sleeps.diff"}


def says(value, kind="contains", **more):
    return {"type": kind, "value": value, **more}


def one(*assertions, **more):
    return {"vars": DIFF, "assert": list(assertions or [says("x")]), **more}


def load(here, config):
    here.write("promptfooconfig.yaml", config)
    suite = load_suite(Path("promptfooconfig.yaml"))
    raise_all(suite.errors)
    return suite


def phrases(suite):
    return [[value for check in case.reply_checks for value in check.values] for case in suite.cases]


def rendered(here, template, **variables):
    test = one(says(template), vars=DIFF | variables, options={"disableVarExpansion": True})
    return phrases(load(here, {"tests": [test]}))[0][0]


def test_tests_come_from_files_globs_and_references(here):
    here.write("more/a.yaml", "# mine\n- vars: file://vars.yaml\n  assert: [{$ref: '../common.yaml#/a~1b/0'}]\n")
    here.write("more/b.json", one(says("file://word.txt")))
    here.write("more/c.jsonl", '\n{"vars": {"diff": "file://waits.diff"}, "assert": "file://checks.yaml"}\n')
    here.write("more/d.csv", 'diff,__expected1,__expected2\nfile://waits.diff,"contains-any: e,f",g\n,,\n')
    here.write("vars.yaml", DIFF)
    here.write("common.yaml", {"a/b": [says("a")]})
    here.write("checks.yaml", [says("c"), says("file://list.yaml", "contains-all")])
    here.write("list.yaml", ["d, d"])
    here.write("word.txt", "b\n")
    here.write("default.yaml", {"assert": [{"$ref": "promptfooconfig.yaml#/mine/all"}]})
    config = {"mine": {"all": says("0")}, "defaultTest": {"$ref": "default.yaml"}, "tests": ["file://more/*", one()]}
    suite = load(here, config)
    assert phrases(suite) == [["0", "a"], ["0", "b"], ["0", "c", "d, d"], ["0", "e", "f", "g"], ["0", "x"]]
    assert [(case.source.file, case.source.line) for case in suite.cases[:4:2]] == [
        ("more/a.yaml", 2),
        ("more/c.jsonl", 2),
    ]
    assert {"word.txt", "list.yaml", "common.yaml", "d.csv", "waits.diff"} <= {
        Path(each).name for each in suite.files()
    }


def test_scenarios_and_lists_multiply_and_keep_every_answer_from_the_reviewer(here):
    config = [{"vars": {"expectedA": "one", "expectedB": "two", "team": ["red", "blue"]}, "assert": [says("set")]}]
    tests = [one(says("{{expectedA}}!")), one(says("{{expectedB}}!"), options={"disableDefaultAsserts": True})]
    suite = load(here, {"defaultTest": {"assert": [says("all")]}, "scenarios": [{"config": config, "tests": tests}]})
    assert phrases(suite) == [["all", "set", "one!"]] * 2 + [["set", "two!"]] * 2
    assert [case.context for case in suite.cases] == ["team:\nred", "team:\nblue"] * 2


def test_anchors_and_merge_keys_are_plain_yaml(here):
    text = "word: &w x\ncommon: &w\n  tests:\n  - {vars: {diff: x}, assert: [{type: equals, value: a}]}\n<<: *w\n"
    assert [case.source.line for case in load(here, text).cases] == [4]


@pytest.mark.parametrize(
    ("threshold", "weights", "passes"),
    [
        (None, (1, 1, 1), False),
        (None, (1, 0, 1), True),
        (0.5, (1, 1, 0), True),
        (0.8, (0.1, 0.2, 0.7), True),
        (0.5, (1, 3, 1), False),
    ],
)
def test_weights_and_a_threshold_decide(here, threshold, weights, passes):
    assertions = [says("The job", "starts-with"), says("absent"), says("It is polite", "llm-rubric")]
    weighted = [each | {"weight": weight} for each, weight in zip(assertions, weights, strict=True)]
    here.write("promptfooconfig.json", {"defaultTest": {"threshold": threshold}, "tests": [one(*weighted)]})
    judge = ("--judge-command", """echo '{"matches": [], "rubric": [{"pass": true}]}'""")
    args = ("eval", "--cases", "promptfooconfig.json", "--tool", "t=echo The job sleeps.", *judge)
    [result] = here.results(*args, code=0) if passes else here.results("fixtures", *args[1:], code=1)
    assert codes(result) == ([] if passes else ["missing-phrase"])


def test_a_threshold_is_part_of_the_fingerprint(here):
    tests = [one(says("a"), says("b"), threshold=each) for each in (None, 1, 0.5)]
    plain, whole, half = (case.fingerprint() for case in load(here, {"tests": tests}).cases)
    assert plain == whole != half


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{{ word | lower | replace('a', 'o') }}", "cot"),
        ("{{ items | join('+') }} {{ items }} {{ items.length }}", "a+b a,b 2"),
        ("{% for each in items %}{{ loop.index }}{{ each }}{% endfor %}", "1a2b"),
        ("{% if absent %}no{% else %}{{ absent | default('yes') }}{% endif %}", "yes"),
        ("{{ user.items }} {{ user | dump }}", 'true {"items":true}'),
        ("{% raw %}{{ x }}{% endraw %}", "{{ x }}"),
        ("{# why #}cat", "cat"),
        ("{{ phrase }}.", "a CAT b."),
    ],
)
def test_templates_are_filled_in(here, template, text):
    here.write("b.txt", "b\n")
    variables = {"phrase": "a {{ word }} {{ b }}", "word": "CAT", "items": ["a", "b"], "user": {"items": True}}
    assert rendered(here, template, b="file://b.txt", **variables) == text


def test_braces_in_the_code_under_review_are_left_alone(here):
    diff = added("a.html", "{{ title }} {% if %}")
    here.write("app.py", "print('{{ title }}')\n")
    variables = {"diff": diff, "title": "${{ env.TITLE }}", "code": "file://app.py", "style": "{{color: 1}}"}
    [case] = load(here, {"tests": [one(vars=variables)]}).cases
    assert case.diff.text == diff
    assert all(each in case.context for each in ("${{ env.TITLE }}", "'{{ title }}'", "{{color: 1}}"))


@pytest.mark.parametrize(
    ("template", "said"),
    [
        ("{{ absent }}", "'absent' is undefined"),
        ("{{ env.HOME }}", "'env' is undefined"),
        ("{{ word.__class__ }}", "__class__"),
        ("{{ word['__class__'] }}", "__class__"),
        ("{{ word | mine }}", "mine"),
        ("{{ word * 999999999999 }}", '"mul" is not supported'),
        ("{{ word.center(999999999999) }}", '"call" is not supported'),
        ("{% include 'x' %}", '"include" is not supported'),
        ("{{ word" + " | replace('a', word)" * 9 + " }}", "characters"),
        ("{% for a in word %}" * 9 + "{{ word }}" + "{% endfor %}" * 9, "limit"),
        ("{% for a in word %}" * 9 + "{% endfor %}" * 9, "limit"),
        ("{{" + "(" * 9000 + "}}", "cannot be filled in"),
    ],
    ids=lambda value: value[:30],
)
def test_a_template_is_bounded_and_reaches_nothing(here, monkeypatch, template, said):
    monkeypatch.setattr(limits, "TEMPLATE_SECONDS", 0.2)
    with pytest.raises(InputError, match=said):
        rendered(here, template, word="a" * 1000)


def test_jinja_is_loaded_only_for_a_template(here):
    load(here, {"tests": [one()]})
    code = "import sys, pathlib, riverceval.loader.suites as s; s.load_suite(pathlib.Path('promptfooconfig.yaml'))"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'jinja2' not in sys.modules"], check=True)


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ({"defaultTests": {}}, 'unknown key "defaultTests"\n  did you mean "defaultTest"'),
        ({"extensions": ["file://a.js:all"]}, '"extensions" is not supported'),
        ({"commandLineOptions": {"tests": "a.csv"}}, '"commandLineOptions", "tests" is not supported'),
        ({"defaultTest": {"options": {"transform": "1"}}}, 'defaultTest: "options", "transform" is not supported'),
        ({"tests": [one(asserts=[])]}, 'line 3, a test: unknown key "asserts"'),
        ({"tests": [one(options={"prefix": "Be brief"})]}, '"prefix" is not supported'),
        ({"tests": [one(providerOutput="x")]}, '"providerOutput" is not supported'),
        ({"tests": [one(says("x", wieght=2))]}, 'unknown key "wieght"'),
        ({"tests": [one(says("x", weight=0))]}, "any reply would pass"),
        ({"tests": [one(threshold=0)]}, "any reply would pass"),
        ({"tests": [one({"type": "assert-set", "threshold": 0.5, "assert": [says("x")]})]}, "assert-set"),
        ({"tests": [one(says("x"), says([says("y")], "assert-set"))]}, 'has no "assert"'),
        ({"tests": [one(vars={"change": DIFF})]}, 'inside the variable "change"'),
        ({"tests": [one(says("file://a.js"))]}, "a.js: is a script"),
        ({"tests": [one(vars={"diff": "file://a.js"})]}, "a.js: is a script"),
        ({"tests": [one(vars={"a": "{{b}}", "b": "{{a}}"})]}, "circle"),
        ({"tests": [one(vars={name: list("0123456789") for name in "abcdefghi"})]}, "100,000 tests"),
        ({"tests": "file://a.py:make"}, "is a script"),
        ({"tests": "huggingface://datasets/a/b"}, "is not a local file"),
        ({"tests": "file://absent/*.yaml"}, "no file fits"),
        ({"tests": "file://a.csv"}, 'a.csv, line 1: unknown column "__config"'),
        ({"tests": {"$ref": "#/tests"}}, "circle"),
        ({"tests": [{"$ref": "#/absent"}]}, "leads nowhere"),
        ({"scenarios": [{"config": [], "tests": [one()]}]}, "it has no test"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_honoured_is_refused_by_name(here, config, said):
    here.write("a.js", "module.exports = () => 'x';\n")
    here.write("a.csv", "diff,__config\na,b\n")
    with pytest.raises(InputError) as caught:
        load(here, {"tests": [one()]} | config)
    assert said in str(caught.value)
    assert str(caught.value).startswith("promptfooconfig.yaml")
