"""Ingestion of a batch: store its alerts, resolve those that it clears, and dispatch the new ones.

A small batch takes one transaction. A large one takes many short ones, so that messages pass in
between. If the server dies among them, the release job dispatches what was stored.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from django.db.models import F

from alerts import holds, sql
from alerts.batch import CHUNK_SIZE, Batch, Item
from alerts.models import Group
from alerts.policy import Muter, get_policy
from alerts.routing.matcher import SEVERITY_RANK, Routing, load_routing
from alerts.services import agent_messages, dispatch, incidents
from alerts.services.rate_limits import schedule_release
from channels_core import clock
from channels_core.log.transaction import Log

_GROUPS_PER_STEP = 200
_SCANNED_PER_STEP = 2 * CHUNK_SIZE
_PASSED_RUN_TTL = 30 * clock.DAY
_FORK_RUN_TTL = 35 * clock.DAY  # as long as GitHub lets a run last

# What the alerts of one group share: their leading facts, their routing and what mutes them.
_GroupKey = tuple[object, Routing, holds.Hold | None]

# A shortcut for a flood of lint, in which many requests share one commit. Once a group has hit both
# rate limits, so would every group like it in that transaction, whose clock stands still. Those are
# stored with the same (operator, agent) holds, and skip dispatch.
_throttled: WeakKeyDictionary[Log, dict[_GroupKey, tuple[str, str]]] = WeakKeyDictionary()


@dataclass
class Progress:
    chunks: int = 0
    scanned_to: int | None = 0  # an alert's id; None when the scan for cleared alerts is over
    groups: dict[_GroupKey, int] = field(default_factory=dict)
    dispatched: int = 0
    new: int = 0
    cleared: int = 0
    done: bool = False
    from_fork: bool = False


def ingest_step(log: Log, batch: Batch, before: Progress, needs_listing: bool = True) -> Progress:
    """One transaction's worth. `before` is left alone, since the writer may retry."""
    step = _Step(log, batch, replace(before, groups=dict(before.groups)), needs_listing)
    step.run()
    return step.progress


def ingest_batch(log: Log, batch: Batch, needs_listing: bool = True) -> Progress:
    """All of a small batch, in the caller's transaction."""
    progress = Progress()
    while not progress.done:
        progress = ingest_step(log, batch, progress, needs_listing)
    return progress


