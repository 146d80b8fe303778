"""Putting the gate before each kind of tool that the OpenAI Agents SDK runs in this process."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from copy import copy
from inspect import isawaitable
from typing import Any

from agents import (
    ApplyPatchOperation,
    ApplyPatchResult,
    ApplyPatchTool,
    CustomTool,
    FunctionTool,
    LocalShellTool,
    ModelResponse,
    ShellTool,
    Tool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
)
from agents.editor import ApplyPatchEditor

Ask = Callable[[str, Any], Awaitable[str | None]]


def with_gate(tool: Tool, ask: Ask) -> Tool:
    """A copy that asks first. The original may belong to other agents too."""
    tool = copy(tool)

    def guard(run: Callable[..., Any], arguments: Callable[..., Any]) -> Callable[..., Any]:
        async def guarded(*given: Any) -> Any:
            return await ask(tool.name, arguments(*given)) or await _result(run(*given))

        return guarded

    async def guardrail(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        arguments = data.context.tool_arguments
        with suppress(ValueError):  # the gate then sees the text, and the SDK tells the model
            arguments = json.loads(arguments)
        if reason := await ask(tool.name, arguments):
            return ToolGuardrailFunctionOutput.reject_content(reason)
        return ToolGuardrailFunctionOutput.allow()

    if isinstance(tool, FunctionTool):
        own = tool.tool_input_guardrails or []
        tool.tool_input_guardrails = [*own, ToolInputGuardrail(guardrail, "fivewire")]
    elif isinstance(tool, ShellTool) and tool.executor:
        tool.executor = guard(tool.executor, lambda call: {"command": call.data.action.commands})
    elif isinstance(tool, LocalShellTool):
        tool.executor = guard(tool.executor, lambda call: call.data.action.model_dump())
    elif isinstance(tool, CustomTool):
        tool.on_invoke_tool = guard(tool.on_invoke_tool, lambda context, text: text)
    elif isinstance(tool, ApplyPatchTool):
        tool.editor = _Editor(tool.editor, tool.name, ask)
    return tool


def computer_actions(response: ModelResponse) -> list[Any]:
    """The clicks and keys that a reply asks for, whether it sends one or a batch."""
    calls: list[Any] = [item for item in response.output if item.type == "computer_call"]
    actions = [action for call in calls for action in call.actions or [call.action] if action]
    return [action.model_dump(exclude_none=True) for action in actions]


class _Editor:
    def __init__(self, editor: ApplyPatchEditor, name: str, ask: Ask) -> None:
        self._editor, self._name, self._ask = editor, name, ask

    async def _apply(self, operation: ApplyPatchOperation) -> Any:
        paths = [path for path in (operation.path, operation.move_to) if path]
        change = {"type": operation.type, "paths": paths, "diff": operation.diff}
        if reason := await self._ask(self._name, change):
            return ApplyPatchResult("failed", reason)
        return await _result(getattr(self._editor, operation.type)(operation))

    create_file = update_file = delete_file = _apply


async def _result(outcome: Any) -> Any:
    return await outcome if isawaitable(outcome) else outcome
