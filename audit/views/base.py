"""What the audit's pages share: their decorator, and reading and writing query strings."""

from collections.abc import Callable
from datetime import UTC, tzinfo
from functools import wraps
from typing import Any
from urllib.parse import unquote, urlencode

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse

from audit.periods import find_zone
from channels_core.validation import Model, parse
from web.auth import TeamRequest, View
from web.errors import read_only_page
from web.live.regions import Context, Viewer


def audit_page(template: str) -> Callable[[Callable[..., Context]], View]:
    """A page that any human of the team may read, from a function that gives its context."""

    def decorate(get_context: Callable[..., Context]) -> View:
        @wraps(get_context)
        def view(request: TeamRequest, **arguments: Any) -> HttpResponse:
            context = {"viewer": Viewer.of(request), **get_context(request, **arguments)}
            return render(request, template, context, status=context.get("status", 200))

        return read_only_page(view)

    return decorate


def parse_query(request: HttpRequest, model: type[Model]) -> Model:
    return parse(model, _filled_fields(request))


def region_argument(request: HttpRequest, **defaults: object) -> str:
    """The page's query, for its live region, with the time zone that the browser last reported."""
    zone = unquote(request.COOKIES.get("fivewire_zone", "UTC"))
    return urlencode({"zone": zone, **defaults, **_filled_fields(request)})


def parse_region_argument(model: type[Model], argument: str) -> tuple[Model, tzinfo]:
    """Pages name the zone that they use, so one that the server does not know can be UTC."""
    fields = QueryDict(argument).dict()
    zone = find_zone(str(fields.pop("zone", "UTC"))) or UTC
    return parse(model, fields), zone


def review_url(team: str, **query: object) -> str:
    fields = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{reverse('review', args=[team])}?{urlencode(fields)}".removesuffix("?")


def _filled_fields(request: HttpRequest) -> dict[str, object]:
    return {name: value for name, value in request.GET.dict().items() if value}
