"""A turn's prompt, stored by reference.

The model's prompt and the operator's view of it are assembled from the same fragments, so they
are the same, and a body that is redacted in the log vanishes from both.
"""

import re
from collections.abc import Iterable, Sequence

from agents import sql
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

MAX_HISTORY = 60  # turns
_BODY = re.compile(r"<body>\n[^<]*\n</body>")  # a body is escaped, so it holds no "<"
_PLACEHOLDER = "<body/>"


def open_turn(state: RunState, seat: Seat) -> tuple[Turn, Prompt]:
    """Record the call that is about to be made. Nothing is acknowledged until it succeeds."""
    log, run = state.log, state.run
    paused = seat.name in log.roster.pauses
    messages = _peek_inbox(state, seat, [Channel.SIDEWAYS] if paused else list(Channel))
    for message in messages:
        from_above = message["channel"] == Channel.UPSTREAM and message["seq"] > run.opened_seq
        if from_above and (message["kind"] == Kind.GOAL or seat.goal_seq is None):
            seat.goal_seq = message["seq"]
    size = sum(len(message["envelope"]) for message in messages)
    earlier = _trim_history(
        sql.fetch_history(run, seat.name, seat.remembers_from, run.calls), run, size
    )
    run.calls += 1
    seat.remembers_from = earlier[0].number if earlier else run.calls
    shown = [m for m in messages if earlier or m["seq"] != seat.goal_seq or m["cites"]]
    turn = Turn.objects.create(
        run=run,
        number=run.calls,
        agent=seat.name,
        started_at=log.now,
        head=log.seq,
        while_paused=paused,
        pinned=_pinned_fragments(state, seat),
        fresh=[
            *map(_fragment, shown),
            *_new_notes(run, seat),
            {"text": _turn_cue(state, seat, bool(messages))},
        ],
        remembers_from=seat.remembers_from,
        carried=[message["seq"] for message in messages],
        size=size,
    )
    return turn, _assemble(run, seat, turn, earlier)


def build_prompt(run: Run, turn: Turn) -> Prompt:
    earlier = sql.fetch_history(run, turn.agent, turn.remembers_from, turn.number - 1)
    return _assemble(run, run.seats.get(name=turn.agent), turn, earlier)


