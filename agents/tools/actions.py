"""The tools whose effect depends on a hosted agent's run. They use any agent's services."""

from agents.models import Pattern, Seat, Turn
from agents.providers.schemas import ToolResult
from agents.services import notes
from agents.services.state import RunState
from agents.tools.arguments import EndTurn, HandOffRun, SaveNote
from channels_core.errors import Invalid
from channels_core.messages import corrections
from channels_core.messages.dispatch import send_messages
from channels_core.rules import Attempt, decide
from channels_core.schemas import Accepted, Failed, Refused, Send
from channels_core.sql import fetch_entries
from channels_core.text import join_names, one_line, quoted
from channels_core.validation import parse
from channels_core.vocabulary import DIRECTIVES, Kind, MemberType, Status
from control.models import Work
from control.services import leases

_SHOWN_OF_A_SEND = ("status", "seq", "violation", "detail", "allowed_kinds")


class Malformed(Invalid):
    """The call could not be understood, as opposed to understood and refused."""


class TurnActions:
    """One agent's actions in one turn, and what they have come to so far."""

    def __init__(self, state: RunState, seat: Seat, turn: Turn) -> None:
        self.state, self.seat, self.turn = state, seat, turn
        self.log, self.run, self.actor = state.log, state.run, state.actor(seat)
        self.others = [name for name in state.seats if name != seat.name]
        self.spoke = False  # to another agent of the run
        self.has_results_to_read = False
        self.malformed: list[str] = []
        self._gave_work = False

    def send_message(self, send: Send) -> ToolResult:
        if not send.body.strip():
            raise Malformed("body: it is blank.")
        cites_earlier = send.cites and send.cites <= self.run.opened_seq
        if self.run.series and cites_earlier and send.cites != self.seat.goal_seq:
            # Its agents sat in the series' other runs too, of which they must learn nothing.
            raise Invalid(f"cites: you received no message {send.cites} in this run.")
        sends = [send.model_copy(update={"to": to}) for to in self._addresses(send)]
        results = [
            each
            for result in send_messages(self.log, self.actor, sends)
            for each in (result["results"] if result["status"] == "group" else [result])
        ]
        for result in results:
            self._record_send(send.kind, result)
        worst = next((each for each in results if each["status"] != "accepted"), results[0])
        return {key: value for key, value in worst.items() if key in _SHOWN_OF_A_SEND}

    def _addresses(self, send: Send) -> list[str]:
        graph, name = self.log.roster.graph, self.seat.name
        names = self._recipients(send.to)
        if names[1:] and decide(graph, Attempt(name, names[0], send.kind)).status is Status.REFUSED:
            return names[:1]  # one mistake is one violation
        # As a group, the rate limit lets it through to all or to none.
        return ["@peers"] if names[1:] and set(names) == set(graph.peers(name)) else names

    def _recipients(self, address: str) -> list[str]:
        """A group means those of it who are in the run. At a roundtable nothing is private."""
        graph, name, others = self.log.roster.graph, self.seat.name, self.others
        if self.run.pattern == Pattern.ROUNDTABLE and address in ("@peers", *others):
            return others
        groups = {
            "@peers": [other for other in others if graph.are_peers(name, other)],
            "@subordinates": [other for other in others if graph.supervisor(other) == name],
        }
        if groups.get(address) == []:
            raise Invalid(f"to: {address} is empty in this run. Its agents: {join_names(others)}.")
        return groups.get(address, [address])

    def _record_send(self, kind: Kind, result: Accepted | Refused | Failed) -> None:
        if result["status"] != "error" and (entry := self.log.get(result["seq"])):
            self.turn.sent.append(entry.seq)
            to_human = self.log.roster.graph.types[entry.recipient] is MemberType.HUMAN
            self.seat.may_be_waiting |= to_human or "held" in result
            if entry.deliverable and entry.recipient in self.state.seats:
                self.spoke = True
                self._gave_work |= kind in DIRECTIVES - {Kind.DECISION}

    def hand_off(self, given: HandOffRun) -> ToolResult:
        name = self.seat.name
        if self.run.floor != name:
            raise Invalid(f"{self.run.floor} holds the work, not you.")
        if given.to not in self.others:
            raise Invalid(f"to: name one of {join_names(self.others)}, not {quoted(given.to)}.")
        message = {"to": given.to, "kind": Kind.HANDOFF, "body": given.state}
        result = self.send_message(parse(Send, message))
        if result["status"] == "accepted":
            self.run.floor = self.turn.handed_to = given.to
            successor = self.state.seats[given.to]
            successor.decision = ""
            successor.save(update_fields=["decision"])
            corrections.copy_standing(self.log, name, given.to)
            # The run is the work, so there is no row for it.
            leases.move_leases(self.log, name, Work(holder=name), given.to, everything=True)
        return result

    def save_note(self, given: SaveNote) -> ToolResult:
        name = self.seat.name
        self.log.flush()
        recent = [*self.turn.carried[-3:], *self.turn.sent[:1]]
        wanted = {seq for seq in given.sources or recent if 0 < seq <= self.log.seq}
        sources = [
            entry.seq
            for entry in fetch_entries(self.log.team_id, wanted).values()
            if entry.deliverable
            and (name in (entry.sender, entry.recipient) or entry.seq == self.seat.goal_seq)
        ]
        for seq in set(given.sources) - set(sources):
            raise Invalid(f"sources: you neither sent nor received a message {seq}.")
        sources = sources or [self.seat.goal_seq or self.run.goal_seq]
        note, merged = notes.save_note(self.log, self.run, name, given.text.strip(), sources)
        return {"status": "ok", "note": note.pk, "merged": merged}

    def end_turn(self, given: EndTurn) -> ToolResult:
        self.seat.working_on = one_line(given.working_on) or self.seat.working_on
        if given.decision == Seat.END:
            if self.has_results_to_read:
                raise Invalid("Read the results of your other calls first, then decide again.")
            leads = self.run.pattern == Pattern.SUPERVISED and self.seat == self.state.lead
            if leads and self._gave_work:
                raise Invalid(
                    'You have just given out work, and "end" would stop it. Say "continue".'
                )
        self.seat.decision = given.decision
        return {"status": "ok"}
