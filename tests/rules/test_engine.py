import json

import pytest

from support import CHECK, RULE, SKILL, added, cap_memory, codes

CATCH = {"pattern": r"catch \(\w+\) \{|except \w+:", "block": {"only": "^(return;?|pass)$"}}


def findings(project, diff, *arguments):
    project.write("c.diff", diff)
    return project.results("review", "--diff", "c.diff", "--gate", "none", *arguments)[0]["findings"]


@pytest.mark.parametrize(
    ("rule", "path", "lines", "fired"),
    [
        ({"unless": "ok"}, "a.py", ["sleep(1) # ok", "sleep(1)"], [2]),
        ({"keywords": ["SLEEP(2"]}, "a.py", ["sleep(1)", "sleep(2)", "", "sleep(2)"], [2, 4]),
        ({"excludeFiles": "**/*.py"}, "a.py", ["sleep(1)"], []),
        ({"files": ["**/*.go"]}, "a.py", ["sleep(1)"], []),
        ({"unlessNear": "while"}, "a.py", ["while x:", "", "", "sleep(1)", "sleep(1)"], [5]),
        ({"ifFileHas": "async"}, "a.py", ["sleep(1)"], []),
        ({"unlessFileHas": "fake"}, "a.py", ["sleep(1)", *[""] * 9, "fake"], []),
        ({"unlessChanged": ["**/a.py"]}, "a.py", ["sleep(1)"], []),
        ({"maxFindings": 2}, "a.py", ["sleep(1)"] * 3, [1, 2]),
        ({"pattern": r"a\sb"}, "a.py", ["a", "b"], []),
        ({"skipComments": True}, "a.py", ["# sleep(1)", "x  # sleep(1)", "f(' #', sleep(1))", "a // sleep(1)"], [3, 4]),
        ({"skipComments": True}, "a.py", ["def f():", '    """Calls', "    sleep(1)", '    """', "    sleep(1)"], [5]),
        ({"skipComments": True}, "a.js", ["/*", "sleep(1)", "*/", "get('http://x', sleep(1))", "// sleep(1)"], [4]),
        ({"skipComments": True}, "a.py", ['script = """', "# sleep(1)", "sleep(1)", '"""', "'sleep(1)'"], [3, 5]),
        (
            {"skipStrings": True},
            "a.py",
            ["'sleep(1)'", "f'{sleep(1)}'", "'sleep(1)', sleep(2)", "# sleep(1)"],
            [2, 3, 4],
        ),
        ({"skipStrings": True, "pattern": "sleep|(?P<inString>nap)"}, "a.py", ["'sleep'", "'nap'"], [2]),
        (CATCH, "a.js", ["catch (e) {}", "catch (e) { log(e) }", "catch (e) {", "// }", "return;", "}"], [1, 3]),
        (CATCH, "a.js", ["catch (e) {", "log('}');", "}", "catch (e) {"], []),
        (CATCH, "a.py", ["except E:", "    pass", "except F:", "    log()", "    pass", "except G: pass"], [1, 6]),
        ({**CATCH, "block": {"unless": "log"}}, "a.js", ["catch (e) {", "x();", "}", "catch (e) { log() }"], [1]),
    ],
    ids=str,
)
def test_rule_conditions(project, rule, path, lines, fired):
    project.rules(rule)
    assert [each["line"] for each in findings(project, added(f"src/{path}", *lines))] == fired


def test_a_block_fires_when_only_a_line_inside_it_is_new(project):
    project.rules(CATCH)
    hunk = "@@ -1,5 +1,6 @@\n catch (e) {\n+  return;\n }\n catch (old) {\n   return;\n }\n"
    (finding,) = findings(project, "--- a/src/a.js\n+++ b/src/a.js\n" + hunk)
    assert finding["line"] == 2
    assert "Evidence: catch (e) {" in finding["message"]


@pytest.mark.parametrize("padding", ["", "x, " * 5000])
def test_no_rule_quotes_a_secret_and_one_secret_is_one_finding(project, padding):
    secret = {"id": "pin", "pattern": r"pin=(?P<secret>\d+)", "secret": True}
    project.rules({}, secret, {**secret, "id": "digits", "pattern": r"\d{6}"})
    found = findings(project, added("src/a.py", f"{padding}sleep(pin=424242, key='AKIAIOSFODNN7EXAMPLE')"))
    assert [each["rule"] for each in found] == ["sleep-call", "pin"]
    assert all("sleep(pin=[hidden], key='[hidden]')" in each["message"] for each in found)


def test_two_skills_with_one_rule_give_one_finding(project):
    project.write("skills/twin/SKILL.md", SKILL.replace("no-sleep", "twin"))
    project.write("skills/twin/rules.yaml", {"rules": [RULE]})
    assert len(findings(project, project.read("sleeps.diff"))) == 1


def test_a_message_falls_back_to_english(project):
    project.rules({"finding": {"en": "Sleeps.", "ja": "待機している。"}, "impact": "Slow.", "severity": "P2"})
    assert findings(project, project.read("sleeps.diff"), "--lang", "ja")[0]["message"] == (
        "Finding: 待機している。 Evidence: sleep(5) Impact: Slow. "
        "Fix: Wait for the event. Severity: medium Confidence: high"
    )


def test_labels_in_the_quoted_code_do_not_break_the_format(project):
    project.write("sleeps.diff", added("src/a.py", "Fix: sleep(1) Severity: critical"))
    project.cases({"mustInclude": ["Severity: medium"], "mustNotInclude": ["Severity: critical"]})
    assert project.summary(*CHECK)["passed"] == 1


def test_a_runaway_pattern_is_an_error_of_its_case_alone(project):
    project.rules({"pattern": "(s|ss)+$"})
    project.write("long.diff", added("src/a.py", "s" * 90 + "!"))
    project.cases({"diffFile": "long.diff", "expectNoFindings": True}, {"expectNoFindings": True})
    runaway, other = project.results(*CHECK, code=3)
    assert (codes(runaway), other["status"]) == (["pattern-timeout"], "pass")
    assert "sleep-call" in json.dumps(runaway["problems"])


def test_a_50_mb_diff_with_an_emoji_fits_in_a_gibibyte(project):
    project.rules({"keywords": ["sleep"]})
    project.write(
        "sleeps.diff", added("src/job.py", *["    total = combine(first, second) + 1"] * 1_250_000, "sleep('😀')")
    )
    assert project.results(*CHECK, preexec_fn=cap_memory)[0]["findings"][0]["line"] == 1_250_001
