"""What a command is asked to do. Flags, settings and keywords all become one `Options`, whose fields are `groups`."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from riverceval.model.record import Record
from riverceval.model.run import SuiteRun
from riverceval.options import groups
from riverceval.options.values import Option
from riverceval.secrets import known_secrets


def _no_settings(project: Path) -> None:
    return None


class Options(Record):
    """Everything that one command was asked to do, in groups. Pass a function only the group that it needs."""

    command: str = ""
    warnings: tuple[str, ...] = ()
    operands: tuple[str | Path | SuiteRun, ...] = ()
    """For `compare`: saved runs, or runs that were just made. For `improve`: the skill."""
    audited: tuple["Options", ...] = ()
    """For an audit: how `fixtures` and `planner` would run."""
    in_another_copy: Callable[[Path], "Options | None"] = _no_settings
    """What the same flags come to with the settings of another copy of the project, if it has usable ones."""

    suite: groups.SuiteOptions = groups.SuiteOptions()
    skills: groups.SkillOptions = groups.SkillOptions()
    change: groups.ChangeOptions = groups.ChangeOptions()
    github: groups.GitHubOptions = groups.GitHubOptions()
    reviewers: groups.ReviewerOptions = groups.ReviewerOptions()
    calls: groups.CallOptions = groups.CallOptions()
    judge: groups.JudgeOptions = groups.JudgeOptions()
    planner: groups.PlannerOptions = groups.PlannerOptions()
    gates: groups.GateOptions = groups.GateOptions()
    comparison: groups.ComparisonOptions = groups.ComparisonOptions()
    output: groups.OutputOptions = groups.OutputOptions()
    history: groups.HistoryOptions = groups.HistoryOptions()
    mine: groups.MineOptions = groups.MineOptions()
    serve: groups.ServeOptions = groups.ServeOptions()
    triage: groups.TriageOptions = groups.TriageOptions()
    add: groups.AddOptions = groups.AddOptions()
    improve: groups.ImproveOptions = groups.ImproveOptions()
    init: groups.InitOptions = groups.InitOptions()

    def secrets(self) -> list[str]:
        """The credentials in the environment, and in the commands and addresses of this run."""
        variants = self.reviewers.variants
        texts = (text for each in variants for text in (each.command, each.base_url))
        commands = self.judge.command, self.planner.command, self.mine.vet_command, self.improve.command
        return known_secrets([*texts, *commands], [each.api_key_env for each in variants])

    def value_of(self, name: str) -> Any:
        """The value of an option, by its name on the command line."""
        group, field = next((group, field) for group, field, option in _DECLARED if option.name == name)
        return getattr(getattr(self, group), field)

    def with_values(self, by_name: Mapping[str, object]) -> "Options":
        """A copy with these options set, by their names on the command line."""
        changed = {group: getattr(self, group) for group in GROUPS}
        for group, field, option in _DECLARED:
            if option.name in by_name:
                changed[group] = changed[group].replace(**{field: by_name[option.name]})
        return self.replace(**changed)


def declared_in(record: type) -> Iterator[tuple[str, Option]]:
    """Each option that a record declares, with its name filled in, and the field that holds it."""
    for field, annotation in record.__annotations__.items():
        for option in getattr(annotation, "__metadata__", ()):
            yield field, option.replace(name=option.name or field.replace("_", "-"))


GROUPS = {name: kind for name, kind in Options.__annotations__.items() if isinstance(getattr(Options(), name), Record)}
_DECLARED = [(group, field, option) for group, record in GROUPS.items() for field, option in declared_in(record)]
OPTIONS = {option.name: option for _, _, option in _DECLARED}
