"""Fivewire's own JSON: one alert, a list of them, or `{"alerts": [...]}`."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from alerts.formats.fields import Json, objects
from alerts.formats.limits import MAX_LABELS, MAX_NAME, MAX_URL, MAX_VALUE
from alerts.formats.report import Alert, InvalidReport, Report, Severity, Status, check_alert_count
from channels_core.errors import Invalid
from channels_core.text import clean
from channels_core.validation import AnyCase, Strict, parse

_Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]
_Value = Annotated[str, Field(max_length=MAX_VALUE)]


def _like(pattern: str, description: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.match(pattern, value):
            raise ValueError(f"must be {description}")
        return value

    return AfterValidator(check)


_Type = Annotated[str, Field(max_length=100), _like(r"\w[\w.:/-]*\Z", "a name such as budget.low")]
_Url = Annotated[str, Field(max_length=MAX_URL), _like(r"https?://\S+\Z", "an http(s) link")]


class NativeAlert(Strict):
    type: _Type
    title: Annotated[str, _like(r"\s*\S", "more than blank")]
    severity: Annotated[Severity, AnyCase] | None = None
    body: str | None = None
    labels: Annotated[dict[_Name, _Value], Field(max_length=MAX_LABELS)] | None = None
    status: Annotated[Status, AnyCase] | None = None
    fingerprint: _Name | None = None
    url: _Url | None = None


class NativeBatch(Strict):
    alerts: list[Any]


def matches(data: Json) -> bool:
    return "type" in data and "title" in data


def resembles(data: Json) -> bool:
    return any(key in data for key in ("type", "title", "severity", "alerts"))


def read(data: Json) -> Report:
    try:
        if "alerts" in data:
            return read_list(objects(parse(NativeBatch, data).alerts, "'alerts'"))
        return Report("fivewire", "fivewire", [_alert(data)])
    except Invalid as error:
        raise InvalidReport(str(error)) from None


def read_list(items: list[Json]) -> Report:
    check_alert_count(len(items))
    alerts = []
    for number, item in enumerate(items, 1):
        try:
            alerts.append(_alert(item))
        except Invalid as error:
            raise InvalidReport(f"Alert {number}: {error}") from None
    return Report("fivewire", "fivewire", alerts)


def _alert(item: Json) -> Alert:
    given = parse(NativeAlert, _cleaned(item, depth=2))
    is_failure = given.type.endswith((".failed", ".error"))
    return Alert(
        type=given.type,
        title=given.title,
        severity=given.severity or ("error" if is_failure else "warning"),
        status=given.status or "firing",
        body=given.body or "",
        labels=given.labels or {},
        fingerprint=given.fingerprint,
        url=given.url,
    )


def _cleaned(value: Any, depth: int) -> Any:
    """Pydantic refuses lone surrogates, which are to be replaced instead."""
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, dict) and depth:
        if len(value) > MAX_LABELS:
            raise InvalidReport(f"An alert may have at most {MAX_LABELS} labels or keys.")
        return {clean(key): _cleaned(item, depth - 1) for key, item in value.items()}
    return value
