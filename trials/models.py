"""How far each study has got. What it is to do is only in its registration, in the log."""

from django.db import models
from django.db.models import Q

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
    agents = models.JSONField()  # the same few members sit in every generation
    steps = models.IntegerField()  # generations in all conditions and repeats together
    # A run's words. While a generation is under way, its run's status counts instead.
    status = models.TextField(default=Run.RUNNING)
    reason = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "seq"], name="study_seq")]


class Generation(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="generations")
    step = models.IntegerField()  # see Plan.place
    run = models.OneToOneField(Run, models.PROTECT, related_name="+")
    personas = models.JSONField()  # for each seat: its traits, and the seat of its other parent
    accepted = models.BooleanField(default=False)  # an operator went on despite its faults
    set_aside_by = models.TextField(default="")  # who had it run afresh

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "step"], condition=Q(set_aside_by=""), name="one_per_step"
            )
        ]
