import json
import random

from riverceval.errors import ReviewerError
from riverceval.model.reply import Reply
from riverceval.parsers import parse_reply, usual

USUAL = {"file": "a.py", "line": 3, "message": "[P1] It sleeps. Confidence: low"}
KEYS = [*USUAL, "endLine", "severity", "confidence", "rule", "skill", "category", "id", "type", "in_reply_to_id"]
VALUES = [None, "", " ", 0, 1, 7, -1, 10**12, 1.5, True, False, "9", "high", "odd", "b.py:4", "./b.py", [], {"a": 1}]


def outcome(text):
    try:
        return parse_reply(Reply(text=text))
    except ReviewerError as error:
        return str(error)


def test_it_agrees_with_the_long_way(monkeypatch):
    chance, texts = random.Random(0), []
    for _ in range(3_000):
        items = [USUAL | {chance.choice(KEYS): chance.choice(VALUES) for _ in range(2)}, USUAL][: chance.randint(1, 2)]
        texts.append(json.dumps(chance.choice([items, {"findings": items}, {"findings": items, "ok": False}])))
    quickly = list(map(outcome, texts))
    assert sum(all(map(usual._is_usual, json.loads(text))) for text in texts) > 200
    monkeypatch.setattr(usual, "read", lambda value, reading: None)
    assert quickly == list(map(outcome, texts))
