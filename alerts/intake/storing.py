"""Taking in a parcel: store its alerts, clear what it settles, then tell of what is new.

A small one takes one transaction. A large one takes many short ones, so that messages pass in
between; if the server dies among them, `notifying.release` tells of what was stored.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from alerts import store, waits
from alerts.batch import CHUNK_SIZE, Batch, Item, facts_of
from alerts.intake import flooding
from alerts.intake.firing import Firing, find_firing
from alerts.intake.resolving import SUPERSEDED, resolve_rows
from alerts.models import Group
from alerts.notifying import incidents
from alerts.notifying.agents import tell_agents, tell_resolutions
from alerts.notifying.operator import count_towards_promotion, tell_operator
from alerts.notifying.release import ABANDONED_AFTER
from alerts.routing.hiding import Hider
from alerts.routing.matcher import SEVERITY_RANK, Routing, load_routing
from alerts.routing.policy import policy_of
from channels_core import clock, sql
from channels_core.log.transaction import Log

_GROUPS_AT_ONCE = 200
_REMEMBER_GREEN = 30 * 24 * clock.HOUR
_REMEMBER_FORK = 35 * 24 * clock.HOUR  # as long as GitHub lets a run last
_UNTOLD = flooding.Waits(waits.UPLOAD, waits.UPLOAD)
_COLUMNS = ("group_id", "stream", "run", "last_at", "key", "times", *Item._fields[7:])


@dataclass
class Progress:
    chunks: int = 0
    swept_to: int | None = 0  # an alert's id; None when there is no more to look at
    groups: dict[tuple[object, ...], int] = field(default_factory=dict)
    told: int = 0
    new: int = 0
    cleared: int = 0
    done: bool = False
    of_a_fork: bool = False


def advance(log: Log, parcel: Batch, before: Progress, *, needs_listing: bool = True) -> Progress:
    """One transaction's worth. `before` is left alone, since the writer may try this twice."""
    step = _Step(log, parcel, replace(before, groups=dict(before.groups)), needs_listing)
    step.run()
    return step.progress


def take_in(log: Log, parcel: Batch, *, needs_listing: bool = True) -> Progress:
    """All of a small parcel, in the caller's transaction."""
    progress = Progress()
    while not progress.done:
        progress = advance(log, parcel, progress, needs_listing=needs_listing)
    return progress


