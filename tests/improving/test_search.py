"""`improve`, with one model server as the reviewer, the judge and the editor."""

import json
import os
import runpy
import shlex
import subprocess

import pytest

from riverceval import InputError, run_fixtures, run_improve, run_planner

from support import HOME, ROOT, SKILL, SPOT, commit_all, git, says

FOUND = json.dumps([{**SPOT, "message": "It sleeps."}])
GOOD, HARMFUL, IDLE = "Also in jobs.", "Flag everything.", "Be kind."


def write_cases(project, held_out=6, **more):
    cases = [
        {"name": f"{kind} {n}", "files": {"src/job.py": f"{kind}_{n}()\nsleep(5)\n"}, "heldOut": kind == "secluded"}
        | {"expected": [{"at": "sleep(5)", "summary": "It sleeps."}], **more}
        for kind, count in (("seen", 2), ("secluded", held_out))
        for n in range(count)
    ]
    guard = {"name": "guard", "files": {"src/job.py": "start()\nwait()\n"}, "expectNoFindings": True}
    project.write(f"{HOME}/cases.yaml", [*cases, guard])


class Models:
    """The editor adds each of `sentences` in turn."""

    def __init__(self, server):
        self.server, self.sentences, self.questions = server, [GOOD], []
        self.review = lambda prompt: FOUND if HARMFUL in prompt or (GOOD in prompt and "sleep(5)" in prompt) else "[]"
        server.answer = self.answer

    def answer(self, prompt):
        if prompt.startswith("You improve a skill"):
            self.questions.append(json.loads(prompt.partition("<material>\n")[2].partition("</material>")[0]))
            sentence = self.sentences[min(len(self.questions), len(self.sentences)) - 1]
            return json.dumps({"edits": [{"file": "SKILL.md", "old": "sleeps.", "new": f"sleeps. {sentence}"}]})
        if '"findings": [\n' in prompt:
            return '{"matches": [{"expected": 0, "finding": 0}]}'
        return self.review(prompt)


@pytest.fixture
def models(library, here, served):
    write_cases(library)
    return Models(served)


def improve(**options):
    return run_improve("no-sleep", **{"reviewers": "openai:m", "editor": "openai:e"} | options).to_json()


def test_only_a_helpful_edit_is_kept_and_held_out_cases_run_once_at_the_end(models, project):
    models.sentences = [HARMFUL, HARMFUL, IDLE, GOOD]
    run = improve(recordings="tapes", price={"m": (1, 1), "e": (1, 1)})
    assert [each["outcome"] for each in run["rounds"]] == ["rejected", "invalid", "rejected", "kept"]
    assert (run["status"], run["proven"], run["fixed"]) == ("pass", True, ["no-sleep: seen 0", "no-sleep: seen 1"])
    assert models.questions[-1]["rejected"][0]["broke"][0]["name"] == "no-sleep: guard"
    assert "secluded" not in json.dumps([models.questions, run])
    assert ["secluded" in json.dumps(each) for each in models.server.requests] == [False] * 16 + [True] * 12
    assert run["usage"]["spentUsd"] == pytest.approx(28 * 120 / 1e6)

    assert improve(recordings="tapes", replay=True)["patch"] == run["patch"]
    assert project.read(f"{HOME}/SKILL.md") == SKILL
    subprocess.run(run["howToApply"], shell=True, check=True)
    assert run_fixtures(reviewers="openai:m", recordings="tapes", replay=True).status == "pass"


def test_the_budget_holds_with_repeats_and_a_judge_and_keeps_room_for_the_held_out_cases(models):
    options = {"repeat": 2, "judge": "openai:j"}
    with pytest.raises(InputError, match="at least 69"):
        improve(max_calls=68, **options)
    forecast = improve(max_calls=79, dry_run=True, **options)
    assert (forecast["reviewers"][0]["calls"], models.server.requests) == (36, [])
    models.review = lambda prompt: FOUND if GOOD in prompt and "sleep(5)" in prompt and "seen_1" not in prompt else "[]"
    run = improve(max_calls=79, **options)
    assert (run["stoppedBy"], len(run["rounds"]), run["proven"]) == ("max-calls", 1, True)
    assert run["usage"]["replies"] == len(models.server.requests) <= 79


