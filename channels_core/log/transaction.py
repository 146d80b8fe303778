"""The one write path.

Every change to a team happens inside `open_log`, which locks the team's head row until it commits.
So `seq` is gapless, its order is commit order on both databases, and a decision is never made on a
roster that has since changed.
"""

import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

import orjson
from django.db import connection, transaction

from channels_core import clock, sql
from channels_core.entry import Entry
from channels_core.log import chain
from channels_core.log.read_only import check_allowed_after_import
from channels_core.rules import RuleDecision
from channels_core.teams.roster import Actor, roster_at
from channels_core.vocabulary import Channel, MemberType, Status
from channels_core.wakeups import ALERTING, EVERYONE, hub, sideways_topic

QUIET = "quiet"
_RECORD = RuleDecision(Status.RECORD, None, "", "")
_DELIVERY_COLUMNS = ("seq", "recipient", "lane", "size", "from_human")
_KEY_COLUMNS = ("sender", "key", "fingerprint", "verdict")
# SQLite makes a blocked writer sleep and try again, which in a flood could keep a pause waiting.
_SQLITE_LOCK = threading.RLock()


def new_version() -> int:
    return secrets.randbits(62)


Given = ParamSpec("Given")
Result = TypeVar("Result")


@contextmanager
def open_log(team_id: int) -> Iterator["Log"]:
    needs_lock = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _SQLITE_LOCK if needs_lock else nullcontext(), transaction.atomic():
        log = Log(team_id)
        yield log
        log.close()


def write_as(
    actor: Actor,
    service: Callable[Concatenate["Log", Actor, Given], Result],
    *args: Given.args,
    **kwargs: Given.kwargs,
) -> Result:
    """Run a service in a transaction of its own."""
    with open_log(actor.team_id) as log:
        return service(log, actor, *args, **kwargs)


class Log:
    """A team's log, open for writing. Rows are gathered and inserted together."""

    def __init__(self, team_id: int) -> None:
        self.seq, self._hash, version, throttle = sql.lock_head(team_id)
        self._opened_at = (self.seq, version)
        self.team_id = team_id
        self.now = clock.now()
        self.roster = roster_at(team_id, version)
        self.throttle: dict[str, float] = orjson.loads(throttle)
        self.new_keys: dict[tuple[str, str], tuple[bytes, str]] = {}
        self.to_wake: set[str] = set()
        self.turns_taken: set[tuple[str, str]] = set()  # sender and recipient, for loop detection
        self._salts = chain.salts()
        self._entries: dict[int, Entry] = {}
        self._deliveries: list[tuple[int, str, str, int, bool]] = []

    def write(
        self,
        decision: RuleDecision,
        kind: str,
        sender: str,
        recipient: str,
        body: str,
        reply_to: int | None = None,
        cites: int | None = None,
        data: Mapping[str, object] | None = None,
        *,
        quiet: bool = False,
    ) -> Entry:
        """Chain one entry and, if the decision lets it through, put it in the recipient's inbox."""
        if self.roster.imported:
            check_allowed_after_import(self.roster, kind, recipient)
        self.seq += 1
        # An admin may have just removed themselves; only humans can do that.
        sender_type = self.roster.graph.types.get(sender, MemberType.HUMAN)
        # str() turns enums into plain strings, which the database drivers bind much faster.
        header = (
            self.seq,
            self.now,
            str(decision.status),
            str(decision.route or ""),
            str(kind),
            sender,
            str(sender_type),
            str(decision.sender_channel),
            recipient,
            str(decision.recipient_channel),
            str(decision.violation or ""),
            self.roster.rules_version,
            reply_to,
            cites,
            orjson.dumps(data).decode() if data else "",
        )
        salt = next(self._salts)
        digest = chain.body_digest(salt, body)
        self._hash = chain.link(self._hash, header, digest)
        entry = self._entries[self.seq] = Entry._make((*header, digest, body, salt, self._hash))
        if Channel.SIDEWAYS in (decision.sender_channel, decision.recipient_channel):
            self.to_wake.update(map(sideways_topic, (sender, recipient)))
        if entry.deliverable:
            lane = QUIET if quiet else entry.recipient_channel
            from_human = sender_type is MemberType.HUMAN
            self._deliveries.append((self.seq, recipient, lane, len(body), from_human))
            if not quiet:
                self.to_wake.add(recipient)
        return entry

    def record(
        self,
        kind: str,
        author: str,
        subject: str = "",
        *,
        ref: int | None = None,
        body: str = "",
        data: Mapping[str, object] | None = None,
    ) -> Entry:
        """Log something that is not a message. It reaches no inbox and no channel."""
        if ref:
            self.to_wake.add(sideways_topic(subject))
        if kind.startswith("alert."):
            self.to_wake.add(ALERTING)
        return self.write(_RECORD, kind, author, subject, body, ref, data=data)

    def get(self, seq: int) -> Entry | None:
        if not 0 < seq <= self.seq:
            return None
        return self._entries.get(seq) or sql.fetch_entries(self.team_id, [seq]).get(seq)

    def roster_changed(self) -> None:
        """Call after changing anything that a roster holds; every process then reloads it."""
        self.flush()
        self.roster = roster_at(self.team_id, new_version())
        self.to_wake.add(EVERYONE)

    def flush(self) -> None:
        """Insert what has been gathered, so that queries in this transaction see it."""
        sql.insert("log", Entry._fields, self.team_id, list(self._entries.values()))
        sql.insert("delivery", _DELIVERY_COLUMNS, self.team_id, self._deliveries)
        self._entries, self._deliveries = {}, []

    def close(self) -> None:
        self.flush()
        keys = [(*key, *first) for key, first in self.new_keys.items()]
        sql.insert("send_key", _KEY_COLUMNS, self.team_id, keys)
        moved = (self.seq, self.roster.version) != self._opened_at
        if moved:
            owed = {sender: until for sender, until in self.throttle.items() if until > self.now}
            throttle = orjson.dumps(owed).decode()
            sql.update_head(self.team_id, self.seq, self._hash, self.roster.version, throttle)
        if moved or self.to_wake:
            transaction.on_commit(partial(hub.notify, self.team_id, self.to_wake))
