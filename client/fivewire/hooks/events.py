"""Each coding CLI's hook events, and the output that it expects for them."""

import json
from typing import Any

from fivewire.hooks.connection import MCP_SERVER

START, PROMPT, BEFORE_TOOL, AFTER_TOOL, STOP = "start", "prompt", "before", "after", "stop"

# Where a CLI escapes angle brackets, a tag that a member typed into a body would look like a real
# one. There the real tags get other brackets, which nothing else may contain.
_RESERVED = str.maketrans({bracket: f"&#{ord(bracket)};" for bracket in "⟦⟧〚〛"})
_OTHER_BRACKETS = str.maketrans("<>", "⟦⟧")


class Event:
    """One event, in the format that Claude Code and Codex share."""

    phases = {
        "SessionStart": START,
        "UserPromptSubmit": PROMPT,
        "PreToolUse": BEFORE_TOOL,
        "PostToolUse": AFTER_TOOL,
        "Stop": STOP,
    }
    # These change nothing, and a paused agent needs them in order to answer or to stop.
    ungated_tools: tuple[str, ...] = ()
    max_stop_blocks = 100

    def __init__(self, payload: dict[str, Any]) -> None:
        self.payload = payload
        self.name: str = payload["hook_event_name"]
        self.phase = self.phases.get(self.name)
        self.session = str(payload.get("session_id"))
        self.tool = str(payload.get("tool_name") or "")
        self.in_subagent = bool(payload.get("agent_id"))

    @property
    def is_own_tool(self) -> bool:
        return self.tool.split("__")[:-1] == ["mcp", MCP_SERVER]

    @property
    def runs_unmarked_subagent(self) -> bool:
        return False

    def reaches_model(self, denied: bool) -> bool:
        """Whether text in the output is sure to be put before the model."""
        return True

    def escape(self, text: str) -> str:
        return text

    def add_context(self, text: str) -> dict[str, object]:
        return {"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}}

    def denial(self, reason: str, text: str = "") -> dict[str, object]:
        specific = {
            "hookEventName": self.name,
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }
        return {"hookSpecificOutput": specific | ({"additionalContext": text} if text else {})}

    def block_stop(self, text: str) -> dict[str, object]:
        return {"decision": "block", "reason": text}


class ClaudeEvent(Event):
    phases = Event.phases | {"PostToolBatch": AFTER_TOOL, "PostToolUseFailure": AFTER_TOOL}
    ungated_tools = ("ToolSearch", "StructuredOutput")
    max_stop_blocks = 8  # it ends the turn on the next, without showing the model the reason


class CodexEvent(Event):
    def reaches_model(self, denied: bool) -> bool:
        # It also asks about calls that it only reviews, or that are part of another call.
        return not (self.payload.get("review_only") or self.payload.get("parent_tool_use_id"))

    def escape(self, text: str) -> str:
        return text.translate(_RESERVED)

    def block_stop(self, text: str) -> dict[str, object]:
        return super().block_stop(text.translate(_OTHER_BRACKETS))


class GeminiEvent(Event):
    phases = {
        "SessionStart": START,
        "BeforeAgent": PROMPT,
        "BeforeTool": BEFORE_TOOL,
        "AfterTool": AFTER_TOOL,
        "AfterAgent": STOP,
    }
    ungated_tools = ("complete_task",)
    max_stop_blocks = 50  # each uses one of a prompt's 100 turns

    # Context is appended to the tool's result, and whatever passes 64 KiB is cut off.
    _LONGEST_RESULT = 50_000

    @property
    def is_own_tool(self) -> bool:
        return bool((self.payload.get("mcp_context") or {}).get("server_name") == MCP_SERVER)

    @property
    def runs_unmarked_subagent(self) -> bool:
        return self.tool == "invoke_agent"

    def reaches_model(self, denied: bool) -> bool:
        if self.phase == BEFORE_TOOL:
            return denied
        response = self.payload.get("tool_response")
        result = response if isinstance(response, dict) else {}
        if result.get("error"):
            return False  # the model may be shown the error alone
        return len(json.dumps(result.get("llmContent"))) < self._LONGEST_RESULT

    def escape(self, text: str) -> str:
        return text.translate(_RESERVED | _OTHER_BRACKETS)

    def denial(self, reason: str, text: str = "") -> dict[str, object]:
        return {"decision": "deny", "reason": f"{self.escape(reason)}\n\n{text}".strip()}

    def block_stop(self, text: str) -> dict[str, object]:
        return {"decision": "deny", "reason": text}


EVENT_TYPES: dict[str, type[Event]] = {
    "claude": ClaudeEvent,
    "codex": CodexEvent,
    "gemini": GeminiEvent,
}
