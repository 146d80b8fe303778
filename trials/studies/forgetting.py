"""Retention: a study's own rows keep no text for longer than its runs do."""

from agents.models import Run
from channels_core.log.transaction import open_log
from channels_core.retention import RetentionCutoff
from trials.models import Study
from trials.studies import reading

_PRUNED = "The reason was dropped under the team's retention."


def expire_studies(cut: RetentionCutoff) -> None:
    begun_before = Study.objects.filter(team_id=cut.team_id, seq__lte=cut.through)
    for study_pk in list(begun_before.values_list("pk", flat=True)):
        with open_log(cut.team_id):
            _forget(Study.objects.get(pk=study_pk), cut.through)


def _forget(study: Study, through: int) -> None:
    last = reading.begun(study).last()
    pruned = study.generations.filter(run__closed_seq__lte=through)
    if last and not study.finished_at:  # each society's next personas descend from its latest
        pruned = pruned.filter(step__lte=last.step - reading.plan_for(study).societies)
    pruned.exclude(personas=[]).update(personas=[])
    rested_from = last.run.closed_seq if last else study.seq
    if study.status == Run.HALTED and rested_from and rested_from <= through:
        study.reason = _PRUNED
        study.save(update_fields=["reason"])
