"""Gemini, through `models.generate_content`.

Unlike Interactions, it keeps no conversation with Google, its errors are a public class, and a
quota failure says in fields which quota it was.
"""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from agents.providers import connections, failures
from agents.providers.catalogue import Model
from agents.providers.failures import Cause, Failure, classify_http_error
from agents.providers.schemas import FunctionCall, Prompt, Reply, Tokens, sanitize_json

if TYPE_CHECKING:
    from google.genai import Client, types

_CUT_OFF = {"MAX_TOKENS", "CONTINUATION"}
_BLOCKED = {"SAFETY", "RECITATION", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "MODEL_ARMOR"}


@lru_cache(16)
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
    with connections.CLIENT_LOCK:
        client = _client(model.server.url, model.server.key, version, prompt.timeout)
    import httpx2
    from google.genai import errors, types

    declarations = [
        types.FunctionDeclaration(name=name, description=description, parameters_json_schema=schema)
        for name, description, schema in prompt.functions
    ]
    config = types.GenerateContentConfig(
        system_instruction=prompt.instructions or None,
        tools=[types.Tool(function_declarations=declarations)] if declarations else None,
        max_output_tokens=model.max_output_tokens,
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        automatic_continuation=False,
    )
    try:
        contents = _contents(prompt)
        return _parse_reply(
            client.models.generate_content(model=model.name, contents=contents, config=config)
        )
    except errors.APIError as error:
        raise classify_http_error(error.code, error.details, error.response.headers) from None
    except httpx2.TimeoutException:
        raise failures.timeout_failure(prompt.timeout) from None
    except httpx2.HTTPError as error:
        raise failures.connection_failure(error) from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise failures.parse_failure(error) from None


def _contents(prompt: Prompt) -> list["types.ContentUnionDict"]:
    """As the SDK's typed dicts, which it converts twice as fast as its models."""
    from google.genai import types

    # Another version of the SDK may have stored a field that this one would reject.
    known = {field.alias for field in types.Part.model_fields.values()}
    contents: list[types.ContentUnionDict] = []
    for text, reply, results in prompt.earlier:
        stored = reply.native.get("parts", ())
        parts: list[Any] = [{key: part[key] for key in part.keys() & known} for part in stored]
        responses: list[types.PartDict] = [
            {"function_response": {"id": call.id, "name": call.name, "response": dict(result)}}
            for call, result in zip(reply.calls, results, strict=True)
        ]
        contents += [{"role": "user", "parts": [{"text": text}]}, {"role": "model", "parts": parts}]
        if responses:
            contents.append({"role": "user", "parts": responses})
    return [*contents, {"role": "user", "parts": [{"text": prompt.text}]}]


def _parse_reply(response: "types.GenerateContentResponse") -> Reply:
    tokens = Tokens()
    if used := response.usage_metadata:
        tokens = Tokens.reported(
            used.prompt_token_count, used.candidates_token_count, used.thoughts_token_count
        )
    if response.prompt_feedback and (blocked := response.prompt_feedback.block_reason):
        raise Failure(Cause.BLOCKED, f"The prompt was blocked: {blocked.value}.", tokens=tokens)
    candidate = response.candidates[0] if response.candidates else None
    finish = candidate.finish_reason.value if candidate and candidate.finish_reason else "STOP"
    if finish != "STOP":
        cause = Cause.BLOCKED if finish in _BLOCKED else Cause.MALFORMED
        cause = Cause.CUT_OFF if finish in _CUT_OFF else cause
        raise Failure(cause, f"The reply ended with {finish}.", tokens=tokens)
    if not candidate or not candidate.content:
        return Reply("", [], {}, tokens)
    content = candidate.content.model_dump(mode="json", by_alias=True, exclude_none=True)
    native = sanitize_json(content) | {"role": "model"}
    parts = native.get("parts", [])
    text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
    made = [part["functionCall"] for part in parts if "functionCall" in part]
    calls = [FunctionCall(c.get("id") or None, c.get("name", ""), c.get("args", {})) for c in made]
    return Reply(text, calls, native, tokens, sanitize_json(response.model_version or ""))
