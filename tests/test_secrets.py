import json
import os
import string
from functools import partial
from pathlib import Path
from random import Random

import pytest
from github_server import PULL, TOKEN

from riverceval import compare, run_eval, run_review
from riverceval.github.state import decode_state
from riverceval.history.store import Store
from riverceval.model.reply import Reply
from riverceval.redaction import conceal, reveal
from riverceval.reports.formats import FORMATS
from riverceval.secrets import Secrets, hide_in_code, hide_in_command, hide_in_log, known_secrets, secrets_in_code
from riverceval.servers.mcp_tools import answer

from support import EVAL, SPOT, added, cases_of, codes, commit_all

VALUE = "a1" * 18


@pytest.mark.parametrize(
    "line", [f"x('ghp_{VALUE}')", f"use ghp_{VALUE}", f'apiKey: "{VALUE}"', f"db = postgres://me:{VALUE}@host/x"]
)
def test_code_loses_its_secrets(line):
    assert hide_in_code(line) in (line.replace(VALUE, "[hidden]"), line.replace(f"ghp_{VALUE}", "[hidden]"))


@pytest.mark.parametrize("line", [f"Authorization: Bearer {VALUE}", f"GET /?token={VALUE}&x=1", f"password: {VALUE}"])
def test_logs_lose_their_secrets(line):
    assert hide_in_log(line) == line.replace(VALUE, "[hidden]")


@pytest.mark.parametrize(
    "command",
    [
        "lint --password {} -q",
        "lint --db-password='{}'",
        "lint --api-key {}",
        "PGPASSWORD={} lint",
        "curl -u me:{} host",
        "curl -u=me:{} host",
        "curl -H 'X-Api-Key: {}' host",
        "curl 'https://example.invalid/v1?alt=json&key={}'",
    ],
)
def test_a_command_loses_its_credentials(command):
    assert hide_in_command(command.format(VALUE)) == command.format("[hidden]")
    assert known_secrets([command.format(VALUE)]).count(VALUE)


@pytest.mark.parametrize(
    "command", ['lint --token "$MY_TOKEN"', "lint --max-tokens 100000", "lint --token-file t1.json", "sort --key -r"]
)
def test_a_command_without_a_credential_stays_as_it_is(command):
    assert hide_in_command(command) == command


@pytest.mark.parametrize("code", ['+get(url, auth=(\n+    "user", "{}"))', '+get(url + "&sig={}")'])
def test_a_secret_is_found_in_a_call_or_an_address_that_is_split(code):
    assert secrets_in_code(code.format(VALUE)) == {VALUE: "[hidden]"}


def test_a_recorded_reply_refers_to_the_diff_for_what_it_quotes(monkeypatch):
    monkeypatch.setenv("VENDOR_API_KEY", VALUE)
    monkeypatch.setenv("POSTGRES_PASSWORD", "password")
    key = "AKIA" + "EXAMPLE0" * 2
    reply, diff = Reply(f"{VALUE} password {key}"), f"+{key}"
    recorded = conceal(reply, diff, known_secrets())
    assert recorded.text == "[hidden] password [hidden@1+20]"
    assert reveal(recorded, diff).text == f"[hidden] password {key}"
    assert conceal(reply, "", known_secrets()).text == "[hidden] password [hidden]"


def test_advice_and_plain_words_are_not_hidden(here):
    advice = 'Use Basic Authentication, or password = "${DB_PASSWORD}", and not changeme: token=os.environ["A1"]'
    here.write("sleeps.diff", added("src/job.py", "start()", 'password = "changeme"'))
    here.write("said.json", [{**SPOT, "message": advice}, {**SPOT, "message": 'See password = "changeme"'}])
    findings = cases_of(run_review(diff="sleeps.diff", tools={"t": "cat said.json"}))[0]["findings"]
    assert [each["message"] for each in findings] == [advice, 'See password = "[hidden]"']


def test_many_secrets_are_all_hidden():
    values = [f"made-up-{number}" for number in range(1_000)]
    assert Secrets.of(values).hide(",".join(values)) == ",".join(["[hidden]"] * 1_000)


