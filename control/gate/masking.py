"""Hiding secrets in tool calls, by their format or by the name that they go under."""

import re
from typing import Any

from channels_core.text import clean

MASK = "[masked]"

_NAME = (
    r"(?:passw(?:or)?d|passphrase|secret|token|credentials?|authorization|cookie"
    r"|(?:api|access|private|secret|auth|signing|encryption|account)[_-]?key|_key|_pwd|_pass)"
)
_VALUE = r"""(?:"[^"\n]*"?|'[^'\n]*'?|[^\s"'&;,]+)"""
_SECRET_NAME = re.compile(rf"{_NAME}s?(?<!tokens)$", re.IGNORECASE)
# The first group of each is what introduces the secret, and stays.
_SECRETS = [
    re.compile(r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----)[^-]*(?:-(?!----)[^-]*)*"),
    re.compile(r"(?i)(\b(?:authorization|cookie): ?)[^\"'\n]+"),
    re.compile(r"(?i)(\bbearer )[\w.~+/=-]{8,}"),
    re.compile(r"(://[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)"),
    re.compile(r"((?:^|\s)(?:-u|--user)[ =]['\"]?[^\s:]{1,200}:)[^\s'\"]+"),
    re.compile(rf"(?i)({_NAME}[\"']? {{0,4}}[=:] {{0,4}}){_VALUE}"),
    re.compile(rf"(?i)(--[a-z-]{{0,30}}{_NAME} {{1,4}})(?!-){_VALUE}"),
    re.compile(
        r"()\b(?:fw_(?:agent|human|system)_|sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-"
        r"|xox[a-z]-|AIza|ya29\.|hf_|npm_|pypi-|AKIA|ASIA|eyJ)[\w.-]{16,}"
    ),
    re.compile(r"(hooks\.slack\.com/services/|discord\.com/api/webhooks/)[\w/-]+"),
]


def mask(text: str) -> str:
    for secret in _SECRETS:
        text = secret.sub(lambda found: found[1] + MASK, text)
    return text


def masked(value: Any, most: int) -> Any:
    """A copy of some JSON without its secrets, cut to about `most` characters."""
    room = most

    def text(words: str) -> str:
        nonlocal room
        limit = max(min(room, most // 2), 0)
        if len(words) > limit:
            # Half a secret would not be recognised, so the word that the cut splits goes too.
            words = "".join(re.split(r"(\s)", words[:limit])[:-1]) + "…"
        room -= len(words) + 4
        return mask(clean(words))

    def copy(item: Any, name: str = "") -> Any:
        nonlocal room
        room -= 4
        if item and _SECRET_NAME.search(name[-40:]):
            return MASK
        if isinstance(item, dict):
            fields = {text(str(key)): copy(v, str(key)) for key, v in item.items() if room > 0}
            return fields | {"…": "…"} if room <= 0 and len(fields) < len(item) else fields
        if isinstance(item, list):
            # In a command's arguments, an option names what follows it.
            options = ["", *(v if isinstance(v, str) and v[:1] == "-" else "" for v in item)]
            items = [copy(v, option) for v, option in zip(item, options, strict=False) if room > 0]
            return [*items, "…"] if len(items) < len(item) else items
        return text(item) if isinstance(item, str) else item

    return copy(value)
