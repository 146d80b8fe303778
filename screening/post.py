"""The lease that lets one process at a time screen a database, and carries its status."""

from django.db.models import Q

from channels_core import clock
from screening.models import Post
from screening.selectors import Status
from screening.vocabulary import State

LEASE = 15 * clock.SECOND


def hold(holder: str, status: Status) -> bool:
    """Take or renew the post, and say whether `holder` has it."""
    now = clock.now()
    fields = {"holder": holder, "until": now + LEASE, **status._asdict()}
    Post.objects.get_or_create(pk=1, defaults=fields)
    free = Q(holder=holder) | Q(until__lte=now)
    if status.state is State.RUNNING:
        free |= ~Q(state=State.RUNNING)  # one that has the encoder relieves one that has not
    return Post.objects.filter(free).update(**fields) > 0


def leave(holder: str) -> None:
    Post.objects.filter(holder=holder).update(until=0)
