"""From a model's name to its server. Only the server's own environment and files give addresses."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from agents.config import FILE, read_config
from agents.providers.schemas import Prompt, Reply
from channels_core.errors import Invalid
from channels_core.text import join_names, quoted

DEFAULT_MODEL = "gemini-4-hydrogen"
GEMINI, OPENAI = "gemini", "openai"
_GEMINI_OUTPUT_TOKENS = 32_768  # thinking counts against it


class Server(NamedTuple):
    name: str  # also names its credential
    url: str | None  # None for the SDK's own
    key_variable: str  # empty if it takes no key
    script: Callable[["Model", Prompt], Reply] | None = None  # replaces the request

    @property
    def is_gemini(self) -> bool:
        return self.name == GEMINI

    @property
    def key(self) -> str:
        return os.environ.get(self.key_variable, "").strip()

    def missing_key(self) -> str | None:
        if self.key_variable and not self.key:
            return f"There is no API key. Start the server with {self.key_variable} set."
        if not re.fullmatch(r"[!-~]*", self.key):  # an HTTP library would quote it in its error
            return f"{self.key_variable} holds characters that no key has."
        return None


class Model(NamedTuple):
    server: Server
    name: str

    @property
    def max_output_tokens(self) -> int | None:
        return _GEMINI_OUTPUT_TOKENS if self.server.is_gemini else None


SCRIPTED: dict[str, Server] = {}  # the demo's, which exist only in its own process


def list_servers() -> dict[str, Server]:
    local = os.environ.get("OPENAI_BASE_URL") or None
    keyless = local and not os.environ.get("OPENAI_API_KEY")
    named = read_config().models
    return {
        **SCRIPTED,
        GEMINI: Server(GEMINI, os.environ.get("GOOGLE_GEMINI_BASE_URL") or None, "GEMINI_API_KEY"),
        OPENAI: Server(OPENAI, local, "" if keyless else "OPENAI_API_KEY"),
    } | {name: Server(name, each.url, each.key_variable) for name, each in named.items()}


def find_model(name: str) -> Model:
    """`NAME` is a Gemini model, and `SERVER:NAME` one on an OpenAI-compatible server."""
    label, colon, rest = name.partition(":")
    label, model = (label, rest) if colon else (GEMINI, name)
    known = list_servers()
    if label not in known:
        raise Invalid(
            f"model: no server is named {quoted(label)}. Write SERVER:MODEL with one of "
            f"{join_names(known)}, or add the server to {FILE}."
        )
    # A Gemini model's name becomes part of the address.
    pattern = r"(models/)?[A-Za-z0-9][A-Za-z0-9_.-]*" if label == GEMINI else r"[!-~]+"
    if not re.fullmatch(pattern, model):
        raise Invalid(f"model: {quoted(name)} is not a model's name, such as {DEFAULT_MODEL}.")
    return Model(known[label], model)
