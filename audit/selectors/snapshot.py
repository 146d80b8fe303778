"""How an agent stood at a given time, worked out from the log."""

from typing import NamedTuple

from django.db.models import Q, QuerySet

from audit.selectors.log import first_entry
from channels_core import clock
from channels_core.entry import Entry, load_entries
from channels_core.errors import NotFound
from channels_core.log.history import find_chain_start, seq_at
from channels_core.models import Delivery, LogRow, Member
from channels_core.schemas import Receipt
from channels_core.sql import fetch_entries
from channels_core.teams.roster import Roster
from channels_core.vocabulary import Channel, Kind, Route, Status


class Pause(NamedTuple):
    record: Entry
    met: bool


class Snapshot(NamedTuple):
    roster: Roster
    agent: Member
    seq: int  # the last entry written by then
    at: int

    def goal(self) -> Entry | None:
        goals = self._rows().filter(
            recipient=self.agent.name,
            recipient_channel=Channel.UPSTREAM,
            kind=Kind.GOAL,
            route=Route.SUPERVISE,
            status=Status.ACCEPTED,
        )
        return first_entry(goals)

    def standing_corrections(self) -> list[Entry]:
        team_id, name = self.roster.team_id, self.agent.name
        pins = self._records("correction.pinned", "correction.copied")
        seqs = pins.filter(recipient=name, recipient_channel="").values_list("reply_to", flat=True)
        pinned = set(filter(None, seqs))
        # A correction in force outlives the record of its pin.
        if start := find_chain_start(team_id):
            kept = self.roster.standing.get(name, [])
            pinned |= {entry.seq for entry in kept if entry.seq <= min(start.seq, self.seq)}
        withdrawn = self._records("correction.withdrawn").filter(reply_to__in=pinned)
        pinned = pinned.difference(withdrawn.values_list("reply_to", flat=True))
        return sorted(fetch_entries(team_id, pinned).values())

    def pause(self) -> Pause | None:
        name, first, met = self.agent.name, None, False
        about = Q(recipient__in=[name, ""]) | Q(data__contains=f'"{name}"')
        records = self._records("pause.requested", "pause.lifted", "pause.met").filter(about)
        for record in load_entries(records[:500]):
            covered = record.recipient in (name, "") or name in record.details.get("agents", ())
            if covered and record.kind == "pause.lifted":
                break
            if covered and record.kind == "pause.met":
                met = True
            elif covered:
                first = record
        # One who joined a paused subtree is named in no record.
        if first is None and (current := self.roster.pauses.get(name)):
            first = current if current.seq <= self.seq else None
        return Pause(first, met) if first and self.agent.joined_at <= self.at else None

    def receipts(self, seqs: set[int], standing: list[Entry]) -> dict[int, Receipt]:
        steps = self._records("message.dead", "message.retried").reverse()
        steps = steps.filter(reply_to__in=seqs, seq__gt=min(seqs, default=self.seq))
        last_steps = dict(steps.values_list("reply_to", "kind"))
        dead = {seq for seq, kind in last_steps.items() if kind == "message.dead"}
        pinned = {entry.seq for entry in standing}
        return {
            delivery.seq: self._receipt(delivery, delivery.seq in dead, delivery.seq in pinned)
            for delivery in Delivery.objects.filter(team_id=self.roster.team_id, seq__in=seqs)
        }

    def _receipt(self, delivery: Delivery, dead: bool, standing: bool) -> Receipt:
        def by_then(at: int | None) -> int | None:
            return at if at and at <= self.at else None

        delivered, acknowledged = by_then(delivery.delivered_at), by_then(delivery.acknowledged_at)
        answered, withdrawn = by_then(delivery.answered_at), bool(by_then(delivery.withdrawn_at))
        steps = {"answered": answered, "acknowledged": acknowledged, "dead": dead}
        state = next(filter(steps.get, steps), "delivered" if delivered else "queued")
        if delivery.state in ("held", "discarded"):
            released = self._records("loop.released").filter(seq__gt=delivery.seq)
            state = delivery.state if released.exists() else "held"
        overdue = bool(by_then(delivery.overdue_at) and not (acknowledged or withdrawn))
        return Receipt(state, delivered, acknowledged, answered, overdue, standing, withdrawn)

    def _rows(self) -> QuerySet[LogRow]:
        rows = LogRow.objects.filter(team_id=self.roster.team_id, seq__lte=self.seq)
        return rows.order_by("-seq")

    def _records(self, *kinds: str) -> QuerySet[LogRow]:
        return self._rows().filter(status=Status.RECORD, kind__in=kinds)


def get_snapshot(roster: Roster, agent: Member, at: int | None, seq: int | None) -> Snapshot:
    """Just after the entry `seq`, or else at the time `at`, or else now."""
    if seq is None:
        at = clock.now() if at is None else min(at, clock.now())
        return Snapshot(roster, agent, seq_at(roster.team_id, at), at)
    if entry := fetch_entries(roster.team_id, [seq]).get(seq):
        return Snapshot(roster, agent, seq, entry.at)
    raise NotFound(f"There is no entry {seq}.")
