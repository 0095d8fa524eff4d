"""A skill is its whole folder less its answers, with the files that it names."""

import pickle
import shutil

import pytest

from riverceval.loader.skills import load_catalogue

from support import CASES, HOME, SKILL, commit_all

FOLDER = "skills/no-sleep"
PROMPTFOO = (
    "tests: [{vars: {diff: 'file://../data/in.diff'}, assert: [{type: similar, value: 'file://../data/out.md'}]}]"
)
ANSWERS = {
    "cases.yaml": "[{name: a, diffFile: data/a.diff}]",
    "data/a.diff": "a diff",
    "cases.labels.json": {"formatVersion": 1, "kind": "labels", "labels": []},
    "more/suite.yaml": CASES,
    "more/plans.json": [{"name": "p", "prompt": "x", "expectedAny": []}],
    "more/miucr.json": {"cases": [{"id": "a", "fixture": "a"}]},
    "more/martian.json": [{"url": "x", "comments": []}],
    "corpus/a/input.diff": "a diff",
    "corpus/a/expected.json": {},
    "eval/promptfoo.yaml": PROMPTFOO,
    "data/in.diff": "a diff",
    "data/out.md": "an answer",
    "fixtures/a.md": "a page",
    "golden/a.md": "an answer",
    "tapes/t-1/a.0.0123456789abcdef.json": {},
    "baseline.json": {"formatVersion": 1, "kind": "review"},
    "references/run.json": {"formatVersion": 1, "kind": "review"},
    "scripts/__pycache__/a.pyc": b"\0",
    ".DS_Store": b"\0",
    "node_modules/a/index.js": "installed",
    "inner/SKILL.md": "---\nname: inner\n---\nAnother skill.",
}


def load(folder="skills"):
    return load_catalogue([folder]).find("no-sleep")


def sent(project, text):
    project.write(f"{FOLDER}/SKILL.md", SKILL + text)
    return [name for name, _ in load().further_texts]


def test_cases_answers_and_caches_are_no_part_of_it_even_if_it_names_them(here):
    assert sent(here, " ".join(f"[a]({name})" for name in ANSWERS if "inner" not in name)) == []
    before = load().content
    for name, content in ANSWERS.items():
        here.write(f"{FOLDER}/{name}", content)
    (here.root / FOLDER / "notes.md").symlink_to("golden/a.md")
    assert (load().content, load().further_texts) == (before, ())


@pytest.mark.parametrize("content", ["text", b"\0\1", b"\0" * 5_000_000, "[{name: a, files: [b]}]"], ids=len)
@pytest.mark.parametrize("name", ["notes.yaml", "scripts/.settings", "references/a.bin"])
def test_any_other_file_counts_by_its_name_and_its_content(here, name, content):
    without = load().content
    path = here.write(f"{FOLDER}/{name}", content)
    first = load().content
    path.write_bytes(path.read_bytes() + b" ")
    edited = load().content
    path.rename(path.with_name("other"))
    assert len({without, first, edited, load().content}) == 4


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("See [it](./list.md#top).", "list.md"),
        ("Read LIST.md.", "list.md"),
        ("詳細はlist.mdを参照", "list.md"),
        ("See [it](my%20list.md).", "my list.md"),
        ("Run `${CLAUDE_SKILL_DIR}/scripts/check.py`.", "scripts/check.py"),
        ("Apply all of `checks/`.", "checks/deep/a.txt"),
        ("Apply checks/*.md.", "checks/a.md"),
        ("Apply `CHECKS`.", "CHECKS"),
        ("See ../common/list.md.", "../common/list.md"),
        ("Follow `docs/style.md`.", "/docs/style.md"),
        ("Follow @config/limits.toml", "/config/limits.toml"),
    ],
)
def test_a_model_gets_a_file_however_it_is_named(here, text, name):
    here.write(name[1:] if name.startswith("/") else f"{FOLDER}/{name}", "Instructions.")
    here.write(f"{FOLDER}/st.md", "Not named.")
    assert sent(here, text) == [name]


def test_a_file_is_named_through_others_and_sent_once(here):
    here.write(f"{FOLDER}/references/a.md", "[next](../deep/b.md)")
    here.write(f"{FOLDER}/deep/b.md", "c.md, and back to ../references/a.md and ../SKILL.md")
    here.write(f"{FOLDER}/deep/c.md", "b.md")
    assert sent(here, "references/a.md") == ["references/a.md", "deep/b.md", "deep/c.md"]


def test_what_is_secret_foreign_or_under_review_is_not_sent(here, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "a.md"
    outside.write_text("Foreign.")
    (here.root / FOLDER / "link.md").symlink_to(outside)
    for name in "src/job.py", "CHANGELOG.md", "secrets.yml", "local.md", ".aws/config.ini", f"{FOLDER}/.env.local":
        here.write(name, "text")
    here.write(".gitignore", "local.md")
    commit_all(here.root)
    links = f"[a]({outside}) [a](../../../{outside.parent.name}/a.md) [a](/secrets.yml) [a](/.aws/config.ini)"
    assert sent(here, f"{links} link.md src/job.py CHANGELOG.md local.md .env.local rules.yaml") == []


def test_a_reference_that_may_hold_credentials_reaches_no_model(library):
    library.write(f"{HOME}/references/secrets.yml", "THE-PASSWORD")
    library.write(f"{HOME}/references/secrets.md", "THE-ADVICE")
    prompt = library.run("fixtures", "--show-prompt", "sleeps").stdout
    assert ("THE-PASSWORD" in prompt, "THE-ADVICE" in prompt) == (False, True)


def test_it_is_the_same_in_another_checkout_and_on_a_worker(here):
    here.write(f"{FOLDER}/list.md", "One.\n")
    here.write("docs/style.md", "Two.\n")
    (here.root / FOLDER / "up").symlink_to("../..")
    sent(here, "list.md docs/style.md")
    commit_all(here.root)
    shutil.copytree(here.root, other := here.root.with_name(f"{here.root.name}-other"), symlinks=True)
    (other / FOLDER / "list.md").write_bytes(b"One.\r\n")
    travelling = pickle.dumps(load(other / "skills"))
    shutil.rmtree(other)
    assert pickle.loads(travelling).content == load().content
    assert set(load().other_files) == {"list.md", "/docs/style.md"}


def test_a_plain_path_counts_for_data_among_the_docs_but_not_for_what_is_under_review(here):
    names = ["docs/rules.txt", "docs/policy.yaml", "requirements.txt", "deploy/app.yaml", "docs/secrets.yaml"]
    for name in names:
        here.write(name, "text")
    assert sent(here, f"See {', '.join(names)}.") == ["/docs/rules.txt", "/docs/policy.yaml"]
