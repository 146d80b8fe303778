"""Chat completions, as OpenAI, Ollama and llama.cpp serve them."""

import json
import os
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from agents.providers import connections, failures
from agents.providers.catalogue import OPENAI, Model
from agents.providers.failures import Cause, Failure, classify_http_error
from agents.providers.schemas import FunctionCall, Prompt, Reply, Tokens, sanitize_json
from channels_core import clock

if TYPE_CHECKING:
    from openai import OpenAI
    from openai.types import chat

_OPENAI_URL = "https://api.openai.com/v1"
_UNFINISHED = {"length": Cause.CUT_OFF, "content_filter": Cause.BLOCKED}
_FINISHED = (None, "stop", "tool_calls")


@lru_cache(16)
def _client(name: str, url: str | None, key: str) -> "OpenAI":
    import openai

    key = key or "none"  # or the SDK would send OPENAI_API_KEY to this server
    # The SDK reads these from the environment, where they are meant for OpenAI and may hold keys.
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    ambient = ["OpenAI-Organization", "OpenAI-Project", *(h.split(":")[0].strip() for h in custom)]
    headers: Any = {**dict.fromkeys(ambient, openai.omit), "Authorization": f"Bearer {key}"}
    return openai.OpenAI(
        base_url=url or _OPENAI_URL,  # the SDK would take an empty OPENAI_BASE_URL for an address
        api_key=key,
        default_headers=None if name == OPENAI else headers,
        max_retries=0,
        http_client=openai.DefaultHttpxClient(**connections.http_options()),
    )


def create_completion(model: Model, prompt: Prompt) -> Reply:
    with connections.CLIENT_LOCK:
        client = _client(model.server.name, model.server.url, model.server.key)
    import openai

    tools: list[chat.ChatCompletionFunctionToolParam] = [
        {"type": "function", "function": {"name": name, "description": text, "parameters": schema}}
        for name, text, schema in prompt.functions
    ]
    try:
        completion = client.chat.completions.create(
            model=model.name,
            messages=_messages(prompt),
            tools=tools or openai.omit,
            store=False,
            timeout=prompt.timeout / clock.SECOND,
        )
        return _parse_reply(sanitize_json(completion.to_dict(warnings=False)))
    except openai.APIStatusError as error:
        raise classify_http_error(error.status_code, error.body, error.response.headers) from None
    except openai.APITimeoutError:
        raise failures.timeout_failure(prompt.timeout) from None
    except openai.APIConnectionError as error:
        raise failures.connection_failure(error.__cause__ or error) from None
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
        raise failures.parse_failure(error) from None  # the SDK does not validate responses


def _messages(prompt: Prompt) -> list["chat.ChatCompletionMessageParam"]:
    messages: list[chat.ChatCompletionMessageParam] = []
    if prompt.instructions:
        messages.append({"role": "system", "content": prompt.instructions})
    for text, reply, results in prompt.earlier:
        messages += [{"role": "user", "content": text}, _assistant_message(reply)]
        messages += [
            {"role": "tool", "tool_call_id": call.id or "", "content": _as_json(result)}
            for call, result in zip(reply.calls, results, strict=True)
        ]
    return [*messages, {"role": "user", "content": prompt.text}]


def _assistant_message(reply: Reply) -> "chat.ChatCompletionAssistantMessageParam":
    """Each call goes back with every field that its server gave it."""
    calls = []
    for call in reply.native.get("tool_calls", ()):
        # Servers reject a history whose arguments are not an object, even their own model's.
        given = call["function"]["arguments"]
        arguments = _as_json(given if isinstance(given, dict) else {})
        calls.append(call | {"function": call["function"] | {"arguments": arguments}})
    if not calls:
        return {"role": "assistant", "content": reply.text}
    return {"role": "assistant", "content": reply.text, "tool_calls": calls}


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _parse_reply(completion: dict[str, Any]) -> Reply:
    tokens = _tokens(completion.get("usage") or {})
    if not completion["choices"]:
        return Reply("", [], {}, tokens)
    choice = completion["choices"][0]
    message, finish = choice["message"], choice.get("finish_reason")
    if finish not in _FINISHED:
        cause = _UNFINISHED.get(finish, Cause.MALFORMED)
        raise Failure(cause, f"The reply ended with {finish}.", tokens=tokens)
    if message.get("refusal"):
        raise Failure(Cause.BLOCKED, "The model refused the prompt.", tokens=tokens)
    text, calls = message.get("content") or "", message.get("tool_calls") or []
    if not isinstance(text, str):
        raise TypeError("content")
    for number, call in enumerate(calls):
        call["id"] = call.get("id") or f"call_{number}"
        call["function"]["arguments"] = _arguments(call["function"].get("arguments") or {})
    native = {"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {})
    made = [
        FunctionCall(c["id"], str(c["function"]["name"]), c["function"]["arguments"]) for c in calls
    ]
    return Reply(text, made, native, tokens, str(completion.get("model") or ""))


def _arguments(given: Any) -> Any:
    try:
        return sanitize_json(json.loads(given)) if isinstance(given, str) else given
    except ValueError:
        return given


def _tokens(usage: dict[str, Any]) -> Tokens:
    thinking = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    reported = Tokens.reported(usage.get("prompt_tokens"), usage.get("completion_tokens"), thinking)
    return reported._replace(
        output=reported.output and max(reported.output - (reported.thinking or 0), 0)
    )
