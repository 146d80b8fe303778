"""Keeps an open agent page's panes up to date, by reading the log from a cursor.

Updates are applied in the order in which they are made, and pages of history travel with them. So
a row on the page is never older than the last record about it, and a lost wake-up loses nothing.
"""

import asyncio
from collections import deque
from typing import Annotated, Literal, NotRequired, TypedDict, Unpack

from django.db.models import Q
from django.template.loader import get_template
from pydantic import Field

from channels_core.entry import Entry
from channels_core.log.chain import REDACTION_RECORD
from channels_core.log.channel_pages import PAGE, Filter, Pane
from channels_core.log.history import head_seq, list_changed_channels
from channels_core.sql import fetch_entries
from channels_core.validation import Seq, Strict, Text
from channels_core.vocabulary import Channel
from channels_core.wakeups import WATCHERS, sideways_topic
from console.selectors.panes import records_about_older
from console.views.agent import panes
from screening.selectors import screened_to
from screening.vocabulary import SCREENED_ROUTES
from web.live.regions import Viewer
from web.messages.rows import message_rows
from web.navigation import MOST_COUNTED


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


_MOST_REVISED = 300  # as many rows as a pane holds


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
    def __init__(self, name: str, team_id: int, watch: PaneSubscription) -> None:
        self._name = name
        self.topic = sideways_topic(watch.agent) if name == feed_of(Channel.SIDEWAYS) else WATCHERS
        self._team_id, self._agent, self._cursor = team_id, watch.agent, watch.cursor
        self._panes = {
            channel: Pane(team_id, watch.agent, channel, chosen)
            for channel, chosen in watch.filters.items()
            if feed_of(channel) == name
        }
        self._screened = watch.screened
        self._rules_version: int | None = None
        self._requests: deque[PageRequest] = deque(maxlen=50)
        self.asked = asyncio.Event()

    def ask(self, request: PageRequest) -> None:
        self._requests.append(request)
        self.asked.set()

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
        fresh = Q(team_id=self._team_id, seq__gt=self._cursor, seq__lte=head)
        about = records_about_older(self._team_id, self._cursor, head, _MOST_REVISED + 1)
        # A cursor past the head means that the database was restored from a backup.
        if len(about) > _MOST_REVISED or self._cursor > head:
            pages = [(pane, pane.before(head + 1)) for pane in self._panes.values()]
            return [
                self._change(viewer, pane, "newest", page.entries, edge=page.edge)
                for pane, page in pages
            ]
        changes = []
        for pane in self._touched(self._cursor, head):
            found = pane.newest(fresh, PAGE + 1)
            if len(found) > PAGE:
                changes.append(self._replace(viewer, pane, head, found[:PAGE]))
            elif found:
                changes.append(self._change(viewer, pane, "append", found[::-1], fresh=len(found)))
        return changes + self._revisions(viewer, about)

    def _touched(self, after: int, through: int) -> list[Pane]:
        found = list_changed_channels(self._team_id, self._agent, list(self._panes), after, through)
        return [self._panes[channel] for channel in found]

    def _revisions(self, viewer: Viewer, about: list[tuple[int, str]]) -> list[Change]:
        """Rows whose receipt has moved on, that cite a withdrawn correction, or that were held."""
        revised = fetch_entries(self._team_id, {seq for seq, _ in about}).values()
        settled = {seq for seq, kind in about if kind == "loop.released"}
        # A loop's record names only the first of its messages.
        held_from = [entry.reply_to for entry in revised if entry.seq in settled and entry.reply_to]
        mine = [entry for entry in revised if self._agent in (entry.sender, entry.recipient)]
        withdrawn = [seq for seq, kind in about if kind == "correction.withdrawn"]
        erased = [seq for seq, kind in about if kind == REDACTION_RECORD]
        changes = []
        for pane in self._panes.values():
            found = [entry for entry in mine if entry.channel_for(self._agent) == pane.channel]
            if withdrawn:
                found += pane.newest(Q(cites__in=withdrawn, seq__gt=min(withdrawn)), _MOST_REVISED)
            if erased:
                quoting = Q(cites__in=erased) | Q(reply_to__in=erased)
                found += pane.newest(quoting & Q(seq__gt=min(erased)), _MOST_REVISED)
            if held_from:
                found += pane.newest(Q(seq__gte=min(held_from)), _MOST_REVISED)
            if found:
                changes.append(self._change(viewer, pane, "revise", found))
        return changes

    def _relabelled(self, viewer: Viewer, screened: int) -> list[Change]:
        """Rows already sent that screening has since reached. It logs only what it flags."""
        through = min(screened, self._cursor)
        if self._screened is None or self._screened >= through:
            return []
        reached = Q(seq__gt=self._screened, seq__lte=through, route__in=SCREENED_ROUTES)
        touched = self._touched(self._screened, through)
        pages = [(pane, pane.newest(reached, _MOST_REVISED)) for pane in touched]
        return [self._change(viewer, pane, "revise", found) for pane, found in pages if found]

    def _replace(self, viewer: Viewer, pane: Pane, head: int, newest: list[Entry]) -> Change:
        """Too far behind to send every row: start again from the newest page."""
        fresh = pane.count_after(self._cursor, head, MOST_COUNTED + 1)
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