class _Step:
    def __init__(self, log: Log, batch: Batch, progress: Progress, needs_listing: bool) -> None:
        self.log, self.batch, self.progress = log, batch, progress
        self.origin, self.report = batch.origin, batch.report
        self.needs_listing = needs_listing
        self.policy = get_policy(log.roster)
        self.muter = Muter(self.policy, log.now)
        self.created: list[Group] = []
        self.repeats = Counter[int]()
        self.incident_ids: set[int] = set()

    def run(self) -> None:
        log, progress, chunks = self.log, self.progress, len(self.batch.chunks)
        seq = log.seq
        for run in self.report.fork_runs:
            sql.set_memo(log, f"fork {run}", True, _FORK_RUN_TTL)
        if self.report.parent_run and sql.get_memo(log, f"fork {self.report.parent_run}"):
            progress.done = progress.from_fork = True  # the event of its run covers it
            return
        if progress.chunks < chunks:
            self.store(self.batch.items(progress.chunks))
            progress.chunks += 1
        if progress.chunks == chunks and progress.scanned_to is not None:
            progress.scanned_to = self.resolve_unlisted(progress.scanned_to)
        if progress.scanned_to is None:
            self.dispatch()
        incidents.close_finished(log, self.incident_ids)
        if not progress.done:
            schedule_release(log, holds.UPLOAD, log.now + holds.UPLOAD_TIMEOUT)
        elif progress.cleared:
            agent_messages.send_resolutions(log)
            body = f"{progress.cleared:,} resolved by {self.report.source}"
            log.record("alert.resolved", self.origin.sender, body=body)
        elif progress.new and log.seq == seq:
            log.record(incidents.CHANGED, self.origin.sender, data={"new": progress.new})

    def store(self, items: list[Item]) -> None:
        firing = sql.find_firing([item.key for item in items])
        new, resolved, superseded = [], [], []
        repeated: dict[int, list[int]] = defaultdict(list)
        for item in items:
            known = firing.get(item.key)
            if not item.firing:
                resolved += [known.id] if known else []
            elif known and not self.supersedes(item, known):
                repeated[item.times].append(known.id)
                if self.report.format == "fivewire" and load_routing(known.routing).promote_count:
                    self.repeats[known.group_id] += item.times
            elif not self.is_stale(item):
                new.append(item)
                superseded += [known.id] if known else []
        self.resolve(resolved)
        self.incident_ids |= sql.mark_resolved(self.log, superseded, "a later alert", notify=False)
        for times, ids in repeated.items():
            sql.count_repeats(self.log, ids, times)
        self.insert(new)

    def supersedes(self, item: Item, known: sql.FiringAlert) -> bool:
        """Whether an alert that already fires has changed enough to be sent again."""
        if self.report.order != known.run:
            return self.report.order > known.run
        failed_again = item.type == "test.failed" and item.commit not in ("", known.commit)
        reassigned = self.origin.to != known.owner and self.policy.is_agent(self.origin.to)
        worse = SEVERITY_RANK[item.severity] > SEVERITY_RANK[known.severity]
        return worse or failed_again or reassigned

    def is_stale(self, item: Item) -> bool:
        """Whether a later run has passed already."""
        if not self.report.order:
            return False
        order, commit = sql.get_memo(self.log, self.passed_run_key(item.scope)) or ("", "")
        return self.report.order < order and not self.report.may_be_other_job(order, commit)

    def passed_run_key(self, scope: str) -> str:
        return f"passed {self.batch.stream} {scope}"

    def insert(self, items: list[Item]) -> None:
        grouped: dict[_GroupKey, list[Item]] = defaultdict(list)
        for item in items:
            facts = self.batch.facts(item)
            routing = self.policy.route(facts, self.origin.to)
            grouped[facts[:6], routing, self.muter.mutes(facts)].append(item)
        rows, is_single = [], len(grouped) == len(self.batch.chunks) == 1
        for key, members in grouped.items():
            if is_single and (held := _throttled.get(self.log, {}).get(key)):
                group_id = self.create_group(members, key[1], *held).pk
            elif not self.grow_group(group_id := self.progress.groups.get(key, 0), len(members)):
                self.created.append(self.create_group(members, key[1], holds.UPLOAD, holds.UPLOAD))
                self.progress.groups.pop(key, None)
                group_id = self.progress.groups[key] = self.created[-1].pk
            rows += [(group_id, item) for item in members]
        sql.insert_alerts(self.log, self.batch.stream, self.report.order, rows)
        self.progress.new += len(items)

    def grow_group(self, group_id: int, number: int) -> bool:
        """False if there is none, or it was dispatched or resolved between two steps."""
        if not group_id:
            return False
        group = Group.objects.filter(pk=group_id, operator_wait=holds.UPLOAD)
        counts = {"total": F("total") + number, "firing": F("firing") + number}
        return bool(group.update(at=self.log.now, **counts))

    def create_group(
        self, members: list[Item], routing: Routing, operator_hold: str, agent_hold: str
    ) -> Group:
        first = members[0]
        group = Group(
            team_id=self.log.team_id,
            at=self.log.now,
            sender=self.origin.sender,
            format=self.report.format,
            source=self.report.source,
            branch=first.branch,
            commit=first.commit,
            type=first.type,
            severity=first.severity,
            title=first.title,
            notes="\n".join(self.report.notes),
            owner=routing.owner,
            verdict=routing.dump(),
            total=len(members),
            firing=len(members),
            operator_wait=operator_hold,
            agent_wait=agent_hold,
            needs_listing=self.needs_listing,
        )
        return sql.insert_row(group)

    def resolve_unlisted(self, after: int) -> int | None:
        """Resolve what a complete report no longer lists. Returns where to continue."""
        report = self.report
        if not report.complete_scopes:
            return None
        for key in map(self.passed_run_key, report.complete_scopes if report.order else ()):
            latest = max([report.order, report.commit or ""], sql.get_memo(self.log, key) or [])
            sql.set_memo(self.log, key, latest, _PASSED_RUN_TTL)
        rows = sql.scan_stream(self.batch.stream, after, _SCANNED_PER_STEP)
        cleared = [
            pk
            for pk, key, scope, run, commit in rows
            if key not in self.batch.keys
            and report.resolves(scope, run)
            and not report.may_be_other_job(run, commit)
        ]
        self.resolve(cleared)
        return rows[-1][0] if len(rows) == _SCANNED_PER_STEP else None

    def resolve(self, ids: list[int]) -> None:
        self.incident_ids |= sql.mark_resolved(self.log, ids, self.origin.sender)
        self.progress.cleared += len(ids)

    def dispatch(self) -> None:
        log, progress, groups = self.log, self.progress, self.created
        ids = list(progress.groups.values())[progress.dispatched :][:_GROUPS_PER_STEP]
        progress.dispatched += len(ids)
        progress.done = progress.dispatched == len(progress.groups)
        if ids != [group.pk for group in groups]:
            held = Group.objects.filter(pk__in=ids, operator_wait=holds.UPLOAD)
            groups = list(held.order_by("pk"))
        dispatch.notify_operator(log, groups, self.muter)
        agent_messages.notify_agents(log, groups, self.muter)
        if len(groups) == len(progress.groups) == 1:
            self.note_throttling(next(iter(progress.groups)), groups[0])
        for group in groups:
            dispatch.count_towards_promotion(log, group, group.firing, self.muter)
        for group_id, events in self.repeats.items():
            group = Group.objects.get(pk=group_id)
            dispatch.count_towards_promotion(log, group, events, self.muter)

    def note_throttling(self, key: _GroupKey, group: Group) -> None:
        if (
            (group.agent_wait == holds.STORM or group.routing.agent == "never")
            and dispatch.is_digest_throttled(self.log, group.operator_wait)
            and not group.routing.promote_count
        ):
            _throttled.setdefault(self.log, {})[key] = (group.operator_wait, group.agent_wait)
