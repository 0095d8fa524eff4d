import json

import pytest

from riverceval import run_eval, run_planner
from riverceval.calls.models import ModelClient

from support import added, cases_of, codes

CODE = [f"total_{number} = charge(order_{number}, retry=True)" for number in range(1_500)]


def counting(tokens, text="[]", **usage):
    return {
        "body": json.dumps({"choices": [{"message": {"content": text}}], "usage": {"prompt_tokens": tokens, **usage}})
    }


def review(here, lines=CODE, **options):
    here.write("big.diff", added("src/job.py", *lines))
    here.cases({"diffFile": "big.diff", "expected": []})
    return cases_of(run_eval(".", reviewers="openai:m", recordings="tapes", **options))[0]


@pytest.mark.parametrize("tokens", [512, 1_026, 2_050, 3_000, 8_192])
def test_a_prompt_that_was_cut_off_is_an_error_and_is_not_recorded(here, served, tokens):
    served.replies = [counting(tokens)] * 2
    assert codes(review(here)) == ["cut-off"]
    assert not list(here.root.glob("tapes/*/*"))


def test_asking_again_shares_the_calls_timeout(here, served):
    served.replies = [counting(2_000) | {"delay": 0.8}, counting(22_000) | {"delay": 0.8}]
    assert codes(review(here, timeout=1)) == ["timeout"]


@pytest.mark.parametrize(
    ("lines", "replies"),
    [
        (CODE, [counting(0)]),
        (CODE, [counting(None)]),
        (CODE, [counting(100)]),
        (CODE, [counting(13_000)]),
        (CODE, [counting(2_000, prompt_tokens_details={"cached_tokens": 20_000})]),
        (CODE, [counting(2_000), counting(22_000)]),  # a cache that the server says nothing of
        ([" " * 100 + "=" * 100] * 500, [counting(2_000)]),
        (["注文の合計を計算してから請求する"] * 500, [counting(3_000)]),
    ],
)
def test_a_low_count_with_another_cause_passes_and_replays(here, served, lines, replies):
    served.replies = list(replies)
    assert review(here, lines)["status"] == review(here, lines, replay=True)["status"] == "pass"
    assert len(served.requests) == len(replies)


def test_a_recording_of_a_cut_off_prompt_does_not_replay(here, served, monkeypatch):
    served.replies = [counting(2_050)]
    with monkeypatch.context() as released:
        released.setattr(ModelClient, "sign_of_truncation", lambda *arguments: "")
        review(here)
    assert "read 2,050 tokens" in review(here, replay=True)["problems"][0]["message"]


def test_it_holds_for_a_ranker(here, served):
    here.write("sleeps.diff", added("src/job.py", *CODE))
    here.plans({})
    served.replies = [counting(2_050, '["no-sleep"]')] * 2
    assert run_planner("plans", ranker="openai:m").cases[0].problems[0].code == "cut-off"
