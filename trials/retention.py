"""What retention deletes from trials, and what it must keep for them."""

from django.db.models import Q

from agents.models import Run
from channels_core import clock
from channels_core.errors import Invalid
from channels_core.log.transaction import Log, open_log
from channels_core.models import Team
from channels_core.retention import RetentionCutoff
from channels_core.teams.spec import TeamSpec
from channels_core.validation import write_duration
from trials.models import Study
from trials.selectors import studies
from trials.selectors.pilots import ENDED, STARTED, running_pilot
from trials.selectors.registrations import harness_records

_PRUNED = "The reason was dropped under the team's retention."


def expire_studies(cutoff: RetentionCutoff) -> None:
    """A study's own rows keep no text for longer than its runs do."""
    started_before = Study.objects.filter(team_id=cutoff.team_id, seq__lte=cutoff.through)
    for study_pk in list(started_before.values_list("pk", flat=True)):
        with open_log(cutoff.team_id):
            _expire_study(Study.objects.get(pk=study_pk), cutoff.through)


def _expire_study(study: Study, through: int) -> None:
    last = studies.started_generations(study).last()
    pruned = study.generations.filter(run__closed_seq__lte=through)
    if last and not study.finished_at:  # each society's next personas descend from its latest
        pruned = pruned.filter(step__lte=last.step - studies.study_plan(study).societies)
    pruned.exclude(personas=[]).update(personas=[])
    halted_from = last.run.closed_seq if last else study.seq
    if study.status == Run.HALTED and halted_from and halted_from <= through:
        study.reason = _PRUNED
        study.save(update_fields=["reason"])


def trial_records(log: Log) -> list[int]:
    kept = Q(kind__endswith=".registered") | Q(kind__in=(STARTED, ENDED))
    return list(harness_records(log.team_id).filter(kept).values_list("seq", flat=True))


def check_pilot_retention(retention: int, spec: TeamSpec) -> int:
    team = Team.objects.filter(name=spec.team).first()
    pilot = running_pilot(team.pk) if team else None
    if pilot and retention < (least := pilot.terms.period + clock.DAY):
        raise Invalid(
            f"retention: it would prune the running pilot {pilot.name}. "
            f"Give at least {write_duration(least)}, or stop the pilot."
        )
    return retention
