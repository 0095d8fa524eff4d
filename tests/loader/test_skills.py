import pytest

from riverceval.errors import InputError
from riverceval.loader.skills import BUILT_IN, load_catalogue
from riverceval.model.skill import PHASES

from support import SKILL


def load(project):
    return load_catalogue([project.root / "skills"])


@pytest.mark.parametrize(
    ("path", "text", "id", "phases", "globs"),
    [
        ("plain/SKILL.md", "---\nname: agent\ndescription: d\n---\n", "agent", PHASES, ("**",)),
        ("upstream/x/SKILL.md", "---\n---\n", "x", ("upstream",), ("**",)),
        ("go.instructions.md", "---\napplyTo: '*.{a,b}, c/**'\n---\n", "go.instructions", PHASES, ("*.{a,b}", "c/**")),
        ("r.md", "---\nalwaysApply: no\n---\n", "r", PHASES, ()),
        ("r.md", "---\nalwaysApply: true\nglobs: [x]\ncategory: core\nphase: upstream\n---\n", "r", PHASES, ("**",)),
        (
            "r.md",
            "---\nid: 7\ntrigger: {phase: ' Downstream', files: ['a\\*.py']}\n---\n",
            "7",
            PHASES[2:],
            ("a/*.py",),
        ),
        ("y.yaml", "metadata: {id: why, category: upstream}\ninstruction: Look.", "why", PHASES[:1], ("**",)),
    ],
)
def test_skills_of_other_tools_load_as_they_are(project, path, text, id, phases, globs):
    project.write(f"skills/{path}", text)
    skill = load(project).find(id)
    assert (skill.phases, skill.globs) == (phases, globs)


def test_what_is_not_a_skill_is_passed_over(project):
    for path in "README.md", "_draft.md", ".git/a.md", "no-sleep/references/a.md", "registry.yaml":
        project.write(f"skills/{path}", "---\nid: [\n---\n")
    project.write("skills/notes.md", b"No front matter, and not UTF-8: \xe9")
    (project.root / "skills/loop").symlink_to(project.root / "skills")
    assert [skill.id for skill in load(project).skills] == ["no-sleep"]


def test_a_misspelt_key_and_unused_rules_are_warnings(project):
    project.write("skills/a.md", "---\naplyTo: ['*.py']\nlicense: MIT\n---\n")
    project.write("skills/stray/rules.yaml", "rules: []")
    assert [warning.split(": ")[1] for warning in load(project).warnings] == [
        '"aplyTo" is ignored; did you mean "applyTo"?',
        "its rules file is not used, because no SKILL.md lies beside it",
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (SKILL, 'the id "no-sleep" is also'),
        ("No front matter", "has no front matter"),
        ("---\nid: x\n", "not closed"),
        ("---\nphase: midstrem\n---\n", 'did you mean "midstream"'),
        ("---\napplyTo: ['" + "{a,b}" * 30 + "']\n---\n", "1,000 brace expansions"),
        ("---\napplyTo: ['{1..999999999}']\n---\n", "1,000 brace expansions"),
        ("---\nid: é\n---\n".encode("latin-1"), "line 2: is not valid UTF-8"),
        ("x" * 5_000_000, "4 MiB"),
    ],
    ids=lambda value: value[:25],
)
def test_a_broken_skill_is_refused(project, text, said):
    project.write("skills/other/SKILL.md", text)
    with pytest.raises(InputError, match=said):
        load(project)


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        ([{"unles": "x"}], 'did you mean "unless"'),
        ([{"pattern": "("}], "not a valid pattern"),
        ([{"pattern": "\bword"}], "single quotes"),
        ([{"pattern": "(a{5000}){5000}"}], "counted repeats"),
        ([{"severity": "hihg"}], 'did you mean "high"'),
        ([{"unless": None}], "starts a comment"),
        ([{"files": "@(" * 200}], "100 groups"),
        ([{}, {}], "same id"),
        ([], "is empty"),
    ],
)
def test_a_broken_rule_is_refused(project, rules, said):
    project.rules(*rules)
    with pytest.raises(InputError, match=said):
        load(project)


def test_a_skill_without_rules_borrows_those_of_its_built_in_namesake(project):
    project.write("skills/mine.md", "---\nid: rr-midstream-security-basic-001\n---\n")
    catalogue = load(project)
    assert (
        catalogue.find("rr-midstream-security-basic-001").rules
        == load_catalogue(["builtin"]).find("security-basic").rules
    )
    assert "--skills builtin" in catalogue.hint_for("coverage-gap")


def test_the_built_in_skills_pass_the_checks_that_a_users_get():
    checked = load_catalogue([BUILT_IN / ".." / "skills"])
    assert not checked.warnings
    assert not any(rule.built_in for skill in checked.skills for rule in skill.rules)
    assert len(checked.skills) >= 12
