"""Leases on paths and named resources.

A lease has ended once its time has passed, whether or not the job that announces this has run.
Its id is the seq of the record that granted it, so ids only grow and serve as fencing tokens.
"""

from collections.abc import Iterable

from django.db.models import QuerySet

from channels_core.errors import Conflict, Forbidden, Invalid, NotFound, Paused
from channels_core.i18n import Sentence
from channels_core.jobs.queue import schedule
from channels_core.log.transaction import Log, open_log
from channels_core.messages.notices import notify_members, reason_suffix
from channels_core.teams.roster import Actor
from channels_core.text import one_line
from channels_core.vocabulary import HARNESS, Role
from control.lease_index import NAME, PATH, LeaseIndex, LeaseRow, claim_on
from control.models import Lease, Work
from control.schemas import LeaseInfo, LeaseRequest, LeaseResult
from control.selectors import describe_lease
from control.services.lease_conflicts import report_conflict
from control.sql import active_leases

MAX_LEASES_PER_AGENT = 500


def acquire_leases(log: Log, actor: Actor, request: LeaseRequest) -> LeaseResult:
    """Grant all that is asked or none. A refusal is a value, since it writes its alerts."""
    log.roster.admit_agent(actor)
    agent = actor.name
    if pause := log.roster.pauses.get(agent):
        raise Paused(f"{agent} was paused by {pause.sender}, and can take no lease.")
    its_work = Work.objects.filter(team_id=log.team_id, holder=agent, finished_at=None)
    if request.work and not its_work.filter(seq=request.work).exists():
        raise Invalid(f"work: {agent} holds no work {request.work}.")
    targets = [(PATH, path) for path in request.paths] + [(NAME, name) for name in request.names]
    wanted = {claim_on(kind, target): (kind, target) for kind, target in targets}
    live = active_leases(log.team_id, log.now)
    own = {lease.claim: lease for lease in live if lease.holder == agent}
    if len(own.keys() | wanted.keys()) > MAX_LEASES_PER_AGENT:
        raise Invalid(
            f"An agent may hold {MAX_LEASES_PER_AGENT} leases. Release some, or use a glob."
        )
    others = LeaseIndex(lease for lease in live if lease.holder != agent)
    met = {lease for claim in wanted for lease in others.overlapping(claim)}
    conflicts = sorted(lease for lease in met if not (lease.shared and request.shared))
    if conflicts:
        detail = report_conflict(log, agent, "lease", conflicts)
        described = [*map(describe_lease, conflicts)]
        return {"status": "refused", "detail": detail, "conflicts": described}
    granted = []
    for claim, (kind, target) in wanted.items():
        lease = LeaseRow(
            0, kind, target, agent, request.shared, 0, request.work, request.note, 0, ""
        )
        if before := own.get(claim):
            lease = before._replace(
                shared=lease.shared, work=lease.work or before.work, note=lease.note or before.note
            )
        granted.append(lease._replace(ttl=request.ttl))
    return {"status": "granted", "leases": [*map(describe_lease, _store(log, agent, granted))]}


def renew_lease(log: Log, actor: Actor, lease_id: int) -> LeaseInfo:
    return describe_lease(_store(log, actor.name, [_own(log, actor, lease_id)])[0])


def release_leases(log: Log, actor: Actor, lease_id: int | None = None) -> list[int]:
    """Release one of the agent's leases, or with no id all of them."""
    log.roster.admit_agent(actor)
    ending = [_own(log, actor, lease_id)] if lease_id is not None else held_by(log, actor.name)
    return end_leases(log, actor.name, ending)


def force_release_lease(log: Log, actor: Actor, lease_id: int, reason: str) -> list[int]:
    log.roster.admit(actor, Role.OPERATOR)
    if not reason.strip():
        raise Invalid(Sentence("reason: say why, for the holder and for the log."))
    lease = _active(log, lease_id)
    notice = f"{actor.name} ended {lease.holder}'s lease {lease_id} on {lease.target}."
    _rows(log, [lease]).delete()
    data = {"reason": reason}
    log.record("lease.forced", actor.name, lease.holder, ref=lease_id, body=notice, data=data)
    notice += f" Do not change it without a new lease.{reason_suffix(reason)}"
    notify_members(log, [lease.holder], notice)
    return [lease_id]


