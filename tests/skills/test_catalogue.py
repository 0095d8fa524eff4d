"""Further spellings for the built-in rules: what each must catch, and the safe code that looks like it."""

import json
import subprocess
import sys
from typing import NamedTuple

import pytest


class Sample(NamedTuple):
    skill: str
    path: str
    code: str
    rule: str | None


def fires(skill, rule, path, *codes):
    return [Sample(skill, path, code, rule) for code in codes]


def silent(skill, path, *codes):
    return [Sample(skill, path, code, None) for code in codes]


SECURITY = "security-basic"
WORKFLOWS = "workflow-security"
ERRORS = "logging-observability"
WORKFLOW = ".github/workflows/ci.yml"

# Token shapes are put together here, so that no scanner takes this file for a leak.
FILLER = "a1B2c3"

SAMPLES = [
    *fires(
        SECURITY,
        "known-token",
        "app.py",
        f'login("{"ghp_" + FILLER * 6}")',
        f'GITHUB_TOKEN = "{"github_pat_" + FILLER * 12}"',
        f'stripe.api_key = "{"sk_live_" + FILLER * 4}"',
        f'Client("{"xoxb-" + "1234-" + FILLER * 4}")',
        f'Client("{"sk-proj-" + FILLER * 8}")',
        f'url = "https://maps.example.com/?key={"AIza" + (FILLER * 6)[:35]}"',
    ),
    *fires(SECURITY, "known-token", "deploy/id.pem", "-----BEGIN RSA " + "PRIVATE KEY-----"),
    *fires(SECURITY, "known-token", ".npmrc", "//registry.example.com/:_authToken=" + "npm_" + FILLER * 6),
    *fires(
        SECURITY,
        "secret-literal",
        "app.ts",
        "const apiKey: string = 'dummy0000dummy1111';",
        "const options = { clientSecret: `dummy0000dummy1111` };",
        "const JWT_SECRET = 'dummy-signing-words';",
        "headers.Authorization = 'Bearer dummy0000dummy1111';",
        "const headers = { 'X-Api-Key': 'dummy0000dummy1111' };",
    ),
    *fires(
        SECURITY,
        "secret-literal",
        "app.py",
        'app.config["SECRET_KEY"] = "dummy-signing-words"',
        'connect(user="shop", password="dummy123")',
        'DB_PASSWORD = "DummyP@ssw0rd!"',
        'AWS_SECRET_ACCESS_KEY = "dummy/0000+dummy/1111"',
        'token: str | None = "dummy0000dummy1111"',
        'API_TOKEN = "dummyDUMMYdummyDUMMYdummyDUMMY"',
    ),
    *fires(
        SECURITY,
        "secret-literal",
        "app.go",
        'const apiToken string = "dummy0000dummy1111"',
        'var signingKey = []byte("dummy0000dummy1111")',
        '\tPassword:   "dummy-pass-0000",',
    ),
    *silent(SECURITY, "app.ts", "password: 'passwordRequired',", "const id = ok ? token : 'anonymous-user-1';"),
    *silent(SECURITY, "package.json", '"jsonwebtoken": "9.0.0-beta.12",'),
    *fires(SECURITY, "secret-literal", "app.yaml", 'api_key: "dummy0000dummy1111"'),
    *fires(SECURITY, "secret-setting", ".env", "export API_KEY=dummy0000dummy1111", "DB_PASS=dummy0000dummy1111"),
    *fires(SECURITY, "secret-setting", ".npmrc", "//registry.example.com/:_authToken=dummy0000dummy1111"),
    *silent(SECURITY, "src/app.environment.ts", "// value = eval(text)"),
    *silent(SECURITY, ".env.ts", "  apiToken: settings_v2_value"),
    *silent(SECURITY, "DockerfileParser.py", "token = first_of_line2"),
    *fires(SECURITY, "secret-setting", "Dockerfile", "ENV API_TOKEN=dummy0000dummy1111"),
    *silent(
        SECURITY,
        "app.py",
        'token = os.environ["SERVICE_TOKEN_2"]',
        'password = os.getenv("DB_PASSWORD", "")',
        'PASSWORD = "DATABASE_PASSWORD"',
        'ENV_TOKEN = "SERVICE_TOKEN_V2"',
        'PASSWORD_FIELD = "user_password_1"',
        'RESET_PASSWORD = "reset_password"',
        'private_key = "/etc/ssl/private/site2.pem"',
        'private_key = "keys/site2.pem"',
        'pad_token = "<extra_id_0000>"',
        'next_page_token = "dummy0000dummy1111"',
        'token = f"{prefix}-0000-{suffix}"',
        'labels = {"password": "Enter your password"}',
        'name = "task-runner-0000000000000000000000000000000000"',
    ),
    *silent(
        SECURITY,
        "app.yaml",
        "token: ${{ secrets.RELEASE_TOKEN }}",
        "secretName: site-tls-2024-01",
        "existingSecret: postgres-credentials",
        "password: changeme-123",
        "password: !vault |",
        "id-token: write",
        "secretKey: database-url-primary",
    ),
    *fires(
        SECURITY,
        "sql-injection",
        "app.py",
        'cur.execute("SELECT * FROM users WHERE id = %s" % user_id)',
        'cur.execute("SELECT * FROM users WHERE id = {}".format(user_id))',
        'cur.execute("SELECT * FROM users WHERE name = \'" + name + "\'")',
        'cur.execute(f"UPDATE users SET name = {name!r}")',
        "cur.execute(f\"INSERT INTO users (id, name) VALUES (1, '{name}')\")",
        'cur.execute(f"""select * from users where id={user_id}""")',
        'cur.execute(f"SELECT * FROM users ORDER BY {column}")',
        "query += f\" AND name LIKE '%{term}%'\"",
    ),
    *fires(
        SECURITY,
        "sql-injection",
        "app.js",
        "db.query('SELECT * FROM users WHERE id = ' + req.params.id);",
        "return `SELECT * FROM users WHERE name = '${name}'`;",
        "db.query(`SELECT * FROM ${table} WHERE id IN (${ids.join(',')})`);",
    ),
    *fires(
        SECURITY,
        "sql-injection",
        "app.go",
        'db.Query("SELECT * FROM users WHERE id = " + id)',
        'db.Exec(fmt.Sprintf("DELETE FROM users WHERE id = %s", id))',
        "q := fmt.Sprintf(`SELECT * FROM users WHERE name = '%v'`, name)",
    ),
    *silent(
        SECURITY,
        "app.py",
        'cur.execute("SELECT * FROM users WHERE name LIKE %s", ("%" + term + "%",))',
        'cur.execute(f"SELECT * FROM {table} WHERE id = :id", params={"id": 1})',
        'cur.execute(sql.SQL("SELECT * FROM users WHERE id = {}").format(sql.Literal(1)))',
        'cur.execute(f"SELECT * FROM users LIMIT {PAGE_SIZE}")',
        'cur.execute("SELECT * FROM users WHERE id IN (%s)" % ",".join("?" * len(ids)), ids)',
        'print(f"Select a user from the list of {count}")',
    ),
    *silent(
        SECURITY,
        "app.ts",
        "db.query('SELECT * FROM users WHERE id = $1', [id]);",
        "prisma.$queryRaw<User[]>`SELECT * FROM users WHERE id = ${id}`;",
        "message = `Delete from cart <b>${name}</b>`;",
        "query += ` AND name = $${values.length}`;",
    ),
    *silent(SECURITY, "app.go", 'q := fmt.Sprintf("SELECT * FROM %s WHERE id = $%d LIMIT %d", table, n, limit)'),
    *silent(
        SECURITY,
        "app.go",
        'q := "SELECT a FROM t WHERE b = " + slot(1) + " AND c = " + slot(2)',
        'q := "SELECT a FROM t WHERE b = "+s.dialect.Placeholder(len(args))+" LIMIT "+p(2)',
        'q := "UPDATE t SET a = " + bind(name) + ", b = " + slot(i+1)',
        'q := "INSERT INTO t VALUES (" + slot(1) + ", " + slot(2) + ")"',
        'q := "SELECT a FROM t WHERE b IN (" + placeholders + ")"',
        'q := "SELECT a FROM t WHERE b IN (" + strings.Join(marks, ",") + ")"',
        'q := "SELECT a FROM t WHERE b IN (" + strings.TrimSuffix(strings.Repeat("?,", n), ",") + ")"',
        'q := "SELECT a FROM t WHERE b = " + fmt.Sprintf("$%d", n)',
        "q := `SELECT a FROM t WHERE b = ` + slot(1) + ` AND c = $` + strconv.Itoa(n)",
        'q := fmt.Sprintf("SELECT a FROM t WHERE b = %s AND c = %s", slot(1), slot(2))',
        'q := fmt.Sprintf("SELECT a FROM %s WHERE b IN (%s) LIMIT %d", table, strings.Join(idMarks, ", "), limit)',
    ),
    *fires(
        SECURITY,
        "sql-injection",
        "app.go",
        'q := "SELECT a FROM t WHERE b = " + slot',
        'q := "SELECT a FROM t WHERE b = " + slot(name)',
        'q := "SELECT a FROM t WHERE b = " + flag.Arg(1)',
        'q := "SELECT a FROM t WHERE b = " + c.Param("b")',
        'q := "SELECT a FROM bookmarks WHERE b = " + remarks',
        'q := "SELECT a FROM t WHERE b = \'" + placeholder + "\'"',
        'q := "SELECT a FROM t WHERE b = " + slot(1) + " and c = " + shelf',
        'q := "SELECT a FROM t WHERE b = " + shelf + " AND c IN (" + placeholders + ")"',
        'q := "UPDATE t SET a = " + slot(1) + ", b = " + name + " WHERE c = " + slot(2)',
        'q := "INSERT INTO t VALUES (" + slot(1) + ", " + name + ")"',
        'q := "SELECT a FROM t WHERE b IN (" + placeholders + ", " + extra + ")"',
        'q := "SELECT a FROM t WHERE b IN (" + strings.Join(ids, ",") + ")"',
        'q := "SELECT a FROM t WHERE b = " + fmt.Sprintf("%s", name)',
        'q := fmt.Sprintf("SELECT a FROM t WHERE b = %s AND c = %s", slot(1), name)',
        'q := fmt.Sprintf("SELECT a FROM t WHERE b = %s AND c IN (%s)", name, placeholders)',
    ),
    *silent(
        SECURITY,
        "app.py",
        'q = "SELECT a FROM t WHERE b IN (" + ",".join("?" * n) + ")"',
        'q = "SELECT a FROM t WHERE b IN (" + ", ".join(["%s"] * len(ids)) + ")"',
        'q = "SELECT a FROM t WHERE b IN (" + ", ".join(f"${i + 1}" for i in range(n)) + ")"',
        "q = f\"SELECT a FROM t WHERE b IN ({','.join('?' for _ in ids)}) AND c = {self.ph}\"",
        "q = f\"SELECT a FROM t WHERE b IN ({', '.join('%s' for _ in ids)}) AND c = %s\"",
        'q = f"INSERT INTO t VALUES (${n}, :{column})"',
        'q = "SELECT a FROM t WHERE b IN (%s) AND c = %%s" % question_marks',
        'q = "INSERT INTO %s (%s) VALUES (%s)" % (table, columns, ", ".join("?" * n))',
        'q = "SELECT a FROM t WHERE b IN ({}) AND c = %s".format(",".join(["%s"] * n))',
        'q = "SELECT a FROM t WHERE b IN ({ids})".format(ids=",".join("?" * n))',
        'q = "SELECT a FROM t WHERE b IN ({placeholders})".format(**parts)',
        'q = f"""\nINSERT INTO t\nVALUES ({marks})\n"""',
    ),
    *fires(
        SECURITY,
        "sql-injection",
        "app.py",
        "q = f\"SELECT a FROM t WHERE b IN ({','.join('?' * n)}) AND c = {name}\"",
        'q = "SELECT a FROM t WHERE b IN (" + ",".join(ids) + ")"',
        'q = "SELECT a FROM t WHERE b = " + match.group(1)',
        'q = "SELECT a FROM t WHERE b IN (%s) AND c = %s" % (marks, name)',
        'q = "SELECT a FROM t WHERE b = %(b)s" % {"b": name}',
        'q = "SELECT a FROM t WHERE b IN ({marks}) AND c = {c}".format(marks=marks, c=name)',
    ),
    *silent(
        SECURITY,
        "app.ts",
        "q = `SELECT a FROM t WHERE b IN (${ids.map(() => '?').join(',')})`;",
        "q = `SELECT a FROM t WHERE b IN (${ids.map((_, i) => `$${i + 1}`).join(', ')})`;",
        "q = 'SELECT a FROM t WHERE b IN (' + ids.map((_, i) => '$' + (i + 1)).join() + ')';",
        "q = `INSERT INTO t VALUES (${Array(n).fill('?').join()})`;",
        "q = `INSERT INTO t VALUES (${slot(1)}, $${n})`;",
        "q = `\nSELECT a FROM t\nWHERE b = ${slot(1)}\n`;",
    ),
    *fires(
        SECURITY,
        "sql-injection",
        "app.ts",
        "q = `SELECT a FROM t WHERE b IN (${placeholders.join(',')}) AND c = ${name}`;",
        "q = `SELECT a FROM t WHERE b IN (${ids.map((id) => `'${id}'`).join(',')})`;",
        "q = `SELECT a FROM t WHERE b = ${req.query.placeholder}`;",
    ),
    *fires(SECURITY, "sql-injection-multiline", "app.ts", "q = `\nWHERE b = ${slot(1)} AND c = ${name}\n`;"),
    *fires(
        SECURITY,
        "shell-python",
        "app.py",
        "subprocess.check_output(command, shell=True)",
        'subprocess.call("ping " + host, shell=True)',
        'os.popen("cat %s" % name)',
        "subprocess.run(\n    command,\n    shell=True,\n)",
    ),
    *fires(
        SECURITY,
        "shell-js",
        "app.js",
        "child_process.exec('ping ' + host, done);",
        "require('child_process').execSync(`rm -r ${folder}`);",
        "spawn(`ls ${folder}`, { shell: true });",
    ),
    *fires(SECURITY, "shell-dash-c", "app.go", 'exec.CommandContext(ctx, "/bin/sh", "-c", fmt.Sprintf("ls %s", dir))'),
    *fires(SECURITY, "shell-dash-c", "app.js", "spawn('bash', ['-c', `ls ${folder}`]);"),
    *silent(SECURITY, "app.py", 'os.system("clear")', "run(command, shell=False)"),
    *silent(SECURITY, "app.js", "const match = /a(b)/.exec(`${text}`);", "db.exec(`VACUUM ${name}`);"),
    *fires(SECURITY, "eval-js", "app.js", "return eval('(' + text + ')');", "const f = new Function('x', body);"),
    *fires(SECURITY, "eval-python", "app.py", "exec(source)", 'return eval(f"{a} + {b}")', "print(eval(text))"),
    *silent(SECURITY, "app.py", "def eval(self, batch):", "session.exec(select(User))", 'hint = "no eval(text)"'),
    *silent(SECURITY, "app.js", "await page.$eval(selector, read);", "  eval(scope) {"),
    *fires(
        SECURITY,
        "html-sink",
        "app.js",
        "node.innerHTML += '<li>' + name + '</li>';",
        "node.insertAdjacentHTML('beforeend', row);",
        "document.write(location.hash);",
        "res.send(`<h1>Hello ${req.query.name}</h1>`);",
    ),
    *fires(SECURITY, "html-sink", "app.py", 'return mark_safe(f"<b>{name}</b>")'),
    *fires(SECURITY, "html-sink", "app.go", "page.Body = template.HTML(comment)"),
    *fires(SECURITY, "html-sink", "App.vue", '<p v-html="comment"></p>'),
    *silent(SECURITY, "app.js", "if (node.innerHTML === before) return;", "node.innerHTML = '<hr>';"),
    *fires(
        SECURITY,
        "tls-off",
        "app.py",
        "session.verify = False",
        "context.verify_mode = ssl.CERT_NONE",
        "context = ssl._create_unverified_context()",
    ),
    *fires(SECURITY, "tls-off", "app.js", "process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0';"),
    *fires(SECURITY, "tls-off", "install.sh", "curl -fsSk https://example.com/setup"),
    *silent(SECURITY, "app.py", "if context.verify_mode == ssl.CERT_NONE:"),
    *fires(SECURITY, "weak-hash", "app.js", "crypto.createHash('sha1').update(password);"),
    *fires(SECURITY, "weak-hash", "app.go", "sum := md5.Sum([]byte(password))"),
    *silent(SECURITY, "app.js", "const etag = createHash('md5').update(body).digest('hex');"),
    *fires(
        SECURITY, "eval-js", "app.js", 'log("a = eval(b)", eval(text));', "const quote = /'/, a = eval(b), c = 'd';"
    ),
    *silent(SECURITY, "bundle.js", 'a="b = eval(c)";' * 40_000),
    *fires(SECURITY, "eval-js", "App.vue", '<a @click="total = eval(text)">Add</a>'),
    *fires(SECURITY, "html-sink", "app.js", """template: '<p v-html="comment"></p>',"""),
    *fires(SECURITY, "tls-off", "app.json", '"rejectUnauthorized": false', '"a": "NODE_TLS_REJECT_UNAUTHORIZED=0 b"'),
    *fires(SECURITY, "tls-off", "app.py", 'FETCH = "curl -k https://example.com/setup"'),
    *silent(SECURITY, "app.go", 'log.Print("InsecureSkipVerify: true is not allowed")'),
    *silent(
        SECURITY,
        "app.py",
        "eval(text)  # nosec",
        "eval(text)#nosec: B307",
        "eval(text)  # type: ignore  # nosec B307",
        "os.system(\n    command\n)  # nosec",
        "run(command,  # nosec\n    shell=True)",
    ),
    *fires(
        SECURITY,
        "eval-python",
        "app.py",
        'eval(text + "# nosec")',
        "eval(nanoseconds)  # in nanoseconds",
        "eval(text)  # noqa: E501, SIM102",
        "# nosec\neval(text)",
        "assert ready  # nosec\neval(text)",
        "def total():  # nosec\n    eval(text)",
        "add(\n    first,  # nosec\n    eval(text),\n)",
    ),
    *fires(
        SECURITY,
        "weak-hash",
        "app.go",
        "md5.Sum(data) //nolint:errcheck // not gosec",
        "open(path) // #nosec G304\nmd5.Sum(data)",
        "// #nosec\n\nmd5.Sum(data)",
        "// #nosec G114\nhandle(path, func() {\n\tmd5.Sum(data)\n})",
    ),
    *fires(SECURITY, "eval-js", "app.js", "eval(text); // eslint-disable-line max-len"),
    *fires(WORKFLOWS, "privileged-trigger", WORKFLOW, "on: pull_request_target", "on:\n  - pull_request_target"),
    *fires(
        WORKFLOWS,
        "script-injection",
        WORKFLOW,
        "run: echo ${{ github.event.comment.body }}",
        "run: git checkout ${{github.event.pull_request.head.ref}}",
        "run: echo '${{ github.event.commits[0].message }}'",
        "script: |\n  const title = '${{ github.event.issue.title }}';",
    ),
    *silent(
        WORKFLOWS,
        WORKFLOW,
        "if: github.event_name == 'pull_request_target'",
        "if: ${{ contains(github.event.comment.body, '/deploy') }}",
        "group: ci-${{ github.head_ref || github.run_id }}",
        "run: git diff ${{ github.event.pull_request.base.sha }}",
        "permissions: read-all",
    ),
    *fires(
        ERRORS, "silent-catch", "app.js", "try { save(); } catch {}", "}\ncatch (e) {\n  // ignore\n  return [];\n}"
    ),
    *fires(
        ERRORS,
        "silent-rejection",
        "app.js",
        "save().catch(function () {});",
        "save().catch(_ => { });",
        "save().catch(() => undefined);",
    ),
    *fires(ERRORS, "silent-except", "app.py", "except: pass", "except Exception as error:\n    return None"),
    *fires(ERRORS, "dropped-error", "app.go", "if err != nil { return nil }", "if err != nil {\n}"),
    *silent(ERRORS, "app.js", "} catch (e) {\n  throw e;\n}", "save().catch(report);", "} catch (e) { next(e); }"),
    *silent(ERRORS, "app.py", "except KeyError:\n    pass", "except Exception:\n    undo()\n    raise"),
    *silent(ERRORS, "app.go", "if err != nil {\n\treturn nil, err\n}", "if err != nil {\n\treturn 0, false\n}"),
    *silent(ERRORS, "app.go", "if err != nil {\n\treturn nil //nolint:nilerr\n}"),
    *fires("typescript-strict", "ts-suppression", "App.tsx", "// @ts-nocheck", "{/* @ts-expect-error */}"),
    *fires("typescript-strict", "cast-to-any", "app.ts", "const rows = data as any[];", "send(body as any)"),
    *fires(SECURITY, "secret-literal", "app.py", 'API_KEY = "not-a-real-secret-value"', f'SHOP_KEY = "{"a1" * 10}"'),
    *silent(SECURITY, "app.py", 'CACHE_KEY = "user-profile-settings-v2"', f'PUBLIC_KEY = "{"a1" * 10}"'),
    *fires(SECURITY, "secret-literal", "app.js", f'shopKey = "{"a1" * 12}"', f'SECRET_KEY_BASE = "{"a1" * 12}"'),
    *fires(SECURITY, "shell-python", "app.py", "    shell=True  # the command has a pipe"),
    *fires(SECURITY, "eval-python", "app.py", "for row in eval(text):"),
    *fires("python-typing", "blanket-ignore", "app.py", "x = f()  # type:ignore  # noqa"),
    *fires("leftovers", "debugger-js", "app.ts", "if (broken) debugger", "const stop = () => { debugger; };"),
    *fires("leftovers", "debugger-python", "app.py", "ipdb.set_trace()", "if broken: breakpoint()"),
    *silent("leftovers", "README.md", "Install\n======="),
    *silent("leftovers", "app.py", "def breakpoint():"),
    *fires("test-existence", "untested-logic", "app.go", "\tswitch kind {", '\tpanic("no such kind")'),
    *fires("test-existence", "untested-logic", "app.py", "    elif count > 1:", "    raise errors.NotFound(key)"),
    *fires("test-existence", "untested-logic", "app.js", "} else if (late) {", "throw new Error('late');"),
    *silent("test-existence", "app.py", "# if count > 1:", "if TYPE_CHECKING:", "if the list is empty, stop."),
    *fires("flaky-tests", "focused-test", "a.test.js", "fit('adds', check);", "test.describe.only('cart', suite);"),
    *fires("flaky-tests", "skipped-test", "a.test.js", "xit('adds', check);", "describe.skip('cart', suite);"),
    *fires("flaky-tests", "skipped-test", "test_a.py", '@unittest.skip("later")'),
    *fires("flaky-tests", "fixed-sleep", "a.test.js", "await new Promise((r) => setTimeout(r, 50));", "cy.wait(500);"),
    *fires("flaky-tests", "fixed-sleep", "a_test.go", "\ttime.Sleep(100 * time.Millisecond)"),
    *fires("flaky-tests", "real-clock", "a.test.js", "expect(order.created).toBe(Date.now());"),
    *silent("flaky-tests", "a.test.js", "cy.wait('@orders');", "it.skipIf(isWindows)('links', check);"),
    *silent("flaky-tests", "test_a.py", '@unittest.skipUnless(HAS_SSL, "no ssl")', "await asyncio.sleep(0)"),
]


