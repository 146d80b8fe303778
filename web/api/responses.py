"""How results and errors look over HTTP."""

import math
from collections.abc import Iterable
from typing import Generic, NamedTuple, TypeVar, cast

import orjson
from pydantic_core import to_jsonable_python

from channels_core.errors import Invalid, Rejected
from channels_core.messages.dispatch import error_result
from channels_core.schemas import Failed, SendResult
from channels_core.text import quoted
from channels_core.validation import unknown_key

SERVER_FAILED = "The server failed. Its log has the cause."


Body = TypeVar("Body", covariant=True)


class ApiResponse(NamedTuple, Generic[Body]):
    status: int
    body: Body

    @property
    def content(self) -> bytes:
        return orjson.dumps(self.body, default=to_jsonable_python)

    @property
    def headers(self) -> dict[str, str]:
        headers = {"Content-Type": "application/json", "Cache-Control": "no-store"}
        if self.status == 401:
            headers["WWW-Authenticate"] = "Bearer"
        elif self.status == 429:
            headers["Retry-After"] = str(math.ceil(cast(Failed, self.body)["retry_after"]))
        return headers


def error_response(rejection: Rejected) -> ApiResponse[Failed]:
    return ApiResponse(rejection.code, error_result(rejection))


def send_result_response(result: SendResult) -> ApiResponse[SendResult]:
    if result["status"] == "error":
        return ApiResponse(result["code"], result)
    return ApiResponse({"accepted": 201, "refused": 403, "group": 200}[result["status"]], result)


def refuse_unknown_query(given: Iterable[str], valid: list[str]) -> None:
    for key in given:
        if not valid:
            raise Invalid(f"unknown key {quoted(key)}; this call takes no query string")
        if key not in valid:
            raise Invalid(unknown_key(key, valid))
