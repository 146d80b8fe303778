"""Executing the function calls in a hosted agent's reply."""

from pydantic import BaseModel, ValidationError

from agents.models import Pattern
from agents.providers.schemas import Function, FunctionCall, Reply, ToolResult
from agents.tools.actions import Malformed, TurnActions
from agents.tools.table import HOSTED_TOOLS, run_functions
from agents.tools.text import output_result
from channels_core.errors import Invalid, Rejected
from channels_core.messages.receipts import acknowledge
from channels_core.sql import fetch_entries
from channels_core.text import join_names, quoted
from channels_core.validation import format_errors, unknown_key
from channels_core.vocabulary import Kind
from control.services.loop_detection import reset_counts

MAX_CALLS = 30
PENDING = {"status": "pending"}  # an MCP server's tool, which runs after this transaction
_SUCCESS = ("accepted", "granted", "ok")
_ONLY_ANSWER = 'You are paused. You may only answer a human, with send_message, kind "answer".'
# A run begun by 0.2 has these in its history, and a model repeats what it sees there.
_FORMER_NAMES = {"take_lease": "take_leases", "release_lease": "release_leases"}


def execute_reply(actions: TurnActions, reply: Reply) -> None:
    """Fills in the turn's results and the seat's decision."""
    seat, turn = actions.seat, actions.turn
    seat.decision = seat.remark = ""
    # max_turns bounds a run, so its messages are not also counted towards a loop.
    reset_counts(actions.log, seat.name)
    if _is_plain_text(reply):
        _send_plain_text(actions, reply)
    results = {}
    for index, call in sorted(enumerate(reply.calls), key=lambda c: c[1].name == "end_turn"):
        results[index] = _execute(actions, call, index)
        actions.has_results_to_read |= results[index]["status"] not in _SUCCESS
    turn.results = [results[index] for index in sorted(results)]
    if reply.text.strip() and not _is_plain_text(reply) and not turn.sent:
        seat.remark = "Nobody saw your last reply's text. Use send_message to be heard."
    actions.has_results_to_read |= not (turn.sent or seat.decision)


def execute_paused_reply(actions: TurnActions, reply: Reply) -> None:
    """A paused agent may only answer humans. What it leaves unanswered stays in its inbox."""
    log, turn = actions.log, actions.turn
    messages = sorted(fetch_entries(log.team_id, turn.carried).values())
    questions = [entry for entry in messages if entry.kind == Kind.QUESTION]
    latest = {question.sender: question.seq for question in questions}

    def answer(call: FunctionCall, index: int) -> ToolResult:
        if call.name == "end_turn":
            return {"status": "ok", "detail": "You are paused, so this decided nothing."}
        given = call.arguments if isinstance(call.arguments, dict) else {}
        to = str(given.get("to"))
        if to == "@supervisor":
            to = log.roster.graph.supervisor(turn.agent) or to
        answers = call.name == "send_message" and str(given.get("kind")).lower() == Kind.ANSWER
        if not answers or to not in latest:
            return {"status": "error", "detail": _ONLY_ANSWER}
        # It gets no second try, so a missing reply_to is filled in.
        given = given | {"reply_to": given.get("reply_to") or latest[to]}
        return _execute(actions, call._replace(arguments=given), index)

    if questions and _is_plain_text(reply):
        answer(_send_call(questions[-1].sender, Kind.ANSWER, reply.text), 0)
    turn.results = [answer(call, index) for index, call in enumerate(reply.calls)]
    answered = {e.reply_to for e in map(log.get, turn.sent) if e and e.deliverable}
    acknowledge(log, actions.actor, [q.seq for q in questions if q.seq in answered])


def _is_plain_text(reply: Reply) -> bool:
    return bool(reply.text.strip()) and all(call.name == "end_turn" for call in reply.calls)


def _send_call(to: str, kind: Kind, body: str) -> FunctionCall:
    return FunctionCall(None, "send_message", {"to": to, "kind": kind.value, "body": body})


def _send_plain_text(actions: TurnActions, reply: Reply) -> None:
    """Plain text goes to the table, or else up to the supervisor. It never ends a run."""
    pattern, seat = actions.run.pattern, actions.seat
    if pattern != Pattern.ROUNDTABLE and actions.log.roster.graph.supervisor(seat.name):
        to, kind = "@supervisor", Kind.REPORT
    else:
        to, kind = "@subordinates" if pattern == Pattern.SUPERVISED else "@peers", Kind.INFO
    result = _execute(actions, _send_call(to, kind, reply.text), 0)
    if result["status"] != "accepted":
        actions.has_results_to_read = True
        seat.remark = f"Your last reply's text was not sent. {result['detail']}"
    elif not reply.calls:
        seat.remark = (
            f"Your last reply called no function, so its text went to {to}. "
            "Only end_turn can say that the goal is met."
        )


def _execute(actions: TurnActions, call: FunctionCall, index: int) -> ToolResult:
    try:
        if index >= MAX_CALLS:
            raise Invalid(f"A reply may make {MAX_CALLS} calls at most.")
        return _call_tool(actions, call)
    except Rejected as rejection:
        if isinstance(rejection, Malformed):
            actions.malformed.append(rejection.detail)
        return {"status": "error", "detail": rejection.detail}


def _call_tool(actions: TurnActions, call: FunctionCall) -> ToolResult:
    name = _FORMER_NAMES.get(call.name, call.name)
    functions = {function.name: function for function in run_functions(actions.run)}
    if name not in functions:
        raise Malformed(f"There is no function {quoted(name)}. Use {join_names(functions)}.")
    if not isinstance(call.arguments, dict):
        raise Malformed("The arguments must be a JSON object.")
    if tool := HOSTED_TOOLS.get(name):
        given = _parse_arguments(call, functions[name], actions.run.pattern)
        if tool.in_turn:
            return tool.in_turn(actions, given)
        if tool.write:
            return {"status": "ok", **tool.write(actions.log, actions.actor, given)}
        if tool.read:
            actions.has_results_to_read = True
            return output_result(tool.read(actions.log.roster, actions.actor, given))
    actions.seat.tool_turn = actions.turn.number
    return PENDING


def _parse_arguments(call: FunctionCall, function: Function, pattern: str) -> BaseModel:
    """Leniently: models fill optional arguments with 0 or null, and write numbers as text."""
    fields, required = function.parameters["properties"], function.parameters["required"]
    given = {key: value for key, value in call.arguments.items() if value or key in required}
    if call.name == "release_lease" and "id" in given:
        given["lease"] = given.pop("id")
    if call.name == "send_message":
        given["kind"] = str(given.get("kind", Kind.INFO)).lower()
        if pattern == Pattern.ROUNDTABLE:
            given.setdefault("to", "@peers")
    if unknown := [key for key in given if key not in fields]:
        raise Malformed(unknown_key(unknown[0], list(fields)))
    try:
        return HOSTED_TOOLS[function.name].arguments.model_validate(given, strict=False)
    except ValidationError as error:
        raise Malformed(format_errors(error.errors(include_url=False))) from None
