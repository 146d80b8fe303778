"""What the audit's pages share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from channels_core.models import Member
from channels_core.validation import Model, parse
from console.accounts.access import TeamRequest, View
from console.live.regions import Context, Viewer
from console.pages.problems import reading_page


def audit_page(template: str) -> Callable[[Callable[..., Context]], View]:
    """A page that any human of the team may read, from a function that gives its context."""

    def decorate(provide: Callable[..., Context]) -> View:
        @wraps(provide)
        def view(request: TeamRequest, **arguments: Any) -> HttpResponse:
            context = {"viewer": Viewer.of(request), **provide(request, **arguments)}
            return render(request, template, context, status=context.get("status", 200))

        return reading_page(view)

    return decorate


def query_of(request: TeamRequest, model: type[Model]) -> Model:
    return parse(model, {key: value for key, value in request.GET.dict().items() if value})


def member_names(team_id: int, **where: str) -> list[str]:
    """Those who have left too, since the log still holds their words."""
    return sorted(Member.objects.filter(team_id=team_id, **where).values_list("name", flat=True))
