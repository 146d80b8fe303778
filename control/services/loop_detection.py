"""Detecting loops.

A turn is a message that an agent sends after being handed an agent's message, its cue. Each turn
carries its counts in the log and the next builds on them, so they are the same in every process.
A flood never waits for the other side, and so never counts past one.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import orjson

from channels_core.entry import Entry
from channels_core.log.transaction import Log
from channels_core.registry import NO_LOOP, LoopCheck
from channels_core.sql import fetch_entries
from channels_core.vocabulary import MemberType, Route
from control import sql

REPEATS, CHAIN = "repeats", "chain"
BETWEEN_AGENTS = frozenset({Route.PEER, Route.SUPERVISE, Route.REPORT})

_TRAIL = 12  # turns looked back on, and so the largest ring of agents in which repeats are seen
_BACKLOG = 5  # more than this from one sender in one read is a stream, not a turn
_LONG_TEXT = 4000  # longer texts are compared whole
_ALIKE = 0.6
_WORD = re.compile(r"\w+|[^\x00-\x7f\s]")


class Turn(NamedTuple):
    chain: int  # turns in a row among peers
    chain_from: int
    repeats: int  # turns in a row that said nothing new
    trail: list[int]  # the turns before this one, oldest first


def record_delivery(log: Log, agent: str, delivered: Iterable[Entry]) -> None:
    cue = chain_from = repeats_from = 0
    senders: Counter[str] = Counter()
    for entry in delivered:
        if entry.sender_type == "agent":
            senders[entry.sender] += 1
            cue = max(cue, entry.seq)
            if entry.route == "supervise":
                chain_from = max(chain_from, entry.seq)
        elif entry.sender_type == "human":
            repeats_from = max(repeats_from, entry.seq)
    if max(senders.values(), default=0) > _BACKLOG:
        repeats_from = max(repeats_from, cue)
    if cue or repeats_from:
        sql.advance_cue(log.team_id, agent, cue, max(chain_from, repeats_from), repeats_from)


def reset_counts(log: Log, agent: str) -> None:
    sql.advance_cue(log.team_id, agent, 0, log.seq, log.seq)


def check_for_loop(
    log: Log, sender: str, recipient: str, route: Route | None, body: str
) -> LoopCheck:
    """What a message adds to its exchange. The rest of a burst follows its first unexamined."""
    if (sender, recipient) in log.turns_taken:
        return NO_LOOP
    types = log.roster.graph.types
    finding = NO_LOOP
    if route in BETWEEN_AGENTS and types[sender] is types[recipient] is MemberType.AGENT:
        finding = _examine(log, sender, recipient, route is Route.PEER, body)
    if not finding.rule:
        log.turns_taken.add((sender, recipient))
    return finding


def says_nothing_new(body: str, earlier: Iterable[str]) -> bool:
    """Near-identical to an earlier text, with no word or number that none of them had."""
    words, known = _words(body), [_words(text) for text in earlier]
    return not words.difference(*known) and any(
        len(words & other) >= _ALIKE * len(words | other) for other in known
    )


def _examine(log: Log, sender: str, recipient: str, to_peer: bool, body: str) -> LoopCheck:
    limits = log.roster.spec.loops
    row = sql.fetch_cue(log.team_id, sender)
    if row is None:
        return NO_LOOP
    cue, chain_from, repeats_from, data = row
    counts = orjson.loads(data).get("turn") if data else None
    last = Turn(*counts) if counts else Turn(1, cue, 0, [])
    chain, chain_start = last.chain + 1, last.chain_from
    if not to_peer or chain_from >= chain_start:
        chain, chain_start = int(to_peer), log.seq + 1
    trail, repeats = [*last.trail, cue][-_TRAIL:], 0
    if repeats_from >= trail[0]:
        trail = [seq for seq in trail if seq > repeats_from]
        last = last._replace(repeats=0)
    # A lone cue cannot have come round, which spares most messages the reading of texts.
    earlier = fetch_entries(log.team_id, trail).values() if trail[1:] else ()
    agents = frozenset(entry.sender for entry in earlier)
    if sender in agents and says_nothing_new(body, (entry.body for entry in earlier)):
        repeats = last.repeats + 1
    if 0 < limits.repeats <= repeats or 0 < limits.chain <= chain:
        rule = REPEATS if 0 < limits.repeats <= repeats else CHAIN
        return LoopCheck(None, rule, agents | {sender, recipient})
    return LoopCheck({"turn": tuple(Turn(chain, chain_start, repeats, trail))})


def _words(text: str) -> set[str]:
    return {text} if len(text) > _LONG_TEXT else set(_WORD.findall(text.casefold()))
