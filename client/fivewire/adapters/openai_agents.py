"""The OpenAI Agents SDK."""

from contextvars import ContextVar
from copy import copy
from dataclasses import replace
from inspect import isawaitable
from typing import Any, TypeVar, Unpack
from weakref import WeakKeyDictionary, ref

from agents import (
    Agent,
    AgentHooks,
    ComputerTool,
    Handoff,
    ModelResponse,
    RunConfig,
    RunContextWrapper,
    Tool,
    TResponseInputItem,
    function_tool,
)
from agents.run_config import CallModelData, ModelInputData

from fivewire.adapters.core import AdapterCore, Options
from fivewire.adapters.openai_tools import computer_actions, with_gate
from fivewire.adapters.prompt import SEND_MESSAGE, Injection
from fivewire.errors import Denied, Misconfigured

Context = TypeVar("Context")

# The input filter does not know which run it serves. The hook that follows it does.
_injected: ContextVar[tuple[Agent[Any], Injection] | None] = ContextVar("injected", default=None)


class Fivewire:
    """`Runner.run(adapter.join(agent), ..., run_config=adapter.run_config())`"""

    def __init__(self, **options: Unpack[Options]) -> None:
        self._core = core = AdapterCore(**options)

        async def send(
            to: str, kind: str, body: str, reply_to: int | None = None, cites: int | None = None
        ) -> str:
            return await core.async_client.run(core.send(to, kind, body, reply_to, cites))

        self._tool = function_tool(
            send, name_override=core.tool_name, description_override=SEND_MESSAGE
        )

    def join(self, agent: Agent[Context]) -> Agent[Context]:
        """A copy with its tools gated, as are those of the agents that it hands off to."""
        return self._join(agent, {})

    def run_config(self, config: RunConfig | None = None) -> RunConfig:
        """Your own `config`, with messages added after whatever filter it has."""
        own_filter = config.call_model_input_filter if config else None

        async def inject(data: CallModelData[Any]) -> ModelInputData:
            if not _has_joined(data.agent):
                raise Misconfigured(f"{data.agent.name} would run ungated. Pass it through join().")
            filtered = own_filter(data) if own_filter else data.model_data
            given = await filtered if isawaitable(filtered) else filtered
            injection = await self._core.async_client.run(self._core.before_model())
            _injected.set((data.agent, injection))
            items = [*_from_user(injection.recap), *given.input, *_from_user(injection.news)]
            return ModelInputData(items, given.instructions)

        return replace(config or RunConfig(), call_model_input_filter=inject)

    def _join(self, agent: Agent[Any], copies: dict[int, list[Agent[Any]]]) -> Agent[Any]:
        if _has_joined(agent):
            return agent
        if id(agent) in copies:  # handoffs often go both ways
            return copies[id(agent)][1]
        if any(tool.name == self._tool.name for tool in agent.tools):
            raise Misconfigured(f"{agent.name} has its own {self._tool.name}. Pass a tool_name.")
        joined = agent.clone(
            tools=[*(with_gate(tool, self._ask) for tool in agent.tools), self._tool]
        )
        copies[id(agent)] = [agent, joined]  # the original is kept, so that its id stays its own
        joined.hooks = _Hooks(self._core, joined, agent.hooks or AgentHooks())
        list_mcp_tools = joined.get_mcp_tools

        async def get_mcp_tools(run_context: RunContextWrapper[Any]) -> list[Tool]:
            return [with_gate(tool, self._ask) for tool in await list_mcp_tools(run_context)]

        def redirected(handoff: Handoff[Any, Any]) -> Handoff[Any, Any]:
            async def invoke(context: RunContextWrapper[Any], arguments: str) -> Any:
                return self._join(await handoff.on_invoke_handoff(context, arguments), copies)

            ours = copy(handoff)
            ours.on_invoke_handoff = invoke
            if target := handoff._agent_ref and handoff._agent_ref():  # how a saved run resumes
                ours._agent_ref = ref(self._join(target, copies))  # type: ignore[arg-type]
            return ours

        joined.get_mcp_tools = get_mcp_tools  # type: ignore[method-assign]
        joined.handoffs = [
            redirected(one) if isinstance(one, Handoff) else self._join(one, copies)
            for one in agent.handoffs
        ]
        return joined

    async def _ask(self, tool: str, arguments: Any) -> str | None:
        return await self._core.async_client.run(self._core.before_tool(tool, arguments))


class _Hooks(AgentHooks[Any]):
    """Ours, and then the agent's own."""

    def __init__(self, core: AdapterCore, agent: Agent[Any], own: AgentHooks[Any]) -> None:
        self.agent, self._core, self._own = agent, core, own
        self._calls: WeakKeyDictionary[RunContextWrapper[Any], Injection] = WeakKeyDictionary()
        self._actions: WeakKeyDictionary[RunContextWrapper[Any], list[Any]] = WeakKeyDictionary()

    async def on_llm_start(self, context: Any, agent: Any, *call: Any, **named: Any) -> None:
        injected = _injected.get()
        if injected is None or injected[0] is not agent:
            raise Misconfigured(f"{agent.name} would get no messages. Pass run_config().")
        self._calls[context] = injected[1]
        await self._own.on_llm_start(context, agent, *call, **named)

    async def on_llm_end(self, context: Any, agent: Any, response: ModelResponse) -> None:
        self._actions[context] = computer_actions(response)  # on_tool_start does not get them
        if injection := self._calls.pop(context, None):
            tokens = response.usage.total_tokens
            await self._core.async_client.run(self._core.after_model(injection, tokens))
        await self._own.on_llm_end(context, agent, response)

    async def on_tool_start(self, context: Any, agent: Any, tool: Tool) -> None:
        if isinstance(tool, ComputerTool):  # it has no way to tell the model no, so the run ends
            check = self._core.before_tool(tool.name, {"actions": self._actions.get(context)})
            if reason := await self._core.async_client.run(check):
                raise Denied(reason)
        await self._own.on_tool_start(context, agent, tool)

    async def on_end(self, context: Any, agent: Any, output: Any) -> None:
        await self._core.async_client.run(self._core.mark_idle())
        await self._own.on_end(context, agent, output)

    async def on_start(self, context: Any, agent: Any) -> None:
        await self._own.on_start(context, agent)

    async def on_handoff(self, context: Any, agent: Any, source: Any) -> None:
        await self._own.on_handoff(context, agent, source)

    async def on_tool_end(self, context: Any, agent: Any, tool: Tool, result: object) -> None:
        await self._own.on_tool_end(context, agent, tool, result)


def _has_joined(agent: Agent[Any]) -> bool:
    return isinstance(agent.hooks, _Hooks) and agent.hooks.agent is agent


def _from_user(text: str) -> list[TResponseInputItem]:
    return [{"role": "user", "content": text}] if text else []
