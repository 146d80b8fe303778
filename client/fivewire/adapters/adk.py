"""Google's Agent Development Kit."""

from typing import Any, Unpack

from google.adk.agents.callback_context import CallbackContext
from google.adk.agents.invocation_context import InvocationContext
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.plugins.base_plugin import BasePlugin
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.function_tool import FunctionTool
from google.adk.tools.tool_context import ToolContext
from google.genai import types

from fivewire.adapters.core import AdapterCore, Options
from fivewire.adapters.prompt import SEND_MESSAGE, Injection
from fivewire.errors import Misconfigured


class FivewirePlugin(BasePlugin):
    """List it first: a plugin that returns a value from a callback skips those after it."""

    def __init__(self, **options: Unpack[Options]) -> None:
        super().__init__("fivewire")
        self._core = core = AdapterCore(**options)
        self._run = core.async_client.run
        self._calls: dict[tuple[str, str], Injection] = {}  # by invocation and agent

        async def send(
            to: str, kind: str, body: str, reply_to: int | None = None, cites: int | None = None
        ) -> dict[str, str]:
            # Gemini's numbers may arrive as floats.
            seqs = reply_to and int(reply_to), cites and int(cites)
            return {"result": await self._run(core.send(to, kind, body, *seqs))}

        send.__name__, send.__doc__ = core.tool_name, SEND_MESSAGE
        self._tool = FunctionTool(send)

    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> None:
        if self._tool.name in llm_request.tools_dict:
            raise Misconfigured(f"The agent has its own {self._tool.name}. Pass another tool_name.")
        injection = await self._run(self._core.before_model())
        self._calls[_key(callback_context)] = injection
        news = [_from_user(injection.news)] if injection.news else []
        llm_request.contents = [_from_user(injection.recap), *llm_request.contents, *news]
        llm_request.append_tools([self._tool])

    async def after_model_callback(
        self, *, callback_context: CallbackContext, llm_response: LlmResponse
    ) -> None:
        injection = self._calls.get(_key(callback_context))
        if injection and not llm_response.partial:
            usage = llm_response.usage_metadata
            tokens = usage.total_token_count if usage else None
            succeeded = not llm_response.error_code  # a blocked prompt raises nothing
            await self._run(self._core.after_model(injection, tokens, succeeded=succeeded))

    async def on_model_error_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest, error: Exception
    ) -> None:
        # Another callback may stand in with a response, which no model wrote.
        self._calls.pop(_key(callback_context), None)

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext
    ) -> dict[str, str] | None:
        if tool is self._tool:  # a paused agent may still answer a human
            return None
        reason = await self._run(self._core.before_tool(tool.name, tool_args))
        return {"error": reason} if reason else None

    async def after_run_callback(self, *, invocation_context: InvocationContext) -> None:
        for key in [key for key in self._calls if key[0] == invocation_context.invocation_id]:
            del self._calls[key]
        if not self._calls:
            await self._run(self._core.mark_idle())

    async def close(self) -> None:
        await self._core.async_client.close()


def _key(context: CallbackContext) -> tuple[str, str]:
    return context.invocation_id, context.agent_name


def _from_user(text: str) -> types.Content:
    return types.Content(role="user", parts=[types.Part(text=text)])
