"""From a request's body to stored alerts, without holding up the event loop or the writer."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from alerts.batch import CHUNK_SIZE, Batch, Origin, build_batch
from alerts.formats.registry import parse_report
from alerts.formats.report import InvalidReport
from alerts.intake.storing import Progress, advance, take_in
from channels_core.errors import Forbidden, Invalid, Unavailable
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log
from channels_core.log.writer import writer
from channels_core.models import Member
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.text import join_names, quoted
from channels_core.threads import in_pool, in_thread
from channels_core.validation import Cleaned, Strict
from channels_core.vocabulary import MemberType

_ON_THE_LOOP = 16 * 1024
OF_A_FORK = "Ignored. This is part of a fork's run, which its workflow_run event tells of."
_IN_A_THREAD = 1024 * 1024
_CHILD = "import sys; sys.path[:] = sys.argv[1:]; import alerts.batch as p; p.pack_from_parent()"
_threads = ThreadPoolExecutor(2, "alerts")
_children = ThreadPoolExecutor(2, "alerts-child")
_passing = threading.Lock()

_Given = Annotated[str, Field(max_length=200), Cleaned]


class Address(Strict):
    to: _Given = Field("", description="The agent that owns these alerts.")
    source: _Given = Field("", description="Keeps one project's reports apart from another's.")
    branch: _Given = Field("", description="A clean report resolves only its own branch.")
    commit: _Given = Field("", description="Failures of one commit are one incident.")


def admit_sender(roster: Roster, actor: Actor, to: str = "") -> None:
    member = roster.admit(actor)
    if member.type is not MemberType.SYSTEM:
        raise Forbidden(f"Alerts need a system's token; {actor.name} is of type {member.type}.")
    check_owner(roster, to)


def check_owner(roster: Roster, to: str) -> None:
    if to and roster.graph.types.get(to) is not MemberType.AGENT:
        # A deactivated agent's alerts go to the next owner rather than back to a CI job's log.
        known = Member.objects.filter(team_id=roster.team_id, name=to, type=MemberType.AGENT)
        if not known.exists():
            agents = join_names(roster.graph.agents)
            raise Invalid(
                Sentence(
                    "to: no agent is named %(to)s. Valid names: %(agents)s.",
                    to=quoted(to),
                    agents=agents,
                )
            )


def raise_alerts(
    log: Log, actor: Actor, body: bytes, address: Address | None = None
) -> dict[str, Any]:
    """`upload` for a caller that has the log open, and a small body."""
    address = address or Address()
    admit_sender(log.roster, actor, address.to)
    parcel = pack_body(origin_of(actor, address), body)
    return answer(parcel, take_in(log, parcel))


def pack_body(origin: Origin, body: bytes) -> Batch:
    try:
        return _pack_here(origin, body)
    except InvalidReport as refusal:
        raise Invalid(refusal.args[0]) from None


async def upload(actor: Actor, body: bytes, address: Address) -> dict[str, Any]:
    if len(body) > _ON_THE_LOOP:
        await in_thread(_admit_now, actor, address.to)  # before the work of reading it
    try:
        parcel = await unpack(origin_of(actor, address), body)
    except InvalidReport as refusal:
        await in_thread(_admit_now, actor, address.to)
        raise Invalid(str(refusal)) from None
    return answer(parcel, await submit(actor, parcel))


def _admit_now(actor: Actor, to: str) -> None:
    admit_sender(current_roster(actor.team_id), actor, to)


def origin_of(actor: Actor, address: Address) -> Origin:
    return Origin(
        actor.team_id, actor.name, address.to, address.source, address.branch, address.commit
    )


def answer(parcel: Batch, progress: Progress) -> dict[str, Any]:
    return {
        "format": parcel.report.format,
        "firing": 0 if progress.of_a_fork else parcel.firing,
        "resolved": parcel.resolved,
        "new": progress.new,
        "cleared": progress.cleared,
        "notes": (OF_A_FORK,) if progress.of_a_fork else parcel.report.notes,
    }


async def unpack(origin: Origin, body: bytes) -> Batch:
    if len(body) <= _ON_THE_LOOP:
        return _pack_here(origin, body)
    if len(body) <= _IN_A_THREAD:
        return await in_pool(_threads, partial(_pack_here, origin, body))
    return await in_pool(_children, partial(_pack_in_child, origin, body))


def _pack_here(origin: Origin, body: bytes) -> Batch:
    return build_batch(origin, parse_report(body))


def _pack_in_child(origin: Origin, body: bytes) -> Batch:
    command = [sys.executable, "-c", _CHILD, *sys.path]
    done = subprocess.run(command, input=pickle.dumps((origin, body)), stdout=subprocess.PIPE)
    if done.returncode:
        raise Unavailable("The process that reads large reports failed. Nothing was stored.")
    outcome: Batch | InvalidReport = pickle.loads(done.stdout)
    if isinstance(outcome, InvalidReport):
        raise outcome
    return outcome


async def submit(
    actor: Actor, parcel: Batch, finish: Callable[[Log, Progress], None] | None = None
) -> Progress:
    """`finish` runs in the last transaction."""

    def step(before: Progress, log: Log) -> Progress:
        admit_sender(log.roster, actor, parcel.origin.to)
        after = advance(log, parcel, before)
        if after.done and finish:
            finish(log, after)
        return after

    # An alert costs the writer about as much as ten messages, and each further one about two.
    weight = 10 + 2 * min(parcel.firing + parcel.resolved, CHUNK_SIZE)
    # A failure passes a flood of lint, but one at a time, since humans share the urgent queue.
    urgent = _is_pressing(parcel) and not _passing.locked()
    progress = Progress()
    with _passing if urgent else nullcontext():
        while not progress.done:
            change = partial(step, progress)
            progress = await writer.submit(actor.team_id, change, weight=weight, urgent=urgent)
    return progress


def _is_pressing(parcel: Batch) -> bool:
    if parcel.firing != 1 or parcel.resolved:
        return False
    [item] = parcel.items(0)
    return item.type.endswith(".failed") or item.severity == "critical"
