"""From a request's body to stored alerts, without blocking the event loop or the writer."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial

from alerts.batch import CHUNK_SIZE, Batch, Origin, parse_batch, parse_batch_in_child
from alerts.formats.report import InvalidReport
from alerts.schemas import IngestResult, UploadQuery
from alerts.selectors import check_owner
from alerts.services.ingest import Progress, ingest_batch, ingest_step
from channels_core.errors import Forbidden
from channels_core.log.transaction import Log
from channels_core.log.writer import writer
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.threads import in_pool, in_thread
from channels_core.vocabulary import MemberType

FORK_NOTE = "Ignored. This is part of a fork's run, which its workflow_run event tells of."
_MAX_BYTES_ON_LOOP = 16 * 1024
_MAX_BYTES_IN_THREAD = 1024 * 1024
_threads = ThreadPoolExecutor(2, "alerts")
_children = ThreadPoolExecutor(2, "alerts-child")
_urgent_slot = threading.Lock()


def raise_alerts(
    log: Log, actor: Actor, body: bytes, query: UploadQuery | None = None
) -> IngestResult:
    """`upload_alerts` for a caller that has the log open, and a small body."""
    query = query or UploadQuery()
    _check_sender(log.roster, actor, query.to)
    batch = parse_batch(_origin(actor, query), body)
    return describe_result(batch, ingest_batch(log, batch))


async def upload_alerts(actor: Actor, body: bytes, query: UploadQuery) -> IngestResult:
    def check_sender() -> None:
        _check_sender(current_roster(actor.team_id), actor, query.to)

    if len(body) > _MAX_BYTES_ON_LOOP:
        await in_thread(check_sender)  # before the work of parsing it
    try:
        batch = await parse_upload(_origin(actor, query), body)
    except InvalidReport:
        await in_thread(check_sender)
        raise
    return describe_result(batch, await submit_batch(actor, batch))


def _check_sender(roster: Roster, actor: Actor, to: str) -> None:
    member = roster.admit(actor)
    if member.type is not MemberType.SYSTEM:
        raise Forbidden(f"Alerts need a system's token; {actor.name} is of type {member.type}.")
    check_owner(roster, to)


def _origin(actor: Actor, query: UploadQuery) -> Origin:
    return Origin(actor.team_id, actor.name, query.to, query.source, query.branch, query.commit)


def describe_result(batch: Batch, progress: Progress) -> IngestResult:
    return {
        "format": batch.report.format,
        "firing": 0 if progress.from_fork else batch.firing,
        "resolved": batch.resolved,
        "new": progress.new,
        "cleared": progress.cleared,
        "notes": [FORK_NOTE] if progress.from_fork else list(batch.report.notes),
    }


async def parse_upload(origin: Origin, body: bytes) -> Batch:
    if len(body) <= _MAX_BYTES_ON_LOOP:
        return parse_batch(origin, body)
    if len(body) <= _MAX_BYTES_IN_THREAD:
        return await in_pool(_threads, partial(parse_batch, origin, body))
    return await in_pool(_children, partial(parse_batch_in_child, origin, body))


async def submit_batch(
    actor: Actor, batch: Batch, finish: Callable[[Log, Progress], None] | None = None
) -> Progress:
    """`finish` runs in the last transaction."""

    def step(before: Progress, log: Log) -> Progress:
        _check_sender(log.roster, actor, batch.origin.to)
        after = ingest_step(log, batch, before)
        if after.done and finish:
            finish(log, after)
        return after

    # An alert costs the writer about as much as ten messages, and each further one about two.
    weight = 10 + 2 * min(batch.firing + batch.resolved, CHUNK_SIZE)
    # A failure overtakes a flood of lint, but one at a time, since humans share the urgent queue.
    urgent = _is_urgent(batch) and not _urgent_slot.locked()
    progress = Progress()
    with _urgent_slot if urgent else nullcontext():
        while not progress.done:
            change = partial(step, progress)
            progress = await writer.submit(actor.team_id, change, weight=weight, urgent=urgent)
    return progress


def _is_urgent(batch: Batch) -> bool:
    if batch.firing != 1 or batch.resolved:
        return False
    [item] = batch.items(0)
    return item.type.endswith(".failed") or item.severity == "critical"
