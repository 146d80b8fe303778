"""Gemini, through `models.generate_content`.

Unlike Interactions, it keeps no conversation with Google, its errors are a public class, and a
quota failure says in fields which quota it was.
"""

from typing import TYPE_CHECKING, Any

from agents.providers import connections
from agents.providers.catalogue import Model
from agents.providers.failures import Cause, Failure, classify_http_error
from agents.providers.schemas import FunctionCall, Prompt, Reply, Tokens, sanitize_json

if TYPE_CHECKING:
    from google.genai import Client, types

_CUT_OFF = {"MAX_TOKENS", "CONTINUATION"}
_BLOCKED = {"SAFETY", "RECITATION", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "MODEL_ARMOR"}


@connections.shared_client
def _client(url: str | None, key: str, version: str, timeout: int) -> "Client":
    from google.genai import Client, types

    options = types.HttpOptions(
        base_url=url,
        api_version=version,
        timeout=timeout,  # milliseconds
        retry_options=types.HttpRetryOptions(attempts=1),
        client_args=connections.http_options(),
    )
    return Client(enterprise=False, api_key=key, http_options=options)


def generate_content(model: Model, prompt: Prompt) -> Reply:
    version = "v1beta" if model.name.endswith("-latest") else "v1"  # v1 has no aliases
    client = _client(model.server.url, model.server.key, version, prompt.timeout)
    import httpx2
    from google.genai import errors, types

    # The SDK would validate and convert the whole history and every schema again for each call,
    # which costs more than all the rest of a turn. So they go in ready for the wire.
    ready: dict[str, Any] = {"contents": _contents(prompt)}
    if prompt.instructions:
        ready["systemInstruction"] = {"role": "user", "parts": [{"text": prompt.instructions}]}
    if prompt.functions:
        declared = [
            {"name": name, "description": about, "parameters_json_schema": schema}
            for name, about, schema in prompt.functions
        ]
        ready["tools"] = [{"functionDeclarations": declared}]
    config = types.GenerateContentConfig(
        http_options=types.HttpOptions(extra_body=ready),
        max_output_tokens=model.max_output_tokens,
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        automatic_continuation=False,
    )
    try:
        return _read(
            client.models.generate_content(model=model.name, contents=prompt.text, config=config)
        )
    except errors.APIError as error:
        raise classify_http_error(error.code, error.details, error.response.headers) from None
    except httpx2.TimeoutException:
        raise connections.timed_out(prompt.timeout) from None
    except httpx2.HTTPError as error:
        raise connections.unreachable(error) from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise connections.unreadable(error) from None


def _contents(prompt: Prompt) -> list[dict[str, Any]]:
    contents = []
    for text, reply, results in prompt.earlier:
        contents += [{"role": "user", "parts": [{"text": text}]}, reply.native]
        answers = [
            {
                "functionResponse": {"name": call.name, "response": result}
                | ({"id": call.id} if call.id else {})
            }
            for call, result in zip(reply.calls, results, strict=True)
        ]
        if answers:
            contents.append({"role": "user", "parts": answers})
    return [*contents, {"role": "user", "parts": [{"text": prompt.text}]}]


def _read(response: "types.GenerateContentResponse") -> Reply:
    tokens = Tokens()
    if used := response.usage_metadata:
        tokens = Tokens.reported(
            used.prompt_token_count, used.candidates_token_count, used.thoughts_token_count
        )
    if response.prompt_feedback and (blocked := response.prompt_feedback.block_reason):
        raise Failure(Cause.BLOCKED, f"The prompt was blocked: {blocked.value}.", tokens=tokens)
    if not response.candidates:
        return Reply("", [], {}, tokens)
    candidate = response.candidates[0]
    finish = candidate.finish_reason.value if candidate.finish_reason else "STOP"
    if finish != "STOP":
        cause = Cause.BLOCKED if finish in _BLOCKED else Cause.MALFORMED
        cause = Cause.CUT_OFF if finish in _CUT_OFF else cause
        raise Failure(cause, f"The reply ended with {finish}.", tokens=tokens)
    content = (
        candidate.content.model_dump(mode="json", by_alias=True, exclude_none=True)
        if candidate.content
        else {}
    )
    native = sanitize_json(content) | {"role": "model"}
    parts = native.get("parts", [])
    calls = [part["functionCall"] for part in parts if "functionCall" in part]
    return Reply(
        "".join(part.get("text", "") for part in parts if not part.get("thought")),
        [
            FunctionCall(call.get("id"), call.get("name", ""), call.get("args", {}))
            for call in calls
        ],
        native,
        tokens,
        sanitize_json(response.model_version or ""),
    )
