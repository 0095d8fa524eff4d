"""The HTML report, in a real browser."""

import itertools
import json
import re
import shlex

import pytest

from riverceval import run_eval

from support import CHECK, EVAL, SPOT, Project, added, commit_all, git

ODD_NAME = "a & b #1 = 50% 日本語"
LONG = "\n".join(f"line {number} of a long reply" for number in range(300))


def found(line=2, **more):
    return {**SPOT, "line": line, "message": f"something at line {line}", **more}


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """Two reviewers on six cases, of which two are held out."""
    project = Project(tmp_path_factory.mktemp("scored"))
    project.write("wide.diff", added("src/job.py", "x" * 300, "sleep(1)", *[f"step({n})" for n in range(3, 31)]))
    leak, race = ({**SPOT, "category": category} for category in ("leak", "race"))
    project.cases(
        {"name": "both find it", "expected": [leak]},
        {"name": ODD_NAME, "diffFile": "wide.diff", "expected": [{**race, "minSeverity": "high"}, {**leak, "line": 9}]},
        {"name": "only alpha", "expected": [race]},
        {"name": "n" * 200, "expected": []},
        *({"name": f"secret {number}", "heldOut": True, "expected": [leak]} for number in range(2)),
    )
    shared = {"both find it": [found()], "n" * 200: [], "secret 0": [found()]}
    alpha = {ODD_NAME: [found(severity="high", rule="waits", message=LONG), found(9)], "only alpha": [found()]}
    beta = {ODD_NAME: [found(severity="low"), found(9), found(9, message="again"), found(25)], "only alpha": []}
    reviewers = project.saved(shared | beta | {"secret 1": []}, "beta")
    reviewers += project.saved(shared | alpha | {"secret 1": [found()]}, "alpha")
    reviewers = [word.replace("saved:", f"{word[6:]}=saved:") for word in reviewers]
    project.run(*EVAL, *reviewers, "--out", "run.json", "-o", "html=page.html")
    return project.root / "page.html"


def names(page):
    return page.locator(".case:visible .name").all_text_contents()


def counts(page):
    return [" ".join(text.split()) for text in page.locator("label:has([name=status])").all_inner_texts()]


def test_the_answer_comes_first_and_the_leader_heads_the_scorecard(show, scored):
    page = show(scored)
    assert page.inner_text("h1").startswith("alpha leads beta by 50.0 points of F1, which could be chance")
    assert page.locator(".card").first.locator("tbody th").all_inner_texts()[:2] == ["alpha", "beta"]
    assert page.locator(".plot .dot").count() == 3
    bars = page.locator(".card").first.locator(".bar i")
    assert len(set(bars.evaluate_all("bars => bars.map(bar => getComputedStyle(bar).backgroundColor)"))) == 3


def test_counts_agree_with_the_run_for_each_reviewer_and_take_in_held_out_cases(show, scored):
    page = show(scored)
    assert counts(page) == ["All 6", "Failed 3", "Passed 3"]
    page.check("[name=reviewer][value=alpha]")
    assert counts(page) == ["All 6", "Failed 0", "Passed 6"]
    assert "secret" not in page.content()


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("status=fail", [ODD_NAME, "only alpha"]),
        ("status=fail&reviewer=alpha", []),
        ("category=leak", [ODD_NAME, "both find it"]),
        ("problem=near-miss", [ODD_NAME]),
        ("problem=not-found&category=leak", []),
        ("problem=not-found&category=race", ["only alpha"]),
        ("problem=missed&category=race", [ODD_NAME, "only alpha"]),
        ("problem=missed&category=leak", []),
        ("problem=missed-by-all", []),
        ("problem=missed-by-all&reviewer=beta", [ODD_NAME, "only alpha"]),
        ("problem=missed-by-all&reviewer=beta&reviewer=alpha", []),
        ("words=step(17)", [ODD_NAME]),
        ("words=IT+both", ["both find it"]),
        ("words=reply+long", [ODD_NAME]),
        ("words=reply+long&reviewer=beta", []),
        ("reviewer=nobody&status=odd&case=gone&words=only", ["only alpha"]),
    ],
)
def test_a_link_brings_its_filters(show, scored, address, shown):
    assert names(show(scored, address)) == shown


