"""What the dashboard and the queue read from their address, and pass on to their regions."""

from datetime import UTC, tzinfo
from typing import TypeVar
from urllib.parse import unquote, urlencode

from django.http import HttpRequest, QueryDict

from audit.violations.periods import zone_named
from channels_core.validation import Strict, parse

Model = TypeVar("Model", bound=Strict)


def argument_of(request: HttpRequest, **more: object) -> str:
    """The query without its empty fields, and the zone that the browser last reported."""
    given = {name: value for name, value in request.GET.dict().items() if value}
    zone = unquote(request.COOKIES.get("fivewire_zone", "UTC"))
    return urlencode({"zone": zone, **more, **given})


def read_argument(model: type[Model], argument: str) -> tuple[Model, tzinfo]:
    """Pages name the zone that they use, so one that the server does not know can be UTC."""
    given = QueryDict(argument).dict()
    zone = zone_named(str(given.pop("zone", "UTC"))) or UTC
    return parse(model, given), zone
