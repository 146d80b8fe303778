"""Reading our own formats: nothing is silently ignored, and each error names its cause."""

import json
import re
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    model_validator,
)

from channels_core import clock
from channels_core.errors import Invalid
from channels_core.i18n import Joined, Sentence
from channels_core.text import clean, closest_match, quoted

Model = TypeVar("Model", bound=BaseModel)
_UNITS = {"d": clock.DAY, "h": clock.HOUR, "m": clock.MINUTE, "s": clock.SECOND}

# Pydantic's own words for the mistakes that people make most, so that they can be translated.
_COMMON = {
    "missing": Sentence("Field required"),
    "int_parsing": Sentence(
        "Input should be a valid integer, unable to parse string as an integer"
    ),
    "string_type": Sentence("Input should be a valid string"),
    "list_type": Sentence("Input should be a valid list"),
    "dict_type": Sentence("Input should be a valid dictionary"),
    "string_too_long": Sentence("String should have at most %(max_length)s characters"),
    "greater_than": Sentence("Input should be greater than %(gt)s"),
    "greater_than_equal": Sentence("Input should be greater than or equal to %(ge)s"),
    "less_than_equal": Sentence("Input should be less than or equal to %(le)s"),
}


class Strict(BaseModel):
    """A request or a file section. An unknown key is an error that names the nearest valid one."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            data = cls.normalize_keys(data)
            if not data.keys() <= _keys(cls):
                unknown = next(key for key in data if key not in _keys(cls))
                public = [f.alias or name for name, f in cls.model_fields.items() if not f.exclude]
                raise ValueError(unknown_key(unknown, public))
        return data

    @classmethod
    def normalize_keys(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        return data


class FileSection(Strict):
    """Part of a file that people type: keys may be in any case, and an empty one is left out."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @classmethod
    def normalize_keys(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        return {
            key: value
            for key, value in lowercase_keys(data).items()
            if value is not None or key not in _keys(cls)
        }


@cache
def _keys(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(field.alias or name for name, field in model.model_fields.items())


def unknown_key(key: object, valid: list[str]) -> str:
    return Sentence(
        "unknown key %(key)s; the nearest valid one is %(nearest)s",
        key=quoted(key),
        nearest=repr(closest_match(key, valid)),
    )


def lowercase_keys(data: dict[Any, Any]) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in data.items():
        if str(key).lower() in lowered:
            raise ValueError(Sentence("the key %(key)s is given twice", key=quoted(key)))
        lowered[str(key).lower()] = value
    return lowered


def parse(model: type[Model], data: object, within: str = "") -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise Invalid(format_errors(error.errors(include_url=False), within)) from None


def format_errors(problems: list[Any], within: str = "") -> str:
    """Pydantic's errors as one line each: where, then what."""
    lines = []
    for problem in problems[:5]:
        place = ".".join(clean(str(part)[:80]) for part in (within, *problem["loc"]) if part != "")
        lines.append(Joined(": ", (place, _cause(problem))) if place else _cause(problem))
    return Joined("\n", lines)


def _cause(problem: dict[str, Any]) -> str:
    kind, context = problem["type"], problem.get("ctx", {})
    if kind == "model_type":
        return Sentence("expected keys and values")
    said = getattr(context.get("error"), "args", ())
    if said and isinstance(said[0], Sentence):
        return said[0]
    if kind in ("enum", "literal_error") and isinstance(problem.get("input"), str):
        return Sentence(
            "Input should be %(expected)s, not %(given)s",
            expected=context["expected"],
            given=quoted(problem["input"]),
        )
    cause: str = problem["msg"].removeprefix("Value error, ")
    if kind in _COMMON and (sentence := Sentence(_COMMON[kind], **context)) == cause:
        return sentence
    return cause


def read_json(raw: bytes | str) -> Any:
    # The standard parser, because the faster ones refuse lone surrogates outright.
    try:
        return json.loads(raw)
    except RecursionError:
        raise Invalid(Sentence("The JSON is nested too deeply.")) from None
    except ValueError as error:
        raise Invalid(Sentence("The body is not valid JSON: %(cause)s", cause=str(error))) from None


def read_duration(value: object) -> int:
    found = re.fullmatch(r"([1-9][0-9]{0,5}) ?([dhms])", str(value).strip().lower())
    if not found:
        raise ValueError(
            Sentence("%(value)s is not a duration such as 30s, 15m, 2h or 1d", value=quoted(value))
        )
    return int(found[1]) * _UNITS[found[2]]


def write_duration(length: int) -> str:
    return next(f"{length // size}{unit}" for unit, size in _UNITS.items() if length % size == 0)


def _if_text(change: Any) -> BeforeValidator:
    return BeforeValidator(lambda value: change(value) if isinstance(value, str) else value)


AnyCase = _if_text(str.lower)
Cleaned = _if_text(clean)
Text = Annotated[str, Cleaned]
Seq = Annotated[int, Field(strict=True, ge=1, lt=2**63)]
# Written as "15m", held as milliseconds.
Duration = Annotated[
    int, BeforeValidator(read_duration, json_schema_input_type=str), PlainSerializer(write_duration)
]
