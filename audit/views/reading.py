"""What the audit's pages share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from channels_core.validation import Model, parse
from web.auth import TeamRequest, View
from web.errors import read_only_page
from web.live.regions import Context, Viewer


def audit_page(template: str) -> Callable[[Callable[..., Context]], View]:
    """A page that any human of the team may read, from a function that gives its context."""

    def decorate(provide: Callable[..., Context]) -> View:
        @wraps(provide)
        def view(request: TeamRequest, **arguments: Any) -> HttpResponse:
            context = {"viewer": Viewer.of(request), **provide(request, **arguments)}
            return render(request, template, context, status=context.get("status", 200))

        return read_only_page(view)

    return decorate


def query_of(request: TeamRequest, model: type[Model]) -> Model:
    return parse(model, {key: value for key, value in request.GET.dict().items() if value})
