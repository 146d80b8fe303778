"""Sealing a trial's criteria in the log. Only entries after that record count as its data.

The record is the only copy, so the chain covers what a verdict is judged by.
"""

from collections.abc import Mapping
from itertools import combinations
from typing import Any, NamedTuple

from django.db.models import QuerySet

from channels_core.entry import Entry, load_entries
from channels_core.errors import Invalid, NotFound
from channels_core.log.transaction import Log
from channels_core.models import LogRow
from channels_core.teams.roster import Actor
from channels_core.vocabulary import HARNESS, Role, Status
from trials.verdicts.criteria import Threshold


class Registration(NamedTuple):
    team_id: int
    seq: int
    at: int
    author: str
    hash: str
    name: str
    criteria: dict[str, Threshold]
    terms: dict[str, Any]  # whatever else shapes the verdict, such as a period or the conditions
    replaces: int | None  # the earlier registration of that name, which a report must mention


def register(
    log: Log,
    actor: Actor,
    trial: str,
    name: str,
    criteria: Mapping[str, Threshold],
    terms: dict[str, Any],
) -> Registration:
    """`trial` is "pilot" or "study". A name used before starts afresh, and says so."""
    log.roster.admit(actor, Role.OPERATOR)
    if not criteria:
        raise Invalid("criteria: give at least one, or the verdict could not fail")
    log.flush()
    earlier = (found.seq for found in registrations(log.team_id, trial) if found.name == name)
    sealed = {
        "name": name,
        "criteria": {key: value.model_dump(exclude_none=True) for key, value in criteria.items()},
        "terms": terms,
        "replaces": next(earlier, None),
    }
    return _read(log.team_id, log.record(f"{trial}.registered", actor.name, HARNESS, data=sealed))


def registrations(team_id: int, trial: str) -> list[Registration]:
    """Newest first."""
    rows = records(team_id).filter(kind=f"{trial}.registered").order_by("-seq")
    return [_read(team_id, entry) for entry in load_entries(rows)]


def registration(team_id: int, trial: str, seq: int) -> Registration:
    for entry in load_entries(records(team_id).filter(kind=f"{trial}.registered", seq=seq)):
        return _read(team_id, entry)
    raise NotFound(f"There is no {trial} {seq}.")


def refuse_alike(effective_settings: Mapping[str, object]) -> None:
    """Two conditions that would run the same way can only differ by chance."""
    for (one, its), (other, others) in combinations(effective_settings.items(), 2):
        if its == others:
            raise Invalid(f"The conditions {one!r} and {other!r} have the same effective settings.")


def records(team_id: int) -> QuerySet[LogRow]:
    # By way of the index on recipients, where the harness has few records.
    return LogRow.objects.filter(
        team_id=team_id, recipient=HARNESS, recipient_channel="", status=Status.RECORD
    )


def _read(team_id: int, entry: Entry) -> Registration:
    sealed = entry.details
    sealed["criteria"] = {key: Threshold(**value) for key, value in sealed["criteria"].items()}
    return Registration(team_id, entry.seq, entry.at, entry.sender, entry.hash.hex(), **sealed)


def registration_records(log: Log) -> list[int]:
    rows = records(log.team_id).filter(kind__endswith=".registered")
    return list(rows.values_list("seq", flat=True))