def held_by(log: Log, agent: str) -> list[LeaseRow]:
    return [lease for lease in active_leases(log.team_id, log.now) if lease.holder == agent]


def end_leases(log: Log, author: str, ending: list[LeaseRow]) -> list[int]:
    _rows(log, ending).delete()
    for lease in ending:
        log.record("lease.released", author, lease.holder, ref=lease.seq, body=lease.target)
    return [lease.seq for lease in ending]


def move_leases(log: Log, author: str, work: Work, to: str, *, everything: bool) -> list[LeaseRow]:
    """Give the work's leases to its next holder, under new ids."""
    own = held_by(log, work.holder)
    moving = [lease for lease in own if everything or lease.work == work.seq]
    # What overlaps a moving lease goes too, or one file would have two exclusive holders.
    index = LeaseIndex(own)
    for lease in moving:
        met = index.overlapping(lease.claim)
        moving += [o for o in met if o not in moving and not (lease.shared and o.shared)]
    end_leases(log, author, moving)
    moved = [lease._replace(seq=0, holder=to, work=work.seq, challengers="") for lease in moving]
    return _store(log, author, moved)


def expire_leases(team_id: int) -> int | None:
    with open_log(team_id) as log:
        expired = Lease.objects.filter(team_id=team_id, expires_at__lte=log.now)
        lost: dict[str, list[str]] = {}
        for lease in expired.order_by("seq"):
            log.record("lease.expired", HARNESS, lease.holder, ref=lease.seq, body=lease.target)
            lost.setdefault(lease.holder, []).append(lease.target)
        expired.delete()
        for holder, targets in lost.items():
            notice = f"Your leases have expired on: {one_line(', '.join(targets), 1000)}"
            notify_members(log, [holder], notice, quiet=True)
        return _next_expiry(team_id)


def _store(log: Log, author: str, leases: list[LeaseRow]) -> list[LeaseRow]:
    """Write leases with a full term. Those without an id are new."""
    _rows(log, leases).delete()
    stored = []
    for lease in leases:
        seq = lease.seq or log.record("lease.acquired", author, lease.holder, body=lease.target).seq
        stored.append(lease._replace(seq=seq, expires_at=log.now + lease.ttl))
    Lease.objects.bulk_create(Lease(team_id=log.team_id, **lease._asdict()) for lease in stored)
    if due_at := _next_expiry(log.team_id):
        schedule("leases", str(log.team_id), due_at, team_id=log.team_id)
    return stored


def _next_expiry(team_id: int) -> int | None:
    ends = Lease.objects.filter(team_id=team_id).values_list("expires_at", flat=True)
    return ends.order_by("expires_at").first()


def _active(log: Log, lease_id: int) -> LeaseRow:
    for lease in active_leases(log.team_id, log.now):
        if lease.seq == lease_id:
            return lease
    record = log.get(lease_id)
    if record and record.kind == "lease.acquired":
        raise Conflict(
            Sentence(
                "Lease %(id)s on %(resource)s has ended or moved.",
                id=lease_id,
                resource=record.body,
            )
        )
    raise NotFound(Sentence("There is no lease %(id)s.", id=lease_id))


def _own(log: Log, actor: Actor, lease_id: int) -> LeaseRow:
    log.roster.admit_agent(actor)
    lease = _active(log, lease_id)
    if lease.holder != actor.name:
        raise Forbidden(f"Lease {lease_id} is held by {lease.holder}, not {actor.name}.")
    return lease


def _rows(log: Log, leases: Iterable[LeaseRow]) -> QuerySet[Lease]:
    return Lease.objects.filter(team_id=log.team_id, seq__in=[lease.seq for lease in leases])
