"""Raw SQL for the reads of every hosted turn, and of every MCP call.

Building an ORM query costs more than running it: each of these saves 0.1 to 0.3 ms on SQLite, and
together they save about 1.3 ms of a turn that takes about 8.
"""

from collections.abc import Collection

from agents.models import Note, Run, Seat, Turn
from channels_core import sql
from channels_core.log.chain import REDACTION_RECORD
from channels_core.teams.roster import Actor

_INTERVENTIONS = ("correction.withdrawn", "correction.pinned", REDACTION_RECORD)


def fetch_run(run_id: int) -> tuple[Run, list[Seat]]:
    [run] = Run.objects.raw("SELECT * FROM agents_run WHERE id = %s", [run_id])
    seats = Seat.objects.raw("SELECT * FROM agents_seat WHERE run_id = %s ORDER BY id", [run_id])
    return run, list(seats)


def fetch_history(run: Run, agent: str, first: int, last: int) -> list[Turn]:
    query = (
        "SELECT id, number, size, fresh, reply, results FROM agents_turn WHERE run_id = %s "
        "AND agent = %s AND remembered AND number BETWEEN %s AND %s ORDER BY number"
    )
    return list(Turn.objects.raw(query, [run.pk, agent, first, last]))


def fetch_notes_after(run: Run, note_id: int) -> list[Note]:
    query = "SELECT id, authors FROM agents_note WHERE run_id = %s AND id > %s ORDER BY id"
    return list(Note.objects.raw(query, [run.pk, note_id]))


def is_turn_open(turn: Turn) -> bool:
    return bool(sql.run("SELECT 1 FROM agents_turn WHERE id = %s AND status = 'calling'", turn.pk))


def fetch_unread(team_id: int, names: Collection[str]) -> list[tuple[str, str, bool, int]]:
    query = (
        "SELECT recipient, lane, from_human, seq FROM delivery WHERE team_id = %s "
        f"AND recipient IN ({sql.placeholders(names)}) AND state = 'open'"
    )
    return sql.run(query, team_id, *names)


def fetch_unread_sideways(actor: Actor) -> list[int]:
    query = (
        "SELECT seq FROM delivery WHERE team_id = %s AND recipient = %s "
        "AND lane = 'sideways' AND state = 'open' ORDER BY seq"
    )
    return [seq for (seq,) in sql.run(query, actor.team_id, actor.name)]


def find_intervention(team_id: int, turn: Turn) -> tuple[str, int] | None:
    """The sender and seq of something that a human did to the agent since its call began."""
    query = (
        "SELECT sender, seq FROM log WHERE team_id = %s AND seq > %s AND recipient = %s "
        "AND sender_type = 'human' AND (status = 'accepted' OR status = 'record' "
        f"AND kind IN ({sql.placeholders(_INTERVENTIONS)})) LIMIT 1"
    )
    return next(iter(sql.run(query, team_id, turn.head, turn.agent, *_INTERVENTIONS)), None)