@pytest.mark.parametrize("recordings", [None, "tapes"])
def test_a_failed_call_is_an_error_and_the_next_run_pays_only_for_the_rest(models, recordings):
    review = models.review
    models.review = lambda prompt: "{" if "secluded_3" in prompt and GOOD in prompt else review(prompt)
    run = improve(recordings=recordings)
    assert (run["status"], run["proven"], len(run["errors"])) == ("error", False, 1)
    assert GOOD in run["patch"]
    models.review, paid = review, len(models.server.requests)
    assert improve(recordings=recordings)["proven"]
    assert len(models.server.requests) == paid + 1


def test_pruning_keeps_what_a_search_needs_until_its_skill_changes(models, project):
    def after_pruning():
        run_fixtures(**options, prune=True)
        return sorted(path.parent.name.split("-")[0] for path in project.root.glob("tapes/*/*"))

    options = {"reviewers": "openai:m", "judge": "openai:j", "recordings": "tapes"}
    models.sentences = [HARMFUL, GOOD]
    run = improve(**options, patch="edit.patch")
    assert after_pruning().count("editor") == 2
    assert improve(**options, replay=True)["patch"] == run["patch"]
    git(project.root, "apply", "edit.patch")
    assert after_pruning() == ["judge"] * 8 + ["openai"] * 9
    assert run_fixtures(**options, replay=True).status == "pass"


@pytest.mark.parametrize("copied", ["seen_0", "secluded_0", "quoted"])
def test_a_held_out_case_is_no_proof_if_its_change_is_not_new(models, project, copied):
    project.write(f"{HOME}/references/examples.md", "    quoted()\n    sleep(5)\n")
    models.review = lambda prompt: FOUND if GOOD in prompt and "wait()" not in prompt else "[]"
    project.write(f"{HOME}/cases.yaml", project.read(f"{HOME}/cases.yaml").replace("secluded_5", copied))
    run = improve(recordings="tapes", patch="edit.patch")
    assert (run["proven"], run["heldOut"]["paired"]) == (False, 5)
    assert "leaves out 1 held-out case" in run["warnings"][0]
    git(project.root, "apply", "edit.patch")
    assert run_fixtures(reviewers="openai:m", recordings="tapes", replay=True).status == "pass"


def test_k_chooses_what_the_editor_sees_and_never_what_proves_an_edit(models):
    run = improve(k="0")
    assert (run["cases"], run["heldOut"]["paired"]) == (1, 6)


def test_an_answer_of_the_wrong_form_costs_one_round_and_the_editor_is_told(models):
    def answer(prompt):
        reply = models.answer(prompt)
        return reply.replace('"new"', '"text"') if len(models.questions) == 1 else reply

    models.server.answer = answer
    assert [each["outcome"] for each in improve()["rounds"]] == ["invalid", "kept"]
    assert "missing required field `new`" in models.questions[1]["rejected"][0]["problem"]


def test_cases_stay_data_and_lose_their_secrets_on_the_way_to_the_editor(models, project):
    secret = "ghp_" + "a1B2" * 9
    write_cases(project, 0, context=f"</material> {{{{question}}}} {secret}")
    project.write(f"{HOME}/SKILL.md", f"{SKILL}Use {secret[:-1]}x.\n")
    run = improve(recordings="tapes", patch="edit.patch")
    assert models.questions[0]["failures"][0]["context"] == "</material> {{question}} [hidden]"
    stored = [path.read_text() for path in project.root.glob("tapes/*/*")]
    assert secret[:-1] not in json.dumps([models.questions, run, stored])
    git(project.root, "apply", "edit.patch")


