import pytest

from riverceval.judges.words import words_verdict
from riverceval.model.case import Expected
from riverceval.model.finding import Finding
from riverceval.terms import lead_of, script_of, terms_of

LOCK = "The early return leaves the mutex locked"


def verdict(summaries, messages):
    return words_verdict([Expected(summary=each) for each in summaries], [Finding(message=each) for each in messages])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("parseHTTPHeader", "parse_http_header"),
        ("the retries are logged", "retry logging"),
        ("**Finding:** leak **Severity:** `high` Confidence: low", "leaks"),
        ("ＳＱＬ ｸｴﾘ", "sql クエリ"),
        ("Größe überschritten", "größe Überschritten"),
    ],
)
def test_spellings_of_one_thing_have_the_same_terms(one, other):
    assert terms_of(one) == terms_of(other) != set()


@pytest.mark.parametrize(
    ("summary", "message", "same"),
    [
        (LOCK, "Returning here never unlocks, so the mutex stays locked", True),
        (LOCK, "Consider a clearer name for this return value and document it", False),
        (LOCK, "Finding: x Severity: high Confidence: high", False),
        (LOCK, "", False),
        ("High confidence in the fix is misplaced", "Finding: typo Fix: none Severity: high Confidence: high", False),
        ("カード番号が標準出力に出力される", "顧客のカード番号を出力しています", True),
        ("カード番号が標準出力に出力される", "変数名をもっと分かりやすくしてください", False),
    ],
)
def test_a_finding_is_the_same_as_a_defect_when_they_share_enough_words(summary, message, same):
    assert (verdict([summary], [message]).closeness[0].get(0, 0) > 0) is same


def test_a_long_message_is_judged_by_its_lead_too():
    detail = " ".join(f"{a}{b}word" for a in "bcdfghjk" for b in "aeioulmnr")
    assert (
        verdict([LOCK], [f"Finding: mutex left locked Evidence: {detail}", f"{detail} mutex locked"])
        .closeness[0]
        .get(1, 0)
        == 0
    )
    assert verdict([LOCK], [f"Finding: mutex left locked Evidence: {detail}"]).closeness[0].get(0, 0) > 0
    assert lead_of("**Finding:** a leak. More **Fix:** b").strip() == "a leak."


def test_a_word_of_several_summaries_counts_for_less_and_a_repeated_summary_does_not():
    alone, beside, repeated = (
        verdict([LOCK, *more], [LOCK]).closeness[0].get(0, 0) for more in ([], ["A mutex is copied"], [LOCK])
    )
    assert beside < alone == repeated


def test_the_reason_names_the_shared_words():
    assert verdict([LOCK], ["Finding: `mutex` is still locked."]).reason(0, 0) == "shared words: mutex, locked"


def test_a_texts_script_is_not_decided_by_the_code_in_it():
    texts = ("naïve café", "getUserById が null を返す場合", "Ошибка в parse_args")
    assert list(map(script_of, texts)) == ["Latin", "Chinese or Japanese", "Cyrillic"]
