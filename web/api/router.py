"""Routes whose return annotation is the schema that they document, so mypy checks both.

    @router.post("/tokens", response=errors(404, status=201))
    def issue_token(request: Request, body: NewToken) -> IssuedToken: ...

A schema is a TypedDict, a dataclass or a pydantic model. A route with a different body for each
status lists them with `responses`, and returns an `ApiResponse` of their union.
"""

from collections.abc import Callable
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any, get_type_hints

import ninja
from django.http.response import HttpResponseBase
from ninja.constants import NOT_SET

from web.api.base import respond, responses
from web.api.responses import ApiResponse

_RETURNED = object()


def errors(*codes: int, status: int = 200) -> dict[int, Any]:
    """A route's errors besides 401, 403 and 422, and the status of its success."""
    return responses({status: _RETURNED}, *codes)


class Router(ninja.Router):
    def add_api_operation(
        self, path: str, methods: list[str], view_func: Callable[..., Any], **options: Any
    ) -> None:
        documented = errors() if options["response"] is NOT_SET else options["response"]
        returned = get_type_hints(view_func)["return"]
        status = next((code for code, body in documented.items() if body is _RETURNED), 200)
        options["response"] = {
            code: returned if body is _RETURNED else body for code, body in documented.items()
        }
        options["operation_id"] = view_func.__name__  # ninja would name it after its module
        super().add_api_operation(path, methods, _serialising(view_func, status), **options)


def _serialising(view: Callable[..., Any], status: int) -> Callable[..., Any]:
    """With orjson: ninja would validate what mypy has checked, at several times the cost."""

    def to_http(result: object) -> HttpResponseBase:
        if isinstance(result, HttpResponseBase):
            return result
        return respond(result if isinstance(result, ApiResponse) else ApiResponse(status, result))

    @wraps(view)
    def serialised(*arguments: Any, **options: Any) -> HttpResponseBase:
        return to_http(view(*arguments, **options))

    @wraps(view)
    async def serialised_async(*arguments: Any, **options: Any) -> HttpResponseBase:
        return to_http(await view(*arguments, **options))

    return serialised_async if iscoroutinefunction(view) else serialised
