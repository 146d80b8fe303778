"""English that the console can translate afterwards.

The services also write to the log, to agents and to programs, and mostly run on the writer's
thread, which knows no request. So they never translate. A `Sentence` is its English text wherever
it goes, until a page hands it to `translated`.
"""

from collections.abc import Iterable
from typing import Self

from django.utils import translation


class Sentence(str):
    """`Sentence("There is no entry %(seq)s.", seq=seq)`. `makemessages` gathers the first part."""

    template: str
    values: dict[str, object]

    def __new__(cls, template: str, /, **values: object) -> Self:
        sentence = super().__new__(cls, template % values if values else template)
        sentence.template, sentence.values = template, values
        return sentence


class Joined(str):
    """Like `separator.join(parts)`, but the sentences among the parts can still be translated."""

    separator: str
    parts: list[str]

    def __new__(cls, separator: str, parts: Iterable[str]) -> Self:
        parts = list(parts)
        joined = super().__new__(cls, separator.join(parts))
        joined.separator, joined.parts = separator, parts
        return joined

    def __getnewargs__(self) -> tuple[str, list[str]]:  # type: ignore[override]
        return self.separator, self.parts


def translated(text: str) -> str:
    """In the language of the page that is being made. Plain text comes back as it is."""
    if isinstance(text, Joined):
        return text.separator.join(map(translated, text.parts))
    if not isinstance(text, Sentence):
        return text
    template = translation.gettext(text.template)
    values = {
        name: translated(value) if isinstance(value, str) else value
        for name, value in text.values.items()
    }
    return template % values if values else template
