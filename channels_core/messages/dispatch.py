"""Sending a message: from a member's request to entries in the log and a result."""

from collections.abc import Sequence
from hashlib import blake2b

import orjson

from channels_core import needs, rules, sql
from channels_core.entry import Entry
from channels_core.errors import Conflict, Invalid, KeyReused, Paused, Rejected, Throttled
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log
from channels_core.messages import corrections, rate_limit, receipts
from channels_core.registry import NO_LOOP, registry
from channels_core.schemas import Accepted, Failed, Group, Refused, Send, SendResult
from channels_core.teams.graph import Graph
from channels_core.teams.roster import Actor
from channels_core.text import join_names, quoted
from channels_core.vocabulary import AgentState, Kind, MemberType, Role, Route, Status

_QUESTIONS = (Kind.QUESTION, Kind.BLOCKER)


def send_messages(log: Log, actor: Actor, sends: Sequence[Send]) -> list[SendResult]:
    """Decide and log each send, in order. Refusals and errors are results, not exceptions."""
    sender_type = log.roster.admit(actor).type
    if sender_type is MemberType.HUMAN:
        log.roster.admit(actor, Role.OPERATOR)
    elif sender_type is MemberType.AGENT:
        registry().on_activity(log, actor.name, AgentState.WORKING)
    stored = sql.fetch_send_keys(log.team_id, actor.name, {send.key for send in sends if send.key})
    results: list[SendResult] = []
    for send in sends:
        try:
            if send.key:
                results.append(_send_once(log, actor.name, send, send.key, stored))
            else:
                results.append(_send(log, actor.name, send))
        except Rejected as rejection:
            results.append(error_result(rejection))
    return results


def send_or_raise(log: Log, actor: Actor, send: Send) -> int:
    """For a change that must not happen without its message, to one member. Returns the seq."""
    [result] = send_messages(log, actor, [send])
    assert result["status"] != "group"
    if result["status"] == "accepted":
        return result["seq"]
    raise Conflict(result["detail"])


def error_result(rejection: Rejected) -> Failed:
    result: Failed = {"status": "error", "code": rejection.code, "detail": rejection.detail}
    if rejection.cause:
        result["cause"] = rejection.cause
    if isinstance(rejection, Throttled):
        result["retry_after"] = rejection.retry_after
    return result


def _send_once(
    log: Log, sender: str, send: Send, key: str, stored: dict[str, tuple[bytes, str]]
) -> SendResult:
    content = (send.to, send.kind, send.body, send.reply_to, send.cites, send.standing, send.quiet)
    fingerprint = blake2b(orjson.dumps((*content, send.claims_identity)), digest_size=16).digest()
    first = stored.get(key) or log.new_keys.get((sender, key))
    result: SendResult
    if first is None:
        result = _send(log, sender, send)
        log.new_keys[sender, key] = (fingerprint, orjson.dumps(result).decode())
    elif first[0] in (fingerprint, b""):  # redaction erases the fingerprint
        result = orjson.loads(first[1])
    else:
        raise KeyReused(
            Sentence("The key %(key)s was already used for a different message.", key=quoted(key))
        )
    return result


def _send(log: Log, sender: str, send: Send) -> Accepted | Refused | Group:
    graph = log.roster.graph
    recipients = _recipients(graph, sender, send.to)
    replied = _replied(log, sender, send.reply_to) if send.reply_to else None
    if send.cites and not receipts.was_sent_to(log.team_id, log.get(send.cites), sender):
        raise Invalid(f"cites: {sender} received no message {send.cites}.")
    if send.standing and send.kind is not Kind.CORRECTION:
        raise Invalid(Sentence("standing: only a correction can be standing."))
    if send.quiet and graph.types[sender] is MemberType.HUMAN:
        raise Invalid("quiet: a human's message always wakes its recipient.")
    if graph.types[sender] is MemberType.AGENT:
        _check_agent_may_send(log, sender, send, recipients)
    if len(recipients) == 1:
        return _send_to(log, sender, recipients[0], send, replied)
    results = [_send_to(log, sender, recipient, send, replied) for recipient in recipients]
    for result, recipient in zip(results, recipients, strict=True):
        result["recipient"] = recipient
    return {"status": "group", "results": results}


