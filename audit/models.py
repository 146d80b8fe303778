from enum import StrEnum

from django.db import models
from django.db.models import Q

from channels_core.models import PerTeam, Team
from channels_core.vocabulary import Violation
from screening.vocabulary import FLAGS

CASE_TYPES = [each.value for each in (*Violation, *FLAGS)]


class Decision(StrEnum):
    OPEN = "open"
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"
    RELEASED = "released"
    CORRECTED = "corrected"


class Case(PerTeam):
    """A message that broke a rule or was flagged, with its reviewer's decision. No text."""

    pk = models.CompositePrimaryKey("team", "seq")
    seq = models.BigIntegerField()
    type = models.TextField()  # its violation, or else screening's label
    sender = models.TextField()
    recipient = models.TextField()
    decision = models.TextField(db_default="open")
    reviewer = models.TextField(db_default="")
    released_by = models.TextField(db_default="")

    class Meta:
        db_table = "review_case"
        # Between them they hold every column that the charts read.
        indexes = [
            models.Index("team", "type", "seq", "decision", name="case_types"),
            models.Index(
                "team", "sender", "recipient", "seq", "decision", "type", name="case_senders"
            ),
            models.Index("team", "seq", "decision", name="case_open", condition=Q(decision="open")),
        ]


class CaseCursor(models.Model):
    """The seqs up to which violations, and screening's flags, have their cases."""

    team = models.OneToOneField(Team, models.PROTECT, primary_key=True, related_name="+")
    violations = models.BigIntegerField(default=0)
    flags = models.BigIntegerField(default=0)

    class Meta:
        db_table = "audit_filed"
