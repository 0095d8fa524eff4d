"""Through the real SDKs, against a server on loopback."""

import json
import time
from email.utils import formatdate

import pytest

from riverceval import run_eval
from riverceval.calls.models import ModelClient
from riverceval.calls.retries import seconds_to_wait
from riverceval.errors import ReviewerError

from support import CHECK, EVAL, SPOT, codes


@pytest.fixture(params=["openai", "anthropic"])
def reviewer(request):
    return "--reviewer", f"{request.param}:m"


def test_the_model_sees_skills_and_numbered_lines_but_no_answers(project, model, reviewer):
    project.cases({"expected": [{**SPOT, "id": "SECRET-ANSWER"}]})
    summary = project.summary(*CHECK, *reviewer, "--price", "m=10,50", "--max-tokens", "77", env=model.env)
    assert [summary[key] for key in ("passed", "inputTokens", "outputTokens", "costUsd")] == [1, 100, 20, 0.002]
    (request,) = model.requests
    assert request.get("max_tokens", request.get("max_completion_tokens")) == 77
    assert "Flag sleeps." in request["messages"][0]["content"]
    assert "2 +sleep(5)" in request["messages"][0]["content"]
    assert "SECRET-ANSWER" not in json.dumps(request)


def test_only_passing_faults_are_retried_and_no_failure_is_clean(project, model, reviewer):
    scripts = [
        ([{"status": 429}, {"status": 503}, {"text": "NO_ISSUES"}], []),
        ([{"status": 503}] * 3, ["reviewer-failed"]),
        ([{"status": 400}], ["reviewer-failed"]),
        ([{"status": 429, "wait": 3600}], ["reviewer-failed"]),
        ([{"body": "{}"}], ["unreadable"]),
        ([{"body": "<html>"}], ["unreadable"]),
        ([{"text": "Fine by me."}], ["unreadable"]),
        ([{"text": "NO_ISSUES", "stop": "cut"}], ["cut-off"]),
        ([{"text": "NO_ISSUES", "stop": "refused"}], ["refusal"]),
        ([{"status": 401, "body": '{"error": "bad key dummy-key-0001"}'}], ["reviewer-failed"]),
    ]
    project.cases(*[{"expected": []}] * len(scripts))
    model.replies = [reply for replies, _ in scripts for reply in replies]
    results = project.results(*EVAL, *reviewer, "--jobs", "1", env=model.env, code=3)
    assert list(map(codes, results)) == [expected for _, expected in scripts]
    assert len(model.requests) == sum(len(replies) for replies, _ in scripts)
    assert "dummy-key-0001" not in json.dumps(results)


def test_the_timeout_bounds_a_silent_server(project, model, reviewer):
    model.replies = [{"delay": 5}] * 3
    assert codes(project.results(*CHECK, *reviewer, "--timeout", "500ms", env=model.env, code=3)[0]) == ["timeout"]


def test_labels_are_never_filled_in_for_the_model(project, model):
    model.answer = lambda prompt: json.dumps(
        [{**SPOT, "severity": "high", "confidence": "high", "message": "Finding: x"}]
    )
    assert codes(project.results(*CHECK, "--reviewer", "openai:m", env=model.env, code=1)[0]) == ["format"]


def test_a_template_replaces_the_prompt(project, model):
    project.write("prompt.md", "In {{ phase }}: {json} {{diff}} {{skills}}")
    project.run(*CHECK, "--reviewer", "openai:m", "--prompt", "prompt.md", env=model.env)
    assert model.requests[0]["messages"][0]["content"].startswith("In midstream: {json} File: src/job.py")
    project.write("prompt.md", "{{skills}} {{dif}}")
    assert 'did you mean "diff"' in project.error(*CHECK, "--reviewer", "openai:m", "--prompt", "prompt.md")


def test_a_missing_key_is_found_before_any_call(project, model, reviewer):
    env = {name: value for name, value in model.env.items() if "KEY" not in name}
    said = project.error(*CHECK, *reviewer, env={**env, "HOME": str(project.root)})
    assert "has no key" in said and "_API_KEY" in said
    assert not model.requests


def test_a_replay_needs_neither_key_nor_sdk(project, model):
    arguments = (*CHECK, "--reviewer", "openai:m", "--recordings", "tapes")
    project.write("blocked/openai.py", "raise ImportError")
    without_sdk = {"PYTHONPATH": str(project.root / "blocked")}
    assert "riverceval[llm]" in project.error(*arguments, env=without_sdk)
    project.run(*arguments, env=model.env)
    assert project.summary(*arguments, "--replay", env=without_sdk)["inputTokens"] == 100


def ask(spec="openai:m"):
    return ModelClient(spec, max_tokens=50, timeout=30).ask("hello")


def chat(content):
    return {"body": json.dumps({"choices": [{"message": {"content": content}, "finish_reason": "stop"}]})}


def test_the_limit_goes_by_its_newer_name_only_where_the_older_is_refused(served):
    refusal = {"error": {"message": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}}
    served.replies = [{"status": 400, "body": json.dumps(refusal)}]
    client = ModelClient("openai:m", max_tokens=50, timeout=30)
    assert client.ask("one").text == client.ask("two").text
    limits = [[key for key in request if key.startswith("max_")] for request in served.requests]
    assert limits == [["max_tokens"], ["max_completion_tokens"], ["max_completion_tokens"]]


