"""The shapes in which spans are saved: OTLP JSON, and the flat lists of SDKs and viewers."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BeforeValidator, Field, PrivateAttr, TypeAdapter

from audit.importing.transcript import Foreign, Moment
from channels_core.validation import parse

_MOMENT: TypeAdapter[Any] = TypeAdapter(Moment)
_SMALLEST_NANOSECONDS = 10**16


def _nanoseconds(value: Any) -> int:
    if str(value).isdecimal() and int(value) >= _SMALLEST_NANOSECONDS:
        return int(value)
    # Microseconds, or a float's nanoseconds.
    if isinstance(value, int | float) and 10**14 < value < 2**63:
        return int(value if value >= _SMALLEST_NANOSECONDS else value * 1000)
    return int(_MOMENT.validate_python(value or 0).timestamp() * 10**6) * 1000


def _flat(attributes: Any, prefix: str = "") -> Any:
    if isinstance(attributes, list) and all(isinstance(pair, dict) for pair in attributes):
        return {str(pair.get("key")): _plain(pair.get("value")) for pair in attributes}
    if not isinstance(attributes, dict):
        return attributes or {}
    flat = {}
    for key, value in attributes.items():
        flat[prefix + key] = value
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
    return flat


def _plain(value: Any) -> Any:
    """An OTLP AnyValue is an object whose one key names its type."""
    if not isinstance(value, dict):
        return value
    kind, inner = next(iter(value.items()), ("", None))
    if isinstance(inner, dict) and isinstance(values := inner.get("values", []), list):
        return _flat(values) if kind.startswith("kvlist") else [_plain(each) for each in values]
    return inner


def _spelled(*names: str | AliasPath, **options: Any) -> Any:
    return Field(validation_alias=AliasChoices(*names), **options)


Nanoseconds = Annotated[int, BeforeValidator(_nanoseconds), Field(ge=0, lt=2**63)]
ID_KEYS = ("spanId", "span_id", "context.span_id")


class Span(Foreign):
    id: str = _spelled(*ID_KEYS, AliasPath("context", "span_id"))
    trace: str = _spelled(
        "traceId", "trace_id", "context.trace_id", AliasPath("context", "trace_id"), default=""
    )
    parent: str | None = _spelled(
        "parentSpanId", "parent_span_id", "parent_id", "parentId", default=None
    )
    name: str = ""
    start: Nanoseconds = _spelled(
        "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", default=0
    )
    end: Nanoseconds = _spelled(
        "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime", default=0
    )
    attributes: Annotated[dict[str, Any], BeforeValidator(_flat)] = {}
    _saved: Any = PrivateAttr(None)

    @property
    def as_saved(self) -> Any:
        return self._saved

    def first(self, *keys: str) -> Any:
        return next((value for key in keys if (value := self.attributes.get(key))), None)


class _Scope(Foreign):
    spans: list[Any] = []


class _Resource(Foreign):
    scopes: list[_Scope] = _spelled(
        "scopeSpans", "scope_spans", "instrumentationLibrarySpans", default=[]
    )


ENVELOPE_KEYS = ("resourceSpans", "resource_spans", "batches")


class _Envelope(Foreign):
    resources: list[_Resource] = _spelled(*ENVELOPE_KEYS)


def out_of_envelopes(envelopes: list[Any]) -> Iterator[tuple[dict[str, Any], list[Any]]]:
    """Each batch of spans, with what is said of its resource and scope."""
    for number, envelope in enumerate(envelopes, 1):
        for resource in parse(_Envelope, envelope, f"request {number}").resources:
            for position, scope in enumerate(resource.scopes):
                yield ({} if position else resource.rest) | scope.rest, scope.spans


def read_span(saved: Any, number: int) -> Span:
    span = parse(Span, saved, f"span {number}")
    span._saved = saved
    return span
