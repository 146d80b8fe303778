"""Reading the log: its head, export and timeline, a message in context, an imported transcript."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Q, QuerySet

from audit.export_format import write_csv, write_json_lines
from audit.schemas import TimelineQuery
from audit.transcripts.formats.fivewire_export import entry_to_line
from audit.transcripts.plan import rename_members
from audit.transcripts.transcript import (
    FIELDS_RECORD,
    NOTE_RECORD,
    STARTING_PROMPT,
    Line,
    Transcript,
    list_speakers,
)
from channels_core.entry import Entry, load_entries
from channels_core.errors import Conflict, NotFound
from channels_core.i18n import Sentence
from channels_core.log import history
from channels_core.log.chain import REDACTION_RECORD
from channels_core.log.channel_pages import Filter, Pane
from channels_core.models import Head, LogRow, Member
from channels_core.sql import fetch_entries
from channels_core.teams.roster import Actor, Roster
from channels_core.validation import read_json
from channels_core.vocabulary import Channel, Role, Status

_EXPORT_PAGE = 200  # entries of up to 256 KiB each
_NEIGHBOURS = 3


class TimelinePage(NamedTuple):
    entries: list[Entry]  # oldest first
    earlier: int | None  # the `before` of the page before, if there is one
    later: int | None  # the `after` of the next


def get_head(team_id: int) -> tuple[int, str]:
    seq, hash = Head.objects.values_list("seq", "hash").get(pk=team_id)
    return seq, hash.hex()


def export_log(roster: Roster, actor: Actor, format: str) -> Iterator[bytes]:
    roster.admit(actor, Role.VIEWER)
    pages = history.log_pages(roster.team_id, size=_EXPORT_PAGE)
    if format == "csv":
        return write_csv(pages)
    return write_json_lines(roster.name, history.find_chain_start(roster.team_id), pages)


def get_timeline_page(team_id: int, query: TimelineQuery, limit: int) -> TimelinePage:
    scans = [LogRow.objects.filter(team_id=team_id).exclude(status=Status.RECORD)]
    if query.agent:  # one short index scan each; an OR would sort the member's whole history
        scans = [
            scans[0].filter(**{side: query.agent, f"{side}_channel": channel})
            for side in ("sender", "recipient")
            for channel in [*Channel, ""]
        ]

    def merge(order: str, size: int, **bound: int) -> list[Entry]:
        pages = (load_entries(rows.filter(**bound).order_by(order)[:size]) for rows in scans)
        return sorted({entry for page in pages for entry in page})

    if query.after is not None:
        entries = merge("seq", limit, seq__gt=query.after)[:limit]
    else:
        end = history.head_seq(team_id) if query.at is None else history.seq_at(team_id, query.at)
        entries = merge("-seq", limit, seq__lt=query.before or end + 1)[-limit:]
    if not entries:
        return TimelinePage([], None, None)
    first, last = entries[0].seq, entries[-1].seq
    earlier, later = merge("-seq", 1, seq__lt=first), merge("seq", 1, seq__gt=last)
    return TimelinePage(entries, first if earlier else None, last if later else None)


def find_message(team_id: int, seq: int) -> Entry | None:
    """A message or an imported note. None if it was pruned."""
    entry = fetch_entries(team_id, [seq]).get(seq)
    if entry is None and (start := history.find_chain_start(team_id)) and 0 < seq <= start.seq:
        return None
    if entry and entry.kind == FIELDS_RECORD:
        return find_message(team_id, entry.reply_to or 0)
    if entry is None or (entry.status == Status.RECORD and entry.kind != NOTE_RECORD):
        raise NotFound(f"There is no message {seq}.")
    return entry


def find_redaction(team_id: int, entry: Entry) -> Entry | None:
    rows = LogRow.objects.filter(
        team_id=team_id, recipient=entry.recipient, recipient_channel="", seq__gt=entry.seq
    )
    return first_entry(rows.filter(kind=REDACTION_RECORD, reply_to=entry.seq))


def list_neighbours(team_id: int, entry: Entry, member: str) -> list[Entry]:
    """A message amid those just before and after it in a member's channel. Oldest first."""
    if not entry.channel_for(member):
        return [entry]
    pane = team_id, member, Channel(entry.channel_for(member))
    before = history.list_channel_entries(*pane, limit=_NEIGHBOURS, before=entry.seq)
    after = Pane(*pane, Filter()).after(entry.seq, history.head_seq(team_id))
    return [*before[::-1], entry, *after.entries[:_NEIGHBOURS]]


def first_entry(rows: QuerySet[LogRow]) -> Entry | None:
    return next(iter(load_entries(rows[:1])), None)


def list_messages_and_notes(team_id: int, after: int, limit: int) -> list[Entry]:
    rows = LogRow.objects.filter(team_id=team_id, seq__gt=after).order_by("seq")
    return load_entries(rows.filter(~Q(status=Status.RECORD) | Q(kind=NOTE_RECORD))[:limit])


def get_extra_fields(team_id: int, seq: int) -> str:
    following = fetch_entries(team_id, [seq + 1]).get(seq + 1)
    return following.body if following and following.kind == FIELDS_RECORD else ""


def find_starting_prompt(team_id: int, agent: str) -> Entry | None:
    notes = LogRow.objects.filter(team_id=team_id, recipient=agent, recipient_channel="")
    return first_entry(notes.filter(kind=NOTE_RECORD, data__contains=STARTING_PROMPT))


def load_transcript(roster: Roster, actor: Actor) -> Transcript:
    """The team read back as a transcript, to be re-imported under a corrected graph."""
    roster.admit(actor, Role.ADMIN)
    if not (origin := roster.imported):
        raise Conflict(Sentence("%(team)s was not imported.", team=roster.name))
    originals: dict[str, str] = origin["names"]
    by_seq: dict[int | None, Line] = {}
    for entry in (entry for page in history.log_pages(roster.team_id) for entry in page):
        if entry.kind == FIELDS_RECORD and entry.reply_to in by_seq and not entry.redacted:
            by_seq[entry.reply_to].extra = read_json(entry.body)
        elif source := entry.details.get("imported"):
            line = by_seq[entry.seq] = entry_to_line(entry)
            line.sender = originals.get(entry.sender, "")
            line.recipient = originals.get(entry.recipient, "")
            line.released_by = originals.get(line.released_by, "")
            line.label, line.at, line.extra = source["label"], source["at"], {}
            line.kind = None if source.get("kind_inferred") else line.kind
            line.decision = line.decision if source.get("ruled") else None
    team, lines = roster.spec.as_data(), list(by_seq.values())
    types = dict(Member.objects.filter(team_id=roster.team_id).values_list("name", "type"))
    speakers = {name: team["members"].get(name, {"type": types[name]}) for name in originals}
    members, names = rename_members(speakers, originals), list_speakers(lines)
    rules = team.get("rules", {})
    return Transcript(origin["format"], origin["entries"], lines, members, names, rules)
