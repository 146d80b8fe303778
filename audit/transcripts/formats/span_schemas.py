"""The schemas in which spans are saved: OTLP JSON, and the flat lists of SDKs and viewers."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BeforeValidator, Field, TypeAdapter

from audit.transcripts.transcript import ForeignModel, Timestamp
from channels_core.validation import parse

_TIMESTAMP: TypeAdapter[Any] = TypeAdapter(Timestamp)
_MIN_NANOSECONDS = 10**16


def _to_nanoseconds(value: Any) -> int:
    if str(value).isdecimal() and int(value) >= _MIN_NANOSECONDS:
        return int(value)
    # Microseconds, or a float's nanoseconds.
    if isinstance(value, int | float) and 10**14 < value < 2**63:
        return int(value if value >= _MIN_NANOSECONDS else value * 1000)
    return int(_TIMESTAMP.validate_python(value or 0).timestamp() * 10**6) * 1000


def _flatten(attributes: Any, prefix: str = "") -> Any:
    if isinstance(attributes, list) and all(isinstance(pair, dict) for pair in attributes):
        return {str(pair.get("key")): _unwrap_any_value(pair.get("value")) for pair in attributes}
    if not isinstance(attributes, dict):
        return attributes or {}
    flat = {}
    for key, value in attributes.items():
        flat[prefix + key] = value
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
    return flat


def _unwrap_any_value(value: Any) -> Any:
    """An OTLP AnyValue is an object whose one key names its type."""
    if not isinstance(value, dict):
        return value
    kind, inner = next(iter(value.items()), ("", None))
    if isinstance(inner, dict) and isinstance(values := inner.get("values", []), list):
        return (
            _flatten(values)
            if kind.startswith("kvlist")
            else [_unwrap_any_value(each) for each in values]
        )
    return inner


def _aliased(*names: str | AliasPath, **options: Any) -> Any:
    return Field(validation_alias=AliasChoices(*names), **options)


Nanoseconds = Annotated[int, BeforeValidator(_to_nanoseconds), Field(ge=0, lt=2**63)]
ID_KEYS = ("spanId", "span_id", "context.span_id")


class Span(ForeignModel):
    id: str = _aliased(*ID_KEYS, AliasPath("context", "span_id"))
    trace: str = _aliased(
        "traceId", "trace_id", "context.trace_id", AliasPath("context", "trace_id"), default=""
    )
    parent: str | None = _aliased(
        "parentSpanId", "parent_span_id", "parent_id", "parentId", default=None
    )
    name: str = ""
    start: Nanoseconds = _aliased(
        "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", default=0
    )
    end: Nanoseconds = _aliased(
        "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime", default=0
    )
    attributes: Annotated[dict[str, Any], BeforeValidator(_flatten)] = {}

    def first(self, *keys: str) -> Any:
        return next((value for key in keys if (value := self.attributes.get(key))), None)


class _Scope(ForeignModel):
    spans: list[Any] = []


class _Resource(ForeignModel):
    scopes: list[_Scope] = _aliased(
        "scopeSpans", "scope_spans", "instrumentationLibrarySpans", default=[]
    )


ENVELOPE_KEYS = ("resourceSpans", "resource_spans", "batches")


class _Envelope(ForeignModel):
    resources: list[_Resource] = _aliased(*ENVELOPE_KEYS)


def unwrap_envelopes(envelopes: list[Any]) -> Iterator[tuple[dict[str, Any], list[Any]]]:
    """Each batch of spans, with the metadata of its resource and scope."""
    for number, envelope in enumerate(envelopes, 1):
        for resource in parse(_Envelope, envelope, f"request {number}").resources:
            for position, scope in enumerate(resource.scopes):
                yield ({} if position else resource.extra) | scope.extra, scope.spans
