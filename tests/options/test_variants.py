import json

import pytest

from riverceval import InputError, run_eval
from riverceval.cli.arguments import parse

from support import SKILL, SPOT, ModelServer, summary_of


def variants(*arguments):
    options, _ = parse(["eval", *arguments])
    return [(each.name, each.reviewer or each.command) for each in options.reviewers.variants]


def test_reviewers_keep_the_order_in_which_they_were_typed(here):
    here.write("riverceval.toml", '[tools]\nlint = "ruff"\n[reviewers.next]\nreviewer = "openai:m"')
    typed = ("--reviewer=next", "--tool=a=echo", "--reviewer=rules=heuristic", "--tool=lint", "--reviewer=saved:t=0")
    assert variants(*typed, "--reviewer=again=next") == [
        ("next", "openai:m"),
        ("a", "echo"),
        ("rules", "heuristic"),
        ("lint", "ruff"),
        ("", "saved:t=0"),
        ("again", "openai:m"),
    ]
    assert variants() == [("lint", "ruff"), ("next", "openai:m")]


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("", 'needs either "reviewer" or "command"'),
        ('reviewer = "silent"\ncommand = "true"', "needs either"),
        ('reviewer = "openai:m"\nmax_tokens = 5', 'did you mean "max-tokens"'),
        ('reviewer = "openai:m"\ntemperature = 70', "from 0 to 2"),
        ('reviewer = "openai:m"\nbase-url = "localhost"', "not an address"),
        ('reviewer = "openai:m"\napi-key-env = "a-pasted-key"', "not the name of a variable"),
        ('reviewer = "openai:m"\nprice = 3', "IN,OUT"),
        ('command = "true"\nprompt = "p.md"', "only for a model"),
        ('reviewer = "silent"\ninputs = ["a"]', "only for a command"),
    ],
)
def test_a_mistake_in_a_variant_names_its_table(here, table, said):
    here.write("riverceval.toml", f"[reviewers.next]\n{table}")
    with pytest.raises(InputError, match=said) as raised:
        parse(["planner"])
    assert (raised.value.file, raised.value.place) == ("riverceval.toml", "[reviewers.next]")
    assert "a-pasted-key" not in str(raised.value)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_each_variant_has_its_own_prompt_skills_server_key_and_price(here, served, monkeypatch, provider):
    here.cases({"expected": [SPOT]})
    here.write("careful.md", "CAREFUL {{skills}} {{diff}}")
    here.write("next/no-sleep/SKILL.md", SKILL + "NEXT")
    monkeypatch.setenv("SECOND", "dummy-key-0002")
    with ModelServer() as second:
        own = {"prompt": "careful.md", "skills": ["next"], "max_tokens": 9, "temperature": 0, "price": [10, 50]}
        own |= {"base_url": second.env[f"{provider.upper()}_BASE_URL"], "api_key_env": "SECOND"}
        spec = f"{provider}:m"
        run = run_eval(".", reviewers={"plain": spec, "next": {"reviewer": spec, **own}}, max_tokens=77)
        second.shutdown()
    (plain,), (edited,) = served.requests, second.requests
    assert (plain["max_tokens"], "temperature" in plain, served.keys) == (77, False, ["dummy-key-0001"])
    assert (edited["max_tokens"], edited["temperature"], second.keys) == (9, 0, ["dummy-key-0002"])
    assert [word in json.dumps(request) for request in (plain, edited) for word in ("CAREFUL", "NEXT")] == [0, 0, 1, 1]
    assert [summary_of(run, index)["costUsd"] for index in (0, 1)] == [None, 0.002]
    digests = [each["skills"]["no-sleep"] for each in run.to_json()["meta"]["reviewers"].values()]
    assert digests[0] != digests[1]


def test_eval_shows_a_prompt_though_no_reviewer_is_named(project):
    project.cases({"expected": [SPOT]})
    assert "no-sleep" in project.run("eval", "--cases", "cases.json", "--show-prompt", "c0").stdout


def test_a_missing_key_never_falls_back_on_the_usual_one(here, served):
    with pytest.raises(InputError, match="set ABSENT"):
        run_eval(".", reviewers={"a": {"reviewer": "openai:m", "api_key_env": "ABSENT"}})
    assert not served.requests


def test_a_price_is_for_a_model_and_never_for_a_folder(here):
    here.saved({"c0": []}, "out")
    assert run_eval(".", reviewers="saved:out", price="m=1,2").status == "pass"
    with pytest.raises(InputError, match='did you mean "model"'):
        run_eval(".", reviewers=["saved:out", "openai:model"], price={"modle": (1, 2)})


def test_a_flag_that_every_variant_overrides_is_a_warning(here):
    run = run_eval(".", reviewers={"a": {"reviewer": "silent", "skills": "skills"}}, skills="builtin")
    assert "--skills changes nothing, because each reviewer has its own" in run.warnings


def test_the_settings_may_price_a_model_that_this_run_leaves_out_but_not_a_misspelt_one(here):
    here.write("riverceval.toml", 'price = ["large=3,15", "small=1,5"]')
    run_eval("cases.json", reviewers="openai:small", settings=True, dry_run=True)
    with pytest.raises(InputError, match="larger"):
        run_eval("cases.json", reviewers="openai:larger", settings=True, dry_run=True)
