"""The entry point to the model clients. They use no database, and import an SDK on first use."""

from agents.providers.catalogue import Model
from agents.providers.failures import Cause, Failure
from agents.providers.gemini import generate_content
from agents.providers.openai_compatible import create_completion
from agents.providers.schemas import Prompt, Reply


def call_model(model: Model, prompt: Prompt) -> Reply:
    """Make exactly one request, and return its reply or raise `Failure`."""
    if problem := model.server.missing_key():
        raise Failure(Cause.BAD_KEY, problem)
    request = generate_content if model.server.is_gemini else create_completion
    try:
        reply = (model.server.script or request)(model, prompt)
    except Failure as failure:
        failure.redact(model.server.key)
        raise failure from None
    is_visible = any(char.isprintable() and not char.isspace() for char in reply.text)
    if not reply.calls and not is_visible:
        detail = "The reply had no text and no function call."
        raise Failure(Cause.EMPTY, detail, tokens=reply.tokens)
    return reply
