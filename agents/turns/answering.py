"""The turn of a paused agent, which may answer a human and do nothing else."""

from agents.models import Seat, Turn
from agents.providers.schemas import FunctionCall, Reply
from agents.services.state import RunState
from agents.turns.tool_calls import Acting, Result, is_plain_text
from channels_core.messages.receipts import acknowledge
from channels_core.models import Delivery
from channels_core.sql import fetch_entries
from channels_core.vocabulary import Channel, Kind
from control.selectors import is_budget_pause

_ONLY_ANSWER = 'You are paused. You may only answer a human, with send_message, kind "answer".'


def paused_and_asked(table: RunState) -> Seat | None:
    """A paused agent with a question that it has had no turn for. A budget's pause buys none."""
    log = table.log
    for seat in table.seats.values():
        pause = log.roster.pauses.get(seat.name)
        if pause is None or is_budget_pause(pause):
            continue
        tried = Turn.objects.filter(run=table.run, agent=seat.name, status=Turn.DONE)
        since = tried.order_by("-number").values_list("head", flat=True).first() or 0
        unread = Delivery.objects.filter(
            team_id=log.team_id,
            recipient=seat.name,
            lane=Channel.SIDEWAYS,
            state=Delivery.OPEN,
            seq__gt=since,
        )
        mail = fetch_entries(log.team_id, list(unread.values_list("seq", flat=True)[:200]))
        if any(entry.kind == Kind.QUESTION for entry in mail.values()):
            return seat
    return None


class Answering(Acting):
    """Whatever it leaves unanswered stays in its inbox, and comes again once it is resumed."""

    def carry_out(self, reply: Reply) -> None:
        mail = sorted(fetch_entries(self.log.team_id, self.turn.carried).values())
        questions = [entry for entry in mail if entry.kind == Kind.QUESTION]
        self._latest = {question.sender: question.seq for question in questions}
        if questions and is_plain_text(reply):
            answer = {"to": questions[-1].sender, "kind": "answer", "body": reply.text}
            self._attempt(FunctionCall(None, "send_message", answer), 0)
        self.turn.results = [self._attempt(call, place) for place, call in enumerate(reply.calls)]
        sent = filter(None, map(self.log.get, self.turn.sent))
        answered = {entry.reply_to for entry in sent if entry.deliverable}
        acknowledge(self.log, self.actor, [q.seq for q in questions if q.seq in answered])

    def _attempt(self, call: FunctionCall, place: int) -> Result:
        if call.name == "end_turn":
            return {"status": "ok", "detail": "You are paused, so this decided nothing."}
        given = call.arguments if isinstance(call.arguments, dict) else {}
        to = str(given.get("to"))
        if to == "@supervisor":
            to = self.log.roster.graph.supervisor(self.seat.name) or to
        answers = call.name == "send_message" and str(given.get("kind")).lower() == Kind.ANSWER
        if not answers or to not in self._latest:
            return {"status": "error", "detail": _ONLY_ANSWER}
        # It gets no second try, so a missing reply_to is filled in.
        given = given | {"reply_to": given.get("reply_to") or self._latest[to]}
        return super()._attempt(call._replace(arguments=given), place)
