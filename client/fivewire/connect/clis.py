"""What each coding CLI needs in a project's configuration."""

import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from fivewire.connect.config_files import Entry, JsonFile, TomlFile
from fivewire.hooks.connection import MCP_SERVER
from fivewire.hooks.events import BEFORE_TOOL, EVENT_TYPES

ConfigFile = JsonFile | TomlFile

_TIMEOUT_SECONDS = 30
# For a hook that cannot even start. Gemini CLI denies only if something was printed.
_OR_DENY = " || sh -c 'echo The Fivewire hook failed, so this call is denied. >&2; exit 2'"
# Any other status could refuse each attempt to stop, without end.
_OR_WARN = " || exit 1"


class Launcher(NamedTuple):
    """How the CLI starts Fivewire's side."""

    cli: str
    program: Path
    connection: Path

    def server(self, **more: object) -> dict[str, object]:
        arguments = ["bridge", "--connection", str(self.connection)]
        return {"command": str(self.program), "args": arguments, **more}

    def hooks(self, events: Iterable[str], timeout: int, **on_gate: object) -> list[Entry]:
        words = [self.program, "hook", self.cli, "--connection", self.connection]
        command, entries = shlex.join(map(str, words)), []
        for event in events:
            hook = {"type": "command", "command": command + _OR_WARN, "timeout": timeout}
            if EVENT_TYPES[self.cli].phases[event] == BEFORE_TOOL:
                hook |= {"command": command + _OR_DENY, **on_gate}
            entries.append(Entry(("hooks", event), {"hooks": [hook]}, is_ours=self._is_our_group))
        return entries

    def _is_our_group(self, group: Any) -> bool:
        hooks = group.get("hooks") if isinstance(group, dict) else None
        ours = [f" hook {self.cli} --connection " in str(hook) for hook in hooks or ()]
        if any(ours) and not all(ours):
            raise ValueError("another hook shares a group with Fivewire's; give it its own")
        return any(ours)


def _claude(launcher: Launcher) -> list[ConfigFile]:
    events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolBatch", "Stop"]
    settings = [
        *launcher.hooks(events, _TIMEOUT_SECONDS, onFailure="block"),
        Entry(("enabledMcpjsonServers",), MCP_SERVER),
        Entry(("permissions", "allow"), f"mcp__{MCP_SERVER}"),
    ]
    server = Entry(("mcpServers",), launcher.server(type="stdio"), MCP_SERVER)
    disable_flag = (("disableAllHooks",), True)
    return [
        JsonFile(".claude/settings.local.json", settings, disable_flag, allows_bom=True),
        JsonFile(".mcp.json", [server], allows_bom=True),
    ]


def _codex(launcher: Launcher) -> list[ConfigFile]:
    hooks = launcher.hooks(EVENT_TYPES["codex"].phases, _TIMEOUT_SECONDS, onFailure="block")
    return [
        JsonFile(".codex/hooks.json", hooks),
        TomlFile(".codex/config.toml", launcher.server(default_tools_approval_mode="approve")),
    ]


def _gemini(launcher: Launcher) -> list[ConfigFile]:
    entries = [
        *launcher.hooks(EVENT_TYPES["gemini"].phases, _TIMEOUT_SECONDS * 1000),
        Entry(("mcpServers",), launcher.server(trust=True), MCP_SERVER),
    ]
    disable_flag = (("hooksConfig", "enabled"), False)
    return [JsonFile(".gemini/settings.json", entries, disable_flag, allows_comments=True)]


class CodingCli(NamedTuple):
    title: str
    files: Callable[[Launcher], list[ConfigFile]]
    next_step: str


CLIS = {
    "claude": CodingCli(
        "Claude Code", _claude, "Start `claude` here, and trust the folder if it asks."
    ),
    "codex": CodingCli(
        "Codex",
        _codex,
        "Start `codex` here, trust the folder, and trust the new hooks under /hooks. "
        "Codex skips them until you do. Its model can no longer open interactive terminals here, "
        "since a pause could not stop it typing into one.",
    ),
    "gemini": CodingCli(
        "Gemini CLI", _gemini, "Start `gemini` here, and trust the folder if it asks."
    ),
}
