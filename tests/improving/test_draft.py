"""Which edits a skill takes, and the patches that they come to."""

import os
import subprocess

import pytest

from riverceval.improving.draft import Draft, InvalidEditError
from riverceval.loader.skills import load_catalogue
from riverceval.model.improvement import Edit

from support import SKILL, commit_all, git

OWN = "skills/no-sleep/SKILL.md"


def draft_of(folder="skills", *, only_the_description=False):
    (skill,) = load_catalogue([folder]).skills
    return Draft.of(skill, ["skills/no-sleep/references/case.md"], only_the_description=only_the_description)


def assert_applies(original, *edits):
    """Once git has applied its patch, the skill is just the one that was tested."""
    edited = original.with_edits(edits)
    patch = edited.patch_since(original).encode(errors="surrogateescape")
    subprocess.run(["git", "apply"], input=patch, cwd=edited.top, check=True, capture_output=True)
    applied = draft_of(original.skill.home).skill
    assert (applied.content, applied.further_texts) == (edited.skill.content, edited.skill.further_texts)
    assert applied.content != original.skill.content


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "\r\n", 2),
        lambda text: "\ufeff" + text.rstrip("\n"),
        lambda text: text.replace("Café", "Cafe\u0301").replace("Jobs", "Jobs\u00a0"),
    ],
    ids=["crlf", "cr", "mixed", "bom and no last newline", "decomposed"],
)
def test_a_patch_keeps_the_way_in_which_the_file_was_saved(here, saved):
    text = f"{SKILL}Café\x0cnaps.\n"
    here.write(OWN, saved(text))
    assert_applies(draft_of(), Edit("SKILL.md", "sleeps.\nCafé", "waits.\nAlso\nbars"))
    assert (here.root / OWN).read_bytes() == saved(text.replace("sleeps.\nCafé", "waits.\nAlso\nbars")).encode()


@pytest.mark.parametrize("name", ['a "b" é\\', os.fsdecode(b"caf\xe9")])
def test_a_patch_names_the_real_files_of_a_linked_skill(here, name):
    here.write(f"{name}/SKILL.md", f"{SKILL}See more.md.\n")
    here.write(f"{name}/more.md", "One.\r\n")
    here.write(f"{name}/references/日本 語.md", "Two.\n")
    (here.root / "linked").mkdir()
    (here.root / "linked/no-sleep").symlink_to(f"../{name}")
    commit_all(here.root)
    git(here.root, "config", "core.autocrlf", "true")
    assert_applies(draft_of("linked"), Edit("more.md", "One", "1"), Edit("references/日本 語.md", "Two", "2"))


def test_only_the_skills_own_prose_may_be_edited(here):
    here.write(OWN, f"{SKILL}Run check.py, and read ../../guide.md and cases.yaml.\n")
    for name in "check.py", "cases.yaml", "references/case.md", "references/own.md", "../../guide.md":
        here.write(f"skills/no-sleep/{name}", "[]\n")
    (here.root / "skills/no-sleep/references/shared.md").symlink_to("../../../guide.md")
    assert list(draft_of().texts) == ["SKILL.md", "references/own.md"]
    with pytest.raises(InvalidEditError, match=r"may be edited: SKILL\.md and references/own\.md"):
        draft_of().with_edits([Edit(file="check.py", old="[]", new="x")])


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("", "x", "nowhere"),
        ("naps", "x", "nowhere"),
        ("--", "x", "more than once"),
        ("Flag", "Flag", "changes nothing"),
        ("Flag", "\ud800", "no longer text"),
        ("---\nFlag", "Flag", "not closed"),
        ("id: no-sleep", "id: other", "only the description and the globs"),
        ("midstream", "upstream", "only the description and the globs"),
        ("phase:", "allowed-tools: Bash\nphase:", "only the description and the globs"),
        ("Jobs wait for events.", "''", "no description"),
        ("src/**", "src/a/**", "fewer files"),
        ("'src/**'", "'src/**', '!src/a/**'", "fewer files"),
        ("Flag", "See ../../sleeps.diff. Flag", "outside the skill"),
    ],
)
def test_an_invalid_edit_is_refused_with_its_reason(here, old, new, why):
    with pytest.raises(InvalidEditError, match=why):
        draft_of().with_edits([Edit("SKILL.md", old, new)])


def test_globs_may_be_added_but_for_the_planner_only_the_description_changes(here):
    wider = Edit("SKILL.md", "'src/**'", "'src/**', 'lib/**'")
    assert "lib/**" in draft_of().with_edits([wider]).skill.globs
    draft = draft_of(only_the_description=True)
    assert draft.with_edits([Edit("SKILL.md", "Jobs", "Tasks")]).skill.description == "Tasks wait for events."
    for edit in wider, Edit("SKILL.md", "Flag", "Note"):
        with pytest.raises(InvalidEditError, match="only the description may"):
            draft.with_edits([edit])