def test_what_an_older_version_stored_with_a_secret_in_it_still_serves(here, monkeypatch):
    secret = "made-up-value-1"
    here.write("sleeps.diff", added("src/job.py", "start()", f'password = "{secret}"'))
    here.cases({"mustNotInclude": [secret], "expected": [{**SPOT, "line": 90, "mustInclude": ["a", secret]}]})
    here.write("said.json", [{**SPOT, "message": f"Remove {secret}"}])
    run = partial(run_eval, "cases.json", tools={"t": "cat said.json"}, recordings="tapes")
    with monkeypatch.context() as older:
        older.setattr("riverceval.runner.run.hide_secrets", lambda run, attachments, *_, **__: (run, attachments))
        older.setattr("riverceval.runner.reviews.conceal", lambda reply, *_, **__: reply)
        run(out="old.json")
    assert secret in here.read("old.json") and secret in next(here.root.glob("tapes/*/*")).read_text()
    new = run(replay=True, compare="old.json")
    for each in new, compare("old.json", new), compare(new, "old.json"):
        assert each.status == "pass" and not each.comparison.regressed and secret not in json.dumps(each.to_json())


def test_a_label_on_a_finding_with_a_secret_still_fits_it(project):
    secret = "made-up-value-1"
    project.write("sleeps.diff", added("src/job.py", "start()", f'password = "{secret}"'))
    project.cases({"expected": [], "partial": True})
    run = (*EVAL, "--tool", f"t=echo 'src/job.py:2: {secret}'")
    (finding,) = project.results(*run, "--out", "run.json")[0]["findings"]
    assert secret not in project.run("triage", "run.json").stdout
    project.run("triage", "run.json", "--reject", finding["id"])
    assert project.summary(*run)["falsePositives"] == 1


SHOWS_TOKEN = "env | grep -c 'dummy-token-000[1]' > count; "


@pytest.mark.parametrize(
    ("settings", "count"),
    [("", 0), ("api-key-env = 'GH_TOKEN'", 1), ("# $GITHUB_TOKEN", 1), ("# $MY_GITHUB_TOKEN_FILE", 0)],
)
def test_a_command_gets_the_github_token_only_if_it_is_named(project, settings, count):
    command = SHOWS_TOKEN + "echo NO_ISSUES " + settings * settings.startswith("#")
    project.write("riverceval.toml", f"[reviewers.t]\ncommand = {json.dumps(command)}\n{settings}\n")
    project.run(*EVAL, "--reviewer", "t", env=dict.fromkeys(("GITHUB_TOKEN", "GH_TOKEN"), TOKEN))
    assert int(project.read("count")) == count


def test_neither_a_judge_nor_a_planner_gets_the_github_token(project):
    project.cases({"expected": [{**SPOT, "summary": "It sleeps."}]})
    project.plans({})
    for arguments in (
        (*EVAL, "--reviewer", "heuristic", "--judge-command", SHOWS_TOKEN + """echo '{"matches": []}'"""),
        ("planner", "--dataset", "plans", "--planner-command", SHOWS_TOKEN + """echo '["no-sleep"]'"""),
    ):
        project.write("count", "unset")
        project.run(*arguments, env={"GITHUB_TOKEN": TOKEN})
        assert int(project.read("count")) == 0


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize(("path", "own_key"), [("/other", ""), ("/other", "OWN"), ("", "")])
def test_another_server_gets_nothing_that_is_meant_for_the_usual_one(
    here, served, monkeypatch, provider, path, own_key
):
    prefix = provider.upper()
    monkeypatch.setenv(f"{prefix}_CUSTOM_HEADERS", "X-Gateway: dummy-gateway")
    for name in "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY":
        monkeypatch.setenv(name, "dummy-account")
    monkeypatch.setenv("OWN", "own-value-1")
    table = f'reviewer = "{provider}:m"\nbase-url = "{served.env[f"{prefix}_BASE_URL"]}{path}"\n'
    here.write("riverceval.toml", f"[reviewers.r]\n{table}" + (own_key and f'api-key-env = "{own_key}"'))
    assert run_eval("cases.json", reviewers="r", settings=True).status == "pass"
    (headers,) = served.headers
    assert ("dummy-" in headers, "dummy-gateway" in headers) == (not path, not path)
    assert ("own-value-1" in headers) == bool(own_key)


