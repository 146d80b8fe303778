"""Retention: once a finished run's talk has left the log, only its outcome and figures stay."""

from collections.abc import Callable, Iterable

from agents.models import Run, Turn
from channels_core.log.sweeping import Cut, drop_in_steps
from channels_core.log.transaction import open_log

# Apps add a function here that names the finished runs which they still need whole.
NEEDED_RUNS: list[Callable[[int], Iterable[int]]] = []

_PRUNED = "Its turns and notes were dropped under the team's retention."
_NOTHING_TYPED = {"context": "", "constraints": "", "roles": [], "personas": [], "label": ""}


def forget_runs(cut: Cut) -> None:
    needed = {run_id for named in NEEDED_RUNS for run_id in named(cut.team_id)}
    ended = Run.objects.filter(
        team_id=cut.team_id, finished_at__isnull=False, closed_seq__lte=cut.through
    )
    for run_id in set(ended.exclude(reason=_PRUNED).values_list("pk", flat=True)) - needed:
        drop_in_steps(cut.team_id, Turn.objects.filter(run_id=run_id))
        with open_log(cut.team_id):
            run = Run.objects.get(pk=run_id)
            run.notes.all().delete()
            run.seats.update(instructions="", role="", working_on="", remark="")
            run.options |= {key: _NOTHING_TYPED[key] for key in _NOTHING_TYPED.keys() & run.options}
            run.reason, run.label, run.key, run.tools = _PRUNED, "", "", None
            run.save()
