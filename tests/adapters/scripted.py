"""One script, played by a stand-in model in each real framework."""

import asyncio
import itertools
import json
from typing import Any

import agents
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from google.adk.agents import LlmAgent
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.apps import App
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.genai import types
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition

from fivewire.adapters.adk import FivewirePlugin
from fivewire.adapters.langchain import FivewireMiddleware
from fivewire.adapters.openai_agents import Fivewire

_ids = (f"call{number}" for number in itertools.count())


class Script:
    """A step is a tool call `(name, arguments)`, or a function run while the model is thinking."""

    def __init__(self, *steps, tokens=100):
        self.steps, self.tokens = list(steps), tokens
        self.prompts, self.offered, self.edited = [], set(), []

        def edit(path: str) -> str:
            """Edit a file."""
            self.edited.append(path)
            return "Edited."

        self.edit = edit

    def next_call(self, texts, tools):
        self.prompts.append("\n".join(map(str, texts)))
        self.offered = set(tools)
        while self.steps:
            step = self.steps.pop(0)
            if not callable(step):
                return step
            step()
        return None


class ChatModel(BaseChatModel):
    script: Any
    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        return self.bind(names=[getattr(tool, "name", None) or tool.__name__ for tool in tools])

    def _generate(self, messages, stop=None, run_manager=None, names=(), **options):
        call = self.script.next_call([message.content for message in messages], names)
        calls = [{"name": call[0], "args": call[1], "id": next(_ids)}] if call else []
        tokens = self.script.tokens
        usage = tokens and {"input_tokens": tokens, "output_tokens": 0, "total_tokens": tokens}
        reply = AIMessage("" if call else "Done.", tool_calls=calls, usage_metadata=usage)
        return ChatResult(generations=[ChatGeneration(message=reply)])


class AdkModel(BaseLlm):
    model: str = "scripted"
    script: Any

    async def generate_content_async(self, llm_request, stream=False):
        parts = [part for content in llm_request.contents for part in content.parts]
        texts = [part.text or part.function_response or "" for part in parts]
        usage = types.GenerateContentResponseUsageMetadata(total_token_count=self.script.tokens)
        if stream:
            yield LlmResponse(content=types.ModelContent("Hm"), partial=True, usage_metadata=usage)
        call = self.script.next_call(texts, llm_request.tools_dict)
        part = types.Part.from_function_call(name=call[0], args=call[1]) if call else "Done."
        yield LlmResponse(content=types.ModelContent(part), usage_metadata=usage)


def openai_model(script):
    def respond(request):
        texts = [item.get("content") or item.get("output") for item in request.input]
        call = script.next_call(texts, [tool.name for tool in request.tools])
        if isinstance(call, tuple):
            call = function_call(call[0], json.dumps(call[1]), call_id=next(_ids))
        usage = agents.Usage(requests=1, total_tokens=script.tokens or 0)
        return ModelStep([call or assistant_message("Done.", item_id=next(_ids))], usage)

    return ScriptedModel([ModelStep.respond(respond)] * 10)


def langchain(script, awaited=False, **options):
    middleware = FivewireMiddleware(**options)
    agent = create_agent(ChatModel(script=script), [script.edit], middleware=[middleware])
    _invoke(agent, awaited)


def langgraph(script, awaited=False, **options):
    adapter = FivewireMiddleware(**options)
    model = ChatModel(script=script).bind_tools([script.edit, *adapter.tools])

    def think(state):
        return {"messages": [adapter.call_model(model, state["messages"])]}

    async def athink(state):
        return {"messages": [await adapter.acall_model(model, state["messages"])]}

    graph = StateGraph(MessagesState)
    graph.add_node("think", athink if awaited else think)
    graph.add_node("tools", adapter.tool_node([script.edit]))
    graph.add_edge(START, "think").add_edge("tools", "think")
    _invoke(graph.add_conditional_edges("think", tools_condition).compile(), awaited)


def _invoke(graph, awaited):
    given = {"messages": [("user", "Begin.")]}
    asyncio.run(graph.ainvoke(given)) if awaited else graph.invoke(given)


def adk(script, streamed=False, model=None, **options):
    agent = LlmAgent(name="coder", model=model or AdkModel(script=script), tools=[script.edit])
    app = App(name="shop", root_agent=agent, plugins=[FivewirePlugin(**options)])
    config = RunConfig(streaming_mode=StreamingMode.SSE if streamed else StreamingMode.NONE)
    asyncio.run(InMemoryRunner(app=app).run_debug("Begin.", run_config=config, quiet=True))


def openai_agents(script, streamed=False, **options):
    adapter = Fivewire(**options)
    tools = [agents.function_tool(script.edit)]
    agent = adapter.join(agents.Agent("coder", model=openai_model(script), tools=tools))

    async def run():
        if not streamed:
            return await agents.Runner.run(agent, "Begin.", run_config=adapter.run_config())
        result = agents.Runner.run_streamed(agent, "Begin.", run_config=adapter.run_config())
        return [event async for event in result.stream_events()]

    asyncio.run(run())
