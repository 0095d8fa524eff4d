"""Whether a coding agent got the skill and the change. It may be refused both, answer anyway, and report success."""

import re
from collections.abc import Iterable, Iterator, Sequence

from riverceval.errors import ReviewerError
from riverceval.loader.documents import objects_in
from riverceval.model.record import Json, Record
from riverceval.parsers.reading import Reading, dig, first_of
from riverceval.text import clip

_SKILL_TOOLS = ("Skill", "SlashCommand", "activate_skill")
_FILE_TOOLS = ("Read", "read_file")
_SHELL_TOOLS = ("Bash", "run_shell_command")
_SKILL_FILE = r"([^/\s]+)/SKILL\.md\b"
_IN_A_SKILL = r".*\bskills/([^/]+)/"
_SHOWS_A_DIFF = r"\b(?:git(?: -[Cc] \S+| --\S+)* (?:diff|show)|gh pr diff)\b|RIVERCEVAL_DIFF"
_SHOWS_A_FILE = r"\b(?:cat|head|tail|sed|nl)\s"
_REFUSAL = r"(?i)permission|denied|declined|not[ _](?:permitted|allowed|registered)|policy|sandbox|bwrap"


class SkillRefusedError(ReviewerError):
    """The agent asked for a skill or one of its files, and did not get it."""


class ToolCall(Record):
    tool: object
    arguments: object
    error: str = ""
    """What it failed with."""

    @property
    def target(self) -> str:
        """The skill, the file or the shell command."""
        keys = ("skill", "name", "command", "file_path", "absolute_path")
        return str(first_of(self.arguments, *keys) or "") if isinstance(self.arguments, dict) else ""

    @property
    def skills(self) -> list[str]:
        """Those that it loads, without a plugin's prefix. One shell command may read several."""
        if self.tool in _SKILL_TOOLS:
            name = self.target.partition(" ")[0] if self.tool == "SlashCommand" else self.target
            return [name.lstrip("/").rpartition(":")[2]] if name else []
        return re.findall(_SKILL_FILE, self.target) if self.reads_a_file else []

    @property
    def skill_folder(self) -> str | None:
        """The name of the skill among whose files it reads."""
        found = re.match(_IN_A_SKILL, self.target) if self.tool in _FILE_TOOLS else None
        return found[1] if found else None

    @property
    def reads_a_file(self) -> bool:
        return self.tool in _FILE_TOOLS or bool(self.tool in _SHELL_TOOLS and re.search(_SHOWS_A_FILE, self.target))

    def reads_the_change(self, reading: Reading) -> bool:
        if self.tool in _SHELL_TOOLS and re.search(_SHOWS_A_DIFF, self.target):
            return True
        paths = [self.target, *re.findall(r"""[^\s'";|&<>]+""", self.target)] if self.reads_a_file else []
        return any(path.endswith((".diff", ".patch")) or reading.is_changed(path) for path in paths)


def check_access(calls: Iterable[ToolCall], reading: Reading) -> None:
    """Raises ReviewerError if the agent went without the skill, and notes an error if it was refused the change.

    What it got at another try, or in another way, does not count.
    """
    every_call = list(calls)
    failed, succeeded = [call for call in every_call if call.error], [call for call in every_call if not call.error]
    loaded, read = {name for call in succeeded for name in call.skills}, {call.target for call in succeeded}
    has_the_change = any(call.reads_the_change(reading) for call in succeeded)
    for call in failed:
        # A file that is merely missing is no refusal: a case may be only a diff, which the agent has in its prompt.
        is_refused, target = re.search(_REFUSAL, call.error), clip(call.target, 200)
        if call.reads_the_change(reading):
            if is_refused and not has_the_change:
                reading.note_error(f"that it was refused the change ({target}); allow the agent that call")
        elif call.skills:
            for name in call.skills:
                if name not in loaded and (name in reading.skills or not reading.skills):
                    cause = f'the agent could not load the skill "{clip(name, 100)}": {clip(call.error, 200)}'
                    raise SkillRefusedError(cause, hint="let it load the skill; Claude Code needs --allowedTools Skill")
        elif is_refused and call.skill_folder in reading.skills and call.target not in read:
            cause = f"the agent was refused a file of the skill: {target}"
            raise SkillRefusedError(cause, hint="let it read the skill's folder; Claude Code needs --add-dir")


def claude_calls(events: Sequence[Json]) -> Iterator[ToolCall]:
    """Its result lists the denials. Only `stream-json` has the other calls."""
    blocks = [block for event in events for block in objects_in(dig(event, "message", "content"))]
    uses = {str(block.get("id")): block for block in blocks if block.get("type") == "tool_use"}
    for block in blocks:
        if use := uses.get(str(block.get("tool_use_id"))):
            error = str(block.get("content") or "it failed") if block.get("is_error") else ""
            yield ToolCall(use.get("name"), use.get("input"), error)
    for event in events:
        for denial in objects_in(event.get("permission_denials")):
            yield ToolCall(denial.get("tool_name"), denial.get("tool_input"), "permission was denied")


def codex_calls(events: Sequence[Json]) -> Iterator[ToolCall]:
    """Codex does everything through its shell."""
    for item in objects_in([event.get("item") for event in events if event.get("type") == "item.completed"]):
        if item.get("type") == "command_execution":
            # The exit code is that of the last of several commands, so a skill's header may be there all the same.
            output = str(item.get("aggregated_output") or "")
            has_failed = item.get("exit_code") != 0 and not re.search(r"(?m)^(?:description:|diff --git) ", output)
            yield ToolCall("Bash", item, f"{item.get('status')}: {output}" if has_failed else "")


def gemini_calls(events: Sequence[Json]) -> Iterator[ToolCall]:
    uses = {str(event.get("tool_id")): event for event in events if event.get("type") == "tool_use"}
    for event in events:
        if event.get("type") == "tool_result" and (use := uses.get(str(event.get("tool_id")))):
            error = str(event.get("error") or "it failed") if event.get("status") == "error" else ""
            yield ToolCall(use.get("tool_name"), use.get("parameters"), error)
