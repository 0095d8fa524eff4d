"""JSON that is safe to print in a CI log or on a terminal."""

import json
import re

from riverceval.reports.report import Report


def render(report: Report) -> str:
    return dump(report.run.to_json())


def dump(document: object) -> str:
    text = json.dumps(document, indent=2, ensure_ascii=False)
    if not text.isascii() or "\x7f" in text:
        text = re.sub("[\x7f-\x9f\u2028\u2029\ud800-\udfff]", lambda code: f"\\u{ord(code[0]):04x}", text)
    return text.replace("##[", "#\\u0023[") + "\n"
