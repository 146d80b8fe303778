"""Alerts, incidents and notifications. Written only while the team's log is open."""

from django.db import models
from django.db.models import Q

from alerts.routing.matcher import Routing, load_routing
from channels_core.models import PerTeam

_UNRESOLVED = Q(resolved_at=None)


class Incident(PerTeam):
    """Alerts with one cause, sent to the operator immediately and awaiting acknowledgement."""

    id = models.BigAutoField(primary_key=True)
    cause = models.TextField()  # alerts with the same cause join it; empty once none may
    title = models.TextField()
    severity = models.TextField()
    owner = models.TextField()
    seq = models.BigIntegerField()  # the record of its opening: except in a storm, a notification
    opened_at = models.BigIntegerField()
    repeat = models.BigIntegerField(null=True)
    escalate_at = models.BigIntegerField(null=True)
    escalated = models.BooleanField(default=False)
    acknowledged_at = models.BigIntegerField(null=True)
    acknowledged_by = models.TextField(default="")
    resolved_at = models.BigIntegerField(null=True)

    class Meta:
        db_table = "alert_incident"
        indexes = [models.Index("team", "cause", name="open_incidents", condition=_UNRESOLVED)]


class Group(PerTeam):
    """Alerts that arrived together and are routed alike.

    Dispatch changes this one row, however many alerts it has.
    """

    id = models.BigAutoField(primary_key=True)
    at = models.BigIntegerField()
    sender = models.TextField()
    format = models.TextField()
    source = models.TextField()
    branch = models.TextField()
    commit = models.TextField()
    type = models.TextField()
    severity = models.TextField()
    title = models.TextField()  # of its first alert
    notes = models.TextField()
    owner = models.TextField()
    verdict = models.TextField()  # its `Routing`, as JSON
    total = models.IntegerField()
    firing = models.IntegerField()
    # What holds it back from each side: see `alerts.holds`.
    operator_wait = models.TextField()
    agent_wait = models.TextField()
    incident_id = models.BigIntegerField(null=True)
    notification_id = models.BigIntegerField(null=True)
    message_seq = models.BigIntegerField(null=True)  # the message to its owner
    untold_resolved = models.IntegerField(default=0)  # resolutions not yet sent to its owner
    needs_listing = models.BooleanField(default=True)  # false if "Needs you" has it already

    class Meta:
        db_table = "alert_group"
        indexes = [
            models.Index("team", "operator_wait", "id", name="group_operator_wait"),
            models.Index("team", "agent_wait", "id", name="group_agent_wait"),
            models.Index("team", "id", name="group_untold", condition=Q(untold_resolved__gt=0)),
            *(
                models.Index(
                    "team", name, name=f"group_{name}", condition=Q((f"{name}__isnull", False))
                )
                for name in ("incident_id", "notification_id", "message_seq")
            ),
        ]

    @property
    def routing(self) -> Routing:
        return load_routing(self.verdict)


class Alert(PerTeam):
    """One period of firing. An alert that fires again after it was resolved is a new row."""

    id = models.BigAutoField(primary_key=True)
    group = models.ForeignKey(Group, models.DO_NOTHING, db_constraint=False, related_name="alerts")
    stream = models.TextField()  # its sender, source and branch
    key = models.TextField()  # its stream and fingerprint
    scope = models.TextField()
    run = models.TextField()
    title = models.TextField()
    body = models.TextField()
    labels = models.TextField()
    code = models.TextField()  # the linter's rule
    path = models.TextField()
    line = models.IntegerField(null=True)
    url = models.TextField()
    times = models.BigIntegerField()
    last_at = models.BigIntegerField()
    resolved_at = models.BigIntegerField(null=True)
    resolved_by = models.TextField(db_default="")

    class Meta:
        db_table = "alert"
        constraints = [
            models.UniqueConstraint(fields=["key"], name="firing_once", condition=_UNRESOLVED)
        ]
        # Every alert has a stream. The condition keeps PostgreSQL from reading all of this index
        # to find one key, as it would if nothing was firing when it last took statistics.
        indexes = [
            models.Index(
                "stream", "id", name="firing_alerts", condition=_UNRESOLVED & Q(stream__gt="")
            )
        ]


class Notification(PerTeam):
    IMMEDIATE, DIGEST = "immediate", "digest"

    id = models.BigAutoField(primary_key=True)
    seq = models.BigIntegerField()
    at = models.BigIntegerField()
    delivery = models.TextField()
    reason = models.TextField()  # new, promoted, repeat, escalation or digest
    severity = models.TextField()
    count = models.IntegerField()
    title = models.TextField()
    body = models.TextField()
    incident_id = models.BigIntegerField(null=True)

    class Meta:
        db_table = "alert_notification"
        indexes = [models.Index("team", "seq", name="notification_seq")]


class Silence(PerTeam):
    id = models.BigAutoField(primary_key=True)
    match = models.JSONField()
    comment = models.TextField()
    author = models.TextField()
    starts_at = models.BigIntegerField()
    ends_at = models.BigIntegerField()

    class Meta:
        indexes = [models.Index("team", "ends_at", name="silence_end")]


class Memo(PerTeam):
    """A key-value store with expiry, for rate limits, passed runs, delivery ids and cursors."""

    FOREVER = 2**60

    pk = models.CompositePrimaryKey("team", "key")
    key = models.TextField()
    value = models.TextField()
    expires_at = models.BigIntegerField(db_index=True)

    class Meta:
        db_table = "alert_memo"


class Webhook(PerTeam):
    id = models.BigAutoField(primary_key=True)
    name = models.TextField()
    kind = models.TextField()
    slug = models.TextField(unique=True)
    secret = models.TextField()  # not hashed, since checking an HMAC takes the secret itself
    sender = models.TextField()
    to = models.TextField()
    last_delivery_at = models.BigIntegerField(null=True)
    last_result = models.TextField(default="")
    last_error_at = models.BigIntegerField(null=True)
    last_error = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="webhook_name")]


class Receiver(PerTeam):
    id = models.BigAutoField(primary_key=True)
    name = models.TextField()
    url = models.TextField()  # holds secrets: only `alerts.transport` may read it
    service = models.TextField()
    severity = models.TextField()
    digests = models.BooleanField()
    escalations_only = models.BooleanField()
    failures = models.IntegerField(default=0)  # in a row
    retry_at = models.BigIntegerField(default=0)
    last_sent_at = models.BigIntegerField(null=True)
    last_error_at = models.BigIntegerField(null=True)
    last_error = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="receiver_name")]


class Unsent(models.Model):
    """A notification that a receiver has yet to accept."""

    receiver = models.ForeignKey(Receiver, models.CASCADE, related_name="unsent")
    notification = models.ForeignKey(Notification, models.CASCADE, related_name="unsent")
