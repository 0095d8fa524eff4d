from support import CASES, HOME, RULE, heeds

ABLATE = ("fixtures", "--reviewer", "openai:m", "--ablate")


def test_the_skill_that_changes_nothing_comes_first(library, model):
    model.answer = heeds("Flag sleeps")
    library.write(".claude/rules/wordy.md", "Be good. " * 100)
    library.write(f"{HOME}/cases.yaml", CASES.replace("\n  files", "\n  planSkills: [wordy]\n  files"))
    idle, useful = library.json(*ABLATE, "--repeat", "2", env=model.env)["ablation"]
    assert [(each["skill"], each["cases"], each["with"], each["without"]) for each in (idle, useful)] == [
        ("wordy", 2, 1, 1),
        ("no-sleep", 2, 1, 0.5),
    ]
    assert (idle["tokens"] > 200 > useful["tokens"], len(model.requests)) == (True, 12)
    assert "1 of 2 skills changed nothing" in library.run(*ABLATE, env=model.env).stdout


def test_enough_cases_give_a_verdict(library):
    library.write(f"{HOME}/rules.yaml", {"rules": [RULE]})
    library.write(f"{HOME}/cases.yaml", [{"name": f"c{n}", "files": {"src/a.py": f"sleep({n})"}} for n in range(8)])
    assert [each["verdict"] for each in library.json("fixtures", "--ablate")["ablation"]] == ["better"]


def test_a_missing_recording_without_the_skill_is_an_error_and_no_evidence(library, model):
    model.answer = heeds("Flag sleeps")
    library.run(*ABLATE[:-1], "--recordings", "tapes", env=model.env)
    (skill,) = library.json(*ABLATE, "--recordings", "tapes", "--replay", code=3)["ablation"]
    assert (skill["cases"], skill["without"]) == (0, None)
    library.run(*ABLATE, "--recordings", "tapes", "--prune", env=model.env)
    library.run(*ABLATE, "--recordings", "tapes", "--replay")
