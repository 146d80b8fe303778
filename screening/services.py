"""Storing labels, and the lease that lets one process at a time screen a database."""

from collections.abc import Iterable

from django.db.models import Q

from channels_core import clock
from channels_core.entry import Entry
from channels_core.log.transaction import open_log
from channels_core.vocabulary import HARNESS
from screening.models import Cursor, Finding, Post
from screening.selectors import Status, screened_to
from screening.vocabulary import FLAGS, RECORD_KIND, Label, ScreeningLabel, ScreeningState

LEASE = 15 * clock.SECOND


def hold_lease(holder: str, status: Status) -> bool:
    """Take or renew the lease, and say whether `holder` has it."""
    now = clock.now()
    fields = {"holder": holder, "until": now + LEASE, **status._asdict()}
    Post.objects.get_or_create(pk=1, defaults=fields)
    free = Q(holder=holder) | Q(until__lte=now)
    if status.state is ScreeningState.RUNNING:
        # One that has the encoder takes over from one that has not.
        free |= ~Q(state=ScreeningState.RUNNING)
    return Post.objects.filter(free).update(**fields) > 0


def release_lease(holder: str) -> None:
    Post.objects.filter(holder=holder).update(until=0)


def store_labels(
    team_id: int, labels: Iterable[tuple[Entry, ScreeningLabel]], *, after: int, through: int
) -> bool:
    """Move the cursor from `after` to `through`, unless another process has moved it since."""
    findings = [
        Finding(
            team_id=team_id,
            seq=entry.seq,
            at=entry.at,
            sender=entry.sender,
            recipient=entry.recipient,
            **result._asdict(),
        )
        for entry, result in labels
        if result.label is not Label.OK
    ]
    with open_log(team_id) as log:
        if screened_to(team_id) != after:
            return False
        Finding.objects.bulk_create(findings)
        Cursor(team_id=team_id, seq=through).save()
        if flagged := {str(found.seq): found.label for found in findings if found.label in FLAGS}:
            log.record(RECORD_KIND, HARNESS, ref=int(next(iter(flagged))), data={"labels": flagged})
    return True
