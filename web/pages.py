"""Pages that only read, and the error pages for a URL that names nothing or cannot be read."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from channels_core.errors import Invalid, NotFound, Rejected
from web.auth import TeamRequest, View, team_view
from web.live.regions import Context, Viewer


def bad_query_page(request: HttpRequest, problem: Rejected) -> HttpResponse:
    """For a page whose query string cannot be read."""
    context = {"detail": problem.shown}
    return render(request, "shell/bad_address.html", context, status=problem.code)


def with_error_pages(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Shows an error page when the URL names nothing, or cannot be read."""

    @wraps(view)
    def wrapped(request: TeamRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except NotFound as missing:
            raise Http404 from missing
        except Invalid as problem:
            return bad_query_page(request, problem)

    return wrapped


def read_only_page(view: Callable[..., HttpResponse]) -> View:
    """A page that any human of the team may read."""
    return team_view()(require_safe(with_error_pages(view)))


def page(template: str) -> Callable[[Callable[..., Context]], View]:
    """A `read_only_page`, from a function that gives the template's context."""

    def decorate(get_context: Callable[..., Context]) -> View:
        @wraps(get_context)
        def view(request: TeamRequest, **arguments: Any) -> HttpResponse:
            context = {"viewer": Viewer.of(request), **get_context(request, **arguments)}
            return render(request, template, context, status=context.get("status", 200))

        return read_only_page(view)

    return decorate


def filled_query(request: HttpRequest) -> dict[str, object]:
    """Without the fields of a form that were left empty."""
    return {name: value for name, value in request.GET.dict().items() if value}
