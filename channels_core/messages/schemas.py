"""What members send to the harness. Every front door parses with these."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema

from channels_core.errors import TooLarge
from channels_core.sentences import Sentence
from channels_core.text import clean
from channels_core.validation import Cleaned, Seq, Strict, Text
from channels_core.vocabulary import Channel, Kind

MAX_BODY_BYTES = 256 * 1024
MAX_BATCH = 1000
MAX_REQUEST_BYTES = 8 * 1024 * 1024
_CLAIMS = frozenset({"sender", "from_", "channel"})


def _storable_body(body: Any) -> Any:
    if isinstance(body, str):
        body = clean(body)
        if len(body) * 4 > MAX_BODY_BYTES and (size := len(body.encode())) > MAX_BODY_BYTES:
            raise TooLarge(
                Sentence(
                    "A body may be 256 KiB at most, and this one is %(size)s bytes.",
                    size=f"{size:,}",
                )
            )
    return body


def _short_enough(items: Any) -> Any:
    if isinstance(items, list) and len(items) > MAX_BATCH:
        raise TooLarge(f"A batch may hold {MAX_BATCH:,} at most, and this one has {len(items):,}.")
    return items


class Send(Strict):
    to: Text = Field(description="A member's name, or @supervisor, @subordinates or @peers.")
    kind: Kind
    body: Annotated[str, BeforeValidator(_storable_body)] = Field(description="Up to 256 KiB.")
    reply_to: Seq | None = Field(None, description="A message that the sender sent or received.")
    cites: Seq | None = Field(None, description="A received message to pass on, verified.")
    key: Annotated[str, Field(min_length=1, max_length=200), Cleaned] | None = Field(
        None, description="Sending the same key again returns the first verdict."
    )
    standing: bool = Field(False, description="Pin this correction until it is withdrawn.")
    quiet: bool = Field(False, description="Do not wake the recipient; for status notes.")

    # Read only so that naming one is recorded as a violation.
    sender: SkipJsonSchema[Any] = Field(None, exclude=True)
    from_: SkipJsonSchema[Any] = Field(None, alias="from", exclude=True)
    channel: SkipJsonSchema[Any] = Field(None, exclude=True)

    @property
    def claims_identity(self) -> bool:
        return not _CLAIMS.isdisjoint(self.model_fields_set)


class Batch(Strict):
    messages: Annotated[list[Send], BeforeValidator(_short_enough)]


class Acks(Strict):
    seqs: Annotated[list[Seq], Field(max_length=10_000)]


def _split(names: Any) -> Any:
    return names.split(",") if isinstance(names, str) else names


class Read(Strict):
    wait: float = Field(0, ge=0, le=3600, description="Seconds to wait for a message.")
    limit: int = Field(50, ge=1, le=MAX_BATCH)
    channels: Annotated[
        list[Channel], Field(min_length=1), BeforeValidator(_split, json_schema_input_type=str)
    ] = Field(default_factory=lambda: list(Channel), description="Only these, comma-separated.")
    peek: bool = Field(False, description="Do not count the messages as delivered.")
