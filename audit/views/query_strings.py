"""The query strings of the dashboard and the review queue, which carry a time zone."""

from datetime import UTC, tzinfo
from urllib.parse import unquote, urlencode

from django.http import HttpRequest, QueryDict
from django.urls import reverse

from audit.periods import find_zone
from channels_core.validation import Model, parse
from web.pages import filled_query


def region_argument(request: HttpRequest, **defaults: object) -> str:
    """The page's query, for its live region, with the time zone that the browser last reported."""
    zone = unquote(request.COOKIES.get("fivewire_zone", "UTC"))
    return urlencode({"zone": zone, **defaults, **filled_query(request)})


def parse_region_argument(model: type[Model], argument: str) -> tuple[Model, tzinfo]:
    """Pages name the zone that they use, so one that the server does not know can be UTC."""
    fields = QueryDict(argument).dict()
    zone = find_zone(str(fields.pop("zone", "UTC"))) or UTC
    return parse(model, fields), zone


def review_url(team: str, **query: object) -> str:
    fields = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{reverse('review', args=[team])}?{urlencode(fields)}".removesuffix("?")
