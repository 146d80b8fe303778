"""A pilot is three records in the log: its registration, the team as it stood, and its end."""

from typing import Any, NamedTuple

from django.db.models import QuerySet

from channels_core.entry import Entry, load_entries
from channels_core.errors import Invalid, NotFound
from channels_core.models import LogRow
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import Role
from trials.verdicts.registering import Registration, records, registration, registrations

TRIAL, STARTED, ENDED = "pilot", "pilot.started", "pilot.ended"


class Terms(NamedTuple):
    period: int
    rounds: int
    mode: str
    mode_before: str
    wording: bool  # whether screening's flags count


class Pilot(NamedTuple):
    registration: Registration
    terms: Terms
    end: Entry | None

    @property
    def id(self) -> int:
        return self.registration.seq

    @property
    def team_id(self) -> int:
        return self.registration.team_id

    @property
    def name(self) -> str:
        return self.registration.name

    @property
    def since(self) -> int:
        return self.registration.at

    @property
    def until(self) -> int:
        return self.since + self.terms.period

    @property
    def state(self) -> str:
        if self.end is None:
            return "running"
        return "stopped" if self.end.at < self.until else "ended"

    @property
    def switches_mode(self) -> bool:
        return self.terms.mode != self.terms.mode_before

    def round_at(self, at: int) -> int:
        """Counted from 0. A clock that was set back must not make a round of its own."""
        return max(at - self.since, 0) * self.terms.rounds // self.terms.period

    def start_of(self, number: int) -> int:
        return self.since - -number * self.terms.period // self.terms.rounds

    def team_at_start(self) -> dict[str, Any]:
        for started in load_entries(records(self.team_id).filter(kind=STARTED, seq=self.id + 1)):
            return started.details
        raise Invalid(f"The chain is broken: entry {self.id + 1}, the pilot's start, is missing.")

    def as_data(self) -> dict[str, Any]:
        sealed = self.registration
        return self.terms._asdict() | {
            "id": self.id,
            "name": self.name,
            "state": self.state,
            "started_by": sealed.author,
            "since": self.since,
            "until": self.until,
            "hash": sealed.hash,
            "replaces": sealed.replaces,
            "criteria": {
                name: threshold.model_dump(exclude_none=True)
                for name, threshold in sealed.criteria.items()
            },
        }


def list_pilots(roster: Roster, actor: Actor) -> list[Pilot]:
    roster.admit(actor, Role.VIEWER)
    return pilots_of(roster.team_id)


def find_pilot(roster: Roster, actor: Actor, pilot_id: int | None = None) -> Pilot:
    """Without an id, the newest."""
    roster.admit(actor, Role.VIEWER)
    if pilot_id is not None:
        return load(roster.team_id, pilot_id)
    for newest in pilots_of(roster.team_id):
        return newest
    raise NotFound(f"{roster.name} has had no pilot.")


def pilots_of(team_id: int) -> list[Pilot]:
    """Newest first."""
    ends = {end.reply_to: end for end in load_entries(_ends(team_id))}
    return [
        Pilot(sealed, Terms(**sealed.terms), ends.get(sealed.seq))
        for sealed in registrations(team_id, TRIAL)
    ]


def running(team_id: int) -> Pilot | None:
    return next((pilot for pilot in pilots_of(team_id) if pilot.end is None), None)


def load(team_id: int, pilot_id: int) -> Pilot:
    sealed = registration(team_id, TRIAL, pilot_id)
    ends = load_entries(_ends(team_id).filter(reply_to=pilot_id))
    return Pilot(sealed, Terms(**sealed.terms), next(iter(ends), None))


def _ends(team_id: int) -> QuerySet[LogRow]:
    return records(team_id).filter(kind=ENDED)
