"""A run with its seats, inside a transaction; and whose turn it is under each pattern."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from agents import sql
from agents.models import Pattern, Run, Seat
from channels_core.log.transaction import QUIET, Log
from channels_core.teams.roster import Actor


@contextmanager
def save_changes(row: Run | Seat) -> Iterator[list[str]]:
    """Save the fields that the block assigns new values to, and list them once it is over."""
    before = vars(row).copy()
    fields: list[str] = []
    yield fields
    fields += [name for name, value in before.items() if vars(row)[name] != value]
    row.save(update_fields=fields)


@dataclass
class RunState:
    log: Log
    run: Run
    seats: dict[str, Seat]

    @classmethod
    def load(cls, log: Log, run_id: int) -> Self:
        run, seats = sql.fetch_run(run_id)
        return cls(log, run, {seat.name: seat for seat in seats})

    def actor(self, seat: Seat) -> Actor:
        return Actor(self.log.team_id, seat.name)

    @property
    def lead(self) -> Seat:
        return self.seats[self.run.options["first"]]

    def with_unread(self, *, from_humans: bool = False) -> list[Seat]:
        """The seats with an unread message. The goal does not count as one from a human."""
        self.log.flush()
        names = {
            name
            for name, lane, from_human, seq in sql.fetch_unread(self.log.team_id, self.seats)
            if (from_human and seq > self.run.opened_seq if from_humans else lane != QUIET)
        }
        return [seat for seat in self.seats.values() if seat.name in names]

    def end_reason(self) -> str | None:
        """Why the run has come to its proper end, if it has."""
        run = self.run
        if wanted := run.options["speeches"]:
            return f"All {wanted} speeches were made." if run.speeches >= wanted else None
        if run.pattern == Pattern.ROUNDTABLE:
            agreed = all(seat.decision == Seat.END for seat in self.seats.values())
            return "Every agent chose to end the run." if agreed else None
        decider = self.seats[run.floor] if run.pattern == Pattern.HANDOFF else self.lead
        return f"{decider.name} chose to end the run." if decider.decision == Seat.END else None

    def advance_speaker(self) -> None:
        """In a handoff only `hand_off` changes the speaker."""
        run, names = self.run, list(self.seats)
        after = names.index(run.floor) + 1
        in_turn = [self.seats[name] for name in names[after:] + names[:after]]
        if run.pattern == Pattern.ROUNDTABLE:
            run.floor = in_turn[0].name
        elif run.pattern == Pattern.SUPERVISED:
            unread = self.with_unread()
            busy = [
                s
                for s in in_turn
                if s in unread or (s.decision == Seat.CONTINUE and s != self.lead)
            ]
            run.floor = (busy[0] if busy else self.lead).name
