from collections.abc import Iterable

from django.db.models import Q

from channels_core import clock
from channels_core.log.transaction import Log
from channels_core.retention import RetentionCutoff, delete_in_batches
from control.models import Activity, Approval, HeldMessage, Spend, UsageMark, Work
from control.spend import HOURLY, hour_at

HOURS_KEPT = 8 * 24


def expire_rows(cutoff: RetentionCutoff) -> None:
    team, deleted = Q(team_id=cutoff.team_id), Q(seq__lte=cutoff.through)
    # A refusal binds until it expires, as an approval does.
    spent = Q(status__in=(Approval.USED, Approval.EXPIRED)) | Q(expires_at__lt=clock.now())
    for rows in (
        Approval.objects.filter(team, deleted, spent).exclude(status=Approval.PENDING),
        Work.objects.filter(team, deleted, finished_at__lt=cutoff.before),
        Activity.objects.filter(team, at__lt=cutoff.before),
        # A session's total stays, or its next report would be counted in full again.
        UsageMark.objects.filter(team, at__lt=cutoff.before, name__startswith="key "),
    ):
        delete_in_batches(cutoff.team_id, rows)


def first_held_message(log: Log) -> Iterable[int]:
    held = HeldMessage.objects.filter(team_id=log.team_id)
    return held.order_by("seq").values_list("seq", flat=True)[:1]


def open_offers(log: Log) -> Iterable[int | None]:
    return Work.objects.filter(team_id=log.team_id).values_list("offer_seq", flat=True)


def delete_old_hours(team_id: int, now: int) -> None:
    hours = Spend.objects.filter(team_id=team_id, period__startswith=HOURLY)
    hours.filter(period__lt=hour_at(now - HOURS_KEPT * clock.HOUR)).delete()
