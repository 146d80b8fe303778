"""Keeps an open agent page's panes up to date, by reading the log from a cursor.

Updates are applied in the order in which they are made, and pages of history travel with them. So
a row on the page is never older than the last record about it, and a lost wake-up loses nothing.
"""

import asyncio
from collections import deque
from typing import Annotated, Literal, NotRequired, TypedDict, Unpack

from django.template.loader import get_template
from pydantic import Field

from channels_core.entry import Entry
from channels_core.log.channel_pages import PAGE, Filter, Pane
from channels_core.log.history import head_seq, list_changed_channels
from channels_core.validation import Seq, Strict, Text
from channels_core.vocabulary import Channel
from channels_core.wakeups import WATCHERS, sideways_topic
from console.selectors.panes import (
    MAX_REVISED,
    new_entries,
    records_about_older,
    revised_entries,
    screened_entries,
)
from console.views.agent import panes
from screening.selectors import screened_to
from web.live.regions import Viewer
from web.messages.rows import message_rows
from web.navigation import MAX_COUNTED


class _Paging(TypedDict, total=False):
    edge: int | None
    fresh: int
    ticket: int


class Change(_Paging):
    """To one pane. static/js/agent/pane.js applies it."""

    channel: Channel
    how: str
    html: str


class Update(TypedDict):
    type: Literal["panes"]
    feed: str
    cursor: int
    screened: int
    changes: list[Change]
    who: NotRequired[dict[str, str]]
    rights: NotRequired[str]


class PaneSubscription(Strict):
    agent: Text
    cursor: Annotated[int, Field(ge=0, lt=2**63)]
    screened: Annotated[int, Field(ge=0, lt=2**63)] | None = None  # screening's cursor
    filters: dict[Channel, Filter]


class PageRequest(Strict):
    """A pane asks for a page: the newest under a filter, or the next in either direction."""

    type: Literal["turn"]
    channel: Channel
    ticket: Seq
    filter: Filter
    older: Seq | None = None
    newer: Seq | None = None


def feed_of(channel: Channel) -> str:
    """Sideways has a feed to itself, so a flood in another pane does not hold up its receipts."""
    return "sideways" if channel is Channel.SIDEWAYS else "traffic"


class PaneFeed:
    def __init__(self, name: str, team_id: int, subscription: PaneSubscription) -> None:
        self._name = name
        self._team_id, self._agent, self._cursor = team_id, subscription.agent, subscription.cursor
        self.topic = sideways_topic(self._agent) if name == feed_of(Channel.SIDEWAYS) else WATCHERS
        self._panes = {
            channel: Pane(team_id, subscription.agent, channel, chosen)
            for channel, chosen in subscription.filters.items()
            if feed_of(channel) == name
        }
        self._screened = subscription.screened
        self._rules_version: int | None = None
        self._requests: deque[PageRequest] = deque(maxlen=50)
        self.requested = asyncio.Event()

    def request_page(self, request: PageRequest) -> None:
        self._requests.append(request)
        self.requested.set()

    def poll(self, viewer: Viewer) -> Update | None:
        head = head_seq(self._team_id)
        screened = screened_to(self._team_id)
        moved = head != self._cursor or screened != self._screened
        if not moved and not self._requests and self._rules_version is not None:
            return None
        # Read after the head, so that it knows of every pin up to there.
        viewer = viewer.refreshed()
        changes = self._new_rows(viewer, head) + self._relabelled(viewer, screened)
        update = Update(
            type="panes", feed=self._name, cursor=head, screened=screened, changes=changes
        )
        self._cursor, self._screened = head, screened
        while self._requests:
            changes.append(self._page(viewer, self._requests.popleft()))
        if viewer.roster.rules_version != self._rules_version:
            self._rules_version = viewer.roster.rules_version
            update["who"] = panes.counterparts(viewer, self._agent)
            update["rights"] = panes.rights(viewer, self._agent)
        return update

    def _new_rows(self, viewer: Viewer, head: int) -> list[Change]:
        about = records_about_older(self._team_id, self._cursor, head)
        # A cursor past the head means that the database was restored from a backup.
        if len(about) > MAX_REVISED or self._cursor > head:
            pages = [(pane, pane.before(head + 1)) for pane in self._panes.values()]
            return [
                self._change(viewer, pane, "newest", page.entries, edge=page.edge)
                for pane, page in pages
            ]
        changes = []
        for pane in self._touched(self._cursor, head):
            found = new_entries(pane, self._cursor, head)
            if len(found) > PAGE:
                changes.append(self._replace(viewer, pane, head, found[:PAGE]))
            elif found:
                changes.append(self._change(viewer, pane, "append", found[::-1], fresh=len(found)))
        revised = revised_entries(self._team_id, self._panes.values(), about)
        return changes + [self._change(viewer, pane, "revise", found) for pane, found in revised]

    def _touched(self, after: int, through: int) -> list[Pane]:
        found = list_changed_channels(self._team_id, self._agent, list(self._panes), after, through)
        return [self._panes[channel] for channel in found]

    def _relabelled(self, viewer: Viewer, screened: int) -> list[Change]:
        """Rows already sent that screening has since reached. It logs only what it flags."""
        through = min(screened, self._cursor)
        if self._screened is None or self._screened >= through:
            return []
        touched = self._touched(self._screened, through)
        pages = [(pane, screened_entries(pane, self._screened, through)) for pane in touched]
        return [self._change(viewer, pane, "revise", found) for pane, found in pages if found]

    def _replace(self, viewer: Viewer, pane: Pane, head: int, newest: list[Entry]) -> Change:
        """Too far behind to send every row: start again from the newest page."""
        fresh = pane.count_after(self._cursor, head, MAX_COUNTED + 1)
        return self._change(viewer, pane, "replace", newest[::-1], edge=newest[-1].seq, fresh=fresh)

    def _page(self, viewer: Viewer, request: PageRequest) -> Change:
        pane = Pane(self._team_id, self._agent, request.channel, request.filter)
        self._panes[request.channel] = pane
        if request.newer:
            how, page = "newer", pane.after(request.newer, self._cursor)
        elif request.older:
            how, page = "older", pane.before(request.older)
        else:
            how, page = "newest", pane.before(self._cursor + 1)
        return self._change(viewer, pane, how, page.entries, edge=page.edge, ticket=request.ticket)

    def _change(
        self, viewer: Viewer, pane: Pane, how: str, found: list[Entry], **more: Unpack[_Paging]
    ) -> Change:
        context = {"viewer": viewer, "agent": self._agent, "rows": message_rows(viewer, found)}
        html = get_template("messages/rows.html").render(context)
        return {"channel": pane.channel, "how": how, "html": str(html), **more}
