from collections.abc import Iterable

from channels_core.errors import Invalid
from channels_core.text import quoted
from channels_core.validation import unknown_key


def refuse_unknown_query(given: Iterable[str], valid: list[str]) -> None:
    for key in given:
        if not valid:
            raise Invalid(f"unknown key {quoted(key)}; this call takes no query string")
        if key not in valid:
            raise Invalid(unknown_key(key, valid))
