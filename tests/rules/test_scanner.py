import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from riverceval.rules.scanner import ENCLOSURES, OPENER_START, Kind, Language, ScannedLines, language_of

SAMPLES = {
    Kind.CODE: [
        ("a.py", '"a\\\\" + HERE + "b"'),
        ("a.py", 'f"{HERE}"'),
        ("a.py", 'f"{mask:#x} {row["a"]} { {1: 2}[HERE] }"'),
        ("a.py", 'text = f"""\n# Title {HERE}\n"""'),
        ("a.py", 'text = """\nquote \' and #\n"""\nHERE'),
        ("a.py", '# a """ in a comment\nHERE'),
        ("a.js", "`a ${b ? `c` : HERE} d`"),
        ("a.js", "const a = `\n${items.map((item) => {\n  HERE\n})}`"),
        ("a.js", "const tick = /`/;\nHERE"),
        ("a.jsx", "<p>Don't {HERE} isn't</p>"),
        ("a.jsx", "<p>src/*</p>\nHERE"),
        ("a.go", "path := `C:\\`\nHERE"),
        ("a.go", "tick := '`'\nHERE"),
        ("a.php", "#[HERE]"),
        ("a.html", '<a onclick="HERE">'),
    ],
    Kind.STRING: [
        ("a.py", '"a \\" HERE"'),
        ("a.py", '"{HERE}"'),
        ("a.py", 'f"{{HERE}}"'),
        ("a.py", 'f"{a} HERE"'),
        ("a.py", "f\"{show('HERE')}\""),
        ("a.py", "text = rb'''\n# HERE\n'''"),
        ("a.py", 'run(\n    """\n    HERE'),
        ("a.py", 'text = "a \\\nHERE"'),
        ("a.js", "'${HERE}'"),
        ("a.js", "`\\${HERE}`"),
        ("a.js", "const page = html`\n${a}\n// HERE"),
        ("a.go", "text := `\n${HERE}"),
        ("a.yaml", 'a: "b # HERE"'),
    ],
    Kind.DOCSTRING: [("a.py", 'def f():  # why\n    """\n    HERE'), ("a.py", 'class A:\n    """HERE"""')],
    Kind.COMMENT: [
        ("a.py", "a#HERE"),
        ("a.js", "a(); /* b\nHERE */"),
        ("a.js", " * HERE"),
        ("a.vue", "<!--\nHERE\n-->"),
        ("a.sql", "SELECT 1 -- HERE"),
        ("a.sql", "SELECT /* HERE */ 1"),
        ("a.php", "run(); # HERE"),
        ("a.pl", "#HERE"),
        ("a.hs", "-- HERE"),
        ("bin/run", "# HERE"),
    ],
}


def kind_here(path, code, starts_the_file=False):
    lines = code.split("\n")
    scanned = ScannedLines(language_of(path), ["+" + line for line in lines], starts_the_file=starts_the_file)
    index = next(index for index, line in enumerate(lines) if "HERE" in line)
    return scanned.piece_at(index, lines[index].index("HERE")).kind


@pytest.mark.parametrize(("kind", "path", "code"), [(kind, *each) for kind in SAMPLES for each in SAMPLES[kind]])
def test_tells_code_from_strings_and_comments(kind, path, code):
    assert kind_here(path, code) is kind


@pytest.mark.parametrize(
    ("path", "ending"),
    [
        ("a.py", '    the last words.\n    """'),
        ("a.py", '    the last words."""'),
        ("a.py", '    Returns:\n    """'),
        ("a.py", '    """, (owner,))'),
        ("a.py", '    """  # noqa'),
        ("a.js", "  </p>\n`;"),
        ("a.js", "  ORDER BY name`"),
        ("a.go", "  WHERE id = ?`"),
        ("a.go", "  WHERE id = ` + slot(1) + `\n`)"),
    ],
)
def test_the_end_of_a_string_that_began_above_the_hunk_hides_no_code(path, ending):
    assert kind_here(path, f"{ending}\nHERE") is Kind.CODE


def test_lone_quotes_at_the_top_of_a_file_start_a_string():
    assert kind_here("a.py", '"""\nHERE', starts_the_file=True) is Kind.STRING


@given(
    st.lists(st.sampled_from([*"rRbBfFtTuUx \"'`#/*=-<(", "<!--", "--", "//", '"""', "'''"]), max_size=8).map("".join)
)
def test_every_opener_passes_the_test_of_its_first_character(line):
    for opener in {each.opener for enclosures in ENCLOSURES.values() for each in enclosures}:
        assert re.findall(f"{OPENER_START}(?:{opener})", line) == re.findall(opener, line)


PATHS = {
    Language.JAVASCRIPT: ["src/app.environment.ts", "config.env.ts", ".env.js", ".env/a.js", "x.py/a.js", "APP.TS"],
    Language.PYTHON: ["a.py", "A.PY", "lib.js/a.pyi", "dockerfile.py"],
    Language.GO: ["Dockerfile.go", "profile.go"],
    Language.SHELL_LIKE: [
        *(".env", ".env.local", "prod.env", "app.env.example", ".npmrc", "nginx.conf", "ci.YML"),
        *("Dockerfile", "Dockerfile.dev", "Dockerfile-dev", "api.Dockerfile", "src/Makefile"),
    ],
    Language.C_LIKE: ["user.profile", "app.environment", "Config.env.java", "py.zig"],
    Language.MIXED: ["profile", "x.py/run", ".env/activate", "py", ".env-local", "Jenkinsfile", "main.tf"],
}


@pytest.mark.parametrize(("path", "language"), [(path, key) for key, paths in PATHS.items() for path in paths])
def test_the_files_own_name_and_extension_decide(path, language):
    assert language_of(path) is language