def test_a_reload_and_back_keep_the_filter_and_the_open_case(show, scored):
    page = show(scored)
    page.check("[value=fail]")
    page.keyboard.press("/")
    page.keyboard.type("b 50%")
    page.locator(".case:visible > summary").press("Enter")
    page.reload()
    assert page.locator(".case[open] .name").all_text_contents() == names(page) == [ODD_NAME]
    page.go_back()
    assert (page.locator(".case[open]").count(), names(page)) == (0, [ODD_NAME])
    page.go_back()
    assert (page.input_value("[name=words]"), len(names(page))) == ("", 2)
    page.go_back()
    assert len(names(page)) == 4


def test_the_address_keeps_every_open_case_and_those_that_were_closed(show, scored, project):
    page = show(scored)
    for name in "only alpha", "both find it", ODD_NAME, ODD_NAME:
        page.get_by_text(name, exact=True).click()
    page.reload()
    assert page.locator(".case[open] .name").all_text_contents() == ["only alpha", "both find it"]
    project.run(*EVAL, *project.saved({"c0": []}), "-o", "html=page.html")
    page = show(project.root / "page.html")
    page.click(".case[open] > summary")
    page.reload()
    assert page.locator(".case[open]").count() == 0


def test_any_set_of_reviewers_sees_each_defect_with_its_findings_and_why_it_was_missed(show, project):
    project.cases({"expected": [{**SPOT, "tolerance": 1}]})
    said = {"a": [found(1), found(3)], "b": [found(5)], "c": [], "d": "no review"}
    reviewers = [
        word for name in said for word in ("--reviewer", f"{name}={project.saved({'c0': said[name]}, name)[1]}")
    ]
    project.run(*EVAL, *reviewers, "-o", "html=page.html", code=3)
    page = show(project.root / "page.html")
    assert page.locator(".defect .remark .who").all_inner_texts() == ["a", "a", "b"]
    assert page.locator(".case [title]").count() == 0
    for name in "bc":
        page.check(f"[name=reviewer][value={name}]")
    page.select_option("[name=problem]", "missed-by-all")
    page.reload()
    assert (names(page), page.inner_text(".worst").strip()) == (["c0"], "✕ FAIL")
    assert [text.strip() for text in page.locator(".chips:visible").all_inner_texts()] == [
        "✕ Missed c nothing was flagged in that file",
        "≈ Nearly found b",
    ]
    project.run(*EVAL, *reviewers, "--out", "run.json", code=3)
    project.run("compare", "run.json", "-o", "html=page.html", code=3)
    assert counts(show(project.root / "page.html"))[:2] == ["All 1", "Errors 1"]


def test_only_a_plain_web_address_is_a_link_and_no_path_climbs(here, monkeypatch):
    address = "https://github.com/octo/app/pull/7"
    odd = ["javascript:alert(1)//https://a.b/c", "https://me@a.b/c", 'https://a.b/c"onclick="x']
    here.cases(*({"name": name, "expected": [SPOT]} for name in (address, *odd)))
    here.write("riverceval.toml", "")
    monkeypatch.chdir(here.root / "skills/no-sleep")
    run_eval("../../cases.json", reviewers="heuristic", format=["html=page.html", "markdown=page.md"])
    page = here.read("skills/no-sleep/page.html")
    assert re.findall(r'<a href="(.*?)"', page) == [address]
    assert "<code>cases.json:3</code>" in page and "../" not in page + here.read("skills/no-sleep/page.md")


