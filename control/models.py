"""What the gate decides by. Only a transaction that holds the team's head row writes these.

A row with a `seq` is known by the log record that began it.
"""

from django.db import models
from django.db.models import Q

from channels_core.models import PerTeam


class Lease(PerTeam):
    pk = models.CompositePrimaryKey("team", "seq")
    seq = models.BigIntegerField()
    kind = models.TextField()
    target = models.TextField()
    holder = models.TextField()
    shared = models.BooleanField()
    expires_at = models.BigIntegerField()
    work = models.BigIntegerField(null=True)
    note = models.TextField()
    ttl = models.BigIntegerField()
    challengers = models.TextField()  # those already alerted about it, separated by spaces

    class Meta:
        db_table = "lease"


class Work(PerTeam):
    pk = models.CompositePrimaryKey("team", "seq")
    seq = models.BigIntegerField()
    title = models.TextField()
    opened_by = models.TextField()
    key = models.TextField()
    holder = models.TextField()
    offered_to = models.TextField(default="")
    offer_seq = models.BigIntegerField(null=True)
    offer_expires_at = models.BigIntegerField(null=True)
    finished_at = models.BigIntegerField(null=True)

    class Meta:
        db_table = "channels_core_work"
        indexes = [
            models.Index("team", "seq", name="open_work", condition=Q(finished_at=None)),
            models.Index("team", "opened_by", "key", name="work_key"),
        ]


class Approval(PerTeam):
    PENDING, APPROVED, DECLINED = "pending", "approved", "declined"
    USED, EXPIRED = "used", "expired"

    pk = models.CompositePrimaryKey("team", "seq")
    seq = models.BigIntegerField()
    agent = models.TextField()
    digest = models.TextField()
    tool = models.TextField()
    action = models.TextField()
    why = models.TextField()
    status = models.TextField(default=PENDING)
    requested_at = models.BigIntegerField()
    expires_at = models.BigIntegerField()
    decided_by = models.TextField(default="")
    reason = models.TextField(default="")

    class Meta:
        db_table = "channels_core_approval"
        indexes = [
            models.Index("team", "digest", "seq", name="approval_digest"),
            models.Index("team", "seq", name="pending_approvals", condition=Q(status="pending")),
        ]


class Spend(PerTeam):
    """What an agent, or with no name the team, has reported in one period."""

    pk = models.CompositePrimaryKey("team", "period", "subject")
    period = models.TextField()
    subject = models.TextField()
    tokens = models.BigIntegerField(null=True)
    money = models.TextField()  # as text, since SQLite keeps decimals as floats; empty if unknown

    class Meta:
        db_table = "spend"


class UsageMark(PerTeam):
    """The figures last reported under an idempotency key or a session."""

    pk = models.CompositePrimaryKey("team", "agent", "name")
    agent = models.TextField()
    name = models.TextField()
    report = models.TextField()
    at = models.BigIntegerField(db_default=0)

    class Meta:
        db_table = "channels_core_usagemark"


class BudgetLevel(PerTeam):
    """The level last announced for a budget that is low or spent."""

    pk = models.CompositePrimaryKey("team", "subject")
    subject = models.TextField()
    level = models.TextField()

    class Meta:
        db_table = "budget_level"


class Cue(PerTeam):
    """The newest agent's message that an agent was handed, and where its counts start again."""

    pk = models.CompositePrimaryKey("team", "agent")
    agent = models.TextField()
    seq = models.BigIntegerField()
    chain_from = models.BigIntegerField()
    repeats_from = models.BigIntegerField()

    class Meta:
        db_table = "cue"


class Loop(PerTeam):
    """A loop whose messages are held, until an operator releases or discards them."""

    pk = models.CompositePrimaryKey("team", "seq")
    seq = models.BigIntegerField()
    rule = models.TextField()
    agents = models.JSONField()
    held_at = models.BigIntegerField()

    class Meta:
        db_table = "channels_core_loop"


class HeldMessage(PerTeam):
    pk = models.CompositePrimaryKey("team", "loop", "seq")
    loop = models.BigIntegerField()
    seq = models.BigIntegerField()

    class Meta:
        db_table = "channels_core_heldmessage"


class Activity(PerTeam):
    """A tool call seen at the gate, with its secrets masked."""

    pk = models.CompositePrimaryKey("team", "agent", "number")
    agent = models.TextField()
    number = models.BigIntegerField()
    at = models.BigIntegerField()
    tool = models.TextField()
    input = models.TextField()
    paths = models.TextField()
    cause = models.TextField()  # empty if it was allowed
    reason = models.TextField()

    class Meta:
        db_table = "activity"
