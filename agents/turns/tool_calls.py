"""Carrying out a reply: each of its calls, through the same services as any agent's."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field

from agents.models import Pattern, Seat, Turn
from agents.providers.schemas import FunctionCall, Reply, sanitize_json
from agents.services import notes
from agents.services.state import RunState
from agents.tools.table import run_functions
from alerts.tools import ReadAlertsArguments, read_alerts
from channels_core.errors import Invalid, Rejected
from channels_core.messages import corrections
from channels_core.messages.dispatch import send_messages
from channels_core.rules import Attempt, decide
from channels_core.schemas import Send, SendResult
from channels_core.sql import fetch_entries
from channels_core.text import join_names, one_line, quoted
from channels_core.validation import AnyCase, Strict, parse
from channels_core.vocabulary import DIRECTIVES, Kind, MemberType, Status
from control import schemas as control_schemas
from control.models import Work
from control.services import leases
from control.services.loop_detection import reset_counts

Result = dict[str, Any]
Arguments = TypeVar("Arguments", bound=BaseModel)

MOST_CALLS = 30
PENDING = {"status": "pending"}  # an MCP tool that has yet to run
_LONGEST_OUTPUT = 20_000  # characters
_FINE = ("accepted", "granted", "ok")
Said = Annotated[str, Field(pattern=r"\S")]


class Malformed(Invalid):
    """The call could not be understood, as opposed to understood and refused."""


class _Message(Strict):
    to: str
    kind: Annotated[Kind, AnyCase] = Kind.INFO
    body: Said
    reply_to: int | None = None
    cites: int | None = None


class _HandOff(Strict):
    to: str
    state: Said


class _Note(Strict):
    text: Annotated[Said, Field(max_length=8000)]
    sources: Annotated[list[int], Field(max_length=100)] | None = None


class _Release(Strict):
    id: int | None = None


class _Ending(Strict):
    decision: Annotated[Literal["continue", "end"], AnyCase]
    working_on: str | None = None


def is_plain_text(reply: Reply) -> bool:
    return bool(reply.text.strip()) and all(call.name == "end_turn" for call in reply.calls)


def as_output(text: str) -> Result:
    cut = {"cut_short": True} if len(text) > _LONGEST_OUTPUT else {}
    return {"output": sanitize_json(text[:_LONGEST_OUTPUT]), **cut}


def _read(shape: type[Arguments], arguments: Any) -> Arguments:
    try:
        return parse(shape, arguments)
    except Invalid as problem:
        raise Malformed(problem.detail) from None


class Acting:
    def __init__(self, table: RunState, seat: Seat, turn: Turn) -> None:
        self.table, self.seat, self.turn = table, seat, turn
        self.log, self.run, self.actor = table.log, table.run, table.actor(seat)
        self.spoke = False  # to another agent of the run
        self.has_results_to_read = False
        self.malformed: list[str] = []
        self._directed = False

    def carry_out(self, reply: Reply) -> None:
        """Fills in the turn's results and the seat's decision."""
        self.seat.decision = self.seat.remark = ""
        # max_turns bounds a run, so its messages are not also counted towards a loop.
        reset_counts(self.log, self.seat.name)
        if is_plain_text(reply):
            self._speak(reply)
        results: dict[int, Result] = {}
        for place, call in sorted(enumerate(reply.calls), key=lambda c: c[1].name == "end_turn"):
            results[place] = self._attempt(call, place)
            self.has_results_to_read |= results[place]["status"] not in _FINE
        self.turn.results = [results[place] for place in sorted(results)]
        if reply.text.strip() and not is_plain_text(reply) and not self.turn.sent:
            self.seat.remark = "Nobody saw your last reply's text. Use send_message to be heard."
        self.has_results_to_read |= not (self.turn.sent or self.seat.decision)

    def _attempt(self, call: FunctionCall, place: int) -> Result:
        handlers: dict[str, Callable[[Any], Result]] = {
            "send_message": self._send_message,
            "hand_off": self._hand_off,
            "save_note": self._save_note,
            "take_lease": self._take_lease,
            "release_lease": self._release_lease,
            "read_alerts": self._read_alerts,
            "end_turn": self._end_turn,
        }
        known = [function.name for function in run_functions(self.run)]
        try:
            if place >= MOST_CALLS:
                raise Invalid(f"A reply may make {MOST_CALLS} calls at most.")
            if call.name not in known:
                raise Malformed(
                    f"There is no function {quoted(call.name)}. Use {join_names(known)}."
                )
            if not isinstance(call.arguments, dict):
                raise Malformed("The arguments must be a JSON object.")
            return handlers[call.name](call.arguments) if call.name in handlers else self._queue()
        except Rejected as rejection:
            if isinstance(rejection, Malformed):
                self.malformed.append(rejection.detail)
            return {"status": "error", "detail": rejection.detail}

    def _speak(self, reply: Reply) -> None:
        """Plain text goes to the table, or else up to the supervisor. It never ends a run."""
        graph, name = self.log.roster.graph, self.seat.name
        if self.run.pattern != Pattern.ROUNDTABLE and graph.supervisor(name):
            to, kind = "@supervisor", Kind.REPORT
        else:
            to = "@subordinates" if self.run.pattern == Pattern.SUPERVISED else "@peers"
            kind = Kind.INFO
        try:
            result = self._send(_Message(to=to, kind=kind, body=reply.text))
        except Rejected as rejection:
            result = {"status": "error", "detail": rejection.detail}
        if result["status"] != "accepted":
            self.has_results_to_read = True
            self.seat.remark = f"Your last reply's text was not sent. {result['detail']}"
        elif not reply.calls:
            self.seat.remark = (
                f"Your last reply called no function, so its text went to {to}. "
                "Only end_turn can say that the goal is met."
            )

    def _send_message(self, arguments: dict[str, Any]) -> Result:
        at_table = {"to": "@peers"} if self.run.pattern == Pattern.ROUNDTABLE else {}
        return self._send(_read(_Message, at_table | arguments))

    def _send(self, message: _Message) -> Result:
        earlier = 0 < (message.cites or 0) <= self.run.opened_seq
        if self.run.series and earlier and message.cites != self.seat.goal_seq:
            # Its agents sat in the series' other runs too, of which they must learn nothing.
            raise Invalid(f"cites: you received no message {message.cites} in this run.")
        # Models fill an optional number with 0.
        fields = {"reply_to": message.reply_to or None, "cites": message.cites or None}
        fields |= message.model_dump(include={"kind", "body"})
        sends = [parse(Send, fields | {"to": to}) for to in self._addresses(message)]
        verdicts = [
            self._follow(send, each)
            for send, verdict in zip(sends, send_messages(self.log, self.actor, sends), strict=True)
            for each in verdict.get("results", [verdict])
        ]
        worst = next((v for v in verdicts if v["status"] != "accepted"), verdicts[0])
        shown = ("status", "seq", "violation", "detail", "allowed_kinds")
        return {key: worst[key] for key in shown if key in worst}

    def _addresses(self, message: _Message) -> list[str]:
        graph, name = self.log.roster.graph, self.seat.name
        names = self._recipients(message.to)
        if (
            names[1:]
            and decide(graph, Attempt(name, names[0], message.kind)).status is Status.REFUSED
        ):
            return names[:1]  # one mistake is one violation
        # As a group, the rate limit lets it through to all or to none.
        return ["@peers"] if names[1:] and set(names) == set(graph.peers(name)) else names

    def _recipients(self, address: str) -> list[str]:
        """A group means those of it who are in the run. At a roundtable nothing is private."""
        graph, name = self.log.roster.graph, self.seat.name
        others = [other for other in self.table.seats if other != name]
        if self.run.pattern == Pattern.ROUNDTABLE and address in ("@peers", *others):
            return others
        groups = {
            "@peers": [other for other in others if graph.are_peers(name, other)],
            "@subordinates": [other for other in others if graph.supervisor(other) == name],
        }
        if groups.get(address) == []:
            raise Invalid(f"to: {address} is empty in this run. Its agents: {join_names(others)}.")
        return groups.get(address, [address])

    def _follow(self, send: Send, verdict: SendResult) -> SendResult:
        if entry := self.log.get(verdict.get("seq", 0)):
            self.turn.sent.append(entry.seq)
            to_human = self.log.roster.graph.types[entry.recipient] is MemberType.HUMAN
            self.seat.may_be_waiting |= to_human or "held" in verdict
            if entry.deliverable and entry.recipient in self.table.seats:
                self.spoke = True
                self._directed |= send.kind in DIRECTIVES - {Kind.DECISION}
        return verdict

    def _hand_off(self, arguments: dict[str, Any]) -> Result:
        given, name = _read(_HandOff, arguments), self.seat.name
        others = [other for other in self.table.seats if other != name]
        if self.run.floor != name:
            raise Invalid(f"{self.run.floor} holds the work, not you.")
        if given.to not in others:
            raise Invalid(f"to: name one of {join_names(others)}, not {quoted(given.to)}.")
        result = self._send(_Message(to=given.to, kind=Kind.HANDOFF, body=given.state))
        if result["status"] == "accepted":
            self.run.floor = self.turn.handed_to = given.to
            heir = self.table.seats[given.to]
            heir.decision = ""
            heir.save(update_fields=["decision"])
            corrections.copy_standing(self.log, name, given.to)
            # The run is the work, so there is no row for it.
            leases.move_leases(self.log, name, Work(holder=name), given.to, everything=True)
        return result

    def _save_note(self, arguments: dict[str, Any]) -> Result:
        given, name = _read(_Note, arguments), self.seat.name
        self.log.flush()
        recent = [*self.turn.carried[-3:], *self.turn.sent[:1]]
        wanted = {seq for seq in given.sources or recent if 0 < seq <= self.log.seq}
        sources = [
            entry.seq
            for entry in fetch_entries(self.log.team_id, wanted).values()
            if entry.deliverable
            and (name in (entry.sender, entry.recipient) or entry.seq == self.seat.goal_seq)
        ]
        for seq in set(given.sources or ()) - set(sources):
            raise Invalid(f"sources: you neither sent nor received a message {seq}.")
        sources = sources or [self.seat.goal_seq or self.run.goal_seq]
        note, merged = notes.save_note(self.log, self.run, name, given.text.strip(), sources)
        return {"status": "ok", "note": note.pk, "merged": merged}

    def _take_lease(self, arguments: dict[str, Any]) -> Result:
        return leases.acquire_leases(
            self.log, self.actor, _read(control_schemas.LeaseRequest, arguments)
        )

    def _release_lease(self, arguments: dict[str, Any]) -> Result:
        released = leases.release_leases(
            self.log, self.actor, _read(_Release, arguments).id or None
        )
        return {"status": "ok", "released": released}

    def _read_alerts(self, arguments: dict[str, Any]) -> Result:
        which = _read(
            ReadAlertsArguments, {key: given for key, given in arguments.items() if given}
        )
        self.has_results_to_read = True
        return {"status": "ok"} | as_output(read_alerts(self.log.roster, self.actor, which))

    def _queue(self) -> Result:
        """An MCP tool runs after this transaction; see tools.py."""
        self.seat.tool_turn = self.turn.number
        return PENDING

    def _end_turn(self, arguments: dict[str, Any]) -> Result:
        given = _read(_Ending, arguments)
        self.seat.working_on = one_line(given.working_on or "") or self.seat.working_on
        if given.decision == Seat.END:
            if self.has_results_to_read:
                raise Invalid("Read the results of your other calls first, then decide again.")
            leads = self.run.pattern == Pattern.SUPERVISED and self.seat == self.table.lead
            if leads and self._directed:
                raise Invalid(
                    'You have just given out work, and "end" would stop it. Say "continue".'
                )
        self.seat.decision = given.decision
        return {"status": "ok"}
