import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from riverceval.reports.formats.markdown import escape

MARKDOWN = MarkdownIt("js-default", {"html": True})
# GitHub links these wherever they stand outside code.
LINKED = re.compile(r"(?i)@\w|#\d|\bgh-\d|://|www\.|\ba5c3785\b|cve-\d")
LINKS = [
    "org/repo#12",
    "#12",
    "GH-7",
    "gh-7",
    "user@a5c3785",
    "a5c3785",
    "@org/team",
    "a.b+c@example.test",
    "mailto:a@example.test",
    "HTTPS://EXAMPLE.TEST/a_b?c=d&e",
    "ftp://example.test",
    "WWW.example.test",
    "CVE-2021-44228",
    ":tada:",
]
MARKUP = [*"`|\\*_~[]()<>&#@$:!.-+ a1日", "``", "&amp;", "1. ", "    "]


@pytest.mark.parametrize("link", LINKS)
def test_what_github_would_link_becomes_code(link):
    assert escape(f"See ({link}), or {link}.") == f"See (`{link}`), or `{link}`."


@pytest.mark.parametrize("text", ["src/my_job.py:12: it sleeps", "1234567 tokens", "high-5", "C# is fine"])
def test_plain_text_is_left_alone(text):
    assert escape(text) == text


@given(st.lists(st.sampled_from(LINKS) | st.sampled_from(MARKUP), min_size=1).map("".join).filter(str.strip))
def test_text_reads_the_same_and_links_nothing_in_a_list_or_a_table(text):
    for page in "- {}", "| {} |\n| --- |":
        tokens = MARKDOWN.parse(page.format(escape(text)))
        assert [token.type for token in tokens] == [token.type for token in MARKDOWN.parse(page.format("plain"))]
        (parts,) = (token.children for token in tokens if token.type == "inline")
        assert {part.type for part in parts} <= {"text", "code_inline"}
        assert "".join(part.content for part in parts) == text.strip()
        assert not any(LINKED.search(part.content) for part in parts if part.type == "text")
