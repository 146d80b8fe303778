"""The HTTP API under /api/v1, and its OpenAPI document."""

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError

from channels_core.errors import NO_DATABASE, Invalid, Rejected, Unavailable
from channels_core.validation import explain
from console.accounts.downloads import end_with_token
from console.api import judging, pilots, runs, studies
from console.api.alerts import routes as alerts
from console.api.alerts import setup as alerts_setup
from console.api.answers import rejection_answer
from console.api.audit import review
from console.api.audit import routes as audit
from console.api.base import Bearer, JsonParser, respond, strict_query
from console.api.control import routes as control
from console.api.messages import following, oversight
from console.api.messages import routes as messaging
from console.api.teams import administration, members, people

api = NinjaAPI(
    title="Fivewire",
    version="1",
    description="The token decides the team and the member. Errors are JSON with a `detail`.",
    auth=Bearer(),
    parser=JsonParser(),
    urls_namespace="api",
)
api.add_decorator(strict_query)
api.add_decorator(end_with_token)
api.add_router("", messaging.router)
api.add_router("", oversight.router)
api.add_router("", following.router)
api.add_router("", members.router)
api.add_router("", alerts.router)
api.add_router("", alerts_setup.router)
api.add_router("", control.router)
api.add_router("", audit.router)
api.add_router("", review.router)
api.add_router("", runs.router)
api.add_router("", studies.router)
api.add_router("", pilots.router)
api.add_router("", judging.router)
api.add_router("", administration.router)
api.add_router("", people.router)


@api.exception_handler(Rejected)
def rejected(request: HttpRequest, rejection: Rejected) -> HttpResponse:
    return respond(rejection_answer(rejection))


@api.exception_handler(ValidationError)
def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    # Ninja starts each place with the part of the request and, in a body, the parameter's name.
    problems = [e | {"loc": e["loc"][2 if e["loc"][0] == "body" else 1 :]} for e in error.errors]
    return rejected(request, Invalid(explain(problems)))


@api.exception_handler(HttpError)
def unparsed(request: HttpRequest, error: HttpError) -> HttpResponse:
    cause = error.__cause__
    return rejected(request, cause if isinstance(cause, Rejected) else Invalid(str(error)))


@api.exception_handler(OperationalError)
def database_down(request: HttpRequest, error: OperationalError) -> HttpResponse:
    return rejected(request, Unavailable(NO_DATABASE))
