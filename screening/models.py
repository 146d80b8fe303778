from django.db import models

from channels_core.models import PerTeam, Team


class Finding(PerTeam):
    """A message behind the cursor that is not `ok`: flagged, or `unchecked` for good."""

    pk = models.CompositePrimaryKey("team", "seq")
    seq = models.BigIntegerField()
    label = models.TextField()
    # Offsets in characters rather than a copy, so that redacting the body leaves nothing here.
    start = models.IntegerField()
    end = models.IntegerField()
    score = models.FloatField()
    source = models.TextField()
    # The message's own, repeated so that charts need no join with the log.
    at = models.BigIntegerField()
    sender = models.TextField()
    recipient = models.TextField()

    class Meta:
        db_table = "finding"
        indexes = [models.Index("team", "at", name="finding_time")]

    def sentence(self, body: str) -> str:
        return body[self.start : self.end]


class Cursor(models.Model):
    """Every entry up to `seq` has been looked at. It moves in one commit with their findings."""

    team = models.OneToOneField(Team, models.PROTECT, primary_key=True, related_name="+")
    seq = models.BigIntegerField(default=0)


class Post(models.Model):
    """One row: which process screens this database, until when, and how it is doing."""

    holder = models.TextField()
    until = models.BigIntegerField()
    state = models.TextField()
    detail = models.TextField()
