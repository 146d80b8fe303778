"""What buttons post to. Success has no body: the live socket shows the change."""

from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any, TypeVar

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from channels_core.errors import Rejected
from channels_core.log.writer import writer
from channels_core.vocabulary import Role
from web.auth import TeamRequest, View, team_view

Result = TypeVar("Result")


def action(act: Callable[..., Awaitable[None]]) -> View:
    """An operator's POST. A rejection comes back as plain text, which the page shows."""

    @wraps(act)
    async def view(request: TeamRequest, **arguments: Any) -> HttpResponse:
        try:
            await act(request, **arguments)
        except Rejected as rejection:
            return HttpResponse(rejection.shown, "text/plain; charset=utf-8", rejection.code)
        return HttpResponse(status=204)

    return team_view(Role.OPERATOR)(require_POST(view))


def service_action(service: Callable[..., object]) -> View:
    """An `action` that gives the service only what its URL holds."""

    async def act(request: TeamRequest, **arguments: object) -> None:
        await commit(request, service, **arguments)

    return action(act)


async def commit(
    request: TeamRequest, service: Callable[..., Result], *arguments: Any, **options: Any
) -> Result:
    """Run `service(log, actor, ...)` ahead of the agents' traffic."""
    actor = request.actor
    return await writer.submit(
        actor.team_id, lambda log: service(log, actor, *arguments, **options), urgent=True
    )
