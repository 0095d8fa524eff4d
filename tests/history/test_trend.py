import re

import pytest

from riverceval import run_eval, run_review
from riverceval.commands.history import run_of
from riverceval.history.rows import timestamp
from riverceval.history.trend_page import draw_trend

from support import SPOT


@pytest.fixture
def score(here):
    """Saves a run in which the reviewer finds the first few defects."""

    def run(found, cases=10, name="alpha", line=2, **keywords):
        here.cases(*[{"expected": [{**SPOT, "line": line}]}] * cases)
        said = {"findings": [{**SPOT, "line": line}], "stats": {"costUsd": 0.01}}
        folder = f"saved-{found}-{cases}"
        here.saved({f"c{n}": said if n < found else {"findings": []} for n in range(cases)}, folder)
        run_eval("cases.json", reviewers={name: f"saved:{folder}"}, save=True, **keywords)

    return run


def page_of(store):
    _, page = draw_trend(store.rows(None), run_of)
    return re.search("<h1>(.*)</h1>", page)[1], page


@pytest.mark.parametrize(
    ("found", "answer"),
    [
        ([5], "It is too early to say"),
        ([5, 5], "The newest results are the same"),
        ([5, 7], "what has moved could be chance"),
        ([1, 5, 9], "alpha is getting better"),
        ([9, 1], "alpha is getting worse"),
        ([1, 10, 2], "alpha got worse in the last run"),
        ([1, 10, 9, 5, 2], "alpha rose and then fell"),
        ([10, 0, 10], "alpha fell and then rose"),
        ([4, 8, 4], "The newest results are the same"),
        ([2, 8, 5, 3, 2], "The newest results are the same"),  # p = 0.03, but it is the best of three
    ],
)
def test_the_answer_claims_only_what_chance_does_not_explain(score, store, found, answer):
    for count in found:
        score(count)
    assert answer in page_of(store)[0]


def test_a_tiny_first_run_and_a_new_case_do_not_hide_a_fall(score, store):
    for found, cases in (1, 1), (20, 20), (0, 20), (0, 21):
        score(found, cases)
    assert page_of(store)[0] == "alpha is getting worse."


def test_easy_cases_that_were_added_are_no_progress(score, store):
    score(2, cases=2)
    score(10, cases=20)
    answer, page = page_of(store)
    assert "are the same" in answer and "leaves out 18 cases" in page and "The cases changed" in page
    assert "F1 on the shared cases <b>100%" in page and "a run&#39;s cases <b>66.7%" in page


def test_the_chart_draws_what_the_sentence_says_once_and_names_its_runs(score, store):
    score(2, cases=4, label="first prompt")
    score(3, cases=4)
    score(8, cases=8, label="more cases")
    page = page_of(store)[1]
    assert page.count("(first prompt), F1 rose from 66.7% to 100% on 4 shared cases") == 1
    assert 'class="trend-line1" d="M0 33.3L50 14.3L100 0"' in page
    assert re.findall(r'%">([a-z ]+)</span>', page) == ["first prompt", "more cases"]


@pytest.mark.parametrize(("change", "mark"), [({"judge": "words"}, "judge"), ({"line": 5}, "cases")])
def test_scores_by_another_measure_are_marked_and_not_compared(score, store, change, mark):
    score(0)
    score(10, **change)
    answer, page = page_of(store)
    assert "It cannot be said" in answer and f"The {mark} changed" in page


def test_runs_of_some_cases_and_reviews_of_a_change_are_left_out(score, store):
    run_review(diff="sleeps.diff", save=True)
    assert "no trend to show" in page_of(store)[0]
    score(5)
    score(1, k="c0")
    answer, page = page_of(store)
    assert "too early" in answer and "Left out: 1 run of only some cases" in page


def test_repeats_do_not_look_like_a_rise_in_cost(score, store):
    score(10)
    score(10, repeat=3)
    assert "cost went from $0.1000 to $0.1000" in page_of(store)[1]


def test_names_stay_text_and_nothing_is_fetched(score, store):
    score(5, name="<img/src=x>", label='"><script>alert(1)</script>\x1b[2J')
    page = page_of(store)[1]
    assert "&lt;img/src=x&gt;" in page and not re.search(r"<script|<img|\x1b|https?:|url\(", page)


def test_thousands_of_runs_make_a_small_page(score, store):
    score(1)
    score(9)
    newest, oldest = store.rows(None)
    between = [newest.replace(started_at=timestamp(n), cases=str(n // 100)) for n in range(3000)]
    _, page = draw_trend([newest, *between, oldest], run_of)
    assert "the newest 50 of its 3,002 runs" in page and "getting better" in page and len(page) < 100_000
