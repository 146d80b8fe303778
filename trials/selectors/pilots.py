"""A pilot is three records in the log: its registration, the team as it stood, and its end."""

from collections.abc import Callable, Mapping
from typing import Any

from channels_core.entry import load_entries
from channels_core.errors import Invalid, NotFound
from channels_core.teams.roster import Actor, Roster
from channels_core.teams.spec import TeamSpec
from channels_core.vocabulary import Role
from trials.pilots.team_edits import describe_rule_changes
from trials.schemas.pilots import Pilot, PilotTerms
from trials.selectors.registrations import get_registration, harness_records, list_registrations

PILOT, STARTED, ENDED = "pilot", "pilot.started", "pilot.ended"


def list_pilots(roster: Roster, actor: Actor) -> list[Pilot]:
    roster.admit(actor, Role.VIEWER)
    return team_pilots(roster.team_id)


def find_pilot(roster: Roster, actor: Actor, pilot_id: int | None = None) -> Pilot:
    """Without an id, the newest."""
    roster.admit(actor, Role.VIEWER)
    if pilot_id is not None:
        return get_pilot(roster.team_id, pilot_id)
    for newest in team_pilots(roster.team_id):
        return newest
    raise NotFound(f"{roster.name} has had no pilot.")


def team_pilots(team_id: int) -> list[Pilot]:
    """Newest first."""
    ends = {end.reply_to: end for end in load_entries(harness_records(team_id).filter(kind=ENDED))}
    return [
        Pilot(sealed, PilotTerms(**sealed.terms), ends.get(sealed.seq))
        for sealed in list_registrations(team_id, PILOT)
    ]


def running_pilot(team_id: int) -> Pilot | None:
    return next((pilot for pilot in team_pilots(team_id) if pilot.end is None), None)


def get_pilot(team_id: int, pilot_id: int) -> Pilot:
    sealed = get_registration(team_id, PILOT, pilot_id)
    ends = load_entries(harness_records(team_id).filter(kind=ENDED, reply_to=pilot_id))
    return Pilot(sealed, PilotTerms(**sealed.terms), next(iter(ends), None))


def team_at_start(pilot: Pilot) -> Mapping[str, Any]:
    rows = harness_records(pilot.team_id).filter(kind=STARTED, seq=pilot.id + 1)
    for started in load_entries(rows):
        return started.details
    raise Invalid(f"The chain is broken: entry {pilot.id + 1}, the pilot's start, is missing.")


def pilot_spoiled_by(roster: Roster, proposed: Callable[[], TeamSpec]) -> Pilot | None:
    """The running pilot, if the proposed team would change the rules that it tests."""
    pilot = running_pilot(roster.team_id)
    spoiled = pilot and describe_rule_changes(roster.spec.as_data(), proposed().as_data())
    return pilot if spoiled else None
