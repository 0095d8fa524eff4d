"""`riverceval:ignore` comments."""

import pytest

from riverceval.diffs.parser import parse_diff
from riverceval.loader.skills import load_catalogue
from riverceval.rules.engine import apply_rules

from support import added

SKILLS = load_catalogue(["builtin"])


def review(diff, *skills):
    """The lines that have a finding, and the number ignored."""
    results = apply_rules(parse_diff(diff, "a.diff"), SKILLS.find_all(skills or ("security-basic",)), "en")
    return [finding.line for finding in results.findings], results.ignored


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.js", "eval(a) // riverceval:ignore eval-js"),
        ("a.js", "eval(a) /* riverceval:ignore eval-js*/"),
        ("a.js", "eval(a) // riverceval:ignore security-basic/eval-js: it is our own, really"),
        ("a.js", "eval(a) // riverceval:ignore html-sink, eval-js,tls-off it is our own"),
        ("a.js", "// riverceval:ignore eval-js\n// It is our own.\neval(a)"),
        ("a.jsx", "{/* riverceval:ignore eval-js */}\n{eval(a)}"),
        ("a.vue", '<!-- riverceval:ignore html-sink -->\n<p v-html="a"></p>'),
        ("a.py", "eval(a)  # noqa: E501  # riverceval:ignore eval-python"),
        ("a.py", '# riverceval:ignore sql-injection-multiline\nquery = f"""\nWHERE a = {a}\n"""'),
        ("a.py", 'query = f"""\nWHERE a = {a}\n"""  # riverceval:ignore sql-injection-multiline'),
        ("a.py", 'token = "AKIAIOSFODNN7EXAMPLE"  # riverceval:ignore known-token'),
        (".env", "# riverceval:ignore secret-setting\nAPI_KEY=dummy0000dummy1111"),
    ],
)
def test_a_directive_silences_its_rule_and_is_counted(path, code):
    assert review(added(path, *code.split("\n"))) == ([], 1)


@pytest.mark.parametrize(
    "code",
    [
        "eval(a) // riverceval:ignore",
        "eval(a) // riverceval:ignore html-sink not eval-js",
        "eval(a) // riverceval:ignore eval",
        "eval(a) // riverceval:ignore eval-js-too",
        "eval(a) // riverceval:ignore leftovers/eval-js",
        "eval(a, '// riverceval:ignore eval-js')",
        "const text = `\n// riverceval:ignore eval-js\n${eval(a)}`",
        "start() // riverceval:ignore eval-js\neval(a)",
        "// riverceval:ignore eval-js\nstart()\neval(a)",
        "// riverceval:ignore eval-js\n\neval(a)",
    ],
)
def test_anything_else_silences_nothing(code):
    lines = code.split("\n")
    assert review(added("a.js", *lines)) == ([len(lines)], 0)


@pytest.mark.parametrize(("prefix", "header", "outcome"), [(" ", "-5 +5,2", ([], 1)), ("-", "-5 +5", ([5], 0))])
def test_a_context_line_counts_and_a_removed_line_does_not(prefix, header, outcome):
    diff = f"--- a/a.js\n+++ b/a.js\n@@ {header} @@\n{prefix}// riverceval:ignore eval-js\n+eval(a)\n"
    assert review(diff) == outcome


def test_ignored_findings_do_not_use_up_max_findings():
    ignored, plain = "send(a as any) // riverceval:ignore cast-to-any", "send(a as any)"
    assert review(added("a.ts", ignored, *[plain] * 4, ignored), "typescript-strict") == ([2, 3, 4], 2)


def test_a_rule_that_two_skills_share_is_silenced_under_either_name():
    diff = added("a.py", "if late:  # riverceval:ignore coverage-gap/untested-logic")
    assert review(diff, "coverage-gap", "test-existence") == ([], 1)
