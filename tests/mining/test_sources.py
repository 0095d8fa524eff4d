import pytest

from riverceval.mining.sources import Source


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", '"""prose\n\nprose\n"""\ncode()\n'),
        ("a.py", 'def code(\n    code,\n):  # code\n    r"""prose \\"""\n    >>> prose(\n    """\n    code\n'),
        ("a.py", "def code():\r\n    'prose'\r\n    code = 1\r\n    '''prose'''\r\n"),
        (
            "a.py",
            'code = \'"""\'\ncode("""\ncode""")\ncode(\n    "code"\n    """code"""\n    , code)\n"code".join(code)\n',
        ),
        ("a.ts", "/**\nprose\n\n@example\nprose();\n*/\ncode();\n"),
        ("a.c", 'code("a /*");\ncode; /* prose\nprose */\n/* prose */ code;\n// prose /*\ncode;\n'),
        ("a.rs", '//! prose\n/// prose\n#[doc = "prose"]\n#[code]\n'),
        ("a.rb", "=begin prose\nprose\n=end\ncode\n"),
        ("a.pm", "=head1 prose\n\nprose\n=cut\ncode;\n"),
        ("a.ex", '@doc """\nprose\n"""\ncode = """\ncode"""\n'),
        ("a.lua", "--[[\nprose\n]]\ncode()\n"),
        ("a.R", "#' prose\ncode()\n"),
        ("a.sh", "#!/bin/code\n# prose\n"),
        ("configure", "#include <code.h>\n# prose\n"),
    ],
)
def test_only_code_is_left_of_a_file(path, text):
    source = Source(path, text)
    for number, line in enumerate(text.split("\n"), 1):
        assert bool(source.code_at(number)) is ("code" in line), line
