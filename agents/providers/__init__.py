"""Model clients. `ask(model, prompt)` makes exactly one request, and returns or raises `Failure`.

Nothing here touches the database, and an SDK is imported only when it is first needed.
"""

from agents.providers.catalogue import DEFAULT_MODEL, Model, find_model
from agents.providers.failures import Cause, Failure
from agents.providers.shapes import Call, Exchange, Function, Prompt, Reply, Tokens

__all__ = [
    "DEFAULT_MODEL",
    "Call",
    "Cause",
    "Exchange",
    "Failure",
    "Function",
    "Model",
    "Prompt",
    "Reply",
    "Tokens",
    "ask",
    "find_model",
]


def ask(model: Model, prompt: Prompt) -> Reply:
    from agents.providers import gemini, openai_compatible

    if problem := model.server.missing_key():
        raise Failure(Cause.BAD_KEY, problem)
    request = gemini.ask if model.server.is_gemini else openai_compatible.ask
    try:
        reply = (model.server.script or request)(model, prompt)
    except Failure as failure:
        failure.hide(model.server.key)
        raise failure from None
    is_visible = any(char.isprintable() and not char.isspace() for char in reply.text)
    if not reply.calls and not is_visible:
        raise Failure(
            Cause.EMPTY, "The reply had no text and no function call.", tokens=reply.tokens
        )
    return reply
