"""An adapter for each coding agent: how to start it so that it can only read, and what its events say of the run.

Each keeps the user's login, server and model, and nothing else of their set-up. docs/models.md says why.
"""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from riverceval.errors import ReviewerError
from riverceval.model.record import Json, Record
from riverceval.model.skill import Skill
from riverceval.parsers.access import ToolCall, claude_calls, codex_calls, gemini_calls
from riverceval.parsers.reading import dig

_ATTEMPTS = 3
"""For each request to the model. Left alone, the agents go on for minutes."""


class Launch(Record):
    """What one run of an agent is started with."""

    home: Path
    """A private folder for its settings."""
    workspace: Path
    environment: dict[str, str]
    """The adapter changes it as the agent needs."""
    tools: tuple[str, ...]
    max_turns: int


class Program(ABC):
    title: str
    executable: str
    package: str
    """Its name on npm."""
    tested: str
    """The version that the tests run. scripts/setup-tools installs it."""
    how_to_log_in: str
    sign_of_the_turn_limit = ""
    """In its last event. Empty if it has no such limit."""
    skills_folder = ".agents/skills"
    attaches_files = True
    """Whether `@path` in a prompt sends that file. Such an agent also rewrites an `@` in text that is pasted there."""

    @abstractmethod
    def set_up(self, launch: Launch) -> list[str]:
        """Write its settings, and return its arguments. The prompt comes on stdin."""

    @abstractmethod
    def tool_calls(self, events: Sequence[Json]) -> Iterator[ToolCall]: ...

    @abstractmethod
    def turns(self, events: Sequence[Json]) -> int:
        """How often it has asked its model."""

    def listed_as(self, skill: Skill, folder: str) -> str:
        """The name by which its model knows a skill that is installed in this folder."""
        return skill.name or folder

    def skills_invoked_by(self, prompt: str) -> list[str]:
        """Those that the prompt itself loads, for which there is no event."""
        return []

    def ending(self, exit_code: int) -> str:
        return f"exited with {exit_code}"