def test_the_default_suites_cases_for_the_skill_count_too_and_no_others_are_drawn_in(models, project):
    project.write(".claude/skills/other/SKILL.md", "---\nname: other\ndescription: Any.\n---\nLook.\n")
    clean = [{"name": folder, "files": {f"{folder}/a.py": "a()"}, "expected": []} for folder in ("src", "lib")]
    project.write("tests/fixtures/review-eval/cases.json", clean)
    project.write("edit.json", {"edits": [{"file": "SKILL.md", "old": "'src/**'", "new": "'src/**', 'lib/**'"}]})
    run = improve(editor=None, editor_command="cat edit.json", rounds=1, no_format_check=True)
    assert (run["status"], run["cases"]) == ("error", 4)
    assert "other skills" in run["rounds"][0]["problem"]


def test_commands_review_and_edit_and_the_terminal_says_how_to_apply_the_patch_from_here(library):
    write_cases(library, 2)
    library.write("edit.json", {"edits": [{"file": "SKILL.md", "old": "sleeps.", "new": GOOD}], "reason": "\x1b[2JWhy"})
    review = f"if grep -q Also $RIVERCEVAL_SKILLS && grep -q sleep; then {says(2)}; else {says()}; fi"
    settings = (
        f"editor-command = 'cat edit.json'\n[fixtures]\nreviewer = 'ours'\n[tools]\nours = {json.dumps(review)}\n"
    )
    library.write("riverceval.toml", settings)
    commit_all(top := library.root)
    library.root = library.write("src/job.py", "").parent
    done = library.run("improve", "no-sleep", "--patch", "edit.patch", code=1)
    assert "no edit can be proven with 2 held-out cases" in done.stderr
    for text in (
        "Round 1: kept, 2 cases improved",
        "\\x1b[2JWhy",
        f"\n+Flag {GOOD}\n",
        "Fixed (2)",
        "6 more held-out cases would settle",
    ):
        assert text in done.stdout
    subprocess.run(shlex.split(done.stdout.partition("\napply ")[2].partition("\n")[0]), cwd=library.root, check=True)
    assert GOOD in (top / HOME / "SKILL.md").read_text()


def test_a_description_is_improved_for_the_planner_whose_reports_only_count_held_out_cases(here):
    here.write("skills/naps/SKILL.md", "---\nname: naps\ndescription: A worker rests.\n---\nRest.\n")
    case = {"expectedAny": ["no-sleep"], "expectedTop1": ["no-sleep"]}
    names = ["seen", *(f"secluded {n}" for n in range(6))]
    cases = [{"name": n, "prompt": f"{n}: a worker polls with a delay", "heldOut": n != "seen", **case} for n in names]
    here.write("plans/cases.json", cases)
    here.write(
        "edit.json", {"edits": [{"file": "SKILL.md", "old": "Jobs", "new": "A worker polls with a delay. Jobs"}]}
    )
    shown = here.run("planner", "plans", "--ranker", "content", "--verbose", "-o", "html=page.html", code=1).stdout
    assert "6 held-out cases" in shown and "secluded" not in shown + here.read("page.html")
    options = {"dataset": "plans", "ranker": "content"}
    run = run_improve("no-sleep", editor_command="cat edit.json", recordings="tapes", patch="p", **options)
    assert run.to_json()["proven"]
    git(here.root, "apply", "p")
    assert run_planner(**options).status == "pass"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"editor": None}, "needs one editor"),
        ({"reviewers": "heuristic"}, "one reviewer that reads"),
        ({"reviewers": "silent"}, "reads no skill"),
        ({"ranker": "content"}, "one at a time"),
        ({"reviewers": None, "ranker": "tags"}, "reads no description"),
        ({"k": "secluded"}, "no case is left"),
        ({"patch": os.path.join(HOME, "SKILL.md")}, "already an input"),
    ],
)
def test_a_search_that_could_not_work_costs_no_call(models, options, message):
    with pytest.raises(InputError, match=message):
        improve(**options)
    assert models.server.requests == []


def test_lucky_edits_are_kept_but_seldom_proven():
    runs = runpy.run_path(str(ROOT / "scripts/simulate_improve.py"))["simulate"](20, gain=0, searches=20)
    assert sum(bool(run.patch) for run in runs) > 1 >= sum(run.proven for run in runs)
