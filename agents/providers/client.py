"""Model clients. `ask(model, prompt)` makes exactly one request, and returns or raises `Failure`.

Nothing here touches the database, and an SDK is imported only when it is first needed.
"""

from agents.providers.catalogue import Model
from agents.providers.failures import Cause, Failure
from agents.providers.schemas import Prompt, Reply


def call_model(model: Model, prompt: Prompt) -> Reply:
    from agents.providers import gemini, openai_compatible

    if problem := model.server.missing_key():
        raise Failure(Cause.BAD_KEY, problem)
    request = (
        gemini.generate_content if model.server.is_gemini else openai_compatible.create_completion
    )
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
