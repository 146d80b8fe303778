"""A turn's prompt, stored by reference.

A *piece* is some of the harness's own text with its bodies left out, and the messages or the note
that fill them. The model's prompt and the operator's view of it are both made by `prompt_of`, so
they are the same, and a body that is redacted in the log vanishes from both.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from agents.models import Fragment, Note, Pattern, Run, Seat, Turn
from agents.providers.schemas import Exchange, Prompt
from agents.services.state import RunState
from agents.tools.table import run_functions
from channels_core import schemas as channels_core_schemas
from channels_core.log.chain import REDACTED
from channels_core.messages import envelope, inbox
from channels_core.schemas import Read
from channels_core.sql import fetch_entries
from channels_core.vocabulary import AgentState, Channel, Kind, MemberType

MOST_REMEMBERED = 60  # turns
_BODY = re.compile(r"<body>\n[^<]*\n</body>")  # a body is escaped, so it holds no "<"
_HOLE = "<body/>"


def open_turn(table: RunState, seat: Seat) -> tuple[Turn, Prompt]:
    """Record the call that is about to be made. Nothing is acknowledged until it succeeds."""
    log, run = table.log, table.run
    paused = seat.name in log.roster.pauses
    mail = _mail(table, seat, [Channel.SIDEWAYS] if paused else list(Channel))
    for message in mail:
        from_above = message["channel"] == Channel.UPSTREAM and message["seq"] > run.opened_seq
        if from_above and (message["kind"] == Kind.GOAL or seat.goal_seq is None):
            seat.goal_seq = message["seq"]
    size = sum(len(message["envelope"]) for message in mail)
    earlier = _trim(_remembered(run, seat.name, seat.remembers_from, run.calls), run, size)
    run.calls += 1
    seat.remembers_from = earlier[0].number if earlier else run.calls
    news = [m for m in mail if earlier or m["seq"] != seat.goal_seq or m["cites"]]
    turn = Turn.objects.create(
        run=run,
        number=run.calls,
        agent=seat.name,
        started_at=log.now,
        head=log.seq,
        while_paused=paused,
        pinned=_pinned(table, seat),
        fresh=[*map(_piece, news), *_new_notes(run, seat), {"text": _cue(table, seat, bool(mail))}],
        remembers_from=seat.remembers_from,
        carried=[message["seq"] for message in mail],
        size=size,
    )
    return turn, _assemble(run, seat, turn, earlier)


def build_prompt(run: Run, turn: Turn) -> Prompt:
    earlier = _remembered(run, turn.agent, turn.remembers_from, turn.number - 1)
    return _assemble(run, run.seats.get(name=turn.agent), turn, earlier)


def _remembered(run: Run, agent: str, first: int, last: int) -> list[Turn]:
    query = (
        "SELECT id, number, size, fresh, reply, results FROM agents_turn WHERE run_id = %s "
        "AND agent = %s AND remembered AND number BETWEEN %s AND %s ORDER BY number"
    )
    return list(Turn.objects.raw(query, [run.pk, agent, first, last]))


def _trim(earlier: list[Turn], run: Run, new_size: int) -> list[Turn]:
    """Forget the oldest turns, several at a time so that a provider's cache is of some use."""
    room = run.options["memory"] - new_size
    if sum(turn.size for turn in earlier) <= room and len(earlier) <= MOST_REMEMBERED:
        return earlier
    kept = earlier[-MOST_REMEMBERED * 2 // 3 :]
    while len(kept) > 1 and sum(turn.size for turn in kept) > room * 2 // 3:
        del kept[0]  # the last always stays: the agent may not have read its results
    return kept


def _mail(
    table: RunState, seat: Seat, channels: list[Channel]
) -> list[channels_core_schemas.InboxMessage]:
    """As much of the inbox as fits, and every human's message. The rest comes next turn."""
    log, actor = table.log, table.actor(seat)
    # Peeking, so that calls which fail cannot use up a message's attempts.
    read = Read(limit=200, peek=True, channels=channels)
    waiting = inbox.take_messages(log, actor, read, activity=AgentState.WORKING)
    if any(message["channel"] == Channel.SIDEWAYS for message in waiting):
        inbox.take_messages(
            log, actor, Read(channels=[Channel.SIDEWAYS])
        )  # its receipt says delivered
    mail: list[channels_core_schemas.InboxMessage] = []
    room = table.run.options["memory"]
    for message in waiting:
        room -= len(message["envelope"])
        if room >= 0 or not mail or message["sender_type"] == MemberType.HUMAN:
            mail.append(message)
    return mail


def _pinned(table: RunState, seat: Seat) -> list[Fragment]:
    pieces = list(table.run.inherited or ())
    if goal := table.log.get(seat.goal_seq or 0):
        handed = "" if goal.recipient == seat.name else f", as it was given to {goal.recipient}"
        pieces.append({"text": f"<harness>Your goal{handed}:</harness>"})
        pieces.append(_piece(inbox.as_message(goal, envelope.render(goal))))
    return pieces + [
        _piece(m) for m in inbox.member_status(table.log.roster, seat.name)["standing"]
    ]


def _piece(message: channels_core_schemas.InboxMessage) -> Fragment:
    text, holes = _BODY.subn(_HOLE, message["envelope"])
    return {"text": text, "seqs": [message["seq"], message["cites"]][:holes]}


def quotation(tag: str, characters: int, **source: Any) -> Fragment:
    """The start of a text, as data. `source` is `seqs`, with one message, or `note`."""
    return {"text": f'<{tag} authority="none">\n{_HOLE}\n</{tag}>', "first": characters, **source}


def _new_notes(run: Run, seat: Seat) -> list[Fragment]:
    query = "SELECT id, authors FROM agents_note WHERE run_id = %s AND id > %s ORDER BY id"
    saved = [(n.pk, n.authors[0]) for n in Note.objects.raw(query, [run.pk, seat.last_note])]
    return [
        {"text": f'<note saved_by="{author}" authority="none">\n{_HOLE}\n</note>', "note": pk}
        for pk, author in saved
        if author != seat.name
    ]


def _cue(table: RunState, seat: Seat, has_mail: bool) -> str:
    run = table.run
    if seat.name in table.log.roster.pauses:
        return (
            "<harness>You are paused. Answer the human's question, and do nothing else.</harness>"
        )
    words = [envelope.escape(seat.remark), "It is your turn."]
    if run.pattern == Pattern.HANDOFF:
        words.append(f"{'You hold' if run.floor == seat.name else f'{run.floor} holds'} the work.")
    elif run.pattern == Pattern.SUPERVISED and seat == table.lead and not has_mail:
        words.append("Nobody has sent you anything new.")
    if not run.options["speeches"] and (left := run.max_turns - run.turns) <= 2 * len(table.seats):
        words.append(f"Turns left for all agents together, with this one: {left}.")
    return f"<harness>{' '.join(filter(None, words))}</harness>"


def _assemble(run: Run, seat: Seat, turn: Turn, earlier: Sequence[Turn]) -> Prompt:
    requests = [each.fresh for each in (*earlier, turn)]
    requests[0] = turn.pinned + requests[0]
    bodies = iter(_bodies(run, [piece for request in requests for piece in request]))
    *before, now = [
        "\n\n".join(_fill(piece["text"], next(bodies)) for piece in request) for request in requests
    ]
    exchanges = [
        Exchange(text, t.kept(), t.results) for text, t in zip(before, earlier, strict=True)
    ]
    return Prompt(seat.instructions, now, exchanges, run_functions(run))


def inherited_texts(run: Run) -> list[str]:
    """The texts that it inherited, as its agents are given them."""
    return [body for bodies in _bodies(run, run.inherited or ()) for body in bodies]


def _bodies(run: Run, pieces: Sequence[Fragment]) -> list[list[str]]:
    found = fetch_entries(run.team_id, {seq for piece in pieces for seq in piece.get("seqs", ())})
    note_ids = [piece["note"] for piece in pieces if "note" in piece]
    notes = dict(Note.objects.filter(pk__in=note_ids).values_list("pk", "text")) if note_ids else {}

    def of(piece: Fragment) -> list[str]:
        bodies = [found[seq].body if seq in found else REDACTED for seq in piece.get("seqs", ())]
        texts = [notes[piece["note"]]] if "note" in piece else bodies
        return [text[: piece.get("first")] for text in texts]

    return [of(piece) for piece in pieces]


def _fill(text: str, bodies: Iterable[str]) -> str:
    for body in bodies:
        text = text.replace(_HOLE, f"<body>\n{envelope.escape(body)}\n</body>", 1)
    return text
