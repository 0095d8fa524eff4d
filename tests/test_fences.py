import pytest

from riverceval.fences import prose_and_code, split_blocks, split_loose_blocks


def codes(blocks):
    return [(block.language, block.code, block.is_closed) for block in blocks if block.code is not None]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\n```Diff title\n+x\n```\nb", [("diff", "+x\n", True)]),
        ("~~~\n```\n~~~", [("", "```\n", True)]),
        ("````\n```\n`````\n", [("", "```\n", True)]),
        ("```diff\n ```\n```", [("diff", " ```\n", True)]),
        ("```\nx", [("", "x", False)]),
        ("```x``` is a span\n    ```", []),
    ],
)
def test_a_block_is_closed_only_by_a_fence_like_its_own(text, expected):
    assert codes(split_blocks(text)) == expected
    assert "".join(block.text for block in split_blocks(text)) == text


def test_a_model_may_write_fences_within_a_line():
    text = 'Here: ```json{"a": 1}```\nDone.'
    assert codes(split_loose_blocks(text)) == [("json", '{"a": 1}', True)]
    assert "".join(block.text for block in split_loose_blocks(text)) == text


def test_an_unclosed_block_is_shown_as_prose():
    assert prose_and_code("a\n```py\nx\n```\nb\n```\ny") == ["a", "x", "b\n```\ny"]
