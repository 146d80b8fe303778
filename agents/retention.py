"""Retention: once a finished run's talk has left the log, only its outcome and figures stay."""

from agents.models import Run, Seat, Turn
from channels_core.log.transaction import Log, open_log
from channels_core.retention import RetentionCutoff, delete_in_batches

_PRUNED = "Its turns and notes were dropped under the team's retention."
_NOTHING_TYPED = {"context": "", "constraints": "", "roles": [], "personas": [], "label": ""}


def expire_runs(cut: RetentionCutoff) -> None:
    ended = Run.objects.filter(
        team_id=cut.team_id, finished_at__isnull=False, closed_seq__lte=cut.through
    )
    for run_id in list(ended.exclude(reason=_PRUNED).values_list("pk", flat=True)):
        delete_in_batches(cut.team_id, Turn.objects.filter(run_id=run_id))
        with open_log(cut.team_id):
            run = Run.objects.get(pk=run_id)
            run.notes.all().delete()
            run.seats.update(instructions="", role="", working_on="", remark="")
            run.options |= {key: _NOTHING_TYPED[key] for key in _NOTHING_TYPED.keys() & run.options}
            run.reason, run.label, run.key = _PRUNED, "", ""
            run.tools = run.inherited = None
            run.save()


def goals_of_open_runs(log: Log) -> list[int | None]:
    runs = Run.objects.filter(team_id=log.team_id, finished_at=None)
    return [
        *runs.values_list("goal_seq", flat=True),
        *Seat.objects.filter(run__in=runs).values_list("goal_seq", flat=True),
    ]
