"""The HTTP API under /api/v1, and its OpenAPI document."""

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError

from accounts import api as accounts_api
from agents import api as agents_api
from alerts import api as alerts_api
from audit import api as audit_api
from channels_core.errors import NO_DATABASE, Invalid, Rejected, Unavailable
from channels_core.validation import format_errors
from console.api import history, messages, team
from control import api as control_api
from trials.api import judgments, pilots, studies
from web.api.base import Bearer, JsonParser, respond, strict_query
from web.api.responses import error_response
from web.downloads import recheck_token

api = NinjaAPI(
    title="Fivewire",
    version="1",
    description="The token decides the team and the member. Errors are JSON with a `detail`.",
    auth=Bearer(),
    parser=JsonParser(),
    urls_namespace="api",
)
api.add_decorator(strict_query)
api.add_decorator(recheck_token)
_FEATURES = (alerts_api, control_api, audit_api, agents_api, studies, pilots, judgments)
for module in (messages, history, *_FEATURES, team, accounts_api):
    api.add_router("", module.router)


@api.exception_handler(Rejected)
def rejected(request: HttpRequest, rejection: Rejected) -> HttpResponse:
    return respond(error_response(rejection))


@api.exception_handler(ValidationError)
def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    # Ninja starts each place with the part of the request and, in a body, the parameter's name.
    problems = [e | {"loc": e["loc"][2 if e["loc"][0] == "body" else 1 :]} for e in error.errors]
    return rejected(request, Invalid(format_errors(problems)))


@api.exception_handler(HttpError)
def unparsed(request: HttpRequest, error: HttpError) -> HttpResponse:
    cause = error.__cause__
    return rejected(request, cause if isinstance(cause, Rejected) else Invalid(str(error)))


@api.exception_handler(OperationalError)
def database_down(request: HttpRequest, error: OperationalError) -> HttpResponse:
    return rejected(request, Unavailable(NO_DATABASE))
