"""Once a finished run's messages have left the log, only its outcome and figures stay."""

from agents.models import Run, Seat, Turn
from channels_core.log.transaction import Log, open_log
from channels_core.retention import RetentionCutoff, delete_in_batches

_EXPIRED = "Its turns and notes were dropped under the team's retention."
_BLANK_OPTIONS = {"context": "", "constraints": "", "roles": [], "personas": [], "label": ""}


def expire_runs(cut: RetentionCutoff) -> None:
    ended = Run.objects.filter(
        team_id=cut.team_id, finished_at__isnull=False, closed_seq__lte=cut.through
    )
    for run_id in list(ended.exclude(reason=_EXPIRED).values_list("pk", flat=True)):
        delete_in_batches(cut.team_id, Turn.objects.filter(run_id=run_id))
        with open_log(cut.team_id):
            run = Run.objects.get(pk=run_id)
            run.notes.all().delete()
            run.seats.update(instructions="", role="", working_on="", remark="")
            run.options |= {k: blank for k, blank in _BLANK_OPTIONS.items() if k in run.options}
            run.reason, run.label, run.key = _EXPIRED, "", ""
            run.tools = run.inherited = None
            run.save()


def goals_of_open_runs(log: Log) -> list[int | None]:
    """The entries that retention must keep, so that a run which can go on has its goals."""
    runs = Run.objects.filter(team_id=log.team_id, finished_at=None)
    return [
        *runs.values_list("goal_seq", flat=True),
        *Seat.objects.filter(run__in=runs).values_list("goal_seq", flat=True),
    ]
