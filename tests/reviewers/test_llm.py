"""Through the real SDKs, against a server on loopback."""

import json

import pytest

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
        ([{"status": 401, "body": '{"error": "bad key dummy-key-0001"}'}], ["reviewer-failed"]),
        ([{"status": 400}], ["reviewer-failed"]),
        ([{"status": 429, "wait": 3600}], ["reviewer-failed"]),
        ([{"body": "{}"}], ["unreadable"]),
        ([{"body": "<html>"}], ["unreadable"]),
        ([{"text": "Fine by me."}], ["unreadable"]),
        ([{"text": "NO_ISSUES", "stop": "cut"}], ["cut-off"]),
        ([{"text": "NO_ISSUES", "stop": "refused"}], ["refusal"]),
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
    project.write("prompt.md", "In {{ phase }}: {json} {{diff}}")
    project.run(*CHECK, "--reviewer", "openai:m", "--prompt", "prompt.md", env=model.env)
    assert model.requests[0]["messages"][0]["content"].startswith("In midstream: {json} File: src/job.py")
    project.write("prompt.md", "{{skills}} {{dif}}")
    assert 'did you mean "diff"' in project.error(*CHECK, "--reviewer", "openai:m", "--prompt", "prompt.md")


def test_a_missing_key_is_found_before_any_call(project, model, reviewer):
    env = {name: value for name, value in model.env.items() if "KEY" not in name}
    assert "_API_KEY" in project.error(*CHECK, *reviewer, env={**env, "HOME": str(project.root)})
    assert not model.requests


def test_a_replay_needs_neither_key_nor_sdk(project, model):
    arguments = (*CHECK, "--reviewer", "openai:m", "--recordings", "tapes")
    project.write("blocked/openai.py", "raise ImportError")
    without_sdk = {"PYTHONPATH": str(project.root / "blocked")}
    assert "riverceval[llm]" in project.error(*arguments, env=without_sdk)
    project.run(*arguments, env=model.env)
    assert project.summary(*arguments, "--replay", env=without_sdk)["inputTokens"] == 100
