"""A message as the console shows it. Pages and the live socket render the same template."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.safestring import SafeString

from channels_core import rules
from channels_core.entry import Entry
from channels_core.messages.receipts import list_receipts
from channels_core.schemas import Receipt
from channels_core.sql import fetch_entries
from channels_core.vocabulary import Kind, MemberType, Route, Status
from web.live.regions import Viewer
from web.messages import markup
from web.registry import Marks, pages

_FOLD_CHARACTERS, _FOLD_LINES = 700, 10
_ASKING = (Kind.QUESTION, Kind.BLOCKER, Kind.PROPOSAL)


@dataclass
class Row:
    viewer: Viewer
    entry: Entry
    receipt: Receipt | None
    replied: Entry | None
    cited: Entry | None
    cited_withdrawn: bool
    marks: Marks | None

    @property
    def seq(self) -> SafeString:
        """As text, since a template would localise a number each time."""
        return SafeString(self.entry.seq)

    @property
    def classes(self) -> str:
        withdrawn = "withdrawn" if self.receipt and self.receipt.withdrawn else ""
        names = ["row", self.entry.status, f"by-{self.entry.sender_type}", withdrawn]
        return " ".join(filter(None, [*names, self.loop_state]))

    @property
    def loop_state(self) -> str:
        state = self.receipt.state if self.receipt else ""
        return state if state in ("held", "discarded") else ""

    @property
    def is_ordinary(self) -> bool:
        """Whether its bubble holds only its text, whole."""
        return not (self.entry.violation or self.entry.redacted or self.loop_state or self.folds)

    @property
    def has_foot(self) -> bool:
        if not self.receipt:
            return False
        return self.from_human or self.receipt.state == "dead" or bool(self.answer_channel)

    @property
    def html(self) -> SafeString:
        return markup.render_preview(markup.preview(self.entry.body), self.entry.sender_type)

    @property
    def is_cut(self) -> bool:
        return markup.preview(self.entry.body) != self.entry.body

    @property
    def folds(self) -> bool:
        body = self.entry.body
        return len(body) > _FOLD_CHARACTERS or body.count("\n") > _FOLD_LINES

    @property
    def from_human(self) -> bool:
        return self.entry.sender_type == MemberType.HUMAN

    @property
    def steps(self) -> list[tuple[str, int | None]]:
        """What has followed "queued", each with the time that it took. The rest have None."""
        assert self.receipt
        last = "answered" if self.receipt.answered_at else "acknowledged"
        times = {
            "delivered": self.receipt.delivered_at,
            last: self.receipt.answered_at or self.receipt.acknowledged_at,
        }
        return [(step, max(at - self.entry.at, 0) if at else None) for step, at in times.items()]

    @property
    def can_manage(self) -> bool:
        """Whether the viewer may pin or withdraw it."""
        if self.entry.kind != Kind.CORRECTION or not self.receipt or self.receipt.withdrawn:
            return False
        return self.viewer.may_steer(self.entry.recipient)

    @property
    def answer_channel(self) -> str:
        """Where the viewer's answer would go, if this asks a human for one and they may give it."""
        entry, graph = self.entry, self.viewer.roster.graph
        asks = entry.kind in _ASKING and entry.route in (Route.REPLY, Route.REPORT)
        to_human = graph.types.get(entry.recipient) is MemberType.HUMAN
        if not (asks and to_human and self.receipt and entry.sender in graph.members):
            return ""
        attempt = rules.Attempt(self.viewer.name, entry.sender, Kind.ANSWER, replied_on=entry.route)
        decision = rules.decide(graph, attempt)
        allowed = self.viewer.can_control and decision.status is Status.ACCEPTED
        return decision.recipient_channel if allowed and not self.receipt.answered_at else ""


def message_rows(viewer: Viewer, found: Sequence[Entry]) -> list[Row]:
    if not found:
        return []
    cited = {entry.cites for entry in found if entry.cites}
    replied = {entry.reply_to for entry in found if entry.reply_to}
    related = fetch_entries(viewer.team_id, cited | replied)
    receipts = list_receipts(viewer.roster, cited | {entry.seq for entry in found})
    withdrawn = {seq for seq, receipt in receipts.items() if receipt.withdrawn}
    marks = pages().message_marks(viewer.team_id, found)
    return [
        Row(
            viewer,
            entry,
            receipts.get(entry.seq),
            related.get(entry.reply_to or 0),
            related.get(entry.cites or 0),
            entry.cites in withdrawn,
            marks.get(entry.seq),
        )
        for entry in found
    ]
