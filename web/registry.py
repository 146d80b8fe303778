"""Where shared page code calls the apps above it. `console/registry/pages.py` lists them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, Protocol

from django.conf import settings
from django.utils.module_loading import import_string

if TYPE_CHECKING:
    from django.contrib.sessions.backends.base import SessionBase
    from django.utils.functional import Promise

    from channels_core.entry import Entry
    from channels_core.teams.roster import Actor, Roster
    from channels_core.teams.spec import TeamSpec
    from web.live.regions import Context, Region, Viewer


class NeedKind(NamedTuple):
    """A reason for an item under "Needs you". `templates/needs/REASON.html` shows it."""

    name: Promise
    # Gives the template its `detail`, by the seq of each item.
    details: Callable[[Viewer, Collection[int]], dict[int, Context]] | None = None
    blocks: bool = False  # an agent waits on it, so it is listed first


class Account(Protocol):
    @property
    def actor(self) -> Actor: ...


class Marks(Protocol):
    """What screening and reviewers have made of a message."""

    @property
    def unchecked(self) -> bool: ...


class Pilot(Protocol):
    @property
    def id(self) -> int: ...


@dataclass
class PageRegistry:
    regions: dict[str, Region]
    need_kinds: dict[str, NeedKind]

    session_account: Callable[[SessionBase, str], Account | None]
    session_actor: Callable[[str | None, str], Actor | None]  # by session key, read afresh
    session_teams: Callable[[SessionBase], list[str]]
    message_marks: Callable[[int, Sequence[Entry]], Mapping[int, Marks]]
    # For an edit of the team: what it would have made of past messages,
    replay_edit: Callable[[Roster, Actor, TeamSpec], Context]
    # and the running pilot whose verdict it would withhold.
    pilot_spoiled_by: Callable[[Roster, Callable[[], TeamSpec]], Pilot | None]


@cache
def pages() -> PageRegistry:
    found: PageRegistry = import_string(settings.PAGE_REGISTRY)
    return found


def reason_name(reason: str) -> str:
    kind = pages().need_kinds.get(reason)
    return str(kind.name) if kind else reason.capitalize()


def is_blocking(reason: str) -> bool:
    kind = pages().need_kinds.get(reason)
    return bool(kind and kind.blocks)
