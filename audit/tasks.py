"""The audit's jobs: following the log with cases and the search index, and retention."""

import logging
import time

from audit.projections import sync_cases, update_index
from audit.services.imports import discard_staged_team
from channels_core import clock
from channels_core.jobs.queue import JobHandler
from channels_core.log.transaction import open_log
from channels_core.log.verification import verify_log
from channels_core.log.writer import writer
from channels_core.models import Head, Team
from channels_core.retention import delete_expired_rows, delete_old_entries
from channels_core.teams.roster import current_roster

logger = logging.getLogger(__name__)

_INDEX_SECONDS = 10


def sync_all_cases() -> int:
    for team_id in Head.objects.values_list("pk", flat=True):
        sync_cases(team_id)
    return clock.now() + 10 * clock.SECOND


def index_new_entries() -> int:
    """Indexes in batches, and sleeps between them while this process is serving agents."""
    deadline = time.monotonic() + _INDEX_SECONDS
    behind, rounds = set(Head.objects.values_list("pk", flat=True)), writer.rounds
    while behind and (began := time.monotonic()) < deadline:
        behind = {team_id for team_id in behind if update_index(team_id, 500)}
        if behind and writer.rounds != rounds:
            rounds = writer.rounds
            time.sleep(4 * (time.monotonic() - began))
    return clock.now() + (0 if behind else 5 * clock.SECOND)


def apply_retention() -> int:
    for team in Team.objects.all():
        if not (retention := current_roster(team.pk).spec.retention):
            continue
        # Pruning would destroy the evidence, and seal a changed entry as if it were sound.
        if fault := verify_log(team).fault:
            logger.error("The log of %s is broken, so it is not pruned: %s", team.name, fault)
            continue
        while _delete_batch(team.pk):
            time.sleep(0.05)  # lets the writer in
        delete_expired_rows(team.pk, clock.now() - retention)
    return clock.now() + clock.HOUR


def _delete_batch(team_id: int) -> int:
    with open_log(team_id) as log:
        retention = log.roster.spec.retention
        return delete_old_entries(log, log.now - retention) if retention else 0


JOBS = {
    "cases.file": JobHandler(sync_all_cases, lease=clock.MINUTE, recurring=True),
    "import.discard": JobHandler(discard_staged_team),
    "retention": JobHandler(apply_retention, lease=clock.HOUR, recurring=True),
    "search.index": JobHandler(index_new_entries, lease=clock.MINUTE, recurring=True),
}
