"""`improve`: finds the skill and its cases, runs the search, and writes the patch."""

import os
import shlex
from pathlib import Path

from riverceval.calls.caller import Caller, Progress
from riverceval.calls.journal import journal_for
from riverceval.calls.responders import PROMPTED
from riverceval.commands.finishing import Finished, check_report_paths, settle_recordings
from riverceval.commands.suites import load_planner_task, load_review_task
from riverceval.errors import InputError
from riverceval.files import state_folder, write_all
from riverceval.improving.editor import make_editor
from riverceval.improving.search import Search, Watcher
from riverceval.loader.project import DEFAULT_CASES, project_folder
from riverceval.loader.skills import load_catalogue
from riverceval.loader.skills.places import has_cases, is_markdown
from riverceval.model.improvement import ImproveRun
from riverceval.model.skill import Skill, SkillFolders
from riverceval.options import Options
from riverceval.options.groups import ReportFile
from riverceval.reports.views.improvement import improve_view, verdict
from riverceval.reviewers.command import Command
from riverceval.reviewers.variants import skills_of
from riverceval.runner.task import AnyTask
from riverceval.text import digest, relative, slug

_NAME_A_REVIEWER = "name one model or agent with --reviewer, or one command with --tool"


def perform(options: Options, progress: Progress, watch: Watcher = lambda run: None) -> Finished:
    editor = make_editor(options.improve, options.calls)
    task, skill = _load(options)
    search = Search(task, skill, editor, options)
    if path := options.improve.patch:
        with_patch = options.replace(output=options.output.replace(files=(ReportFile("patch", path),)))
        check_report_paths(with_patch, lambda: [*task.files_read(), *search.original.contents, *editor.inputs.files()])
    with journal_for(task.options, skill.id) as journal:
        caller = Caller(options.calls, journal, progress)
        if options.calls.dry_run:
            return Finished(search.forecast(caller))
        if not options.calls.replay:
            editor.prepare()
        finished = _write_patch(search.run(caller, watch), search, path)
        assert isinstance(finished.run, ImproveRun)
        report = improve_view(finished.run).replace(verbose=options.output.verbose)
        return settle_recordings(finished.replace(report=report), caller)


def _load(options: Options) -> tuple[AnyTask, Skill]:
    if len(options.operands) != 1:
        raise InputError(
            "improve needs one skill", hint="name it by its id or its folder; see `riverceval skills list`"
        )
    load = _planner_task if options.improve.for_the_planner else _review_task
    # The search applies -k itself, because a proof on chosen held-out cases would be none.
    task, named = load(options.replace(suite=options.suite.replace(k="")), str(options.operands[0]))
    own = named.path.resolve()
    if not (skill := next((each for each in task.variants[0].catalogue.skills if each.path.resolve() == own), None)):
        raise InputError("is not among the skills of these cases", file=named.path, hint="add its folder with --skills")
    return task, skill


def _planner_task(options: Options, name: str) -> tuple[AnyTask, Skill]:
    if options.planner.ranker == "tags":
        hint = "use --ranker content, or name a model or an agent there"
        raise InputError("the tags ranker reads no description, so no edit could help", hint=hint)
    skill = _find_skill(name, options.skills.folders)
    if not options.planner.ranker_is_a_model:  # only the editor's replies are recorded
        options = options.replace(calls=options.calls.replace(recordings=None))
    return load_planner_task(options), skill


def _review_task(options: Options, name: str) -> tuple[AnyTask, Skill]:
    wanted, *others = options.reviewers.variants
    if others or wanted.reviewer == "heuristic":  # which only runs rules, and no edit changes those
        raise InputError("improve needs one reviewer that reads the skill's text", hint=_NAME_A_REVIEWER)
    skill = _find_skill(name, skills_of(wanted, options))
    if not options.suite.cases:
        beside = skill.path if is_markdown(skill.path) else Path(skill.id)
        central = list(filter(Path.exists, [project_folder() / DEFAULT_CASES]))
        cases = (beside, *central) if has_cases(skill) or not central else tuple(central)
        options = options.replace(suite=options.suite.replace(cases=cases))
    task = load_review_task(options)
    reviewer = task.variants[0].responder
    if isinstance(reviewer, Command):
        if not reviewer.seems_to_read_skills():
            task.warnings.append(f"{reviewer.name} does not seem to read $RIVERCEVAL_SKILLS, where an edited skill is")
    elif reviewer.kind not in PROMPTED or not reviewer.sees_skills:
        raise InputError(f"{task.variants[0].name} reads no skill, so no edit could help", hint=_NAME_A_REVIEWER)
    return task, skill


def _find_skill(name: str, folders: SkillFolders) -> Skill:
    """By its id, or else by its path."""
    catalogue = load_catalogue(folders, may_be_empty=True)
    skills = catalogue.find_all((name,)) or (load_catalogue([Path(name)]).skills if os.path.exists(name) else [])
    if not skills:
        raise InputError(f'unknown skill "{name}"', hint=catalogue.hint_for(name))
    if len(skills) > 1:
        raise InputError(f"holds {len(skills):,} skills", file=name, hint="name one of them")
    if skills[0].home == "builtin":
        raise InputError(f'"{name}" is a built-in skill', hint=f"copy {skills[0].path.parent} into ./skills")
    return skills[0]


def _write_patch(run: ImproveRun, search: Search, path: Path | None) -> Finished:
    """git skips the verdict in its first line, which also keeps the file from counting as a part of the skill."""
    if not run.patch:
        return Finished(run)
    patch = f"riverceval improve: {verdict(run)}\n\n{search.best.patch_since(search.original)}"
    path = path or state_folder() / "patches" / f"{slug(run.skill)}.{digest(patch)[:8]}.patch"
    try:
        write_all({path: patch})
    except InputError as error:
        return Finished(run, unwritten=[error])
    # Without a word, git leaves out the files that are not below the folder where it runs.
    top, here = search.best.top, Path.cwd()
    if here.is_relative_to(top) and all(file.is_relative_to(here) for file in search.best.contents):
        words = ["git", "apply", str(path)]
    else:
        words = ["git", "-C", relative(top), "apply", str(path if path.is_absolute() else os.path.relpath(path, top))]
    return Finished(run.replace(patch_file=str(path), how_to_apply=shlex.join(words)))
