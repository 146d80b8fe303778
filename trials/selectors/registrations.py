"""Reads the records that seal trials, and checks that the log after them is intact."""

from django.db.models import QuerySet

from channels_core.entry import Entry, load_entries
from channels_core.errors import NotFound
from channels_core.i18n import Sentence
from channels_core.log.history import find_chain_start
from channels_core.log.verification import verify_log
from channels_core.models import LogRow, Team
from channels_core.vocabulary import HARNESS, Status
from trials.verdicts import Registration, Threshold


def list_registrations(team_id: int, trial: str) -> list[Registration]:
    """Newest first."""
    rows = harness_records(team_id).filter(kind=f"{trial}.registered").order_by("-seq")
    return [read_registration(team_id, entry) for entry in load_entries(rows)]


def get_registration(team_id: int, trial: str, seq: int) -> Registration:
    for entry in load_entries(harness_records(team_id).filter(kind=f"{trial}.registered", seq=seq)):
        return read_registration(team_id, entry)
    raise NotFound(f"There is no {trial} {seq}.")


def harness_records(team_id: int) -> QuerySet[LogRow]:
    # This uses the index on recipients, where the harness has few rows.
    return LogRow.objects.filter(
        team_id=team_id, recipient=HARNESS, recipient_channel="", status=Status.RECORD
    )


def read_registration(team_id: int, entry: Entry) -> Registration:
    sealed = entry.details
    sealed["criteria"] = {key: Threshold(**value) for key, value in sealed["criteria"].items()}
    return Registration(team_id, entry.seq, entry.at, entry.sender, entry.hash.hex(), **sealed)


def log_faults(registration: Registration) -> list[str]:
    """Why the log cannot support a verdict. It reads the whole chain."""
    if fault := verify_log(Team.objects.get(pk=registration.team_id)).fault:
        return [Sentence("The chain is broken: %(fault)s.", fault=fault)]
    if through := pruned_through(registration):
        return [Sentence("Entries up to %(through)s have been pruned.", through=f"{through:,}")]
    return []


def pruned_through(registration: Registration) -> int | None:
    """The last entry that was pruned, if any after the registration was."""
    floor = find_chain_start(registration.team_id)
    return floor.seq if floor and floor.seq > registration.seq else None
