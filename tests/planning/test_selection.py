import pytest

from riverceval.diffs.parser import parse_diff
from riverceval.planning import impact_tags

from support import added


def skill(project, id, body="", **keys):
    front = "".join(f"{key}: {value}\n" for key, value in keys.items())
    project.write(f"skills/{id}.md", f"---\nid: {id}\n{front}---\n{body}")


def test_each_unmet_condition_is_a_reason(project):
    skill(project, "far", phase="upstream", tags="[Sample]", inputContext="adr", dependencies="lsp", applyTo="'*.go'")
    project.plans({"expectedAny": ["far", "no-slep"], "availableDependencies": []})
    far, typo = project.json("planner", "plans", code=1)["cases"][0]["skipped"]
    assert [reason.rpartition(": ")[2] for reason in far["reasons"]] == ["upstream", "sample", "adr", "lsp", "*.go"]
    assert 'did you mean "no-sleep"' in typo["reasons"][0]


def test_tags_then_model_hint_then_id_decide_the_order(project):
    skill(project, "z-tagged", tags="[python]", modelHint="cheap")
    skill(project, "a-costly", modelHint="high-accuracy")
    skill(project, "b-plain", dependencies="[anything]")
    skill(project, "router", tags="[routing, python]")
    project.plans({})
    assert project.json("planner", "plans")["cases"][0]["selectedIds"] == [
        "z-tagged",
        "b-plain",
        "no-sleep",
        "a-costly",
    ]
    assert project.json("planner", "plans", "--model-hint", "high-accuracy")["cases"][0]["selectedIds"][1] == "a-costly"


@pytest.mark.parametrize(
    ("line", "first", "word"),
    [("retryWithBackoff(call)", "retries", "backof"), ("# 個人情報を保存する", "privacy", "個人")],
)
def test_the_content_ranker_reads_camel_case_and_japanese(project, line, first, word):
    skill(project, "retries", "Each retry needs a backoff.")
    skill(project, "privacy", "個人情報の扱いを確認する。")
    skill(project, "another", "Names say what they hold.")
    project.write("c.diff", added("lib/x.rb", line))
    project.plans({"diffFile": "../c.diff", "expectedAny": [first], "expectedTop1": [first]})
    project.run("planner", "plans", code=1)
    assert word in project.run("planner", "plans", "--ranker", "content", "--report").stdout


@pytest.mark.parametrize(
    ("path", "line", "tags"),
    [
        ("api/a.tsx", "", ("api", "security", "typescript")),
        ("rapid/latest/a.txt", "", ()),
        ("x/Migrations/a.spec.cjs", "", ("javascript", "reliability", "tests")),
        ("docs/a.png", "", ("design",)),
        ("a", "catch (e) { return null; // none", ("observability", "reliability")),
        ("a", "catch (e) { throw e;", ()),
    ],
)
def test_impact_tags(path, line, tags):
    assert impact_tags(parse_diff(added(path, line), "x")) == tags