IN_A_DIFF = (
    'password = "{}"',
    '  "apiKey": "{}",',
    "export API_KEY={}",
    "client_secret: {}",
    "connect('postgres://me:{}@example.invalid/db')",
    "get('https://example.invalid/v1?q=1&key={}')",
    "get('https://example.invalid/v1?access_token={}')",
    "headers = dict(Authorization='Bearer {}')",
    "use('ghp_{}')",
    "-----BEGIN " + "PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----",
)
IN_A_COMMAND = ("--password {}", "--token={}", "-u me:{}", "'https://example.invalid/?sig={}'", "-H 'X-Api-Key: {}'")
IN_A_FINDING = ("ghp_{}", "https://me:{}@example.invalid", "https://example.invalid?api_key={}", "Bearer {}")
IN_THE_ENVIRONMENT = (("VENDOR_TOKEN", "{}"), ("DB_PASSWORD", "{}"), ("DATABASE_URL", "mysql://me:{}@example.invalid"))


@pytest.mark.parametrize("seed", range(5))
def test_no_planted_secret_is_in_any_output_or_stored_file(here, served, hub, monkeypatch, seed):
    random, planted = Random(seed), []

    def secret():
        planted.append("7q4" + "".join(random.choices(string.ascii_letters + string.digits, k=random.randint(24, 36))))
        return planted[-1]

    forms = (*IN_A_DIFF[seed::5], random.choice(IN_A_DIFF))
    lines = "\n".join(form.format(secret()) for form in forms).splitlines()
    diff = added("src/job.py", "start()", "sleep(5)", *lines)
    quoted = [("ghp_" if f"ghp_{each}" in diff else "") + each for each in planted]
    variable, form = IN_THE_ENVIRONMENT[seed % 3]
    monkeypatch.setenv(variable, form.format(secret()))
    arguments = IN_A_COMMAND[seed].format(secret())
    message = f"Remove {', '.join([*quoted, *planted[-2:]])} and {IN_A_FINDING[seed % 4].format(secret())} here"
    said = json.dumps([{**SPOT, "severity": "high", "message": message}, {**SPOT, "line": 3, "message": lines[0]}])
    served.answer = lambda prompt: said.replace(planted[-2], "")  # a model is not told a command's arguments
    verdict = {"matches": [{"expected": 0, "finding": 0, "reason": f"Both name {quoted[0]} {planted[-3]}"}]}
    inputs = {
        here.write("sleeps.diff", diff),
        here.write("said.json", said),
        here.write("verdict.json", verdict),
        here.write("riverceval.toml", "[tools]\n" + f"t = {json.dumps(f'sh tool.sh {arguments}')}\n"),
        here.write("tool.sh", 'echo "$@" >&2; cat said.json; exit 1'),
        here.root / "cases.json",
    }
    here.rules({}, {"id": "anything", "pattern": "7q4"})
    defect = {**SPOT, "summary": "A secret", "mustInclude": [quoted[0]]}
    here.cases({"expected": [defect]}, {"mustNotInclude": [quoted[0]]})
    here.plans({})
    commit_all(here.root)
    hub.push(diff)

    fails = f"broken=sh -c 'cat said.json >&2; echo $@ >&2; exit 9' {arguments}"
    everyone = ("--reviewer", "heuristic", "--reviewer", "openai:m", "--tool", f"t=sh tool.sh {arguments}")
    suite = (*EVAL, *everyone, "--judge-command", "cat verdict.json", "--verbose", "--save", "--recordings", "tapes")
    reports = [word for name in FORMATS for word in ("-o", f"{name}=out/report.{name}")]
    (here.root / "out").mkdir()
    runs = [
        here.run(*suite, "--replay", "-o", "html=out/missing.html", code=3),
        here.run(*suite, "--dry-run"),
        here.run(*suite, *reports, env={"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "out/summary.md"}),
        here.run(*suite, "--replay", "--compare", "out/report.json", "--out", "out/again.json"),
        here.run(*EVAL, *everyone, "--tool", fails, "--against", "HEAD", "-o", "html=out/broken.html", code=3),
        here.run(*EVAL, "--tool", f"sh tool.sh {arguments}", "--json", code=2),
        here.run("planner", "--dataset", "plans", "--planner-command", fails, "-o", "html", "--save", code=3),
        here.run("triage", "out/report.json"),
        here.run("add", "no-sleep", "--diff", "sleeps.diff", "--clean", code=2),
    ]
    posted = run_review(pr=PULL, post=True, reviewers=["heuristic", "t"], settings=True, save=True)
    answered = answer("review_run", {"diff": "sleeps.diff", "reviewers": ["t"]})

    # Checks saw the true text, and saw it again in the replay.
    live, replayed = (json.loads(here.read(f"out/{name}.json"))["reviewers"] for name in ("report", "again"))
    for first, second in zip(live[1:], replayed[1:], strict=True):
        assert first["cases"][0]["counts"]["matched"] == 1 and "forbidden-phrase" in codes(first["cases"][1])
        for key in "status", "problems", "findings", "matches":
            assert [each[key] for each in first["cases"]] == [each[key] for each in second["cases"]]
    assert hub.inline and answered["findings"]

    folders = here.root, Path(os.environ["XDG_STATE_HOME"]), Path(os.environ["XDG_CACHE_HOME"])
    files = (path for each in folders for path in each.rglob("*") if path.is_file() and ".git" not in path.parts)
    store = Store()
    stored = [store.contents(row.id) for row in store.rows(None)]
    outputs = {
        **{" ".join(done.args[3:]): done.stdout + done.stderr for done in runs},
        **{str(path): path.read_text(errors="replace") for path in files if path not in inputs},
        "the history": ascii([store.rows(None), stored]),
        "GitHub": ascii([hub.comments, hub.inline, decode_state(hub.summary)]),
        "Python": ascii(posted),
        "MCP": ascii(answered),
    }
    assert [(where, each) for where, text in outputs.items() for each in planted if each[:20] in text] == []


def test_a_secret_near_a_finding_is_found_however_large_the_diff(here, monkeypatch):
    monkeypatch.setattr("riverceval.redaction.DIFF_CHARACTERS", 100)
    here.write("big.diff", added("src/job.py", *["filler()"] * 500, 'password = "made-up-value-1"', "use(password)"))
    here.write("said.txt", "src/job.py:502: It uses made-up-value-1")
    run_review(diff="big.diff", tools={"t": "cat said.txt"}, recordings="tapes", format="html=page.html")
    assert "<i>502</i><code>use(password)" in here.read("page.html")
    assert "made-up" not in here.read("page.html") + next(here.root.glob("tapes/*/*")).read_text()


def test_a_token_in_the_name_of_a_case_is_hidden_and_the_case_still_compares(project):
    one, other, harmless = f"ghp_{VALUE}", f"ghp_{VALUE}b2", "npm_install_without_a_lock_2"
    project.cases(*({"name": name, "expected": []} for name in (one, other, harmless)))
    commit_all(project.root)
    command = (*EVAL, "--reviewer", "heuristic")
    run = project.json(*command, "--out", "run.json", "-o", "html=run.html")
    first, second, third = (case["name"] for case in run["reviewers"][0]["cases"])
    assert first.startswith("[hidden ") and first != second and third == harmless
    project.write("older.json", project.read("run.json").replace(first, one))
    shown = [project.read("run.json"), project.read("run.html"), project.run("triage", "run.json").stdout]
    assert "3 findings left" in shown[-1]
    for comparison in ("--compare", "older.json"), ("--against", "main"):
        shown.append(project.run(*command, *comparison).stdout)
        assert "not compared" not in shown[-1].lower()
    assert not any(VALUE in text for text in shown)


def test_a_secret_in_a_context_reaches_neither_a_verdicts_recording_nor_a_former_case(project, model):
    quoting = {"context": f'password = "{VALUE}"', "rubric": ["It is polite."]}
    project.cases({"expected": [SPOT]}, quoting)
    commit_all(project.root)
    project.cases({"expected": [SPOT]})
    project.write("skills/no-sleep/SKILL.md", project.read("skills/no-sleep/SKILL.md") + "Be brief.\n")
    review = json.dumps([{**SPOT, "message": f"It uses {VALUE}."}])
    verdict = json.dumps({"rubric": [{"pass": True, "reason": f"It names {VALUE}."}]})
    model.answer = lambda prompt: verdict if "It is polite." in prompt else review if VALUE in prompt else "[]"
    calls = ("--reviewer", "openai:m", "--judge", "openai:j", "--recordings", "recorded")
    run = project.run(*EVAL, *calls, "--against", "main", "--json", env=model.env).stdout
    assert "It names [hidden]." in run and VALUE not in run
    assert not any(VALUE in path.read_text() for path in project.root.glob("recorded/*/*.json"))