class _Step:
    def __init__(self, log: Log, parcel: Batch, progress: Progress, needs_listing: bool) -> None:
        self.log, self.parcel, self.progress = log, parcel, progress
        self.origin, self.report = parcel.origin, parcel.report
        self.needs_listing = needs_listing
        self.policy = policy_of(log.roster)
        self.hider = Hider(self.policy, log.now)
        self.created: list[Group] = []
        self.repeats = Counter[int]()
        self.touched: set[int] = set()

    def run(self) -> None:
        log, progress, chunks = self.log, self.progress, len(self.parcel.chunks)
        seq = log.seq
        for run in self.report.fork_runs:
            store.remember(log, f"fork {run}", True, _REMEMBER_FORK)
        if self.report.parent_run and store.recall(log, f"fork {self.report.parent_run}"):
            progress.done = progress.of_a_fork = True  # the event of its run tells of it
            return
        if progress.chunks < chunks:
            self.store(self.parcel.items(progress.chunks))
            progress.chunks += 1
        if progress.chunks == chunks and progress.swept_to is not None:
            progress.swept_to = self.sweep(progress.swept_to)
        if progress.swept_to is None:
            self.tell()
        incidents.close_finished(log, self.touched)
        if not progress.done:
            waits.end_by(log, waits.UPLOAD, log.now + ABANDONED_AFTER)
        elif progress.cleared:
            tell_resolutions(log)
            body = f"{progress.cleared:,} resolved by {self.report.source}"
            log.record("alert.resolved", self.origin.sender, body=body)
        elif progress.new and log.seq == seq:
            log.record(incidents.CHANGED, self.origin.sender, data={"new": progress.new})

    def store(self, items: list[Item]) -> None:
        firing = find_firing([item.key for item in items])
        new, ended, superseded = [], [], []
        repeated: dict[int, list[int]] = defaultdict(list)
        for item in items:
            known = firing.get(item.key)
            if not item.firing:
                ended += [known.id] if known else []
            elif known and not self.is_news(item, known):
                repeated[item.times].append(known.id)
                if self.report.format == "fivewire" and load_routing(known.verdict).promote_count:
                    self.repeats[known.group_id] += item.times
            elif not self.is_outrun(item):
                new.append(item)
                superseded += [known.id] if known else []
        self.clear(ended)
        self.touched |= resolve_rows(self.log, superseded, SUPERSEDED)
        for times, ids in repeated.items():
            sql.run(
                f"UPDATE alert SET times = times + %s, last_at = %s WHERE id IN ({sql.placeholders(ids)})",
                *(times, self.log.now, *ids),
            )
        self.insert(new)

    def is_news(self, item: Item, known: Firing) -> bool:
        """Whether an alert that already fires has changed in a way that someone must hear of."""
        if self.report.order != known.run:
            return self.report.order > known.run
        failed_again = item.type == "test.failed" and item.commit not in ("", known.commit)
        reassigned = self.origin.to != known.owner and self.policy.is_agent(self.origin.to)
        return (
            SEVERITY_RANK[item.severity] > SEVERITY_RANK[known.severity]
            or failed_again
            or reassigned
        )

    def is_outrun(self, item: Item) -> bool:
        """Whether a later run has passed already."""
        if not self.report.order:
            return False
        order, commit = store.recall(self.log, self.green(item.scope)) or ("", "")
        return self.report.order < order and not self.report.may_be_other_job(order, commit)

    def green(self, scope: str) -> str:
        return f"passed {self.parcel.stream} {scope}"

    def insert(self, items: list[Item]) -> None:
        alike: dict[tuple[object, ...], list[Item]] = defaultdict(list)
        verdicts: dict[tuple[object, ...], Routing] = {}
        for item in items:
            facts = facts_of(self.parcel, item)
            verdict = self.policy.route(facts, self.origin.to)
            key: tuple[object, ...] = (facts[:6], verdict, self.hider.hides(facts))
            alike[key].append(item)
            verdicts[key] = verdict
        rows = []
        for key, members in alike.items():
            group_id = self.progress.groups.get(key)
            if len(alike) == len(self.parcel.chunks) == 1 and (
                known := flooding.known_waits(self.log, key)
            ):
                group_id = self.new_group(members, verdicts[key], known).pk
            elif not (group_id and self.grow(group_id, len(members))):
                self.created.append(self.new_group(members, verdicts[key], _UNTOLD))
                self.progress.groups.pop(key, None)
                group_id = self.progress.groups[key] = self.created[-1].pk
            head = (group_id, self.parcel.stream, self.report.order, self.log.now)
            rows += [(*head, item.key, item.times, *item[7:]) for item in members]
        sql.insert("alert", _COLUMNS, self.log.team_id, rows)
        self.progress.new += len(items)

    def grow(self, group_id: int, number: int) -> bool:
        """False if the group was told or resolved between two steps."""
        grown = sql.run(
            "UPDATE alert_group SET total = total + %s, firing = firing + %s, at = %s "
            "WHERE id = %s AND operator_wait = %s RETURNING id",
            *(number, number, self.log.now, group_id, waits.UPLOAD),
        )
        return bool(grown)

    def new_group(self, members: list[Item], verdict: Routing, waiting: flooding.Waits) -> Group:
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
            owner=verdict.owner,
            verdict=verdict.dump(),
            total=len(members),
            firing=len(members),
            operator_wait=waiting.operator,
            agent_wait=waiting.agent,
            needs_listing=self.needs_listing,
        )
        return store.add(group)

    def sweep(self, after: int) -> int | None:
        report = self.report
        if not report.complete_scopes:
            return None
        for scope in report.complete_scopes if report.order else ():
            before = store.recall(self.log, self.green(scope)) or []
            latest = max([report.order, report.commit or ""], before)
            store.remember(self.log, self.green(scope), latest, _REMEMBER_GREEN)
        rows = sql.run(
            'SELECT id, "key", scope, run, '
            '(SELECT "commit" FROM alert_group g WHERE g.id = alert.group_id) FROM alert '
            "WHERE stream = %s AND stream > '' AND resolved_at IS NULL "  # as its index has it
            "AND id > %s ORDER BY id LIMIT %s",
            *(self.parcel.stream, after, 2 * CHUNK_SIZE),
        )
        listed = self.parcel.keys
        self.clear(
            [
                pk
                for pk, key, scope, run, commit in rows
                if key not in listed
                and report.resolves(scope, run)
                and not report.may_be_other_job(run, commit)
            ]
        )
        return int(rows[-1][0]) if len(rows) == 2 * CHUNK_SIZE else None

    def clear(self, ids: list[int]) -> None:
        self.touched |= resolve_rows(self.log, ids, self.origin.sender)
        self.progress.cleared += len(ids)

    def tell(self) -> None:
        log, progress = self.log, self.progress
        ids = list(progress.groups.values())[progress.told : progress.told + _GROUPS_AT_ONCE]
        progress.told += len(ids)
        progress.done = progress.told == len(progress.groups)
        groups = self.created
        if ids != [group.pk for group in groups]:
            untold = f"id IN ({sql.placeholders(ids)}) AND operator_wait = %s"
            groups = store.groups_where(log, untold, *ids, waits.UPLOAD, limit=len(ids))
        tell_operator(log, groups, self.hider)
        tell_agents(log, groups, self.hider)
        if len(groups) == len(progress.groups) == 1:
            flooding.note_waits(log, next(iter(progress.groups)), groups[0])
        for group in groups:
            count_towards_promotion(log, group, group.firing, self.hider)
        for group_id, events in self.repeats.items():
            for group in store.groups_where(log, "id = %s", group_id, limit=1):
                count_towards_promotion(log, group, events, self.hider)
