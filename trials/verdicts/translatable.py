"""Sentences that can still be translated after a pilot's check has been stored as JSON."""

from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from channels_core.i18n import Joined, Sentence


def _pack(text: object) -> Any:
    if isinstance(text, Joined):
        return {"separator": text.separator, "parts": list(map(_pack, text.parts))}
    if isinstance(text, Sentence):
        return {"template": text.template, "values": {k: _pack(v) for k, v in text.values.items()}}
    return text


def _unpack(packed: Any) -> Any:
    if not isinstance(packed, dict):
        return packed
    if "parts" in packed:
        return Joined(packed["separator"], map(_unpack, packed["parts"]))
    return Sentence(packed["template"], **{k: _unpack(v) for k, v in packed["values"].items()})


Translatable = Annotated[str, PlainSerializer(_pack), PlainValidator(_unpack)]
