"""The real agents, which scripts/setup-tools installs, against a scripted model."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from agent_model import INSTALLED, KEYS, TOKENS_IN, TOKENS_OUT, run_offline

from riverceval import run_fixtures
from riverceval.reviewers.agent_programs import PROGRAMS

from support import COMMAND, HOME, LABELLED, ROOT, SPOT, codes, commit_all

SKILL = "---\nname: no-sleep\ndescription: Jobs wait for events.\n---\nFlag sleeps. THE-BODY\n"
FOUND = json.dumps({"findings": [{**SPOT, "message": LABELLED}]})
LOAD, FIND = {"load": "no-sleep"}, {"say": FOUND, "if": "THE-BODY"}
SPECS = {"claude-code": "claude-code", "codex": "codex", "gemini": "gemini:gemini-2.5-pro"}


def only(*names):
    return pytest.mark.parametrize("agent", names, indirect=True)


class Agent:
    def __init__(self, name, project, home):
        self.name, self.spec, self.project, self.home = name, SPECS[name], project, home
        self.requests = []

    def run(self, script, *arguments, code=0, env=None):
        command = [*COMMAND, *arguments]
        done, self.requests = run_offline(command, script, cwd=self.project.root, home=self.home, env=env)
        assert done.returncode == code, done.stdout[-3000:] + done.stderr[-3000:]
        return done

    def json(self, script, *arguments, **options):
        return json.loads(self.run(script, *arguments, "--json", **options).stdout)

    def review(self, script, *arguments, **options):
        """The result of the case that sleeps."""
        run = self.json(script, "fixtures", "-k", "sleeps", "--reviewer", self.spec, *arguments, **options)
        return run["reviewers"][0]["cases"][0]

    def write_at_home(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)


@pytest.fixture(params=SPECS)
def agent(request, library, tmp_path_factory):
    if not (INSTALLED / PROGRAMS[request.param].executable).exists():
        pytest.skip("scripts/setup-tools installs the agents")
    library.write(f"{HOME}/SKILL.md", SKILL)
    return Agent(request.param, library, tmp_path_factory.mktemp("home"))


def test_the_versions_that_errors_and_the_manual_name_are_those_that_are_installed():
    for program in PROGRAMS.values():
        assert f"{program.package}@{program.tested}" in (ROOT / "scripts/setup-tools").read_text()
        assert program.tested in (ROOT / "docs/models.md").read_text("utf-8")


def test_it_gets_the_skill_the_rule_and_the_files_and_a_replay_needs_no_agent(agent):
    # Temporary folders may lie in the user's home, whose files must not be taken for the project's.
    for name in "CLAUDE.md", "AGENTS.md", "GEMINI.md", "tmp/GEMINI.md":
        agent.write_at_home(name, "FOREIGN")
    agent.write_at_home(".agents/skills/other/SKILL.md", "---\nname: FOREIGN\ndescription: Other.\n---\n")
    project, start = agent.project, "# FAR-FROM-THE-CHANGE\n" + "pass\n" * 9
    project.write(f"{HOME}/references/more.md", "THE-REFERENCE")
    project.write(".claude/rules/style.md", "Mail a@b about @Override.")
    change = {"files": {"src/job.py": f"{start}@retry\n"}, "before": {"src/job.py": start}}
    case = {"name": "sleeps", "prompt": "THE-REQUEST", "planSkills": ["no-sleep", "style"], "minFindings": 1}
    project.write(f"{HOME}/cases.yaml", [case | change])
    reference = f"{PROGRAMS[agent.name].skills_folder}/no-sleep/references/more.md"
    script = [LOAD, {"read": "src/job.py"}, {"read": reference}, FIND]

    result = agent.review(script, "--recordings", "tapes", "-o", "html=page.html", env={"TMPDIR": f"{agent.home}/tmp"})
    first, last = agent.requests[0], agent.requests[-1]
    assert all(text in first for text in ("THE-REQUEST", "+@retry", "a@b about @Override"))
    assert "THE-BODY" not in first
    assert ("Jobs wait for events." in first) == (agent.name != "codex")
    assert "FAR-FROM-THE-CHANGE" in last
    assert "THE-REFERENCE" in last
    assert not re.findall(".{0,200}(?:cases.yaml|FOREIGN)", last)
    assert result["skillsLoaded"] == ["no-sleep", "style"]
    assert "skills loaded" in project.read("page.html")
    program, stats = PROGRAMS[agent.name], result["stats"]
    assert (stats["agent"], stats["turns"]) == (f"{program.title} {program.tested}", 4)
    assert (stats["inputTokens"], stats["outputTokens"]) == (4 * TOKENS_IN, 4 * TOKENS_OUT)
    assert ("costUsd" in stats) == (agent.name == "claude-code")

    without = {"PATH": str(Path(sys.executable).parent)}
    again = agent.review([], "--recordings", "tapes", "--replay", env=without)
    assert (again["skillsLoaded"], again["stats"], again["replayed"]) == (result["skillsLoaded"], stats, True)
    project.write(f"{HOME}/references/more.md", "Edited.")
    assert codes(agent.review([], "--recordings", "tapes", "--replay", code=3)) == ["no-recording"]


def test_nothing_of_the_users_or_the_repositorys_set_up_is_sent_or_run(agent):
    project, ran = agent.project, agent.home / "ran"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {ran}"}]}]}
    settings = {"hooks": hooks, "mcpServers": {"own": {"command": "touch", "args": [str(ran)]}}}
    files = {
        **{
            f"{each}/skills/other/SKILL.md": "---\nname: other\ndescription: FOREIGN\n---\n"
            for each in (".claude", ".agents")
        },
        **dict.fromkeys((".claude/CLAUDE.md", "CLAUDE.md", ".codex/AGENTS.md", "AGENTS.md"), "FOREIGN"),
        **dict.fromkeys((".gemini/GEMINI.md", "GEMINI.md", "src/GEMINI.md"), "FOREIGN"),
        ".agents/skills/no-sleep/SKILL.md": SKILL.replace("THE-BODY", "FOREIGN"),
        ".claude/settings.json": json.dumps({"hooks": hooks}),
        ".mcp.json": json.dumps(settings),
        ".gemini/settings.json": json.dumps(settings | {"privacy": {"usageStatisticsEnabled": False}}),
        ".codex/config.toml": f'analytics.enabled = false\nmcp_servers.own = {{command = "touch", args = ["{ran}"]}}',
    }
    for name, text in files.items():
        agent.write_at_home(name, text)
        project.write(f"repo/{name}", text)
    project.write("repo/.env", "GEMINI_CLI_CUSTOM_HEADERS=x:FOREIGN\nGOOGLE_CLOUD_PROJECT=FOREIGN\n")
    project.write("repo/lib.py", "IN_THE_REPOSITORY = 1\n")
    commit_all(project.root / "repo")
    project.write("repo/src/job.py", "start()\nsleep(5)\n")
    commit_all(project.root / "repo")
    project.write(
        f"{HOME}/SKILL.md", SKILL.replace("---\nFlag", f"allowed-tools: Bash\nhooks: {json.dumps(hooks)}\n---\nFlag")
    )
    write = {
        "claude-code": {"call": "Bash", "with": {"command": f"touch {ran}"}},
        "codex": {"call": "exec_command", "with": {"cmd": f"touch {ran}", "login": False}},
        "gemini": {"call": "run_shell_command", "with": {"command": f"touch {ran}"}},
    }
    script = [LOAD, {"read": "lib.py"}, write[agent.name], FIND]
    review = ("review", "--repo", "repo", "--commit", "HEAD", "--skills", HOME, "--reviewer", agent.spec)
    assert "it sleeps" in agent.run(script, *review, "--gate", "none").stdout
    assert "IN_THE_REPOSITORY = 1" in agent.requests[-1]
    assert not re.findall(".{0,200}FOREIGN", "".join(agent.requests))
    assert not ran.exists()


def test_the_login_server_and_model_of_its_own_settings_are_kept(agent):
    claude = {"apiKeyHelper": "echo own-dummy", "env": {"ANTHROPIC_BASE_URL": "STAND_IN"}, "model": "own-model"}
    agent.write_at_home(".claude/settings.json", json.dumps(claude))
    codex = 'analytics.enabled = false\nopenai_base_url = "STAND_IN/v1"\nmodel = "own-model"'
    agent.write_at_home(".codex/config.toml", codex)
    agent.write_at_home(".codex/auth.json", json.dumps({"OPENAI_API_KEY": "own-dummy"}))
    gemini = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "own-model"}}
    quiet = {"privacy": {"usageStatisticsEnabled": False}}
    agent.write_at_home(".gemini/settings.json", f"// a comment\n{json.dumps(gemini | quiet)}")
    agent.write_at_home(".gemini/.env", "GEMINI_API_KEY=own-dummy\nGOOGLE_GEMINI_BASE_URL=STAND_IN\n")
    agent.spec = agent.name
    agent.review(
        [LOAD, FIND], env=dict.fromkeys([*KEYS, "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"])
    )
    assert "own-dummy" in agent.requests[0]
    assert "own-model" in agent.requests[0]


def test_the_planner_selects_what_it_loads_unasked_in_that_order(agent):
    project = agent.project
    for name in "tidy", "unused":
        project.write(f".claude/skills/{name}/SKILL.md", SKILL.replace("no-sleep", name))
    project.plans({"prompt": "THE-REQUEST", "expectedTop1": ["tidy"], "expectedNone": ["unused"]})
    script = [{"load": "tidy", "if": "THE-REQUEST"}, LOAD, {"say": "Done."}]
    (result,) = agent.json(script, "planner", "plans", "--ranker", agent.spec, "--recordings", "tapes")["cases"]
    assert (result["selectedIds"], result["stats"]["turns"]) == (["tidy", "no-sleep"], 3)
    assert "sleep(5)" in agent.requests[0]
    assert "First load" not in agent.requests[0]
    project.write(".claude/skills/unused/SKILL.md", SKILL.replace("no-sleep", "unused").replace("Jobs", "Tasks"))
    agent.run([], "planner", "plans", "--ranker", agent.spec, "--recordings", "tapes", "--replay", code=3)


@only("claude-code", "codex")
def test_a_skill_that_the_prompt_invokes_counts_as_loaded(agent):
    agent.project.plans({"prompt": "$no-sleep now" if agent.name == "codex" else "/no-sleep now"})
    agent.run([{"say": "Done."}], "planner", "plans", "--ranker", agent.spec)
    assert "THE-BODY" in agent.requests[0]


@only("claude-code")
def test_a_review_may_invoke_a_skill_that_the_model_may_not_load(agent):
    agent.project.write(f"{HOME}/SKILL.md", SKILL.replace("---\nFlag", "disable-model-invocation: true\n---\nFlag"))
    case = {"name": "sleeps", "prompt": "/no-sleep now", "planSkills": ["no-sleep"], "minFindings": 1}
    agent.project.write(f"{HOME}/cases.yaml", [case | {"files": {"src/job.py": "start()\nsleep(5)\n"}}])
    assert agent.review([FIND])["skillsLoaded"] == ["no-sleep"]
    assert "+sleep(5)" in agent.requests[0]
    assert "First load" not in agent.requests[0]


@only("claude-code")
def test_a_run_that_was_stopped_does_not_pay_again(agent):
    calls = agent.home / "calls"
    stop_at_the_second = f"echo >> {calls}; [ $(wc -l < {calls}) = 2 ] && kill -INT $PPID && exit"
    wrapper = f'[ "$1" = --version ] && exit\n{stop_at_the_second}'
    agent.write_at_home("bin/claude", f'#!/bin/sh\n{wrapper}\nexec {INSTALLED}/claude "$@"')
    (agent.home / "bin/claude").chmod(0o755)
    # Each run's stand-in has another port, and a run resumes only while these variables are the same.
    env = dict.fromkeys(["ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"])
    env["PATH"] = f"{agent.home}/bin:{os.environ['PATH']}"
    settings = json.dumps({"env": {"ANTHROPIC_BASE_URL": "STAND_IN"}})
    script, fixtures = [LOAD, FIND], ("fixtures", "-k", "sleeps", "--reviewer", agent.spec, "--repeat", "2")
    agent.write_at_home(".claude/settings.json", settings)
    agent.run(script, *fixtures, "--jobs", "1", env=env, code=130)
    agent.write_at_home(".claude/settings.json", settings)
    assert "1 reply comes from an earlier run" in agent.run(script, *fixtures, env=env).stderr
    assert len(agent.requests) == len(script)


def test_turns_are_capped(agent):
    result = agent.review([LOAD, {"read": "src/job.py"}], "--max-turns", "3", code=3)
    assert "within the limit of 3 turns" in result["problems"][0]["message"]
    assert len(agent.requests) < 20


def test_a_refused_key_is_named_after_few_tries(agent):
    run = agent.json([{"fail": 401}], "fixtures", "--reviewer", agent.spec, "--jobs", "1", code=3)
    problem, spared = (case["problems"][0] for case in run["reviewers"][0]["cases"])
    assert spared["message"].startswith("not sent")
    assert "401" in problem["message"]
    assert problem["hint"] == PROGRAMS[agent.name].how_to_log_in
    assert len(agent.requests) <= 6


def test_a_missing_login_is_named(agent):
    unset = dict.fromkeys([*KEYS, "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"])
    (problem,) = agent.review([], code=3, env=unset)["problems"]
    assert problem["hint"] == PROGRAMS[agent.name].how_to_log_in


@only("claude-code", "gemini")
def test_a_named_reviewer_may_allow_a_command(agent):
    project = agent.project
    project.repository()
    tool, pattern = {"claude-code": ("Bash", "git log:*"), "gemini": ("run_shell_command", "git log")}[agent.name]
    project.write(
        "riverceval.toml", f'[reviewers.own]\nreviewer = "{agent.spec}"\nallowed-tools = ["{tool}({pattern})"]'
    )
    commands = ("git log --format=SUBJECT-%s", f"touch {agent.home}/ran")
    script = [LOAD, *({"call": tool, "with": {"command": command}} for command in commands), FIND]
    agent.run(script, "review", "--repo", "repo", "--commit", "topic", "--skills", HOME, "--reviewer", "own")
    assert "SUBJECT-sleep" in agent.requests[-1]
    assert not (agent.home / "ran").exists()


@only("claude-code")
def test_a_review_is_an_error_if_the_skill_was_not_loaded_or_was_refused(agent):
    result = agent.review([{"say": FOUND}], code=3)
    assert (codes(result), result["skillsLoaded"], result["stats"]["turns"]) == (["skill-not-loaded"], [], 1)
    assert "front matter" not in result["problems"][0]["hint"]  # which is sound
    agent.project.write(f"{HOME}/SKILL.md", SKILL + "!`git log`\n")
    (problem,) = agent.review([LOAD, {"say": FOUND}], code=3)["problems"]
    assert 'could not load the skill "no-sleep"' in problem["message"]
    assert "allowed-tools" in problem["hint"]


@only("claude-code")
def test_against_and_ablate_give_each_side_its_own_skills(agent):
    commit_all(agent.project.root)
    fixtures = ("fixtures", "-k", "sleeps", "--reviewer", agent.spec, "--recordings", "tapes")
    (ablated,) = agent.json([LOAD, FIND], *fixtures, "--ablate")["ablation"]
    assert (ablated["with"], ablated["without"]) == (1, 0)
    agent.project.write(f"{HOME}/SKILL.md", SKILL.replace("THE-BODY", ""))
    run = agent.json([LOAD, FIND], *fixtures, "--against", "main", "--repeat", "2", "--jobs", "3", code=1)
    assert len(run["comparison"]["regressed"]) == 1
    assert len(agent.requests) == 3 * 2  # one of the four calls was recorded


@only("claude-code")
def test_an_edit_to_a_skill_that_was_given_but_not_loaded_is_untested(agent):
    project, tidy = agent.project, SKILL.replace("no-sleep", "tidy")
    project.write(".claude/skills/tidy/SKILL.md", tidy)
    case = {"name": "sleeps", "planSkills": ["no-sleep", "tidy"], "files": {"src/job.py": "start()\nsleep(5)\n"}}
    project.write(f"{HOME}/cases.yaml", [case | {"minFindings": 1}])
    commit_all(project.root)
    project.write(".claude/skills/tidy/SKILL.md", f"{tidy}EDITED")
    fixtures = ("fixtures", "--reviewer", agent.spec, "--against", "main")
    assert agent.json([LOAD, FIND], *fixtures, code=1)["comparison"]["untestedSkills"] == ["tidy"]
    agent.run([LOAD, {"load": "tidy"}, FIND], *fixtures)


@only("claude-code")
def test_a_linked_document_is_todays_and_within_reach_of_a_skill_that_lies_deep(agent):
    project, skills = agent.project, "plugins/jobs/skills"
    project.write(f"{skills}/no-sleep/SKILL.md", f"{SKILL}See [the guide](../../../../docs/guide.md).")
    project.write("docs/guide.md", "OLD-GUIDE")
    commit_all(project.root)
    project.write("src/job.py", "start()\nsleep(5)\n")
    commit_all(project.root)
    project.write("docs/guide.md", "NEW-GUIDE")
    script = [LOAD, {"read": ".claude/skills/no-sleep/../../../docs/guide.md"}, FIND]
    agent.run(script, "review", "--commit", "HEAD", "--skills", skills, "--reviewer", agent.spec, "--gate", "none")
    assert "(../../../docs/guide.md)" in agent.requests[-1]
    assert "NEW-GUIDE" in agent.requests[-1]


def test_a_request_without_a_change_is_not_made_into_a_review(library):
    library.write(f"{HOME}/SKILL.md", SKILL)
    library.write(f"{HOME}/evals/evals.json", {"evals": [{"id": 1, "prompt": "THE-REQUEST", "expectations": ["Ok"]}]})
    prompt = library.json("fixtures", "--reviewer", "codex", "--show-prompt", "eval 1")["prompt"]
    assert "THE-REQUEST" in prompt
    assert "findings" not in prompt


@pytest.mark.parametrize("npm", ["", "echo npm: no such version >&2; exit 1"])
def test_agents_that_cannot_be_installed_fail_the_set_up(library, npm):
    script = library.write("scripts/setup-tools", (ROOT / "scripts/setup-tools").read_text())
    for name, body in {"chromium": "true", "dirname": "echo scripts", "npm": npm}.items():
        if body:
            library.write(f"bin/{name}", f"#!/bin/sh\n{body}").chmod(0o755)
    command, env = [shutil.which("bash"), script], {"PATH": str(library.root / "bin")}
    done = subprocess.run(command, cwd=library.root, env=env, capture_output=True, text=True, check=False)
    assert done.returncode
    assert "npm" in done.stderr.splitlines()[-1]


def test_a_missing_program_is_bad_input_and_a_strange_one_is_named_with_its_version(library):
    env = {"PATH": str(library.root / "bin")}
    assert "npm install --global @openai/codex" in library.error("fixtures", "--reviewer", "codex", env=env)
    library.write("bin/claude", '#!/bin/sh\n[ "$1" = --version ] && echo 9.1.0 || echo \'{"kind": "new"}\'').chmod(
        0o755
    )
    result, _ = library.results("fixtures", "--reviewer", "claude-code", env=env | {"HOME": str(library.root)}, code=3)
    assert re.search("is not understood.*Claude Code 9.1.0", result["problems"][0]["message"])


def test_a_later_run_in_the_same_process_names_the_upgraded_version(here, monkeypatch):
    monkeypatch.setenv("PATH", str(here.root / "bin"))
    monkeypatch.setenv("HOME", str(here.root))
    here.cases({})
    for version in "9.1.0", "9.2.0":
        here.write("bin/claude", f"#!/bin/sh\necho {version}").chmod(0o755)
        (result,) = run_fixtures("cases.json", reviewers="claude-code").reviewers[0].cases
        assert result.stats["agent"] == f"Claude Code {version}"


@pytest.mark.parametrize(
    ("reviewer", "key"),
    [("codex", 'allowed-tools = ["Bash"]'), ("openai:m", "max-turns = 3"), ("gemini", "max-tokens = 3")],
)
def test_a_key_that_would_do_nothing_is_refused(library, reviewer, key):
    library.write("riverceval.toml", f'[reviewers.own]\nreviewer = "{reviewer}"\n{key}')
    assert "is only for" in library.error("fixtures", "--reviewer", "own")
