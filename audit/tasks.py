"""The recurring jobs: keeping the search index up with the log, and retention."""

import logging
import time

from audit.importing.staging import discard_unpublished
from audit.search.index import catch_up
from audit.violations.filing import file_every_team
from channels_core import clock
from channels_core.jobs.queue import JobHandler
from channels_core.log.transaction import open_log
from channels_core.log.verification import verify_log
from channels_core.log.writer import writer
from channels_core.models import Head, Team
from channels_core.retention import delete_expired_rows, delete_old_entries
from channels_core.teams.roster import current_roster

logger = logging.getLogger(__name__)

_TURN_SECONDS = 10


def index_new_entries() -> int:
    """Index in short steps, resting in between for as long as this process serves agents."""
    deadline = time.monotonic() + _TURN_SECONDS
    behind, rounds = set(Head.objects.values_list("pk", flat=True)), writer.rounds
    while behind and (began := time.monotonic()) < deadline:
        behind = {team_id for team_id in behind if catch_up(team_id, 500)}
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
        while _prune_some(team.pk):
            time.sleep(0.05)  # the writer's turn
        delete_expired_rows(team.pk, clock.now() - retention)
    return clock.now() + clock.HOUR


def _prune_some(team_id: int) -> int:
    with open_log(team_id) as log:
        retention = log.roster.spec.retention
        return delete_old_entries(log, log.now - retention) if retention else 0


JOBS = {
    "cases.file": JobHandler(file_every_team, lease=clock.MINUTE, recurring=True),
    "import.discard": JobHandler(discard_unpublished),
    "retention": JobHandler(apply_retention, lease=clock.HOUR, recurring=True),
    "search.index": JobHandler(index_new_entries, lease=clock.MINUTE, recurring=True),
}
