"""A team's `retention` also drops what had ended before the log's oldest entry."""

from django.db.models import Exists, OuterRef

from alerts.models import Alert, Group, Incident, Memo, Notification, Silence
from channels_core import clock
from channels_core.log.transaction import Log


def delete_old_alerts(log: Log, through: int) -> None:
    oldest = log.get(through + 1)
    before, team = oldest.at if oldest else log.now, {"team_id": log.team_id}
    Alert.objects.filter(**team, resolved_at__lt=before).delete()
    members = Alert.objects.filter(group=OuterRef("pk"))
    Group.objects.filter(~Exists(members), **team, firing=0).delete()
    Incident.objects.filter(**team, resolved_at__lt=before).delete()
    Silence.objects.filter(**team, ends_at__lt=before).delete()
    # An incident's first notification holds its count, and a receiver may still be owed one.
    sent = Notification.objects.filter(**team, seq__lte=through, unsent=None)
    sent.exclude(seq__in=Incident.objects.filter(**team).values("seq")).delete()


def delete_expired_memos() -> int:
    Memo.objects.filter(expires_at__lt=clock.now()).delete()
    return clock.now() + 10 * clock.MINUTE