def as_diff(sample):
    lines = sample.code.split("\n")
    header = f"--- /dev/null\n+++ b/{sample.path}\n@@ -0,0 +1,{len(lines)} @@\n"
    return header + "".join(f"+{line}\n" for line in lines)


@pytest.fixture(scope="module")
def rules_fired(tmp_path_factory):
    """The rules that each sample trips, from one run over them all."""
    folder = tmp_path_factory.mktemp("catalogue")
    cases = []
    for number, sample in enumerate(SAMPLES):
        (folder / f"{number}.diff").write_text(as_diff(sample), encoding="utf-8")
        cases.append({"name": str(number), "diffFile": f"{number}.diff", "planSkills": [sample.skill]})
    (folder / "cases.json").write_text(json.dumps(cases), encoding="utf-8")
    command = [sys.executable, "-m", "riverceval", "fixtures", "--json", "--skills", "builtin", "--cases", str(folder)]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert process.returncode in (0, 1), process.stderr
    results = json.loads(process.stdout)["reviewers"][0]["cases"]
    return {
        sample: [finding["rule"] for finding in result["findings"]]
        for sample, result in zip(SAMPLES, results, strict=True)
    }


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: f"{sample.rule or 'silent'}-{sample.path}")
def test_sample_trips_its_rule_and_no_other(rules_fired, sample):
    assert rules_fired[sample] == ([sample.rule] if sample.rule else [])