def _recipients(graph: Graph, sender: str, address: str) -> list[str]:
    if address in graph.types:
        return [address]
    supervisor = graph.supervisor(sender)
    groups = {
        "@supervisor": lambda: [supervisor] if supervisor else [],
        "@subordinates": lambda: graph.subordinates(sender),
        "@peers": lambda: graph.peers(sender),
    }
    if address in groups and (members := groups[address]()):
        return members
    problem = f"{address} is empty" if address in groups else f"nobody is named {quoted(address)}"
    raise Invalid(f"to: {problem}. Valid names: {join_names(graph.members)}.")


def _replied(log: Log, sender: str, seq: int) -> Entry:
    entry = log.get(seq)
    # A human reads every channel, and may answer a question that was put to a colleague.
    is_human = log.roster.graph.types[sender] is MemberType.HUMAN
    if entry and entry.deliverable and (is_human or sender in (entry.sender, entry.recipient)):
        return entry
    raise Invalid(
        Sentence(
            "reply_to: %(sender)s neither sent nor received a message %(seq)s.",
            sender=sender,
            seq=seq,
        )
    )


def _check_agent_may_send(log: Log, agent: str, send: Send, recipients: list[str]) -> None:
    to_human = log.roster.graph.types[recipients[0]] is MemberType.HUMAN
    if to_human and send.kind is Kind.ANSWER:
        # A bucket of its own, so that an agent in a flood can still answer its operator.
        rate_limit.consume(log, f"{agent} answering", 1)
    elif pause := log.roster.pauses.get(agent):
        raise Paused(
            f"{agent} was paused by {pause.sender}. Until it is resumed it may only read its "
            "inbox and answer a human."
        )
    else:
        rate_limit.consume(log, agent, len(recipients))


def _send_to(
    log: Log, sender: str, recipient: str, send: Send, replied: Entry | None
) -> Accepted | Refused:
    graph = log.roster.graph
    replied_on = None
    if replied and (replied.sender == recipient or replied.route == Route.SIGNAL):
        replied_on = replied.route
    attempt = rules.Attempt(sender, recipient, send.kind, send.claims_identity, replied_on)
    decision = rules.decide(graph, attempt)
    loop = NO_LOOP
    if decision.status is not Status.REFUSED:
        loop = registry().check_for_loop(log, sender, recipient, decision.route, send.body)
    data = {"reason": decision.reason, **(loop.data or {})} if decision.violation else loop.data
    message = (send.kind, sender, recipient, send.body, send.reply_to, send.cites)
    entry = log.write(decision, *message, data, quiet=send.quiet)
    if decision.status is Status.REFUSED:
        return {
            "status": "refused",
            "seq": entry.seq,
            "violation": entry.violation,
            "detail": decision.reason,
            "allowed_kinds": rules.allowed_kinds(graph, sender, recipient),
        }
    result: Accepted = {"status": "accepted", "seq": entry.seq, "route": entry.route}
    if decision.violation:
        result["violation"] = entry.violation
        result["detail"] = decision.reason
        result["allowed_kinds"] = rules.allowed_kinds(graph, sender, recipient)
    if loop.rule:
        result["held"] = True
        result["detail"] = registry().hold_in_loop(log, entry, loop.rule, loop.agents)
    elif not decision.violation:
        _apply_effects(log, entry, replied, standing=send.standing)
    return result


def _apply_effects(log: Log, entry: Entry, replied: Entry | None, *, standing: bool) -> None:
    """What an accepted message sets in motion, in the transaction that logs it."""
    if entry.route == Route.STEER:
        receipts.schedule_overdue_check(log, entry)
    kind = entry.kind
    if kind == Kind.CORRECTION:
        corrections.on_correction_sent(log, entry, standing=standing)
    elif kind == Kind.GOAL and entry.route == Route.SUPERVISE:
        sql.advance_goal(log.team_id, entry.recipient, entry.seq)
    elif kind in _QUESTIONS and log.roster.graph.types[entry.recipient] is MemberType.HUMAN:
        needs.open_need(log, kind, entry.seq, entry.sender)
    if replied and replied.sender == entry.recipient:
        if entry.sender_type == MemberType.HUMAN:
            needs.close_needs(log, [replied.seq], needs.QUESTION, needs.BLOCKER)
        # A human may also answer what one agent asked another, who must still get it.
        asked_a_human = log.roster.graph.types.get(replied.recipient) is MemberType.HUMAN
        if kind == Kind.ANSWER and (asked_a_human or replied.sender_type == MemberType.HUMAN):
            receipts.mark_answered(log, replied)
