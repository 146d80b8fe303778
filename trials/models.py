"""The progress of trials. Their settings are stored only in their registrations, in the log."""

from django.db import models

from agents.models import Run
from channels_core.models import Team


class Study(models.Model):
    team = models.ForeignKey(Team, models.PROTECT, related_name="+")
    seq = models.BigIntegerField()  # of its registration, and the id that people see
    name = models.TextField()
    started_by = models.TextField()
    started_at = models.BigIntegerField()
    finished_at = models.BigIntegerField(null=True)  # once set, it cannot be resumed
    key = models.TextField(default="")
    agents = models.JSONField()  # the same members take part in every generation
    steps = models.IntegerField()  # generations in all conditions and repeats together
    # The same statuses as a run. While a generation is under way, its run's applies.
    status = models.TextField(default=Run.RUNNING)
    reason = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "seq"], name="study_seq")]


class Generation(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="generations")
    step = models.IntegerField()  # see StudyPlan.position
    run = models.OneToOneField(Run, models.PROTECT, related_name="+")
    personas = models.JSONField()  # for each seat: its traits, and the seat of its other parent
    accepted = models.BooleanField(default=False)  # an operator went on despite its faults

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "step"], name="one_per_step")]


class PilotCheck(models.Model):
    """The latest `CheckResult` of a pilot, cached for its page. Commands and the API recompute."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="+")
    pilot = models.BigIntegerField()
    partial = models.BooleanField()
    percent = models.IntegerField(default=0)  # of the check under way
    assessment = models.TextField(default="")  # as JSON
    fresh_until = models.BigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["team", "pilot", "partial"], name="one_check")
        ]
