"""LangChain's `create_agent`, and graphs built by hand with LangGraph."""

from collections.abc import Awaitable, Callable, Sequence
from itertools import takewhile
from typing import Any, TypeAlias, Unpack

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from fivewire.adapters.core import AdapterCore, Options
from fivewire.adapters.prompt import SEND_MESSAGE, Injection
from fivewire.base import Operation

ToolResult: TypeAlias = ToolMessage | Command[Any]


class FivewireMiddleware(AgentMiddleware[Any, Any, Any]):
    """List it last, so that it sees the model's real outcome and a tool's final arguments."""

    def __init__(self, **options: Unpack[Options]) -> None:
        self._core = core = AdapterCore(**options)

        def send(
            to: str, kind: str, body: str, reply_to: int | None = None, cites: int | None = None
        ) -> str:
            return core.client.run(core.send(to, kind, body, reply_to, cites))

        # An async agent runs this in a thread.
        self.tools = [StructuredTool.from_function(send, None, core.tool_name, SEND_MESSAGE)]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        run = self._core.client.run
        injection = run(self._core.before_model())
        response = handler(request.override(messages=_inject(request.messages, injection)))
        run(self._after_model(injection, response.result))
        return response

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        run = self._core.async_client.run
        injection = await run(self._core.before_model())
        response = await handler(request.override(messages=_inject(request.messages, injection)))
        await run(self._after_model(injection, response.result))
        return response

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        return self._core.client.run(self._denial(request)) or handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        return await self._core.async_client.run(self._denial(request)) or await handler(request)

    def call_model(
        self, model: Runnable[Any, AIMessage], messages: Sequence[AnyMessage]
    ) -> AIMessage:
        """`model.invoke(messages)`, for a node of your own."""
        run = self._core.client.run
        injection = run(self._core.before_model())
        reply = model.invoke(_inject(messages, injection))
        run(self._after_model(injection, [reply]))
        return reply

    async def acall_model(
        self, model: Runnable[Any, AIMessage], messages: Sequence[AnyMessage]
    ) -> AIMessage:
        run = self._core.async_client.run
        injection = await run(self._core.before_model())
        reply = await model.ainvoke(_inject(messages, injection))
        await run(self._after_model(injection, [reply]))
        return reply

    def tool_node(self, tools: Sequence[BaseTool | Callable[..., Any]], **options: Any) -> ToolNode:
        """A `ToolNode` that asks the gate, and also has the sending tool."""
        return ToolNode(
            [*self.tools, *tools],
            wrap_tool_call=self.wrap_tool_call,
            awrap_tool_call=self.awrap_tool_call,
            **options,
        )

    def _after_model(self, injection: Injection, result: Sequence[BaseMessage]) -> Operation[None]:
        replies = [message for message in result if isinstance(message, AIMessage)]
        tokens = sum(one.usage_metadata["total_tokens"] for one in replies if one.usage_metadata)
        yield from self._core.after_model(injection, tokens)
        if not (result and getattr(result[-1], "tool_calls", None)):
            yield from self._core.mark_idle()

    def _denial(self, request: ToolCallRequest) -> Operation[ToolMessage | None]:
        if request.tool is self.tools[0]:  # a paused agent may still answer a human
            return None
        call = request.tool_call
        if reason := (yield from self._core.before_tool(call["name"], call["args"])):
            return ToolMessage(reason, tool_call_id=call["id"], name=call["name"], status="error")
        return None


def _inject(messages: Sequence[AnyMessage], injection: Injection) -> list[AnyMessage]:
    system = list(takewhile(lambda message: isinstance(message, SystemMessage), messages))
    news = [HumanMessage(injection.news)] if injection.news else []
    return [*system, HumanMessage(injection.recap), *messages[len(system) :], *news]
