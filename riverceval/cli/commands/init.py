import os
import shlex
from pathlib import Path

from riverceval.cli.terminal import say
from riverceval.config import Config, values
from riverceval.files import write_all
from riverceval.reports.escaping import one_line

_STARTER = Path(__file__).parent.parent / "starter"
_WORKFLOW = Path(".github/workflows/riverceval.yml")


def run(config: Config, operands: list[str]) -> int:
    folder = values.path(operands[0] if operands else ".")
    project = _STARTER / "project"
    sources = {path.relative_to(project): path for path in sorted(project.rglob("*")) if path.is_file()}
    pyproject = folder / "pyproject.toml"
    if pyproject.is_file() and b"tool.riverceval" in pyproject.read_bytes():
        del sources[Path("riverceval.toml")]  # it would hide those settings
    if config.workflow:
        sources[_WORKFLOW] = _STARTER / "workflow.yml"
    new = {
        folder / name: source.read_text("utf-8")
        for name, source in sources.items()
        if not os.path.lexists(folder / name)
    }
    write_all(new)
    lines = [f"{'wrote' if folder / name in new else 'kept '} {one_line(str(folder / name))}" for name in sources]
    lines.append("")
    if config.workflow:
        lines.append(
            "The workflow installs riverceval from the repository variable RIVERCEVAL_SOURCE: set it to a git+ URL."
        )
    elif not (folder / _WORKFLOW).exists():
        lines.append("For a GitHub Actions workflow too, run this again with --workflow.")
    enter = "" if folder == Path() else f"cd {one_line(shlex.quote(str(folder)))} && "
    say("\n".join([*lines, f"Next: {enter}riverceval fixtures --verbose && riverceval planner --report"]) + "\n")
    return 0