def test_a_limit_that_is_too_high_is_not_slipped_past_the_server(served):
    served.replies = [{"status": 400, "body": '{"error": "max_tokens is too large"}'}]
    with pytest.raises(ReviewerError, match="too large"):
        ask()


def test_content_may_be_a_list_of_parts_with_reasoning_among_them(served):
    served.replies = [chat([{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "a"}, {"text": "b"}])]
    assert ask().text == "ab"


@pytest.mark.parametrize("spec", ["openai:m", "anthropic:m"])
def test_an_error_inside_a_200_is_shown_or_tried_again(served, spec):
    passing, lasting = ({"body": json.dumps({"error": {"code": code, "message": "no credit"}})} for code in (502, 402))
    served.replies = [passing, lasting]
    with pytest.raises(ReviewerError, match=r"402.*no credit"):
        ask(spec)


def test_cached_tokens_are_counted(served):
    usage = {"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300, "output_tokens": 4}
    served.replies = [{"body": json.dumps({"content": [{"type": "text", "text": "x"}], "usage": usage})}]
    assert ask("anthropic:m").stats == {"inputTokens": 321, "outputTokens": 4}


@pytest.mark.parametrize(("status", "advice", "requests"), [(503, "false", 1), (400, "true", 2)])
def test_the_servers_advice_on_retrying_wins_over_its_status(served, status, advice, requests):
    served.replies = [{"status": status, "headers": {"x-should-retry": advice}}, {"status": 401}]
    with pytest.raises(ReviewerError):
        ask()
    assert len(served.requests) == requests


def test_each_form_of_retry_after_is_read():
    assert seconds_to_wait(1, {"retry-after-ms": "2500", "retry-after": "9"}) == 2.5
    assert seconds_to_wait(1, {"retry-after": formatdate(time.time() + 3600, usegmt=True)}) == pytest.approx(
        3600, abs=120
    )
    assert seconds_to_wait(1, {"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}) == 0
    assert 0.75 <= seconds_to_wait(2, {"retry-after": "soon"}) <= 1


@pytest.mark.parametrize("status", [401, 403])
def test_a_server_that_denies_access_gets_no_more_calls_with_that_key(project, model, reviewer, status):
    project.cases(*[{"expected": [{**SPOT, "summary": "It sleeps"}]}] * 3)
    project.write("riverceval.toml", f'[reviewers.own]\nreviewer = "{reviewer[1]}"\napi-key-env = "OWN"')
    model.replies = [{"status": status}]
    arguments = (*EVAL, *reviewer, "--reviewer", "own", "--judge", reviewer[1], "--jobs", "1")
    denied, _ = project.json(*arguments, env={**model.env, "OWN": "own"}, code=3)["reviewers"]
    assert model.keys == ["dummy-key-0001", "own", "own", "own"]
    assert denied["cases"][2]["problems"][0]["message"].startswith("not sent, because on an earlier call the server")


def test_the_next_run_of_a_process_tries_the_server_again(here, served):
    served.replies = [{"status": 401}]
    assert [run_eval(".", reviewers="openai:m").status for _ in range(2)] == ["error", "pass"]


@pytest.mark.parametrize(
    ("usage", "written"),
    [
        ({"completion_tokens": 70, "total_tokens": 170, "completion_tokens_details": {"reasoning_tokens": 60}}, 70),
        ({"completion_tokens": 10, "total_tokens": 170, "completion_tokens_details": {"reasoning_tokens": 60}}, 70),
        ({"completion_tokens": 10, "completion_tokens_details": {"reasoning_tokens": 60}}, 70),
        ({"completion_tokens": 10, "total_tokens": 170}, 70),
        ({"completion_tokens": 10, "total_tokens": 0}, 10),
        ({"completion_tokens": 10, "total_tokens": 410, "cache_read_input_tokens": 300}, 10),
    ],
)
def test_thinking_is_counted_once_wherever_the_server_puts_it(served, usage, written):
    body = json.loads(chat("ok")["body"]) | {"usage": {"prompt_tokens": 100, **usage}}
    served.replies = [{"body": json.dumps(body)}]
    assert ask().stats["outputTokens"] == written


def test_a_reasoning_effort_is_sent_and_part_of_the_key_only_when_it_is_set(project, model, reviewer):
    settings, arguments = f'[reviewers.r]\nreviewer = "{reviewer[1]}"\n', (*EVAL, "--recordings", "tapes")
    project.write("riverceval.toml", settings)
    project.run(*arguments, env=model.env)
    project.write("riverceval.toml", settings + 'reasoning-effort = "high"')
    assert "reasoning-effort is new" in project.run(*arguments, "--replay", code=3).stdout
    project.run(*arguments, env=model.env)
    plain, thinking = model.requests
    added = {"reasoning_effort": "high"} if "openai" in reviewer[1] else {"output_config": {"effort": "high"}}
    assert thinking == plain | added != plain
    project.write("riverceval.toml", settings + 'reasoning-effort = "hgih"')
    assert 'did you mean "high"' in project.error(*arguments)


def test_eval_shows_a_prompt_though_no_reviewer_is_named(project):
    assert "sleep(5)" in project.run(*EVAL, "--show-prompt", "c0").stdout
