import re
from html import unescape

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from riverceval.github.markdown import as_line, as_paragraphs

PIECES = ["`", "``", "```", "\n", " ", "    ", "\\", "|", "@a", "#1", "<!--", "<b>", "[a](b)", "/lgtm", "~~~", "x", "&"]
MARKDOWN = MarkdownIt("gfm-like", {"linkify": False})


def test_code_stays_code_but_never_a_suggestion():
    said = "Use `a_b<T>`, not *this*.\n```suggestion\nif a:\n    b()\n```\n/approve"
    assert list(as_paragraphs(said)) == [r"Use `a_b<T>`, not \*this\*.", "```\nif a:\n    b()\n```", r"\/approve"]


def test_code_that_a_bot_or_a_table_would_act_on_looks_the_same_and_has_no_such_sign():
    code = "@cache\ndef f(x: int | None):\n\n    return x * 2"
    span, block = as_paragraphs(f"Use `a | b` and `@c`.\n```python\n{code}\n```")
    assert MARKDOWN.render(span) == "<p>Use <code>a | b</code> and <code>@c</code>.</p>\n"
    assert unescape(MARKDOWN.render(block)) == f"<pre>{code}</pre>"
    assert not re.search("[@|]", span + block)


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_becomes_markup_or_a_mention(text):
    for token in MARKDOWN.parse("\n\n".join(as_paragraphs(text))):
        assert not token.info
    page = MARKDOWN.render("\n\n".join(as_paragraphs(text)))
    assert not re.search("[<@]", re.sub("<(pre|code)>[^<]*</\\1>|<pre><code>[^<]*</code></pre>|</?p>", "", page))
    row = MARKDOWN.render(f"| a | b |\n| - | - |\n| {as_line(text)} | last |")
    assert "<td>last</td>" in row and "<!--" not in as_line(text)
