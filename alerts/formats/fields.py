"""Typed access to third-party JSON. Null reads as absent, and a wrong type is rejected."""

from typing import Any, TypeVar

from alerts.formats.report import InvalidReport

Json = dict[str, Any]
T = TypeVar("T")

_KINDS: dict[type, str] = {
    str: "text",
    int: "a whole number",
    float: "a decimal number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
    type(None): "null",
}


def optional(data: Json, key: str, kind: type[T]) -> T | None:
    value = data.get(key)
    if value is None or type(value) is kind:
        return value
    raise _wrong_type(f"'{key}'", kind, value)


def required(data: Json, key: str, kind: type[T]) -> T:
    value = optional(data, key, kind)
    if value is None:
        raise InvalidReport(f"'{key}' is missing or null.")
    return value


def text(data: Json, key: str) -> str:
    return optional(data, key, str) or ""


def child(data: Json, *keys: str) -> Json:
    """The object at a path of keys; empty when any step is absent."""
    for key in keys:
        data = optional(data, key, dict) or {}
    return data


def children(data: Json, key: str) -> list[Json]:
    return objects(optional(data, key, list) or [], f"'{key}'")


def objects(items: list[Any], where: str) -> list[Json]:
    for item in items:
        if type(item) is not dict:
            raise _wrong_type(f"Each item of {where}", dict, item)
    return items


def texts(data: Json, key: str) -> dict[str, str]:
    mapping = child(data, key)
    return {name: text(mapping, name) for name in mapping}


def one_of(key: str, value: Any, meanings: dict[Any, T]) -> T:
    """What a value means. One that is not listed is rejected, since it may be a failure."""
    if value not in meanings:
        known = ", ".join(str(name) for name in meanings if name not in ("", None))
        raise InvalidReport(f"'{key}' is {value!r:.60}, but must be one of: {known}.")
    return meanings[value]


def _wrong_type(what: str, kind: type, value: object) -> InvalidReport:
    return InvalidReport(f"{what} must be {_KINDS[kind]}, not {_KINDS[type(value)]}.")