def _trim_history(earlier: list[Turn], run: Run, new_size: int) -> list[Turn]:
    """Drop the oldest turns, several at a time so that a provider's cache is of some use."""
    room = run.options["memory"] - new_size
    if sum(turn.size for turn in earlier) <= room and len(earlier) <= MAX_HISTORY:
        return earlier
    kept = earlier[-MAX_HISTORY * 2 // 3 :]
    while len(kept) > 1 and sum(turn.size for turn in kept) > room * 2 // 3:
        del kept[0]  # the last always stays: the agent may not have read its results
    return kept


def _peek_inbox(
    state: RunState, seat: Seat, channels: list[Channel]
) -> list[channels_core_schemas.InboxMessage]:
    """As much of the inbox as fits, and every human's message. The rest comes next turn."""
    log, actor = state.log, state.actor(seat)
    # Peeking, so that calls which fail cannot use up a message's attempts.
    read = Read(limit=200, peek=True, channels=channels)
    waiting = inbox.take_messages(log, actor, read, activity=AgentState.WORKING)
    if any(message["channel"] == Channel.SIDEWAYS for message in waiting):
        inbox.take_messages(
            log, actor, Read(channels=[Channel.SIDEWAYS])
        )  # its receipt says delivered
    messages: list[channels_core_schemas.InboxMessage] = []
    room = state.run.options["memory"]
    for message in waiting:
        room -= len(message["envelope"])
        if room >= 0 or not messages or message["sender_type"] == MemberType.HUMAN:
            messages.append(message)
    return messages


def _pinned_fragments(state: RunState, seat: Seat) -> list[Fragment]:
    fragments = list(state.run.inherited or ())
    if goal := state.log.get(seat.goal_seq or 0):
        handed = "" if goal.recipient == seat.name else f", as it was given to {goal.recipient}"
        fragments.append({"text": f"<harness>Your goal{handed}:</harness>"})
        fragments.append(_fragment(inbox.as_message(goal, envelope.render(goal))))
    return fragments + [
        _fragment(m) for m in inbox.member_status(state.log.roster, seat.name)["standing"]
    ]


def _fragment(message: channels_core_schemas.InboxMessage) -> Fragment:
    text, count = _BODY.subn(_PLACEHOLDER, message["envelope"])
    return {"text": text, "seqs": [message["seq"], message["cites"] or 0][:count]}


def quotation(tag: str, characters: int, *, seqs: Sequence[int] = (), note: int = 0) -> Fragment:
    """The start of one message or of a note, as data."""
    text = f'<{tag} authority="none">\n{_PLACEHOLDER}\n</{tag}>'
    if note:
        return {"text": text, "first": characters, "note": note}
    return {"text": text, "first": characters, "seqs": list(seqs)}


def _new_notes(run: Run, seat: Seat) -> list[Fragment]:
    saved = [(note.pk, note.authors[0]) for note in sql.fetch_notes_after(run, seat.last_note)]
    return [
        {
            "text": f'<note saved_by="{author}" authority="none">\n{_PLACEHOLDER}\n</note>',
            "note": pk,
        }
        for pk, author in saved
        if author != seat.name
    ]


def _turn_cue(state: RunState, seat: Seat, has_messages: bool) -> str:
    run = state.run
    if seat.name in state.log.roster.pauses:
        return (
            "<harness>You are paused. Answer the human's question, and do nothing else.</harness>"
        )
    words = [envelope.escape(seat.remark), "It is your turn."]
    if run.pattern == Pattern.HANDOFF:
        words.append(f"{'You hold' if run.floor == seat.name else f'{run.floor} holds'} the work.")
    elif run.pattern == Pattern.SUPERVISED and seat == state.lead and not has_messages:
        words.append("Nobody has sent you anything new.")
    if not run.options["speeches"] and (left := run.max_turns - run.turns) <= 2 * len(state.seats):
        words.append(f"Turns left for all agents together, with this one: {left}.")
    return f"<harness>{' '.join(filter(None, words))}</harness>"


def _assemble(run: Run, seat: Seat, turn: Turn, earlier: Sequence[Turn]) -> Prompt:
    requests = [each.fresh for each in (*earlier, turn)]
    requests[0] = turn.pinned + requests[0]
    bodies = iter(_bodies(run, [fragment for request in requests for fragment in request]))
    *before, now = [
        "\n\n".join(_fill(fragment["text"], next(bodies)) for fragment in request)
        for request in requests
    ]
    exchanges = [
        Exchange(text, t.get_reply(), t.results) for text, t in zip(before, earlier, strict=True)
    ]
    return Prompt(seat.instructions, now, exchanges, run_functions(run))


def inherited_texts(run: Run) -> list[str]:
    """The texts that it inherited, as its agents are given them."""
    return [body for bodies in _bodies(run, run.inherited or ()) for body in bodies]


def _bodies(run: Run, fragments: Sequence[Fragment]) -> list[list[str]]:
    found = fetch_entries(
        run.team_id, {seq for fragment in fragments for seq in fragment.get("seqs", ())}
    )
    note_ids = [fragment["note"] for fragment in fragments if "note" in fragment]
    notes = dict(Note.objects.filter(pk__in=note_ids).values_list("pk", "text")) if note_ids else {}

    def of(fragment: Fragment) -> list[str]:
        bodies = [found[seq].body if seq in found else REDACTED for seq in fragment.get("seqs", ())]
        texts = [notes[fragment["note"]]] if "note" in fragment else bodies
        return [text[: fragment.get("first")] for text in texts]

    return [of(fragment) for fragment in fragments]


def _fill(text: str, bodies: Iterable[str]) -> str:
    for body in bodies:
        text = text.replace(_PLACEHOLDER, f"<body>\n{envelope.escape(body)}\n</body>", 1)
    return text
