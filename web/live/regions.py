"""Live regions: named fragments that the server renders, and sends again when they change.

An app lists its own in `REGIONS`, in its `urls.py`, and `{% region "NAME" %}` puts one on a page.
The argument comes back from the browser, so treat it as input. There is no request in a region: its
buttons post with htmx, which adds the CSRF token.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from channels_core.errors import NotFound
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.text import quoted
from channels_core.vocabulary import Role
from channels_core.wakeups import WATCHERS
from web.auth import TeamRequest
from web.registry import pages

Context = dict[str, Any]


@dataclass(frozen=True)
class Viewer:
    """The person who is looking, and their team as it stands."""

    actor: Actor
    roster: Roster
    language: str | None = field(default_factory=get_language)

    @classmethod
    def of(cls, request: TeamRequest) -> "Viewer":
        return cls(request.actor, request.roster)

    def refreshed(self) -> "Viewer":
        """The same person with the newest roster. Raises if they have lost access."""
        roster = current_roster(self.actor.team_id)
        roster.admit(self.actor, Role.VIEWER)
        return replace(self, roster=roster)

    @property
    def name(self) -> str:
        return self.actor.name

    @property
    def team(self) -> str:
        return self.roster.name

    @property
    def team_id(self) -> int:
        return self.roster.team_id

    @property
    def can_operate(self) -> bool:
        return self.roster.admit(self.actor).role is not Role.VIEWER

    @property
    def can_control(self) -> bool:
        """Whether they may send, pause and run. An imported team can only be reviewed."""
        return self.can_operate and not self.roster.imported

    @property
    def is_admin(self) -> bool:
        return self.roster.admit(self.actor).role is Role.ADMIN

    def may_steer(self, agent: str) -> bool:
        graph = self.roster.graph
        return self.can_control and agent in graph.members and graph.may_steer(self.name, agent)


Provider = Callable[[Viewer, str], Context]


class Region(NamedTuple):
    template: str
    provide: Provider
    role: Role = Role.VIEWER
    page_wide: bool = False  # it stands under the header of every page of a team
    per_role: bool = False  # the same for all people of a role, so it is rendered once for them
    topic: str = WATCHERS  # any other is urgent: only that and the tick wake it, and it goes first


def render_region(viewer: Viewer, name: str, argument: str) -> SafeString:
    found = pages().regions.get(name)
    if found is None:
        raise NotFound(f"There is no region named {quoted(name)}.")
    viewer.roster.admit(viewer.actor, found.role)
    return render_to_string(found.template, {"viewer": viewer, **found.provide(viewer, argument)})