class ClaudeCode(Program):
    """Its home stays, for the login. `--restricted` drops all skills but a plugin's, so the workspace has a plugin."""

    title, executable, package = "Claude Code", "claude", "@anthropic-ai/claude-code"
    tested, sign_of_the_turn_limit = "2.1.358", "error_max_turns"
    how_to_log_in = "run `claude` and /login, or set ANTHROPIC_API_KEY"
    skills_folder = ".claude/skills"
    _PLUGIN = "project"
    _KEPT = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "env", "model", "effortLevel")

    def set_up(self, launch: Launch) -> list[str]:
        own = _read_settings(_users_folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json", json.loads)
        settings = _only(own, self._KEPT) | {"disableAllHooks": True, "disableBundledSkills": True}
        plugin = launch.workspace / ".claude"
        _write(plugin / ".claude-plugin/plugin.json", json.dumps({"name": self._PLUGIN}))
        launch.environment.setdefault("CLAUDE_CODE_MAX_RETRIES", str(_ATTEMPTS - 1))
        launch.environment["CLAUDE_CODE_DISABLE_AUTO_MEMORY"] = "1"
        launch.environment.pop("CLAUDECODE", None)  # riverceval may itself run under Claude Code
        tools = dict.fromkeys(["Read", "Grep", "Glob", "Skill", *(each.partition("(")[0] for each in launch.tools)])
        return [
            *("--print", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
            *("--restricted", "--strict-mcp-config", "--permission-mode", "dontAsk"),
            *("--settings", _write(launch.home / "settings.json", json.dumps(settings))),
            *("--tools", ",".join(tools), "--allowedTools", "Skill", *launch.tools),
            *("--plugin-dir", str(plugin), "--max-turns", str(launch.max_turns)),
        ]

    def tool_calls(self, events: Sequence[Json]) -> Iterator[ToolCall]:
        return claude_calls(events)

    def turns(self, events: Sequence[Json]) -> int:
        """A reply comes as an event for each of its parts. Those of sub-agents are among them."""
        return len({dig(event, "message", "id") for event in events if event.get("type") == "assistant"})

    def listed_as(self, skill: Skill, folder: str) -> str:
        return f"{self._PLUGIN}:{folder}"

    def skills_invoked_by(self, prompt: str) -> list[str]:
        return re.findall(rf"\A\s*/(?:{self._PLUGIN}:)?(\S+)", prompt)


class Codex(Program):
    """It reads with a shell, in its own sandbox."""

    title, executable, package = "Codex", "codex", "@openai/codex"
    tested = "0.177.4"
    how_to_log_in = "run `codex login`, or set OPENAI_API_KEY"
    attaches_files = False
    _KEPT = (
        *("model", "model_reasoning_effort", "model_provider", "model_providers"),
        *("openai_base_url", "chatgpt_base_url", "analytics"),
    )
    _SETTINGS: Json = {  # noqa: RUF012
        "approval_policy": "never",
        "web_search": "disabled",
        "project_doc_max_bytes": 0,
        "check_for_update_on_startup": False,
        "shell_environment_policy": {"inherit": "core"},
        "skills": {"bundled": {"enabled": False}},
        # Its events leave out what a sub-agent loads and uses.
        "features": dict.fromkeys(("apps", "plugins", "hooks", "multi_agent", "unbounded_connection_retries"), False),
    }

    def set_up(self, launch: Launch) -> list[str]:
        users, private, environment = _users_folder("CODEX_HOME", ".codex"), launch.home / ".codex", launch.environment
        settings = _only(_read_settings(users / "config.toml", msgspec.toml.decode), self._KEPT) | self._SETTINGS
        if server := environment.get("OPENAI_BASE_URL"):  # Codex itself ignores it, and would send the key to OpenAI
            settings["openai_base_url"] = server
        _write(private / "config.toml", "".join(f"{key} = {_as_toml(value)}\n" for key, value in settings.items()))
        _link(users, private, ["auth.json", ".env"])
        if not ((users / "auth.json").exists() or environment.get("CODEX_API_KEY") or "model_provider" in settings):
            environment["CODEX_API_KEY"] = environment.get("OPENAI_API_KEY", "")
            if not (environment["CODEX_API_KEY"] or "openai_base_url" in settings):
                raise ReviewerError("Codex is not logged in", hint=self.how_to_log_in)
        environment.update(HOME=str(launch.home), CODEX_HOME=str(private))
        return ["exec", "--json", "--ephemeral", "--ignore-rules", "--skip-git-repo-check", "--sandbox", "read-only"]

    def tool_calls(self, events: Sequence[Json]) -> Iterator[ToolCall]:
        return codex_calls(events)

    def turns(self, events: Sequence[Json]) -> int:
        return _turns_by_tool_calls(events, "item.started")

    def skills_invoked_by(self, prompt: str) -> list[str]:
        return re.findall(r"\$([\w:-]+)", prompt)


class Gemini(Program):
    title, executable, package = "Gemini CLI", "gemini", "@google/gemini-cli"
    tested, sign_of_the_turn_limit = "0.72.0", "FatalTurnLimitedError"
    how_to_log_in = "run `gemini` and sign in, or set GEMINI_API_KEY"
    _LOGIN_FILES = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", ".env")
    _DENIED = ("google_web_search", "web_fetch", "enter_plan_mode", "invoke_agent")

    def set_up(self, launch: Launch) -> list[str]:
        users_home, private, environment = _users_folder("GEMINI_CLI_HOME"), launch.home / ".gemini", launch.environment
        own = _read_settings(users_home / ".gemini/settings.json", _json_with_comments)
        by_key = {"selectedType": "gemini-api-key"} if environment.get("GEMINI_API_KEY") else {}
        model = dig(own, "model", "name")
        settings = {
            **_only(own, ["privacy"]),
            "security": {"auth": dig(own, "security", "auth") or by_key},
            "model": {"maxSessionTurns": launch.max_turns} | ({"name": model} if model else {}),
            "general": {"maxAttempts": _ATTEMPTS, "enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "context": {"fileFiltering": _NO_IGNORE_FILES},
            "advanced": {"ignoreLocalEnv": True},  # a repository's .env could name another server
            "hooksConfig": {"enabled": False},
            "skills": {"disabled": ["skill-creator", "antigravity-support"]},
        }
        _write(private / "settings.json", json.dumps(settings))
        _link(users_home / ".gemini", private, self._LOGIN_FILES)
        _link(users_home, launch.home, [".env"])
        environment["GEMINI_CLI_HOME"] = str(launch.home)
        for name in "GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_SYSTEM_MD":
            environment.pop(name, None)
        rules = [{"toolName": tool, "decision": "deny", "priority": 100} for tool in self._DENIED]
        rules += map(self._allowing, ("activate_skill", *launch.tools))
        return [
            *("--output-format", "stream-json", "--skip-trust"),
            *("--allowed-mcp-server-names", "none", "--extensions", "none"),
            *("--policy", _write(launch.home / "policy.toml", f"rule = {_as_toml(rules)}\n")),
        ]

    def tool_calls(self, events: Sequence[Json]) -> Iterator[ToolCall]:
        return gemini_calls(events)

    def turns(self, events: Sequence[Json]) -> int:
        return _turns_by_tool_calls(events, "tool_use")

    def ending(self, exit_code: int) -> str:
        """It exits with the server's status modulo 256, which its message may leave out."""
        status = exit_code + 256
        return f"got the HTTP status {status}" if 400 <= status < 512 else super().ending(exit_code)

    def _allowing(self, written: str) -> Json:
        """The rule for a tool, or for the start of a command, as in `run_shell_command(git log)`."""
        tool, _, command = written.removesuffix(")").partition("(")
        return {"toolName": tool, "decision": "allow", "priority": 200} | (
            {"commandPrefix": command} if command else {}
        )


_NO_IGNORE_FILES = {"respectGitIgnore": False, "respectGeminiIgnore": False}
"""Or Gemini CLI would refuse to read the diff and the skills, which git is told to ignore."""

PROGRAMS: Mapping[str, Program] = {"claude-code": ClaudeCode(), "codex": Codex(), "gemini": Gemini()}


def _turns_by_tool_calls(events: Sequence[Json], start_of_a_call: str) -> int:
    """Each batch of tool calls is followed by one more turn."""
    return 1 + sum(is_a_batch for is_a_batch, _ in groupby(event.get("type") == start_of_a_call for event in events))


def _users_folder(variable: str, in_home: str = "") -> Path:
    return Path(os.environ.get(variable) or Path.home() / in_home).absolute()


def _read_settings(path: Path, parse: Callable[[str], Any]) -> Json:
    """Settings that cannot be read are an error, because they may name the only server that the code may go to."""
    try:
        with suppress(FileNotFoundError):
            return dict(parse(path.read_text("utf-8-sig")))
    except (OSError, ValueError, TypeError, msgspec.DecodeError) as error:
        raise ReviewerError(f"the agent's settings in {path} cannot be read: {error}") from None
    return {}


def _json_with_comments(text: str) -> Any:
    return json.loads(re.sub(r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', r"\1", text))


def _only(settings: Json, keys: Iterable[str]) -> dict[str, Any]:
    return {key: settings[key] for key in keys if key in settings}


def _as_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_toml(key)} = {_as_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


def _write(path: Path, text: str) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return str(path)


def _link(source: Path, target: Path, names: Iterable[str]) -> None:
    """Links and not copies, so that a token which the agent renews is renewed for the user too."""
    for name in names:
        if (source / name).is_file():
            (target / name).symlink_to(source / name)
