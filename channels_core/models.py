"""Teams, the log with its inboxes, and background work.

Only a transaction that holds the team's head row writes `Head` and the `PerTeam` tables.
"""

from django.db import models
from django.db.models import Q


class Team(models.Model):
    name = models.TextField(unique=True)
    spec = models.TextField()  # a TeamSpec as JSON text, since jsonb would reorder the members
    rules_version = models.IntegerField(default=0)
    paused = models.BooleanField(default=False)  # agents who join now start paused
    created_at = models.BigIntegerField()
    imported = models.JSONField(null=True)  # its source, and each speaker's name in that


class Member(models.Model):
    """A member's identity and state. Its relations and role are in the team's spec."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="members")
    name = models.TextField()
    type = models.TextField()
    active = models.BooleanField(default=True)
    joined_at = models.BigIntegerField()

    goal_seq = models.BigIntegerField(null=True)

    pause_seq = models.BigIntegerField(null=True)  # the record of the pause in force
    pause_covers_subtree = models.BooleanField(default=False)
    pause_met_at = models.BigIntegerField(null=True)

    activity = models.TextField(default="")
    seen_at = models.BigIntegerField(null=True)
    acted_at = models.BigIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="member_name")]


class Token(models.Model):
    member = models.ForeignKey(Member, models.PROTECT, related_name="tokens")
    digest = models.TextField(unique=True)
    hint = models.TextField()  # the last characters, to tell tokens apart
    label = models.TextField(default="")
    issued_by = models.TextField()
    issued_at = models.BigIntegerField()
    revoked_at = models.BigIntegerField(null=True)


class PerTeam(models.Model):
    # Teams are never deleted, so the busy tables skip the key check and its extra index.
    team = models.ForeignKey(
        Team, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+"
    )

    class Meta:
        abstract = True


class Head(models.Model):
    team = models.OneToOneField(Team, models.PROTECT, primary_key=True)
    seq = models.BigIntegerField(default=0)
    hash = models.BinaryField()
    # Random rather than counted: a rolled-back change must not share a version with a later one.
    version = models.BigIntegerField()
    throttle = models.TextField(default="{}")


class LogRow(PerTeam):
    """How an `Entry` is stored."""

    pk = models.CompositePrimaryKey("team", "seq")
    seq = models.BigIntegerField()
    at = models.BigIntegerField()
    status = models.TextField()
    route = models.TextField()
    kind = models.TextField()
    sender = models.TextField()
    sender_type = models.TextField()
    sender_channel = models.TextField()
    recipient = models.TextField()
    recipient_channel = models.TextField()
    violation = models.TextField()
    rules_version = models.IntegerField()
    reply_to = models.BigIntegerField(null=True)
    cites = models.BigIntegerField(null=True)
    data = models.TextField()
    digest = models.BinaryField()
    body = models.TextField()
    salt = models.BinaryField()
    hash = models.BinaryField()

    class Meta:
        db_table = "log"
        indexes = [
            models.Index("team", "sender", "sender_channel", "seq", name="log_sent"),
            models.Index("team", "recipient", "recipient_channel", "seq", name="log_received"),
            models.Index("team", "seq", name="log_violations", condition=Q(violation__gt="")),
            models.Index("team", "seq", name="log_records", condition=Q(status="record")),
        ]


class Delivery(PerTeam):
    """One message's way through its recipient's inbox."""

    OPEN, ACKNOWLEDGED, DEAD = "open", "acknowledged", "dead"
    WITHHELD = ("held", "discarded")  # as part of a loop: its recipient may not read it by any way

    pk = models.CompositePrimaryKey("team", "seq")
    seq = models.BigIntegerField()
    recipient = models.TextField()
    lane = models.TextField()  # its channel, or "quiet" if it must not wake the recipient
    size = models.IntegerField()
    from_human = models.BooleanField()
    state = models.TextField(db_default=OPEN)
    attempts = models.IntegerField(db_default=0)
    attempted_at = models.BigIntegerField(null=True)
    delivered_at = models.BigIntegerField(null=True)
    acknowledged_at = models.BigIntegerField(null=True)
    answered_at = models.BigIntegerField(null=True)
    overdue_at = models.BigIntegerField(null=True)
    withdrawn_at = models.BigIntegerField(null=True)

    class Meta:
        db_table = "delivery"
        indexes = [
            models.Index(
                "team", "recipient", "lane", "seq", name="inbox", condition=Q(state="open")
            )
        ]


class SendKey(PerTeam):
    """The result that a sender's idempotency key first got."""

    pk = models.CompositePrimaryKey("team", "sender", "key")
    sender = models.TextField()
    key = models.TextField()
    fingerprint = models.BinaryField()
    verdict = models.TextField()

    class Meta:
        db_table = "send_key"


class Standing(PerTeam):
    """A correction that binds an agent until it is withdrawn."""

    pk = models.CompositePrimaryKey("team", "agent", "seq")
    agent = models.TextField()
    seq = models.BigIntegerField()


class Job(models.Model):
    name = models.TextField()
    key = models.TextField()
    payload = models.JSONField(default=dict)
    due_at = models.BigIntegerField(db_index=True)
    revision = models.BigIntegerField()  # changes when the job is scheduled again
    leased_until = models.BigIntegerField(default=0)
    attempts = models.IntegerField(default=0)
    last_error = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "key"], name="job_key")]


class Need(models.Model):
    """An item under "Needs you"."""

    team = models.ForeignKey(Team, models.PROTECT, db_index=False, related_name="+")
    seq = models.BigIntegerField()  # the entry that it is about
    reason = models.TextField()
    member = models.TextField()
    opened_at = models.BigIntegerField()
    closed_at = models.BigIntegerField(null=True)

    class Meta:
        indexes = [models.Index("team", "seq", name="open_needs", condition=Q(closed_at=None))]


class Pulse(models.Model):
    """A heartbeat: when a part of the server last proved that it could write."""

    name = models.TextField(primary_key=True)
    at = models.BigIntegerField()
