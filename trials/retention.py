"""Retention: a study's own rows keep no text for longer than its runs do."""

from collections.abc import Iterable

from agents.models import Run
from channels_core.errors import Invalid
from channels_core.log.transaction import Log, open_log
from channels_core.models import Team
from channels_core.retention import RetentionCutoff
from channels_core.teams.spec import TeamSpec
from channels_core.validation import write_duration
from trials.models import Study
from trials.schemas.pilots import DAY
from trials.selectors import studies
from trials.selectors.pilots import ENDED, STARTED, running_pilot
from trials.selectors.registrations import harness_records

_PRUNED = "The reason was dropped under the team's retention."


def expire_studies(cut: RetentionCutoff) -> None:
    begun_before = Study.objects.filter(team_id=cut.team_id, seq__lte=cut.through)
    for study_pk in list(begun_before.values_list("pk", flat=True)):
        with open_log(cut.team_id):
            _expire_study(Study.objects.get(pk=study_pk), cut.through)


def _expire_study(study: Study, through: int) -> None:
    last = studies.started_generations(study).last()
    pruned = study.generations.filter(run__closed_seq__lte=through)
    if last and not study.finished_at:  # each society's next personas descend from its latest
        pruned = pruned.filter(step__lte=last.step - studies.study_plan(study).societies)
    pruned.exclude(personas=[]).update(personas=[])
    rested_from = last.run.closed_seq if last else study.seq
    if study.status == Run.HALTED and rested_from and rested_from <= through:
        study.reason = _PRUNED
        study.save(update_fields=["reason"])


def registration_records(log: Log) -> list[int]:
    rows = harness_records(log.team_id).filter(kind__endswith=".registered")
    return list(rows.values_list("seq", flat=True))


def check_pilot_retention(retention: int, spec: TeamSpec) -> int:
    team = Team.objects.filter(name=spec.team).first()
    pilot = running_pilot(team.pk) if team else None
    if pilot and retention < (least := pilot.terms.period + DAY):
        raise Invalid(
            f"retention: it would prune the running pilot {pilot.name}. "
            f"Give at least {write_duration(least)}, or stop the pilot."
        )
    return retention


def pilot_records(log: Log) -> Iterable[int]:
    return (
        harness_records(log.team_id).filter(kind__in=(STARTED, ENDED)).values_list("seq", flat=True)
    )