@pytest.mark.parametrize(
    ("origin", "links"),
    [
        ("git@github.com:octo/app.git", ["https://github.com/octo/app/pull/12"]),
        ("https://me:word@github.com/octo/app", ["https://github.com/octo/app/pull/12"]),
        ("https://example.invalid/github.com/octo/app", []),
    ],
)
def test_a_mined_case_links_to_the_pull_request_that_its_commit_names(here, origin, links):
    commit_all(here.root)
    git(here.root, "remote", "add", "origin", origin)
    for subject in "Wait (#3) for the job (#12)", "Fix the wait":
        here.write("src/job.py", f"# {subject}\n")
        git(here.root, "add", "src")
        git(here.root, "commit", "-qm", subject)
    faulty, fix = git(here.root, "rev-parse", "HEAD~", "HEAD").decode().split()
    case = {"name": "renamed", "repo": ".", "commit": faulty, "expected": [{**SPOT, "line": 1, "fixedBy": fix}]}
    here.write("cases.json", json.dumps([case]))
    run_eval("cases.json", reviewers="heuristic", format=["html=page.html"])
    assert re.findall(r'<a href="(.*?)"', here.read("page.html")) == links
    assert '<span class="add">+# Fix the wait' in here.read("page.html")


def test_the_search_finds_code_that_the_page_leaves_out(show, here):
    here.write("long.diff", added("src/job.py", *["filler"] * 300, "go(<far>)") + added("src/late.py", "pass"))
    here.cases({"diffFile": "long.diff", "expected": [SPOT]}, {"expected": [SPOT]})
    run_eval("cases.json", reviewers="heuristic", format=["html=page.html"])
    page = show(here.root / "page.html", "words=go(<far+late.py&case=")
    assert names(page) == ["c0"]


def test_a_case_has_one_diff_with_every_finding_at_its_line_and_in_full(show, scored):
    page = show(scored, "problem=duplicate")
    page.click(".case:visible > summary")
    case = page.locator(".case[open]")
    marks = case.locator(".remark").evaluate_all(
        """marks => marks.map(mark => [mark.closest(".line-notes").previousElementSibling.firstChild.textContent,
            ...mark.querySelector(".head").textContent.split(" ").slice(1)].join(" "))"""
    )
    assert case.locator(".file").count() == 1
    assert marks == [
        "2 Right alpha high waits",
        "2 Near miss beta low",
        "9 Right alpha",
        "9 Right beta",
        "9 Duplicate beta",
        "25 False positive beta",
    ]
    assert case.inner_text().count("minSeverity") == 1
    long = case.locator(".long")
    folded = long.bounding_box()["height"]
    case.locator(".more summary").press("Enter")
    assert (long.inner_text(), long.bounding_box()["height"] > 10 * folded) == (LONG, True)


