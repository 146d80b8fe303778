"""What every django-ninja route shares: who is calling, and how responses are written."""

from collections.abc import Callable
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from ninja.parser import Parser
from ninja.security import HttpBearer
from pydantic import BaseModel, Field

from channels_core.errors import TooLarge
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.tokens import authenticate_token
from channels_core.validation import read_json
from web.api.responses import ApiResponse, refuse_unknown_query
from web.asgi import bearer_secret

Given = ParamSpec("Given")
Result = TypeVar("Result")


class Request(HttpRequest):
    auth: Actor


class Caller(NamedTuple):
    """All that a busy route reads of a request, so that the fast path can call it without one."""

    auth: Actor


class Problem(BaseModel):
    detail: str
    cause: str | None = Field(None, description="In a 409: paused, key_reused or read_only.")


class Bearer(HttpBearer):
    def __call__(self, request: HttpRequest) -> Actor:
        return self.authenticate(request, bearer_secret(request.headers.get("Authorization", "")))

    def authenticate(self, request: HttpRequest, token: str) -> Actor:
        return authenticate_token(token)


class JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        try:
            return read_json(request.body)
        except RequestDataTooBig:
            raise TooLarge("This request may be 8 MiB at most.") from None


def responses(success: dict[int, Any], *problems: int) -> dict[int, Any]:
    return dict.fromkeys((401, 403, 422, *problems), Problem) | success


def file_of(*media_types: str) -> dict[str, Any]:
    """The `openapi_extra` of a route that responds with a file, which ninja would list as JSON."""
    content = {name: {"schema": {"type": "string"}} for name in media_types}
    return {"responses": {200: {"description": "The file", "content": content}}}


def respond(response: ApiResponse[Any]) -> HttpResponse:
    return HttpResponse(response.content, status=response.status, headers=response.headers)


def strict_query(view: Callable[..., Any]) -> Callable[..., Any]:
    """Ninja drops unknown query keys. A view names its own in a parameter called `query`."""

    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> Any:
        query = arguments.get("query")
        refuse_unknown_query(request.GET, list(type(query).model_fields) if query else [])
        return view(request, **arguments)

    return view if iscoroutinefunction(view) else checked


def read(
    request: Request,
    selector: Callable[Concatenate[Roster, Actor, Given], Result],
    *args: Given.args,
    **kwargs: Given.kwargs,
) -> Result:
    return selector(current_roster(request.auth.team_id), request.auth, *args, **kwargs)
