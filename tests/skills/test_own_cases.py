"""The cases that lie beside the built-in skills."""

import pytest

from riverceval.globs import matches
from riverceval.loader.skills import load_catalogue
from riverceval.loader.suites import load_suite
from riverceval.secrets import hide_in_code

SKILLS = load_catalogue(["builtin"]).skills


def cases_of(skill):
    suite = load_suite(skill.path.with_name("cases.yaml"))
    assert suite.errors == []
    return suite.cases


@pytest.mark.parametrize("skill", SKILLS, ids=lambda skill: skill.id)
def test_a_skill_has_a_defect_to_find_and_a_clean_change(skill):
    holding = [case for case in cases_of(skill) if not case.known_failure]
    assert any(case.expected for case in holding)
    assert any(case.max_findings == 0 for case in holding)


@pytest.mark.parametrize("skill", SKILLS, ids=lambda skill: skill.id)
def test_its_cases_fit_its_globs_and_need_no_judge(skill):
    for case in cases_of(skill):
        assert all(matches(skill.globs, path) for path in case.diff.paths)
        assert all(defect.line and defect.summary for defect in case.expected or ())
        assert not case.rubric
        assert hide_in_code(case.diff.text) == case.diff.text


def test_the_rules_pass_every_case_but_the_known_failures(project):
    holding = [case for skill in SKILLS if skill.rules for case in cases_of(skill) if not case.known_failure]
    assert project.summary("fixtures", "--cases", "builtin")["passed"] == len(holding)