def test_nothing_overflows_a_phone_and_no_focus_lies_under_the_filters(show, scored):
    page = show(scored, width=360)
    page.evaluate("document.querySelectorAll('.case').forEach(node => node.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.set_viewport_size({"width": 1000, "height": 600})
    page.locator(".case > summary").last.focus()
    gap = """() => document.activeElement.getBoundingClientRect().top
        - document.querySelector(".filters").getBoundingClientRect().bottom"""
    for _ in range(5):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(gap) >= 0


def test_twelve_close_reviewers_each_get_a_readable_name_in_the_plot(show, project):
    project.cases({"expected": [{**SPOT, "line": line * 20} for line in range(1, 31)]})
    reviewers = []
    for number in range(12):
        findings = [found(line * 20) for line in range(1, 12 + number % 4)] + [found(999)] * (10 + number % 3)
        reviewers += project.saved({"c0": findings}, f"tool-{number}")
    project.run(*EVAL, *reviewers, "-o", "html=page.html")
    labels = show(project.root / "page.html").locator(".dot text")
    boxes = labels.evaluate_all("labels => labels.map(each => each.getBBox()).map(b => [b.x, b.y, b.width])")
    assert len(boxes) == 13
    for (x, y, width), (other_x, other_y, other_width) in itertools.combinations(boxes, 2):
        assert abs(y - other_y) >= 12 or x + width <= other_x + 2 or other_x + other_width <= x + 2


@pytest.mark.parametrize("saving", [("--no-save", "--out=-my run.json"), ()])
def test_the_triage_command_of_an_unlabelled_finding_works_as_it_is_copied(show, project, saving):
    project.cases({"partial": True, "expected": [SPOT]})
    reviewer = project.saved({"c0": [found(), found(5, message="the report is lost")]})
    project.run(*CHECK, *reviewer, "--no-format-check", *saving, "-o", "html=page.html")
    page = show(project.root / "page.html")
    page.locator(".unlabelled .copy").first.click()
    project.run(*shlex.split(page.evaluate("getSelection().toString()"))[1:])
    assert project.summary(*EVAL, *reviewer)["matched"] == 2


def test_a_comparison_labels_its_cases_and_shows_what_was_said_before_and_after(show, project):
    project.cases(*({"name": name, "expected": [SPOT]} for name in ("fixed", "broke", "fails", "passes")))
    before = {"fixed": [], "broke": [found(message="old words")], "fails": [], "passes": [found()]}
    project.run(*EVAL, *project.saved(before), "--out", "before.json")
    project.cases(*({"name": name, "expected": [SPOT]} for name in ("fixed", "broke", "fails", "passes", "new")))
    after = before | {"fixed": [found()], "broke": [found(30, message="new words")], "new": []}
    project.run(*EVAL, *project.saved(after), "--out", "after.json")
    project.run("compare", "before.json", "after.json", "-o", "html=page.html", code=1)
    page = show(project.root / "page.html", "status=fixed")
    page.click("a:text('broke')")
    assert counts(page) == ["All 5", "Broke 1", "Fixed 1", "Still failing 1", "Not compared 1", "Still passing 1"]
    assert page.locator(".case[open] .sides .text").all_inner_texts() == ["old words", "new words"]


def test_compare_puts_known_failures_last_and_gives_the_hint_of_a_live_comparison(project):
    waits = {"diffFile": "waits.diff", "expected": [SPOT]}
    project.cases({**waits, "name": "known", "knownFailure": "subtle"}, {**waits, "name": "real"}, {"expected": [SPOT]})
    project.run(*EVAL, "--reviewer", "heuristic", "--out", "before.json")
    project.rules({"pattern": "nap"})
    project.run(*EVAL, "--reviewer", "heuristic", "--out", "after.json")
    page = project.run("compare", "before.json", "after.json", "-o", "html", code=1).stdout
    assert re.findall('class="name words">(.*?)<', page) == ["c2", "real", "known"]
    assert "bring back the rule" in page and "known failure: subtle" in page


def test_the_planners_page_says_why_each_skill_was_left_out(show, project):
    project.write("docs.diff", added("README.md", "words"))
    project.plans({"diffFile": "../docs.diff"})
    project.run("planner", "plans", "-o", "html=page.html", code=1)
    page = show(project.root / "page.html")
    assert "selected: no skill" in page.inner_text(".case")
    assert "no-sleep" in page.inner_text(".left-out li")


def test_the_file_with_the_defect_comes_first(here):
    here.write("sleeps.diff", added("README.md", "words") + added("src/job.py", "start()", "sleep(5)"))
    here.cases({"expected": [SPOT]})
    run_eval("cases.json", reviewers="heuristic", format=["html=page.html"])
    assert re.findall('<h3 class="words">(.*?)<', here.read("page.html")) == ["src/job.py", "README.md"]


def test_a_flood_of_findings_never_pushes_out_a_known_defect(project):
    project.cases({"expected": [{**SPOT, "line": 10 * line, "summary": f"known {line}."} for line in range(1, 151)]})
    flood = [found(1500), *(found(5000 + line) for line in range(500))]
    page = project.run(*EVAL, *project.saved({"c0": flood}), "-o", "html").stdout
    assert (page.count('class="mark defect'), page.count('class="mark remark matched')) == (150, 1)
    assert "And 400 more findings" in page


def test_a_long_diff_keeps_its_marked_lines_and_loses_its_secrets(project):
    project.rules({}, {"id": "pin", "pattern": r"pin \d+", "secret": True})
    project.write(
        "sleeps.diff", added("src/job.py", "AKIAIOSFODNN7EXAMPLE", "pin 424242", *["filler"] * 5000, "sleep(9)")
    )
    page = project.run(*EVAL, "--reviewer", "heuristic", "-o", "html").stdout
    assert "<i>5003</i><code>sleep(9)" in page
    assert page.count("filler") < 250
    assert "AKIA" not in page
    assert "424242" not in page
